//! An agent whose every step a test chooses. See `agent.mjs`.

use std::sync::Once;

use serde_json::{Value, json};

use super::puppet::Puppet;
use super::{BINARY, Room};

const SCRIPT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/agentroom/support/agent.mjs");

pub struct Agent {
    process: Puppet,
    greeting: Once,
}

/// The reply of an MCP tool.
#[derive(Debug)]
pub struct Mcp {
    pub text: String,
    pub is_error: bool,
}

impl Agent {
    pub fn start(room: &Room, name: &str) -> Self {
        let mut command = room.command(BINARY);
        command.args(["exec", "--agent", name, "--", "node", SCRIPT]);
        let process = Puppet::start(&mut command).expect("the agent did not start: these tests need Node.js");
        Self { process, greeting: Once::new() }
    }

    pub fn try_call(&self, call: Value) -> Result<String, String> {
        self.process.call(call)
    }

    #[track_caller]
    pub fn call(&self, call: Value) -> String {
        self.try_call(call).unwrap()
    }

    /// Reads in the CLI's own process.
    #[track_caller]
    pub fn read(&self, path: &str) -> String {
        self.call(json!(["read", path]))
    }

    /// Reads with a viewer, which is a look at once.
    #[track_caller]
    pub fn look(&self, path: &str) -> String {
        self.sh(&format!("cat '{path}'"))
    }

    #[track_caller]
    pub fn write(&self, path: &str, text: &str) {
        self.write_as("truncate", path, text);
    }

    #[track_caller]
    pub fn write_as(&self, style: &str, path: &str, text: &str) {
        self.call(json!(["write", path, text, style]));
    }

    /// Replaces text in a fresh read, as an edit tool does.
    #[track_caller]
    pub fn edit(&self, path: &str, old: &str, new: &str) {
        self.call(json!(["edit", path, old, new, "rename"]));
    }

    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        self.call(json!(["sh", script, ""]))
    }

    /// Sends a JSON-RPC request through the agent's sidecar, and returns the whole response.
    pub fn rpc(&self, method: &str, params: Value) -> Value {
        let send = |method: &str, params: Value| {
            let request =
                json!({"jsonrpc": "2.0", "id": fastrand::u32(..), "method": method, "params": params});
            serde_json::from_str(&self.call(json!(["send", request.to_string(), true]))).unwrap()
        };
        self.greeting.call_once(|| {
            let client = json!({"name": "test", "version": "1"});
            send(
                "initialize",
                json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}),
            );
            self.call(json!(["send", r#"{"jsonrpc":"2.0","method":"notifications/initialized"}"#, false]));
        });
        send(method, params)
    }

    pub fn tool(&self, name: &str, arguments: Value) -> Mcp {
        let response = self.rpc("tools/call", json!({"name": name, "arguments": arguments}));
        let parts = response["result"]["content"].as_array().into_iter().flatten().map(|part| &part["text"]);
        let text: Vec<&str> =
            parts.chain([&response["error"]["message"]]).filter_map(Value::as_str).collect();
        Mcp {
            text: text.join("\n"),
            is_error: response["result"]["isError"] == true || response["error"].is_object(),
        }
    }
}
