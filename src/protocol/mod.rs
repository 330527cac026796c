//! What commands and sidecars ask of the daemon over its socket.
//!
//! A connection carries one request as a line of JSON. The answer is a line of JSON, a `Result`,
//! which the bytes of a file may follow. The daemon knows who asks from the peer's pid.

mod question;

use std::io;
use std::path::Path;

use mountd::AgentName;
use serde::{Deserialize, Serialize};

pub use self::question::{Difference, Plan, Question};
use crate::board;
use crate::event::AgentStatus;
use crate::path::{RoomPath, Target};
use crate::room::State;

pub const LONGEST_REQUEST: usize = 20 << 20;

/// Calls `use_it` with a path of the socket in `state` that is short enough for a socket address.
pub fn with_socket_path<T>(state: &Path, use_it: impl FnOnce(&Path) -> io::Result<T>) -> io::Result<T> {
    mountd::platform::with_short_path(state, "control.sock", use_it)
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Request {
    /// Makes the asking process an agent. With `numbered`, the name is a stem such as `claude`.
    Join {
        name: AgentName,
        numbered: bool,
    },
    Leave,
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
        cursor: Option<u64>,
    },
    State,
    /// The state for an onlooker, whose polling must neither cut saves short nor renew a lease.
    Glance,
    /// Those that still need a person.
    Overwrites,
    /// From a CLI's hook. The reply is the news for the model, if there are any and it `takes_news`.
    Hook {
        steps: Vec<ToolStep>,
        takes_news: bool,
    },
    /// `settle` is false for a follower, whose polling must not cut saves of several steps short.
    Log {
        path: Option<RoomPath>,
        after: u64,
        settle: bool,
    },
    Show {
        path: RoomPath,
        at: u64,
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
    /// The daemon keeps the connection until it has ended.
    Unmount,
}

pub type ToolStep = mountd::ToolStep<RoomPath>;

#[derive(Serialize, Deserialize)]
pub struct StateReply {
    pub you: AgentName,
    #[serde(flatten)]
    pub state: State,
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
}
