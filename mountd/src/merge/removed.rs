//! Lines that left a file, kept so that they get their authors back if they return.

use std::collections::VecDeque;
use std::hash::BuildHasher;
use std::ops::Range;

use foldhash::HashMap;
use foldhash::quality::RandomState;

use super::diff::Edit;
use super::lines::{Pieces, has_word, is_word};
use super::text::{Match, Text, gaps};

const BYTE_LIMIT: usize = 8 << 20;
const BLOCK_LIMIT: usize = 4096;
/// Fewer letters than this may be typed again by chance.
const TELLING_LETTERS: usize = 20;

#[derive(Default)]
pub struct Removed {
    blocks: VecDeque<Text>,
    /// The number of the first block in `blocks`.
    first: usize,
    bytes: usize,
    /// For the hash of a line, the number of the newest block that has it, and its offset there.
    places: HashMap<u64, (usize, usize)>,
    hasher: RandomState,
}

/// The lines of `old` that a new text no longer has as they were, given the chain of what it kept.
pub fn lost_lines(old: &Text, kept: &[Match], new_len: usize) -> Vec<Text> {
    let edits = gaps(kept, old.len(), new_len);
    touched_lines(old.bytes(), edits.into_iter().map(|edit| edit.old))
        .into_iter()
        .map(|lines| old.slice(lines))
        .collect()
}

/// The runs of whole lines that the ordered ranges touch.
fn touched_lines(bytes: &[u8], ranges: impl Iterator<Item = Range<usize>>) -> Vec<Range<usize>> {
    let lines = Pieces::lines(bytes);
    let mut runs: Vec<Range<usize>> = Vec::new();
    for range in ranges.filter(|range| !range.is_empty()) {
        let run = lines.span(lines.covering(range));
        match runs.last_mut() {
            Some(last) if run.start <= last.end => last.end = run.end,
            _ => runs.push(run),
        }
    }
    runs
}

impl Removed {
    pub fn add(&mut self, block: Text) {
        let lines = Pieces::lines(block.bytes());
        for (n, line) in lines.items.iter().enumerate().rev().filter(|(_, line)| has_word(line)) {
            self.places
                .insert(self.hasher.hash_one(line), (self.first + self.blocks.len(), lines.span(n..n).start));
        }
        self.bytes += block.len();
        self.blocks.push_back(block);
        if self.bytes > BYTE_LIMIT || self.blocks.len() > BLOCK_LIMIT {
            while self.bytes > BYTE_LIMIT / 2 || self.blocks.len() > BLOCK_LIMIT / 2 {
                self.bytes -= self.blocks.pop_front().map_or(0, |block| block.len());
                self.first += 1;
            }
            self.places.retain(|_, (block, _)| *block >= self.first);
        }
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// `new`, in which the lines that `script` moves or brings back carry their old ids.
    pub fn recognise(&self, base: &Text, new: &[u8], script: &[Edit]) -> Text {
        let mut moved = Removed::default();
        for lines in touched_lines(base.bytes(), script.iter().map(|edit| edit.old.clone())) {
            moved.add(base.slice(lines));
        }
        let mut known = Text::default();
        for added in touched_lines(new, script.iter().map(|edit| edit.new.clone())) {
            let lines = Pieces::lines(&new[added.clone()]);
            for (n, line) in lines.items.iter().enumerate() {
                let at = added.start + lines.span(n..n).start;
                let room = known.len().max(added.start)..added.end;
                if at >= room.start
                    && let Some((start, text)) = [&moved, self]
                        .iter()
                        .find_map(|pool| pool.find(new, at..at + line.len(), room.clone()))
                {
                    known.push_unwritten(&new[known.len()..start]);
                    known.append(&text);
                }
            }
        }
        known.push_unwritten(&new[known.len()..]);
        known
    }

    /// The longest run of removed lines around `line` and within `room`, and where it starts in `new`.
    fn find(&self, new: &[u8], line: Range<usize>, room: Range<usize>) -> Option<(usize, Text)> {
        let &(number, offset) = self.places.get(&self.hasher.hash_one(&new[line.clone()]))?;
        let block = &self.blocks[number - self.first];
        let (above, below) = block.bytes().split_at(offset);
        let up = equal_lines(lines_of(above).rev(), lines_of(&new[room.start..line.start]).rev());
        let down = equal_lines(lines_of(below), lines_of(&new[line.start..room.end]));
        let found = block.slice(offset - up..offset + down);
        let is_telling = found.len() == block.len()
            || found.len() == room.len()
            || found.bytes().iter().filter(|&&byte| is_word(byte)).count() >= TELLING_LETTERS;
        (down > 0 && is_telling).then_some((line.start - up, found))
    }
}

fn lines_of(bytes: &[u8]) -> impl DoubleEndedIterator<Item = &[u8]> {
    bytes.split_inclusive(|&byte| byte == b'\n')
}

fn equal_lines<'a>(a: impl Iterator<Item = &'a [u8]>, b: impl Iterator<Item = &'a [u8]>) -> usize {
    a.zip(b).take_while(|(a, b)| a == b).map(|(line, _)| line.len()).sum()
}
