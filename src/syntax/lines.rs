//! The lines around an offset.

use std::ops::Range;

/// From 1.
pub fn number(text: &[u8], at: usize) -> usize {
    text[..at.min(text.len())].iter().filter(|&&byte| byte == b'\n').count() + 1
}

pub fn start(text: &[u8], at: usize) -> usize {
    text[..at].iter().rposition(|&byte| byte == b'\n').map_or(0, |end| end + 1)
}

/// After the line's end.
pub fn end(text: &[u8], at: usize) -> usize {
    text[at..].iter().position(|&byte| byte == b'\n').map_or(text.len(), |end| at + end + 1)
}

/// The line that has this offset.
pub fn at(text: &[u8], at: usize) -> Range<usize> {
    start(text, at)..end(text, at)
}

/// The lines that have a part of `range`.
pub fn around(text: &[u8], range: &Range<usize>) -> Range<usize> {
    start(text, range.start)..end(text, range.end.saturating_sub(1).max(range.start))
}

/// `range` without the white space at its ends.
pub fn trimmed(text: &[u8], range: Range<usize>) -> Range<usize> {
    let end = range.start + text[range.clone()].trim_ascii_end().len();
    end - text[range.start..end].trim_ascii_start().len()..end
}

/// Whether only its indentation stands before this offset.
pub fn is_first(text: &[u8], at: usize) -> bool {
    text[..at].iter().rev().find(|byte| !matches!(byte, b' ' | b'\t')).is_none_or(|&byte| byte == b'\n')
}

/// Whether at most a separator and a comment follow this offset in its line.
pub fn is_last(text: &[u8], at: usize) -> bool {
    let Some(skipped) = text[at..].iter().position(|byte| !b" \t\r,;".contains(byte)) else { return true };
    let rest = &text[at + skipped..];
    let line = || rest[..end(rest, 0)].trim_ascii_end();
    match rest {
        [b'\n' | b'#', ..] | [b'/', b'/', ..] => true,
        [b'/', b'*', ..] => line().ends_with(b"*/"),
        [b'<', b'!', b'-', b'-', ..] => line().ends_with(b"-->"),
        _ => false,
    }
}

pub fn has_own_lines(text: &[u8], range: &Range<usize>) -> bool {
    is_first(text, range.start) && is_last(text, range.end)
}
