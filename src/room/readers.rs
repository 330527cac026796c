//! How far each agent has come in the log.

use mountd::AgentName;

use super::{Cursors, Room};
use crate::event::Seq;
use crate::failure::Result;

/// How many messages from before its first news an agent gets: enough to learn what was agreed.
const BACKLOG: usize = 20;

impl Room {
    pub fn first_join(&self, agent: &AgentName) -> Result<Seq> {
        self.log.first_seq_by(agent, "join")
    }

    pub fn last_join(&self, agent: &AgentName) -> Result<Seq> {
        self.log.last_seq_by(agent, "join")
    }

    pub fn cursors(&self, agent: &AgentName) -> Result<Cursors> {
        if let Some(cursors) = self.log.cursors(agent)? {
            return Ok(cursors);
        }
        let mut start = self.last_join(agent)?;
        if let Some(oldest) = self.log.latest("message", BACKLOG)?.last() {
            start = start.min(oldest.seq.previous());
        }
        Ok(Cursors { told: start, read: start })
    }

    pub fn set_cursors(&mut self, agent: &AgentName, cursors: Cursors) -> Result<()> {
        self.log.set_cursors(agent, cursors)
    }

    /// The last event when the agent was last shown all that it has not seen.
    pub fn changes_shown(&self, agent: &AgentName) -> Seq {
        self.changes_shown.get(agent).copied().unwrap_or(Seq::START)
    }

    pub fn note_changes_shown(&mut self, agent: &AgentName) {
        self.changes_shown.insert(agent.clone(), self.end.seq);
    }
}
