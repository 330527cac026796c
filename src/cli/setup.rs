use serde_json::json;

use super::Output;
use crate::failure::Result;
use crate::vendors::{self, Access, Agentroom, Snippet, Vendor};

/// Print the configuration that attaches the room to a CLI that you start yourself
///
/// `agentroom exec` needs none of it. Nothing is written: add each part to the file that it names.
#[derive(clap::Args)]
pub struct Setup {
    #[arg(value_parser = vendors::parser())]
    vendor: &'static dyn Vendor,
    #[command(flatten)]
    output: Output,
}

impl Setup {
    pub fn run(self) -> Result<()> {
        let snippets = self.vendor.setup(&Agentroom::locate(Access::default())?)?;
        let part = |Snippet { file, text }: &Snippet| format!("Add to {file}:\n\n{}", text.trim_end());
        self.output
            .print(&json!({"snippets": snippets}), snippets.iter().map(part).collect::<Vec<_>>().join("\n\n"))
    }
}
