//! A save goes through the pieces in order, and puts each back once it is done with it.

use std::collections::VecDeque;

use super::{MarkedText, Piece};

/// The pieces that a save has not got to yet.
pub struct Rest(VecDeque<Piece>);

impl Rest {
    pub fn of(pieces: Vec<Piece>) -> Self {
        Self(pieces.into())
    }

    pub fn iter(&self) -> impl Iterator<Item = &Piece> {
        self.0.iter()
    }

    /// The pieces up to and with `len` bytes of those that count. The last is cut if need be.
    pub fn take(&mut self, mut len: usize, counts: impl Fn(&Piece) -> bool) -> Vec<Piece> {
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

    pub fn take_while(&mut self, test: impl Fn(&Piece) -> bool) -> Vec<Piece> {
        let count = self.0.iter().take_while(|piece| test(piece)).count();
        self.0.drain(..count).collect()
    }

    pub fn take_all(self) -> Vec<Piece> {
        self.0.into()
    }
}

impl MarkedText {
    pub(super) fn take_pieces(&mut self) -> Rest {
        Rest::of(std::mem::take(&mut self.pieces))
    }

    /// Passes over `len` bytes of the current text.
    pub(super) fn keep(&mut self, len: usize, rest: &mut Rest) {
        let kept = rest.take(len, |piece| self.is_present(piece));
        self.pieces.extend(kept);
    }
}
