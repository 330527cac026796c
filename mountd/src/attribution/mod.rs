//! Tells the agents' work apart again: blame, differences, undo, and one agent's share of a commit.
//!
//! All of it is read from a file's log (`file_log`). That is replayed into one text whose pieces are
//! marked with their saves (`marked`), and any choice of saves gives a version (`selection`): for an
//! `undo`, for a `patch`, or to add to what is `committed`. No result holds a part of one of the
//! `units` without its head, and each gets a `check` that knows nothing of marks.
//!
//! Nothing here writes. A caller carries a result out through the mount, which records it.

mod blame;
mod check;
mod commits;
mod committed;
mod difference;
mod discards;
mod file_log;
mod forgotten;
mod hunks;
mod ids;
mod lookup;
mod marked;
mod numbered;
mod of_file;
mod patch;
mod provenance;
mod renames;
mod restore;
mod search;
mod selection;
mod share;
mod undo;
mod units;
mod versions;

#[cfg(test)]
mod tests;

pub use commits::Taken;
pub use difference::Difference;
pub use hunks::Hunk;
pub use numbered::NumberedLine;
pub use provenance::Provenance;
pub use renames::{Rename, Renames};
pub use restore::Undo;
pub use versions::{Chapter, Shape};
