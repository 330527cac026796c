use super::block_on;
use crate::client::Client;
use crate::failure::Result;

/// Offer the room to an agent as an MCP server on standard input and output
#[derive(clap::Args)]
pub struct Mcp {}

impl Mcp {
    pub fn run(self, client: Client) -> Result<()> {
        block_on(crate::mcp::serve(client))
    }
}
