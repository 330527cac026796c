//! What commands make of the history by agent: restores, commits, pulls and patches.

mod aftermath;
mod apply;
pub mod commit;
mod git;
pub mod patch;
pub mod pull;
mod share;
mod warnings;
