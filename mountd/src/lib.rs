//! A FUSE filesystem in which every save is merged with what other agents saved meanwhile.
//!
//! ```no_run
//! # fn main() -> Result<(), mountd::Error> {
//! let (sender, notices) = crossbeam_channel::unbounded();
//! let filesystem = mountd::Filesystem::open("project".as_ref(), "state".as_ref(), sender)?;
//! filesystem.mount("/mnt/project".as_ref(), Default::default(), || {})?;
//! for notice in notices {
//!     println!("{notice:?}");
//! }
//! # Ok(())
//! # }
//! ```
//!
//! It knows files and agents, and nothing of rooms. Each layer uses only those below it:
//!
//! | Module | Job |
//! |---|---|
//! | `attribution` | Blame, differences, undo and shares of commits. |
//! | `fuse` | Requests in, errnos out. |
//! | `fs` | Nodes, handles, locks and the kernel's caches. |
//! | `workspace` | Drafts, saves of several steps, and the project folder. |
//! | `rules` | Which paths merge, by git's patterns and index. |
//! | `history` | Versions, and what each agent has seen, in SQLite. |
//! | `merge` | Edit scripts, yrs replicas and mending, without I/O. |
//! | `identity` | From a process to its agent. |
//! | `platform` | What differs between Linux and macOS. |
#![warn(missing_docs)]

mod agent;
mod attribution;
mod change;
mod clock;
mod database;
mod error;
mod filesystem;
mod folder;
mod fs;
mod fuse;
mod history;
mod identity;
mod merge;
mod mount;
#[doc(hidden)]
pub mod platform;
mod reaper;
mod rules;
mod workspace;

pub use agent::{AgentName, BadAgentName};
pub use attribution::{Chapter, Difference, Rename, Renames, Shape, Undo};
pub use change::{Action, Change, Findings, Merge, Notice, Overlap};
pub use database::{check_database, open_database};
pub use error::Error;
pub use filesystem::{Filesystem, Replicas};
pub use history::content::Content;
pub use history::{Presence, ToolStep};
pub use merge::Hunk;
#[cfg(fuzzing)]
pub use merge::fuzz::saves as fuzz_merge;
pub use mount::{MountOptions, label};
pub use platform::unmount as detach;
