//! Joins two insertions that were made at one place. `theirs` is the one that was there first.

use std::ops::Range;

use super::diff::{Differ, Edit, trim};
use super::lines::{Pieces, has_word, indent, is_blank, without_line_end};
use super::text::Text;

/// Lines that belong to the definition below them.
const DECORATORS: [&[u8]; 2] = [b"@", b"#["];
/// Lines that belong to the block above them, in languages without braces.
const CLOSERS: [&[u8]; 9] = [b"end", b"fi", b"done", b"esac", b"else", b"elif", b"except", b"finally", b"</"];
const IMPORTS: [&[u8]; 5] = [b"import ", b"from ", b"use ", b"#include", b"require"];

/// Both blocks of lines, whole. What they share appears once, unless it belongs to what differs.
pub fn lines(differ: &Differ, theirs: &Text, mine: &Text) -> Text {
    let (their_lines, my_lines) = (Pieces::lines(theirs.bytes()), Pieces::lines(mine.bytes()));
    let (a, b) = (bare(&their_lines), bare(&my_lines));
    let (mut joined, mut done) = (Text::default(), 0);
    for part in differing_parts(differ, &a, &b) {
        joined.copy(theirs, their_lines.span(done..part.old.start));
        let mut blocks =
            [(theirs, their_lines.span(part.old.clone())), (mine, my_lines.span(part.new.clone()))];
        // The more indented block continues what stands above it.
        if first_indent(&b[part.new]) > first_indent(&a[part.old.clone()]) {
            blocks.reverse();
        }
        blocks.into_iter().for_each(|(text, range)| joined.copy(text, range));
        done = part.old.end;
    }
    joined.copy(theirs, their_lines.span(done..a.len()));
    joined
}

fn bare<'a>(lines: &Pieces<'a>) -> Vec<&'a [u8]> {
    lines.items.iter().map(|line| without_line_end(line)).collect()
}

fn first_indent(lines: &[&[u8]]) -> Option<usize> {
    lines.iter().find(|line| !is_blank(line)).map(|line| indent(line))
}

fn starts_with_any(line: &[u8], prefixes: &[&[u8]]) -> bool {
    prefixes.iter().any(|prefix| line.trim_ascii_start().starts_with(prefix))
}

/// The parts of which both versions are kept, each grown until it can stand next to the other.
fn differing_parts(differ: &Differ, a: &[&[u8]], b: &[&[u8]]) -> Vec<Edit> {
    let hunks = differ.lines(a, b);
    let lone_mark =
        |lines: &[&[u8]]| !lines.iter().any(|line| has_word(line)) && first_indent(lines).is_some();
    let contained = (hunks.iter().all(|hunk| hunk.old.is_empty()) && !lone_mark(a))
        || (hunks.iter().all(|hunk| hunk.new.is_empty()) && !lone_mark(b));
    if hunks.is_empty() || contained {
        return hunks;
    }
    let everything = vec![Edit { old: 0..a.len(), new: 0..b.len() }];
    if lone_mark(a) || lone_mark(b) {
        return everything;
    }
    let mut parts: Vec<Edit> = Vec::new();
    let mut hunks = hunks.into_iter().peekable();
    while let Some(mut part) = hunks.next() {
        loop {
            let floor = parts.last().map_or(0, |last| last.old.end);
            let ceiling = hunks.peek().map_or(a.len(), |next| next.old.start);
            let (above, below) = (&a[floor..part.old.start], &a[part.old.end..ceiling]);
            let shapes = [Shape::of(&a[part.old.clone()]), Shape::of(&b[part.new.clone()])];
            let leans_up = shapes.iter().any(|shape| shape.needs_above(above));
            let leans_down = shapes.iter().any(|shape| shape.needs_below(below));
            let stray_decorator =
                ceiling == a.len() && below.last().is_some_and(|l| starts_with_any(l, &DECORATORS));
            if differ.is_late() || stray_decorator || (leans_up && part.old.start == 0) {
                return everything;
            } else if leans_up && !above.is_empty() {
                part = Edit { old: part.old.start - 1..part.old.end, new: part.new.start - 1..part.new.end };
            } else if (leans_up || !is_landmark(above))
                && let Some(last) = parts.pop()
            {
                part = Edit { old: last.old.start..part.old.end, new: last.new.start..part.new.end };
            } else if leans_down && !below.is_empty() {
                part = Edit { old: part.old.start..part.old.end + 1, new: part.new.start..part.new.end + 1 };
            } else if let Some(next) = hunks.next_if(|_| leans_down) {
                part = Edit { old: part.old.start..next.old.end, new: part.new.start..next.new.end };
            } else {
                break parts.push(with_separators(part, a, b, floor..ceiling));
            }
        }
    }
    parts
}

/// Whether shared lines between two differences are one thing that both wrote, not a coincidence.
fn is_landmark(shared: &[&[u8]]) -> bool {
    let worded: Vec<_> = shared.iter().filter(|line| has_word(line)).collect();
    worded.len() >= 3
        || (worded.len() == 2 && worded.iter().any(|line| indent(line) == 0))
        || worded.iter().any(|line| starts_with_any(line, &IMPORTS))
}

/// Gives each version its own copy of the blank lines that set it off.
fn with_separators(part: Edit, a: &[&[u8]], b: &[&[u8]], room: Range<usize>) -> Edit {
    if part.old.is_empty() || part.new.is_empty() {
        return part;
    }
    let (above, below) = (&a[room.start..part.old.start], &a[part.old.end..room.end]);
    let blanks_above = above.iter().rev().take_while(|line| is_blank(line)).count();
    let blanks_below = below.iter().take_while(|line| is_blank(line)).count();
    let has_body = |lines: &[&[u8]]| lines.iter().any(|line| Some(indent(line)) > first_indent(lines));
    let are_blocks = has_body(&a[part.old.clone()]) || has_body(&b[part.new.clone()]);
    let up = if are_blocks || blanks_above == above.len() { blanks_above } else { 0 };
    let down = if up == 0 && (are_blocks || blanks_below == below.len()) { blanks_below } else { 0 };
    Edit { old: part.old.start - up..part.old.end + down, new: part.new.start - up..part.new.end + down }
}

/// What some lines leave open at either end.
struct Shape {
    first_indent: Option<usize>,
    least_indent: Option<usize>,
    ends_indented: bool,
    closes_earlier_bracket: bool,
    leaves_bracket_open: bool,
}

impl Shape {
    fn of(lines: &[&[u8]]) -> Self {
        let indents = || lines.iter().filter(|line| !is_blank(line)).map(|line| indent(line));
        let (mut depth, mut lowest) = (0, 0);
        for byte in lines.iter().copied().flatten() {
            depth += bracket_step(*byte);
            lowest = lowest.min(depth);
        }
        Self {
            first_indent: indents().next(),
            least_indent: indents().min(),
            ends_indented: indents().next_back() > indents().min(),
            closes_earlier_bracket: lowest < 0,
            leaves_bracket_open: depth > lowest,
        }
    }

    fn needs_above(&self, above: &[&[u8]]) -> bool {
        let decorated = above.last().is_some_and(|line| starts_with_any(line, &DECORATORS));
        self.closes_earlier_bracket
            || self.least_indent < self.first_indent
            || (decorated && self.first_indent.is_some())
    }

    fn needs_below(&self, below: &[&[u8]]) -> bool {
        let Some(least) = self.least_indent else { return false };
        let continues = |next: &&[u8]| {
            indent(next) > least
                || (indent(next) == least && self.ends_indented && starts_with_any(next, &CLOSERS))
        };
        self.leaves_bracket_open
            || below.iter().find(|line| !is_blank(line)).map_or(self.ends_indented, continues)
    }
}

fn bracket_step(byte: u8) -> i32 {
    i32::from(b"([{".contains(&byte)) - i32::from(b")]}".contains(&byte))
}

/// Two insertions within a line, between the bytes `around`, as the pieces to put there in order.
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
    let mut both = vec![theirs.clone(), mine.clone()];
    // Whatever ends the line goes last, or the other would land in a comment or on the next line.
    both.sort_by_key(|text| (text.bytes().contains(&b'\n'), starts_with_any(text.bytes(), &[b"//", b"#"])));
    both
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
    let present: std::collections::HashSet<_> = items.iter().map(content).collect();
    items.extend(cut(mine).into_iter().filter(|item| !present.contains(&content(item))));
    if commas_lead {
        items.sort_by_key(|item| content(item) == b",");
    }
    Some(items)
}
