//! Blocks that begin at a colon and are bounded by indentation alone, as in Python and YAML.
//!
//! Indenting a line into such a block, or out of it, is no change of layout.

use super::lines::{indent, is_blank, split_lines, starts_with_any};

/// For each line, where it starts and in how many blocks it stands. Blank lines and comments are left out.
pub struct ColonBlocks(Vec<(usize, usize)>);

impl ColonBlocks {
    pub fn of(text: &[u8]) -> Self {
        let mut depths = Vec::new();
        // The indentation of each block that is open.
        let mut bodies: Vec<usize> = Vec::new();
        let mut head: Option<usize> = None;
        let mut end = 0;
        for line in split_lines(text) {
            let start = end;
            end += line.len();
            if is_blank(line) || starts_with_any(line, &[b"#"]) {
                continue;
            }
            // The items of a YAML list may stand right below their key.
            let level = indent(line) + usize::from(starts_with_any(line, &[b"- "]));
            bodies.truncate(bodies.partition_point(|&body| body <= level));
            if head.is_some_and(|head| head < level) {
                bodies.push(level);
            }
            depths.push((start, bodies.len()));
            head = opens_block(line).then_some(indent(line));
        }
        Self(depths)
    }

    fn depth(&self, line_start: usize) -> Option<usize> {
        let index = self.0.binary_search_by_key(&line_start, |&(start, _)| start).ok()?;
        Some(self.0[index].1)
    }

    /// Whether the line that starts at `from` here, and at `to` in `new`, has gone into a block or out of one.
    pub fn has_crossed(&self, from: usize, new: &Self, to: usize) -> bool {
        self.depth(from).zip(new.depth(to)).is_some_and(|(before, after)| before != after)
    }
}

/// A `case` belongs to a `switch`, which has braces.
fn opens_block(line: &[u8]) -> bool {
    let code = memchr::memmem::find(line, b" #").map_or(line, |comment| &line[..comment]);
    code.trim_ascii_end().ends_with(b":") && !starts_with_any(line, &[b"case ", b"default:"])
}
