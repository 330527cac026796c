//! Tells a change of layout from a change of words.
//!
//! Layout is padding, wrapping, the kind of quotes, and a comma or a semicolon at the end of a line.

use std::iter::Peekable;

use super::edit::{Edit, Match};
use super::lines::{has_word, is_blank, is_word, split_lines};

/// A word or a sign.
#[derive(Clone, Copy)]
struct Mark<'a> {
    at: usize,
    bytes: &'a [u8],
    starts_line: bool,
    follows_space: bool,
    /// The offset after its line, if it is the last mark there.
    line_end: Option<usize>,
}

impl Mark<'_> {
    fn is_optional(&self) -> bool {
        matches!(self.bytes, b"," | b";") && self.line_end.is_some()
    }

    fn says_the_same(&self, other: &Self) -> bool {
        self.bytes == other.bytes
            || (is_quote(self.bytes) && is_quote(other.bytes))
            || (is_rule(self.bytes) && is_rule(other.bytes) && self.bytes[0] == other.bytes[0])
    }
}

pub fn is_quote(bytes: &[u8]) -> bool {
    matches!(bytes, b"'" | b"\"")
}

/// Whether it is a piece of a line that is drawn across a table or under a heading.
pub fn is_rule(bytes: &[u8]) -> bool {
    matches!(bytes, [first @ (b'-' | b'='), rest @ ..] if rest.iter().all(|byte| byte == first))
}

fn marks(text: &[u8]) -> impl Iterator<Item = Mark<'_>> {
    let lines = split_lines(text).scan(0, |start, line| {
        *start += line.len();
        Some((*start - line.len(), line))
    });
    lines.flat_map(|(start, line)| marks_of_line(start, line))
}

fn marks_of_line(start: usize, line: &[u8]) -> impl Iterator<Item = Mark<'_>> {
    let is_drawn = !has_word(line);
    let mut rest = line.trim_ascii();
    let whole = rest.len();
    let end = start + line.trim_ascii_end().len();
    std::iter::from_fn(move || {
        let first = *rest.first()?;
        let len = if is_word(first) {
            rest.iter().take_while(|&&byte| is_word(byte)).count()
        } else if is_drawn && is_rule(&[first]) {
            rest.iter().take_while(|&&byte| byte == first).count()
        } else {
            1
        };
        let line_end = if len == rest.len() { Some(start + line.len()) } else { None };
        let at = end - rest.len();
        let follows_space = line[..at - start].last().is_none_or(u8::is_ascii_whitespace);
        let mark =
            Mark { at, bytes: &rest[..len], starts_line: rest.len() == whole, follows_space, line_end };
        rest = rest[len..].trim_ascii_start();
        Some(mark)
    })
}

/// The first lines of two texts, which say the same.
pub struct Restyled {
    pub lines: Edit,
    /// The marks that both have, byte for byte.
    pub kept: Vec<Match>,
}

/// One text's marks, as they are compared with another's.
struct Reader<I: Iterator> {
    marks: Peekable<I>,
    /// Where the line of the last mark ends, if that mark ended it.
    line_end: Option<usize>,
    /// The brackets that are there only to wrap an expression, and still open.
    wrapping: usize,
}

impl<'a, I: Iterator<Item = Mark<'a>>> Reader<I> {
    fn new(marks: I) -> Self {
        Self { marks: marks.peekable(), line_end: None, wrapping: 0 }
    }

    fn peek(&mut self) -> Option<Mark<'a>> {
        self.marks.peek().copied()
    }

    fn advance(&mut self) {
        self.line_end = self.marks.next().and_then(|mark| mark.line_end);
    }

    /// Passes over a mark that the other text may lack.
    fn skip_layout(&mut self) -> bool {
        let Some(mark) = self.peek() else { return false };
        if mark.bytes == b"(" && mark.follows_space && mark.line_end.is_some() {
            self.wrapping += 1;
        } else if mark.bytes == b")" && mark.starts_line && self.wrapping > 0 {
            self.wrapping -= 1;
        } else if !mark.is_optional() {
            return false;
        }
        self.advance();
        true
    }

    fn end(&self) -> Option<usize> {
        if self.wrapping == 0 { self.line_end } else { None }
    }
}

/// The fewest whole lines at the start of both texts that differ in layout at most.
pub fn restyled_start(old: &[u8], new: &[u8]) -> Option<Restyled> {
    let mut before = Reader::new(marks(old));
    let mut after = Reader::new(marks(new));
    let mut kept = Vec::new();
    loop {
        if let (Some(left), Some(right)) = (before.peek(), after.peek())
            && left.says_the_same(&right)
        {
            if left.bytes == right.bytes {
                kept.push(Match { old: left.at, new: right.at, len: left.bytes.len() });
            }
            before.advance();
            after.advance();
        } else if !before.skip_layout() && !after.skip_layout() {
            return None;
        }
        if let (Some(old_end), Some(new_end)) = (before.end(), after.end()) {
            return Some(Restyled { lines: Edit { old: 0..old_end, new: 0..new_end }, kept });
        }
    }
}

pub fn is_same_but_for_layout(mut old: &[u8], mut new: &[u8]) -> bool {
    while let Some(Restyled { lines, .. }) = restyled_start(old, new) {
        old = &old[lines.old.end..];
        new = &new[lines.new.end..];
    }
    is_blank(old) && is_blank(new)
}

/// What lines say. Two that differ only in layout give the same, and so do few others.
pub fn gist(text: &[u8]) -> Vec<u8> {
    let mut gist = Vec::with_capacity(text.len());
    for mark in marks(text).filter(|mark| !mark.is_optional()) {
        gist.extend(if is_quote(mark.bytes) { b"\"" } else { mark.bytes });
        gist.push(b' ');
    }
    gist
}
