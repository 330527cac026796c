//! Lines and tokens of bytes in any ASCII-compatible encoding.

use std::ops::Range;

use foldhash::{HashMap, HashSet};

use super::edit::Edit;

pub const BOM: &[u8] = b"\xEF\xBB\xBF";

/// Bytes cut into pieces: lines with their line ends, or tokens.
pub struct Pieces<'a> {
    pub items: Vec<&'a [u8]>,
    whole: &'a [u8],
}

impl<'a> Pieces<'a> {
    /// A byte order mark counts as a line, so that it stays first whatever is inserted below it.
    pub fn lines(whole: &'a [u8]) -> Self {
        let items = cut(whole, |rest| {
            if rest.len() == whole.len() && rest.starts_with(BOM) {
                return BOM.len();
            }
            memchr::memchr(b'\n', rest).map_or(rest.len(), |end| end + 1)
        });
        Self { items: items.collect(), whole }
    }

    pub fn tokens(whole: &'a [u8]) -> Self {
        Self { items: tokens(whole).collect(), whole }
    }

    pub fn len(&self) -> usize {
        self.items.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = &'a [u8]> {
        self.items.iter().copied()
    }

    /// The bytes that one piece covers.
    pub fn range(&self, piece: usize) -> Range<usize> {
        self.span(piece..piece + 1)
    }

    /// The bytes that the given pieces cover.
    pub fn span(&self, pieces: Range<usize>) -> Range<usize> {
        let start =
            |piece: usize| self.items[piece..].first().map_or(self.whole.len(), |item| self.offset_of(item));
        start(pieces.start)..start(pieces.end)
    }

    /// The pieces that the given bytes touch.
    pub fn covering(&self, bytes: Range<usize>) -> Range<usize> {
        let first = self.items.partition_point(|item| self.offset_of(item) + item.len() <= bytes.start);
        first..self.items.partition_point(|item| self.offset_of(item) < bytes.end)
    }

    fn offset_of(&self, item: &[u8]) -> usize {
        item.as_ptr().addr() - self.whole.as_ptr().addr()
    }
}

/// Words, runs of blanks, line ends and single marks.
pub fn tokens(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    cut(bytes, |rest| match rest {
        [b'\r', b'\n', ..] => 2,
        [first, ..] if is_word(*first) => rest.iter().take_while(|&&byte| is_word(byte)).count(),
        _ => indent(rest).max(1),
    })
}

fn cut(mut rest: &[u8], next_len: impl Fn(&[u8]) -> usize) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || if rest.is_empty() { None } else { rest.split_off(..next_len(rest)) })
}

impl Edit {
    /// From numbers of pieces to offsets of bytes.
    pub fn in_bytes(&self, old: &Pieces, new: &Pieces) -> Self {
        Self { old: old.span(self.old.clone()), new: new.span(self.new.clone()) }
    }
}

/// The lines with their ends. Unlike [`Pieces::lines`], it leaves a byte order mark in the first.
pub fn split_lines(bytes: &[u8]) -> impl DoubleEndedIterator<Item = &[u8]> {
    bytes.split_inclusive(|&byte| byte == b'\n')
}

/// The words, each with its offset. A byte order mark is no part of the first.
pub fn words(bytes: &[u8]) -> impl Iterator<Item = (usize, &[u8])> {
    let body = bytes.strip_prefix(BOM).unwrap_or(bytes);
    let mut next = bytes.len() - body.len();
    let pieces = body.split(|&byte| !is_word(byte)).map(move |piece| {
        let start = next;
        next += piece.len() + 1;
        (start, piece)
    });
    pieces.filter(|(_, piece)| !piece.is_empty())
}

/// The ordered edits of `old` into `new`, widened to whole lines and joined where those touch.
pub fn whole_lines(edits: &[Edit], old: &[u8], new: &[u8]) -> Vec<Edit> {
    let mut hunks: Vec<Edit> = Vec::new();
    for edit in edits {
        // Searching only beyond the last hunk keeps many edits of one long line linear.
        let searched = hunks.last().map_or(0, |last| last.old.end);
        let up = if edit.old.start < searched { 0 } else { edit.old.start - line_start(old, edit.old.start) };
        let down = if starts_line(old, edit.old.end) && starts_line(new, edit.new.end) {
            0
        } else if edit.old.end < searched {
            searched - edit.old.end
        } else {
            next_line_start(old, edit.old.end) - edit.old.end
        };
        match hunks.last_mut() {
            Some(last) if edit.old.start - up <= searched => {
                last.old.end = edit.old.end + down;
                last.new.end = edit.new.end + down;
            }
            _ => hunks.push(edit.widened(up, down)),
        }
    }
    hunks
}

/// The start of the line in which an offset lies.
pub fn line_start(bytes: &[u8], at: usize) -> usize {
    let first = if bytes[..at].starts_with(BOM) { BOM.len() } else { 0 };
    memchr::memrchr(b'\n', &bytes[..at]).map_or(first, |end| end + 1)
}

/// The end of the line in which an offset lies, with its line end.
pub fn next_line_start(bytes: &[u8], at: usize) -> usize {
    memchr::memchr(b'\n', &bytes[at..]).map_or(bytes.len(), |end| at + end + 1)
}

/// The first start of a line at or after an offset, or else the end.
pub fn end_of_lines(bytes: &[u8], at: usize) -> usize {
    if starts_line(bytes, at) { at } else { next_line_start(bytes, at) }
}

/// Whether both have the same line, and not just a blank one or a bracket.
pub fn share_a_line(a: &[u8], b: &[u8]) -> bool {
    let lines: HashSet<&[u8]> = Pieces::lines(a).items.into_iter().filter(|line| has_word(line)).collect();
    Pieces::lines(b).items.iter().any(|line| lines.contains(line))
}

/// Bytes above ASCII count as letters, which keeps the bytes of one character in one token.
pub fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

pub fn has_word(bytes: &[u8]) -> bool {
    bytes.iter().copied().any(is_word)
}

pub fn is_blank(bytes: &[u8]) -> bool {
    bytes.trim_ascii().is_empty()
}

pub fn indent(line: &[u8]) -> usize {
    line.iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count()
}

pub fn starts_line(bytes: &[u8], at: usize) -> bool {
    at == 0 || bytes[at - 1] == b'\n' || bytes[..at] == *BOM
}

/// Whether what follows `bytes` starts a line.
pub fn ends_line(bytes: &[u8]) -> bool {
    starts_line(bytes, bytes.len())
}

pub fn starts_with_any(line: &[u8], prefixes: &[&[u8]]) -> bool {
    prefixes.iter().any(|prefix| line.trim_ascii_start().starts_with(prefix))
}

/// How a byte changes the depth of brackets.
pub fn bracket_step(byte: u8) -> i32 {
    i32::from(b"([{".contains(&byte)) - i32::from(b")]}".contains(&byte))
}

/// The line end that `bytes` uses first.
pub fn line_end(bytes: &[u8]) -> Option<&'static [u8]> {
    let end = memchr::memchr(b'\n', bytes)?;
    Some(if bytes[..end].ends_with(b"\r") { b"\r\n" } else { b"\n" })
}

pub fn without_line_end(line: &[u8]) -> &[u8] {
    line.strip_suffix(b"\r\n").or(line.strip_suffix(b"\n")).unwrap_or(line)
}

/// The line in which an offset lies.
pub fn line_around(bytes: &[u8], at: usize) -> Range<usize> {
    line_start(bytes, at)..next_line_start(bytes, at)
}

pub fn first_word(line: &[u8]) -> Option<&[u8]> {
    words(line).next().map(|(_, word)| word)
}

/// The place of each piece, or `None` for one that has several.
pub fn unique_places<'a>(
    pieces: impl Iterator<Item = (&'a [u8], usize)>,
) -> HashMap<&'a [u8], Option<usize>> {
    let mut places = HashMap::default();
    for (piece, place) in pieces {
        places.entry(piece).and_modify(|only| *only = None).or_insert(Some(place));
    }
    places
}
