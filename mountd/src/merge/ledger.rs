//! All text that a file ever held, in order, each piece with who inserted and deleted it.
//!
//! From this, `selection` works out the file as it would be with only some of its saves.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;

use foldhash::HashMap;

use super::diff::Edit;
use super::lines::{Pieces, has_word, starts_line};
use super::text::{CharId, Text, gaps};
use crate::agent::AgentId;

/// A save, as far as it concerns one piece of text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Deed {
    pub revision: u64,
    pub owner: AgentId,
    /// By git or `restore`, which put text back and take it away without authoring it.
    pub is_mechanical: bool,
}

pub(super) type MarkId = usize;

/// One insertion or deletion. The marks of a piece form a chain in which the two alternate.
#[derive(Clone)]
pub(super) struct Mark {
    pub deed: Deed,
    pub inserts: bool,
    pub previous: Option<MarkId>,
    /// It began or ended in the middle of a line.
    pub is_inline: bool,
    /// A later save that made the same insertion, which the merge kept once.
    pub twin: Option<Deed>,
    /// Of a deletion: the insertion that took its place.
    pub successor: Option<MarkId>,
    /// Of an insertion: the insertions whose text it replaced.
    pub replaced: Vec<MarkId>,
    /// Of an insertion: the insertions to its left and right.
    pub between: Option<[MarkId; 2]>,
}

#[derive(Clone)]
pub(super) struct Piece {
    /// In `Ledger::bytes`.
    pub range: Range<usize>,
    id: CharId,
    pub mark: MarkId,
    /// The insertion of a teammate's version of the line in which this lies.
    pub double: Option<MarkId>,
}

impl Piece {
    fn end_id(&self) -> CharId {
        self.id.plus(self.range.len())
    }
}

#[derive(Default)]
pub struct Ledger {
    pub(super) bytes: Vec<u8>,
    pub(super) marks: Vec<Mark>,
    pub(super) pieces: Vec<Piece>,
    current: Text,
}

/// The pieces that a save has not got to yet.
struct Rest(VecDeque<Piece>);

impl Rest {
    /// The pieces up to and with `len` bytes that `counts`.
    fn take(&mut self, mut len: usize, counts: impl Fn(&Piece) -> bool) -> Vec<Piece> {
        let mut taken = Vec::new();
        while len > 0
            && let Some(mut piece) = self.0.pop_front()
        {
            if counts(&piece) {
                if piece.range.len() > len {
                    let cut = piece.range.start + len;
                    self.0.push_front(Piece { range: cut..piece.range.end, id: piece.id.plus(len), ..piece });
                    piece.range.end = cut;
                }
                len -= piece.range.len();
            }
            taken.push(piece);
        }
        taken
    }
}

impl Ledger {
    pub(super) fn is_present(&self, piece: &Piece) -> bool {
        self.marks[piece.mark].inserts
    }

    /// Adds a save. `unmended` is the text after the exchange, if the room then mended it.
    pub fn add(&mut self, deed: Deed, after: Text, unmended: Option<&Text>) {
        if let Some(unmended) = unmended {
            self.note_twins(deed, unmended, &after);
        }
        let edits = gaps(&self.current.align(&after), self.current.len(), after.len());
        let (mut rest, mut done) = (Rest(std::mem::take(&mut self.pieces).into()), 0);
        let first_new_mark = self.marks.len();
        for edit in edits {
            let kept = rest.take(edit.old.start - done, |piece| self.is_present(piece));
            self.pieces.extend(kept);
            self.replace(deed, &edit, &after, &mut rest);
            done = edit.old.end;
        }
        self.pieces.extend(rest.0);
        if unmended.is_some() {
            self.note_doubles(first_new_mark);
        }
        self.current = after;
    }

    fn replace(&mut self, deed: Deed, edit: &Edit, after: &Text, rest: &mut Rest) {
        let is_whole = |text: &Text, range: &Range<usize>| {
            starts_line(text.bytes(), range.start)
                && (range.end == text.len() || starts_line(text.bytes(), range.end))
        };
        let is_inline = !is_whole(&self.current, &edit.old) || !is_whole(after, &edit.new);
        let plain = Mark {
            deed,
            inserts: true,
            previous: None,
            is_inline,
            twin: None,
            successor: None,
            replaced: Vec::new(),
            between: None,
        };
        let left = self.pieces.last().map(|piece| piece.mark);
        let mut zone = rest.take(edit.old.len(), |piece| self.is_present(piece));
        let replaced = zone.iter().filter(|piece| self.is_present(piece)).map(|piece| piece.mark).collect();
        let gone = rest.0.iter().take_while(|piece| !self.is_present(piece)).count();
        let ends_line = |piece: &Piece| self.bytes[piece.range.end - 1] == b'\n';
        // New lines go above what was once cut from the start of the next line.
        let above = match (edit.old.is_empty(), is_inline) {
            (true, true) => gone,
            (true, false) => rest.0.iter().take(gone).rposition(ends_line).map_or(0, |last| last + 1),
            (false, _) => 0,
        };
        let place = zone.len() + above;
        zone.extend(rest.0.drain(..gone));
        let between = left.zip(rest.0.front()).map(|(left, right)| [left, right.mark]);
        let insertion = self.push(Mark { replaced, between, ..plain.clone() });

        let (mut buried, mut bytes_above) = (Text::default(), 0);
        for (n, piece) in zone.iter().enumerate() {
            if !self.is_present(piece) {
                buried.push(&self.bytes[piece.range.clone()], piece.id);
            }
            if n < place {
                bytes_above += piece.range.len();
            }
        }
        let new = after.slice(edit.new.clone());
        let returning = buried.align(&new);
        let deletion = Mark { inserts: false, successor: Some(insertion), ..plain.clone() };
        let (mut zone, mut buried_done, mut new_done) = (Rest(zone.into()), 0, 0);
        for found in &returning {
            let passed = zone.take(found.old - buried_done, |piece| !self.is_present(piece));
            self.delete(passed, &deletion);
            self.insert(&new, new_done..found.new, insertion);
            for piece in zone.take(found.len, |piece| !self.is_present(piece)) {
                self.toggle(piece.clone(), if self.is_present(&piece) { &deletion } else { &plain });
            }
            (buried_done, new_done) = (found.old + found.len, found.new + found.len);
        }
        let passed = zone.take(if returning.is_empty() { bytes_above } else { 0 }, |_| true);
        self.delete(passed, &deletion);
        self.insert(&new, new_done..new.len(), insertion);
        self.delete(zone.0.into(), &deletion);
    }

    fn push(&mut self, mark: Mark) -> MarkId {
        self.marks.push(mark);
        self.marks.len() - 1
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
            if self.is_present(&piece) { self.toggle(piece, deletion) } else { self.pieces.push(piece) }
        }
    }

    fn toggle(&mut self, piece: Piece, mark: &Mark) {
        let mut mark = Mark { previous: Some(piece.mark), ..mark.clone() };
        let last = &self.marks[piece.mark];
        // After `git stash` and `git stash pop`, a change is still its first author's.
        if let Some(earlier) = last.previous.filter(|_| last.deed.is_mechanical && mark.deed.is_mechanical) {
            mark.deed.owner = self.marks[earlier].deed.owner;
        }
        let mark = self.push(mark);
        self.pieces.push(Piece { mark, ..piece });
    }

    /// Finds the lines that a save inserted and the room removed again, because they were there.
    fn note_twins(&mut self, deed: Deed, unmended: &Text, after: &Text) {
        let mut counts: HashMap<&[u8], [usize; 2]> = HashMap::default();
        for (side, text) in [unmended, after].into_iter().enumerate() {
            for line in Pieces::lines(text.bytes()).items.into_iter().filter(|line| has_word(line)) {
                counts.entry(line).or_default()[side] += 1;
            }
        }
        let lines = Pieces::lines(self.current.bytes());
        let is_twin =
            |n: &usize| counts.get(lines.items[*n]).is_some_and(|&[before, left]| left > 0 && before > left);
        let twins: Vec<_> = (0..lines.len()).filter(is_twin).map(|n| lines.span(n..n + 1)).collect();
        let (mut rest, mut done) = (Rest(std::mem::take(&mut self.pieces).into()), 0);
        for line in twins {
            let kept = rest.take(line.start - done, |piece| self.is_present(piece));
            self.pieces.extend(kept);
            for mut piece in rest.take(line.len(), |piece| self.is_present(piece)) {
                if self.is_present(&piece) {
                    piece.mark = self.push(Mark { twin: Some(deed), ..self.marks[piece.mark].clone() });
                }
                self.pieces.push(piece);
            }
            done = line.end;
        }
        self.pieces.extend(rest.0);
    }

    /// The two versions of a line that an overlap doubled have ids in common.
    fn note_doubles(&mut self, first_new_mark: MarkId) {
        let mut present: Vec<&mut Piece> =
            self.pieces.iter_mut().filter(|piece| self.marks[piece.mark].inserts).collect();
        let new = present.iter().filter(|piece| piece.mark >= first_new_mark);
        let new: BTreeMap<CharId, (CharId, MarkId)> =
            new.map(|piece| (piece.id, (piece.end_id(), piece.mark))).collect();
        for piece in present.iter_mut().filter(|piece| piece.mark < first_new_mark) {
            let double = new.range(..piece.end_id()).next_back().filter(|(_, (end, _))| *end > piece.id);
            piece.double = double.map(|(_, &(_, mark))| mark).or(piece.double);
        }
    }
}
