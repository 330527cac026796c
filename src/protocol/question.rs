//! Questions about the history by agent, and their answers.

use mountd::{AgentName, Content};
use serde::{Deserialize, Serialize};

use crate::path::RoomPath;

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Question {
    Blame {
        path: RoomPath,
    },
    Story {
        save: u64,
    },
    Diff {
        since: u64,
        agents: Vec<AgentName>,
        scope: RoomPath,
        #[serde(default)]
        only_kept: bool,
    },
    Forgotten {
        since: u64,
        agents: Vec<AgentName>,
        scope: RoomPath,
    },
    Restore {
        path: RoomPath,
        at: u64,
    },
    UndoEvent {
        seq: u64,
        scope: RoomPath,
    },
    UndoAgent {
        agent: AgentName,
        scope: RoomPath,
        #[serde(default)]
        since: u64,
    },
    HasEdits {
        path: RoomPath,
        committed: Vec<u8>,
        agent: AgentName,
        since: u64,
    },
    /// Is refused for a path that the room has never had.
    Known {
        path: RoomPath,
    },
    /// Those of the names that were never in the room.
    Strangers {
        agents: Vec<AgentName>,
    },
    EarlierNames {
        paths: Vec<RoomPath>,
        agents: Vec<AgentName>,
    },
    Share {
        path: RoomPath,
        committed: Content,
        agents: Vec<AgentName>,
    },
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
}

/// What a `restore` is to do: rewrite files, then rename.
#[derive(Serialize, Deserialize)]
pub struct Plan {
    pub differences: Vec<Difference>,
    pub renames: Vec<(RoomPath, RoomPath)>,
    /// The last event before it was made.
    pub seq: u64,
}

impl From<mountd::Difference> for Difference {
    fn from(
        mountd::Difference { path, before, after, mode, builds_on, is_on_top, lines_left, .. }: mountd::Difference,
    ) -> Self {
        Self { path: RoomPath::new(&path), before, after, mode, builds_on, is_on_top, lines_left }
    }
}
