//! A set of character ids.

use std::ops::Range;

use crate::merge::CharId;

/// Ordered, disjoint runs, each of one author.
pub struct IdSet(Vec<Range<CharId>>);

impl IdSet {
    pub fn new(runs: impl Iterator<Item = Range<CharId>>) -> Self {
        let mut runs: Vec<_> = runs.collect();
        runs.sort_unstable_by_key(|run| run.start);
        runs.dedup_by(|next, last| {
            let touches = next.start <= last.end;
            if touches {
                last.end = last.end.max(next.end);
            }
            touches
        });
        Self(runs)
    }

    /// The first run that has any of the given ids.
    fn first_among(&self, ids: &Range<CharId>) -> Option<&Range<CharId>> {
        self.0.get(self.0.partition_point(|run| run.end <= ids.start)).filter(|run| run.start < ids.end)
    }

    pub fn has_any(&self, ids: Range<CharId>) -> bool {
        self.first_among(&ids).is_some()
    }

    /// Whether the first of some ids is in the set, and for how many in a row the same holds.
    pub fn leading(&self, ids: Range<CharId>) -> (bool, usize) {
        let (is_in, end) = match self.first_among(&ids) {
            Some(run) if run.start <= ids.start => (true, run.end.min(ids.end)),
            Some(run) => (false, run.start),
            None => (false, ids.end),
        };
        (is_in, (end.clock - ids.start.clock) as usize)
    }
}
