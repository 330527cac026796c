//! How saves combine. Nothing here does I/O.
//!
//! A [`Document`] is one file's shared yrs document and its agents' replicas. A save is compared
//! with its base (`script`), applied to the writer's replica (`replica`) and exchanged with the
//! shared document. `mend` then repairs the stretches that both sides touched. `base` keeps track
//! of the version from which an agent's next save starts, and `shown` of what a hook says that it read.
//! `blame`, `ledger`, `selection` and `story` tell the agents' work apart again.

mod blame;
mod diff;
mod distance;
mod document;
#[cfg(any(test, fuzzing))]
pub mod fuzz;
mod join;
mod join_tokens;
mod ledger;
mod lines;
mod log;
mod mend;
mod moves;
mod removed;
mod replica;
mod script;
mod selection;
mod story;
mod text;
mod weave;

#[cfg(test)]
mod tests;

pub use blame::blame;
pub use diff::{Differ, Edit};
pub use document::{Document, Saved, Version};
pub use ledger::{Deed, Ledger};
pub use lines::{Pieces, has_word, is_word};
pub use log::{Entry, Replay};
pub use replica::{BadUpdate, Copied};
pub use story::{Hunk, Teller};
pub use text::{CharId, Match, Run, Text};
pub use weave::{OnCollision, Side, adds_lines, removes_lines, weave};
