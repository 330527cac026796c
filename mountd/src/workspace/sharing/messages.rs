//! What travels between machines. Both ends speak one version of the protocol, so nothing here is frozen.

use std::ffi::OsString;
use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;

use serde::{Deserialize, Serialize};

use crate::agent::AgentName;
use crate::history::content::Content;

/// One deed of a guest.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Parcel {
    /// Later ones have higher numbers.
    pub id: u64,
    #[serde(with = "serde_bytes")]
    pub(super) deed: Vec<u8>,
    /// For a save that makes a file.
    pub(super) mode: Option<u32>,
}

/// Why the home has not taken a deed, and so none after it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Stop {
    /// A program there is between two steps of a save.
    Busy,
    /// It never will.
    #[allow(missing_docs)]
    Refused { deed: u64, reason: String },
}

/// A text that an agent on a guest has seen.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Look {
    pub(super) path: OsString,
    #[serde(with = "serde_bytes")]
    pub(super) text: Vec<u8>,
    pub(super) change: u64,
}

/// A place in the home's log.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Position {
    /// Another one each time that the home begins to share.
    pub epoch: u64,
    /// Counts the updates of an epoch, from 1.
    pub number: u64,
}

/// What stood at some paths of the home, all at one moment.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Update {
    #[allow(missing_docs)]
    pub position: Position,
    /// The last change, and each guest's last deed, by that moment.
    pub(super) change: u64,
    pub(super) receipts: Vec<(AgentName, u64)>,
    /// They only spare a guest the transfer, and keep what its agents know with the files.
    pub(super) renames: Vec<(OsString, OsString)>,
    pub(super) entries: Vec<(OsString, State)>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum State {
    File {
        content: Content,
        mode: Option<u32>,
    },
    /// `is_news` unless it is only sent because a guest has asked.
    Folder {
        mode: u32,
        names: Vec<(OsString, Listed)>,
        is_news: bool,
    },
    /// The home has nothing to say about it: it is ignored there, or a socket or the like.
    Untold,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Listed {
    File {
        digest: [u8; 32],
        mode: Option<u32>,
    },
    Folder,
    /// Likewise, or a save is under way, of which the guests will hear.
    Untold,
}

/// A part of the home's files. Each folder comes before what is in it, and rules before what they concern.
#[derive(Debug, Serialize, Deserialize)]
pub struct Batch {
    /// The last change by then.
    pub(super) change: u64,
    pub(super) items: Vec<(OsString, Item)>,
    /// The paths that did not fit.
    pub(super) rest: Vec<OsString>,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Item {
    Folder {
        mode: u32,
    },
    File {
        content: Content,
        mode: u32,
    },
    /// It has to be asked for: a link, a large file, or one whose save is under way.
    Withheld,
}

impl Listed {
    pub fn file(content: &Content, mode: Option<u32>) -> Self {
        let mut hasher = blake3::Hasher::new();
        hasher.update(&[content.form() as u8]).update(content.bytes().unwrap_or_default());
        Self::File { digest: hasher.finalize().into(), mode }
    }
}

/// The part of a mode that travels. A link has none, and the owner keeps what the daemon needs.
pub fn shared_mode(meta: &Metadata) -> Option<u32> {
    match meta.file_type() {
        kind if kind.is_dir() => Some(meta.mode() & 0o777 | 0o700),
        kind if kind.is_file() => Some(meta.mode() & 0o777 | 0o400),
        _ => None,
    }
}
