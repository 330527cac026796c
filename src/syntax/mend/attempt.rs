//! A rearrangement of a text that is yet to be tried.

use std::ops::Range;

use mountd::grammar::Piece;

use crate::syntax::lines;
use crate::syntax::parsed::Parsed;

/// Puts pieces in the place of a range.
pub struct Splice {
    range: Range<usize>,
    pieces: Vec<Piece>,
}

impl Splice {
    pub fn remove(range: Range<usize>) -> Self {
        Self { range, pieces: Vec::new() }
    }

    pub fn insert(at: usize, pieces: Vec<Piece>) -> Self {
        Self { range: at..at, pieces }
    }

    pub fn comma(at: usize) -> Self {
        Self::insert(at, vec![Piece::Marks(",".into())])
    }
}

pub struct Attempt {
    /// In order, and apart.
    splices: Vec<Splice>,
    /// The error that it is meant to end.
    error: Option<usize>,
}

impl Attempt {
    /// `None` if two splices overlap.
    pub fn new(mut splices: Vec<Splice>) -> Option<Self> {
        splices.sort_by_key(|splice| (splice.range.start, splice.range.end));
        if splices.windows(2).any(|pair| pair[0].range.end > pair[1].range.start) {
            return None;
        }
        Some(Self { splices, error: None })
    }

    /// Of a splice that adds or removes no line.
    pub fn against_error(error: usize, splice: Splice) -> Self {
        Self { splices: vec![splice], error: Some(error) }
    }

    /// The whole file, by the offsets of the file.
    pub fn pieces(&self, parsed: &Parsed) -> Vec<Piece> {
        let mut pieces = Vec::new();
        let mut done = 0;
        for splice in &self.splices {
            pieces.push(Piece::Copy(done..parsed.in_file(splice.range.start)));
            pieces.extend(splice.pieces.iter().map(|piece| match piece {
                Piece::Copy(range) => Piece::Copy(parsed.in_file(range.start)..parsed.in_file(range.end)),
                Piece::Marks(_) => piece.clone(),
            }));
            done = parsed.in_file(splice.range.end);
        }
        pieces.push(Piece::Copy(done..parsed.file().len()));
        pieces.retain(|piece| !matches!(piece, Piece::Copy(range) if range.is_empty()));
        pieces
    }

    pub fn text(&self, parsed: &Parsed) -> Vec<u8> {
        let mut text = Vec::with_capacity(parsed.file().len());
        for piece in self.pieces(parsed) {
            match piece {
                Piece::Copy(range) => text.extend(&parsed.file()[range]),
                Piece::Marks(marks) => text.extend(marks.as_bytes()),
            }
        }
        text
    }

    /// Whether it has made no new error, and ended the one that it was meant to.
    pub fn has_helped(&self, before: &Parsed, after: &Parsed) -> bool {
        let errors = &after.outline().errors;
        let Some(error) = self.error else { return errors.len() <= before.outline().errors.len() };
        let line = lines::number(before.text(), error);
        // One further down is for the next attempt.
        errors.first().is_none_or(|&next| lines::number(after.text(), next) > line + 1)
    }
}
