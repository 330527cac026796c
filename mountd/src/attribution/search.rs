//! A committed text has some of each agent's saves. Finds which.

use std::collections::BTreeSet;

use super::marked::{MarkedText, Save};
use super::selection::Selection;
use super::share::Cutoffs;
use crate::agent::AgentId;
use crate::merge::{Pieces, distance};
use crate::numbers::Revision;

/// Whether `committed` would be another text without the chosen saves.
pub fn has_any(marked: &MarkedText, committed: &[u8], is_chosen: impl Fn(&Save) -> bool) -> bool {
    let search = Search::new(marked, committed);
    let cutoffs = search.closest();
    Selection::new(marked, |save| cutoffs.admit(save) && !is_chosen(save)).text() != search.text(&cutoffs)
}

/// How far a text is from the committed one. Less is closer.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Distance {
    Same,
    Differs { lines: usize, tokens: usize },
}

pub struct Search<'a> {
    marked: &'a MarkedText,
    committed: &'a [u8],
    lines: Pieces<'a>,
    tokens: Pieces<'a>,
}

impl<'a> Search<'a> {
    pub fn new(marked: &'a MarkedText, committed: &'a [u8]) -> Self {
        Self { marked, committed, lines: Pieces::lines(committed), tokens: Pieces::tokens(committed) }
    }

    pub fn text(&self, cutoffs: &Cutoffs) -> Vec<u8> {
        Selection::new(self.marked, |save| cutoffs.admit(save)).text()
    }

    /// What the commits by agent took, if that is the committed text. It is not once plain git has
    /// committed the file, or while such a commit waits on a branch.
    pub fn as_recorded(&self, recorded: &[(AgentId, Revision)]) -> Option<Cutoffs> {
        let agents = self
            .marked
            .owners()
            .into_iter()
            .filter(|owner| ![AgentId::ORIGINAL, AgentId::GIT].contains(owner));
        let none = Cutoffs::new(agents, Revision::NONE);
        let cutoffs = recorded.iter().fold(none, |cutoffs, &(agent, last)| cutoffs.with(agent, last));
        let is_exact = !recorded.is_empty() && self.text(&cutoffs) == self.committed;
        if is_exact { Some(cutoffs) } else { None }
    }

    /// Tries all whole versions. Then, from the best, the last and the first, moves each agent's
    /// cutoff by itself: all combinations would be too many.
    pub fn closest(&self) -> Cutoffs {
        let owners = self.marked.owners();
        let agents: Vec<AgentId> =
            owners.iter().copied().filter(|&owner| owner != AgentId::ORIGINAL).collect();
        // Only a file that is not committed at all lacks the text with which its log begins.
        let optional = if self.committed.is_empty() { Vec::from_iter(owners) } else { agents.clone() };
        let version = |revision| Cutoffs::new(optional.iter().copied(), revision);
        let revisions = self.revisions(|_| true);
        let best = self.best_of(revisions.iter().rev().copied().map(version));
        let last = version(revisions.last().copied().unwrap_or(Revision::NONE));
        let first = Cutoffs::new(agents.iter().copied(), Revision::NONE);
        self.best_of([best, last, first].into_iter().map(|start| self.descend(start, &agents)))
    }

    /// Moves the cutoffs past the saves that have only laid out uncommitted text. Whoever commits that
    /// text then commits it as it stands.
    pub fn past_void_layout(&self, mut cutoffs: Cutoffs) -> Cutoffs {
        let edits =
            self.marked.marks().filter(|(_, mark)| !mark.is_layout).flat_map(|(_, mark)| mark.saves());
        let with_words: BTreeSet<Revision> = edits.map(|save| save.revision).collect();
        let text = self.text(&cutoffs);
        for agent in self.marked.owners() {
            let later = self.revisions(|save| save.owner == agent && !cutoffs.admit(save));
            for revision in later.into_iter().skip(1) {
                let moved = cutoffs.with(agent, revision);
                if with_words.contains(&revision) || self.text(&moved) != text {
                    break;
                }
                cutoffs = moved;
            }
        }
        cutoffs
    }

    fn descend(&self, mut best: Cutoffs, agents: &[AgentId]) -> Cutoffs {
        // Saves that the chosen ones depend on may only be found in a second round.
        for &agent in agents.iter().chain(agents) {
            let revisions = self.revisions(|save| save.owner == agent);
            let moved = revisions.into_iter().map(|last| best.with(agent, last));
            best = self.best_of([best.clone()].into_iter().chain(moved));
        }
        best
    }

    /// The revisions of some saves, and the one before all.
    fn revisions(&self, counts: impl Fn(&Save) -> bool) -> BTreeSet<Revision> {
        self.marked.saves().filter(counts).map(|save| save.revision).chain([Revision::NONE]).collect()
    }

    /// The first of the closest. It takes no further candidate once one fits exactly.
    fn best_of(&self, candidates: impl Iterator<Item = Cutoffs>) -> Cutoffs {
        let mut best = Cutoffs::default();
        let mut least = None;
        for cutoffs in candidates {
            let distance = self.distance(&cutoffs);
            if distance == Distance::Same {
                return cutoffs;
            }
            if least.is_none_or(|least| distance < least) {
                least = Some(distance);
                best = cutoffs;
            }
        }
        best
    }

    fn distance(&self, cutoffs: &Cutoffs) -> Distance {
        let text = self.text(cutoffs);
        if text == self.committed {
            return Distance::Same;
        }
        let lines = distance(&Pieces::lines(&text), &self.lines);
        Distance::Differs { lines, tokens: distance(&Pieces::tokens(&text), &self.tokens) }
    }
}
