//! Bytes that know who wrote them.

use std::borrow::Borrow;
use std::collections::BTreeMap;
use std::ops::Range;

use super::diff::Edit;
use crate::agent::AgentId;

/// The yrs id under which a byte was first written. It stays with the byte when that is moved,
/// mended or restored, so it also names the true author.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CharId {
    pub author: AgentId,
    pub clock: u32,
}

impl CharId {
    /// Marks text that has no id until a replica inserts it.
    const UNWRITTEN: Self = Self { author: AgentId(u32::MAX), clock: 0 };

    pub fn is_written(self) -> bool {
        self.author != Self::UNWRITTEN.author
    }

    pub fn plus(self, offset: usize) -> Self {
        Self { clock: self.clock + offset as u32, ..self }
    }
}

/// Neighbouring bytes with consecutive ids.
#[derive(Clone, Debug)]
pub struct Run {
    pub range: Range<usize>,
    pub id: CharId,
}

/// A stretch that two texts have in common.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Match {
    pub old: usize,
    pub new: usize,
    pub len: usize,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Text {
    bytes: Vec<u8>,
    /// The offset and id at which each run starts.
    starts: Vec<(usize, CharId)>,
}

impl Text {
    pub fn unwritten(bytes: &[u8]) -> Self {
        let mut text = Self::default();
        text.push_unwritten(bytes);
        text
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub fn len(&self) -> usize {
        self.bytes.len()
    }

    pub fn is_empty(&self) -> bool {
        self.bytes.is_empty()
    }

    pub fn whole(&self) -> Range<usize> {
        0..self.len()
    }

    pub fn push(&mut self, bytes: &[u8], id: CharId) {
        let continues = self.starts.last().is_some_and(|&(at, last)| last.plus(self.len() - at) == id);
        if !continues && !bytes.is_empty() {
            self.starts.push((self.len(), id));
        }
        self.bytes.extend_from_slice(bytes);
    }

    pub fn push_unwritten(&mut self, bytes: &[u8]) {
        self.push(bytes, CharId::UNWRITTEN);
    }

    pub fn copy(&mut self, from: &Text, range: Range<usize>) {
        for run in from.runs(range) {
            self.push(&from.bytes[run.range], run.id);
        }
    }

    pub fn append(&mut self, from: &Text) {
        self.copy(from, from.whole());
    }

    pub fn slice(&self, range: Range<usize>) -> Text {
        let mut slice = Text::default();
        slice.copy(self, range);
        slice
    }

    /// This text with each of the ordered, disjoint ranges replaced.
    pub fn spliced(&self, splices: impl IntoIterator<Item = (Range<usize>, impl Borrow<Text>)>) -> Text {
        let (mut result, mut done) = (Text::default(), 0);
        result.bytes.reserve(self.len());
        for (range, replacement) in splices {
            result.copy(self, done..range.start);
            result.append(replacement.borrow());
            done = range.end;
        }
        result.copy(self, done..self.len());
        result
    }

    pub fn runs(&self, within: Range<usize>) -> impl Iterator<Item = Run> {
        let first = self.starts.partition_point(|&(at, _)| at <= within.start).saturating_sub(1);
        (first..self.starts.len())
            .map(move |index| {
                let (at, id) = self.starts[index];
                let end = self.starts.get(index + 1).map_or(self.len(), |next| next.0);
                let start = at.max(within.start);
                Run { range: start..end.min(within.end), id: id.plus(start - at) }
            })
            .take_while(|run| !run.range.is_empty())
    }

    /// Where the bytes of this text are in `new`, wherever they went. Ordered by `old`.
    pub fn find_in(&self, new: &Text) -> Vec<Match> {
        let mut places: Vec<Run> = new.runs(new.whole()).filter(|run| run.id.is_written()).collect();
        places.sort_unstable_by_key(|run| (run.id, run.range.start));
        // A line that an overlap doubled holds ids twice; one place for each id is enough.
        let mut covered = CharId { author: AgentId::ORIGINAL, clock: 0 };
        places.retain_mut(|run| {
            let end = run.id.plus(run.range.len());
            if end <= covered {
                return false;
            }
            if run.id < covered {
                run.range.start += (covered.clock - run.id.clock) as usize;
                run.id = covered;
            }
            covered = end;
            true
        });
        let mut matches = Vec::new();
        for run in self.runs(self.whole()) {
            let end = run.id.plus(run.range.len());
            let first = places.partition_point(|place| place.id.plus(place.range.len()) <= run.id);
            for place in places[first..].iter().take_while(|place| place.id < end) {
                let from = run.id.max(place.id).clock;
                let to = end.min(place.id.plus(place.range.len())).clock;
                matches.push(Match {
                    old: run.range.start + (from - run.id.clock) as usize,
                    new: place.range.start + (from - place.id.clock) as usize,
                    len: (to - from) as usize,
                });
            }
        }
        matches
    }

    /// The ranges of this text that are nowhere in `new`.
    pub fn missing_from(&self, new: &Text) -> Vec<Range<usize>> {
        unmatched(&self.find_in(new), self.len())
    }

    /// The bytes of this text that `new` still has, in the same order.
    pub fn align(&self, new: &Text) -> Vec<Match> {
        if self == new && self.starts.iter().all(|(_, id)| id.is_written()) {
            return vec![Match { old: 0, new: 0, len: self.len() }];
        }
        longest_chain(&self.find_in(new))
    }
}

/// Of matches that are ordered by `old`, the longest selection that is ordered by `new` as well.
pub fn longest_chain(matches: &[Match]) -> Vec<Match> {
    let is_in_order = matches.is_sorted_by(|a, b| a.new + a.len <= b.new);
    joined(if is_in_order { matches.to_vec() } else { best_selection(matches) })
}

fn joined(mut chain: Vec<Match>) -> Vec<Match> {
    chain.dedup_by(|next, last| {
        let continues = (last.old + last.len, last.new + last.len) == (next.old, next.new);
        last.len += if continues { next.len } else { 0 };
        continues
    });
    chain
}

fn best_selection(matches: &[Match]) -> Vec<Match> {
    // For each end in `new`, the total length and last match of the best chain. Lengths rise with ends.
    let mut best: BTreeMap<usize, (usize, usize)> = BTreeMap::new();
    let mut previous = Vec::with_capacity(matches.len());
    for (index, found) in matches.iter().enumerate() {
        let before = best.range(..=found.new).next_back().map(|(_, &chain)| chain);
        previous.push(before.map(|(_, last)| last));
        let (end, total) = (found.new + found.len, found.len + before.map_or(0, |(total, _)| total));
        if best.range(..=end).next_back().is_some_and(|(_, &(rival, _))| rival >= total) {
            continue;
        }
        while let Some((&beaten, _)) = best.range(end..).next().filter(|(_, chain)| chain.0 <= total) {
            best.remove(&beaten);
        }
        best.insert(end, (total, index));
    }
    let last = best.last_key_value().map(|(_, &(_, last))| last);
    let backwards: Vec<usize> = std::iter::successors(last, |&index| previous[index]).collect();
    backwards.into_iter().rev().map(|index| matches[index]).collect()
}

/// What matches that are ordered by `old` leave out of an old text of `len` bytes.
pub fn unmatched(matches: &[Match], len: usize) -> Vec<Range<usize>> {
    let in_place: Vec<Match> = matches.iter().map(|&found| Match { new: found.old, ..found }).collect();
    gaps(&in_place, len, len).into_iter().map(|gap| gap.old).collect()
}

/// What lies between the matches of a chain, in texts of the given lengths.
pub fn gaps(chain: &[Match], old_len: usize, new_len: usize) -> Vec<Edit> {
    let (mut old, mut new) = (0, 0);
    let mut edits = Vec::new();
    for found in chain.iter().chain([&Match { old: old_len, new: new_len, len: 0 }]) {
        if found.old > old || found.new > new {
            edits.push(Edit { old: old..found.old, new: new..found.new });
        }
        (old, new) = (found.old + found.len, found.new + found.len);
    }
    edits
}
