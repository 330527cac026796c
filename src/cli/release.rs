use std::path::PathBuf;

use super::Output;
use crate::client::Client;
use crate::failure::Result;
use crate::protocol::Request;
use crate::room::Released;

/// Release your claims
#[derive(clap::Args)]
pub struct Release {
    /// The claims at or below these [default: all of yours]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    output: Output,
}

impl Release {
    pub fn run(self, client: &Client) -> Result<()> {
        let reply: Released = client.call(&Request::Release { targets: client.targets(&self.paths)? })?;
        self.output.show(&reply)
    }
}
