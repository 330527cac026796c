//! What commands make of the history by agent: restores, commits, pulls, patches, trials, and verdicts on git.

mod aftermath;
mod apply;
pub mod commit;
pub mod git;
pub mod guard;
pub mod patch;
pub mod pull;
mod share;
pub mod trial;
mod warnings;
