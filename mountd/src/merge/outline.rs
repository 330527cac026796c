//! The records, statements and definitions in some lines, guessed from indentation and brackets.

use std::ops::Range;

use foldhash::HashSet;

use super::kinds::{
    closing_tag, heading_level, is_closer, is_comment, is_decorator, is_import, is_lead, is_list_item,
    last_mark, opening_tag,
};
use super::lines::{indent, is_blank};
use super::nesting::Nesting;

/// An element without indentation is followed for this many lines. `<br>` has no end to find.
const LONGEST_FLAT_ELEMENT: usize = 200;

/// The numbers of a block's lines. It neither begins nor ends with a blank one.
#[derive(Clone, Debug)]
pub struct Block {
    pub lines: Range<usize>,
    /// The first line after its comments and decorators. If those lead to nothing, its first line.
    pub head: usize,
}

/// The outermost blocks, in order.
pub fn blocks(lines: &[&[u8]]) -> Vec<Block> {
    let outline = Outline { lines, has_semicolons: lines.iter().any(|line| last_mark(line) == Some(b';')) };
    let mut blocks = Vec::new();
    let mut start = 0;
    while start < lines.len() {
        if is_blank(lines[start]) {
            start += 1;
            continue;
        }
        let leads = leads(&lines[start..]);
        let head = start + leads.last().map_or(0, |lead| lead.end);
        if lines.get(head).is_some_and(|line| !is_blank(line) && indent(line) == indent(lines[start])) {
            let end = outline.end_of(head);
            blocks.push(Block { lines: start..end, head });
            start = end;
        } else {
            let alone = |lead: Range<usize>| Block {
                lines: start + lead.start..start + lead.end,
                head: start + lead.start,
            };
            blocks.extend(leads.into_iter().map(alone));
            start = head;
        }
    }
    blocks
}

/// For each line, the head of its outermost block. A blank line goes with the block below it, or else the last.
pub fn heads(lines: &[&[u8]]) -> Vec<usize> {
    let mut heads = Vec::new();
    for block in blocks(lines) {
        heads.resize(block.lines.end, block.head);
    }
    heads.resize(lines.len(), heads.last().copied().unwrap_or(0));
    heads
}

/// For each line, the one that it stands under or closes. A blank line has none.
pub fn parents(lines: &[&[u8]]) -> Vec<Option<usize>> {
    let mut open: Vec<usize> = Vec::new();
    let mut parents = vec![None; lines.len()];
    for (number, line) in lines.iter().enumerate().filter(|(_, line)| !is_blank(line)) {
        let reach = indent(line) + usize::from(is_closer(line));
        while open.pop_if(|outer| indent(lines[*outer]) >= reach).is_some() {}
        parents[number] = open.last().copied();
        open.push(number);
    }
    parents
}

/// The decorators and comments with which the lines begin.
pub fn leads(lines: &[&[u8]]) -> Vec<Range<usize>> {
    let mut leads = Vec::new();
    let mut start = 0;
    let mut nesting = Nesting::default();
    for (n, line) in lines.iter().enumerate() {
        if n == start && !is_lead(line) {
            break;
        }
        nesting.take(line);
        let comment_goes_on = is_comment(line) && lines.get(n + 1).is_some_and(|next| is_comment(next));
        if !nesting.is_open() && !comment_goes_on {
            leads.push(start..n + 1);
            start = n + 1;
        }
    }
    leads
}

struct Outline<'a> {
    lines: &'a [&'a [u8]],
    has_semicolons: bool,
}

impl Outline<'_> {
    fn end_of(&self, head: usize) -> usize {
        let least_end = self.end_of_flat_element(head).unwrap_or(head + 1);
        let mut nesting = Nesting::default();
        nesting.take(self.lines[head]);
        let mut last = head;
        for (next, line) in self.lines.iter().enumerate().skip(head + 1) {
            if is_blank(line) {
                continue;
            }
            if next >= least_end && !nesting.is_open() && !self.carries_on(head, last, next) {
                break;
            }
            nesting.take(line);
            last = next;
        }
        last + 1
    }

    fn end_of_flat_element(&self, head: usize) -> Option<usize> {
        let tag = opening_tag(self.lines[head])?;
        let level = indent(self.lines[head]);
        let mut flat =
            self.lines[head..].iter().take(LONGEST_FLAT_ELEMENT).take_while(|line| indent(line) == level);
        Some(head + 1 + flat.position(|line| closing_tag(line) == Some(tag))?)
    }

    /// Whether the line `next` belongs to the block that so far reaches from `head` to `last`.
    fn carries_on(&self, head: usize, last: usize, next: usize) -> bool {
        let is_adjacent = next == last + 1;
        let [head, last, next] = [head, last, next].map(|n| self.lines[n]);
        if let Some(level) = heading_level(head) {
            return indent(next) >= indent(head) && heading_level(next).is_none_or(|other| other > level);
        }
        if indent(next) != indent(head) {
            return indent(next) > indent(head);
        }
        let opens_body = next.trim_ascii() == b"{" && !is_finished(last);
        let lacks_semicolon = self.has_semicolons && is_adjacent && !is_finished(last);
        let is_item_of_key = last_mark(head) == Some(b':') && !is_list_item(head) && is_list_item(next);
        is_closer(next) || opens_body || lacks_semicolon || is_item_of_key || last_mark(last) == Some(b'\\')
    }
}

/// Whether a line can be the last of a statement, where those end with semicolons.
fn is_finished(line: &[u8]) -> bool {
    let is_directive = line.trim_ascii_start().starts_with(b"#");
    let has_comment = memchr::memmem::find(line, b" //").is_some();
    matches!(last_mark(line), Some(b';' | b',' | b'}' | b'>'))
        || is_import(line)
        || is_directive
        || has_comment
}

/// What some lines leave unfinished at either end.
pub struct Edges {
    pub first_indent: usize,
    /// They end or carry on a block that began above them.
    pub closes: bool,
    /// They begin a block and do not end it.
    pub opens: bool,
    least_indent: usize,
}

impl Edges {
    /// `None` if all are blank.
    pub fn of(lines: &[&[u8]]) -> Option<Self> {
        let filled = || lines.iter().filter(|line| !is_blank(line));
        let first = filled().next()?;
        let last = filled().next_back()?;
        let mut nesting = Nesting::default();
        let mut least_indent = indent(first);
        let mut closes = is_closer(first);
        let mut open_tags = HashSet::default();
        for line in filled() {
            if !nesting.is_open() && indent(line) < least_indent {
                least_indent = indent(line);
                closes |= is_closer(line);
            }
            nesting.take(line);
            open_tags.extend(opening_tag(line));
            closes |= closing_tag(line).is_some_and(|tag| !open_tags.contains(tag));
        }
        Some(Self {
            first_indent: indent(first),
            closes: closes || nesting.has_closed_more(),
            opens: nesting.is_open() || last_mark(last) == Some(b':') || opening_tag(last).is_some(),
            least_indent,
        })
    }

    pub fn are_whole(&self) -> bool {
        !self.closes && !self.opens
    }
}

/// In how many ways the lines `part` are torn from those around them. Whole blocks have none.
pub fn tears(lines: &[&[u8]], part: Range<usize>) -> usize {
    let inside = &lines[part.clone()];
    let Some(edges) = Edges::of(inside) else { return 0 };
    let filled = || inside.iter().filter(|line| !is_blank(line));
    let is_heading = |line: &&[u8]| heading_level(line).is_some();
    let has_heading = inside.iter().any(is_heading);
    let has_semicolons = inside.iter().any(|line| last_mark(line) == Some(b';'));
    let below = lines[part.end..].iter().find(|line| !is_blank(line));
    let tears = [
        edges.closes,
        edges.opens,
        edges.least_indent < edges.first_indent,
        lines[..part.start].last().is_some_and(|line| is_decorator(line)),
        inside.last().is_some_and(|line| is_lead(line)),
        below.is_some_and(|line| indent(line) > edges.least_indent),
        below.is_some_and(|line| indent(line) == edges.least_indent && is_closer(line)),
        has_heading && filled().find(|line| !is_comment(line)).is_some_and(|line| !is_heading(line)),
        has_heading && below.is_some_and(|line| !is_heading(line) && !is_comment(line)),
        has_semicolons && filled().next_back().is_some_and(|line| !is_finished(line)),
    ];
    tears.into_iter().filter(|&is_torn| is_torn).count()
}
