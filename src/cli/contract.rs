use super::Output;
use crate::board::request::Negotiate;
use crate::client::Client;
use crate::failure::Result;

/// Read a contract, or propose, counter, accept or freeze it
#[derive(clap::Args)]
pub struct Contract {
    #[command(flatten)]
    arguments: Negotiate,
    #[command(flatten)]
    output: Output,
}

impl Contract {
    pub fn run(self, client: &Client) -> Result<()> {
        self.output.show(&client.negotiate(self.arguments)?)
    }
}
