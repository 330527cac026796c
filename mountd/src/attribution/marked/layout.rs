//! A change of layout takes over nothing.
//!
//! It holds only where the text that it lays out does, so it keeps none of that from leaving. And an
//! edit that cannot do without it takes it along, so it keeps none from being committed.

use std::cell::LazyCell;

use memchr::memchr_iter;

use super::row::{Presence, Row};
use super::{Mark, MarkId, MarkedText, Piece, Save};
use crate::merge::{
    ColonBlocks, Edit, has_word, indent, is_blank, is_quote, is_same_but_for_layout, split_lines,
    starts_line, whole_lines,
};

/// The ordered edits, each with whether it changes nothing but layout.
pub fn with_layout(edits: &[Edit], old: &[u8], new: &[u8]) -> Vec<(Edit, bool)> {
    let mut layout = Vec::new();
    let mut edits = edits;
    let blocks = LazyCell::new(|| [old, new].map(ColonBlocks::of));
    let crosses_block = |edit: &Edit| {
        starts_line(old, edit.old.start)
            && starts_line(new, edit.new.start)
            && is_blank(&old[edit.old.clone()])
            && is_blank(&new[edit.new.clone()])
            && blocks[0].has_crossed(edit.old.start, &blocks[1], edit.new.start)
    };
    for hunk in whole_lines(edits, old, new) {
        let (within, later) = edits.split_at(edits.partition_point(|edit| edit.old.end <= hunk.old.end));
        edits = later;
        let says_the_same =
            is_same_but_for_layout(&old[hunk.old], &new[hunk.new]) && !within.iter().any(crosses_block);
        for edit in within {
            let removed = &old[edit.old.clone()];
            let added = &new[edit.new.clone()];
            // Beside new words, indentation puts lines into a block or takes them out of one.
            let is_padding = is_blank(removed) && is_blank(added) && !starts_line(old, edit.old.start);
            let is_requoting = is_quote(removed) && is_quote(added);
            if is_padding || is_requoting || (says_the_same && !has_word(removed) && !has_word(added)) {
                layout.extend(line_by_line(edit, old, new).into_iter().map(|part| (part, true)));
            } else {
                layout.push((edit.clone(), false));
            }
        }
    }
    layout
}

/// Cuts an edit after each line end that it replaces by one. The next line may be a teammate's.
fn line_by_line(edit: &Edit, old: &[u8], new: &[u8]) -> Vec<Edit> {
    let old_ends = memchr_iter(b'\n', &old[edit.old.clone()]).map(|at| edit.old.start + at + 1);
    let new_ends = memchr_iter(b'\n', &new[edit.new.clone()]).map(|at| edit.new.start + at + 1);
    let mut parts = Vec::new();
    let mut rest = edit.clone();
    for (old_end, new_end) in old_ends.zip(new_ends) {
        parts.push(Edit { old: rest.old.start..old_end, new: rest.new.start..new_end });
        rest.old.start = old_end;
        rest.new.start = new_end;
    }
    parts.push(rest);
    parts.retain(|part| !part.is_empty());
    parts
}

impl MarkedText {
    /// The text that an edit of layout belongs to. It lies between the pieces so far and `rest`.
    pub(super) fn hosts_of_layout(
        &self,
        replaced: &[MarkId],
        edit: &Edit,
        is_inline: bool,
        rest: &Row,
    ) -> Vec<MarkId> {
        if !replaced.is_empty() {
            return replaced.into();
        }
        let left = self.pieces.only(Presence::Present).next_back().map(|piece| piece.mark);
        let mut right = rest.only(Presence::Present);
        let old = self.current.bytes();
        let is_indentation = is_inline
            && starts_line(old, edit.old.start)
            && left.is_none_or(|left| !self.mark(left).is_inline);
        if is_indentation {
            // It belongs to its line, and not to whatever has since been put at the start of that.
            let is_of_line =
                |piece: &&Piece| !self.mark(piece.mark).is_inline || self.bytes_of(piece).contains(&b'\n');
            return Vec::from_iter(right.find(is_of_line).map(|piece| piece.mark));
        }
        let right = right.next().map(|piece| piece.mark);
        if left == right {
            return Vec::from_iter(left);
        }
        left.into_iter().chain(right).map(|host| self.first_in_place_of(host)).collect()
    }

    /// The padding around a word stays when the word is changed back.
    fn first_in_place_of(&self, mut insertion: MarkId) -> MarkId {
        while self.mark(insertion).is_inline
            && let Some(&earlier) = self.mark(insertion).replaced.first()
        {
            insertion = earlier;
        }
        insertion
    }

    /// Makes `save` a twin of the layout of each line in which its edits rest on that layout.
    pub(super) fn adopt_layout(&mut self, save: Save, first_new_mark: MarkId) {
        if save.is_mechanical() || !self.has_layout {
            return;
        }
        let mut adopted = self.margins_around_new_lines(first_new_mark);
        adopted.extend(self.line_ends_around_new_lines(first_new_mark));
        let pieces = Vec::from_iter(self.pieces());
        for line in self.unwrapped_lines(&pieces) {
            if self.rests_on_layout(line, first_new_mark) {
                let marks = line.iter().flat_map(|piece| self.chain(piece.mark));
                adopted.extend(marks.filter(|&mark| mark < first_new_mark && self.mark(mark).is_layout));
            }
        }
        for mark in adopted {
            let mark = &mut self.marks[mark.0];
            if !mark.saves().any(|known| known.owner == save.owner) {
                mark.twins.push(save);
            }
        }
    }

    /// Indentation is of one piece. So a new line rests on every change of it, up to the next line that has none.
    fn margins_around_new_lines(&self, first_new_mark: MarkId) -> Vec<MarkId> {
        let mut adopted = Vec::new();
        let mut margins = Vec::new();
        let mut has_new_line = false;
        let mut is_at_line_start = true;
        // A former margin may lie behind the present one.
        let mut is_in_margin = true;
        for piece in self.pieces() {
            let bytes = self.bytes_of(piece);
            if is_in_margin && indent(bytes) == bytes.len() {
                let marks = self.chain(piece.mark);
                margins.extend(marks.filter(|&mark| mark < first_new_mark && self.mark(mark).is_layout));
            }
            if !self.is_present(piece) {
                continue;
            }
            for line in split_lines(bytes) {
                if is_at_line_start && indent(line) > 0 {
                    has_new_line |= piece.mark >= first_new_mark && !self.mark(piece.mark).is_inline;
                } else if is_at_line_start && !is_blank(line) {
                    adopted.extend(margins.drain(..).filter(|_| has_new_line));
                    has_new_line = false;
                }
                is_at_line_start = line.ends_with(b"\n");
                is_in_margin = is_at_line_start || (is_in_margin && indent(line) == line.len());
            }
        }
        adopted.extend(margins.into_iter().filter(|_| has_new_line));
        adopted
    }

    /// A file has one kind of line end. So a new line rests on every conversion of one.
    fn line_ends_around_new_lines(&self, first_new_mark: MarkId) -> Vec<MarkId> {
        let ends = || self.pieces().filter(|piece| self.bytes_of(piece).contains(&b'\n'));
        if !ends().any(|piece| piece.mark >= first_new_mark && self.is_present(piece)) {
            return Vec::new();
        }
        let marks = ends().flat_map(|piece| self.chain(piece.mark)).filter(|&mark| mark < first_new_mark);
        marks.filter(|&mark| self.mark(mark).is_layout && self.mark(mark).converts_line_end).collect()
    }

    /// The pieces of each line, as if no line had been wrapped or joined. One that holds a line's end
    /// and the start of the next is in both.
    fn unwrapped_lines<'a>(&self, pieces: &'a [&'a Piece]) -> Vec<&'a [&'a Piece]> {
        let mut lines = Vec::new();
        let mut start = 0;
        for (index, piece) in pieces.iter().enumerate() {
            let bytes = self.bytes_of(piece);
            if bytes.contains(&b'\n') && !self.is_wrapping(piece) {
                lines.push(&pieces[start..=index]);
                start = index + usize::from(bytes.ends_with(b"\n"));
            }
        }
        lines.push(&pieces[start..]);
        lines
    }

    /// Whether it is a line break that layout has put into a line, or taken out.
    fn is_wrapping(&self, piece: &Piece) -> bool {
        let is_within_line = |mark: &Mark| mark.is_layout && mark.is_inline && !mark.converts_line_end;
        self.bytes_of(piece).contains(&b'\n')
            && self.chain(piece.mark).any(|mark| is_within_line(self.mark(mark)))
    }

    /// Whether the new edits in a line remove some of its layout, or were made after it was wrapped anew.
    fn rests_on_layout(&self, line: &[&Piece], first_new_mark: MarkId) -> bool {
        let removes_layout = |piece: &&Piece| {
            let previous = self.mark(piece.mark).previous.map(|previous| self.mark(previous));
            piece.mark >= first_new_mark && previous.is_some_and(|previous| previous.is_layout)
        };
        let has_new_words = |piece: &&Piece| piece.mark >= first_new_mark && !self.mark(piece.mark).is_layout;
        line.iter().any(removes_layout)
            || (line.iter().any(has_new_words) && line.iter().any(|piece| self.is_wrapping(piece)))
    }
}
