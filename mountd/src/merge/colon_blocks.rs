//! Blocks that begin at a colon and are bounded by indentation alone, as in Python and YAML.
//!
//! Indenting a line into such a block, or out of it, is no change of layout.

use super::lines::{indent, is_blank, split_lines, starts_with_any};

/// Blank lines and comments are left out.
pub struct ColonBlocks<'a>(Vec<Line<'a>>);

struct Line<'a> {
    start: usize,
    /// In how many blocks it stands.
    depth: usize,
    /// The line that opens the innermost of them.
    head: Option<&'a [u8]>,
}

impl<'a> ColonBlocks<'a> {
    pub fn of(text: &'a [u8]) -> Self {
        let mut lines = Vec::new();
        // The indentation and the head of each block that is open.
        let mut bodies: Vec<(usize, &[u8])> = Vec::new();
        let mut opening: Option<&[u8]> = None;
        let mut end = 0;
        for line in split_lines(text) {
            let start = end;
            end += line.len();
            if is_blank(line) || starts_with_any(line, &[b"#"]) {
                continue;
            }
            // The items of a YAML list may stand right below their key.
            let level = indent(line) + usize::from(starts_with_any(line, &[b"- "]));
            bodies.truncate(bodies.partition_point(|&(body, _)| body <= level));
            if let Some(head) = opening.filter(|head| indent(head) < level) {
                bodies.push((level, head.trim_ascii()));
            }
            lines.push(Line { start, depth: bodies.len(), head: bodies.last().map(|&(_, head)| head) });
            opening = opens_block(line).then_some(line);
        }
        Self(lines)
    }

    fn line_at(&self, start: usize) -> Option<&Line<'a>> {
        self.0.binary_search_by_key(&start, |line| line.start).ok().map(|index| &self.0[index])
    }

    pub fn head_of(&self, start: usize) -> Option<&'a [u8]> {
        self.line_at(start)?.head
    }

    /// Whether the line that starts at `from` here, and at `to` in `new`, has gone into a block or out of one.
    pub fn has_crossed(&self, from: usize, new: &Self, to: usize) -> bool {
        self.line_at(from).zip(new.line_at(to)).is_some_and(|(before, after)| before.depth != after.depth)
    }
}

/// A `case` belongs to a `switch`, which has braces.
fn opens_block(line: &[u8]) -> bool {
    let code = memchr::memmem::find(line, b" #").map_or(line, |comment| &line[..comment]);
    code.trim_ascii_end().ends_with(b":") && !starts_with_any(line, &[b"case ", b"default:"])
}
