//! The configuration of MCP clients that have no adapter.

use serde_json::json;

use super::{Agentroom, SERVER, Snippet};

pub const NAMES: [&str; 3] = ["cursor", "vscode", "mcp"];

/// An IDE starts a server in a folder of its own choice, so it is told the workspace.
pub fn setup(name: &str, agentroom: &Agentroom) -> Option<Snippet> {
    let command = &agentroom.path;
    let in_workspace =
        json!({"type": "stdio", "command": command, "args": ["mcp", "--room", "${workspaceFolder}"]});
    Some(match name {
        "cursor" => Snippet::json("~/.cursor/mcp.json", &json!({"mcpServers": {SERVER: in_workspace}})),
        "vscode" => Snippet::json(".vscode/mcp.json", &json!({"servers": {SERVER: in_workspace}})),
        "mcp" => Snippet::json(
            "the client's list of servers",
            &json!({"mcpServers": {SERVER: {"command": command, "args": ["mcp"]}}}),
        ),
        _ => return None,
    })
}
