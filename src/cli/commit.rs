use mountd::AgentName;

use super::Output;
use crate::client::Client;
use crate::failure::{Failure, Result};
use crate::history::commit::Committer;
use crate::text::listed;

/// Make a git commit of one agent's uncommitted edits, and leave the working files as they are
#[derive(clap::Args)]
pub struct Commit {
    /// Whose edits; may be repeated
    #[arg(long = "agent", value_name = "NAME", required = true)]
    agents: Vec<AgentName>,
    /// The commit message
    #[arg(short, long)]
    message: String,
    #[command(flatten)]
    output: Output,
}

impl Commit {
    pub fn run(self, client: &Client) -> Result<()> {
        if self.message.trim().is_empty() {
            return Err(Failure::new("the commit message is empty", "Say what the commit does."));
        }
        let committed = Committer::open(client)?.commit(&self.agents, &self.message)?;
        self.output
            .print(&committed, format!("Committed {}: {}", committed.commit, listed(&committed.paths, 20)))
    }
}
