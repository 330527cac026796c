//! The comment that holds a version which is set aside:
//!
//! ```text
//! # agentroom: bob's version of the above is set aside, not in force. See `agentroom status`.
//! # | def fee(n):
//! # |     return n * 3
//! ```
//!
//! Every line is a comment by itself, and the bar tells it from the comments around it. So it is
//! found again after a formatter has indented it anew.

use std::ops::Range;

use memchr::memmem;

use super::grammar::CommentSigns;
use super::lines::{Pieces, indent, is_blank, line_end, without_line_end};
use super::text::Text;

const MARK: &[u8] = b"agentroom: ";
const AFTER_AUTHOR: &[u8] = b"'s version of the above is set aside, not in force. See `agentroom status`.";
/// As much of that as a formatter which wraps comments leaves in the marking line.
const TELLTALE: &[u8] = b"'s version";
const BAR: u8 = b'|';
const ALL_SIGNS: [CommentSigns; 4] =
    [CommentSigns::Hash, CommentSigns::Slashes, CommentSigns::Stars, CommentSigns::Markup];

/// A comment in a file.
#[derive(Debug, PartialEq, Eq)]
pub struct Comment<'a> {
    /// Whole lines, the marking one first.
    pub range: Range<usize>,
    pub author: &'a [u8],
}

impl CommentSigns {
    fn opening(self) -> &'static [u8] {
        match self {
            Self::Hash => b"#",
            Self::Slashes => b"//",
            Self::Stars => b"/*",
            Self::Markup => b"<!--",
        }
    }

    fn closing(self) -> &'static [u8] {
        match self {
            Self::Hash | Self::Slashes => b"",
            Self::Stars => b" */",
            Self::Markup => b" -->",
        }
    }

    /// Two bytes that must not stand together in such a comment. PHP ends at `?>` even there.
    fn taboo(self) -> Option<[u8; 2]> {
        match self {
            Self::Hash => None,
            Self::Slashes => Some(*b"?>"),
            Self::Stars => Some(*b"*/"),
            Self::Markup => Some(*b"--"),
        }
    }

    /// What a line says, if it is such a comment.
    fn content(self, line: &[u8]) -> Option<&[u8]> {
        Some(line.trim_ascii_start().strip_prefix(self.opening())?.trim_ascii_start())
    }

    fn add_line(self, comment: &mut Vec<u8>, margin: &[u8], content: &[u8], end: &[u8]) {
        comment.extend([margin, self.opening(), b" "].concat());
        for &byte in content {
            if self.taboo().is_some_and(|[first, second]| comment.last() == Some(&first) && byte == second) {
                comment.push(b'\\');
            }
            comment.push(byte);
        }
        comment.extend(self.closing());
        // In C, a backslash would make the next line a part of the comment.
        if self == Self::Slashes && content.trim_ascii_end().ends_with(b"\\") {
            comment.extend([b' ', BAR]);
        }
        comment.extend(end);
    }
}

/// The comment for the lines `version` of `author`'s, in a file whose lines end with `usual_end`.
pub fn write(signs: CommentSigns, author: &str, version: &[u8], usual_end: &[u8]) -> Text {
    let lines = Pieces::lines(version).items;
    let margin = lines.iter().filter(|line| !is_blank(line)).map(|line| &line[..indent(line)]);
    let margin = margin.min_by_key(|margin| margin.len()).unwrap_or_default();
    let end = line_end(version).unwrap_or(usual_end);
    let mut comment = Vec::new();
    signs.add_line(&mut comment, margin, &[MARK, author.as_bytes(), AFTER_AUTHOR].concat(), end);
    for line in lines {
        let line = without_line_end(line.strip_prefix(margin).unwrap_or(line));
        let content = if is_blank(line) { vec![BAR] } else { [&[BAR, b' '], line].concat() };
        signs.add_line(&mut comment, margin, &content, end);
    }
    Text::unwritten(&comment)
}

/// The comments of a file, in order.
pub fn find(text: &[u8]) -> Vec<Comment<'_>> {
    if memmem::find(text, MARK).is_none() {
        return Vec::new();
    }
    let lines = Pieces::lines(text);
    let mut comments = Vec::new();
    for (first, line) in lines.items.iter().enumerate() {
        let Some((signs, author)) =
            ALL_SIGNS.into_iter().find_map(|signs| Some((signs, author(signs, line)?)))
        else {
            continue;
        };
        let barred = lines.items[first + 1..].iter().take_while(|line| is_barred(signs, line)).count();
        comments.push(Comment { range: lines.span(first..first + 1 + barred), author });
    }
    comments
}

fn is_barred(signs: CommentSigns, line: &[u8]) -> bool {
    signs.content(line).is_some_and(|content| content.starts_with(&[BAR]))
}

/// Whether it looks like a line of a version that was set aside.
pub fn holds_version(line: &[u8]) -> bool {
    ALL_SIGNS.into_iter().any(|signs| is_barred(signs, line))
}

/// Whom a marking line names.
fn author(signs: CommentSigns, line: &[u8]) -> Option<&[u8]> {
    let rest = signs.content(line)?.strip_prefix(MARK)?;
    let name = &rest[..memmem::find(rest, TELLTALE)?];
    if name.contains(&b' ') { None } else { Some(name) }
}

/// The lines of each comment that holds a version which was set aside.
pub fn set_aside_in(text: &[u8]) -> Vec<Range<usize>> {
    find(text).into_iter().map(|comment| comment.range).collect()
}

/// A file without the comments that hold versions which were set aside.
pub fn without_set_aside(text: &[u8]) -> Vec<u8> {
    let cuts = find(text).into_iter().map(|comment| (comment.range, Text::default()));
    Text::unwritten(text).spliced(cuts).bytes().to_vec()
}
