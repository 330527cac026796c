//! A text from which a save starts, and what the save comes to.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use super::collision::Collision;
use super::edit::{Edit, Match, unmatched};
use super::log::Entry;
use super::text::Text;
use crate::agent::AgentId;
use crate::numbers::Revision;

/// A text from which a save can start.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Version {
    /// The text has all that the document's log did up to here, and perhaps an agent's own later edits.
    pub revision: Revision,
    pub text: Arc<Text>,
}

/// The outcome of a save.
pub struct Saved {
    pub entry: Entry,
    pub writer: AgentId,
    pub base: Version,
    /// The text as the writer saved it, and the edits that led there from the base.
    pub written: Arc<Text>,
    pub script: Vec<Edit>,
    /// The shared text before and after.
    pub before: Arc<Text>,
    pub after: Arc<Text>,
    /// Where the bytes of `before` are in `after`.
    pub kept: Vec<Match>,
    /// In `after`, in order.
    pub collisions: Vec<Collision>,
    /// Those who, unknown to the writer, had also written some of its own text that it has removed.
    pub seconders: BTreeSet<AgentId>,
}

impl Saved {
    /// Whether the writer had not seen all that the file held.
    pub fn was_stale(&self) -> bool {
        self.base.text.bytes() != self.before.bytes()
    }

    /// The ranges of the earlier shared text that are nowhere in the new one.
    pub fn lost(&self) -> Vec<Range<usize>> {
        unmatched(&self.kept, self.before.len())
    }
}
