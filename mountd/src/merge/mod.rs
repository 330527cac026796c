//! How saves combine. Nothing here does I/O, takes a lock or reads a clock.
//!
//! A [`Document`] is one file's shared yrs document and its agents' replicas. A save takes these steps:
//!
//! | Step | Modules |
//! |---|---|
//! | Compare the new text with its base | `script`, over `diff`, `in_step`, `lineage`, `exchanged`, `slide` and `layout` |
//! | Give lines that moved or came back their old ids | `rewrite`, over `removed`, `in_place` and `reversal` |
//! | Bring the writer's replica to the base, and edit it | `writer`, `epoch`, `replica` |
//! | Exchange: the shared document takes the update | `document`, `exchange` |
//! | A `Mender` repairs what both sides changed | `weaver`, over `moves`, `rewording`, `three_way`, `weave`, `group` and `join` |
//! | With a grammar, it checks the result and sets aside what cannot hold | `checker`, over `suspects`, `chart` and `aside` |
//! | Count words, to catch what the mender lost, doubled or brought back | `audit` |

mod aside;
mod audit;
mod budget;
mod chart;
mod checker;
mod collision;
mod colon_blocks;
mod comment;
mod deletions;
mod diff;
mod document;
mod edit;
mod epoch;
mod exchange;
mod exchanged;
#[cfg(any(test, fuzzing))]
pub mod fuzz;
pub mod grammar;
mod group;
mod in_place;
mod in_step;
mod join;
mod join_tokens;
mod kinds;
mod layout;
mod lineage;
mod lines;
mod log;
mod margins;
mod members;
mod moves;
mod myers;
mod nesting;
mod origins;
mod outline;
mod partners;
mod removed;
mod repeats;
mod replica;
mod reversal;
mod rewording;
mod rewrite;
mod saved;
mod script;
mod seconded;
mod side;
mod slide;
mod suspects;
mod tables;
mod text;
mod three_way;
mod units;
mod weave;
mod weaver;
mod writer;

#[cfg(test)]
pub mod tests;

pub use checker::Checker;
pub use collision::{Collision, Standing, Versions};
pub use colon_blocks::ColonBlocks;
pub use comment::{find as comments_in, set_aside_in, without_set_aside};
pub use diff::{Differ, distance};
pub use document::Document;
pub use edit::{Edit, Match, gaps};
pub use kinds::is_decorator;
pub use layout::{gist, is_quote, is_same_but_for_layout};
pub use lines::{
    Pieces, first_word, has_word, indent, is_blank, is_word, line_around, line_end, next_line_start,
    split_lines, starts_line, tokens, whole_lines, without_line_end, words,
};
pub use log::{Entry, Outcome, Replay};
pub use origins::Copied;
pub use outline::{Block, blocks, heads, parents};
pub use replica::BadUpdate;
pub use reversal::{Fingerprint, Reversal, put_back};
pub use saved::{Saved, Version};
pub use script::{adds_lines, removes_lines};
pub use side::Side;
pub use text::{CharId, Run, Text};
pub use three_way::{merge_texts, weave_texts};
pub use weave::{OnCollision, weave};
pub use weaver::Weaver;
