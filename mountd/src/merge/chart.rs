//! Finds the same whole units in the base and on both sides of a merge.

use std::ops::Range;

use super::diff::Differ;
use super::edit::{Match, clipped, hull, last_before, untouched};
use super::grammar::{Fault, Grammar, OutOfTime};
use super::lines::{BOM, end_of_lines, is_word, line_start};
use super::text::{Index, Text};
use super::units::Units;
use super::weaver::Texts;

/// Whole lines of the three texts that stand for each other. A text may have none.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Region {
    pub base: Option<Range<usize>>,
    pub theirs: Option<Range<usize>>,
    pub mine: Option<Range<usize>>,
    /// Where theirs defines what mine does, if that is elsewhere.
    pub rival: Option<Range<usize>>,
    pub fault: Option<Fault>,
}

impl Region {
    pub fn overlaps(&self, other: &Self) -> bool {
        let overlap = |a: &Option<Range<usize>>, b: &Option<Range<usize>>| {
            a.as_ref().zip(b.as_ref()).is_some_and(|(a, b)| a.start < b.end && b.start < a.end)
        };
        overlap(&self.base, &other.base)
            || overlap(&self.theirs, &other.theirs)
            || overlap(&self.mine, &other.mine)
    }

    pub fn with(self, other: Self) -> Self {
        Self {
            base: both(self.base, other.base),
            theirs: both(self.theirs, other.theirs),
            mine: both(self.mine, other.mine),
            rival: self.rival.or(other.rival),
            fault: self.fault.or(other.fault),
        }
    }
}

fn both(a: Option<Range<usize>>, b: Option<Range<usize>>) -> Option<Range<usize>> {
    hull(a.into_iter().chain(b))
}

/// One side's text, and how it relates to the base.
pub struct Sheet<'a> {
    pub text: &'a Text,
    pub units: Units,
    pub index: Index,
    base: &'a Text,
    from_base: Vec<Match>,
    to_base: Vec<Match>,
}

impl<'a> Sheet<'a> {
    fn new(
        grammar: &dyn Grammar,
        base: &'a Text,
        text: &'a Text,
        from_base: Vec<Match>,
    ) -> Result<Self, OutOfTime> {
        Ok(Self {
            units: Units::new(grammar.units(text.bytes())?),
            index: text.index(),
            to_base: from_base.iter().map(Match::inverted).collect(),
            from_base,
            base,
            text,
        })
    }

    /// The lines that have kept a word of some lines of the base.
    pub fn words_of(&self, base: &Range<usize>) -> Option<Range<usize>> {
        reach(&self.from_base, base, self.text, is_word)
    }

    /// The start of the line at which lines of the base stand, or would if they were still there.
    pub fn place_of(&self, base: usize) -> usize {
        let after_kept = last_before(&self.from_base, base).map_or(0, |kept| kept.new_end());
        end_of_lines(self.text.bytes(), after_kept)
    }

    /// The reverse of [`place_of`](Self::place_of).
    pub fn origin_of(&self, at: usize) -> usize {
        last_before(&self.to_base, at).map_or(0, |kept| kept.new_end())
    }

    /// The lines that hold `part`, which was cut from this text.
    pub fn lines_of(&self, part: &Text) -> Option<Range<usize>> {
        trimmed_lines(self.text, self.index.hull_of(part)?, is_mark)
    }

    /// Grows `lines` over what is left of `base` and to whole units, and `base` over where those came from.
    fn grow(
        &self,
        base: &mut Option<Range<usize>>,
        lines: &mut Option<Range<usize>>,
        counts: fn(u8) -> bool,
    ) {
        let kept = base.as_ref().and_then(|base| reach(&self.from_base, base, self.text, counts));
        *lines = both(lines.take(), kept).map(|lines| self.whole_units(lines));
        let origin = lines.as_ref().and_then(|lines| reach(&self.to_base, lines, self.base, counts));
        *base = both(base.take(), origin);
    }

    /// A byte order mark is no part of the first.
    pub fn whole_units(&self, lines: Range<usize>) -> Range<usize> {
        let text = self.text.bytes();
        let units = self.units.covering(lines.clone());
        let first_line = if text.starts_with(BOM) { BOM.len() } else { 0 };
        units.start.min(lines.start).max(first_line)..units.end.max(lines.end).min(text.len())
    }
}

fn is_mark(byte: u8) -> bool {
    !byte.is_ascii_whitespace()
}

/// The lines of `target` to which a chain takes the bytes of `source` that count.
fn reach(
    chain: &[Match],
    source: &Range<usize>,
    target: &Text,
    counts: fn(u8) -> bool,
) -> Option<Range<usize>> {
    let counting = |kept: Match| trimmed(target, kept.new..kept.new_end(), counts);
    trimmed_lines(target, hull(clipped(chain, source.clone()).filter_map(counting))?, counts)
}

fn trimmed(text: &Text, range: Range<usize>, counts: fn(u8) -> bool) -> Option<Range<usize>> {
    let bytes = &text.bytes()[range.clone()];
    let first = bytes.iter().position(|&byte| counts(byte))?;
    let last = bytes.iter().rposition(|&byte| counts(byte))?;
    Some(range.start + first..range.start + last + 1)
}

/// The whole lines from the first to the last byte of a range that counts.
fn trimmed_lines(text: &Text, range: Range<usize>, counts: fn(u8) -> bool) -> Option<Range<usize>> {
    let range = trimmed(text, range, counts)?;
    Some(line_start(text.bytes(), range.start)..end_of_lines(text.bytes(), range.end))
}

/// The whole lines of a range, less the blank ones at its edges.
pub fn filled_lines(text: &Text, range: Range<usize>) -> Option<Range<usize>> {
    trimmed_lines(text, range, is_mark)
}

pub struct Chart<'a> {
    pub base: &'a Text,
    pub theirs: Sheet<'a>,
    pub mine: Sheet<'a>,
}

impl<'a> Chart<'a> {
    pub fn new(grammar: &dyn Grammar, Texts { base, theirs, mine }: Texts<'a>) -> Result<Self, OutOfTime> {
        // What was set aside before has no ids, by which it could be found in mine.
        let i_kept = untouched(&Differ::new().script(base.bytes(), mine.bytes()), base.len());
        Ok(Self {
            base,
            theirs: Sheet::new(grammar, base, theirs, base.align_loosely(theirs))?,
            mine: Sheet::new(grammar, base, mine, i_kept)?,
        })
    }

    /// The least region around `seed` that is whole units on both sides.
    pub fn complete(&self, mut seed: Region) -> Region {
        loop {
            let before = seed.clone();
            // A brace may be taken for another unit's. But mine is to be replaced by the base, so it
            // must leave no mark of that outside.
            self.theirs.grow(&mut seed.base, &mut seed.theirs, is_word);
            self.mine.grow(&mut seed.base, &mut seed.mine, is_mark);
            if seed == before {
                return seed;
            }
        }
    }

    /// Where a region lies in mine.
    pub fn start_in_mine(&self, region: &Region) -> usize {
        let of_base = || region.base.as_ref().map_or(0, |base| self.mine.place_of(base.start));
        region.mine.as_ref().map_or_else(of_base, |mine| mine.start)
    }

    pub fn is_changed_in_mine(&self, region: &Region) -> bool {
        part(self.base, &region.base).bytes() != part(self.mine.text, &region.mine).bytes()
    }

    /// `regions` and the `seeds` in which mine has a change, complete, apart and in order.
    pub fn extended(&self, regions: &[Region], seeds: Vec<Region>) -> Vec<Region> {
        let mut all = regions.to_vec();
        all.extend(
            seeds.into_iter().map(|seed| self.complete(seed)).filter(|new| self.is_changed_in_mine(new)),
        );
        all.sort_by_key(|region| self.start_in_mine(region));
        let mut apart: Vec<Region> = Vec::new();
        for mut region in all {
            while let Some(last) = apart.pop_if(|last| last.overlaps(&region)) {
                region = self.complete(last.with(region));
            }
            apart.push(region);
        }
        apart
    }
}

pub fn part(text: &Text, lines: &Option<Range<usize>>) -> Text {
    text.slice(lines.clone().unwrap_or_default())
}
