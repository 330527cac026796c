//! Finds the blocks that two sides both wrote, among those that they put in one place.

use std::collections::VecDeque;
use std::ops::Range;

use foldhash::HashMap;

use super::edit::{Match, longest_chain};
use super::kinds::{
    heading_level, is_closer, is_decorator, is_definition, is_import, is_lead, is_statement, key, last_mark,
    opening_tag,
};
use super::layout::gist;
use super::lines::{has_word, indent, is_blank};
use super::nesting::Nesting;
use super::outline::{Block, blocks};

/// Two different passages often share a line or two, such as `return None`, but seldom this many.
const LANDMARK_LINES: usize = 3;
/// A block is compared with this many that have its head. More are a list of records.
const MOST_NAMESAKES: usize = 8;
/// Elements that a page has once.
const SINGLE_TAGS: [&[u8]; 3] = [b"html", b"head", b"body"];

/// Where two runs of lines were put.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    /// Each is a whole file.
    File,
    /// Inside a block that both wrote, in such a file.
    InFile,
    /// Between lines that were there before.
    Gap,
    /// Inside a definition that both put there.
    InDefinition,
}

impl Place {
    pub fn inner(self) -> Self {
        if self.is_in_new_file() { Self::InFile } else { Self::InDefinition }
    }

    fn is_in_new_file(self) -> bool {
        matches!(self, Self::File | Self::InFile)
    }
}

/// One side's lines, and the blocks in them.
pub struct Blocks<'a> {
    pub lines: &'a [&'a [u8]],
    pub all: Vec<Block>,
}

impl<'a> Blocks<'a> {
    pub fn new(lines: &'a [&'a [u8]]) -> Self {
        Self { lines, all: blocks(lines) }
    }

    pub fn head(&self, block: usize) -> &'a [u8] {
        self.lines[self.all[block].head]
    }

    fn text(&self, block: usize) -> &'a [&'a [u8]] {
        &self.lines[self.all[block].lines.clone()]
    }

    fn gist(&self, lines: Range<usize>) -> (usize, Vec<u8>) {
        (indent(self.lines[lines.start]), gist(&self.lines[lines].concat()))
    }

    /// The lines between a block's head and its closing line. A signature is all head.
    pub fn body(&self, block: usize) -> Range<usize> {
        let Block { lines, head } = self.all[block].clone();
        let mut start = head + 1;
        let mut nesting = Nesting::default();
        nesting.take(self.lines[head]);
        let has_wrapped_signature =
            is_definition(self.lines[head]) && last_mark(self.lines[head]) != Some(b'{');
        while has_wrapped_signature
            && start < lines.end
            && nesting.is_open()
            && last_mark(self.lines[start - 1]) != Some(b'{')
        {
            nesting.take(self.lines[start]);
            start += 1;
        }
        if start < lines.end
            && self.lines[start].trim_ascii() == b"{"
            && indent(self.lines[start]) == indent(self.lines[head])
        {
            start += 1;
        }
        let last = self.lines[lines.end - 1];
        let is_closed = start < lines.end && is_closer(last) && indent(last) == indent(self.lines[head]);
        start..lines.end - usize::from(is_closed)
    }

    fn whole_head(&self, block: usize) -> (usize, Vec<u8>) {
        self.gist(self.all[block].head..self.body(block).start)
    }

    fn has_body(&self, block: usize) -> bool {
        self.all[block].lines.end > self.all[block].head + 1
    }

    fn key(&self, block: usize) -> Option<(usize, &'a [u8])> {
        Some((indent(self.head(block)), key(self.head(block))?))
    }

    /// Whether its head says which one it is, so that a second with that head is the same.
    fn is_named(&self, block: usize) -> bool {
        let head = self.head(block);
        // What stands in round brackets may be one expression, and no list.
        let names_list = key(head).is_some_and(|key| key != b"return") && !head.contains(&b'(');
        let names_section = heading_level(head).is_some() && !head.starts_with(b"[[");
        self.has_body(block)
            && (is_definition(head) || names_list || names_section || self.is_single_element(block))
    }

    /// Such as `<body>`, or `<plugins>` around a `<plugin>`.
    fn is_single_element(&self, block: usize) -> bool {
        let Some(tag) = opening_tag(self.head(block)) else { return false };
        let stem = tag.strip_suffix(b"ies").or(tag.strip_suffix(b"s"));
        let child = self.lines[self.all[block].head + 1].trim_ascii_start().strip_prefix(b"<");
        SINGLE_TAGS.contains(&tag) || stem.zip(child).is_some_and(|(stem, child)| child.starts_with(stem))
    }

    /// Whether it says nothing new the second time, wherever it stands.
    fn is_declaration(&self, block: usize) -> bool {
        let head = self.head(block);
        is_import(head) || is_definition(head) || is_decorator(head) || self.is_named(block)
    }

    fn is_set_off(&self) -> bool {
        [self.lines.first(), self.lines.last()].into_iter().flatten().any(|line| is_blank(line))
    }

    /// What the lines right inside a block give values to, and those lines.
    fn fields(&self, block: usize) -> HashMap<&'a [u8], &'a [u8]> {
        let inside = Blocks::new(&self.lines[self.body(block)]);
        let lines =
            (0..inside.all.len()).filter(|&n| !inside.has_body(n)).map(|n| inside.head(n).trim_ascii());
        lines.filter_map(|line| Some((field_name(line)?, line))).collect()
    }
}

fn field_name(line: &[u8]) -> Option<&[u8]> {
    if line.starts_with(b"<") { line.split(|&byte| byte == b'>').next() } else { key(line) }
}

/// How a block of theirs and one of mine belong together.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Bond {
    /// Theirs has all that mine says.
    TheirsHoldsMine,
    MineHoldsTheirs,
    /// They have one name, and become one block with the lines of both.
    Namesakes,
    /// They give one thing different values.
    Rivals,
}

#[derive(Clone, Copy)]
pub struct Pair {
    pub theirs: usize,
    pub mine: usize,
    pub bond: Bond,
}

/// The pairs, ordered by their block of theirs.
pub fn pairs(theirs: &Blocks, mine: &Blocks, place: Place) -> Vec<Pair> {
    let mut search = Search {
        theirs,
        mine,
        place,
        pairs: Vec::new(),
        is_theirs_taken: vec![false; theirs.all.len()],
        is_mine_taken: vec![false; mine.all.len()],
    };
    search
        .pair_by(|side, n| Some(side.gist(side.all[n].lines.clone())), |_, _, _| Some(Bond::TheirsHoldsMine));
    search.pair_by(|side, n| Some(side.whole_head(n)), Search::bond_by_head);
    search.pair_by(
        |side, n| side.key(n).map(|(level, key)| (level, key.to_vec())),
        |_, _, _| Some(Bond::Rivals),
    );
    search.pairs.sort_by_key(|pair| pair.theirs);
    search.without_coincidences()
}

/// The most pairs that both sides have in one order, as runs of blocks.
pub fn in_order(pairs: &[Pair]) -> Vec<Match> {
    longest_chain(&Vec::from_iter(pairs.iter().map(|pair| Match {
        old: pair.theirs,
        new: pair.mine,
        len: 1,
    })))
}

struct Search<'a> {
    theirs: &'a Blocks<'a>,
    mine: &'a Blocks<'a>,
    place: Place,
    pairs: Vec<Pair>,
    is_theirs_taken: Vec<bool>,
    is_mine_taken: Vec<bool>,
}

impl Search<'_> {
    /// Pairs the free blocks that have the same `sign`, where `bond` allows it.
    fn pair_by(
        &mut self,
        sign: impl Fn(&Blocks, usize) -> Option<(usize, Vec<u8>)>,
        bond: impl Fn(&Self, usize, usize) -> Option<Bond>,
    ) {
        let mut free: HashMap<_, VecDeque<usize>> = HashMap::default();
        for n in (0..self.theirs.all.len()).filter(|&n| !self.is_theirs_taken[n]) {
            if let Some(sign) = sign(self.theirs, n) {
                free.entry(sign).or_default().push_back(n);
            }
        }
        for mine in 0..self.mine.all.len() {
            if !self.is_mine_taken[mine]
                && let Some(candidates) = sign(self.mine, mine).and_then(|sign| free.get_mut(&sign))
                && let Some((index, bond)) = (0..candidates.len().min(MOST_NAMESAKES))
                    .find_map(|index| Some((index, bond(self, candidates[index], mine)?)))
                && let Some(theirs) = candidates.remove(index)
            {
                self.is_theirs_taken[theirs] = true;
                self.is_mine_taken[mine] = true;
                self.pairs.push(Pair { theirs, mine, bond });
            }
        }
    }

    fn bond_by_head(&self, theirs: usize, mine: usize) -> Option<Bond> {
        if holds(self.theirs.text(theirs), self.mine.text(mine)) {
            return Some(Bond::TheirsHoldsMine);
        }
        if holds(self.mine.text(mine), self.theirs.text(theirs)) {
            return Some(Bond::MineHoldsTheirs);
        }
        let are_one = self.theirs.is_named(theirs) || self.frame_a_new_file(theirs, mine);
        let [their_frame, my_frame] =
            [(self.theirs, theirs), (self.mine, mine)].map(|(side, n)| frame(side, n));
        if are_one && self.mine.has_body(mine) && their_frame == my_frame {
            Some(Bond::Namesakes)
        } else {
            None
        }
    }

    /// Whether two blocks without a name are the same part of a file that both created: its root, or
    /// the only one of its kind, unless they are records with different values.
    fn frame_a_new_file(&self, theirs: usize, mine: usize) -> bool {
        let head = self.theirs.head(theirs);
        let is_only =
            |side: &Blocks| (0..side.all.len()).filter(|&n| side.head(n) == head).take(2).count() == 1;
        if !self.place.is_in_new_file()
            || !self.theirs.has_body(theirs)
            || !is_only(self.theirs)
            || !is_only(self.mine)
        {
            return false;
        }
        if self.place == Place::File && matches!(head, [b'{' | b'<', ..] | [b'[', b'\r' | b'\n', ..]) {
            return true;
        }
        let their_fields = self.theirs.fields(theirs);
        let differs = |(name, line): (&[u8], &[u8])| {
            their_fields.get(name).is_some_and(|other| gist(other) != gist(line))
        };
        has_word(head) && !self.mine.fields(mine).into_iter().any(differs)
    }

    /// Drops the pairs that only look alike: a line that each of two records or passages needs.
    fn without_coincidences(self) -> Vec<Pair> {
        let are_rivals = |pair: &Pair| pair.bond == Bond::Rivals;
        let are_records = self.place == Place::Gap && self.pairs.iter().any(are_rivals);
        let mut is_shared = vec![false; self.theirs.all.len()];
        if !are_records {
            for run in in_order(&self.pairs) {
                let is_meant = self.is_meant(&run);
                is_shared[run.old..run.old_end()].fill(is_meant);
            }
        }
        let is_kept = |pair: &Pair| {
            if are_rivals(pair) {
                return self.must_choose(pair);
            }
            let sets_a_key =
                !are_records && self.theirs.key(pair.theirs).is_some_and(|(_, key)| key != b"return");
            is_shared[pair.theirs]
                || sets_a_key
                || pair.bond == Bond::Namesakes
                || self.theirs.is_declaration(pair.theirs)
        };
        self.pairs.iter().copied().filter(is_kept).collect()
    }

    /// Whether a run of equal blocks is one thing that both wrote.
    fn is_meant(&self, run: &Match) -> bool {
        let blocks = || run.old..run.old_end();
        let is_all_of_a_side = self.pairs.len() == self.theirs.all.len().min(self.mine.all.len());
        let is_first = run.old == 0 || run.new == 0;
        let is_last = run.old_end() == self.theirs.all.len() || run.new_end() == self.mine.all.len();
        let worded = blocks().flat_map(|n| self.theirs.text(n)).filter(|line| has_word(line)).count();
        if is_all_of_a_side || worded >= LANDMARK_LINES {
            return true;
        }
        if self.place != Place::Gap {
            return is_first || is_last;
        }
        // Two paragraphs of prose may begin alike, and two calls may each need the check that follows.
        let is_prose = self.theirs.is_set_off() && !blocks().all(|n| is_statement(self.theirs.head(n)));
        let are_lines = blocks().all(|n| !self.theirs.has_body(n));
        !is_prose && (is_first || (is_last && are_lines))
    }

    /// Whether only one of two values can hold. In a gap that is so for a setting at the top level;
    /// elsewhere each may be used by the lines around it.
    fn must_choose(&self, pair: &Pair) -> bool {
        let head = self.theirs.head(pair.theirs);
        let name = key(head).unwrap_or_default();
        let value = head.trim_ascii_start().get(name.len()..).unwrap_or_default().trim_ascii_start();
        let extends_itself = value.starts_with(b"=") && memchr::memmem::find(value, name).is_some();
        match self.place {
            Place::InFile | Place::InDefinition => !extends_itself,
            Place::File => value.starts_with(b"=") && !extends_itself,
            Place::Gap => {
                value.starts_with(b"=") && !extends_itself && indent(head) == 0 && !self.theirs.is_set_off()
            }
        }
    }
}

/// What two namesakes must agree in besides their head: their decorators, and their closing line.
fn frame(side: &Blocks, block: usize) -> Vec<u8> {
    let Block { lines, head } = side.all[block].clone();
    let decorators = side.lines[lines.start..head].iter().filter(|line| is_lead(line) && is_decorator(line));
    let closing = &side.lines[side.body(block).end..lines.end];
    gist(&decorators.chain(closing).copied().collect::<Vec<_>>().concat())
}

/// Whether `long` has all lines of `short`, in their order.
pub fn holds(long: &[&[u8]], short: &[&[u8]]) -> bool {
    let mut rest = long.iter().map(|line| (indent(line), gist(line)));
    short.iter().all(|line| {
        let wanted = (indent(line), gist(line));
        rest.any(|found| found == wanted)
    })
}
