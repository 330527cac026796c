//! The tables `agents` and `launches`.

use super::Store;
use super::columns::agent_name;
use crate::agent::{AgentId, AgentName};
use crate::clock::Moment;
use crate::error::Result;
use crate::identity::ProcessId;

#[derive(Clone)]
pub struct AgentRow {
    pub id: AgentId,
    pub name: AgentName,
    pub joined: Moment,
    pub last_present: Moment,
}

impl Store {
    pub fn agents(&self) -> Result<Vec<AgentRow>> {
        self.all("SELECT id, name, joined, last_present FROM agents", [], |row| {
            Ok(AgentRow {
                id: row.get(0)?,
                name: agent_name(row, 1)?,
                joined: row.get(2)?,
                last_present: row.get(3)?,
            })
        })
    }

    pub(in crate::history) fn put_agent(&self, agent: &AgentRow) -> Result<()> {
        let row = (agent.id, agent.name.as_str(), agent.joined, agent.last_present);
        self.run("REPLACE INTO agents VALUES (?, ?, ?, ?)", row)
    }

    pub fn launches(&self) -> Result<Vec<(ProcessId, AgentId)>> {
        self.all("SELECT pid, started, agent FROM launches", [], |row| {
            let started = row.get::<_, i64>(1)?.cast_unsigned();
            Ok((ProcessId { pid: row.get(0)?, started }, row.get(2)?))
        })
    }

    pub(in crate::history) fn add_launch(&self, process: ProcessId, agent: AgentId) -> Result<()> {
        let row = (process.pid, process.started.cast_signed(), agent);
        self.run("REPLACE INTO launches VALUES (?, ?, ?)", row)
    }

    pub(in crate::history) fn remove_launch(&self, process: ProcessId) -> Result<()> {
        let key = (process.pid, process.started.cast_signed());
        self.run("DELETE FROM launches WHERE pid = ? AND started = ?", key)
    }
}
