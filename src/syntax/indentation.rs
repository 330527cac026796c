//! The units of a text that no parser takes, as far as its layout shows them.

use std::ops::Range;

use super::lines;
use super::outline::Nesting;

/// A line that starts so ends or continues the block at its own depth.
const CLOSERS: [&[u8]; 5] = [b"}", b"]", b")", b"</", b"/>"];
const COMMENTS: [&[u8]; 5] = [b"#", b"//", b"/*", b"*", b"<!--"];
const CLASSES: [&[u8]; 3] = [b"class", b"interface", b"namespace"];

struct Block {
    range: Range<usize>,
    depth: usize,
    is_unit: bool,
    has_units: bool,
    /// So far it has only decorators.
    awaits_definition: bool,
}

/// Each line with the deeper ones that follow it, and its closing bracket.
pub fn blocks(text: &[u8], nesting: Nesting) -> Vec<Range<usize>> {
    let mut open: Vec<Block> = Vec::new();
    let mut closed = Vec::new();
    let mut next = 0;
    while next < text.len() {
        let whole = lines::at(text, next);
        next = whole.end;
        let range = lines::trimmed(text, whole.clone());
        let line = &text[range.clone()];
        if line.is_empty() || starts_with_any(line, &COMMENTS) {
            continue;
        }
        // The items of a YAML list need not be indented under their key.
        let depth = 2 * (range.start - whole.start) + usize::from(line.starts_with(b"- "));
        let closes = starts_with_any(line, &CLOSERS);
        let ends = |block: &mut Block| {
            block.depth > depth || (block.depth == depth && !closes && !block.awaits_definition)
        };
        while let Some(block) = open.pop_if(ends) {
            closed.push(block);
        }
        if !closes && open.last().is_none_or(|block| block.depth < depth) {
            let is_unit = open.last().is_none_or(|outer| outer.is_unit && outer.has_units);
            open.push(Block {
                range: range.clone(),
                depth,
                is_unit,
                has_units: false,
                awaits_definition: false,
            });
        }
        if !closes && let Some(block) = open.last_mut() {
            block.awaits_definition = line.starts_with(b"@");
            block.has_units = nesting == Nesting::All
                || line.split(|&byte| byte == b' ').any(|word| CLASSES.contains(&word));
        }
        for block in &mut open {
            block.range.end = range.end;
        }
    }
    closed.into_iter().chain(open).filter(|block| block.is_unit).map(|block| block.range).collect()
}

fn starts_with_any(line: &[u8], starts: &[&[u8]]) -> bool {
    starts.iter().any(|start| line.starts_with(start))
}
