use super::Output;
use crate::board::request::Placement;
use crate::client::Client;
use crate::event::AgentStatus;
use crate::failure::Result;
use crate::protocol::Request;
use crate::room::Said;

/// Tell everybody in the room something, or one agent
#[derive(clap::Args)]
pub struct Say {
    #[arg(required_unless_present = "status")]
    message: Vec<String>,
    /// Your status from now on
    #[arg(long)]
    status: Option<AgentStatus>,
    #[command(flatten)]
    placement: Placement,
    #[command(flatten)]
    output: Output,
}

impl Say {
    pub fn run(self, client: &Client) -> Result<()> {
        let said: Said = client.call(&Request::Broadcast {
            message: Some(self.message.join(" ")),
            status: self.status,
            placement: self.placement,
        })?;
        self.output.print(&said, format!("Sent as event {}.", said.seq))
    }
}
