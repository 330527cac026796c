use mountd::AgentName;

use super::Output;
use crate::client::Client;
use crate::failure::Result;
use crate::protocol::{Paused, Request};
use crate::text::{listed, printable};

/// Hold an agent and all its processes
///
/// What it has open stays private. A running git gets three seconds to finish.
#[derive(clap::Args)]
pub struct Pause {
    name: AgentName,
    #[command(flatten)]
    output: Output,
}

impl Pause {
    pub fn run(self, client: &Client) -> Result<()> {
        let paused: Paused = client.call(&Request::Pause { agent: self.name })?;
        let Paused { agent, locks, .. } = &paused;
        let mut text = format!("Paused {agent}. `agentroom resume {agent}` lets it go on.");
        if !locks.is_empty() {
            let locks = printable(&listed(locks, 10));
            text += &format!("\nUntil then it keeps these locks, for which teammates may wait: {locks}");
        }
        self.output.print(&paused, text)
    }
}

/// Let a paused agent go on
#[derive(clap::Args)]
pub struct Resume {
    name: AgentName,
    #[command(flatten)]
    output: Output,
}

impl Resume {
    pub fn run(self, client: &Client) -> Result<()> {
        client.call::<()>(&Request::Resume { agent: self.name.clone() })?;
        self.output.print(&serde_json::json!({"agent": self.name}), format!("{} goes on.", self.name))
    }
}
