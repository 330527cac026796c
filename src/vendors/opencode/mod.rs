//! opencode takes further configuration from its environment. Its hooks are a JavaScript plugin.

use std::env::{self, VarError};

use serde_json::{Value, json};

use super::jsonc::Settings;
use super::launch::as_text;
use super::{Agentroom, Launch, Moment, SERVER, Shown, Snippet, ToolCall, Vendor, Write, patch};
use crate::failure::{Failure, Result};

const CONFIG_VARIABLE: &str = "OPENCODE_CONFIG_CONTENT";

pub struct Opencode;

impl Vendor for Opencode {
    fn name(&self) -> &'static str {
        "opencode"
    }

    fn package(&self) -> &'static str {
        "opencode-ai"
    }

    fn attach(&self, agentroom: &Agentroom, launch: &mut Launch) -> Result<()> {
        let settings = match env::var(CONFIG_VARIABLE) {
            Err(VarError::NotUnicode(_)) => {
                Err(Failure::new(format!("{CONFIG_VARIABLE} is not UTF-8"), "Repair it."))
            }
            text => Settings::parse(&text.unwrap_or_default(), CONFIG_VARIABLE),
        }?;
        let plugin = launch.file("agentroom.js", &plugin(agentroom))?;
        settings.add(&config(agentroom));
        settings.add(&json!({"plugin": [as_text(&plugin)?]}));
        launch.environment.push((CONFIG_VARIABLE, settings.to_string().into()));
        // This indexer reads each file after every change, which without hooks passes for a look.
        launch.environment.push(("OPENCODE_DISABLE_FFF", "1".into()));
        Ok(())
    }

    fn setup(&self, agentroom: &Agentroom) -> Result<Vec<Snippet>> {
        Ok(vec![
            Snippet::json("~/.config/opencode/opencode.json", &config(agentroom)),
            Snippet { file: "~/.config/opencode/plugins/agentroom.js", text: plugin(agentroom) },
        ])
    }

    fn events(&self) -> &'static [(&'static str, Moment)] {
        &[
            ("before", Moment::Before),
            ("after", Moment::After),
            ("failed", Moment::Failed { is_heard: false }),
        ]
    }

    fn writes(&self, call: &ToolCall) -> Result<Vec<Write>> {
        Ok(match call.tool.as_str() {
            "write" => vec![Write::Whole(call.argument("filePath")?.into())],
            "edit" => vec![Write::Edit(call.argument("filePath")?.into())],
            "apply_patch" => patch::writes(call.argument("patchText")?),
            _ => Vec::new(),
        })
    }

    fn shown(&self, call: &ToolCall) -> Result<Shown> {
        Ok(match call.tool.as_str() {
            // The same tool lists folders and attaches images.
            "read" if call.result("")?.contains("<type>file</type>") => {
                Shown::File { path: call.argument("filePath")?.into(), text: call.result("")?.into() }
            }
            "bash" => Shown::Output(call.result("")?.into()),
            _ => Shown::Nothing,
        })
    }
}

fn config(agentroom: &Agentroom) -> Value {
    json!({
        "mcp": {SERVER: {"type": "local", "command": [agentroom.path, "mcp"]}},
        "permission": {format!("{SERVER}_room_*"): "allow"},
    })
}

fn plugin(agentroom: &Agentroom) -> String {
    include_str!("plugin.js").replacen("'agentroom'", &json!(agentroom.path).to_string(), 1)
}
