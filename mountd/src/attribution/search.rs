//! A committed text has some of each agent's saves. Finds which.

use std::collections::BTreeSet;
use std::iter::{once, once_with};

use foldhash::HashMap;

use super::marked::{MarkedText, Save};
use super::selection::Selection;
use super::share::Cutoffs;
use crate::agent::AgentId;
use crate::merge::{distance, has_word, split_lines, tokens};
use crate::numbers::Revision;

/// Each try reads all marks. Of more revisions, evenly spaced ones are tried, and then those around the best.
const MOST_TRIED: usize = 256;

/// Whether `committed` would be another text without the chosen saves.
pub fn has_any(marked: &MarkedText, committed: &[u8], is_chosen: impl Fn(&Save) -> bool) -> bool {
    let search = Search::new(marked, committed, Revision::LATEST);
    let cutoffs = search.closest();
    Selection::new(marked, |save| cutoffs.admit(save) && !is_chosen(save)).text() != search.text(&cutoffs)
}

/// How far a text is from the committed one. Less is closer.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Distance {
    Same,
    Differs {
        /// Uncommitted lines that it takes for committed. No later commit would take those.
        overshoot: usize,
        /// Lines that only one of them has at all. Look-alike units differ in just these.
        distinct_lines: usize,
        /// Pairs of neighbouring lines, which tell apart the places where several agents added one same line.
        neighbours: usize,
        tokens: usize,
    },
}

pub struct Search<'a> {
    marked: &'a MarkedText,
    committed: &'a [u8],
    /// The last revision of the work that is asked for.
    until: Revision,
    in_commit: LineCounts<'a>,
    in_file: LineCounts<'a>,
}

/// How often a text has each line with words, at any indentation.
struct LineCounts<'a>(HashMap<&'a [u8], usize>);

impl<'a> LineCounts<'a> {
    fn of(text: &'a [u8]) -> Self {
        let mut counts = HashMap::default();
        for line in split_lines(text).filter(|line| has_word(line)) {
            *counts.entry(line.trim_ascii()).or_default() += 1;
        }
        Self(counts)
    }

    fn get(&self, line: &[u8]) -> usize {
        self.0.get(line).copied().unwrap_or(0)
    }

    fn lacking_in(&self, other: &Self) -> impl Iterator<Item = &'a [u8]> {
        self.0.keys().copied().filter(|line| other.get(line) == 0)
    }
}

impl<'a> Search<'a> {
    pub fn new(marked: &'a MarkedText, committed: &'a [u8], until: Revision) -> Self {
        Self {
            marked,
            committed,
            until,
            in_commit: LineCounts::of(committed),
            in_file: LineCounts::of(marked.current().bytes()),
        }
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
        let same = self.same_version(&revisions);
        let nearest = once_with(|| self.best_at(&Vec::from_iter(revisions.iter().rev().copied()), version));
        let (_, best) = self.best_of(same.map(version).into_iter().chain(nearest));
        let last = version(revisions.last().copied().unwrap_or(Revision::NONE));
        let first = Cutoffs::new(agents.iter().copied(), Revision::NONE);
        let (_, closest) =
            self.best_of([best, last, first].into_iter().map(|start| self.descend(start, &agents)));
        closest
    }

    /// The last of `revisions` with the committed text. Work that was only taken back later is not committed for that.
    fn same_version(&self, revisions: &BTreeSet<Revision>) -> Option<Revision> {
        let same = self.marked.revisions_with(self.committed).filter(|revision| revisions.contains(revision));
        same.max_by_key(|&revision| (revision <= self.until, revision))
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
            let revisions = Vec::from_iter(self.revisions(|save| save.owner == agent));
            let moved = once_with(|| self.best_at(&revisions, |last| best.with(agent, last)));
            (_, best) = self.best_of(once(best.clone()).chain(moved));
        }
        best
    }

    /// The revisions of some saves, and the one before all.
    fn revisions(&self, counts: impl Fn(&Save) -> bool) -> BTreeSet<Revision> {
        self.marked.saves().filter(counts).map(|save| save.revision).chain([Revision::NONE]).collect()
    }

    /// The closest of the cutoffs at some revisions.
    fn best_at(&self, revisions: &[Revision], cutoffs_at: impl Fn(Revision) -> Cutoffs) -> Cutoffs {
        let step = revisions.len().div_ceil(MOST_TRIED).max(1);
        let (number, best) = self.best_of(revisions.iter().step_by(step).copied().map(&cutoffs_at));
        if step == 1 {
            return best;
        }
        let around = number.saturating_sub(1) * step..revisions.len().min((number + 1) * step);
        self.best_at(&revisions[around], cutoffs_at)
    }

    /// The first of the closest, and its number. It takes no further candidate once one fits exactly.
    fn best_of(&self, candidates: impl Iterator<Item = Cutoffs>) -> (usize, Cutoffs) {
        let mut best = (0, Cutoffs::default());
        let mut least = None;
        for (number, cutoffs) in candidates.enumerate() {
            let distance = self.distance(&cutoffs);
            if distance == Distance::Same {
                return (number, cutoffs);
            }
            if least.is_none_or(|least| distance < least) {
                least = Some(distance);
                best = (number, cutoffs);
            }
        }
        best
    }

    fn distance(&self, cutoffs: &Cutoffs) -> Distance {
        let text = self.text(cutoffs);
        if text == self.committed {
            return Distance::Same;
        }
        let Self { in_commit, in_file, .. } = self;
        let in_text = LineCounts::of(&text);
        let added = Vec::from_iter(in_text.lacking_in(in_commit));
        let removed = Vec::from_iter(in_commit.lacking_in(&in_text));
        Distance::Differs {
            overshoot: added.iter().filter(|line| in_file.get(line) > 0).count(),
            distinct_lines: added.len() + removed.len(),
            neighbours: distance(line_pairs(&text), line_pairs(self.committed)),
            tokens: distance(tokens(&text), tokens(self.committed)),
        }
    }
}

/// Each line together with the one before it, if there is one.
fn line_pairs(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    split_lines(text).scan(0..0, |previous, line| {
        let pair = &text[previous.start..previous.end + line.len()];
        *previous = previous.end..previous.end + line.len();
        Some(pair)
    })
}
