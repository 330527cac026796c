//! opencode takes further configuration from its environment. Its hooks are a JavaScript plugin.

use std::env::{self, VarError};

use jiff::Timestamp;
use serde_json::{Value, json};

use super::jsonc::Settings;
use super::launch::{TOOL_TIMEOUT, as_text};
use super::outcome::{count, text};
use super::{
    Agentroom, End, Launch, Moment, Outcome, SERVER, Sessions, Shown, Snippet, ToolCall, Transcript, Usage,
    Vendor, Write, patch,
};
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

    fn tested_version(&self) -> &'static str {
        "1.19.5"
    }

    fn how_to_log_in(&self) -> &'static str {
        "Run `opencode auth login`, and check the model's name with `opencode models`."
    }

    fn attach(&self, agentroom: &Agentroom, launch: &mut Launch) -> Result<()> {
        configure(launch, &config(agentroom), &plugin(agentroom))?;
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
            ("asks", Moment::Asks),
        ]
    }

    fn sessions(&self) -> Sessions {
        Sessions { daemons: &["serve", "web"], ..Sessions::default() }
    }

    fn delegating_tool(&self) -> Option<&'static str> {
        Some("task")
    }

    /// The plugin that `setup` printed in the first release sends none.
    fn sends_ids(&self) -> bool {
        false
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
            "grep" => Shown::Output(matches(call.result("")?)),
            "bash" => Shown::Output(call.result("")?.into()),
            _ => Shown::Nothing,
        })
    }

    fn unattended(&self, launch: &mut Launch) -> Result<()> {
        // Only the log says why a model is not available.
        launch.append("run --format=json --print-logs --log-level=ERROR");
        configure(
            launch,
            &json!({"permission": {"edit": "allow", "bash": "allow"}}),
            include_str!("quota.js"),
        )
    }

    fn read(&self, transcript: &Transcript) -> Outcome {
        let error = &transcript.last("error")["error"];
        let end = if let Some(resets) = transcript.last("quota")["resets"].as_i64() {
            End::Quota { resets: Timestamp::from_millisecond(resets).ok() }
        } else if error.is_null() {
            let reason = transcript.last("step_finish")["part"]["reason"].as_str();
            if reason.is_some_and(|reason| reason != "tool-calls") {
                End::Finished
            } else {
                transcript.broken_off()
            }
        } else if error["name"] == "ProviderAuthError" || transcript.stderr.contains("ProviderModelNotFound")
        {
            // A provider without a login has no models.
            End::NotLoggedIn
        } else {
            let message = error["data"]["message"].as_str().unwrap_or(text(&error["name"]));
            End::of_error(error["data"]["statusCode"].as_u64(), message, None)
        };
        let steps: Vec<Usage> = transcript.all("step_finish").map(|event| usage(&event["part"])).collect();
        let usage = if steps.is_empty() { None } else { Some(steps.into_iter().sum()) };
        Outcome { end, text: text(&transcript.last("text")["part"]["text"]).into(), usage, model: None }
    }
}

/// Its search prints a file's name with a colon, and then `  Line 3: text`.
fn matches(report: &str) -> String {
    let plain = |line: &str| match line.strip_prefix("  Line ") {
        Some(numbered) => format!("{numbered}\n"),
        None => format!("{}\n", line.trim_end_matches(':')),
    };
    report.lines().map(plain).collect()
}

/// Adds settings and a plugin to what the environment has for opencode already.
fn configure(launch: &mut Launch, addition: &Value, plugin: &str) -> Result<()> {
    let settings = match env::var(CONFIG_VARIABLE) {
        Err(VarError::NotUnicode(_)) => {
            Err(Failure::new(format!("{CONFIG_VARIABLE} is not UTF-8"), "Repair it."))
        }
        text => Settings::parse(&text.unwrap_or_default(), CONFIG_VARIABLE),
    }?;
    settings.add(addition);
    settings.add(&json!({"plugin": [as_text(&launch.file("agentroom.js", plugin)?)?]}));
    launch.environment.push((CONFIG_VARIABLE, settings.to_string().into()));
    Ok(())
}

fn config(agentroom: &Agentroom) -> Value {
    let server = |arguments: Vec<&str>| {
        let command = [vec![agentroom.path.as_str()], arguments].concat();
        (SERVER, json!({"type": "local", "command": command, "timeout": TOOL_TIMEOUT.as_millis()}))
    };
    json!({
        "mcp": Value::from_iter(agentroom.server_arguments().map(server)),
        // Its /undo would put back the whole tree, teammates' files too.
        "snapshot": false,
        "permission": {format!("{SERVER}_room_*"): "allow", format!("{SERVER}_task_*"): "allow"},
    })
}

fn plugin(agentroom: &Agentroom) -> String {
    let command = [vec![agentroom.path.as_str()], agentroom.hook_arguments(&Opencode)].concat();
    include_str!("plugin.js").replacen("['agentroom', 'hook', 'opencode']", &json!(command).to_string(), 1)
}

fn usage(step: &Value) -> Usage {
    Usage {
        input_tokens: count(&step["tokens"], &["/input", "/cache/read", "/cache/write"]),
        cached_tokens: count(&step["tokens"], &["/cache/read"]),
        output_tokens: count(&step["tokens"], &["/output", "/reasoning"]),
        cost_usd: step["cost"].as_f64(),
    }
}
