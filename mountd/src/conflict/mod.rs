//! What becomes of a collision after its save. Nothing here does I/O.
//!
//! A [`Dispute`] holds both versions of some lines itself, so it needs no old version of its file.
//! It finds its lines in any later text (`place`), tells whether a save has settled it (`review`),
//! and puts the chosen version in force (`decision`, over `layout`).

mod decision;
mod dispute;
mod layout;
mod place;
mod review;

pub use self::decision::{Check, Decision, Obstacle};
pub use self::dispute::{Dispute, have_same_words};
pub use self::place::{Neighbours, line_number};
pub use self::review::{Editor, Review};
use crate::agent::AgentId;

/// Two agents' work that could not both hold.
pub struct Conflict {
    /// Who wrote the version that the file had. Several may have.
    pub earlier: Vec<AgentId>,
    /// Who made the save.
    pub later: AgentId,
    pub subject: Subject,
}

pub enum Subject {
    Lines(Box<Dispute>),
    /// The earlier agent had deleted the file.
    Deleted,
    /// The earlier agent had renamed the file, of which the later one had seen this text.
    Renamed {
        seen: Vec<u8>,
    },
}
