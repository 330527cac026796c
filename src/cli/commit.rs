use mountd::AgentName;

use super::{Output, print_bytes};
use crate::client::Client;
use crate::edits::commit::Committer;
use crate::failure::{Failure, Result};
use crate::text::listed;

/// Make a git commit of one agent's uncommitted edits, and leave the working files as they are
#[derive(clap::Args)]
pub struct Commit {
    /// Whose edits; may be repeated
    #[arg(long = "agent", value_name = "NAME", required = true)]
    agents: Vec<AgentName>,
    /// The commit message
    #[arg(short, long, required_unless_present = "dry_run")]
    message: Option<String>,
    /// Print the patch that would be committed, and commit nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    output: Output,
}

impl Commit {
    pub fn run(self, client: &Client) -> Result<()> {
        if self.dry_run {
            let preview = Committer::open(client)?.preview(&self.agents)?;
            warn(&preview.warnings);
            return if self.output.json {
                self.output.print(&preview, "")
            } else {
                print_bytes(&preview.patch)
            };
        }
        let message = self.message.unwrap_or_default();
        if message.trim().is_empty() {
            return Err(Failure::new("the commit message is empty", "Say what the commit does."));
        }
        let committed = Committer::open(client)?.commit(&self.agents, &message)?;
        warn(&committed.warnings);
        self.output
            .print(&committed, format!("Committed {}: {}", committed.commit, listed(&committed.paths, 20)))
    }
}

fn warn(warnings: &[String]) {
    warnings.iter().for_each(|warning| eprintln!("agentroom: {warning}"));
}
