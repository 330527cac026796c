use std::path::PathBuf;

use super::block_on;
use crate::failure::Result;
use crate::mcp::Tools;

/// Offer the room to an agent as an MCP server on standard input and output
///
/// Outside a room it starts too, and each tool answers how to mount one.
#[derive(clap::Args)]
pub struct Mcp {
    #[arg(long, hide = true, value_enum, default_value_t)]
    tools: Tools,
}

impl Mcp {
    pub fn run(self, room: Option<PathBuf>) -> Result<()> {
        block_on(crate::mcp::serve(room, self.tools))
    }
}
