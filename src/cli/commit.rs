use std::time::Duration;

use mountd::AgentName;

use super::{Output, print_bytes};
use crate::client::Client;
use crate::edits::commit::{Committer, Order, Target, commit};
use crate::failure::Result;
use crate::system::progress::while_showing;
use crate::text::{listed, printable};

/// Make a git commit of one agent's uncommitted edits, and leave the working files as they are
#[derive(clap::Args)]
pub struct Commit {
    /// Whose edits; may be repeated
    #[arg(long = "agent", value_name = "NAME", required = true)]
    agents: Vec<AgentName>,
    /// The commit message
    #[arg(short, long, required_unless_present = "dry_run")]
    message: Option<String>,
    /// Add what is new to this branch, and leave HEAD and the index as they are
    #[arg(long)]
    branch: Option<String>,
    /// Where a new branch starts [default: HEAD]
    #[arg(long, value_name = "REV", requires = "branch")]
    onto: Option<String>,
    /// Run the repository's hooks, in a checkout of what is committed
    #[arg(long)]
    hooks: bool,
    /// Print the patch that would be committed, and commit nothing
    #[arg(long)]
    dry_run: bool,
    /// Commit only what the page has shown
    #[arg(long, hide = true, value_name = "STATE")]
    reviewed: Option<String>,
    #[command(flatten)]
    patience: Patience,
    #[command(flatten)]
    output: Output,
}

#[derive(clap::Args)]
pub struct Patience {
    /// How long to wait while another git holds the index
    #[arg(long, value_name = "SECONDS", default_value_t = 20)]
    wait: u64,
}

impl Patience {
    pub fn duration(&self) -> Duration {
        Duration::from_secs(self.wait)
    }
}

impl Commit {
    pub fn run(self, client: &Client) -> Result<()> {
        let order = Order {
            agents: self.agents,
            target: self.branch.map(|name| Target { name, onto: self.onto }),
            runs_hooks: self.hooks,
            patience: self.patience.duration(),
            reviewed: self.reviewed,
        };
        if self.dry_run {
            let preview =
                while_showing("Taking the edits apart", || Committer::open(client, order)?.preview())?;
            warn(&preview.warnings);
            return if self.output.json {
                self.output.print(&preview, "")
            } else {
                print_bytes(&preview.patch)
            };
        }
        let work = || commit(client, order, &self.message.unwrap_or_default());
        // Hooks have the terminal for themselves.
        let committed = if self.hooks { work() } else { while_showing("Committing", work) }?;
        warn(&committed.warnings);
        let place =
            committed.branch.as_ref().map_or(String::new(), |branch| format!(" on {}", printable(branch)));
        let text = format!("Committed {}{place}: {}", committed.commit, listed(&committed.paths, 20));
        self.output.print(&committed, text)
    }
}

pub fn warn(warnings: &[String]) {
    for warning in warnings {
        eprintln!("agentroom: {}", printable(warning));
    }
}
