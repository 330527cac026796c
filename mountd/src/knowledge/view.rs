//! The texts that agents know.

use crate::clock::Moment;
use crate::merge::Version;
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
