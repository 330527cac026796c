//! Keeps the blank lines that set a unit apart with that unit.
//!
//! A diff is free to give a new unit the blank lines above it or those below. If it gives it a
//! neighbour's, each of the two comes out with too many or too few once they are taken apart.

use std::cell::LazyCell;
use std::ops::Range;

use super::MarkedText;
use super::row::Presence;
use crate::merge::{Edit, adds_lines, is_blank, next_line_start, removes_lines, split_lines};

/// On which side inserted lines brought their blank ones.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Spacing {
    Above,
    Below,
}

impl Spacing {
    pub fn of(lines: &[u8]) -> Option<Self> {
        if is_blank(lines) {
            None
        } else if split_lines(lines).next().is_some_and(is_blank) {
            Some(Self::Above)
        } else if split_lines(lines).next_back().is_some_and(is_blank) {
            Some(Self::Below)
        } else {
            None
        }
    }
}

impl MarkedText {
    /// The edits from the current text to `new`, moved over blank lines so that they part none from its unit.
    pub(super) fn with_own_spacing(&self, edits: &[Edit], new: &[u8]) -> Vec<Edit> {
        let old = self.current.bytes();
        let spacings = LazyCell::new(|| self.spacings());
        let is_at = |spacing: Spacing, at: usize| {
            spacings[spacings.partition_point(|&(end, _)| end <= at)].1 == Some(spacing)
        };
        let mut placed: Vec<Edit> = Vec::new();
        for (index, edit) in edits.iter().enumerate() {
            let removes = removes_lines(edit, old, new);
            let lines = if removes { &old[edit.old.clone()] } else { &new[edit.new.clone()] };
            if is_blank(lines) || !(removes || adds_lines(edit, old, new)) {
                placed.push(edit.clone());
                continue;
            }
            let Range { start, end } = edit.old;
            // The last edit may have ended in the middle of a line.
            let floor = placed.last().map_or(0, |last| next_line_start(old, last.old.end).min(start));
            let ceiling = edits.get(index + 1).map_or(old.len(), |next| next.old.start);
            let up = equal_blanks(split_lines(&old[floor..start]).rev(), split_lines(lines).rev());
            let down = equal_blanks(split_lines(&old[end..ceiling]), split_lines(lines));
            if up > 0 && (is_at(Spacing::Above, start - 1) || is_at(Spacing::Above, end - 1)) {
                placed.push(Edit { old: start - up..end - up, new: edit.new.start - up..edit.new.end - up });
            } else if down > 0 && (is_at(Spacing::Below, end) || is_at(Spacing::Below, start)) {
                placed.push(edit.shifted(down, down));
            } else {
                placed.push(edit.clone());
            }
        }
        placed
    }

    /// For each present piece, where it ends in the current text and how its insertion was spaced.
    fn spacings(&self) -> Vec<(usize, Option<Spacing>)> {
        let mut spacings = Vec::new();
        let mut end = 0;
        for piece in self.pieces.only(Presence::Present) {
            end += piece.range.len();
            spacings.push((end, self.origin(piece.mark).spacing));
        }
        spacings
    }
}

/// How many bytes there are in the blank lines with which both begin.
fn equal_blanks<'a>(a: impl Iterator<Item = &'a [u8]>, b: impl Iterator<Item = &'a [u8]>) -> usize {
    a.zip(b).take_while(|(a, b)| a == b && is_blank(a)).map(|(line, _)| line.len()).sum()
}
