//! Claude Code takes everything on its command line.

use jiff::Timestamp;
use serde_json::{Value, json};

use super::hook::whole_lines_within;
use super::launch::{HOOK_TIMEOUT, as_text};
use super::outcome::{count, text};
use super::{
    Agentroom, End, Launch, Moment, Outcome, SERVER, Sessions, Shown, Snippet, ToolCall, Transcript, Usage,
    Vendor, Write,
};
use crate::failure::Result;

/// These start no conversation here, and some are recognised only as the first argument.
const SUBCOMMANDS: &str = "accept-program agents attach auth auto-mode doctor gateway import install kill logs \
    mcp plugin plugins purge respawn rm setup-token stop ultrareview update upgrade";

/// How much the model gets of an output that is so long that it goes to a file.
const PREVIEW: usize = 2000;

pub struct Claude;

impl Vendor for Claude {
    fn name(&self) -> &'static str {
        "claude"
    }

    fn package(&self) -> &'static str {
        "@anthropic-ai/claude-code"
    }

    fn size_checked_suffix(&self) -> Option<&'static str> {
        // Its pid, and random digits.
        Some(".tmp.[0-9]*.[0-9a-f]*")
    }

    fn tested_version(&self) -> &'static str {
        "2.1.358"
    }

    fn how_to_log_in(&self) -> &'static str {
        "Run `claude auth login`, or set ANTHROPIC_API_KEY."
    }

    fn attach(&self, agentroom: &Agentroom, launch: &mut Launch) -> Result<()> {
        if launch.starts_with_one_of(SUBCOMMANDS) {
            return Ok(());
        }
        let hooks = agentroom.hooks(self, HOOK_TIMEOUT.as_secs());
        // Only the last `--settings` counts, and a copy of the user's would move its relative paths.
        let hooks = if launch.options().any(|word| word.split('=').next() == Some("--settings")) {
            let plugin = json!({"name": "agentroom", "hooks": hooks});
            launch.file(".claude-plugin/plugin.json", &plugin.to_string())?;
            format!("--plugin-dir={}", as_text(launch.folder()?)?)
        } else {
            format!("--settings={}", json!({"hooks": hooks}))
        };
        // These two add to the user's. Without the `=` they would take the prompt for a further value.
        let servers = format!("--mcp-config={}", servers(agentroom));
        launch.insert(0, [servers, format!("--allowedTools=mcp__{SERVER}"), hooks]);
        Ok(())
    }

    fn setup(&self, agentroom: &Agentroom) -> Result<Vec<Snippet>> {
        let settings = json!({
            "hooks": agentroom.hooks(self, HOOK_TIMEOUT.as_secs()),
            "permissions": {"allow": [format!("mcp__{SERVER}")]},
        });
        Ok(vec![
            Snippet::json("~/.claude.json", &servers(agentroom)),
            Snippet::json("~/.claude/settings.json", &settings),
        ])
    }

    fn events(&self) -> &'static [(&'static str, Moment)] {
        &[
            ("PreToolUse", Moment::Before),
            ("PostToolUse", Moment::After),
            ("PostToolUseFailure", Moment::Failed { is_heard: true }),
            ("UserPromptSubmit", Moment::Asks),
            ("SubagentStart", Moment::Asks),
            ("PostToolBatch", Moment::Asks),
        ]
    }

    fn sessions(&self) -> Sessions {
        Sessions { launchers: &["daemon", "--bg-pty-host", "bg-pty-host"], ..Sessions::default() }
    }

    fn delegating_tool(&self) -> Option<&'static str> {
        Some("Agent")
    }

    fn writes(&self, call: &ToolCall) -> Result<Vec<Write>> {
        Ok(match call.tool.as_str() {
            "Write" => vec![Write::Whole(call.argument("file_path")?.into())],
            "Edit" | "MultiEdit" => vec![Write::Edit(call.argument("file_path")?.into())],
            "NotebookEdit" => vec![Write::Edit(call.argument("notebook_path")?.into())],
            _ => Vec::new(),
        })
    }

    fn shown(&self, call: &ToolCall) -> Result<Shown> {
        Ok(match call.tool.as_str() {
            // The other types are images, PDFs, notebooks, and word that the file has not changed.
            "Read" if call.result("/type")? == "text" => Shown::File {
                path: call.argument("file_path")?.into(),
                text: call.result("/file/content")?.into(),
            },
            "Bash" if call.response["persistedOutputPath"].is_string() => {
                Shown::Output(whole_lines_within(call.result("/stdout")?, PREVIEW).into())
            }
            "Bash" => Shown::Output(call.result("/stdout")?.into()),
            "Grep" => Shown::Output(text(&call.response["content"]).into()),
            _ => Shown::Nothing,
        })
    }

    fn shown_by_failure(&self, call: &ToolCall) -> Shown {
        if call.tool == "Bash" { Shown::Output(text(&call.error).into()) } else { Shown::Nothing }
    }

    fn unattended(&self, launch: &mut Launch) -> Result<()> {
        launch.append("--print --output-format=stream-json --verbose");
        launch.append("--permission-mode=acceptEdits --allowedTools=Bash,Read,Edit,Write,Grep,Glob");
        Ok(())
    }

    fn read(&self, transcript: &Transcript) -> Outcome {
        let result = transcript.last("result");
        // Only a subscription's limit comes with a time.
        let limit = &transcript.last("rate_limit_event")["rate_limit_info"];
        let resets = if limit["status"] == "rejected" { limit["resetsAt"].as_i64() } else { None };
        let end = match result["is_error"].as_bool() {
            None => transcript.broken_off(),
            Some(false) => End::Finished,
            Some(true) if transcript.last("assistant")["error"] == "authentication_failed" => {
                End::NotLoggedIn
            }
            Some(true) => End::of_error(
                result["api_error_status"].as_u64(),
                result["result"].as_str().unwrap_or(text(&result["subtype"])),
                resets.and_then(|second| Timestamp::from_second(second).ok()),
            ),
        };
        Outcome {
            text: if end == End::Finished { text(&result["result"]).into() } else { String::new() },
            end,
            // Unlike `usage`, this counts subagents.
            usage: result["modelUsage"].as_object().map(|models| models.values().map(usage).sum()),
            model: transcript.all("system").find_map(|event| event["model"].as_str()).map(String::from),
        }
    }
}

/// Without `alwaysLoad` the model has to search for the tools before it can call them.
fn servers(agentroom: &Agentroom) -> Value {
    agentroom.servers(&json!({"alwaysLoad": true}))
}

fn usage(model: &Value) -> Usage {
    Usage {
        input_tokens: count(model, &["/inputTokens", "/cacheReadInputTokens", "/cacheCreationInputTokens"]),
        cached_tokens: count(model, &["/cacheReadInputTokens"]),
        output_tokens: count(model, &["/outputTokens"]),
        cost_usd: model["costUSD"].as_f64(),
    }
}
