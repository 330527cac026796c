//! Who wrote each line.

use std::collections::BTreeMap;

use crate::agent::AgentId;
use crate::merge::{BadUpdate, Entry, Replay, Run, has_word, is_blank, split_lines};

const LAYOUT: &[u8] = b"'\",;()";

/// What a run of bytes counts for in its line. The fields are in order of rank.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Weight {
    /// It is more than the spaces, quotes, commas and brackets that a formatter puts in.
    is_telling: bool,
    is_visible: bool,
    /// It was written or brought since the history began.
    is_new: bool,
    has_word: bool,
    /// The place in the log of the save that wrote it.
    save: Option<usize>,
}

/// Each line after the given saves, with the agent who last wrote a word of it, or else a mark.
pub fn blame<'a>(
    log: impl Iterator<Item = (AgentId, &'a Entry)>,
) -> Result<Vec<(AgentId, Vec<u8>)>, BadUpdate> {
    let mut replay = Replay::new();
    let mut saves_by_first_id = BTreeMap::new();
    for (place, (author, entry)) in log.enumerate() {
        saves_by_first_id.insert(replay.next_id(author), place);
        replay.skip(entry)?;
    }
    let text = replay.text();
    let weight = |run: &Run| {
        let bytes = &text.bytes()[run.range.clone()];
        Weight {
            is_telling: !bytes.iter().all(|byte| byte.is_ascii_whitespace() || LAYOUT.contains(byte)),
            is_visible: !is_blank(bytes),
            is_new: run.id.author > AgentId::MENDER,
            has_word: has_word(bytes),
            save: saves_by_first_id.range(..run.end_id()).next_back().map(|(_, &place)| place),
        }
    };
    let mut lines = Vec::new();
    let mut start = 0;
    for line in split_lines(text.bytes()) {
        let heaviest = text.runs(start..start + line.len()).max_by_key(weight);
        lines.push((heaviest.map_or(AgentId::ORIGINAL, |run| run.id.author), line.to_vec()));
        start += line.len();
    }
    Ok(lines)
}
