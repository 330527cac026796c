//! Finds lines again in a text that has changed since.

use std::ops::Range;

use memchr::memmem;

use crate::merge::{Match, Pieces, Text, has_word, is_blank, split_lines, starts_line};

/// Enough that one of them has a word, beside blank lines and a closing brace.
const NEIGHBOURING_LINES: usize = 4;

/// The lines on both sides of a place.
#[derive(Clone, Debug)]
pub struct Neighbours {
    pub above: Text,
    pub below: Text,
}

impl Neighbours {
    pub fn of(text: &Text, place: Range<usize>) -> Self {
        let (above, below) = text.bytes().split_at(place.start);
        let below = &below[place.len()..];
        let up: usize = split_lines(above).rev().take(NEIGHBOURING_LINES).map(<[u8]>::len).sum();
        let down: usize = split_lines(below).take(NEIGHBOURING_LINES).map(<[u8]>::len).sum();
        Self {
            above: text.slice(place.start - up..place.start),
            below: text.slice(place.end..place.end + down),
        }
    }

    /// Where lines go that belong between them.
    pub fn gap_in(&self, text: &Text) -> Option<usize> {
        if self.above.is_empty() {
            return Some(first_line_start(text.bytes()));
        }
        if let Some(above) = lines_in(text, &self.above) {
            return Some(above.end);
        }
        if self.below.is_empty() {
            return Some(text.len());
        }
        lines_in(text, &self.below).map(|below| below.start)
    }
}

/// After a byte order mark.
fn first_line_start(bytes: &[u8]) -> usize {
    const BOM: &[u8] = b"\xEF\xBB\xBF";
    if bytes.starts_with(BOM) { BOM.len() } else { 0 }
}

/// The whole lines of `text` that `lines` have become.
pub fn lines_in(text: &Text, lines: &Text) -> Option<Range<usize>> {
    if is_blank(lines.bytes()) {
        return None;
    }
    let starts = memmem::find_iter(text.bytes(), lines.bytes()).filter(|&at| starts_line(text.bytes(), at));
    let mut copies = starts.map(|at| at..at + lines.len());
    let Some(hull) = hull_of_survivors(text, lines) else {
        // git may have written the file anew. Of several copies, none is known to be the right one.
        let first = copies.next();
        return if copies.next().is_none() { first } else { None };
    };
    let unchanged = copies.find(|copy| copy.start < hull.end && hull.start < copy.end);
    let is_whole = |copy: &Range<usize>| copy.end == text.len() || starts_line(text.bytes(), copy.end);
    Some(unchanged.filter(is_whole).unwrap_or(hull))
}

/// From the first to the last line of `text` that has something of `lines`.
fn hull_of_survivors(text: &Text, lines: &Text) -> Option<Range<usize>> {
    let bytes_of = |run: &Match| &text.bytes()[run.new..run.new_end()];
    let mut survivors = lines.align(text);
    // Blanks and brackets are what an edit leaves of lines that it replaces.
    survivors.retain(|run| !is_blank(bytes_of(run)));
    if has_word(lines.bytes()) && !survivors.iter().any(|run| has_word(bytes_of(run))) {
        return None;
    }
    let first = survivors.first()?;
    let last = survivors.last()?;
    let start = first.new_end() - bytes_of(first).trim_ascii_start().len();
    let end = last.new + bytes_of(last).trim_ascii_end().len();

    let all = Pieces::lines(text.bytes());
    let hull = all.covering(start..end);
    let own = Pieces::lines(lines.bytes()).items;
    let above = shared_blank_lines(own.iter(), all.items[..hull.start].iter().rev());
    let below = shared_blank_lines(own.iter().rev(), all.items[hull.end..].iter());
    Some(all.span(hull.start - above..hull.end + below))
}

fn shared_blank_lines<'a>(
    a: impl Iterator<Item = &'a &'a [u8]>,
    b: impl Iterator<Item = &'a &'a [u8]>,
) -> usize {
    a.zip(b).take_while(|(a, b)| is_blank(a) && is_blank(b)).count()
}

/// Whether `text` has any of the very words of `other`.
pub fn has_any_of(text: &Text, other: &Text) -> bool {
    other.find_in(text).iter().any(|run| has_word(&text.bytes()[run.new..run.new_end()]))
}

/// Of the line in which an offset lies, from 1.
pub fn line_number(bytes: &[u8], at: usize) -> usize {
    memchr::memchr_iter(b'\n', &bytes[..at.min(bytes.len())]).count() + 1
}
