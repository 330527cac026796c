//! Questions about the history by agent, and their answers.

use mountd::{AgentName, Content};
use serde::{Deserialize, Serialize};

use super::commits::CommitQuestion;
use crate::event::Seq;
use crate::path::RoomPath;

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Question {
    Blame {
        path: RoomPath,
    },
    Story {
        save: Seq,
    },
    Diff {
        since: Seq,
        agents: Vec<AgentName>,
        scope: RoomPath,
        #[serde(default)]
        only_kept: bool,
    },
    Forgotten {
        since: Seq,
        agents: Vec<AgentName>,
        scope: RoomPath,
    },
    Restore {
        path: RoomPath,
        at: Seq,
    },
    UndoEvent {
        seq: Seq,
        scope: RoomPath,
    },
    Lost {
        seq: Seq,
        scope: RoomPath,
    },
    UndoAgent {
        agent: AgentName,
        scope: RoomPath,
        #[serde(default)]
        since: Seq,
    },
    HasEdits {
        path: RoomPath,
        committed: Vec<u8>,
        agent: AgentName,
        since: Seq,
    },
    /// Is refused for a path that the room has never had.
    Known {
        path: RoomPath,
    },
    IsPlainFolder {
        path: RoomPath,
    },
    /// Those of the names that were never in the room.
    Strangers {
        agents: Vec<AgentName>,
    },
    Commit(CommitQuestion),
}

/// [`mountd::Difference`] on its way to a command.
#[derive(Serialize, Deserialize)]
pub struct Difference {
    pub path: RoomPath,
    pub before: Content,
    pub after: Content,
    pub mode: u32,
    pub builds_on: Vec<AgentName>,
    pub is_on_top: bool,
    pub lines_left: usize,
    pub lines: Vec<mountd::NumberedLine>,
}

/// What a `restore` is to do: rewrite files, then rename.
#[derive(Serialize, Deserialize)]
pub struct Plan {
    pub differences: Vec<Difference>,
    pub renames: Vec<(RoomPath, RoomPath)>,
    /// The files that get both versions of some lines.
    pub doubled: Vec<RoomPath>,
    /// The files that will not parse any more.
    pub broken: Vec<RoomPath>,
    /// The files that stay as they are, since they are ignored by now.
    pub ignored: Vec<RoomPath>,
    /// The last event before it was made.
    pub seq: Seq,
}

impl From<mountd::Difference> for Difference {
    fn from(difference: mountd::Difference) -> Self {
        let mountd::Difference { path, before, after, mode, builds_on, is_on_top, lines_left, lines, .. } =
            difference;
        Self { path: RoomPath::new(&path), before, after, mode, builds_on, is_on_top, lines_left, lines }
    }
}
