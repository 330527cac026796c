//! What is stored of a document: an entry for each save.

use super::replica::{BadUpdate, Copied, Origins, Replica};
use super::text::Text;
use crate::agent::AgentId;

/// One entry of a document's log: all that one save did.
#[derive(Debug, Default)]
pub struct Entry {
    /// In yrs' v1 encoding: the writer's update, then the room's if it mended or renewed.
    pub updates: Vec<Vec<u8>>,
    pub copies: Vec<Copied>,
    pub removed: Vec<Text>,
}

#[cfg(test)]
impl Entry {
    pub fn was_mended(&self) -> bool {
        self.updates.len() > 1
    }
}

/// Goes through a document's log, and reads the text only where asked to.
pub struct Replay {
    pub(super) replica: Replica,
    origins: Origins,
}

impl Replay {
    pub fn new() -> Self {
        Self { replica: Replica::new(AgentId::ROOM), origins: Origins::default() }
    }

    pub fn skip(&mut self, entry: &Entry) -> Result<(), BadUpdate> {
        self.origins.extend(&entry.copies);
        entry.updates.iter().try_for_each(|update| self.replica.receive(update))
    }

    /// The text after the writer's update, and after the mending if there was any.
    pub fn read(&mut self, entry: &Entry) -> Result<Vec<Text>, BadUpdate> {
        self.origins.extend(&entry.copies);
        let texts = entry.updates.iter().map(|update| self.replica.receive(update).map(|()| self.text()));
        let mut texts = texts.collect::<Result<Vec<_>, _>>()?;
        texts.dedup();
        Ok(texts)
    }

    pub fn text(&self) -> Text {
        self.replica.read(&self.origins)
    }
}
