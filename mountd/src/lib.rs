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
//! | `simulation` | Random histories without a mount, held to the promises. Only in tests. |
//! | `loss`, `resolution` | Uncommitted work that is missing, and open conflicts: their lists, and their repair. |
//! | `agents`, `pause` | Who is asking, and holding an agent's processes. |
//! | `seat`, `label`, `sharing` | Further mountpoints, how a program finds its own, and other machines. |
//! | `attribution`, `explanation` | Blame, differences, undo, shares of commits, and why a save came out as it did. |
//! | `retention` | Which versions go when the history is too large. |
//! | `filesystem`, `mount` | What a daemon can do, and attaching to the kernel. |
//! | `fuse` | Requests in, errnos out. |
//! | `fs` | Nodes, handles, locks and the kernel's caches. |
//! | `workspace` | Drafts, saves of several steps, the project folder, and what crosses between machines. |
//! | `rules` | Which paths merge, by git's patterns and index. |
//! | `history` | The three steps of a save, and the versions in SQLite. |
//! | `knowledge` | What each agent has seen, and so the base of a save, without I/O. |
//! | `conflict` | Finds disputed lines again and puts a version in force, without I/O. |
//! | `folder`, `reaper`, `database` | The project folder and the SQLite files on disk. |
//! | `host` | The clock, live processes and failing writes, for a simulation to replace. |
//! | `identity` | From a process to its agent, and what a git has been asked. |
//! | `change`, `evidence`, `error` | What the filesystem tells. |
//! | `merge` | Edit scripts, yrs replicas and mending, without I/O. |
//! | `stored` | The frozen records of `files.db`. |
//! | `agent`, `clock`, `numbers` | Names, times and counts. |
//! | `platform` | What differs between Linux and macOS. |
#![warn(missing_docs)]

mod agent;
mod agents;
mod attribution;
mod change;
mod clock;
mod conflict;
mod database;
mod error;
mod evidence;
mod explanation;
mod filesystem;
mod folder;
mod fs;
mod fuse;
mod history;
mod host;
mod identity;
mod knowledge;
mod label;
mod loss;
mod merge;
mod mount;
mod numbers;
mod pause;
#[doc(hidden)]
pub mod platform;
mod reaper;
mod resolution;
mod retention;
mod rules;
mod seat;
mod sharing;
#[cfg(test)]
mod simulation;
mod stored;
mod workspace;

pub use agent::{AgentName, BadAgentName};
pub use attribution::{Chapter, Difference, Hunk, NumberedLine, Rename, Renames, Shape, Undo};
#[doc(hidden)]
pub use attribution::{Provenance, Taken};
#[doc(hidden)]
pub use change::StepUnderWay;
pub use change::{Action, Change, Findings, InForce, Merge, Notice, Overlap};
pub use database::{check_database, open_database};
pub use error::Error;
pub use evidence::Evidence;
pub use explanation::{Explanation, Lines};
pub use filesystem::{Filesystem, Replicas};
#[doc(hidden)]
pub use fuse::Backend;
pub use history::Presence;
pub use history::content::Content;
pub use identity::Vendor;
#[doc(hidden)]
pub use identity::{CommandLine, GitCall, GitGuard};
pub use knowledge::ToolStep;
#[doc(hidden)]
pub use knowledge::{Conversation, Speaker, ToolUse};
pub use label::label;
#[doc(hidden)]
pub use label::{ask_seat, top_of_mount};
pub use loss::{Commits, Gone, Loss, LostFile, Return};
#[cfg(fuzzing)]
pub use merge::fuzz::saves as fuzz_merge;
#[doc(hidden)]
pub use merge::{grammar, merge_texts, without_set_aside};
pub use mount::MountOptions;
#[doc(hidden)]
pub use pause::Paused;
pub use platform::unmount as detach;
pub use resolution::{ConflictsOf, OpenConflict, Refusal, Resolution, Rivals};
pub use retention::Committed;
#[cfg(fuzzing)]
pub use rules::fuzz::files as fuzz_rules;
#[doc(hidden)]
pub use seat::Seat;
#[doc(hidden)]
pub use sharing::{Guest, Home};
#[doc(hidden)]
pub use workspace::{Backlog, Batch, Look, Parcel, Position, Stop, Update};
