//! What the filesystem tells whoever listens.

use std::path::PathBuf;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use crate::agent::AgentName;

/// Sent in the order in which things happened. The filesystem never waits for the receiver.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Notice {
    /// An agent's first process has started.
    Joined(AgentName),
    /// An agent's last process has ended.
    Left(AgentName),
    /// A file was saved, deleted or renamed.
    Changed(Change),
    /// The save that was just announced was a merge. This notice is not repeated after a crash.
    Merged(Merge),
    /// git's `HEAD` was written through the mount, so the project may be on another branch.
    HeadMoved {
        /// Who did it.
        agent: AgentName,
        /// With which command.
        git: Option<String>,
    },
}

/// The texts of a merge.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Merge {
    /// The save.
    pub change: Change,
    /// The file before the save, and the text that was saved.
    pub sides: [Vec<u8>; 2],
    /// The file after the save.
    pub merged: Vec<u8>,
    /// A parser has found it whole. Otherwise there is none for it, or that ran out of time.
    pub has_passed_check: bool,
}

/// One entry of the history.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Change {
    /// Counts from 1, so that a listener can catch up after a crash.
    pub number: u64,
    /// When it happened.
    pub time: SystemTime,
    /// Who did it.
    pub agent: AgentName,
    /// Relative to the project folder.
    pub path: PathBuf,
    /// What was done.
    pub action: Action,
    /// What it meant for teammates' work.
    pub findings: Findings,
    /// Where a rename led. For a save, where a teammate had moved the file.
    pub new_path: Option<PathBuf>,
}

/// What a [`Change`] did to its path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Action {
    /// Saved or created a file.
    Write,
    /// Deleted a file.
    Delete,
    /// Renamed a file or a folder.
    Rename,
}

/// How a change met the work of others.
// Stored as JSON in `files.db`: a field may be added, but never renamed.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Findings {
    /// The teammates whose changes the writer had not seen, and which were kept.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub merged_with: Vec<AgentName>,
    /// The teammates whose changes were kept although the writer had read them, and may have meant
    /// to remove them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub kept_against: Vec<AgentName>,
    /// The first places where both changed the same thing.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub overlaps: Vec<Overlap>,
    /// The first places that were set aside because the merge would have broken the file.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub broken: Vec<Overlap>,
    /// The teammates whose recent text was removed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub overwritten: Vec<AgentName>,
    /// The teammate who had deleted or renamed the file that was saved.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub removed_by: Option<AgentName>,
    /// The git command that made the change.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub git: Option<String>,
    /// Settling a conflict made this save, in the name of the text's author.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_resolution: bool,
}

/// Lines that two agents changed in ways that do not combine.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Overlap {
    /// The first of them, counted from 1.
    pub line: usize,
    /// Their start, decoded as UTF-8.
    pub text: String,
    /// Both versions are in the file, the later one perhaps as a comment.
    pub doubled: bool,
    /// `None`, with the fields below, in what was stored before versions were set aside.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub in_force: Option<InForce>,
    /// Who wrote the earlier version.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub earlier_by: Vec<AgentName>,
    /// The version that the file had or, of a long one, a part. It is empty for a deletion.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub earlier: String,
    /// Likewise for the version that was saved.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub later: String,
    /// Where the comment with the later version begins.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub comment_line: Option<usize>,
    /// The name that the merge would have defined twice.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub duplicate: Option<String>,
}

/// Which version of some lines counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum InForce {
    /// The one that the file had.
    Earlier,
    /// The one that was saved.
    Later,
    /// Both, as lines.
    Both,
}

/// A new file, a delete or a rename that may yet turn out to be one step of a save.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct StepUnderWay {
    pub agent: AgentName,
    pub action: Action,
    pub path: PathBuf,
    pub new_path: Option<PathBuf>,
}
