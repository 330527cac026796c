//! Divides a reference among scripted agents: new files whole, and changed ones hunk by hunk.

use std::io;
use std::path::PathBuf;

use mountd::AgentName;
use serde::{Deserialize, Serialize};

use crate::experiment::lines::Comparison;
use crate::experiment::tree::{Difference, Entry, Tree};

/// What one agent does to one file.
#[derive(Serialize, Deserialize)]
pub struct Part {
    pub path: PathBuf,
    /// The starter's text.
    before: String,
    after: Entry,
    /// For each hunk, whether it is this agent's.
    mine: Vec<bool>,
}

impl Part {
    /// The parts of agent `index` of `count`, those in the starter's files first.
    pub fn deal(starter: &Tree, solution: &Tree, index: usize, count: usize) -> Vec<Self> {
        let mut changes: Vec<Difference> = starter.differences(solution).collect();
        changes.sort_by_key(|change| change.before.is_none());
        let mut hands = (0..count).cycle();
        let part = |change: Difference| {
            let [before, after] = change.texts();
            let hunks = Comparison::of(before, after).hunks.len().max(1);
            let mine: Vec<bool> = hands.by_ref().take(hunks).map(|hand| hand == index).collect();
            let path = change.path.into();
            let after = change.after?.clone();
            if mine.contains(&true) { Some(Self { path, before: before.into(), after, mine }) } else { None }
        };
        changes.into_iter().filter_map(part).collect()
    }

    pub fn stub(agent: &AgentName) -> Self {
        let path = format!("{agent}.stub").into();
        let after = Entry::plain("TODO: scripted to give up\n");
        Self { path, before: String::new(), after, mine: vec![true] }
    }

    /// Writes the whole file anew from what was `seen` in it, as a model does.
    pub fn write(&self, seen: Option<&[u8]>) -> io::Result<()> {
        let patched = seen.and_then(|seen| self.patch(str::from_utf8(seen).ok()?));
        match (patched, &self.after) {
            (Some(text), &Entry::File { is_executable, .. }) => {
                Entry::File { bytes: text.into(), is_executable }.write(&self.path)
            }
            _ => self.after.write(&self.path),
        }
    }

    /// Adds this agent's hunks. `None` if `seen` is not the starter's text with some of the hunks.
    fn patch(&self, mut seen: &str) -> Option<String> {
        let Comparison { before, after, hunks } = Comparison::of(&self.before, self.after.text()?);
        let mut patched = String::new();
        let mut line = 0;
        for ((old, new), &is_mine) in hunks.into_iter().zip(&self.mine) {
            let common = before[line..old.start].concat();
            line = old.end;
            let old = common.clone() + &before[old].concat();
            let new = common + &after[new].concat();
            let present = [&old, &new]
                .into_iter()
                .filter(|text| seen.starts_with(*text))
                .max_by_key(|text| text.len())?;
            seen = &seen[present.len()..];
            patched += if is_mine { &new } else { present };
        }
        if seen == before[line..].concat() { Some(patched + seen) } else { None }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::experiment::tree::tests::tree;

    #[test]
    fn in_either_order_the_parts_add_up_to_the_reference() {
        let before = "a\nb\nc\nd\n";
        let after = "first\na\nB\nc\n";
        let parts = [0, 1]
            .map(|index| Part::deal(&tree(&[("f", before)]), &tree(&[("f", after)]), index, 2).remove(0));
        assert_eq!(parts[1].patch(before).unwrap(), "a\nB\nc\nd\n");
        for [first, second] in [[0, 1], [1, 0]] {
            assert_eq!(parts[second].patch(&parts[first].patch(before).unwrap()).unwrap(), after);
        }
        assert_eq!(parts[0].patch("something else\n"), None);
    }
}
