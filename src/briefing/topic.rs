//! Which events about a file concern an agent, and the sentence for each.

use mountd::AgentName;

use super::conflict::{conflict_news, resolution_news};
use crate::event::{Event, Kind, Reason, Seq, removal_command};
use crate::path::RoomPath;
use crate::text::listed;

/// What can happen to a file, the most urgent first. Each conflict is told, and of any other
/// topic only the latest event.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Topic {
    Broken,
    Overlap,
    Resolved,
    Overwrite,
    /// A merge against what the writer may have meant. A later, plain merge must not hide it.
    Kept,
    Merged,
    /// For the teammate, as the writer hears of it with its merge.
    LockFile,
    Trespass,
    Changed,
    Renamed,
    Expired,
}

impl Topic {
    pub fn is_conflict(self) -> bool {
        matches!(self, Self::Broken | Self::Overlap)
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::Broken => "not merged as saved (see room_state)",
            Self::Overlap => "overlaps in (see room_state)",
            Self::Resolved => "conflicts settled in",
            Self::Overwrite => "text removed from",
            Self::Kept => "teammates' changes kept in",
            Self::Merged => "merged",
            Self::LockFile => "lock files to regenerate for",
            Self::Trespass => "written despite a claim",
            Self::Changed => "changed by teammates",
            Self::Renamed => "renamed",
            Self::Expired => "expired",
        }
    }
}

/// What the event is to `me`, whose launch began at `joined`.
pub fn topic(event: &Event, me: &AgentName, joined: Seq) -> Option<Topic> {
    let Event { seq, agent, kind, .. } = event;
    let is_mine = agent == me;
    Some(match kind {
        Kind::BrokenMerge { .. } if event.parties().contains(me) => Topic::Broken,
        Kind::Overlap { .. } if event.parties().contains(me) => Topic::Overlap,
        Kind::Resolve { between, .. } if !is_mine && between.contains(me) => Topic::Resolved,
        // What git took is told as a loss, if it is still missing.
        Kind::Overwrite { author, git: None, .. } if is_mine || author == me => Topic::Overwrite,
        Kind::Merge { kept_against, .. } if is_mine && !kept_against.is_empty() => Topic::Kept,
        Kind::Merge { .. } if is_mine => Topic::Merged,
        Kind::Merge { with, regenerate: Some(_), .. } if with.contains(me) => Topic::LockFile,
        Kind::Violation { holder: Some(holder) } if is_mine || holder == me => Topic::Trespass,
        Kind::Write | Kind::Delete if !is_mine && *seq > joined => Topic::Changed,
        Kind::Rename { .. } if !is_mine && *seq > joined => Topic::Renamed,
        Kind::Release { reason: Reason::Expired } if is_mine => Topic::Expired,
        _ => return None,
    })
}

pub fn sentence(event: &Event, path: &RoomPath, me: &AgentName) -> String {
    let Event { agent, kind, .. } = event;
    let detail = kind.detail();
    let advice = regenerating_advice(kind);
    match kind {
        Kind::BrokenMerge { .. } | Kind::Overlap { .. } => conflict_news(event, path, me),
        Kind::Resolve { .. } => resolution_news(event, path, me).unwrap_or_default(),
        Kind::Overwrite { .. } if agent == me => format!("Your change of {path} {detail}."),
        Kind::Overwrite { restore, .. } => {
            format!(
                "{agent} changed or removed text that you wrote in {path}. `{restore}` takes that change back."
            )
        }
        Kind::Merge { .. } if agent != me => {
            format!("{agent}'s save of {path} was merged with yours.{advice}")
        }
        Kind::Merge { kept_against, base: Some(base), .. }
            if kept_against.iter().any(|other| other != me) =>
        {
            format!(
                "Your save of {path} succeeded, but lacked changes by {}, and those were kept. If you meant to remove \
             them, read the file and then save it again without them, or run `{}`.{advice}",
                listed(kept_against, 5),
                removal_command(
                    &Vec::from_iter(kept_against.iter().filter(|other| *other != me).cloned()),
                    *base,
                    path
                )
            )
        }
        Kind::Merge { with, .. } if with.contains(me) => format!(
            "Saves of {path} by you and your subagents were merged. Read it before you remove anything.{advice}"
        ),
        Kind::Merge { kept_against, .. } if !kept_against.is_empty() => format!(
            "Your save of {path} succeeded, but lacked changes by {}, and those were kept. If you meant to remove \
             them, read the file and then save it again without them.{advice}",
            listed(kept_against, 5)
        ),
        Kind::Merge { .. } => format!(
            "Your save of {path} succeeded and was merged {detail}. Read it before you remove anything.{advice}"
        ),
        Kind::Violation { .. } if agent == me => format!("You changed {path}, which is {detail}."),
        Kind::Violation { .. } => format!("{agent} changed {path}, which you have claimed."),
        Kind::Rename { .. } => format!("{agent} renamed {path} {detail}."),
        Kind::Release { .. } => format!("Your claim of {path} has expired."),
        Kind::Delete => format!("{agent} deleted {path}."),
        _ => format!("{agent} has changed {path} since you read it. Read it before you remove anything."),
    }
}

fn regenerating_advice(kind: &Kind) -> String {
    let Kind::Merge { regenerate: Some(command), .. } = kind else { return String::new() };
    format!(" If both changed dependencies, run `{command}` in its folder, so that the lock file fits.")
}
