use std::path::PathBuf;

use mountd::AgentName;
use serde_json::json;

use super::Output;
use crate::client::Client;
use crate::failure::Result;
use crate::places::{Place, absolute};
use crate::protocol::Request;
use crate::text::printable;

/// Serve the room at one more folder, through which everything is one agent's
///
/// It is for a container, an IDE, or any program that `exec` cannot start. `agentroom unmount DIR`
/// ends it. After a crash it returns with the mount.
#[derive(clap::Args)]
pub struct Seat {
    name: AgentName,
    /// An empty folder outside the project
    dir: PathBuf,
    #[command(flatten)]
    output: Output,
}

impl Seat {
    pub fn run(self, client: &Client) -> Result<()> {
        let request = Request::Seat { agent: self.name.clone(), folder: Some(Place(absolute(&self.dir)?)) };
        let Place(folder) = client.call(&request)?;
        let folder = folder.display().to_string();
        let text = printable(&format!("All that happens in {folder} is {}'s.", self.name));
        self.output.print(&json!({"agent": self.name, "folder": folder}), text)
    }
}
