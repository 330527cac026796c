//! Who wrote each line.

use std::collections::BTreeMap;

use super::lines::{has_word, is_blank};
use super::log::{Entry, Replay};
use super::replica::BadUpdate;
use super::text::{CharId, Run};
use crate::agent::AgentId;

/// Each line after the given saves, with the agent who last wrote a word of it, or else a mark.
pub fn blame<'a>(
    log: impl Iterator<Item = (AgentId, &'a Entry)>,
) -> Result<Vec<(AgentId, Vec<u8>)>, BadUpdate> {
    let (mut replay, mut first_ids) = (Replay::new(), BTreeMap::new());
    for (order, (author, entry)) in log.enumerate() {
        first_ids.insert(CharId { author, clock: replay.replica.clock_of(author) }, order);
        replay.skip(entry)?;
    }
    let (text, mut start) = (replay.text(), 0);
    let blame_line = |line: &[u8]| {
        let weight = |run: &Run| {
            let (bytes, last_id) = (&text.bytes()[run.range.clone()], run.id.plus(run.range.len() - 1));
            let is_agents = run.id.author.is_teammate_of(AgentId::ROOM);
            let order = first_ids.range(..=last_id).next_back().map(|(_, order)| order);
            (!is_blank(bytes), is_agents, has_word(bytes), order)
        };
        let author = text.runs(start..start + line.len()).max_by_key(weight).map(|run| run.id.author);
        start += line.len();
        (author.unwrap_or(AgentId::ORIGINAL), line.to_vec())
    };
    Ok(text.bytes().split_inclusive(|&byte| byte == b'\n').map(blame_line).collect())
}
