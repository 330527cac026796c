//! What the room's events say about a run.

use std::collections::BTreeMap;
use std::fs;

use mountd::AgentName;
use serde::{Deserialize, Serialize};

use crate::event::{Event, Kind, Seq};
use crate::experiment::folder::Run;
use crate::experiment::lines::Comparison;
use crate::experiment::tree::{Entry, Tree};
use crate::failure::Result;
use crate::mcp::Tools;
use crate::path::RoomPath;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Teamwork {
    pub merges: usize,
    pub overlaps: usize,
    pub overwrites: usize,
    /// `None` in a mode in which nobody can claim.
    pub violations: Option<usize>,
    pub messages: usize,
    /// Saves that replace a line which a teammate wrote.
    pub fixes: usize,
}

impl Teamwork {
    pub(super) fn of(run: &Run, starter: &Tree) -> Result<Self> {
        let events = run.events()?;
        let can_claim = run.manifest.condition.mode.row().tools == Tools::All;
        let count = |kind: &str| events.iter().filter(|event| event.kind.name() == kind).count();
        Ok(Self {
            merges: count("merge"),
            overlaps: count("overlap"),
            overwrites: count("overwrite"),
            violations: if can_claim { Some(count("violation")) } else { None },
            messages: count("message"),
            fixes: fixes(&events, starter, |seq| fs::read_to_string(run.save_at(seq)).ok()),
        })
    }
}

/// A file, with the author of each line that is not the starter's.
struct Authored<'a> {
    text: String,
    authors: Vec<Option<&'a AgentName>>,
}

fn fixes(events: &[Event], starter: &Tree, saved_at: impl Fn(Seq) -> Option<String>) -> usize {
    let original =
        |(path, entry): (_, &Entry)| Some((RoomPath::new(path), Authored::original(entry.text()?)));
    let mut files = starter.entries().filter_map(original).collect::<BTreeMap<_, _>>();
    let mut fixes = 0;
    for Event { seq, agent, path, kind, .. } in events {
        match (kind, path) {
            (Kind::Rename { to }, Some(from)) => {
                let moved: Vec<_> = files.extract_if(.., |path, _| path.is_within(from)).collect();
                files
                    .extend(moved.into_iter().filter_map(|(path, file)| Some((path.moved(from, to)?, file))));
            }
            (Kind::Write, Some(path)) => {
                let file = files.entry(path.clone()).or_insert_with(|| Authored::original(""));
                fixes += usize::from(saved_at(*seq).is_some_and(|text| file.save(agent, text)));
            }
            _ => {}
        }
    }
    fixes
}

impl<'a> Authored<'a> {
    fn original(text: &str) -> Self {
        Self { text: text.into(), authors: text.split_inclusive('\n').map(|_| None).collect() }
    }

    /// Says whether the save replaces a teammate's line.
    fn save(&mut self, agent: &'a AgentName, text: String) -> bool {
        let Comparison { before, hunks, .. } = Comparison::of(&self.text, &text);
        let is_teammates = |line: usize| {
            self.authors[line].is_some_and(|author| author != agent) && !before[line].trim().is_empty()
        };
        let is_fix = hunks.iter().any(|(old, new)| !new.is_empty() && old.clone().any(is_teammates));
        for (old, new) in hunks.into_iter().rev() {
            self.authors.splice(old, new.map(|_| Some(agent)));
        }
        self.text = text;
        is_fix
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::experiment::tree::tests::tree;

    #[test]
    fn a_fix_replaces_a_line_of_a_teammate_also_after_a_rename() {
        let [f, g] = ["f", "g"].map(|name| RoomPath::new(name.as_ref()));
        let steps = [
            ("alice", &f, Kind::Write, "start\none\ntwo\n", 0),
            ("bob", &f, Kind::Write, "START\none\nbetween\ntwo\n", 0),
            ("alice", &f, Kind::Write, "START\none\nbetween\nTWO\n", 0),
            ("alice", &f, Kind::Rename { to: g.clone() }, "", 0),
            ("bob", &g, Kind::Write, "START\nONE\nbetween\nTWO\n", 1),
            ("bob", &g, Kind::Write, "START\nONE\nbetween\n", 1),
        ];
        let mut events = Vec::new();
        for (seq, (agent, path, kind, _, expected)) in (0..).zip(steps.clone()) {
            events
                .push(Event { seq: Seq::new(seq), ..Event::now(&agent.parse().unwrap(), Some(path), kind) });
            let saved_at = |seq: Seq| Some(steps[seq.get() as usize].3.into());
            assert_eq!(fixes(&events, &tree(&[("f", "start\n")]), saved_at), expected, "after step {seq}");
        }
    }
}
