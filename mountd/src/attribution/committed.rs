//! A committed text has some of each agent's saves. Finds which, and adds an agent's others.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};

use super::marked::{MarkedText, Save};
use super::selection::{Cutoffs, Selection, Share};
use crate::agent::AgentId;
use crate::merge::{Differ, Pieces, Text, distance, weave_texts, words};
use crate::numbers::Revision;

/// `committed` with the saves of `agents` that it lacks. `None` if it has other changes at the same
/// places, which the file never had.
pub fn with_saves_of(
    marked: &MarkedText,
    committed: &[u8],
    agents: &[AgentId],
    recorded: &[(AgentId, Revision)],
) -> Option<Share> {
    let search = Search::new(marked, committed);
    let cutoffs = search.as_recorded(recorded).unwrap_or_else(|| search.closest());
    let closest = search.text(&cutoffs);
    let share = Share::beyond(marked, &cutoffs, agents);
    // A share that names a teammate is refused anyway, and with a better reason.
    let names_nobody = !share.builds_on.iter().any(|agent| agent.is_somebody());
    if names_nobody && has_made_up_word(&share.text, marked) {
        return None;
    }
    if names_nobody && has_line_twice(&share.text, committed, marked.current().bytes()) {
        return None;
    }
    if closest == committed {
        return Some(share);
    }
    let [base, theirs, mine] = [&closest[..], committed, &share.text].map(Text::unwritten);
    let (woven, collisions) = weave_texts(&Differ::new(), &base, &theirs, &mine);
    if !collisions.is_empty() || has_surplus_word(woven.bytes(), committed, marked.current().bytes()) {
        return None;
    }
    Some(Share { text: woven.bytes().to_vec(), ..share })
}

/// Whether `text` has a word that is neither in the file nor in any text that left it.
fn has_made_up_word(text: &[u8], marked: &MarkedText) -> bool {
    let mut unknown = count_words(text);
    let pieces = marked.pieces().iter().map(|piece| marked.bytes_of(piece));
    for (_, word) in pieces.chain([marked.current().bytes()]).flat_map(words) {
        unknown.remove(word);
    }
    !unknown.is_empty()
}

/// Whether `text` has a word twice that both the commit and the file have at most once.
///
/// The log does not explain such a commit, perhaps since `gc` has dropped the saves that follow it.
/// So the weave that gave `text` rests on a guessed base, and may have taken a moved line for a new one.
fn has_surplus_word(text: &[u8], committed: &[u8], current: &[u8]) -> bool {
    let [in_text, in_commit, in_file] = [text, committed, current].map(count_words);
    let is_rare = |word: &[u8]| [&in_commit, &in_file].iter().all(|counts| counts.get(word) <= Some(&1));
    in_text.iter().any(|(word, &count)| count > 1 && is_rare(word))
}

/// Whether `text` has a line twice that the file has once, and the commit no more often. Its author then
/// saved it again after a teammate had removed it, and the share lacks that removal.
fn has_line_twice(text: &[u8], committed: &[u8], current: &[u8]) -> bool {
    let [in_text, in_commit, in_file] = [text, committed, current].map(count_words);
    let is_rare = |word: &[u8]| in_commit.get(word) <= Some(&1) && in_file.get(word) == Some(&1);
    // It may have been reworded too.
    if in_text.iter().any(|(word, &count)| count > 1 && is_rare(word) && !in_commit.contains_key(word)) {
        return true;
    }
    let mut lines = HashSet::default();
    Pieces::lines(text).items.into_iter().any(|line| {
        let is_telling = words(line).any(|(_, word)| is_rare(word) && in_text.get(word) > Some(&1));
        is_telling && !lines.insert(line.trim_ascii())
    })
}

fn count_words(text: &[u8]) -> HashMap<&[u8], usize> {
    let mut counts = HashMap::default();
    for (_, word) in words(text) {
        *counts.entry(word).or_default() += 1;
    }
    counts
}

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

struct Search<'a> {
    marked: &'a MarkedText,
    committed: &'a [u8],
    lines: Pieces<'a>,
    tokens: Pieces<'a>,
}

impl<'a> Search<'a> {
    fn new(marked: &'a MarkedText, committed: &'a [u8]) -> Self {
        Self { marked, committed, lines: Pieces::lines(committed), tokens: Pieces::tokens(committed) }
    }

    fn text(&self, cutoffs: &Cutoffs) -> Vec<u8> {
        Selection::new(self.marked, |save| cutoffs.admit(save)).text()
    }

    /// What the commits by agent took, if that is the committed text. It is not once plain git has
    /// committed the file, or while such a commit waits on a branch.
    fn as_recorded(&self, recorded: &[(AgentId, Revision)]) -> Option<Cutoffs> {
        let agents = self.marked.owners().into_iter().filter(|owner| owner.is_somebody());
        let none = Cutoffs::new(agents, Revision::NONE);
        let cutoffs = recorded.iter().fold(none, |cutoffs, &(agent, last)| cutoffs.with(agent, last));
        let is_exact = !recorded.is_empty() && self.text(&cutoffs) == self.committed;
        if is_exact { Some(cutoffs) } else { None }
    }

    /// Tries all whole versions. Then, from the best, the last and the first, moves each agent's
    /// cutoff by itself: all combinations would be too many.
    fn closest(&self) -> Cutoffs {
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
