//! Lines that left a file, kept so that they get their ids back if they return.
//!
//! A save that takes back earlier ones is recognised exactly, by running those backwards. Any
//! other lines that return are recognised by what they say.

use std::collections::VecDeque;
use std::hash::BuildHasher;
use std::ops::Range;

use foldhash::HashMap;
use foldhash::quality::RandomState;

use super::edit::{Edit, shifted};
use super::in_place::InPlace;
use super::kinds::{is_closer, is_decorator};
use super::lines::{Pieces, has_word, indent, is_blank, is_word, split_lines};
use super::reversal::{Fingerprint, Reversal, Tie, put_back};
use super::text::Text;

/// Past either limit the older half is forgotten. Half of the bytes hold the largest file that merges.
const MOST_BYTES: usize = 8 << 20;
const MOST_SAVES: usize = 4096;
/// What a block takes besides its bytes.
const BLOCK_BYTES: usize = 96;
/// Running saves backwards copies the text for each. This much takes some ten milliseconds.
const MOST_REWOUND_BYTES: usize = 64 << 20;
/// Saves that only move lines all have one fingerprint, so only this many matches are tried.
const MOST_TRIES: usize = 4;
/// Fewer letters than this may be typed again by chance, unless the same save removed them.
const TELLING_LETTERS: usize = 20;

/// What one save removed.
struct Removal {
    blocks: Vec<Text>,
    reversal: Option<Reversal>,
}

impl Removal {
    fn bytes(&self) -> usize {
        self.blocks.iter().map(|block| BLOCK_BYTES + block.len()).sum()
    }
}

#[derive(Clone, Copy)]
struct LinePlace {
    /// Counted from the first removal that was ever added.
    removal: usize,
    block: usize,
    offset: usize,
}

#[derive(Default)]
pub struct Removed {
    /// One for each of the last saves, oldest first.
    removals: VecDeque<Removal>,
    forgotten: usize,
    bytes: usize,
    /// For the hash of a line with words, the newest place that has it.
    lines: HashMap<u64, LinePlace>,
    hasher: RandomState,
}

impl Removed {
    /// To be called for every save.
    pub fn add(&mut self, blocks: Vec<Text>, reversal: Option<Reversal>) {
        let removal = self.forgotten + self.removals.len();
        for (block, text) in blocks.iter().enumerate() {
            let lines = Pieces::lines(text.bytes());
            // Backwards, so that of a line's places in a block the first is kept.
            for (n, line) in lines.items.iter().enumerate().rev().filter(|(_, line)| has_word(line)) {
                let place = LinePlace { removal, block, offset: lines.range(n).start };
                self.lines.insert(self.hasher.hash_one(line), place);
            }
        }
        let removal = Removal { blocks, reversal };
        self.bytes += removal.bytes();
        self.removals.push_back(removal);
        if self.bytes > MOST_BYTES || self.removals.len() > MOST_SAVES {
            self.forget_older_half();
        }
    }

    fn forget_older_half(&mut self) {
        while self.removals.len() > 1 && (self.bytes > MOST_BYTES / 2 || self.removals.len() > MOST_SAVES / 2)
        {
            self.bytes -= self.removals.pop_front().map_or(0, |oldest| oldest.bytes());
            self.forgotten += 1;
        }
        self.lines.retain(|_, place| place.removal >= self.forgotten);
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// `new` with all its old ids, if it takes back the last saves or a single earlier one. `hunks`
    /// are the lines in which it differs from `head`, the text after the last save.
    pub fn taken_back(&self, head: &Text, new: &[u8], hunks: &[Edit]) -> Option<Text> {
        let change = Fingerprint::of(hunks, head.bytes(), new);
        self.earlier_version(head, new, change).or_else(|| self.without_one_save(head, new, change))
    }

    /// The saves that can be run backwards, newest first.
    fn reversible(&self) -> impl Iterator<Item = (&Reversal, &[Text])> {
        self.removals
            .iter()
            .rev()
            .map_while(|removal| Some((removal.reversal.as_ref()?, &removal.blocks[..])))
    }

    fn earlier_version(&self, head: &Text, new: &[u8], change: Fingerprint) -> Option<Text> {
        let most = MOST_REWOUND_BYTES / head.len().max(new.len()).max(1);
        let sums = self.reversible().take(most).scan(change, |sum, (reversal, _)| {
            *sum = sum.and(reversal.fingerprint);
            Some(*sum)
        });
        let (deepest, _) = sums.enumerate().filter(|(_, sum)| sum.changes_nothing()).last()?;
        let mut text = head.clone();
        for (reversal, blocks) in self.reversible().take(deepest + 1) {
            text = put_back(&text, &reversal.places, blocks)?;
            if text.bytes() == new {
                return Some(text);
            }
        }
        None
    }

    fn without_one_save(&self, head: &Text, new: &[u8], change: Fingerprint) -> Option<Text> {
        let is_opposite = |reversal: &Reversal| change.and(reversal.fingerprint).changes_nothing();
        let candidates = self.reversible().enumerate().filter(|(_, (reversal, _))| is_opposite(reversal));
        let mut texts = candidates
            .take(MOST_TRIES)
            .flat_map(|(age, _)| [Tie::Above, Tie::Below].map(|tie| self.reverse_alone(head, age, tie)))
            .flatten();
        texts.find(|text| text.bytes() == new)
    }

    /// `head` without the save that `age` others have followed, unless those changed its lines.
    fn reverse_alone(&self, head: &Text, age: usize, tie: Tie) -> Option<Text> {
        let mut saves = self.removals.range(self.removals.len() - 1 - age..);
        let reversed = saves.next()?;
        let mut places = reversed.reversal.as_ref()?.places.clone();
        for later in saves {
            places = later.reversal.as_ref()?.carry(&later.blocks, &places, tie)?;
        }
        put_back(head, &places, &reversed.blocks)
    }

    /// `new`, in which the lines that `script` moves or brings back carry their old ids. `hunks` are its whole lines.
    pub fn recognise(&self, base: &Text, new: &[u8], script: &[Edit], hunks: &[Edit]) -> Text {
        let mut moved = Removed::default();
        moved.add(hunks.iter().map(|hunk| base.slice(hunk.old.clone())).collect(), None);
        let in_place = InPlace::new(base, new, script, hunks);
        let mut known = Text::default();
        let mut done = 0;
        for hunk in hunks {
            let lines = Pieces::lines(&new[hunk.new.clone()]);
            for line in (0..lines.len()).map(|n| shifted(&lines.range(n), hunk.new.start)) {
                let open = done.max(hunk.new.start)..hunk.new.end;
                if open.contains(&line.start)
                    && let Some((start, text)) = moved
                        .find(new, &line, &open, 0)
                        .or_else(|| self.find(new, &line, &open, TELLING_LETTERS))
                {
                    done = start + text.len();
                    if !in_place.are_other_lines(start, &text) {
                        known.push_unwritten(&new[known.len()..start]);
                        known.append(&text);
                    }
                }
            }
        }
        if known.is_empty() {
            return Text::unwritten(new);
        }
        known.push_unwritten(&new[known.len()..]);
        without_ids_that_stay(&known, base, script)
    }

    /// The longest run of removed lines around `line` and within `open`, and where it starts in `new`.
    /// It has to be all that was removed or added there, or else have some letters.
    fn find(
        &self,
        new: &[u8],
        line: &Range<usize>,
        open: &Range<usize>,
        least_letters: usize,
    ) -> Option<(usize, Text)> {
        let place = self.lines.get(&self.hasher.hash_one(&new[line.clone()]))?;
        let block = &self.removals[place.removal - self.forgotten].blocks[place.block];
        let (above, below) = block.bytes().split_at(place.offset);
        let mut up = equal_bytes(split_lines(above).rev(), split_lines(&new[open.start..line.start]).rev());
        if up < above.len() {
            // These close something that has not come along.
            let closers = split_lines(&above[above.len() - up..]).take_while(|line| is_closer(line));
            up -= closers.map(<[u8]>::len).sum::<usize>();
        }
        let down = equal_bytes(split_lines(below), split_lines(&new[line.start..open.end]));
        let found = block.slice(place.offset - up..place.offset + down);
        let letters = found.bytes().iter().filter(|&&byte| is_word(byte)).count();
        let is_look_alike = least_letters > 0
            && (lies_in_unit(new, open, line.start - up..line.start + down)
                || lies_in_unit(block.bytes(), &block.whole(), place.offset - up..place.offset + down));
        let is_enough = found.len() == open.len() || letters >= least_letters;
        let is_telling = found.len() == block.len() || (is_enough && !is_look_alike);
        if down > 0 && is_telling { Some((line.start - up, found)) } else { None }
    }
}

/// Whether the lines `part` of `text` are only the head or the body of a unit among the lines `changed`.
/// Other methods have many such lines in common with one that was deleted.
fn lies_in_unit(text: &[u8], changed: &Range<usize>, part: Range<usize>) -> bool {
    let filled = |range: Range<usize>| split_lines(&text[range]).filter(|line| !is_blank(line));
    let depth = filled(part.clone()).next().map_or(0, indent);
    let ends_with_decorator = filled(part.clone()).next_back().is_some_and(is_decorator);
    filled(changed.start..part.start).any(|above| indent(above) < depth)
        || filled(part.end..changed.end)
            .next()
            .is_some_and(|below| ends_with_decorator || indent(below) > depth)
}

/// An edited line's old wording may be typed again elsewhere. What is left of the line keeps the ids.
fn without_ids_that_stay(known: &Text, base: &Text, script: &[Edit]) -> Text {
    let staying = base.spliced(script.iter().map(|edit| (edit.old.clone(), Text::default())));
    known.without_ids_of(&staying)
}

/// How many bytes there are in the lines on which two texts agree.
fn equal_bytes<'a>(a: impl Iterator<Item = &'a [u8]>, b: impl Iterator<Item = &'a [u8]>) -> usize {
    a.zip(b).take_while(|(a, b)| a == b).map(|(line, _)| line.len()).sum()
}
