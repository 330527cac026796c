//! The filesystem's reasons for a save, in terms of the room's events.

use mountd::{AgentName, Evidence};
use serde::{Deserialize, Serialize};

use super::Room;
use crate::event::{Event, Kind, Seq};
use crate::failure::{Failure, Result};
use crate::path::RoomPath;

const GIVE_A_SAVE: &str =
    "Give the number of a write from `agentroom log`, or of its merge, overlap, overwrite or violation.";

/// What `agentroom why --json` prints.
#[derive(Serialize, Deserialize)]
pub struct Why {
    /// The save's own event, whichever of its events was asked about.
    pub seq: Seq,
    pub agent: AgentName,
    pub path: RoomPath,
    pub is_delete: bool,
    /// The base is the file after this event, with the writer's own edits since.
    pub base: Seq,
    /// Whether the base had all that the file held.
    pub was_current: bool,
    pub evidence: Evidence,
    /// How many later changes count as part of the base, because the save holds them.
    pub carried: usize,
    /// In the file, although the save lacked them.
    pub kept: Lines,
    /// In the save, and not in the file: a teammate had removed or changed them.
    pub left_out: Lines,
    /// Teammates' lines that the save removed or changed.
    pub removed: Lines,
    /// The teammates whose changes the writer may have meant to remove.
    pub kept_against: Vec<AgentName>,
}

#[derive(Serialize, Deserialize)]
pub struct Lines {
    pub count: usize,
    pub first: Vec<Line>,
}

#[derive(Serialize, Deserialize)]
pub struct Line {
    /// None for text that is older than the history.
    pub agent: Option<AgentName>,
    pub text: String,
}

impl From<mountd::Lines> for Lines {
    fn from(lines: mountd::Lines) -> Self {
        let first = lines.first.into_iter().map(|(agent, text)| Line { agent, text });
        Self { count: lines.count, first: first.collect() }
    }
}

impl Room {
    pub fn why(&self, seq: Seq) -> Result<Why> {
        let change = self.change_at(seq)?;
        let save = self.save_of(seq, change)?;
        let (Some(path), Some(explanation)) = (save.path, self.files.explain(change)?) else {
            let cause = format!(
                "no reasons are stored for event {seq}: it is from a release that kept none, or gc has dropped its version"
            );
            return Err(Failure::new(
                cause,
                "`agentroom log` still shows whether it was merged, and with whom.",
            ));
        };
        // A merge is logged right after its save.
        let kept_against = match self.log.get(save.seq.next())? {
            Some(Event { kind: Kind::Merge { kept_against, .. }, .. }) => kept_against,
            _ => Vec::new(),
        };
        Ok(Why {
            seq: save.seq,
            agent: save.agent,
            path,
            is_delete: matches!(save.kind, Kind::Delete),
            base: self.event_of(explanation.base)?,
            was_current: explanation.was_current,
            evidence: explanation.evidence,
            carried: explanation.carried,
            kept: explanation.kept.into(),
            left_out: explanation.left_out.into(),
            removed: explanation.removed.into(),
            kept_against,
        })
    }

    /// The write or delete that event `seq` is, or came of.
    fn save_of(&self, seq: Seq, change: u64) -> Result<Event> {
        let Some(asked) = self.log.get(seq)? else {
            return Err(Failure::new(format!("there is no event {seq}: the first is 1"), GIVE_A_SAVE));
        };
        let mut what = format!("its kind is {}", asked.kind.name());
        if asked.kind.is_about_a_change() {
            match self.log.get(self.event_of(change)?)? {
                Some(save) if matches!(save.kind, Kind::Write | Kind::Delete) => return Ok(save),
                _ => what = "it is about a rename".into(),
            }
        }
        Err(Failure::new(format!("event {seq} is no save: {what}"), GIVE_A_SAVE))
    }
}
