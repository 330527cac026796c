//! Codex takes overrides of its configuration with `-c`. It runs a hook once the user has trusted it.

use serde_json::{Value, json};
use toml::Table;

use super::launch::HOOK_TIMEOUT;
use super::{Agentroom, Launch, Moment, SERVER, Shown, Snippet, ToolCall, Vendor, Write, patch};
use crate::failure::{Failure, Result};

pub struct Codex;

impl Vendor for Codex {
    fn name(&self) -> &'static str {
        "codex"
    }

    fn package(&self) -> &'static str {
        "@openai/codex"
    }

    fn attach(&self, agentroom: &Agentroom, launch: &mut Launch) -> Result<()> {
        let mut server = server(agentroom);
        // Or the first turn may begin before the tools are there.
        server["required"] = true.into();
        let mut overrides = vec![(format!("mcp_servers.{SERVER}"), server)];

        // The last override of a key wins, so ours follow the user's and repeat their hooks.
        let theirs = rival_overrides(launch);
        let hooks = agentroom.hooks(self, HOOK_TIMEOUT.as_secs());
        for &(event, _) in self.events() {
            let own = theirs.iter().rev().find_map(|(_, table)| table.get("hooks")?.get(event));
            let both = [json!(own), hooks[event].clone()];
            let groups = both.iter().filter_map(Value::as_array).flatten().cloned().collect();
            overrides.push((format!("hooks.{event}"), groups));
        }

        let argument =
            |(key, value)| toml::Value::try_from(value).map(|value| format!("--config={key}={value}"));
        let arguments: Result<Vec<_>, _> = overrides.into_iter().map(argument).collect();
        launch.insert(theirs.last().map_or(0, |(index, _)| index + 1), arguments.map_err(Failure::internal)?);
        Ok(())
    }

    fn setup(&self, agentroom: &Agentroom) -> Result<Vec<Snippet>> {
        let hooks = agentroom.hooks(self, HOOK_TIMEOUT.as_secs());
        let config = json!({"mcp_servers": {SERVER: server(agentroom)}, "hooks": hooks});
        let text = toml::Value::try_from(config).and_then(|config| toml::to_string(&config));
        Ok(vec![Snippet { file: "~/.codex/config.toml", text: text.map_err(Failure::internal)? }])
    }

    fn events(&self) -> &'static [(&'static str, Moment)] {
        &[("PreToolUse", Moment::Before), ("PostToolUse", Moment::After)]
    }

    fn writes(&self, call: &ToolCall) -> Result<Vec<Write>> {
        // A patch that the model pipes through the shell arrives a second time, under this name.
        Ok(if call.tool == "apply_patch" { patch::writes(call.argument("command")?) } else { Vec::new() })
    }

    fn shown(&self, call: &ToolCall) -> Result<Shown> {
        Ok(if call.tool == "Bash" { Shown::Output(call.result("")?.into()) } else { Shown::Nothing })
    }
}

fn server(agentroom: &Agentroom) -> Value {
    json!({"command": agentroom.path, "args": ["mcp"], "default_tools_approval_mode": "approve"})
}

/// The user's overrides of hooks and MCP servers, each with the index of its argument.
fn rival_overrides(launch: &Launch) -> Vec<(usize, Table)> {
    let previous = [""].into_iter().chain(launch.options());
    let assignments = previous.zip(launch.options()).map(|(previous, word)| match previous {
        "-c" | "--config" => Some(word),
        _ => ["--config=", "-c=", "-c"].into_iter().find_map(|flag| word.strip_prefix(flag)),
    });
    assignments
        .enumerate()
        .filter_map(|(index, assignment)| Some((index, assignment?.parse::<Table>().ok()?)))
        .filter(|(_, table)| table.contains_key("hooks") || table.contains_key("mcp_servers"))
        .collect()
}
