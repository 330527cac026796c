//! Tells a line that moved from one that was reworded in its place, while its old wording was typed elsewhere.
//!
//! Settings and small functions have many lines that differ in one value. If one of those gets the value that another
//! had, a diff sees a move, and a teammate's edit would follow it into the wrong section.

use std::ops::Range;

use super::edit::{Edit, Match};
use super::lines::{has_word, words};
use super::three_way::merge_texts;

/// A line's new wording is looked for among this many lines in its place.
const MOST_LINES: usize = 16;

/// The lines of a base and of the side that may have moved some.
pub struct Rewording<'a> {
    old: &'a [&'a [u8]],
    new: &'a [&'a [u8]],
    hunks: &'a [Edit],
    /// For each new line, whether it seems to have come from elsewhere.
    has_arrived: Vec<bool>,
}

impl<'a> Rewording<'a> {
    pub fn new(old: &'a [&'a [u8]], new: &'a [&'a [u8]], hunks: &'a [Edit], blocks: &[Match]) -> Self {
        let mut has_arrived = vec![false; new.len()];
        for block in blocks {
            has_arrived[block.new..block.new_end()].fill(true);
        }
        Self { old, new, hunks, has_arrived }
    }

    /// Whether the other side's edit of some `lines` of a block belongs in the block's old place.
    pub fn holds_edit(&self, block: &Match, lines: Range<usize>, edited: &[&[u8]]) -> bool {
        let with_words = || (block.old..block.old_end()).filter(|&line| has_word(self.old[line]));
        if block.len > MOST_LINES || with_words().any(|line| self.successor(line).is_none()) {
            return false;
        }
        let is_close = |line: usize| {
            self.successor(line).is_some_and(|next| {
                !self.has_arrived[next] && 2 * self.shared_words(line, next) >= words(self.old[line]).count()
            })
        };
        if with_words().all(is_close) {
            return true;
        }
        // It may as well be a move. Where the two readings differ by a conflict, that is the one to be told.
        let reworded =
            lines.clone().map(|line| self.successor(line).map_or(self.old[line], |next| self.new[next]));
        merge_texts(&self.old[lines].concat(), &edited.concat(), &Vec::from_iter(reworded).concat()).is_none()
    }

    /// The most similar of the lines in the place of an old one that begin with its word.
    fn successor(&self, line: usize) -> Option<usize> {
        let hunk = self.hunks.get(self.hunks.partition_point(|hunk| hunk.old.end <= line))?;
        let in_step = hunk.new.start + line.checked_sub(hunk.old.start)?;
        let candidates = match hunk.new.len() {
            len if len == hunk.old.len() => in_step..in_step + 1,
            len if len <= MOST_LINES => hunk.new.clone(),
            _ => return None,
        };
        let first_word = words(self.old[line]).next()?.1;
        let alike = candidates.filter(|&next| {
            self.new[next] != self.old[line]
                && words(self.new[next]).next().is_some_and(|(_, word)| word == first_word)
        });
        alike.max_by_key(|&next| self.shared_words(line, next))
    }

    fn shared_words(&self, line: usize, next: usize) -> usize {
        let new_words = foldhash::HashSet::from_iter(words(self.new[next]).map(|(_, word)| word));
        words(self.old[line]).filter(|(_, word)| new_words.contains(word)).count()
    }
}
