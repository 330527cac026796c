//! What lines of code need around them, guessed from indentation and brackets in any language.

use super::lines::{bracket_step, indent, is_blank, starts_with_any};

/// Lines that belong to the definition below them.
const DECORATORS: [&[u8]; 2] = [b"@", b"#["];
/// Lines that belong to the block above them, in languages without braces.
const CLOSERS: [&[u8]; 9] = [b"end", b"fi", b"done", b"esac", b"else", b"elif", b"except", b"finally", b"</"];
const IMPORTS: [&[u8]; 5] = [b"import ", b"from ", b"use ", b"#include", b"require"];

/// What some lines leave open at either end.
pub struct Shape {
    first_indent: Option<usize>,
    least_indent: Option<usize>,
    ends_indented: bool,
    /// It begins a section of Markdown.
    is_section: bool,
    closes_earlier_bracket: bool,
    leaves_bracket_open: bool,
}

impl Shape {
    pub fn of(lines: &[&[u8]]) -> Self {
        let filled = || lines.iter().filter(|line| !is_blank(line));
        let indents = || filled().map(|line| indent(line));
        let mut depth = 0;
        let mut lowest = 0;
        for byte in lines.iter().copied().flatten() {
            depth += bracket_step(*byte);
            lowest = lowest.min(depth);
        }
        Self {
            first_indent: indents().next(),
            least_indent: indents().min(),
            ends_indented: indents().next_back() > indents().min(),
            is_section: filled().next().is_some_and(|line| line.starts_with(b"##")),
            closes_earlier_bracket: lowest < 0,
            leaves_bracket_open: depth > lowest,
        }
    }

    pub fn closes_earlier_bracket(&self) -> bool {
        self.closes_earlier_bracket
    }

    pub fn is_balanced(&self) -> bool {
        !self.closes_earlier_bracket && !self.leaves_bracket_open
    }

    /// Whether the lines would be torn from what stands `above` if others came in between.
    pub fn needs_above(&self, above: &[&[u8]]) -> bool {
        let opens_item = |line: &[u8]| indent(line) > 0 && matches!(line.trim_ascii(), b"{" | b"[");
        let is_headed = above.last().is_some_and(|line| is_decorator(line) || opens_item(line));
        self.closes_earlier_bracket
            || self.least_indent < self.first_indent
            || (is_headed && self.first_indent.is_some())
    }

    /// Likewise for what stands `below`.
    pub fn needs_below(&self, below: &[&[u8]]) -> bool {
        let Some(least) = self.least_indent else { return false };
        if self.leaves_bracket_open {
            return true;
        }
        let Some(next) = below.iter().find(|line| !is_blank(line)) else { return self.ends_indented };
        let continues_section = self.is_section && !next.starts_with(b"#");
        let closes_block = indent(next) == least && self.ends_indented && starts_with_any(next, &CLOSERS);
        continues_section || closes_block || indent(next) > least
    }
}

pub fn first_indent(lines: &[&[u8]]) -> Option<usize> {
    lines.iter().find(|line| !is_blank(line)).map(|line| indent(line))
}

pub fn is_decorator(line: &[u8]) -> bool {
    starts_with_any(line, &DECORATORS)
}

pub fn is_import(line: &[u8]) -> bool {
    starts_with_any(line, &IMPORTS)
}

pub fn is_json_member(line: &[u8]) -> bool {
    let Some(key) = line.trim_ascii_start().strip_prefix(b"\"") else { return false };
    memchr::memchr(b'"', key).is_some_and(|end| key[end..].starts_with(b"\":"))
}
