//! Joins two runs of lines that were put in one place. `theirs` is the one that was there first.
//!
//! Each is cut into blocks, and no block is torn: it is there once if both wrote it, and else whole.

use std::cmp::Reverse;
use std::ops::Range;

use super::budget::Budget;
use super::collision::{Versions, Woven};
use super::edit::gaps;
use super::kinds::{heading_level, is_import, is_json_member, is_lead, last_mark};
use super::lines::{Pieces, has_word, indent, is_blank};
use super::outline::Edges;
use super::partners::{Blocks, Bond, Pair, Place, holds, in_order, pairs};
use super::side::Whose;
use super::text::Text;

/// Namesakes are joined inside each other to this depth, and stay two beyond it.
const DEEPEST: usize = 32;
/// What it takes to cut a byte into blocks and to compare those.
const STEPS_PER_BYTE: usize = 8;

pub fn lines(budget: &Budget, theirs: &Text, mine: &Text, place: Place) -> Woven {
    Joiner { budget, place, depth: 0, is_list: false }.join(theirs, mine)
}

#[derive(Clone, Copy)]
struct Joiner<'a> {
    budget: &'a Budget,
    place: Place,
    depth: usize,
    /// The lines stand in square brackets, so their blocks need commas.
    is_list: bool,
}

/// One side's text, its lines and its blocks.
struct Source<'a> {
    text: &'a Text,
    lines: &'a Pieces<'a>,
    blocks: Blocks<'a>,
}

/// One block of the result.
struct Part {
    woven: Woven,
    spacing: Spacing,
    is_member: bool,
}

/// The blank lines that a block had around it on its own side.
struct Spacing {
    above: Text,
    below: Text,
    was_first: bool,
    was_last: bool,
    is_one_line: bool,
}

impl Joiner<'_> {
    fn join(self, theirs: &Text, mine: &Text) -> Woven {
        self.budget.spend(STEPS_PER_BYTE * (theirs.len() + mine.len()));
        let their_lines = Pieces::lines(theirs.bytes());
        let my_lines = Pieces::lines(mine.bytes());
        let is_whole = |lines: &Pieces| Edges::of(&lines.items).is_some_and(|edges| edges.are_whole());
        let may_go_on = !self.budget.is_spent() && self.depth <= DEEPEST;
        if may_go_on && let Some(head) = shared_opening(&their_lines.items, &my_lines.items) {
            let [their_rest, my_rest] = [theirs, mine].map(|text| text.slice(head.len()..text.len()));
            let mut woven = Woven::plain(theirs.slice(0..head.len()));
            woven.append(Self { depth: self.depth + 1, ..self }.join(&their_rest, &my_rest));
            return woven;
        }
        if !may_go_on || !is_whole(&their_lines) || !is_whole(&my_lines) {
            return Woven::plain(one_after_the_other([theirs, mine], [&their_lines.items, &my_lines.items]));
        }
        let theirs = Source { text: theirs, lines: &their_lines, blocks: Blocks::new(&their_lines.items) };
        let mine = Source { text: mine, lines: &my_lines, blocks: Blocks::new(&my_lines.items) };
        let has_commas = theirs.has_commas() || mine.has_commas();
        let is_list = self.is_list || (has_commas && self.depth > 0);
        assemble(self.parts(&theirs, &mine), is_list, self.depth > 0)
    }

    /// The blocks of both sides in order. A pair stands where theirs has it.
    fn parts(self, theirs: &Source, mine: &Source) -> Vec<Part> {
        let pairs = pairs(&theirs.blocks, &mine.blocks, self.place);
        let mut pair_of = vec![None; theirs.len()];
        let mut is_paired = vec![false; mine.len()];
        for pair in &pairs {
            pair_of[pair.theirs] = Some(*pair);
            is_paired[pair.mine] = true;
        }
        let their_part =
            |n: usize| pair_of[n].map_or_else(|| theirs.part(n), |pair| self.unite(theirs, mine, pair));
        let mut parts = Vec::new();
        let mut next = 0;
        for gap in gaps(&in_order(&pairs), theirs.len(), mine.len()) {
            parts.extend((next..gap.old.start).map(their_part));
            next = gap.old.start;
            for my_block in gap.new.filter(|&n| !is_paired[n]) {
                while next < gap.old.end && self.rank(theirs, next) <= self.rank(mine, my_block) {
                    parts.push(their_part(next));
                    next += 1;
                }
                parts.push(mine.part(my_block));
            }
        }
        parts.extend((next..theirs.len()).map(their_part));
        parts
    }

    /// Lines that adjoin those above them come before lines that are set off from those.
    fn rank(self, source: &Source, block: usize) -> impl Ord + use<> {
        (source.rank(block), self.place == Place::Gap && is_blank(source.lines.items[0]))
    }

    fn unite(self, theirs: &Source, mine: &Source, pair: Pair) -> Part {
        let their_part = theirs.part(pair.theirs);
        let my_part = mine.part(pair.mine);
        let woven = match pair.bond {
            Bond::TheirsHoldsMine => their_part.woven,
            Bond::MineHoldsTheirs => my_part.woven,
            Bond::Namesakes => self.fuse(theirs, mine, pair),
            Bond::Rivals => Woven::both_versions(Versions {
                base: Text::default(),
                earlier: their_part.woven.text,
                later: my_part.woven.text,
            }),
        };
        Part { woven, spacing: their_part.spacing.with(my_part.spacing), is_member: their_part.is_member }
    }

    /// One block with the comments and the bodies of two.
    fn fuse(self, theirs: &Source, mine: &Source, pair: Pair) -> Woven {
        let block = &theirs.blocks.all[pair.theirs];
        let my_block = &mine.blocks.all[pair.mine];
        let body = theirs.blocks.body(pair.theirs);
        let inner = Self { place: self.place.inner(), depth: self.depth + 1, is_list: false, ..self };
        let is_list = last_mark(theirs.blocks.lines[body.start - 1]) == Some(b'[');

        let their_leads = theirs.slice(block.lines.start..block.head);
        let mut woven = inner.join(&their_leads, &mine.slice(my_block.lines.start..my_block.head));
        woven.text.append(&theirs.slice(block.head..body.start));
        let my_body = mine.slice(mine.blocks.body(pair.mine));
        woven.append(Self { is_list, ..inner }.join(&theirs.slice(body.clone()), &my_body));
        woven.text.append(&theirs.slice(body.end..block.lines.end));
        woven
    }
}

impl Source<'_> {
    fn len(&self) -> usize {
        self.blocks.all.len()
    }

    fn slice(&self, lines: Range<usize>) -> Text {
        self.text.slice(self.lines.span(lines))
    }

    fn has_commas(&self) -> bool {
        self.blocks.all.iter().any(|block| last_mark(self.lines.items[block.lines.end - 1]) == Some(b','))
    }

    fn part(&self, block: usize) -> Part {
        let all = &self.blocks.all;
        let lines = all[block].lines.clone();
        let floor = all[..block].last().map_or(0, |previous| previous.lines.end);
        let ceiling = all.get(block + 1).map_or(self.lines.len(), |next| next.lines.start);
        let head = self.blocks.head(block);
        let spacing = Spacing {
            above: self.slice(floor..lines.start),
            below: self.slice(lines.end..ceiling),
            was_first: block == 0,
            was_last: block + 1 == all.len(),
            is_one_line: lines.len() == 1,
        };
        Part {
            woven: Woven::plain(self.slice(lines)),
            spacing,
            is_member: is_json_member(head) && indent(head) > 0,
        }
    }

    /// What carries on the block above comes first, and what leads to the line below comes last.
    fn rank(&self, block: usize) -> impl Ord + use<> {
        let head = self.blocks.head(block);
        let leads_on = is_lead(head) && self.blocks.all[block].lines.end == self.lines.len();
        let is_preamble = is_import(head) || (is_lead(head) && !leads_on);
        (Reverse(indent(head)), leads_on, heading_level(head).map(Reverse), !is_preamble)
    }
}

impl Spacing {
    /// For a block that both sides have.
    fn with(self, mine: Self) -> Self {
        Self {
            above: longer(self.above, mine.above),
            below: longer(self.below, mine.below),
            was_first: self.was_first && mine.was_first,
            was_last: self.was_last || mine.was_last,
            is_one_line: self.is_one_line,
        }
    }

    fn gap_to(&self, next: &Self, is_body: bool) -> Text {
        // The blank lines at the edges of a body set off all of it, and not one line from the next.
        if is_body && self.was_last && next.was_first && self.is_one_line && next.is_one_line {
            return Text::default();
        }
        let below = if self.was_last { self.below.clone() } else { Text::default() };
        longer(next.above.clone(), below)
    }
}

fn longer(theirs: Text, mine: Text) -> Text {
    if mine.len() > theirs.len() { mine } else { theirs }
}

/// Puts blank lines and commas between the parts.
fn assemble(parts: Vec<Part>, is_list: bool, is_body: bool) -> Woven {
    let mut woven = Woven::default();
    let mut parts = parts.into_iter().peekable();
    if let Some(first) = parts.peek() {
        woven.text.append(&first.spacing.above);
    }
    while let Some(mut part) = parts.next() {
        let Some(next) = parts.peek() else {
            woven.append(part.woven);
            woven.text.append(&part.spacing.below);
            break;
        };
        if is_list || (part.is_member && next.is_member) {
            part.woven.text = with_comma(&part.woven.text);
        }
        woven.append(part.woven);
        woven.text.append(&part.spacing.gap_to(&next.spacing, is_body));
    }
    woven
}

fn with_comma(item: &Text) -> Text {
    let end = item.bytes().trim_ascii_end().len();
    if last_mark(item.bytes()) == Some(b',') || is_lead(item.bytes()) {
        return item.clone();
    }
    item.spliced([(end..end, Text::unwritten(b","))])
}

/// The line with which both begin a block that the lines below them end: each has wrapped those in it.
fn shared_opening<'a>(theirs: &[&'a [u8]], mine: &[&[u8]]) -> Option<&'a [u8]> {
    let opens = |lines: &[&[u8]]| Edges::of(lines).is_some_and(|edges| edges.opens && !edges.closes);
    let head = *theirs.first()?;
    let stays_open = |lines: &[&[u8]]| {
        opens(lines) && lines[1..].iter().all(|line| is_blank(line) || indent(line) > indent(head))
    };
    let is_shared = mine.first() == Some(&head) && opens(&[head]) && stays_open(theirs) && stays_open(mine);
    if is_shared { Some(head) } else { None }
}

/// For lines that are no whole blocks: the longer run if it holds the other, or else both.
fn one_after_the_other(texts: [&Text; 2], lines: [&[&[u8]]; 2]) -> Text {
    let [theirs, mine] = lines;
    // A closing brace of one side is not the closing brace in the other's lines.
    let is_held = |short: &[&[u8]], long: &[&[u8]]| {
        let are_marks = !short.iter().any(|line| has_word(line)) && !short.iter().all(|line| is_blank(line));
        (!are_marks || short.len() == long.len()) && holds(long, short)
    };
    let order: &[Whose] = if is_held(mine, theirs) {
        &[Whose::Theirs]
    } else if is_held(theirs, mine) {
        &[Whose::Mine]
    } else if precedes(mine, theirs) {
        &[Whose::Mine, Whose::Theirs]
    } else {
        &[Whose::Theirs, Whose::Mine]
    };
    let mut joined = Text::default();
    for whose in order {
        joined.append(texts[usize::from(*whose == Whose::Mine)]);
    }
    joined
}

/// What carries on the block above comes first, and what opens one for the lines below comes last.
fn precedes(first: &[&[u8]], second: &[&[u8]]) -> bool {
    let rank =
        |lines| Edges::of(lines).map(|edges| (Reverse(edges.first_indent), !edges.closes, edges.opens));
    rank(first).zip(rank(second)).is_some_and(|(first, second)| first < second)
}
