use std::path::PathBuf;

use mountd::AgentName;

use super::print_bytes;
use crate::client::Client;
use crate::failure::Result;
use crate::history::patch::patch;
use crate::protocol::{Difference, Question};
use crate::text::listed;

/// Print what has changed as a patch for `git apply`
#[derive(clap::Args)]
pub struct Diff {
    /// Only this file or folder
    path: Option<PathBuf>,
    /// Only this agent's edits; may be repeated
    #[arg(long = "agent", value_name = "NAME")]
    agents: Vec<AgentName>,
    /// Start after this event of `agentroom log`
    #[arg(long, value_name = "SEQ", default_value_t = 0)]
    since: u64,
}

impl Diff {
    pub fn run(self, client: &Client) -> Result<()> {
        let scope = client.resolve(self.path.as_ref().unwrap_or(&client.label.mountpoint))?;
        let differences: Vec<Difference> =
            client.ask_history(Question::Diff { since: self.since, agents: self.agents, scope })?;
        for Difference { path, builds_on, is_on_top, .. } in &differences {
            match listed(builds_on, 5) {
                _ if builds_on.is_empty() => {}
                who if *is_on_top => eprintln!("agentroom: {path} is shown on top of the lines by {who}."),
                who => {
                    eprintln!("agentroom: the edits in {path} depend on text by {who}, which is left out.")
                }
            }
        }
        print_bytes(&patch(&differences)?)
    }
}
