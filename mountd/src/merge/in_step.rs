//! Keeps a diff from sliding one section onto the next, where only values have changed.
//!
//! A diff goes for the most equal lines. If a section gets the values that its neighbour had, that takes the
//! neighbour's lines for its own, and the head between them for moved.

use super::edit::{Edit, differing};
use super::lines::{first_word, has_word, unique_places};

/// Sections are short. This keeps the search linear.
const MOST_HUNKS: usize = 8;

/// `hunks`, with those that only shift lines back and forth replaced by the lines that differ in place.
pub fn straightened(hunks: Vec<Edit>, old: &[&[u8]], new: &[&[u8]]) -> Vec<Edit> {
    let mut straight = Vec::with_capacity(hunks.len());
    let mut rest = &hunks[..];
    while let [first, ..] = rest {
        let span_to =
            |last: &Edit| Edit { old: first.old.start..last.old.end, new: first.new.start..last.new.end };
        let is_even = |span: Edit| span.old.len() == span.new.len();
        let count =
            rest.iter().take(MOST_HUNKS).position(|last| is_even(span_to(last))).map_or(1, |last| last + 1);
        let span = span_to(&rest[count - 1]);
        if count > 1 && has_slid(&rest[..count], &span, old, new) {
            straight.extend(differing(span.old.zip(span.new), old, new));
            rest = &rest[count..];
        } else {
            straight.push(first.clone());
            rest = &rest[1..];
        }
    }
    straight
}

/// Whether each line has kept its first word, and yet the hunks remove a unique one that has not changed at all.
fn has_slid(hunks: &[Edit], span: &Edit, old: &[&[u8]], new: &[&[u8]]) -> bool {
    let counterpart = |line: usize| new[span.new.start + line - span.old.start];
    let has_same_start = |line: usize| first_word(old[line]) == first_word(counterpart(line));
    if !span.old.clone().all(has_same_start) {
        return false;
    }
    let places = unique_places(span.old.clone().map(|line| (old[line], line)));
    let mut removed = hunks.iter().flat_map(|hunk| hunk.old.clone());
    removed.any(|line| old[line] == counterpart(line) && has_word(old[line]) && places[old[line]].is_some())
}
