//! Tells a line that moved from one that was reworded in its place, while its old wording was typed elsewhere.
//!
//! Settings and small functions have many lines that differ in one value. If one of those gets the value that another
//! had, a diff sees a move, and a teammate's edit would follow it into the wrong section.

use std::ops::Range;

use super::edit::{Edit, Match};
use super::exchanged::is_head;
use super::kinds::key;
use super::lines::{first_word, has_word, words};
use super::three_way::merge_texts;

/// A line's new wording is looked for among this many lines in its place.
const MOST_LINES: usize = 16;

/// Drops the blocks that seem to have arrived where in truth other lines were reworded.
pub fn drop_new_wordings(blocks: &mut Vec<Match>, old: &[&[u8]], new: &[&[u8]], hunks: &[Edit]) {
    let hunks = Vec::from_iter(hunks.iter().map(Edit::inverted));
    let backwards = Rewording::new(new, old, &hunks, &Vec::from_iter(blocks.iter().map(Match::inverted)));
    blocks.retain(|block| !backwards.has_surely_reworded(&block.inverted()));
}

/// The lines of a base and of the side that may have moved some.
pub struct Rewording<'a> {
    old: &'a [&'a [u8]],
    new: &'a [&'a [u8]],
    hunks: &'a [Edit],
    /// For each new line, the old one from which it seems to have come.
    sources: Vec<Option<usize>>,
}

impl<'a> Rewording<'a> {
    pub fn new(old: &'a [&'a [u8]], new: &'a [&'a [u8]], hunks: &'a [Edit], blocks: &[Match]) -> Self {
        let mut sources = vec![None; new.len()];
        for block in blocks {
            for line in 0..block.len {
                sources[block.new + line] = Some(block.old + line);
            }
        }
        Self { old, new, hunks, sources }
    }

    /// Whether the other side's edit of some `lines` of a block belongs in the block's old place.
    pub fn holds_edit(&self, block: &Match, lines: Range<usize>, edited: &[&[u8]]) -> bool {
        if !self.has_reworded(block) {
            return false;
        }
        if self.has_surely_reworded(block) {
            return true;
        }
        // It may as well be a move, unless the edit is of the very words that were replaced.
        let successors =
            lines.clone().map(|line| self.successor(line).map_or(self.old[line], |next| self.new[next]));
        let reworded = Vec::from_iter(successors).concat();
        let merged = merge_texts(&self.old[lines.clone()].concat(), &edited.concat(), &reworded);
        let has_made_too = |line| self.successor(line).is_some_and(|next| edited.contains(&self.new[next]));
        merged.is_none() || lines.into_iter().any(has_made_too)
    }

    /// Whether each line of a block has a look-alike in its old place.
    pub fn has_reworded(&self, block: &Match) -> bool {
        self.are_loose_lines(block) && self.with_words(block).all(|line| self.successor(line).is_some())
    }

    /// Whether those are much like them, and no part of a new order of the lines.
    fn has_surely_reworded(&self, block: &Match) -> bool {
        let is_reworded = |line: usize| {
            let Some(next) = self.successor(line) else { return false };
            let is_close = 2 * self.shared_words(line, next) >= words(self.old[line]).count();
            let Some(source) = self.sources[next] else { return is_close };
            let has_changed_places = self.successor(source) == Some(block.new + line - block.old);
            !has_changed_places && key(self.old[line]).is_some_and(|name| key(self.new[next]) == Some(name))
        };
        self.are_loose_lines(block) && self.with_words(block).all(is_reworded)
    }

    /// A head that has taken its body along has moved.
    fn are_loose_lines(&self, block: &Match) -> bool {
        block.len <= MOST_LINES && !(block.old..block.old_end() - 1).any(|line| is_head(self.old, line))
    }

    fn with_words(&self, block: &Match) -> impl Iterator<Item = usize> {
        (block.old..block.old_end()).filter(|&line| has_word(self.old[line]))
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
        let start = first_word(self.old[line])?;
        let alike = candidates
            .filter(|&next| self.new[next] != self.old[line] && first_word(self.new[next]) == Some(start));
        alike.max_by_key(|&next| self.shared_words(line, next))
    }

    fn shared_words(&self, line: usize, next: usize) -> usize {
        let new_words = foldhash::HashSet::from_iter(words(self.new[next]).map(|(_, word)| word));
        words(self.old[line]).filter(|(_, word)| new_words.contains(word)).count()
    }
}
