//! How far each agent has come in the log.

use mountd::{AgentName, Conversation};

use super::{Cursors, Room};
use crate::event::Seq;
use crate::failure::Result;

/// How many messages from before its first news an agent gets: enough to learn what was agreed.
const BACKLOG: usize = 20;

/// Past this many subagents, all start again from where their parents are.
const MOST_SUBAGENTS: usize = 4096;

/// Whom news are for. Each subagent hears them for itself, and takes none from its parent.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Reader {
    pub agent: AgentName,
    pub conversation: Conversation,
}

impl Room {
    pub fn first_join(&self, agent: &AgentName) -> Result<Seq> {
        self.log.first_seq_by(agent, "join")
    }

    pub fn last_join(&self, agent: &AgentName) -> Result<Seq> {
        self.log.last_seq_by(agent, "join")
    }

    pub fn cursors(&self, reader: &Reader) -> Result<Cursors> {
        if let Some(&cursors) = self.subagents_cursors.get(reader) {
            return Ok(cursors);
        }
        let agent = &reader.agent;
        if let Some(cursors) = self.log.cursors(agent)? {
            return Ok(cursors);
        }
        let mut start = self.last_join(agent)?;
        if let Some(oldest) = self.log.latest("message", BACKLOG)?.last() {
            start = start.min(oldest.seq.previous());
        }
        Ok(Cursors { told: start, read: start })
    }

    pub fn set_cursors(&mut self, reader: &Reader, cursors: Cursors) -> Result<()> {
        if reader.conversation == Conversation::MAIN {
            return self.log.set_cursors(&reader.agent, cursors);
        }
        if self.subagents_cursors.len() == MOST_SUBAGENTS {
            self.subagents_cursors.clear();
        }
        self.subagents_cursors.insert(reader.clone(), cursors);
        Ok(())
    }

    /// The last event when the reader was last shown all that it has not seen.
    pub fn changes_shown(&self, reader: &Reader) -> Seq {
        self.changes_shown.get(reader).copied().unwrap_or(Seq::START)
    }

    pub fn note_changes_shown(&mut self, reader: &Reader) {
        self.changes_shown.insert(reader.clone(), self.end.seq);
    }
}
