//! A file's log as one text: all that it ever held, in order, each piece marked with the saves that
//! inserted and deleted it. Any choice of saves then gives a text.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::ops::Range;

use foldhash::HashMap;

use super::ids::IdSet;
use crate::agent::AgentId;
use crate::merge::{
    BadUpdate, CharId, Edit, Entry, Outcome, Pieces, Replay, Text, gaps, has_word, starts_line,
};
use crate::numbers::Revision;

/// A save, as far as it concerns one piece of text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Save {
    pub revision: Revision,
    pub owner: AgentId,
    /// By git or `restore`, which put text back and take it away without authoring it.
    pub is_mechanical: bool,
}

/// A mark's number. Marks refer only to earlier ones, but for `successor`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct MarkId(pub usize);

/// One insertion or deletion. The marks of a piece form a chain in which the two alternate.
#[derive(Clone)]
pub struct Mark {
    pub save: Save,
    pub inserts: bool,
    pub previous: Option<MarkId>,
    /// It began or ended in the middle of a line.
    pub is_inline: bool,
    /// The later saves that did the same from a stale base. The merge did it once.
    pub twins: Vec<Save>,
    /// Of a deletion: the insertion that took its place.
    pub successor: Option<MarkId>,
    /// Of an insertion: the insertions whose text it replaced.
    pub replaced: Vec<MarkId>,
    /// Of an insertion: the insertions to its left and right.
    pub between: Option<[MarkId; 2]>,
}

impl Mark {
    fn insertion(save: Save, is_inline: bool) -> Self {
        Self {
            save,
            inserts: true,
            previous: None,
            is_inline,
            twins: Vec::new(),
            successor: None,
            replaced: Vec::new(),
            between: None,
        }
    }
}

/// Neighbouring bytes with consecutive ids and one fate.
#[derive(Clone)]
pub struct Piece {
    /// In `MarkedText::bytes`.
    range: Range<usize>,
    pub id: CharId,
    /// The last of its chain.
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
pub struct MarkedText {
    bytes: Vec<u8>,
    marks: Vec<Mark>,
    pieces: Vec<Piece>,
    /// The pieces that are present.
    current: Text,
}

/// The pieces that a save has not got to yet.
struct Rest(VecDeque<Piece>);

impl Rest {
    /// The pieces up to and with `len` bytes of those that count. The last is cut if need be.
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

impl MarkedText {
    /// Replays a log. All up to `start` counts as there from the beginning.
    pub fn new<'a>(log: impl Iterator<Item = (Save, &'a Entry)>, start: Revision) -> Result<Self, BadUpdate> {
        let mut log = log.peekable();
        let mut replay = Replay::new();
        while let Some((_, entry)) = log.next_if(|(save, _)| save.revision <= start) {
            replay.skip(entry)?;
        }
        let mut marked = Self::default();
        let beginning = Save { revision: Revision::NONE, owner: AgentId::ORIGINAL, is_mechanical: false };
        marked.add(beginning, Outcome { text: replay.text(), unmended: None });
        for (save, entry) in log {
            marked.note_removed_again(save, &entry.removed_again);
            marked.add(save, replay.read(entry)?);
        }
        Ok(marked)
    }
    pub fn current(&self) -> &Text {
        &self.current
    }

    pub fn pieces(&self) -> &[Piece] {
        &self.pieces
    }

    pub fn bytes_of(&self, piece: &Piece) -> &[u8] {
        &self.bytes[piece.range.clone()]
    }

    pub fn is_present(&self, piece: &Piece) -> bool {
        self.mark(piece.mark).inserts
    }

    pub fn mark(&self, id: MarkId) -> &Mark {
        &self.marks[id.0]
    }

    /// Oldest first.
    pub fn marks(&self) -> impl Iterator<Item = (MarkId, &Mark)> {
        (0..).map(MarkId).zip(&self.marks)
    }

    /// A mark and those before it, newest first.
    pub fn chain(&self, mark: MarkId) -> impl Iterator<Item = MarkId> {
        std::iter::successors(Some(mark), |&mark| self.mark(mark).previous)
    }

    /// Whether the pieces with these marks came and went together, as the letters of one word do.
    pub fn have_one_fate(&self, a: MarkId, b: MarkId) -> bool {
        let revisions = |mark| self.chain(mark).map(|mark| self.mark(mark).save.revision);
        revisions(a).eq(revisions(b))
    }

    pub fn saves(&self) -> impl Iterator<Item = Save> {
        self.marks.iter().flat_map(|mark| [mark.save].into_iter().chain(mark.twins.iter().copied()))
    }

    pub fn owners(&self) -> BTreeSet<AgentId> {
        self.saves().map(|save| save.owner).collect()
    }

    fn add(&mut self, save: Save, Outcome { text: after, unmended }: Outcome) {
        if let Some(unmended) = &unmended {
            self.note_twins(save, unmended, &after);
        }
        let first_new_mark = MarkId(self.marks.len());
        let mut rest = self.take_pieces();
        let mut done = 0;
        for edit in gaps(&self.current.align(&after), self.current.len(), after.len()) {
            self.keep(edit.old.start - done, &mut rest);
            self.replace(save, &edit, &after, &mut rest);
            done = edit.old.end;
        }
        self.pieces.extend(rest.0);
        if unmended.is_some() {
            self.note_doubles(first_new_mark);
        }
        self.current = after;
    }

    /// A save goes through the pieces, and puts each back once it is done with it.
    fn take_pieces(&mut self) -> Rest {
        Rest(std::mem::take(&mut self.pieces).into())
    }

    /// Passes over `len` bytes of the current text.
    fn keep(&mut self, len: usize, rest: &mut Rest) {
        let kept = rest.take(len, |piece| self.is_present(piece));
        self.pieces.extend(kept);
    }

    fn replace(&mut self, save: Save, edit: &Edit, after: &Text, rest: &mut Rest) {
        let is_inline = !are_whole_lines(&self.current, &edit.old) || !are_whole_lines(after, &edit.new);
        let plain = Mark::insertion(save, is_inline);

        // The zone is what the edit deletes, with all that was deleted there before.
        let mut zone = rest.take(edit.old.len(), |piece| self.is_present(piece));
        let replaced = zone.iter().filter(|piece| self.is_present(piece)).map(|piece| piece.mark).collect();
        let gone = rest.0.iter().take_while(|piece| !self.is_present(piece)).count();
        let gone: Vec<Piece> = rest.0.drain(..gone).collect();
        let above = if edit.old.is_empty() { self.above_insertion(&gone, is_inline) } else { &zone[..] };
        let bytes_above = above.iter().map(|piece| piece.range.len()).sum();
        zone.extend(gone);

        let between = self.pieces.last().zip(rest.0.front()).map(|(left, right)| [left.mark, right.mark]);
        let insertion = self.push(Mark { replaced, between, ..plain.clone() });
        let deletion = Mark { inserts: false, successor: Some(insertion), ..plain.clone() };
        let new = after.slice(edit.new.clone());
        let returning = self.buried_in(&zone).align(&new);

        // Text that returns to where it was is the same piece again, with a longer chain.
        let mut zone = Rest(zone.into());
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
        self.delete(zone.0.into(), &deletion);
    }

    /// Which of the deleted pieces at the place of an insertion go above it. New lines stay above
    /// what was once cut from the start of the next line.
    fn above_insertion<'a>(&self, gone: &'a [Piece], is_inline: bool) -> &'a [Piece] {
        if is_inline {
            return gone;
        }
        let last_line_end = gone.iter().rposition(|piece| self.bytes_of(piece).ends_with(b"\n"));
        &gone[..last_line_end.map_or(0, |last| last + 1)]
    }

    /// The text of those pieces that are not present.
    fn buried_in(&self, pieces: &[Piece]) -> Text {
        let mut buried = Text::default();
        for piece in pieces.iter().filter(|piece| !self.is_present(piece)) {
            buried.push(self.bytes_of(piece), piece.id);
        }
        buried
    }

    fn push(&mut self, mark: Mark) -> MarkId {
        self.marks.push(mark);
        MarkId(self.marks.len() - 1)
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
        if mark.save.is_mechanical
            && last.save.is_mechanical
            && let Some(earlier) = last.previous
        {
            mark.save.owner = self.mark(earlier).save.owner;
        }
        let mark = self.push(mark);
        self.pieces.push(Piece { mark, ..piece });
    }

    /// Finds the lines that a save inserted and the mender removed again, because they were there.
    fn note_twins(&mut self, save: Save, unmended: &Text, after: &Text) {
        let exchanged = count_lines(unmended);
        let left = count_lines(after);
        let is_twin = |line: &[u8]| left.get(line).is_some_and(|left| exchanged.get(line) > Some(left));
        let lines = Pieces::lines(self.current.bytes());
        let twins: Vec<_> =
            (0..lines.len()).filter(|&n| is_twin(lines.items[n])).map(|n| lines.range(n)).collect();

        let mut rest = self.take_pieces();
        let mut done = 0;
        for line in twins {
            self.keep(line.start - done, &mut rest);
            for mut piece in rest.take(line.len(), |piece| self.is_present(piece)) {
                if self.is_present(&piece) {
                    self.add_twin(&mut piece, save);
                }
                self.pieces.push(piece);
            }
            done = line.end;
        }
        self.pieces.extend(rest.0);
    }

    /// Finds the deleted pieces that a stale save deleted too.
    fn note_removed_again(&mut self, save: Save, ids: &[Range<CharId>]) {
        if ids.is_empty() {
            return;
        }
        let ids = IdSet::new(ids.iter().cloned());
        let mut rest = self.take_pieces();
        while let Some(next) = rest.0.front() {
            let (is_among, len) = ids.leading(next.id..next.end_id());
            for mut piece in rest.take(len, |_| true) {
                if is_among && !self.is_present(&piece) {
                    self.add_twin(&mut piece, save);
                }
                self.pieces.push(piece);
            }
        }
    }

    /// Other pieces may share the mark, so this one gets a copy.
    fn add_twin(&mut self, piece: &mut Piece, save: Save) {
        let mut mark = self.mark(piece.mark).clone();
        mark.twins.push(save);
        piece.mark = self.push(mark);
    }

    /// The two versions of a line that an overlap doubled have ids in common.
    fn note_doubles(&mut self, first_new_mark: MarkId) {
        let present = self.pieces.iter_mut().filter(|piece| self.marks[piece.mark.0].inserts);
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

fn are_whole_lines(text: &Text, range: &Range<usize>) -> bool {
    starts_line(text.bytes(), range.start)
        && (range.end == text.len() || starts_line(text.bytes(), range.end))
}

/// How often each line with words occurs.
fn count_lines(text: &Text) -> HashMap<&[u8], usize> {
    let mut counts = HashMap::default();
    for line in Pieces::lines(text.bytes()).items.into_iter().filter(|line| has_word(line)) {
        *counts.entry(line).or_default() += 1;
    }
    counts
}
