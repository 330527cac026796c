//! A comma that is missing or left over because both sides changed the end of one list.

use std::ops::Range;

use super::attempt::{Attempt, Splice};
use crate::syntax::lines;

/// A parser reports such an error before the comma's place or after it.
pub fn attempts(text: &[u8], error: usize, sides: [&[u8]; 2]) -> Vec<Attempt> {
    let here = lines::at(text, error.min(text.len()));
    let mut candidates = Vec::from_iter(said_before(text, here.start));
    candidates.push(lines::trimmed(text, here));
    let splices =
        candidates.into_iter().filter_map(|line| missing(text, &line, sides).or(stray(text, &line)));
    splices.map(|splice| Attempt::against_error(error, splice)).collect()
}

/// The last line before `at` that is not blank, trimmed.
fn said_before(text: &[u8], at: usize) -> Option<Range<usize>> {
    let last = text[..at].trim_ascii_end().len().checked_sub(1)?;
    Some(lines::trimmed(text, lines::at(text, last)))
}

fn starts_with_closer(text: &[u8]) -> bool {
    matches!(text.trim_ascii_start(), [b')' | b']' | b'}', ..])
}

/// After a line that ended a list in one side, and no longer does.
fn missing(text: &[u8], line: &Range<usize>, sides: [&[u8]; 2]) -> Option<Splice> {
    let said = &text[line.clone()];
    if said.is_empty() || said.ends_with(b",") || starts_with_closer(&text[line.end..]) {
        return None;
    }
    if sides.into_iter().any(|side| ends_a_list(side, said)) { Some(Splice::comma(line.end)) } else { None }
}

fn ends_a_list(side: &[u8], said: &[u8]) -> bool {
    let mut end = 0;
    side.split_inclusive(|&byte| byte == b'\n').any(|line| {
        end += line.len();
        line.trim_ascii() == said && starts_with_closer(&side[end..])
    })
}

/// At the end of a line, with no member after it or none before it.
fn stray(text: &[u8], line: &Range<usize>) -> Option<Splice> {
    if !text[line.clone()].ends_with(b",") {
        return None;
    }
    let comma = line.end - 1;
    let follows_nothing = matches!(text[..comma].trim_ascii_end(), [.., b',' | b'(' | b'[' | b'{']);
    if follows_nothing || starts_with_closer(&text[line.end..]) {
        Some(Splice::remove(comma..line.end))
    } else {
        None
    }
}
