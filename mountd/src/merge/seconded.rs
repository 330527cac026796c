//! Finds the teammates who wrote a text too, although it bears only its first author's ids.
//!
//! The mender keeps the earlier of two equal insertions. If its author then takes it back, the later
//! one's work goes with it, and no character tells.

use std::collections::BTreeSet;

use memchr::memmem;

use super::epoch::{Epoch, Logged};
use super::lines::{has_word, split_lines};
use super::origins::Origins;
use super::replica::{BadUpdate, Replica};
use super::text::Text;
use crate::agent::AgentId;
use crate::numbers::Revision;

/// Each is looked for in every mended save, so a sweeping removal is judged by its first few.
const MOST_PHRASES: usize = 64;

/// The parts of lines that `author` wrote, and that `before` has and `after` lacks.
pub fn withdrawn<'a>(author: AgentId, before: &'a Text, after: &Text) -> Vec<&'a [u8]> {
    let runs = before.missing_from(after).into_iter().flat_map(|range| before.runs(range));
    let own =
        runs.filter(|run| run.id.author == author).flat_map(|run| split_lines(&before.bytes()[run.range]));
    own.map(<[u8]>::trim_ascii).filter(|phrase| has_word(phrase)).take(MOST_PHRASES).collect()
}

/// The writers after `since` of whose insertion of one of these phrases the mender has kept nothing.
pub fn seconders(
    phrases: &[&[u8]],
    since: Revision,
    epoch: &Epoch,
    origins: &Origins,
) -> Result<BTreeSet<AgentId>, BadUpdate> {
    let saves = || epoch.after(epoch.start()).chunk_by(|a, b| a.revision == b.revision);
    // An update holds the characters that it inserts, so this spares nearly every save the replay.
    let as_stored = Vec::from_iter(
        phrases.iter().map(|phrase| String::from_iter(phrase.iter().copied().map(char::from))),
    );
    let is_suspect = |save: &[Logged]| match save {
        [written, _mended, ..] if written.revision > since => {
            as_stored.iter().any(|phrase| memmem::find(&written.update, phrase.as_bytes()).is_some())
        }
        _ => false,
    };
    let mut found = BTreeSet::new();
    if !saves().any(is_suspect) {
        return Ok(found);
    }
    let mut replica = Replica::new(AgentId::MENDER);
    replica.receive([epoch.state()])?;
    for save in saves() {
        let (written, mended) = (&save[0], &save[1..]);
        replica.receive([&written.update])?;
        let unmended = is_suspect(save).then(|| origins.resolve(replica.items()));
        replica.receive(mended.iter().map(|logged| &logged.update))?;
        if let Some(unmended) = unmended {
            let dropped = withdrawn(written.author, &unmended, &origins.resolve(replica.items()));
            if dropped.iter().any(|phrase| phrases.contains(phrase)) {
                found.insert(written.author);
            }
        }
    }
    Ok(found)
}
