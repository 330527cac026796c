use super::block_on;
use crate::client::Client;
use crate::failure::Result;
use crate::mcp::Tools;

/// Offer the room to an agent as an MCP server on standard input and output
#[derive(clap::Args)]
pub struct Mcp {
    #[arg(long, hide = true, value_enum, default_value_t)]
    tools: Tools,
}

impl Mcp {
    pub fn run(self, client: Client) -> Result<()> {
        block_on(crate::mcp::serve(client, self.tools))
    }
}
