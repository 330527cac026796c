//! Joins two insertions at one offset within a line. `theirs` is the one that was there first.

use std::ops::Range;

use foldhash::HashSet;

use super::diff::trim;
use super::join::{bracket_step, starts_with_any};
use super::lines::{Pieces, has_word, indent, is_word, line_end};
use super::text::Text;

/// The pieces to put between the bytes `around`, in order.
pub fn within_line(theirs: &Text, mine: &Text, around: (Option<u8>, Option<u8>)) -> Vec<Text> {
    let (a, b) = (theirs.bytes(), mine.bytes());
    if let Some(items) = list_items(theirs, mine) {
        return items;
    }
    let tokens = (Pieces::tokens(a), Pieces::tokens(b));
    match trim(&tokens.0.items, &tokens.1.items) {
        None => return vec![theirs.clone()],
        Some(rest) if rest.new.is_empty() && has_word(b) && is_edge(&rest.old, tokens.0.len()) => {
            return vec![theirs.clone()];
        }
        Some(rest) if rest.old.is_empty() && has_word(a) && is_edge(&rest.new, tokens.1.len()) => {
            return vec![mine.clone()];
        }
        Some(_) => {}
    }
    if let (Some(open @ (b'(' | b'[' | b'{')), Some(b')' | b']' | b'}')) = around
        && has_word(a)
        && has_word(b)
    {
        // Each filled the same empty brackets.
        let mut first = theirs.slice(0..a.trim_ascii_end().len());
        let are_statements = open == b'{' && !a.trim_ascii_start().starts_with(b"\"") && !a.contains(&b':');
        if !are_statements && !first.bytes().ends_with(b",") && !first.bytes().ends_with(b";") {
            first.push_unwritten(b",");
        }
        if !b[0].is_ascii_whitespace() {
            first.push_unwritten(b" ");
        }
        return vec![first, mine.clone()];
    }
    if a.trim_ascii_end().len() < a.len()
        && line_end(a).is_some()
        && line_end(b).is_some_and(|end| b.starts_with(end))
    {
        // Each opened up a one-line docstring; one line break before its end is enough.
        return vec![theirs.slice(0..a.trim_ascii_end().len()), mine.clone()];
    }
    let mut both = vec![theirs.clone(), mine.clone()];
    // Whatever ends the line goes last, or the other would land in a comment or on the next line.
    both.sort_by_key(|text| (text.bytes().contains(&b'\n'), starts_with_any(text.bytes(), &[b"//", b"#"])));
    both
}

/// Whether each lengthens the same name, number or path in its own way, as `-api` and `-ui` do
/// after `shop`. Together they would make one that nobody wrote.
pub fn are_rival_affixes(a: &[u8], b: &[u8], around: (Option<u8>, Option<u8>)) -> bool {
    let is_affix =
        |text: &[u8]| has_word(text) && text.iter().all(|byte| is_word(*byte) || b"-./:".contains(byte));
    let holds = |long: &[u8], short: &[u8]| {
        let (long, short) = (Pieces::tokens(long).items, Pieces::tokens(short).items);
        long.starts_with(&short) || long.ends_with(&short)
    };
    [around.0, around.1].into_iter().flatten().any(is_word)
        && is_affix(a)
        && is_affix(b)
        && !holds(a, b)
        && !holds(b, a)
}

fn is_edge(range: &Range<usize>, len: usize) -> bool {
    range.start == 0 || range.end == len
}

/// Two additions to a comma-separated list: every item once, each with its comma.
fn list_items(theirs: &Text, mine: &Text) -> Option<Vec<Text>> {
    let both = |test: fn(&[u8]) -> bool| test(theirs.bytes()) && test(mine.bytes());
    let commas_lead = both(|bytes| bytes.starts_with(b","));
    if !commas_lead && !both(|bytes| bytes.trim_ascii_end().ends_with(b",")) {
        return None;
    }
    let cut = |text: &Text| {
        let (mut items, mut start, mut depth) = (Vec::new(), 0, 0);
        for (at, &byte) in text.bytes().iter().enumerate() {
            depth += bracket_step(byte);
            if byte != b',' || depth != 0 {
                continue;
            }
            let end = if commas_lead { at } else { at + 1 + indent(&text.bytes()[at + 1..]) };
            if end > start {
                items.push(text.slice(start..end));
                start = end;
            }
        }
        items.extend((start < text.len()).then(|| text.slice(start..text.len())));
        items
    };
    let content = |item: &Text| -> Vec<u8> {
        item.bytes().iter().copied().filter(|b| !b.is_ascii_whitespace()).collect()
    };
    let mut items = cut(theirs);
    let present: HashSet<_> = items.iter().map(content).collect();
    items.extend(cut(mine).into_iter().filter(|item| !present.contains(&content(item))));
    if commas_lead {
        items.sort_by_key(|item| content(item) == b",");
    }
    Some(items)
}
