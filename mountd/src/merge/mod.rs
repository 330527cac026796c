//! How saves combine. Nothing here does I/O, takes a lock or reads a clock.
//!
//! A [`Document`] is one file's shared yrs document and its agents' replicas. A save takes these steps:
//!
//! | Step | Modules |
//! |---|---|
//! | Compare the new text with its base | `script`, over `diff` |
//! | Give lines that moved or came back their old ids | `rewrite`, over `removed` and `reversal` |
//! | Bring the writer's replica to the base, and edit it | `writer`, `epoch`, `replica` |
//! | Exchange: the shared document takes the update | `document`, `exchange` |
//! | A [`Mender`] repairs what both sides changed | `weaver`, over `moves`, `weave`, `group` and `join` |
//! | Count words, to catch what the mender lost, doubled or brought back | `audit` |

mod audit;
mod budget;
mod collision;
mod comment;
mod diff;
mod document;
mod edit;
mod epoch;
mod exchange;
#[cfg(any(test, fuzzing))]
pub mod fuzz;
pub mod grammar;
mod group;
mod join;
mod join_tokens;
mod lines;
mod log;
mod moves;
mod myers;
mod origins;
mod removed;
mod replica;
mod reversal;
mod rewrite;
mod saved;
mod script;
mod shape;
mod text;
mod weave;
mod weaver;
mod writer;

#[cfg(test)]
pub mod tests;

pub use collision::Standing;
pub use comment::without_set_aside;
pub use diff::{Differ, distance};
pub use document::Document;
pub use edit::{Edit, Match, gaps};
pub use exchange::Mender;
pub use group::Side;
pub use lines::{Pieces, has_word, is_blank, is_word, split_lines, starts_line, without_line_end, words};
pub use log::{Entry, Outcome, Replay};
pub use origins::Copied;
pub use replica::BadUpdate;
pub use reversal::{Fingerprint, Reversal};
pub use saved::{Saved, Version};
pub use script::{adds_lines, removes_lines};
pub use text::{CharId, Run, Text};
pub use weave::{OnCollision, weave, weave_texts};
pub use weaver::Weaver;
