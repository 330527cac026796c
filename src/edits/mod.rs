//! What commands make of the history by agent: restores, commits and patches.

mod aftermath;
mod apply;
pub mod commit;
pub mod patch;
mod warnings;
