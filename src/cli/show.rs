use std::path::{Path, PathBuf};

use crate::event::Seq;
use crate::failure::Result;
use crate::protocol::Request;

/// Print a file as it stood after an event
#[derive(clap::Args)]
pub struct Show {
    path: PathBuf,
    /// The event's number in `agentroom log`, or 0 for the time before the first
    #[arg(long, value_name = "SEQ")]
    at: Seq,
}

impl Show {
    pub fn run(mut self, room: Option<&Path>) -> Result<()> {
        let client = &super::locate::client_for(room, Some(&mut self.path))?;
        let ((), bytes) =
            client.call_for_bytes(&Request::Show { path: client.resolve(&self.path)?, at: self.at })?;
        super::print_bytes(&bytes)
    }
}
