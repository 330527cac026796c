//! Bytes that know who wrote them.

use std::borrow::Borrow;
use std::ops::Range;

use super::edit::{Match, gaps, hull, longest_chain, unmatched, untouched};
use crate::agent::AgentId;

/// So many versions of one doubled line are told apart. Each takes a pass over part of the text.
const MOST_REPEATS: usize = 8;

/// The yrs id under which a byte was first written. It stays with the byte when that is moved,
/// mended or restored, so it also names the true author.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CharId {
    pub author: AgentId,
    pub clock: u32,
}

impl CharId {
    /// Marks text that has no id until a replica inserts it.
    const UNWRITTEN: Self = Self { author: AgentId::NOBODY, clock: 0 };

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

impl Run {
    /// The id after the last one.
    pub fn end_id(&self) -> CharId {
        self.id.plus(self.range.len())
    }

    /// The offset of one of its ids.
    fn offset_of(&self, id: CharId) -> usize {
        self.range.start + (id.clock - self.id.clock) as usize
    }
}

/// A range of a text, and what takes its place.
pub type Splice = (Range<usize>, Text);

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Text {
    bytes: Vec<u8>,
    /// The offset and id at which each run starts.
    starts: Vec<(usize, CharId)>,
}

/// Where the bytes of a text are, by their ids.
pub struct Index(Vec<Run>);

impl Index {
    /// From the first to the last of the bytes of `part` that the text has.
    pub fn hull_of(&self, part: &Text) -> Option<Range<usize>> {
        hull(part.find_among(&self.0).iter().map(|found| found.new..found.new_end()))
    }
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

    pub fn count_runs(&self) -> usize {
        self.starts.len()
    }

    /// The bytes of memory that it takes.
    pub fn weight(&self) -> usize {
        self.bytes.capacity() + self.starts.capacity() * size_of::<(usize, CharId)>()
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
        let runs = self.runs(range.clone()).count();
        let mut slice = Text { bytes: Vec::with_capacity(range.len()), starts: Vec::with_capacity(runs) };
        slice.copy(self, range);
        slice
    }

    /// This text with each of the ordered, disjoint ranges replaced.
    pub fn spliced(&self, splices: impl IntoIterator<Item = (Range<usize>, impl Borrow<Text>)>) -> Text {
        let mut result = Text::default();
        // With room for a usual edit, since growing would double it.
        result.bytes.reserve(self.len() + self.len() / 16);
        result.starts.reserve(self.starts.len() + self.starts.len() / 16);
        let mut done = 0;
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
        self.find_among(&new.runs_by_id())
    }

    pub fn index(&self) -> Index {
        Index(self.runs_by_id())
    }

    fn find_among(&self, places: &[Run]) -> Vec<Match> {
        let mut matches = Vec::new();
        for run in self.runs(self.whole()) {
            let first = places.partition_point(|place| place.end_id() <= run.id);
            for place in places[first..].iter().take_while(|place| place.id < run.end_id()) {
                let from = run.id.max(place.id);
                let to = run.end_id().min(place.end_id());
                let len = (to.clock - from.clock) as usize;
                matches.push(Match { old: run.offset_of(from), new: place.offset_of(from), len });
            }
        }
        matches
    }

    /// This text, in which the bytes that `other` has too count as unwritten.
    pub fn without_ids_of(&self, other: &Text) -> Text {
        let shared = self.find_in(other).into_iter().map(|found| found.old..found.old_end());
        self.spliced(shared.map(|range| (range.clone(), Text::unwritten(&self.bytes[range]))))
    }

    /// The ranges of this text that are nowhere in `new`.
    pub fn missing_from(&self, new: &Text) -> Vec<Range<usize>> {
        unmatched(&self.find_in(new), self.len())
    }

    /// One place for each id. A line that an overlap doubled holds ids twice.
    fn runs_by_id(&self) -> Vec<Run> {
        let mut runs: Vec<Run> = self.runs(self.whole()).filter(|run| run.id.is_written()).collect();
        runs.sort_unstable_by_key(|run| (run.id, run.range.start));
        let mut covered = CharId { author: AgentId::ORIGINAL, clock: 0 };
        runs.retain_mut(|run| {
            if run.end_id() <= covered {
                return false;
            }
            if run.id < covered {
                run.range.start = run.offset_of(covered);
                run.id = covered;
            }
            covered = run.end_id();
            true
        });
        runs
    }

    /// The chain of the bytes of this text that `new` still has.
    pub fn align(&self, new: &Text) -> Vec<Match> {
        if self == new && self.starts.iter().all(|(_, id)| id.is_written()) {
            return untouched(&[], self.len());
        }
        self.align_repeats(new, MOST_REPEATS)
    }

    /// An id is looked for in only one of its places. The others then lie in gaps of the chain, and
    /// are found by aligning those in turn.
    fn align_repeats(&self, new: &Text, rounds: usize) -> Vec<Match> {
        let places = new.runs_by_id();
        let mut chain = longest_chain(&self.find_among(&places));
        let has_repeats = places.iter().map(|place| place.range.len()).sum::<usize>() < new.len();
        if !has_repeats || chain.is_empty() || rounds == 1 {
            return chain;
        }
        for gap in gaps(&chain, self.len(), new.len()) {
            let within = self.slice(gap.old.clone()).align_repeats(&new.slice(gap.new.clone()), rounds - 1);
            chain.extend(within.iter().map(|found| found.shifted(gap.old.start, gap.new.start)));
        }
        chain.sort_unstable_by_key(|found| found.old);
        longest_chain(&chain)
    }

    /// Like [`align`](Self::align), but what reads the same in the same place is kept whatever its
    /// ids: a line that two agents both added.
    pub fn align_loosely(&self, new: &Text) -> Vec<Match> {
        if self.bytes == new.bytes {
            return untouched(&[], self.len());
        }
        let mut edits = gaps(&self.align(new), self.len(), new.len());
        edits.retain(|edit| self.bytes[edit.old.clone()] != new.bytes[edit.new.clone()]);
        untouched(&edits, self.len())
    }
}
