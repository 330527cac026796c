//! What a writer does to its base, in terms of bytes with ids.

use std::ops::Range;

use super::edit::{Edit, Match, clipped, gaps, last_before, shifted};
use super::lines::{Pieces, whole_lines};
use super::removed::Removed;
use super::script::removes_lines;
use super::text::{CharId, Splice, Text};

pub struct Rewrite<'a> {
    base: &'a Text,
    /// The new text. Bytes that were moved or brought back have their old ids.
    new: Text,
    edits: Vec<Edit>,
    they_kept: Vec<Match>,
}

impl<'a> Rewrite<'a> {
    /// Works out which bytes of `new`, to which `script` leads, have been in the file before.
    pub fn new(base: &'a Text, new: &[u8], script: &[Edit], head: &Text, removed: &Removed) -> Self {
        let they_kept = base.align_loosely(head);
        let hunks = whole_lines(script, base.bytes(), new);
        if base == head
            && !hunks.is_empty()
            && let Some(new) = removed.taken_back(head, new, &hunks)
        {
            // The script may keep a byte that only reads like the one which stood there.
            let edits = gaps(&base.align(&new), base.len(), new.len());
            return Self { base, new, edits, they_kept };
        }
        let mut new = removed.recognise(base, new, script, &hunks);
        if base != head {
            // A line that a teammate has only edited or laid out anew counts as removed, and still has its ids.
            new = new.without_ids_of(&head.without_ids_of(base));
        }
        Self { base, new, edits: script.to_vec(), they_kept }
    }

    pub fn base(&self) -> &Text {
        self.base
    }

    pub fn edits(&self) -> &[Edit] {
        &self.edits
    }

    /// The chain from the base to the head.
    pub fn they_kept(&self) -> &[Match] {
        &self.they_kept
    }

    /// Whether another chain from the base to the head puts every edit in the same place.
    pub fn lands_alike(&self, chain: &[Match]) -> bool {
        self.edits.iter().all(|edit| {
            let reach = self.with_kept_neighbours(&edit.old);
            clipped(&self.they_kept, reach.clone()).eq(clipped(chain, reach))
        })
    }

    /// A range of the base, widened up to and with the nearest byte on either side that the head has.
    fn with_kept_neighbours(&self, range: &Range<usize>) -> Range<usize> {
        let above = last_before(&self.they_kept, range.start);
        let below = clipped(&self.they_kept, range.end..self.base.len()).next();
        above.map_or(0, |part| part.old_end() - 1)..below.map_or(self.base.len(), |part| part.old + 1)
    }

    /// Restates the edits for a related text, given the chain of the base's bytes that it has. Only
    /// those are removed, and an insertion goes behind the last of them that preceded it.
    pub fn carry_forward(&self, kept: &[Match]) -> Vec<Splice> {
        let mut splices = Vec::new();
        for edit in &self.edits {
            let removed = clipped(kept, edit.old.clone());
            splices.extend(removed.map(|part| (part.new..part.new_end(), Text::default())));
            if !edit.new.is_empty() {
                let at = last_before(kept, edit.old.end).map_or(0, |part| part.new_end());
                splices.push((at..at, self.new.slice(edit.new.clone())));
            }
        }
        splices
    }

    /// The new text with all its ids, given what a replica `inserted` for each of those splices.
    pub fn written(&self, inserted: &[Text]) -> Text {
        let mut insertions = inserted.iter().filter(|text| !text.is_empty());
        let nothing = Text::default();
        self.base.spliced(self.edits.iter().map(|edit| {
            let insertion = if edit.new.is_empty() { None } else { insertions.next() };
            (edit.old.clone(), insertion.unwrap_or(&nothing))
        }))
    }

    /// The ids of the lines and words that it removes, and of which the head has nothing left in their place.
    ///
    /// If it `collided`, the lines that it edits count too: each then came back as a whole, in the
    /// writer's version, and so replaces the old one.
    pub fn removed_again(&self, collided: bool) -> Vec<Range<CharId>> {
        let [old, new] = [self.base.bytes(), self.new.bytes()];
        let replaced = if collided {
            whole_lines(&self.edits, old, new)
        } else {
            self.edits.iter().filter(|edit| removes_lines(edit, old, new)).cloned().collect()
        };
        let mut gone = Text::default();
        for hunk in replaced {
            let lines = Pieces::lines(&old[hunk.old.clone()]);
            for line in (0..lines.len()).map(|n| shifted(&lines.range(n), hunk.old.start)) {
                if clipped(&self.they_kept, line.clone()).next().is_none() {
                    gone.copy(self.base, line);
                }
            }
        }
        for cut in self.cuts_made_by_both() {
            gone.copy(self.base, cut);
        }
        gone.runs(gone.whole()).map(|run| run.id..run.end_id()).collect()
    }

    /// The parts of lines that it removes, and that the head lacks too, with nothing in their place.
    fn cuts_made_by_both(&self) -> impl Iterator<Item = Range<usize>> {
        let [old, new] = [self.base.bytes(), self.new.bytes()];
        let is_their_cut = |cut: &Range<usize>| {
            let next = self.they_kept.partition_point(|kept| kept.old < cut.end);
            matches!(self.they_kept.get(next.saturating_sub(1)..=next), Some([above, below])
                if (above.old_end()..below.old) == *cut && above.new_end() == below.new)
        };
        let cuts =
            self.edits.iter().filter(move |edit| edit.new.is_empty() && !removes_lines(edit, old, new));
        cuts.map(|edit| edit.old.clone()).filter(is_their_cut)
    }
}
