//! Joins two blocks of lines that were put in one place. `theirs` is the one that was there first.

use std::ops::Range;

use foldhash::HashSet;

use super::diff::{Differ, Edit, unique_places};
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
    let bare = |line: &'a [u8]| line.strip_suffix(b",").filter(|_| is_json_member(line)).unwrap_or(line);
    lines.items.iter().map(|line| bare(without_line_end(line))).collect()
}

fn is_json_member(line: &[u8]) -> bool {
    let key = line.trim_ascii_start().strip_prefix(b"\"");
    key.and_then(|key| Some(&key[memchr::memchr(b'"', key)?..])).is_some_and(|rest| rest.starts_with(b"\":"))
}

/// Adds the commas that two last members of a JSON object lack once they are joined.
pub fn separate_members(text: &Text) -> Text {
    let lines = Pieces::lines(text.bytes());
    let mut comma = Text::default();
    comma.push_unwritten(b",");
    let ends_member = |line: &[u8]| match line.trim_ascii() {
        b"}" | b"]" => true,
        line => is_json_member(line) && !matches!(line.last(), Some(b',' | b'{' | b'[' | b':' | b'(')),
    };
    let lacks_comma = |&n: &usize| {
        let (line, next) = (lines.items[n - 1], lines.items[n]);
        ends_member(line) && is_json_member(next) && indent(line) == indent(next) && indent(line) > 0
    };
    let ends = (1..lines.len())
        .filter(lacks_comma)
        .map(|n| lines.span(n - 1..n).start + lines.items[n - 1].trim_ascii_end().len());
    text.spliced(ends.map(|end| (end..end, comma.clone())))
}

/// The second place of each import or JSON member that both sides added, in different ways.
pub fn repeated_declarations(base: &Text, sides: [&Text; 2], woven: &Text) -> Vec<Range<usize>> {
    let is_declaration = |line: &[u8]| {
        let imports = starts_with_any(line, &IMPORTS) || memchr::memmem::find(line, b"= require(").is_some();
        let shape = Shape::of(&[line]);
        let is_whole = !shape.leaves_bracket_open && !shape.closes_earlier_bracket;
        is_whole && (imports || (is_json_member(line) && line.trim_ascii_end().ends_with(b",")))
    };
    let [base, theirs, mine] = [base, sides[0], sides[1]]
        .map(|text| unique_places(Pieces::lines(text.bytes()).items.into_iter().zip(0..)));
    let lines = Pieces::lines(woven.bytes());
    let (mut in_block, mut repeats) = (HashSet::default(), Vec::new());
    for (n, &line) in lines.items.iter().enumerate() {
        if n > 0 && indent(line) != indent(lines.items[n - 1]) {
            in_block.clear();
        }
        let is_new_once = [&theirs, &mine].iter().all(|side| matches!(side.get(line), Some(Some(_))));
        if is_new_once && !base.contains_key(line) && is_declaration(line) && !in_block.insert(line) {
            repeats.push(lines.span(n..n + 1));
        }
    }
    repeats
}

fn first_indent(lines: &[&[u8]]) -> Option<usize> {
    lines.iter().find(|line| !is_blank(line)).map(|line| indent(line))
}

pub fn starts_with_any(line: &[u8], prefixes: &[&[u8]]) -> bool {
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
            // Lines that a diff has rotated, closing the block above and leaving their own open.
            let is_rotated = leans_down && part.old.end == a.len() && Shape::of(a).closes_earlier_bracket;
            if differ.is_late() || stray_decorator || is_rotated || (leans_up && part.old.start == 0) {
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
    /// It begins a section of Markdown.
    is_section: bool,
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
            is_section: lines.iter().find(|line| !is_blank(line)).is_some_and(|line| line.starts_with(b"##")),
            closes_earlier_bracket: lowest < 0,
            leaves_bracket_open: depth > lowest,
        }
    }

    fn needs_above(&self, above: &[&[u8]]) -> bool {
        let opens_item = |line: &[u8]| indent(line) > 0 && matches!(line.trim_ascii(), b"{" | b"[");
        let is_headed =
            above.last().is_some_and(|line| starts_with_any(line, &DECORATORS) || opens_item(line));
        self.closes_earlier_bracket
            || self.least_indent < self.first_indent
            || (is_headed && self.first_indent.is_some())
    }

    fn needs_below(&self, below: &[&[u8]]) -> bool {
        let Some(least) = self.least_indent else { return false };
        let continues = |next: &&[u8]| {
            (self.is_section && !next.starts_with(b"#"))
                || indent(next) > least
                || (indent(next) == least && self.ends_indented && starts_with_any(next, &CLOSERS))
        };
        self.leaves_bracket_open
            || below.iter().find(|line| !is_blank(line)).map_or(self.ends_indented, continues)
    }
}

pub fn bracket_step(byte: u8) -> i32 {
    i32::from(b"([{".contains(&byte)) - i32::from(b")]}".contains(&byte))
}
