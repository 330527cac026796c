//! Finds the blocks that one side deleted while the other worked in them.
//!
//! An edit means little without the block around it, so such a block stays whole.

use std::ops::Range;

use super::edit::shifted;
use super::kinds::{heading_level, is_decorator};
use super::lines::{Pieces, indent, is_blank, split_lines};
use super::outline::{Block, blocks};
use super::script::removes_lines;
use super::side::Side;

/// The other side's work: the lines of the base that it changed, or a place and what it added there.
pub type Work<'a> = (Range<usize>, &'a [u8]);

/// The ranges of the base that have to stay, given the other side's `work` in order.
pub fn blocks_still_needed(base: &[u8], deleter: &Side, work: &[Work]) -> Vec<Range<usize>> {
    let mut needed = Vec::new();
    for removal in deleter.edits.iter().filter(|edit| removes_lines(edit, base, deleter.text.bytes())) {
        if within(work, &removal.old).is_empty() {
            continue;
        }
        let lines = Pieces::lines(&base[removal.old.clone()]);
        for block in blocks(&lines.items) {
            let range = shifted(&lines.span(block.lines.clone()), removal.old.start);
            let head = lines.items[block.head];
            if within(work, &range).iter().any(|work| belongs_to(work, &range, head)) {
                needed.push(shifted(&lines.span(with_blank_lines(&lines.items, &block)), removal.old.start));
            }
        }
    }
    needed
}

/// The work in a range or at its edges.
fn within<'a>(work: &'a [Work<'a>], range: &Range<usize>) -> &'a [Work<'a>] {
    let first = work.partition_point(|(place, _)| place.end < range.start);
    let end = work.partition_point(|(place, _)| place.start <= range.end);
    &work[first..end]
}

fn belongs_to((place, added): &Work, block: &Range<usize>, head: &[u8]) -> bool {
    if place.end == block.start {
        return split_lines(added).next_back().is_some_and(is_decorator);
    }
    if place.start == block.end {
        let Some(first) = split_lines(added).find(|line| !is_blank(line)) else { return false };
        let extends_section = heading_level(head).is_some() && heading_level(first).is_none();
        return extends_section || indent(first) > indent(head);
    }
    true
}

/// A block's lines and the blank ones that set it off, on the side where the deletion had them.
fn with_blank_lines(deleted: &[&[u8]], block: &Block) -> Range<usize> {
    let Range { start, end } = block.lines;
    if is_blank(deleted[0]) {
        start - deleted[..start].iter().rev().take_while(|line| is_blank(line)).count()..end
    } else {
        start..end + deleted[end..].iter().take_while(|line| is_blank(line)).count()
    }
}
