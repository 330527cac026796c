//! Notices where two new columns of a table have run into one.
//!
//! A change that both sides made is there once. In a row where both new cells read alike, that loses a cell.

use std::collections::BTreeSet;

use super::lines::{indent, split_lines};

pub fn has_lost_cells(base: &[u8], sides: [&[u8]; 2], woven: &[u8]) -> bool {
    let before = widths(base).pop_last().unwrap_or(0);
    let has_new_column = |side: &[u8]| matches!(Vec::from_iter(widths(side))[..], [only] if only > before);
    sides.into_iter().all(has_new_column) && widths(woven).len() > 1
}

/// How many separators the rows of Markdown, CSV or TSV have.
fn widths(text: &[u8]) -> BTreeSet<usize> {
    split_lines(text).map(separators).filter(|&count| count > 0).collect()
}

fn separators(line: &[u8]) -> usize {
    let row = &line[indent(line)..];
    if row.starts_with(b"|") {
        return memchr::memchr_iter(b'|', row).count();
    }
    // In code and prose, a space follows a comma.
    row.windows(2).filter(|pair| matches!(pair[0], b',' | b'\t') && pair[1] != b' ').count()
}
