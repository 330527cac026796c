//! Marks what one save deleted and inserted.

use std::ops::Range;

use super::layout::with_layout;
use super::rest::Rest;
use super::spacing::Spacing;
use super::{Mark, MarkId, MarkedText, Piece, Save, Way};
use crate::agent::AgentId;
use crate::merge::{Edit, Match, Text, gaps, starts_line};

impl MarkedText {
    /// Brings the pieces from the current text to `after`.
    pub(super) fn edit_to(&mut self, save: Save, after: &Text) {
        let found = gaps(&self.current.align(after), self.current.len(), after.len());
        // What git and `restore` write is no new work: it has to find its old pieces again as they are.
        let is_written = save.way == Way::Written;
        let edits = if is_written { self.with_own_spacing(&found, after.bytes()) } else { found.clone() };
        let steps = with_layout(&edits, self.current.bytes(), after.bytes());

        let mut rest = self.take_pieces();
        let mut done = 0;
        for &(ref edit, is_layout) in &steps {
            self.keep(edit.old.start - done, &mut rest);
            let is_inline = !are_whole_lines(&self.current, &edit.old) || !are_whole_lines(after, &edit.new);
            let mark = Mark {
                save,
                inserts: true,
                previous: None,
                is_inline,
                is_layout: is_layout && is_written,
                hosts: Vec::new(),
                twins: Vec::new(),
                successor: None,
                replaced: Vec::new(),
                between: None,
                spacing: None,
            };
            self.replace(mark, edit, after, &mut rest);
            done = edit.old.end;
        }
        self.pieces.extend(rest.take_all());
        if edits != found {
            self.renumber(after);
        }
    }

    /// `plain` is what all marks of this edit have in common.
    fn replace(&mut self, mut plain: Mark, edit: &Edit, after: &Text, rest: &mut Rest) {
        // The zone is what the edit deletes, with all that was deleted there before.
        let mut zone = rest.take(edit.old.len(), |piece| self.is_present(piece));
        let replaced: Vec<MarkId> =
            zone.iter().filter(|piece| self.is_present(piece)).map(|piece| piece.mark).collect();
        let gone = rest.take_while(|piece| !self.is_present(piece));
        let above =
            if edit.old.is_empty() { self.above_insertion(&gone, plain.is_inline, rest) } else { &zone[..] };
        let bytes_above = above.iter().map(|piece| piece.range.len()).sum();
        zone.extend(gone);
        let new = after.slice(edit.new.clone());
        let returning = self.buried_in(&zone).align(&new);

        if plain.save.way == Way::Reset && !self.discards_an_edit(&zone, &returning) {
            plain.save.owner = AgentId::GIT;
        }
        if plain.is_layout {
            plain.hosts = self.hosts_of_layout(&replaced, edit, plain.is_inline, rest);
        }
        let between = self.pieces.last().zip(rest.iter().next()).map(|(left, right)| [left.mark, right.mark]);
        let spacing =
            if plain.is_inline || plain.save.is_mechanical() { None } else { Spacing::of(new.bytes()) };
        let insertion = self.push(Mark { replaced, between, spacing, ..plain.clone() });
        let deletion = Mark { inserts: false, successor: Some(insertion), ..plain.clone() };

        // Text that returns to where it was is the same piece again, with a longer chain.
        let mut zone = Rest::of(zone);
        let mut buried_done = 0;
        let mut new_done = 0;
        for found in &returning {
            let passed = zone.take(found.old - buried_done, |piece| !self.is_present(piece));
            self.delete(passed, &deletion);
            self.insert(&new, new_done..found.new, insertion);
            for piece in zone.take(found.len, |piece| !self.is_present(piece)) {
                let mark = if self.is_present(&piece) { &deletion } else { &plain };
                self.toggle(piece, mark);
            }
            buried_done = found.old_end();
            new_done = found.new_end();
        }
        if returning.is_empty() {
            self.delete(zone.take(bytes_above, |_| true), &deletion);
        }
        self.insert(&new, new_done..new.len(), insertion);
        self.delete(zone.take_all(), &deletion);
    }

    /// Whether an edit takes away text that somebody added, or brings back some that somebody removed.
    fn discards_an_edit(&self, zone: &[Piece], returning: &[Match]) -> bool {
        let mut concerned = zone.iter().filter(|piece| self.is_present(piece) || !returning.is_empty());
        concerned.any(|piece| self.mark(piece.mark).save.owner.is_somebody())
    }

    /// Which of the deleted pieces at the place of an insertion go above it. It must not come between
    /// a piece and the one that replaced it, and new lines stay above what was once cut from the start
    /// of the next line.
    fn above_insertion<'a>(&self, gone: &'a [Piece], is_inline: bool, rest: &Rest) -> &'a [Piece] {
        let next = rest.iter().next().map(|piece| piece.mark);
        let is_above = |piece: &Piece| {
            let mark = self.mark(piece.mark);
            if is_inline {
                !(mark.is_layout && mark.successor == next)
            } else {
                self.bytes_of(piece).ends_with(b"\n")
            }
        };
        &gone[..gone.iter().rposition(is_above).map_or(0, |last| last + 1)]
    }

    /// The text of those pieces that are not present.
    fn buried_in(&self, pieces: &[Piece]) -> Text {
        let mut buried = Text::default();
        for piece in pieces.iter().filter(|piece| !self.is_present(piece)) {
            buried.push(self.bytes_of(piece), piece.id);
        }
        buried
    }

    fn insert(&mut self, text: &Text, range: Range<usize>, mark: MarkId) {
        for run in text.runs(range) {
            let start = self.bytes.len();
            self.bytes.extend(&text.bytes()[run.range]);
            self.pieces.push(Piece { range: start..self.bytes.len(), id: run.id, mark, double: None });
        }
    }

    fn delete(&mut self, pieces: Vec<Piece>, deletion: &Mark) {
        for piece in pieces {
            if self.is_present(&piece) {
                self.toggle(piece, deletion);
            } else {
                self.pieces.push(piece);
            }
        }
    }

    /// Puts a piece back with one more mark in its chain.
    fn toggle(&mut self, piece: Piece, mark: &Mark) {
        let mut mark = Mark { previous: Some(piece.mark), ..mark.clone() };
        let last = self.mark(piece.mark);
        // After `git stash` and `git stash pop`, a change is still its first author's.
        if mark.save.is_mechanical()
            && last.save.is_mechanical()
            && let Some(earlier) = last.previous
        {
            mark.save.owner = self.mark(earlier).save.owner;
            let twins = self.mark(earlier).twins.iter();
            mark.twins = twins.map(|twin| Save { owner: twin.owner, ..mark.save }).collect();
        }
        let mark = self.push(mark);
        self.pieces.push(Piece { mark, ..piece });
    }

    /// Gives the present pieces the ids that their bytes have in `text`.
    fn renumber(&mut self, text: &Text) {
        let mut rest = self.take_pieces();
        for run in text.runs(text.whole()) {
            let mut id = run.id;
            for mut piece in rest.take(run.range.len(), |piece| self.is_present(piece)) {
                if self.is_present(&piece) {
                    piece.id = id;
                    id = piece.end_id();
                }
                self.pieces.push(piece);
            }
        }
        self.pieces.extend(rest.take_all());
    }
}

fn are_whole_lines(text: &Text, range: &Range<usize>) -> bool {
    starts_line(text.bytes(), range.start)
        && (range.end == text.len() || starts_line(text.bytes(), range.end))
}
