//! Which events about a file concern an agent, and the sentence for each.

use mountd::AgentName;

use crate::event::{Event, Kind, Reason, Seq};
use crate::path::RoomPath;
use crate::text::listed;

/// What can happen to a file, the most urgent first. Of each, only the latest is told.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Topic {
    Broken,
    Overlap,
    Overwrite,
    /// A merge against what the writer may have meant. A later, plain merge must not hide it.
    Kept,
    Merged,
    Trespass,
    Changed,
    Renamed,
    Expired,
}

impl Topic {
    pub fn title(self) -> &'static str {
        match self {
            Self::Broken => "broken by a merge",
            Self::Overlap => "overlaps in",
            Self::Overwrite => "text removed from",
            Self::Kept => "teammates' changes kept in",
            Self::Merged => "merged",
            Self::Trespass => "written despite a claim",
            Self::Changed => "changed by teammates",
            Self::Renamed => "renamed",
            Self::Expired => "expired",
        }
    }
}

/// What the event is to `me`, whose launch began at `joined`.
pub fn topic(Event { seq, agent, kind, .. }: &Event, me: &AgentName, joined: Seq) -> Option<Topic> {
    let is_mine = agent == me;
    Some(match kind {
        Kind::BrokenMerge { with, .. } if is_mine || with.contains(me) => Topic::Broken,
        Kind::Overlap { with, .. } if is_mine || with.contains(me) => Topic::Overlap,
        Kind::Overwrite { author, .. } if is_mine || author == me => Topic::Overwrite,
        Kind::Merge { kept_against, .. } if is_mine && !kept_against.is_empty() => Topic::Kept,
        Kind::Merge { .. } if is_mine => Topic::Merged,
        Kind::Violation { holder: Some(holder) } if is_mine || holder == me => Topic::Trespass,
        Kind::Write | Kind::Delete if !is_mine && *seq > joined => Topic::Changed,
        Kind::Rename { .. } if !is_mine && *seq > joined => Topic::Renamed,
        Kind::Release { reason: Reason::Expired } if is_mine => Topic::Expired,
        _ => return None,
    })
}

pub fn sentence(Event { agent, kind, .. }: &Event, path: &RoomPath) -> String {
    let detail = kind.detail();
    match kind {
        Kind::BrokenMerge { .. } => {
            format!("Broken merge in {agent}'s save of {path}: {detail}. Read the file and repair it.")
        }
        Kind::Overlap { .. } => {
            format!("Overlap in {agent}'s save of {path}, {detail}. Read the file and repair it.")
        }
        Kind::Overwrite { .. } => format!("{agent}'s change of {path} {detail}."),
        Kind::Merge { kept_against, .. } if !kept_against.is_empty() => format!(
            "Your save of {path} succeeded, but lacked changes by {}, and those were kept. If you meant to remove \
             them, read the file and then save it again without them.",
            listed(kept_against, 5)
        ),
        Kind::Merge { .. } => format!(
            "Your save of {path} succeeded and was merged {detail}. Read it before you remove anything."
        ),
        Kind::Violation { .. } => format!("{agent} changed {path}, which is {detail}."),
        Kind::Rename { .. } => format!("{agent} renamed {path} {detail}."),
        Kind::Release { .. } => format!("Your claim of {path} has expired."),
        Kind::Delete => format!("{agent} deleted {path}."),
        _ => format!("{agent} has changed {path} since you read it. Read it before you remove anything."),
    }
}
