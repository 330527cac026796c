//! Turns what a parser found into whole lines that can be set aside.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::ops::Range;

use mountd::grammar::Unit;

use super::outline::Definition;
use super::parsed::Parsed;
use super::{indentation, lines};

/// Ordered by their start, and the outer of two first.
pub fn of(parsed: &Parsed) -> Vec<Unit> {
    let text = parsed.text();
    let outline = parsed.outline();
    let found = match outline.guess_units {
        Some(nesting) => indentation::blocks(text, nesting),
        None => outline.units.clone(),
    };
    // A decorator starts together with what it decorates, and is shorter.
    let mut defined: HashMap<usize, &Definition> = HashMap::new();
    for definition in &outline.definitions {
        let longest = defined.entry(definition.range.start).or_insert(definition);
        if definition.range.end > longest.range.end {
            *longest = definition;
        }
    }
    let unit = |range: Range<usize>| {
        let whole = lines::around(text, &range);
        let start = with_documentation(text, whole.start);
        Unit {
            // The byte order mark is a part of the first line.
            lines: if start == 0 { 0 } else { parsed.in_file(start) }..parsed.in_file(whole.end),
            name: defined.get(&range.start).map(|definition| parsed.name(definition) + &definition.variant),
        }
    };
    well_nested(with_own_lines(text, found).into_iter().map(unit).collect())
}

/// Those that share a line with their neighbour count as one with it.
fn with_own_lines(text: &[u8], found: Vec<Range<usize>>) -> Vec<Range<usize>> {
    let mut found: Vec<_> = found.into_iter().map(|range| lines::trimmed(text, range)).collect();
    found.retain(|range| !range.is_empty());
    found.sort_by_key(|range| (range.start, Reverse(range.end)));
    let mut ends = HashMap::new();
    for range in &found {
        ends.entry(range.start).or_insert(range.end);
    }
    found.retain(|range| lines::is_first(text, range.start));
    found.retain_mut(|range| {
        while !lines::is_last(text, range.end) {
            let gap = text[range.end..].iter().take_while(|byte| b" \t,;&".contains(byte)).count();
            let Some(&end) = ends.get(&(range.end + gap)) else { return false };
            range.end = end;
        }
        true
    });
    found
}

/// A comment of documentation must not be left behind without what it documents.
fn with_documentation(text: &[u8], mut start: usize) -> usize {
    let mut above = start;
    let mut is_in_block = false;
    while above > 0 {
        let line = lines::at(text, above - 1);
        above = line.start;
        let line = text[line].trim_ascii();
        is_in_block |= line.ends_with(b"*/");
        if line.starts_with(b"///") || (is_in_block && line.starts_with(b"/**")) {
            start = above;
            is_in_block = false;
        } else if !is_in_block || !line.starts_with(b"*") {
            break;
        }
    }
    start
}

/// Drops each that repeats another, or reaches out of it.
fn well_nested(mut units: Vec<Unit>) -> Vec<Unit> {
    units.sort_by_key(|unit| (unit.lines.start, Reverse(unit.lines.end)));
    let mut open: Vec<Range<usize>> = Vec::new();
    units.retain(|Unit { lines, .. }| {
        while open.pop_if(|outer| outer.end <= lines.start).is_some() {}
        if open.last().is_some_and(|outer| outer == lines || outer.end < lines.end) {
            return false;
        }
        open.push(lines.clone());
        true
    });
    units
}
