//! Marks what one save deleted and inserted.

use std::ops::Range;

use super::layout::with_layout;
use super::row::Presence::{Gone, Present};
use super::row::Row;
use super::spacing::Spacing;
use super::{Mark, MarkId, MarkedText, Piece, Save, Way, push};
use crate::agent::AgentId;
use crate::merge::{CharId, Edit, Match, Text, gaps, line_around, line_end, starts_line};

impl MarkedText {
    /// Brings the pieces from the current text to `after`.
    pub(super) fn edit_to(&mut self, save: Save, after: &Text) {
        let mut found = gaps(&self.current.align(after), self.current.len(), after.len());
        remove_doubles_whole(&mut found, &self.current);
        // What git and `restore` write is no new work: it has to find its old pieces again as they are.
        let is_written = save.way == Way::Written;
        let edits = if is_written { self.with_own_spacing(&found, after.bytes()) } else { found.clone() };
        let steps = with_layout(&edits, self.current.bytes(), after.bytes());

        let mut rest = std::mem::take(&mut self.pieces);
        let mut done = 0;
        for &(ref edit, is_layout) in &steps {
            self.keep(edit.old.start - done, &mut rest);
            let is_inline = !are_whole_lines(&self.current, &edit.old) || !are_whole_lines(after, &edit.new);
            let ends =
                [&self.current.bytes()[edit.old.clone()], &after.bytes()[edit.new.clone()]].map(line_end);
            let mark = Mark {
                save,
                inserts: true,
                previous: None,
                is_inline,
                is_layout: is_layout && is_written,
                is_rewritten: false,
                converts_line_end: matches!(ends, [Some(old), Some(new)] if old != new),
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
        self.pieces.append(rest);
        if edits != found {
            self.renumber(after);
        }
    }

    /// `plain` is what all marks of this edit have in common.
    fn replace(&mut self, mut plain: Mark, edit: &Edit, after: &Text, rest: &mut Row) {
        // The zone is what the edit deletes, with all that was deleted there before.
        let mut zone = rest.take(edit.old.len(), &[Present]);
        let replaced: Vec<MarkId> = zone.only(Present).map(|piece| piece.mark).collect();
        let gone = rest.take_gone();
        let bytes_above =
            if edit.old.is_empty() { self.above_insertion(&gone, plain.is_inline, rest) } else { zone.len() };
        zone.append(gone);
        let new = after.slice(edit.new.clone());
        let returning = self.returning(&zone, &new);

        if plain.save.way == Way::Reset && !self.discards_an_edit(&zone, &returning) {
            plain.save.owner = AgentId::GIT;
        }
        if plain.is_layout {
            plain.hosts = self.hosts_of_layout(&replaced, edit, plain.is_inline, rest);
        }
        let neighbours = self.pieces.iter().next_back().zip(rest.iter().next());
        let between = neighbours.map(|(left, right)| [left.mark, right.mark]);
        let spacing =
            if plain.is_inline || plain.save.is_mechanical() { None } else { Spacing::of(new.bytes()) };
        let insertion = push(&mut self.marks, Mark { replaced, between, spacing, ..plain.clone() });
        let deletion = Mark { inserts: false, successor: Some(insertion), ..plain.clone() };

        // Text that returns to where it was is the same piece again, with a longer chain.
        let mut buried_done = 0;
        let mut new_done = 0;
        for found in &returning {
            self.delete(zone.take(found.old - buried_done, &[Gone]), &deletion);
            self.insert(&new, new_done..found.new, insertion);
            self.pieces.append_toggled(zone.take(found.len, &[Gone]), &[Present, Gone], |piece, was| {
                toggle(&mut self.marks, piece, if was == Present { &deletion } else { &plain });
            });
            buried_done = found.old_end();
            new_done = found.new_end();
        }
        if returning.is_empty() {
            self.delete(zone.take(bytes_above, &[Present, Gone]), &deletion);
        }
        self.insert(&new, new_done..new.len(), insertion);
        self.delete(zone, &deletion);
    }

    /// Whether an edit takes away text that somebody added, or brings back some that somebody removed.
    fn discards_an_edit(&self, zone: &Row, returning: &[Match]) -> bool {
        let mut concerned = zone.iter().filter(|piece| self.is_present(piece) || !returning.is_empty());
        concerned.any(|piece| self.mark(piece.mark).save.owner.is_somebody())
    }

    /// How many of the deleted bytes at the place of an insertion go above it. It must not come between
    /// a piece and the one that replaced it, and new lines stay above what was once cut from the start
    /// of the next line.
    fn above_insertion(&self, gone: &Row, is_inline: bool, rest: &Row) -> usize {
        let next = rest.iter().next().map(|piece| piece.mark);
        let is_above = |piece: &Piece| {
            let mark = self.mark(piece.mark);
            if is_inline {
                !(mark.is_layout && mark.successor == next)
            } else {
                self.bytes_of(piece).ends_with(b"\n")
            }
        };
        let below = gone.iter().rev().take_while(|piece| !is_above(piece));
        gone.len() - below.map(|piece| piece.range.len()).sum::<usize>()
    }

    /// The chain from the deleted bytes of `zone` to those of `new`.
    fn returning(&self, zone: &Row, new: &Text) -> Vec<Match> {
        let is_unused =
            |id: CharId| self.unused_clocks.get(&id.author).is_none_or(|&unused| unused <= id.clock);
        if new.runs(new.whole()).all(|run| is_unused(run.id)) {
            return Vec::new();
        }
        let mut buried = Text::default();
        for piece in zone.only(Gone) {
            buried.push(self.bytes_of(piece), piece.id);
        }
        buried.align(new)
    }

    fn insert(&mut self, text: &Text, range: Range<usize>, mark: MarkId) {
        for run in text.runs(range) {
            let start = self.bytes.len();
            self.bytes.extend(&text.bytes()[run.range]);
            self.pieces
                .push(Piece { range: start..self.bytes.len(), id: run.id, mark, double: None }, Present);
        }
    }

    fn delete(&mut self, pieces: Row, deletion: &Mark) {
        self.pieces.append_toggled(pieces, &[Present], |piece, _| toggle(&mut self.marks, piece, deletion));
    }

    /// Gives the present pieces the ids that their bytes have in `text`.
    fn renumber(&mut self, text: &Text) {
        let mut rest = std::mem::take(&mut self.pieces);
        for run in text.runs(text.whole()) {
            let mut id = run.id;
            let mut pieces = rest.take(run.range.len(), &[Present]);
            for piece in pieces.only_mut(Present) {
                piece.id = id;
                id = piece.end_id();
            }
            self.pieces.append(pieces);
        }
        self.pieces.append(rest);
    }
}

/// Two versions of a line have ids in common. Where one of them goes, the ids alone would keep a part of each.
fn remove_doubles_whole(edits: &mut [Edit], old: &Text) {
    for index in 0..edits.len() {
        let Edit { old: Range { start, end }, new } = edits[index].clone();
        if !new.is_empty() || starts_line(old.bytes(), start) {
            continue;
        }
        let floor = edits[..index].last().map_or(0, |previous| previous.old.end);
        let ceiling = edits.get(index + 1).map_or(old.len(), |next| next.old.start);
        let line = line_around(old.bytes(), start);
        let up = start - line.start;
        let down = line.end - start;
        if line.end <= end
            && end + down <= ceiling
            && old.slice(start..line.end) == old.slice(end..end + down)
        {
            edits[index] = edits[index].shifted(down, down);
        } else if floor <= line.start
            && start + up <= end
            && old.slice(line.start..start) == old.slice(end - up..end)
        {
            edits[index] = Edit { old: line.start..end - up, new: new.start - up..new.end - up };
        }
    }
}

/// Gives a piece one more mark in its chain.
fn toggle(marks: &mut Vec<Mark>, piece: &mut Piece, mark: &Mark) {
    let mut mark = Mark { previous: Some(piece.mark), ..mark.clone() };
    let last = &marks[piece.mark.0];
    // After `git stash` and `git stash pop`, a change is still its first author's.
    if mark.save.may_be_mechanical()
        && last.save.may_be_mechanical()
        && let Some(earlier) = last.previous
    {
        let earlier = &marks[earlier.0];
        mark.save.owner = earlier.save.owner;
        if mark.save.way == Way::Written {
            mark.save.way = Way::Mechanical;
        }
        mark.twins = earlier.twins.iter().map(|twin| Save { owner: twin.owner, ..mark.save }).collect();
        // A copy, since the other parts of a piece that was split keep the mark as it is.
        let mut reversed = last.clone();
        reversed.save.is_reversed = true;
        reversed.twins.iter_mut().for_each(|twin| twin.is_reversed = true);
        mark.previous = Some(push(marks, reversed));
    } else if mark.inserts && !mark.is_inline && !mark.is_layout && !mark.save.may_be_mechanical() {
        let author = piece.id.author;
        let was_taken_back = last.save.owner == author || last.save.is_mechanical();
        mark.is_rewritten = was_taken_back && author.is_teammate_of(mark.save.owner);
    }
    piece.mark = push(marks, mark);
}

fn are_whole_lines(text: &Text, range: &Range<usize>) -> bool {
    starts_line(text.bytes(), range.start)
        && (range.end == text.len() || starts_line(text.bytes(), range.end))
}
