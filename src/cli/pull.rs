use super::Output;
use super::commit::{Patience, warn};
use crate::client::Client;
use crate::edits::pull::{Order, Pulled, Source, pull};
use crate::failure::Result;
use crate::text::{listed, printable, short};

/// Bring the room up to its upstream branch, while all uncommitted work stays in place
#[derive(clap::Args)]
pub struct Pull {
    /// A remote, a URL, or . for this repository [default: that of the current branch's upstream]
    #[arg(requires = "branch")]
    remote: Option<String>,
    /// The branch to pull from there
    branch: Option<String>,
    /// Go on where upstream conflicts with uncommitted work: mark both versions in a text, and keep any other file
    #[arg(long)]
    markers: bool,
    #[command(flatten)]
    patience: Patience,
    #[command(flatten)]
    output: Output,
}

impl Pull {
    pub fn run(self, client: &Client) -> Result<()> {
        client.require_home("`pull`")?;
        let order = Order {
            source: self.remote.zip(self.branch).map(|(remote, branch)| Source { remote, branch }),
            accepts_conflicts: self.markers,
            patience: self.patience.duration(),
        };
        let pulled = pull(client, &order)?;
        warn(&pulled.warnings);
        self.output.print(&pulled, summary(&pulled))
    }
}

fn summary(pulled: &Pulled) -> String {
    if pulled.previous.as_ref() == Some(&pulled.commit) {
        return "Already up to date.".into();
    }
    let mut lines = vec![format!("HEAD is now at {}.", short(&pulled.commit))];
    let lists = [
        ("Came back", &pulled.came_back),
        ("Updated", &pulled.updated),
        ("Merged with uncommitted work", &pulled.merged),
        ("In conflict", &pulled.conflicts),
    ];
    for (label, items) in lists {
        if !items.is_empty() {
            lines.push(format!("{label}: {}", printable(&listed(items, 20))));
        }
    }
    lines.join("\n")
}
