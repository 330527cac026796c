//! A line that is edited in its place stays itself, even if it then reads like one that has left elsewhere.

use std::cell::OnceCell;
use std::ops::Range;

use foldhash::HashSet;

use super::edit::{Edit, Match, clipped, shifted, untouched};
use super::lines::{Pieces, has_word, line_around, split_lines};
use super::text::Text;

/// What a save has kept of its base.
pub struct InPlace<'a> {
    base: &'a Text,
    new: &'a [u8],
    hunks: &'a [Edit],
    /// The chain from the new text to the base.
    kept: Vec<Match>,
    added_lines: OnceCell<HashSet<&'a [u8]>>,
}

impl<'a> InPlace<'a> {
    pub fn new(base: &'a Text, new: &'a [u8], script: &[Edit], hunks: &'a [Edit]) -> Self {
        let kept = untouched(script, base.len()).iter().map(Match::inverted).collect();
        Self { base, new, hunks, kept, added_lines: OnceCell::new() }
    }

    /// Whether the lines from `start` on, which read like `found`, are all edits of other lines than those.
    pub fn are_other_lines(&self, start: usize, found: &Text) -> bool {
        let lines = Pieces::lines(found.bytes());
        let mut with_words = (0..lines.len()).filter(|&n| has_word(lines.items[n]));
        with_words.all(|n| {
            let Some(old) = self.edited_line(shifted(&lines.range(n), start)) else { return false };
            let is_its_own_wording =
                !found.slice(lines.range(n)).find_in(&self.base.slice(old.clone())).is_empty();
            !is_its_own_wording && !self.has_moved(old)
        })
    }

    /// The line of the base of which a new one has kept a word.
    fn edited_line(&self, line: Range<usize>) -> Option<Range<usize>> {
        let word = clipped(&self.kept, line).find(|part| has_word(&self.new[part.old..part.old_end()]))?;
        Some(line_around(self.base.bytes(), word.new))
    }

    /// As when two lines have changed places.
    fn has_moved(&self, old: Range<usize>) -> bool {
        let added = || self.hunks.iter().flat_map(|hunk| split_lines(&self.new[hunk.new.clone()])).collect();
        self.added_lines.get_or_init(added).contains(&self.base.bytes()[old])
    }
}
