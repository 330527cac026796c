//! Whose git is guarded.

use std::collections::HashMap;

use mountd::AgentName;

#[derive(Clone, Default)]
pub struct Guards {
    pub of_room: bool,
    /// What `exec` has decided for an agent's latest launch.
    pub of_agents: HashMap<AgentName, bool>,
}

impl Guards {
    pub fn cover_anybody(&self) -> bool {
        self.of_room || self.of_agents.values().any(|&is_on| is_on)
    }

    pub fn cover(&self, agent: &AgentName) -> bool {
        !agent.is_reserved() && self.of_agents.get(agent).copied().unwrap_or(self.of_room)
    }
}
