//! What has gone wrong with tasks and agents, given who is here and which processes run.

use std::collections::HashSet;
use std::time::Duration;

use jiff::Timestamp;
use mountd::AgentName;
use mountd::platform::running_since;

use super::Room;
use crate::board::Fault;
use crate::event::{Entry, Event, Kind, Survivor};
use crate::failure::Result;

/// How long a start or a review may be in coming, unless the lease is shorter.
const PATIENCE: Duration = Duration::from_secs(10 * 60);
/// How many of the latest reports of survivors are checked, and how many processes each names.
const SURVIVORS_CHECKED: usize = 100;

impl Room {
    pub fn note_survivors(&mut self, agent: &AgentName, mut processes: Vec<Survivor>) -> Result<()> {
        processes.truncate(SURVIVORS_CHECKED);
        if processes.is_empty() {
            return Ok(());
        }
        self.record(vec![Entry::Survivors { processes }.by(agent, None)])
    }

    /// Tells whether an agent is here now.
    pub(super) fn presence(&self) -> Result<impl Fn(&AgentName) -> bool + use<>> {
        let running = self.files.agents()?.into_iter().filter(|agent| agent.is_running);
        let names: HashSet<AgentName> = running.map(|agent| agent.name).collect();
        Ok(move |name: &AgentName| name.is_user() || names.contains(name))
    }

    pub fn faults(&self) -> Result<Vec<Fault>> {
        let mut faults = Vec::new();
        for Event { agent, kind, .. } in self.log.latest("survivors", SURVIVORS_CHECKED)? {
            if let Kind::Board(Entry::Survivors { processes }) = kind {
                let is_running = |process: &&Survivor| running_since(process.pid) == Some(process.started);
                let pids: Vec<u32> = processes.iter().filter(is_running).map(|process| process.pid).collect();
                if !pids.is_empty() {
                    faults.push(Fault::Survivors { agent, pids });
                }
            }
        }
        if let Ok(board) = self.open_board() {
            let is_here = self.presence()?;
            faults.extend(board.faults(Timestamp::now(), self.lease.min(PATIENCE), is_here));
        }
        Ok(faults)
    }
}
