//! Lines on which the two sides of a save disagreed, and what became of them.

use std::ops::Range;

use super::edit::shifted;
use super::grammar::Fault;
use super::text::Text;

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

    /// For a text that has `by` more bytes before these lines.
    pub fn shifted(self, by: usize) -> Self {
        let standing = match self.standing {
            Standing::Earlier { comment } => {
                Standing::Earlier { comment: comment.map(|comment| shifted(&comment, by)) }
            }
            other => other,
        };
        Self { range: shifted(&self.range, by), standing, ..self }
    }
}
