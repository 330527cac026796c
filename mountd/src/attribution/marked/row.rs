//! Pieces in order. A save goes through them, and puts each back once it is done with it.
//!
//! Deleted pieces grow in number with every save. So neighbours of one presence lie in one run,
//! which is passed over in one step.

use std::collections::VecDeque;

use super::{MarkedText, Piece};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Presence {
    Present,
    Gone,
}

/// Never empty.
struct Run {
    presence: Presence,
    pieces: VecDeque<Piece>,
    len: usize,
}

impl Run {
    /// Takes the bytes from `at` on, which lies inside. It goes through the shorter of the two parts.
    fn split_off(&mut self, at: usize) -> Self {
        let mut short = VecDeque::new();
        let tail_len = self.len - at;
        let mut wanted = at.min(tail_len);
        if at <= tail_len {
            while wanted > 0
                && let Some(mut piece) = self.pieces.pop_front()
            {
                if piece.range.len() > wanted {
                    self.pieces.push_front(piece.split_off(wanted));
                }
                wanted -= piece.range.len();
                short.push_back(piece);
            }
            std::mem::swap(&mut self.pieces, &mut short);
        } else {
            while wanted > 0
                && let Some(mut piece) = self.pieces.pop_back()
            {
                if piece.range.len() > wanted {
                    let end = piece.split_off(piece.range.len() - wanted);
                    self.pieces.push_back(std::mem::replace(&mut piece, end));
                }
                wanted -= piece.range.len();
                short.push_front(piece);
            }
        }
        self.len = at;
        Self { presence: self.presence, pieces: short, len: tail_len }
    }

    fn join(&mut self, mut next: Self) {
        self.len += next.len;
        if next.pieces.len() <= self.pieces.len() {
            self.pieces.extend(next.pieces);
            return;
        }
        while let Some(piece) = self.pieces.pop_back() {
            next.pieces.push_front(piece);
        }
        self.pieces = next.pieces;
    }
}

#[derive(Default)]
pub struct Row(VecDeque<Run>);

impl Row {
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &Piece> {
        self.0.iter().flat_map(|run| &run.pieces)
    }

    pub fn only(&self, presence: Presence) -> impl DoubleEndedIterator<Item = &Piece> {
        self.0.iter().filter(move |run| run.presence == presence).flat_map(|run| &run.pieces)
    }

    /// No piece may change its length or its presence.
    pub fn only_mut(&mut self, presence: Presence) -> impl Iterator<Item = &mut Piece> {
        self.0.iter_mut().filter(move |run| run.presence == presence).flat_map(|run| &mut run.pieces)
    }

    /// In bytes.
    pub fn len(&self) -> usize {
        self.0.iter().map(|run| run.len).sum()
    }

    pub fn push(&mut self, piece: Piece, presence: Presence) {
        self.push_run(Run { presence, len: piece.range.len(), pieces: [piece].into() });
    }

    fn push_run(&mut self, run: Run) {
        match self.0.back_mut() {
            Some(last) if last.presence == run.presence => last.join(run),
            _ => self.0.push_back(run),
        }
    }

    pub fn append(&mut self, other: Self) {
        for run in other.0 {
            self.push_run(run);
        }
    }

    /// Appends `other`. Its pieces of the `toggled` kinds pass through `change`, and get the opposite presence.
    pub fn append_toggled(
        &mut self,
        other: Self,
        toggled: &[Presence],
        mut change: impl FnMut(&mut Piece, Presence),
    ) {
        for mut run in other.0 {
            if toggled.contains(&run.presence) {
                run.pieces.iter_mut().for_each(|piece| change(piece, run.presence));
                run.presence =
                    if run.presence == Presence::Gone { Presence::Present } else { Presence::Gone };
            }
            self.push_run(run);
        }
    }

    /// The pieces up to and with `len` bytes of those that count. The last is cut if need be.
    pub fn take(&mut self, mut len: usize, counted: &[Presence]) -> Self {
        let mut taken = Self::default();
        while len > 0
            && let Some(mut run) = self.0.pop_front()
        {
            if counted.contains(&run.presence) {
                if run.len > len {
                    self.0.push_front(run.split_off(len));
                }
                len -= run.len;
            }
            taken.0.push_back(run);
        }
        taken
    }

    /// The deleted pieces with which it begins.
    pub fn take_gone(&mut self) -> Self {
        Self(self.0.pop_front_if(|run| run.presence == Presence::Gone).into_iter().collect())
    }
}

impl Piece {
    fn split_off(&mut self, at: usize) -> Self {
        let cut = self.range.start + at;
        let end = Self { range: cut..self.range.end, id: self.id.plus(at), ..*self };
        self.range.end = cut;
        end
    }
}

impl MarkedText {
    /// Passes over `len` bytes of the current text.
    pub(super) fn keep(&mut self, len: usize, rest: &mut Row) {
        self.pieces.append(rest.take(len, &[Presence::Present]));
    }
}
