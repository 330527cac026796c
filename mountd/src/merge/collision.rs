//! Lines on which the two sides of a save disagreed, and what became of them.

use std::cell::LazyCell;
use std::ops::Range;

use super::edit::{Edit, shifted};
use super::grammar::Fault;
use super::lines::{end_of_lines, line_start};
use super::side::Whose;
use super::text::{Splice, Text};

/// Nobody decides more one by one, and each later save looks for all that are open. More count as one of the whole file.
pub const MOST_COLLISIONS: usize = 200;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Collision {
    /// The whole lines that are in force. It is empty where the earlier version has no lines.
    pub range: Range<usize>,
    pub standing: Standing,
    pub versions: Versions,
    /// What the check found in the merge, if that is why. Otherwise the edits overlapped.
    pub fault: Option<Fault>,
}

/// What is in force.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Standing {
    /// Both versions, as lines.
    Both,
    /// The version of the side that did not delete these lines.
    Edited,
    /// The earlier version. The later one is in the `comment`, where the format has any.
    Earlier { comment: Option<Range<usize>> },
    /// Both moved these lines, and they stand where the earlier side put them.
    EarlierPlace,
}

/// The same whole lines as the writer's base had them, as the file had them, and as they were saved.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Versions {
    pub base: Text,
    pub earlier: Text,
    pub later: Text,
}

impl Collision {
    pub fn overlap(range: Range<usize>, standing: Standing, versions: Versions) -> Self {
        Self { range, standing, versions, fault: None }
    }

    pub fn is_set_aside(&self) -> bool {
        matches!(self.standing, Standing::Earlier { .. })
    }

    /// For a text that has `by` more bytes before these lines.
    pub fn shifted(self, by: usize) -> Self {
        self.moved(|range| shifted(range, by))
    }

    fn moved(mut self, carry: impl Fn(&Range<usize>) -> Range<usize>) -> Self {
        self.range = carry(&self.range);
        if let Standing::Earlier { comment: Some(comment) } = &mut self.standing {
            *comment = carry(comment);
        }
        self
    }
}

impl Versions {
    /// For lines that the base lacks and only one side has.
    pub fn of_one_side(whose: Whose, lines: Text) -> Self {
        match whose {
            Whose::Theirs => Self { earlier: lines, ..Self::default() },
            Whose::Mine => Self { later: lines, ..Self::default() },
        }
    }
}

/// A merged text, and the places in it where the sides collided, in order.
#[derive(Clone, Debug, Default)]
pub struct Woven {
    pub text: Text,
    pub collisions: Vec<Collision>,
}

impl Woven {
    pub fn plain(text: Text) -> Self {
        Self { text, collisions: Vec::new() }
    }

    /// One after the other, as an overlap.
    pub fn both_versions(versions: Versions) -> Self {
        let mut text = versions.earlier.clone();
        text.append(&versions.later);
        Self { collisions: vec![Collision::overlap(text.whole(), Standing::Both, versions)], text }
    }

    pub fn append(&mut self, other: Self) {
        let start = self.text.len();
        self.text.append(&other.text);
        self.collisions.extend(other.collisions.into_iter().map(|collision| collision.shifted(start)));
    }

    /// Reports an overlap at the place of each of some lines, unless one there tells of them already.
    pub fn report(&mut self, overlaps: impl IntoIterator<Item = (Text, Standing, Versions)>) {
        let index = LazyCell::new(|| self.text.index());
        for (lines, standing, versions) in overlaps {
            if self.collisions.len() > MOST_COLLISIONS {
                return;
            }
            let found = index.hull_of(&lines).unwrap_or(self.text.whole());
            let range =
                line_start(self.text.bytes(), found.start)..end_of_lines(self.text.bytes(), found.end);
            let next = self.collisions.partition_point(|collision| collision.range.end <= range.start);
            if self.collisions.get(next).is_none_or(|collision| range.end <= collision.range.start) {
                self.collisions.insert(next, Collision::overlap(range, standing, versions));
            }
        }
    }

    /// With a text that holds the same lines in another order.
    pub fn rearranged(self, text: Text) -> Self {
        let mut woven = Self::plain(text);
        woven.report(
            self.collisions.into_iter().map(|old| (self.text.slice(old.range), old.standing, old.versions)),
        );
        woven
    }

    /// With each of the ordered, disjoint ranges replaced.
    pub fn spliced(self, splices: Vec<Splice>) -> Self {
        let mut edits: Vec<Edit> = Vec::new();
        for (range, text) in &splices {
            let start = edits.last().map_or(range.start, |last| last.new.end + range.start - last.old.end);
            edits.push(Edit { old: range.clone(), new: start..start + text.len() });
        }
        let carried = |at: usize, passed: usize| {
            let moved = edits[..passed].last().map_or(at, |last| last.new.end + at - last.old.end);
            edits.get(passed).map_or(moved, |next| moved.min(next.new.end))
        };
        // What is inserted right at the edge of some lines is no part of them.
        let carry = |range: &Range<usize>| {
            let end = carried(
                range.end,
                edits.partition_point(|edit| edit.old.end <= range.end && edit.old.start < range.end),
            );
            let start = carried(range.start, edits.partition_point(|edit| edit.old.end <= range.start));
            start.min(end)..end
        };
        let collisions = self.collisions.into_iter().map(|collision| collision.moved(carry)).collect();
        Self { text: self.text.spliced(splices), collisions }
    }
}
