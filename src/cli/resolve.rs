use clap::ArgGroup;

use super::Output;
use crate::client::Client;
use crate::event::Seq;
use crate::failure::Result;
use crate::protocol::{Request, Rivals, Version};
use crate::room::Resolved;
use crate::text::{listed, printable_code};

/// Settle a conflict: put one agent's version in force, or both
#[derive(clap::Args)]
#[command(group(ArgGroup::new("decision").required(true).args(["keep", "both", "show"])))]
pub struct Resolve {
    /// The overlap or broken merge, as `agentroom status` gives it
    seq: Seq,
    /// Keep this agent's version, with later edits of it
    #[arg(long, value_name = "NAME")]
    keep: Option<String>,
    /// Put both versions in force, if the file then parses
    #[arg(long)]
    both: bool,
    /// Print both versions, and change nothing
    #[arg(long)]
    show: bool,
    #[command(flatten)]
    output: Output,
}

impl Resolve {
    pub fn run(self, client: &Client) -> Result<()> {
        let Self { seq, keep, show, output, .. } = self;
        if !show {
            return output.show(&client.call::<Resolved>(&Request::Resolve { seq, keep })?);
        }
        let all: Vec<Rivals> = client.call(&Request::Rivals { seq })?;
        let mut lines = Vec::new();
        for Rivals { earlier, later } in &all {
            lines.extend(shown("Earlier", earlier));
            lines.extend(shown("Later", later));
        }
        if lines.is_empty() {
            lines.push("This conflict is about a file as a whole, so it has no lines to show.".into());
        }
        output.print(&all, lines.join("\n"))
    }
}

fn shown(title: &str, Version { by, text }: &Version) -> Vec<String> {
    let note = if text.is_empty() { " none of these lines" } else { "" };
    let mut lines = vec![format!("{title}, by {}:{note}", listed(by, 5))];
    lines.extend(text.lines().map(|line| format!("  {}", printable_code(line.as_bytes()))));
    lines
}
