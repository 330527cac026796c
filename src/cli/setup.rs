use clap::builder::PossibleValuesParser;
use serde_json::json;

use super::Output;
use crate::failure::Result;
use crate::vendors::{self, Access, Agentroom, Snippet, clients};

/// Print the configuration that attaches the room to a CLI or an IDE that you start yourself
///
/// `agentroom exec` needs none of it. Nothing is written: add each part to the file that it names.
#[derive(clap::Args)]
pub struct Setup {
    /// `mcp` stands for any other MCP client
    #[arg(default_value = "mcp", value_parser = PossibleValuesParser::new(vendors::names().into_iter().chain(clients::NAMES)))]
    vendor: String,
    #[command(flatten)]
    output: Output,
}

impl Setup {
    pub fn run(self) -> Result<()> {
        let agentroom = Agentroom::locate(Access::default())?;
        let snippets = match clients::setup(&self.vendor, &agentroom) {
            Some(snippet) => vec![snippet],
            None => vendors::named(&self.vendor)?.setup(&agentroom)?,
        };
        let part = |Snippet { file, text }: &Snippet| format!("Add to {file}:\n\n{}", text.trim_end());
        self.output
            .print(&json!({"snippets": snippets}), snippets.iter().map(part).collect::<Vec<_>>().join("\n\n"))
    }
}
