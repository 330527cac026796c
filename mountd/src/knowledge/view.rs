//! The texts that agents know.

use crate::agent::AgentId;
use crate::clock::Moment;
use crate::merge::{Text, Version};
use crate::numbers::Revision;

/// A text that somebody knows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum View {
    /// A version of the file.
    At(Revision),
    /// A version with later edits, which never stood in the file like this. Or a copy of a version
    /// that `gc` has dropped.
    Own(Version),
}

impl View {
    /// The last version of which it has everything.
    pub fn revision(&self) -> Revision {
        match self {
            Self::At(revision) => *revision,
            Self::Own(version) => version.revision,
        }
    }
}

/// An agent's last look at a file, plus its own edits since.
#[derive(Clone, Debug)]
pub struct Seen {
    pub looked: Moment,
    pub view: View,
}

/// Whether `head` has text by a teammate of `agent` that `known` lacks. An agent's own git can bring
/// such text into a file that no teammate has saved since the agent looked.
pub fn lacks_teammates_text(known: &Text, head: &Text, agent: AgentId) -> bool {
    let mut unknown = head.missing_from(known).into_iter().flat_map(|range| head.runs(range));
    unknown.any(|run| run.id.author.is_teammate_of(agent))
}
