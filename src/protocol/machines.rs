//! What a guest asks of its home, and what a command asks about sharing. `link` carries the former, in postcard's
//! format, so a change to those takes a new `link` protocol.

use std::ffi::OsString;
use std::net::SocketAddr;

use mountd::{AgentName, Conversation, Look, Parcel, Position, Stop};
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;
use uuid::Uuid;

use crate::failure::Result;
use crate::link::Address;
use crate::room::{Machine, Standing};

#[derive(Serialize, Deserialize)]
pub enum Sharing {
    /// The reply is the invitation, and the guests' names.
    Start {
        broker: Option<BrokerChoice>,
        remove: Option<AgentName>,
    },
    Stop,
}

#[derive(Serialize, Deserialize)]
pub enum BrokerChoice {
    Running(Address),
    /// Port 0 stands for a free one.
    Own(SocketAddr),
}

/// It holds a login, which no log is to show.
impl std::fmt::Debug for Sharing {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Sharing")
    }
}

#[derive(Serialize, Deserialize)]
pub struct Envelope {
    pub guest: Uuid,
    pub ticket: Ticket,
    /// The agents that run there.
    pub present: Vec<AgentName>,
    pub call: Call,
}

/// The home takes no two calls with one ticket, and none of another epoch.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Ticket {
    pub epoch: u64,
    /// Random for each mount of the guest.
    pub mount: Uuid,
    pub number: u64,
}

#[derive(Serialize, Deserialize)]
pub enum Call {
    /// Gives a [`Beat`]. It is answered whatever its ticket, since that is how a guest learns the epoch.
    Pulse { wish: AgentName, standing: Standing },
    /// Gives a [`Receipt`].
    Deliver { after: u64, parcels: Vec<Parcel>, asks: Vec<OsString> },
    /// A line of the control socket. Gives a [`Reply`].
    Request { agent: AgentName, conversation: Conversation, looks: Vec<Look>, line: ByteBuf },
    /// Prepares the objects of the home's `HEAD` that these commits lack. Gives a [`Pack`].
    Pack { haves: Vec<String> },
    /// Gives the next bytes of that pack, and none at its end.
    Piece { offset: u64 },
    /// Gives a [`mountd::Batch`] of what is at and below these paths.
    Gather { paths: Vec<OsString> },
}

pub type Answer = Result<ByteBuf>;

#[derive(Serialize, Deserialize)]
pub struct Beat {
    /// What the room calls the guest.
    pub name: AgentName,
    /// The last update, and the broker's number for it.
    pub told: (Position, u64),
    /// `None` without a repository.
    pub head: Option<GitHead>,
    pub machines: Vec<Machine>,
    /// Each of the guest's agents, and what the room calls it.
    pub names: Vec<(AgentName, AgentName)>,
    pub is_guarded: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Receipt {
    pub last: u64,
    pub stop: Option<Stop>,
}

#[derive(Serialize, Deserialize)]
pub struct Reply {
    pub answer: ByteBuf,
    /// The update after which the guest's files are as the answer takes them to be.
    pub told: Position,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GitHead {
    /// `None` if it is detached.
    pub branch: Option<String>,
    /// `None` before the first commit.
    pub commit: Option<String>,
    /// `sha1` or `sha256`.
    pub object_format: String,
}

#[derive(Serialize, Deserialize)]
pub struct Pack {
    pub head: GitHead,
    /// What git's file `shallow` holds.
    pub shallow: String,
}

/// A guest's `agentroom commit`, which the home runs.
#[derive(Debug, Serialize, Deserialize)]
pub struct CommitOrder {
    pub agents: Vec<AgentName>,
    pub message: String,
    pub branch: Option<String>,
    pub onto: Option<String>,
    pub reviewed: Option<String>,
}
