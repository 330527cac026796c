//! Some agents' saves on top of a text that has a part of everybody's.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};

use super::discards::discards;
use super::marked::{MarkId, MarkedText, Save};
use super::selection::{Footing, Line, Selection, line_numbers, repeats};
use super::units;
use crate::agent::AgentId;
use crate::merge::has_word;
use crate::numbers::Revision;

/// For each agent, the last of its revisions that counts. Of an agent without one, all count.
#[derive(Clone, Default)]
pub struct Cutoffs(HashMap<AgentId, Revision>);

impl Cutoffs {
    pub fn new(agents: impl IntoIterator<Item = AgentId>, last: Revision) -> Self {
        Self(agents.into_iter().map(|agent| (agent, last)).collect())
    }

    pub fn with(&self, agent: AgentId, last: Revision) -> Self {
        let mut moved = self.clone();
        moved.0.insert(agent, last);
        moved
    }

    pub fn admit(&self, save: &Save) -> bool {
        self.0.get(&save.owner).is_none_or(|&last| save.revision <= last)
    }

    /// Whether a save is later work of `agents`.
    fn lack(&self, save: &Save, agents: &[AgentId]) -> bool {
        agents.contains(&save.owner) && !self.admit(save) && !save.is_reversed
    }
}

/// A text with some agents' saves alone.
#[derive(Default)]
pub struct Share {
    pub text: Vec<u8>,
    /// The teammates on whose saves it builds, although it leaves those out.
    pub builds_on: BTreeSet<AgentId>,
    /// The lines of the file in which it does, counted from 0.
    pub lines: BTreeSet<usize>,
}

impl Share {
    /// The text that `cutoffs` give, with the later saves of `agents`.
    pub fn beyond(marked: &MarkedText, cutoffs: &Cutoffs, agents: &[AgentId]) -> Self {
        Self::with_marks(marked, cutoffs, agents, &HashSet::default())
    }

    /// The same, less what git or `restore` has discarded of those.
    pub fn to_commit(marked: &MarkedText, cutoffs: &Cutoffs, agents: &[AgentId]) -> Self {
        let discards = discards(marked, |save| cutoffs.admit(save), |save| cutoffs.lack(save, agents));
        Self::with_marks(marked, cutoffs, agents, &discards)
    }

    fn with_marks(
        marked: &MarkedText,
        cutoffs: &Cutoffs,
        agents: &[AgentId],
        more: &HashSet<MarkId>,
    ) -> Self {
        let is_added = |save: &Save| cutoffs.lack(save, agents);
        let selection = Selection::with_marks(marked, |save| cutoffs.admit(save) || is_added(save), more);
        let lines = selection.lines();
        let mut missing = Vec::new();
        for (place, line) in lines.iter().enumerate() {
            let marks = selection.missing_footing(line, is_added, Footing::OfWordsAndLines);
            missing.extend(marks.into_iter().map(|mark| (place, mark)));
        }
        for unit in units::beheaded(marked, &lines, is_added) {
            missing.extend(unit.built_on.into_iter().map(|place| (place, unit.head)));
        }
        let before = Selection::new(marked, |save| cutoffs.admit(save));
        let committed: HashSet<MarkId> =
            strays(marked, &before.lines()).into_iter().map(|(_, mark)| mark).collect();
        missing.extend(strays(marked, &lines).into_iter().filter(|(_, mark)| !committed.contains(mark)));

        let numbers = line_numbers(&lines);
        let mut share = Self { text: selection.text(), ..Self::default() };
        for (place, mark) in missing {
            if let Some(left_out) = selection.first_left_out(mark) {
                share.builds_on.insert(left_out.save.owner);
                share.lines.insert(numbers[place]);
            }
        }
        share
    }
}

/// The deleted lines that show where they no longer belong, each with its deletion.
fn strays(marked: &MarkedText, lines: &[Line]) -> Vec<(usize, MarkId)> {
    let orphans =
        units::orphans(marked, lines).into_iter().map(|orphans| (orphans.lines.start, orphans.deletion));
    orphans.chain(repeats(marked, lines)).chain(rivals(marked, lines)).collect()
}

/// The deleted words that show beside others which have replaced the same text, as after a stash whose pop conflicts.
fn rivals(marked: &MarkedText, lines: &[Line]) -> Vec<(usize, MarkId)> {
    // For each insertion of which words show, those that the file has lost.
    let mut shown: HashMap<MarkId, Vec<(usize, MarkId)>> = HashMap::default();
    for (place, line) in lines.iter().enumerate() {
        for part in line.iter().filter(|part| part.shows && has_word(part.bytes)) {
            let lost = shown.entry(marked.first_of_chain(part.mark)).or_default();
            if !part.is_present {
                lost.push((place, part.mark));
            }
        }
    }
    let mut found = Vec::new();
    for part in lines.iter().flatten().filter(|part| !part.shows && has_word(part.bytes)) {
        let successors = marked.chain(part.mark).filter_map(|mark| marked.mark(mark).successor);
        let versions = Vec::from_iter(successors.filter_map(|successor| shown.get(&successor)));
        if versions.len() > 1 {
            found.extend(versions.into_iter().flatten());
        }
    }
    found
}
