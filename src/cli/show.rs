use std::path::PathBuf;

use crate::client::Client;
use crate::failure::Result;
use crate::protocol::Request;

/// Print a file as it stood after an event
#[derive(clap::Args)]
pub struct Show {
    path: PathBuf,
    /// The event's number in `agentroom log`, or 0 for the time before the first
    #[arg(long, value_name = "SEQ")]
    at: u64,
}

impl Show {
    pub fn run(self, client: &Client) -> Result<()> {
        let ((), bytes) =
            client.call_for_bytes(&Request::Show { path: client.resolve(&self.path)?, at: self.at })?;
        super::print_bytes(&bytes)
    }
}
