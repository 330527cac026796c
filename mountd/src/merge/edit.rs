//! The two ways to say how sequences relate: by what differs, and by what they share.
//!
//! A *chain* is a list of matches that is ordered in both sequences. Its gaps are the edits.

use std::collections::BTreeMap;
use std::ops::Range;

/// A range of the old sequence that gives way to a range of the new one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit {
    pub old: Range<usize>,
    pub new: Range<usize>,
}

impl Edit {
    pub fn shifted(&self, old: usize, new: usize) -> Self {
        Self { old: shifted(&self.old, old), new: shifted(&self.new, new) }
    }

    /// The reverse of [`shifted`](Self::shifted), by the starts of `outer`.
    pub fn relative_to(&self, outer: &Self) -> Self {
        Self {
            old: self.old.start - outer.old.start..self.old.end - outer.old.start,
            new: self.new.start - outer.new.start..self.new.end - outer.new.start,
        }
    }

    pub fn inverted(&self) -> Self {
        Self { old: self.new.clone(), new: self.old.clone() }
    }

    pub fn is_empty(&self) -> bool {
        self.old.is_empty() && self.new.is_empty()
    }

    /// With as many more items before it and after it, on both sides.
    pub fn widened(&self, up: usize, down: usize) -> Self {
        Self { old: self.old.start - up..self.old.end + down, new: self.new.start - up..self.new.end + down }
    }
}

pub fn shifted(range: &Range<usize>, by: usize) -> Range<usize> {
    range.start + by..range.end + by
}

/// The least range that holds all of these.
pub fn hull(ranges: impl IntoIterator<Item = Range<usize>>) -> Option<Range<usize>> {
    ranges.into_iter().reduce(|all, next| all.start.min(next.start)..all.end.max(next.end))
}

/// A run that two sequences have in common.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Match {
    pub old: usize,
    pub new: usize,
    pub len: usize,
}

impl Match {
    pub fn shifted(&self, old: usize, new: usize) -> Self {
        Self { old: self.old + old, new: self.new + new, len: self.len }
    }

    pub fn inverted(&self) -> Self {
        Self { old: self.new, new: self.old, len: self.len }
    }

    pub fn old_end(&self) -> usize {
        self.old + self.len
    }

    pub fn new_end(&self) -> usize {
        self.new + self.len
    }
}

/// What is left after the common prefix, then the common suffix, are taken off.
pub fn trim<T: PartialEq>(old: &[T], new: &[T]) -> Option<Edit> {
    let prefix = common_len(old.iter(), new.iter());
    let suffix = common_len(old[prefix..].iter().rev(), new[prefix..].iter().rev());
    let edit = Edit { old: prefix..old.len() - suffix, new: prefix..new.len() - suffix };
    if edit.is_empty() { None } else { Some(edit) }
}

/// For how many items two sequences agree.
pub fn common_len<T: PartialEq>(a: impl Iterator<Item = T>, b: impl Iterator<Item = T>) -> usize {
    a.zip(b).take_while(|(a, b)| a == b).count()
}

/// What lies between the matches of a chain, in sequences of the given lengths.
pub fn gaps(chain: &[Match], old_len: usize, new_len: usize) -> Vec<Edit> {
    let end = Match { old: old_len, new: new_len, len: 0 };
    let mut last = Match { old: 0, new: 0, len: 0 };
    let mut edits = Vec::new();
    for &next in chain.iter().chain([&end]) {
        let gap = Edit { old: last.old_end()..next.old, new: last.new_end()..next.new };
        if !gap.is_empty() {
            edits.push(gap);
        }
        last = next;
    }
    edits
}

/// What matches that are ordered by `old` leave out of an old sequence of the given length.
pub fn unmatched(matches: &[Match], old_len: usize) -> Vec<Range<usize>> {
    let in_place: Vec<Match> = matches.iter().map(|&found| Match { new: found.old, ..found }).collect();
    gaps(&in_place, old_len, old_len).into_iter().map(|gap| gap.old).collect()
}

/// The reverse of [`gaps`]: what ordered edits leave of an old sequence of the given length.
pub fn untouched(edits: &[Edit], old_len: usize) -> Vec<Match> {
    let mut chain = Vec::new();
    let mut next = Match { old: 0, new: 0, len: 0 };
    for edit in edits {
        chain.push(Match { len: edit.old.start - next.old, ..next });
        next = Match { old: edit.old.end, new: edit.new.end, len: 0 };
    }
    chain.push(Match { len: old_len - next.old, ..next });
    chain.retain(|kept| kept.len > 0);
    chain
}

/// The place of each old item that no edit has, and that of the new item which it is.
pub fn pairs_outside(edits: &[Edit], old_len: usize) -> impl Iterator<Item = (usize, usize)> + use<> {
    untouched(edits, old_len).into_iter().flat_map(|kept| (kept.old..kept.old_end()).zip(kept.new..))
}

/// One edit for each run of the given pairs of places whose items differ.
pub fn differing<T: PartialEq>(
    pairs: impl Iterator<Item = (usize, usize)>,
    old: &[T],
    new: &[T],
) -> Vec<Edit> {
    let mut edits: Vec<Edit> = Vec::new();
    for (from, to) in pairs.filter(|&(from, to)| old[from] != new[to]) {
        match edits.last_mut() {
            Some(last) if last.old.end == from && last.new.end == to => *last = last.widened(0, 1),
            _ => edits.push(Edit { old: from..from + 1, new: to..to + 1 }),
        }
    }
    edits
}

/// The parts of a chain that lie within a range of the old sequence.
pub fn clipped(chain: &[Match], old: Range<usize>) -> impl Iterator<Item = Match> {
    let first = chain.partition_point(|found| found.old_end() <= old.start);
    let clip = move |found: &Match| {
        let start = found.old.max(old.start);
        let len = found.old_end().min(old.end).saturating_sub(start);
        Match { old: start, new: found.new + start - found.old, len }
    };
    chain[first..].iter().map(clip).take_while(|part| part.len > 0)
}

/// The last match of a chain that starts before an offset of the old text, cut off there.
pub fn last_before(chain: &[Match], at: usize) -> Option<Match> {
    let found = chain[..chain.partition_point(|found| found.old < at)].last()?;
    Some(Match { len: found.len.min(at - found.old), ..*found })
}

/// The chain from a first sequence to a third, given those to and from the second.
pub fn composed(first: &[Match], second: &[Match]) -> Vec<Match> {
    let mut chain = Vec::new();
    for outer in first {
        for inner in clipped(second, outer.new..outer.new_end()) {
            chain.push(Match { old: outer.old + inner.old - outer.new, ..inner });
        }
    }
    joined(chain)
}

/// Of matches that are ordered by `old`, the longest selection that is ordered by `new` as well.
pub fn longest_chain(matches: &[Match]) -> Vec<Match> {
    let is_in_order = matches.is_sorted_by(|a, b| a.new_end() <= b.new);
    joined(if is_in_order { matches.to_vec() } else { best_selection(matches) })
}

fn joined(mut chain: Vec<Match>) -> Vec<Match> {
    chain.dedup_by(|next, last| {
        let continues = last.old_end() == next.old && last.new_end() == next.new;
        if continues {
            last.len += next.len;
        }
        continues
    });
    chain
}

/// The heaviest increasing subsequence, in O(n log n).
fn best_selection(matches: &[Match]) -> Vec<Match> {
    struct Chain {
        len: usize,
        /// The index of its last match.
        last: usize,
    }
    // The best chain for each end in `new`. Invariant: a chain that ends later is longer.
    let mut best: BTreeMap<usize, Chain> = BTreeMap::new();
    let mut previous = Vec::with_capacity(matches.len());
    for (index, found) in matches.iter().enumerate() {
        let before = best.range(..=found.new).next_back().map(|(_, chain)| chain);
        previous.push(before.map(|chain| chain.last));
        let len = found.len + before.map_or(0, |chain| chain.len);
        let end = found.new_end();
        if best.range(..=end).next_back().is_some_and(|(_, rival)| rival.len >= len) {
            continue;
        }
        while let Some((&rival_end, rival)) = best.range(end..).next()
            && rival.len <= len
        {
            best.remove(&rival_end);
        }
        best.insert(end, Chain { len, last: index });
    }
    let last = best.last_key_value().map(|(_, chain)| chain.last);
    let backwards: Vec<usize> = std::iter::successors(last, |&index| previous[index]).collect();
    backwards.into_iter().rev().map(|index| matches[index]).collect()
}
