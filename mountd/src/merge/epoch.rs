//! The updates since the last renewal, from which a replica can be brought to any version since.
//!
//! The shared document cannot serve for that: it has no past, as yrs frees what was deleted.

use super::replica::Replica;
use crate::agent::AgentId;
use crate::numbers::Revision;

/// The updates may take this much memory, and [`MOST_TEXTS`] times the text's. The renewal that
/// ends an epoch then adds at most a quarter to the log.
const MOST_BYTES: usize = 1 << 20;
const MOST_TEXTS: usize = 4;

pub struct Logged {
    pub revision: Revision,
    pub author: AgentId,
    pub update: Vec<u8>,
}

pub struct Epoch {
    start: Revision,
    /// The whole document at `start`, as one update.
    state: Vec<u8>,
    /// Oldest first.
    updates: Vec<Logged>,
    update_bytes: usize,
}

impl Epoch {
    pub fn begin(start: Revision, shared: &Replica) -> Self {
        Self { start, state: shared.state(), updates: Vec::new(), update_bytes: 0 }
    }

    /// Adds the updates of one entry of the log.
    pub fn add(&mut self, revision: Revision, writer: AgentId, updates: Vec<Vec<u8>>) {
        for (n, update) in updates.into_iter().enumerate() {
            let author = if n == 0 { writer } else { AgentId::MENDER };
            self.update_bytes += update.len();
            self.updates.push(Logged { revision, author, update });
        }
    }

    pub fn start(&self) -> Revision {
        self.start
    }

    pub fn state(&self) -> &[u8] {
        &self.state
    }

    pub fn after(&self, revision: Revision) -> &[Logged] {
        &self.updates[self.updates.partition_point(|logged| logged.revision <= revision)..]
    }

    pub fn bytes(&self) -> usize {
        self.state.len() + self.update_bytes
    }

    /// Whether `more` bytes of updates would make it too long for a text of the given length.
    pub fn is_too_long_with(&self, more: usize, text_len: usize) -> bool {
        self.update_bytes + more > MOST_BYTES + MOST_TEXTS * text_len
    }
}
