use super::Output;
use crate::client::Client;
use crate::event::Seq;
use crate::failure::Result;
use crate::protocol::Request;

/// Say which version a save was taken to start from, why, and what was kept or removed
#[derive(clap::Args)]
pub struct Why {
    /// The number in `agentroom log` of a write or a delete, or of its merge, overlap, overwrite or violation
    seq: Seq,
    #[command(flatten)]
    output: Output,
}

impl Why {
    pub fn run(self, client: &Client) -> Result<()> {
        self.output.show(&client.call::<crate::room::Why>(&Request::Why { seq: self.seq })?)
    }
}
