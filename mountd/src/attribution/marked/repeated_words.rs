//! Finds the edits within lines that a stale save made too.
//!
//! The exchange puts the two insertions side by side, and the mender then drops the later one.

use std::ops::Range;

use memchr::memmem;

use crate::merge::{Pieces, Text, gaps, is_blank, is_word};

/// An item is looked for among this many bytes, which keeps the search linear.
const LONGEST_LIST: usize = 200;

/// The ordered, disjoint ranges of `before` that the save inserted again. `unmended` is what the exchange gave.
pub fn repeated_in_lines(before: &Text, unmended: &Text, after: &Text) -> Vec<Range<usize>> {
    let lines = Pieces::lines(unmended.bytes());
    let dropped = unmended.missing_from(after);
    // For each dropped part of an insertion: its line, and what it repeats.
    let mut parts: Vec<(usize, Option<Range<usize>>)> = Vec::new();
    for insertion in gaps(&before.align(unmended), before.len(), unmended.len()) {
        let Range { start, end } = insertion.new;
        let first = dropped.partition_point(|range| range.end <= start);
        for range in dropped[first..].iter().take_while(|range| range.start < end) {
            let range = range.start.max(start)..range.end.min(end);
            let words = &unmended.bytes()[range.clone()];
            if !is_blank(words) {
                parts.push((lines.covering(range).start, beside(before, &insertion.old, words)));
            }
        }
    }
    // A line that has lost anything else is another version, which was set aside.
    let by_line =
        parts.chunk_by(|a, b| a.0 == b.0).filter(|line| line.iter().all(|(_, found)| found.is_some()));
    let mut repeated = Vec::from_iter(by_line.flatten().filter_map(|(_, found)| found.clone()));
    repeated.sort_by_key(|range| range.start);
    repeated.dedup_by(|next, last| next.start < last.end);
    repeated
}

/// Where `words` stand right beside `place`: as all that was written there at once, or as items of such a list.
fn beside(text: &Text, place: &Range<usize>, words: &[u8]) -> Option<Range<usize>> {
    let bytes = text.bytes();
    let reach = words.len() + LONGEST_LIST;
    let left = text.runs(place.start.saturating_sub(reach)..place.start).last();
    let right = text.runs(place.end..bytes.len().min(place.end + reach)).next();
    let splits_word = |at: usize| at > 0 && at < bytes.len() && is_word(bytes[at - 1]) && is_word(bytes[at]);
    left.into_iter().chain(right).find_map(|run| {
        let starts = memmem::find_iter(&bytes[run.range.clone()], words).map(|at| run.range.start + at);
        starts.map(|start| start..start + words.len()).find(|found| {
            *found == run.range
                || (words.contains(&b',') && !splits_word(found.start) && !splits_word(found.end))
        })
    })
}
