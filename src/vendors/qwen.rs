//! Qwen Code adds a file of the system's defaults to the user's settings, and an environment variable can name that.

use std::path::PathBuf;
use std::{env, fs};

use serde_json::{Value, json};

use super::jsonc::Settings;
use super::launch::{HOOK_TIMEOUT, TOOL_TIMEOUT};
use super::outcome::{count, text};
use super::{
    Agentroom, End, Launch, Moment, Outcome, Shown, Snippet, ToolCall, Transcript, Usage, Vendor, Write,
};
use crate::failure::Result;

const DEFAULTS_VARIABLE: &str = "QWEN_CODE_SYSTEM_DEFAULTS_PATH";
const DEFAULTS: &str = if cfg!(target_os = "macos") {
    "/Library/Application Support/QwenCode/system-defaults.json"
} else {
    "/etc/qwen-code/system-defaults.json"
};
const SHELL: &str = "run_shell_command";

pub struct Qwen;

impl Vendor for Qwen {
    fn name(&self) -> &'static str {
        "qwen"
    }

    fn package(&self) -> &'static str {
        "@qwen-code/qwen-code"
    }

    fn tested_version(&self) -> &'static str {
        "0.24.4"
    }

    fn how_to_log_in(&self) -> &'static str {
        "Start `qwen` and run /auth."
    }

    fn attach(&self, agentroom: &Agentroom, launch: &mut Launch) -> Result<()> {
        let real = env::var_os(DEFAULTS_VARIABLE).map_or(DEFAULTS.into(), PathBuf::from);
        let defaults = Settings::parse(&fs::read_to_string(&real).unwrap_or_default(), real.display())?;
        defaults.add(&settings(agentroom));
        let file = launch.file("system-defaults.json", &defaults.to_string())?;
        launch.environment.push((DEFAULTS_VARIABLE, file.into()));
        Ok(())
    }

    fn setup(&self, agentroom: &Agentroom) -> Result<Vec<Snippet>> {
        Ok(vec![Snippet::json("~/.qwen/settings.json", &settings(agentroom))])
    }

    fn events(&self) -> &'static [(&'static str, Moment)] {
        &[
            ("PreToolUse", Moment::Before),
            ("PostToolUse", Moment::After),
            ("PostToolUseFailure", Moment::Failed { is_heard: true }),
            // It comes before each request of the main conversation, also after tools.
            ("UserPromptSubmit", Moment::Asks),
        ]
    }

    fn delegating_tool(&self) -> Option<&'static str> {
        Some("agent")
    }

    fn writes(&self, call: &ToolCall) -> Result<Vec<Write>> {
        Ok(match call.tool.as_str() {
            "write_file" => vec![Write::Whole(call.argument("file_path")?.into())],
            "edit" => vec![Write::Edit(call.argument("file_path")?.into())],
            "notebook_edit" => vec![Write::Edit(call.argument("notebook_path")?.into())],
            _ => Vec::new(),
        })
    }

    fn shown(&self, call: &ToolCall) -> Result<Shown> {
        // Images come as parts.
        let Some(content) = call.response["llmContent"].as_str() else { return Ok(Shown::Nothing) };
        Ok(match call.tool.as_str() {
            "read_file" => Shown::File { path: call.argument("file_path")?.into(), text: content.into() },
            SHELL => Shown::Output(output(content)),
            "grep_search" => Shown::Output(content.into()),
            _ => Shown::Nothing,
        })
    }

    fn shown_by_failure(&self, call: &ToolCall) -> Shown {
        if call.tool == SHELL { Shown::Output(output(text(&call.error))) } else { Shown::Nothing }
    }

    fn unattended(&self, launch: &mut Launch) -> Result<()> {
        launch.append("--output-format=stream-json --approval-mode=yolo");
        Ok(())
    }

    fn read(&self, transcript: &Transcript) -> Outcome {
        let result = transcript.last("result");
        let message = text(&result["error"]["message"]);
        let status = message.strip_prefix("[API Error: ").and_then(|rest| rest.get(..3)?.parse().ok());
        let end = match result["is_error"].as_bool() {
            None => transcript.broken_off(),
            Some(false) => End::Finished,
            Some(true) if message.contains("No auth type") || message.contains("Missing API key") => {
                End::NotLoggedIn
            }
            Some(true) if message.to_lowercase().contains("quota") => End::Quota { resets: None },
            Some(true) => End::of_error(status, message, None),
        };
        let usage = result.get("usage").map(|used| Usage {
            input_tokens: count(used, &["/input_tokens"]),
            cached_tokens: count(used, &["/cache_read_input_tokens"]),
            output_tokens: count(used, &["/output_tokens"]),
            cost_usd: None,
        });
        let model = transcript.last("assistant")["message"]["model"].as_str().map(String::from);
        Outcome { end, text: text(&result["result"]).into(), usage, model }
    }
}

fn settings(agentroom: &Agentroom) -> Value {
    // Without `alwaysLoadTools` the model has to search for the tools before it can call them.
    let mut settings = agentroom
        .servers(&json!({"trust": true, "alwaysLoadTools": true, "timeout": TOOL_TIMEOUT.as_millis()}));
    settings["hooks"] = agentroom.hooks(&Qwen, HOOK_TIMEOUT.as_secs());
    settings
}

/// The report repeats the command, which may hold a file's text too.
fn output(report: &str) -> String {
    report.split_once("\nOutput: ").map_or(report, |(_, output)| output).into()
}
