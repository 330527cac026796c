//! What a stale save did too. The merge did it once, and yet it is the work of both.

use std::collections::BTreeMap;
use std::ops::Range;

use foldhash::{HashMap, HashSet};

use super::repeated_words::repeated_in_lines;
use super::row::Presence::{Gone, Present};
use super::{Mark, MarkId, MarkedText, Piece, Save, push};
use crate::attribution::ids::IdSet;
use crate::merge::{CharId, Pieces, Text, has_word};

/// The lines of what the exchange gave, before it was mended.
struct Exchanged<'a> {
    lines: Pieces<'a>,
    /// For a line that the file had already, where it starts there.
    old_starts: Vec<Option<usize>>,
    /// Whether a line is the save's own, and the mender has removed all of it.
    are_dropped: Vec<bool>,
}

impl<'a> Exchanged<'a> {
    fn new(before: &Text, unmended: &'a Text, after: &Text) -> Self {
        let lines = Pieces::lines(unmended.bytes());
        let mut old_starts = vec![None; lines.len()];
        let mut are_dropped = vec![true; lines.len()];
        for found in unmended.find_in(after) {
            for index in lines.covering(found.old..found.old_end()) {
                are_dropped[index] = false;
            }
        }
        for found in unmended.align(before) {
            for index in lines.covering(found.old..found.old_end()) {
                are_dropped[index] = false;
                let line = lines.range(index);
                if found.old <= line.start && line.end <= found.old_end() {
                    old_starts[index] = Some(found.new + line.start - found.old);
                }
            }
        }
        Self { lines, old_starts, are_dropped }
    }

    /// The lines of the file that the dropped ones repeat, in order.
    fn repeated(&self) -> Vec<Range<usize>> {
        let mut old_lines: HashMap<&[u8], Vec<usize>> = HashMap::default();
        for index in (0..self.lines.len()).filter(|&index| self.old_starts[index].is_some()) {
            old_lines.entry(self.lines.items[index]).or_default().push(index);
        }
        let numbers = Vec::from_iter(0..self.lines.len());
        let runs = numbers.chunk_by(|&a, &b| self.are_dropped[a] == self.are_dropped[b]);
        let dropped = runs.filter(|run| self.are_dropped[run[0]]);
        let mut partners: Vec<usize> =
            dropped.filter_map(|run| self.partners(run, &old_lines)).flatten().collect();
        partners.sort_unstable();
        partners.dedup();
        let in_file =
            |index: usize| self.old_starts[index].map(|start| start..start + self.lines.items[index].len());
        partners.into_iter().filter_map(in_file).collect()
    }

    /// The old lines that some dropped ones repeat. `None` if they say more than those: they are then
    /// another version, which was set aside.
    fn partners(&self, dropped: &[usize], old_lines: &HashMap<&[u8], Vec<usize>>) -> Option<Vec<usize>> {
        let places = |index: usize| old_lines.get(self.lines.items[index]).map_or(&[][..], Vec::as_slice);
        let with_words = || dropped.iter().copied().filter(|&index| has_word(self.lines.items[index]));
        // Look-alike units share most lines, so the rarest line says which unit is meant.
        let rarest = with_words().min_by_key(|&index| places(index).len())?;
        let distance = nearest(places(rarest), rarest)?.wrapping_sub(rarest);
        let mut partners = Vec::new();
        for &index in dropped {
            let expected = index.wrapping_add(distance);
            let partner = nearest(places(index), expected);
            if has_word(self.lines.items[index]) {
                partners.push(partner?);
            } else if partner == Some(expected) {
                partners.push(expected);
            }
        }
        Some(partners)
    }
}

/// Of some ordered numbers, the one that is closest to `to`.
fn nearest(numbers: &[usize], to: usize) -> Option<usize> {
    let next = numbers.partition_point(|&number| number < to);
    numbers[next.saturating_sub(1)..].iter().take(2).copied().min_by_key(|number| number.abs_diff(to))
}

impl MarkedText {
    /// Finds the lines and words that a save inserted and the mender removed again, because they were there.
    pub(super) fn note_added_again(&mut self, save: Save, unmended: &Text, after: &Text) {
        let lines = Exchanged::new(&self.current, unmended, after).repeated();
        self.add_twins(lines, save, |_| true);
        let words = repeated_in_lines(&self.current, unmended, after);
        let insertions = self.add_twins(words, save, |mark| mark.is_inline && !mark.is_layout);
        if insertions.is_empty() {
            return;
        }
        // It has replaced the same words by them.
        let mut pieces = std::mem::take(&mut self.pieces);
        for piece in pieces.only_mut(Gone) {
            if self.mark(piece.mark).successor.is_some_and(|insertion| insertions.contains(&insertion)) {
                self.add_twin(piece, save);
            }
        }
        self.pieces = pieces;
    }

    /// Makes `save` a twin of the marks that count in ordered ranges of the current text, and returns those.
    fn add_twins(
        &mut self,
        ranges: Vec<Range<usize>>,
        save: Save,
        counts: fn(&Mark) -> bool,
    ) -> HashSet<MarkId> {
        let mut marks = HashSet::default();
        let mut rest = std::mem::take(&mut self.pieces);
        let mut done = 0;
        for range in ranges {
            self.keep(range.start - done, &mut rest);
            let mut pieces = rest.take(range.len(), &[Present]);
            for piece in pieces.only_mut(Present) {
                if counts(self.mark(piece.mark)) {
                    marks.insert(piece.mark);
                    self.add_twin(piece, save);
                }
            }
            self.pieces.append(pieces);
            done = range.end;
        }
        self.pieces.append(rest);
        marks
    }

    /// Finds the deleted pieces that a stale save deleted too.
    pub(super) fn note_removed_again(&mut self, save: Save, ids: &[Range<CharId>]) {
        if ids.is_empty() {
            return;
        }
        let ids = IdSet::new(ids.iter().cloned());
        let mut rest = std::mem::take(&mut self.pieces);
        loop {
            let Some(next) = rest.iter().next() else { return };
            let (is_among, len) = ids.leading(next.id..next.end_id());
            let mut pieces = rest.take(len, &[Present, Gone]);
            if is_among {
                pieces.only_mut(Gone).for_each(|piece| self.add_twin(piece, save));
            }
            self.pieces.append(pieces);
        }
    }

    /// Other pieces may share the mark, so this one gets a copy.
    fn add_twin(&mut self, piece: &mut Piece, save: Save) {
        let mut mark = self.mark(piece.mark).clone();
        mark.twins.push(save);
        piece.mark = push(&mut self.marks, mark);
    }

    /// The two versions of a line that an overlap doubled have ids in common.
    pub(super) fn note_doubles(&mut self, first_new_mark: MarkId) {
        let present = self.pieces.only_mut(Present);
        let (new, old): (Vec<_>, Vec<_>) = present.partition(|piece| piece.mark >= first_new_mark);
        let new: BTreeMap<CharId, &mut Piece> = new.into_iter().map(|piece| (piece.id, piece)).collect();
        for piece in old {
            if let Some((_, double)) = new.range(..piece.end_id()).next_back()
                && double.end_id() > piece.id
            {
                piece.double = Some(double.mark);
            }
        }
    }
}
