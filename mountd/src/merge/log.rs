//! What is stored of a document: an entry for each save.

use std::ops::Range;

use super::origins::{Copied, Origins};
use super::replica::{BadUpdate, Replica};
use super::reversal::Reversal;
use super::text::{CharId, Text};
use crate::agent::AgentId;

/// One entry of a document's log: all that one save did.
#[derive(Clone, Debug, Default)]
pub struct Entry {
    /// In yrs' v1 encoding: the writer's update, then the mender's if it mended or renewed.
    pub updates: Vec<Vec<u8>>,
    pub copies: Vec<Copied>,
    /// The blocks of lines that the save changed, as they were.
    pub removed: Vec<Text>,
    /// Formats 1 and 2 have none, nor has an entry that stands for many saves.
    pub reversal: Option<Reversal>,
    /// The ids of what a stale writer removed after a teammate had. Its update has no
    /// effect on them, yet their removal is its work too.
    pub removed_again: Vec<Range<CharId>>,
}

/// The texts that one save left.
pub struct Outcome {
    pub text: Text,
    /// The text after the exchange, if it was then mended.
    pub unmended: Option<Text>,
}

/// Goes through a document's log, and reads the text only where asked to.
pub struct Replay {
    replica: Replica,
    origins: Origins,
}

impl Replay {
    pub fn new() -> Self {
        Self { replica: Replica::new(AgentId::MENDER), origins: Origins::default() }
    }

    pub fn skip(&mut self, entry: &Entry) -> Result<(), BadUpdate> {
        self.origins.extend(&entry.copies);
        self.replica.receive(&entry.updates)
    }

    pub fn read(&mut self, entry: &Entry) -> Result<Outcome, BadUpdate> {
        self.origins.extend(&entry.copies);
        self.replica.receive(entry.updates.first())?;
        let merged = self.text();
        if entry.updates.len() < 2 {
            return Ok(Outcome { text: merged, unmended: None });
        }
        self.replica.receive(&entry.updates[1..])?;
        let text = self.text();
        // A renewal leaves the text as it was.
        let unmended = if text == merged { None } else { Some(merged) };
        Ok(Outcome { text, unmended })
    }

    pub fn text(&self) -> Text {
        self.origins.resolve(self.replica.items())
    }

    /// The id of the next byte that `author` writes.
    pub fn next_id(&self, author: AgentId) -> CharId {
        CharId { author, clock: self.replica.clock_of(author) }
    }
}
