//! What can go wrong.

use std::io;
use std::path::PathBuf;

use rusqlite::ErrorCode;
use rustix::io::Errno;

use crate::merge::BadUpdate;

/// An error of the filesystem or its store.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A system call failed.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// SQLite failed on an open store.
    #[error("the state store failed: {0}")]
    Store(#[from] rusqlite::Error),
    /// A file of the store is not what it should be.
    #[error("the state store {path} is damaged: {cause}")]
    #[allow(missing_docs)]
    Damaged { path: PathBuf, cause: String },
    /// A file of the store has a format that this release does not know.
    #[error("the state store {path} has format {found}, from a newer release; this one reads up to {known}")]
    #[allow(missing_docs)]
    TooNew { path: PathBuf, found: u32, known: u32 },
    /// A stored record cannot be read or merged.
    #[error("a file's history is unusable: {0}")]
    History(String),
    /// The version that was asked for is no longer in the history.
    #[error("that part of the history was dropped by gc")]
    Forgotten,
    /// No agent of this name has ever been here.
    #[error("no agent named {0} has been in this room")]
    UnknownAgent(crate::AgentName),
    /// Another process serves this folder, or uses this state folder.
    #[error("{0} is in use by another mount")]
    InUse(PathBuf),
    /// The kernel or `fusermount3` refused the mount.
    #[error("cannot mount through FUSE: {0}")]
    Fuse(io::Error),
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    pub(crate) fn errno(&self) -> Errno {
        match self {
            Self::Io(cause) => Errno::from_io_error(cause).unwrap_or(Errno::IO),
            Self::Store(cause) if cause.sqlite_error_code() == Some(ErrorCode::DiskFull) => Errno::NOSPC,
            _ => Errno::IO,
        }
    }
}

impl From<Errno> for Error {
    fn from(errno: Errno) -> Self {
        Self::Io(errno.into())
    }
}

impl From<BadUpdate> for Error {
    fn from(error: BadUpdate) -> Self {
        Self::History(error.to_string())
    }
}

impl From<postcard::Error> for Error {
    fn from(error: postcard::Error) -> Self {
        Self::History(error.to_string())
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Self::History(error.to_string())
    }
}
