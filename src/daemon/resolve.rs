//! Settles conflicts. The room is not locked while a file is woven and parsed.

use mountd::{InForce, Refusal};

use super::Daemon;
use super::asker::Asker;
use crate::event::Seq;
use crate::failure::{Failure, Result};
use crate::protocol::{Rivals, Version};
use crate::room::Resolved;

impl Daemon {
    /// Without a name, both versions are kept.
    pub(super) fn resolve(&self, asker: &Asker, seq: Seq, keep: Option<&str>) -> Result<Resolved> {
        let (me, room) = self.enter(asker)?;
        let disputed = room.disputed(seq)?;
        let before = room.last_seq();
        drop(room);
        let (side, kept) = match keep {
            Some(name) => disputed.side_of(name).map(|(side, name)| (side, Some(name)))?,
            None => (InForce::Both, None),
        };
        let resolution = self.files.resolve(disputed.which, side)?;
        let resolution = resolution.map_err(|refusal| explain(&refusal, seq, side))?;
        self.room.lock().note_resolved(&me, &disputed, kept, resolution, before)
    }

    pub(super) fn rivals(&self, asker: &Asker, seq: Seq) -> Result<Vec<Rivals>> {
        let disputed = self.enter(asker)?.1.disputed(seq)?;
        let later = &disputed.events[0].agent;
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let both = |rivals: mountd::Rivals| Rivals {
            earlier: Version { text: text(&rivals.earlier), by: rivals.earlier_by },
            later: Version { text: text(&rivals.later), by: vec![later.clone()] },
        };
        Ok(self.files.rivals(disputed.which)?.into_iter().map(both).collect())
    }
}

fn explain(refusal: &Refusal, seq: Seq, side: InForce) -> Failure {
    let by_hand =
        format!("Nothing has changed. Edit the file: `agentroom resolve {seq} --show` prints both versions.");
    match refusal {
        Refusal::NotOpen => {
            Failure::new(format!("the conflict of event {seq} has just been settled"), "Read the file.")
        }
        Refusal::NoPlace => Failure::new("the file no longer shows where that version belongs", by_hand),
        Refusal::Syntax(line) if side == InForce::Both => Failure::new(
            format!("with both versions, the file would not parse from line {line} on"),
            "Nothing has changed. Keep one of them, or edit the file.",
        ),
        Refusal::Syntax(line) => {
            Failure::new(format!("with that version, the file would not parse from line {line} on"), by_hand)
        }
        Refusal::Diverged => Failure::new(
            "the file has changed under both of its names, in ways that do not combine",
            "Nothing has changed. Copy what you need and delete one of the two, or keep both.",
        ),
        _ => Failure::new("teammates keep saving the file, so nothing was settled", "Try again."),
    }
}
