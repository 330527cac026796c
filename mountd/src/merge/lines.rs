//! Lines and tokens of bytes in any ASCII-compatible encoding.

use std::ops::Range;

pub const BOM: &[u8] = b"\xEF\xBB\xBF";

/// Bytes cut into pieces: lines with their line ends, or tokens.
pub struct Pieces<'a> {
    pub items: Vec<&'a [u8]>,
    /// Where each piece starts, and where the last one ends.
    offsets: Vec<usize>,
}

impl<'a> Pieces<'a> {
    /// A byte order mark counts as a line, so that it stays first whatever is inserted below it.
    pub fn lines(bytes: &'a [u8]) -> Self {
        Self::cut(bytes, |rest| match rest.starts_with(BOM) && rest.len() == bytes.len() {
            true => BOM.len(),
            false => memchr::memchr(b'\n', rest).map_or(rest.len(), |end| end + 1),
        })
    }

    /// Words, runs of blanks, line ends and single marks.
    pub fn tokens(bytes: &'a [u8]) -> Self {
        Self::cut(bytes, |rest| match rest {
            [b'\r', b'\n', ..] => 2,
            [first, ..] if is_word(*first) => rest.iter().take_while(|&&byte| is_word(byte)).count(),
            _ => indent(rest).max(1),
        })
    }

    fn cut(bytes: &'a [u8], next_len: impl Fn(&[u8]) -> usize) -> Self {
        let (mut items, mut offsets, mut at) = (Vec::new(), vec![0], 0);
        while at < bytes.len() {
            let end = at + next_len(&bytes[at..]);
            items.push(&bytes[at..end]);
            offsets.push(end);
            at = end;
        }
        Self { items, offsets }
    }

    pub fn len(&self) -> usize {
        self.items.len()
    }

    /// The bytes that the given pieces cover.
    pub fn span(&self, pieces: Range<usize>) -> Range<usize> {
        self.offsets[pieces.start]..self.offsets[pieces.end]
    }

    /// The pieces that the given bytes touch.
    pub fn covering(&self, bytes: Range<usize>) -> Range<usize> {
        let first = self.offsets.partition_point(|&at| at <= bytes.start) - 1;
        first..self.offsets.partition_point(|&at| at < bytes.end)
    }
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

/// The line end that `bytes` uses first.
pub fn line_end(bytes: &[u8]) -> Option<&'static [u8]> {
    let end = memchr::memchr(b'\n', bytes)?;
    Some(if bytes[..end].ends_with(b"\r") { b"\r\n" } else { b"\n" })
}

pub fn without_line_end(line: &[u8]) -> &[u8] {
    line.strip_suffix(b"\r\n").or(line.strip_suffix(b"\n")).unwrap_or(line)
}
