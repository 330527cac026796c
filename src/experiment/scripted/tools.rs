//! The scripted agent's MCP client, which meets the same sidecar as a vendor's CLI.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};

use serde_json::{Value, json};

use crate::failure::{Failure, Result};
use crate::mcp::Tools;

#[derive(Default)]
pub struct Toolbox {
    sidecar: Option<Sidecar>,
    offered: Vec<Value>,
}

/// A tool's result, or null if the mode has no such tool.
pub struct Answer(Value);

/// It ends when its input closes.
struct Sidecar {
    input: ChildStdin,
    output: BufReader<ChildStdout>,
    calls: u32,
}

impl Toolbox {
    pub fn open(tools: Tools) -> Result<Self> {
        if tools == Tools::None {
            return Ok(Self::default());
        }
        let mut command = Command::new(std::env::current_exe()?);
        command.arg("mcp").args(tools.option()).stdin(Stdio::piped()).stdout(Stdio::piped());
        let Child { stdin: Some(input), stdout: Some(output), .. } = command.spawn()? else {
            return Err(Failure::internal("the MCP server has no pipes"));
        };
        let mut sidecar = Sidecar { input, output: BufReader::new(output), calls: 0 };
        let client = json!({"name": "scripted", "version": env!("CARGO_PKG_VERSION")});
        sidecar.ask(
            "initialize",
            json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}),
        )?;
        writeln!(sidecar.input, "{}", json!({"jsonrpc": "2.0", "method": "notifications/initialized"}))?;
        let offered = serde_json::from_value(sidecar.ask("tools/list", json!({}))?["tools"].take())?;
        Ok(Self { sidecar: Some(sidecar), offered })
    }

    pub fn call(&mut self, tool: &str, arguments: Value) -> Result<Answer> {
        let is_offered = self.offered.iter().any(|offered| offered["name"] == tool);
        let sidecar = match &mut self.sidecar {
            Some(sidecar) if is_offered => sidecar,
            _ => return Ok(Answer(Value::Null)),
        };
        let result = sidecar.ask("tools/call", json!({"name": tool, "arguments": arguments}))?;
        println!(
            "{}",
            json!({"type": "scripted_call", "tool": tool, "arguments": arguments, "result": result})
        );
        Ok(Answer(result))
    }
}

impl Answer {
    pub fn is_refusal(&self) -> bool {
        self.0["isError"] == true
    }
}

impl Sidecar {
    fn ask(&mut self, method: &str, params: Value) -> Result<Value> {
        self.calls += 1;
        writeln!(
            self.input,
            "{}",
            json!({"jsonrpc": "2.0", "id": self.calls, "method": method, "params": params})
        )?;
        let mut line = String::new();
        self.output.read_line(&mut line)?;
        let result = serde_json::from_str::<Value>(&line)
            .ok()
            .and_then(|mut reply| reply.get_mut("result").map(Value::take));
        result.ok_or_else(|| Failure::internal(format!("the MCP server answered {method} with {line:?}")))
    }
}
