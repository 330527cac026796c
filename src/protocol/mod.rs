//! What commands and sidecars ask of the daemon over its socket.
//!
//! A connection carries one request as a line of JSON. The answer is a line of JSON, a `Result`,
//! which the bytes of a file may follow. The daemon knows who asks from the peer's pid. Through a seat, the same
//! bytes travel as files, and the seat says who asks.

pub mod commits;
pub mod machines;
mod question;

use std::io;
use std::path::Path;

use mountd::{AgentName, ToolUse};
use serde::{Deserialize, Serialize};

pub use self::question::{Difference, Plan, Question};
use crate::board;
use crate::event::{AgentStatus, Check, Seq};
use crate::path::{RoomPath, Target};
use crate::places::Place;
use crate::room::State;

/// A commit sends a whole file along.
pub const LONGEST_REQUEST: usize = 20 << 20;

const SOCKET: &str = "control.sock";

/// Whether a running daemon's socket has been deleted, as a rule with its whole state folder.
pub fn is_socket_gone(state: &Path) -> bool {
    state.join(SOCKET).try_exists().is_ok_and(|exists| !exists)
}

/// Calls `use_it` with a path of the socket in `state` that is short enough for a socket address.
pub fn with_socket_path<T>(state: &Path, use_it: impl FnOnce(&Path) -> io::Result<T>) -> io::Result<T> {
    mountd::platform::with_short_path(state, SOCKET, use_it)
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Request {
    /// Makes the asking process an agent. With `numbered`, the name is a stem such as `claude`.
    Join {
        name: AgentName,
        numbered: bool,
        /// `None` leaves it to the room whether its git is guarded.
        guard: Option<bool>,
    },
    Leave,
    /// Without a folder, the seat is one for the asking `exec`. The reply is where it lies.
    Seat {
        agent: AgentName,
        folder: Option<Place>,
    },
    /// The reply says whether files were written beneath it.
    Unseat {
        folder: Place,
    },
    /// The asker is about to restore these paths, or with none has done so.
    Restoring {
        paths: Vec<RoomPath>,
    },
    /// Asks for the asker's own name.
    Name,
    Pause {
        agent: AgentName,
    },
    Resume {
        agent: AgentName,
    },
    /// Has the result of a check logged, and so told.
    Checked(Check),
    /// For each folder, a number that changes when anything in it is written.
    Stirrings {
        folders: Vec<RoomPath>,
    },
    /// The number of the last save, for a `check` that waits until saves are quiet.
    LastChange,
    Claim {
        targets: Vec<Target>,
        note: Option<String>,
    },
    /// Without targets, all of the asker's claims.
    Release {
        targets: Vec<Target>,
    },
    Broadcast {
        message: Option<String>,
        status: Option<AgentStatus>,
        #[serde(default)]
        placement: board::request::Placement,
    },
    Board(board::request::Request),
    Read {
        cursor: Option<Seq>,
    },
    State,
    /// The state for an onlooker, whose polling must neither cut saves short nor renew a lease.
    Glance,
    /// What an onlooker can be shown ahead of its events.
    UnderWay,
    /// Without a name, both versions are kept.
    Resolve {
        seq: Seq,
        keep: Option<String>,
    },
    /// Both versions of each place of a conflict.
    Rivals {
        seq: Seq,
    },
    Dismiss {
        seq: Seq,
    },
    /// From a CLI's hook. The reply is the news for the model, if there are any and it `takes_news`.
    Hook {
        steps: Vec<ToolStep>,
        takes_news: bool,
        /// `None` from a sidecar, which only wants the news.
        #[serde(default)]
        tool_use: Option<ToolUse>,
        #[serde(default)]
        session: Option<String>,
    },
    /// `settle` is false for a follower, whose polling must not cut saves of several steps short.
    Log {
        path: Option<RoomPath>,
        after: Seq,
        settle: bool,
    },
    Show {
        path: RoomPath,
        at: Seq,
    },
    Why {
        seq: Seq,
    },
    Replicas {
        path: RoomPath,
    },
    /// One look by a waiting agent at what it waits for.
    Wait {
        targets: Vec<Target>,
    },
    Changes {
        path: Option<RoomPath>,
    },
    /// Its answer follows the line, in postcard's format.
    History(Question),
    Gc {
        keep: std::time::Duration,
    },
    Sharing(machines::Sharing),
    /// The reply is what `commit --json` prints.
    CommitAtHome(machines::CommitOrder),
    /// The daemon keeps the connection until it has ended.
    Unmount,
}

/// A request of a sidecar that the sessions of a vendor's daemon share, and may use at the same time.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct InSession<R> {
    pub session: String,
    pub request: R,
}

impl Request {
    pub fn news() -> Self {
        Self::Hook { steps: Vec::new(), takes_news: true, tool_use: None, session: None }
    }

    /// For the daemon's log, which is not to hold what anybody wrote.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Join { .. } => "join",
            Self::Leave => "leave",
            Self::Seat { .. } => "seat",
            Self::Unseat { .. } => "unseat",
            Self::Restoring { .. } => "restoring",
            Self::Name => "name",
            Self::Pause { .. } => "pause",
            Self::Resume { .. } => "resume",
            Self::Checked(_) => "checked",
            Self::Stirrings { .. } => "stirrings",
            Self::LastChange => "last_change",
            Self::Claim { .. } => "claim",
            Self::Release { .. } => "release",
            Self::Broadcast { .. } => "broadcast",
            Self::Board(_) => "board",
            Self::Read { .. } => "read",
            Self::State => "state",
            Self::Glance => "glance",
            Self::UnderWay => "under_way",
            Self::Resolve { .. } => "resolve",
            Self::Rivals { .. } => "rivals",
            Self::Dismiss { .. } => "dismiss",
            Self::Hook { .. } => "hook",
            Self::Log { .. } => "log",
            Self::Show { .. } => "show",
            Self::Why { .. } => "why",
            Self::Replicas { .. } => "replicas",
            Self::Wait { .. } => "wait",
            Self::Changes { .. } => "changes",
            Self::History(_) => "history",
            Self::Gc { .. } => "gc",
            Self::Sharing(_) => "sharing",
            Self::CommitAtHome(_) => "commit_at_home",
            Self::Unmount => "unmount",
        }
    }

    /// Whether it is about one machine's processes, mounts or store, and not about the room.
    pub fn is_local(&self) -> bool {
        match self {
            Self::Hook { steps, tool_use, .. } => !steps.is_empty() || tool_use.is_some(),
            _ => matches!(
                self,
                Self::Join { .. }
                    | Self::Leave
                    | Self::Seat { .. }
                    | Self::Unseat { .. }
                    | Self::Restoring { .. }
                    | Self::Pause { .. }
                    | Self::Resume { .. }
                    | Self::Stirrings { .. }
                    | Self::Gc { .. }
                    | Self::Sharing(_)
                    | Self::Unmount
            ),
        }
    }

    /// Whether it comes again and again from an onlooker. Such a request does not wait for the saves
    /// under way, since that would cut saves of several steps short.
    pub fn is_poll(&self) -> bool {
        matches!(
            self,
            Self::Log { settle: false, .. }
                | Self::Wait { .. }
                | Self::Glance
                | Self::UnderWay
                | Self::LastChange
                | Self::History(Question::Story { .. })
        )
    }

    /// Whether its answer tells of lost work.
    pub fn needs_losses(&self) -> bool {
        matches!(
            self,
            Self::State
                | Self::Glance
                | Self::Read { .. }
                | Self::Wait { .. }
                | Self::Hook { takes_news: true, .. }
                | Self::Dismiss { .. }
                | Self::History(Question::Lost { .. })
        )
    }
}

pub type ToolStep = mountd::ToolStep<RoomPath>;

#[derive(Serialize, Deserialize)]
pub struct StateReply {
    pub you: AgentName,
    #[serde(flatten)]
    pub state: State,
}

/// A new file, a delete or a rename whose event is still to come.
#[derive(Serialize, Deserialize)]
pub struct UnderWay {
    pub agent: AgentName,
    pub path: RoomPath,
    pub is_removed: bool,
    pub to: Option<RoomPath>,
}

impl From<mountd::StepUnderWay> for UnderWay {
    fn from(mountd::StepUnderWay { agent, action, path, new_path }: mountd::StepUnderWay) -> Self {
        let is_removed = action == mountd::Action::Delete;
        Self { agent, path: RoomPath::new(&path), is_removed, to: new_path.as_deref().map(RoomPath::new) }
    }
}

#[derive(Serialize, Deserialize)]
pub struct Paused {
    pub agent: AgentName,
    pub processes: usize,
    /// The files that it keeps locked, git's own lock files among them.
    pub locks: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Rivals {
    pub earlier: Version,
    pub later: Version,
}

#[derive(Serialize, Deserialize)]
pub struct Version {
    pub by: Vec<AgentName>,
    pub text: String,
}

#[derive(Serialize, Deserialize)]
pub struct ReplicasReply {
    pub count: usize,
    pub converged: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Collected {
    /// How many were dropped.
    pub versions: usize,
    pub bytes_before: u64,
    pub bytes: u64,
    pub limit: u64,
    /// The files that have lost uncommitted edits to the limit since the last `gc`.
    #[serde(default)]
    pub evicted: Vec<RoomPath>,
}
