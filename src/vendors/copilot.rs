//! GitHub Copilot CLI takes servers on its command line, and hooks from a plugin's folder.

use serde_json::{Value, json};

use super::launch::{HOOK_TIMEOUT, TOOL_TIMEOUT, as_text};
use super::outcome::text;
use super::{
    Agentroom, End, Launch, Moment, Outcome, SERVER, Shown, Snippet, ToolCall, Transcript, Vendor, Write,
    patch,
};
use crate::failure::Result;

/// These start no conversation.
const SUBCOMMANDS: &str = "app completion config help init instruction login lsp mcp memories plugin sandbox sessions skill update version";
const RESULT: &str = "/text_result_for_llm";

pub struct Copilot;

impl Vendor for Copilot {
    fn name(&self) -> &'static str {
        "copilot"
    }

    fn package(&self) -> &'static str {
        "@github/copilot"
    }

    fn tested_version(&self) -> &'static str {
        "1.0.102"
    }

    fn how_to_log_in(&self) -> &'static str {
        "Run `copilot login`, or set COPILOT_GITHUB_TOKEN."
    }

    fn attach(&self, agentroom: &Agentroom, launch: &mut Launch) -> Result<()> {
        if launch.starts_with_one_of(SUBCOMMANDS) {
            return Ok(());
        }
        launch.file("plugin/hooks.json", &hooks(agentroom).to_string())?;
        launch
            .file("plugin/plugin.json", &json!({"name": "agentroom", "hooks": "hooks.json"}).to_string())?;
        let plugin = format!("--plugin-dir={}", as_text(&launch.folder()?.join("plugin"))?);
        let servers = format!("--additional-mcp-config={}", servers(agentroom));
        // Without the last, the model would not get the protocol.
        launch.insert(
            0,
            [plugin, servers, format!("--allow-tool={SERVER}"), "--allow-all-mcp-server-instructions".into()],
        );
        Ok(())
    }

    fn setup(&self, agentroom: &Agentroom) -> Result<Vec<Snippet>> {
        Ok(vec![
            Snippet::json("~/.copilot/mcp-config.json", &servers(agentroom)),
            Snippet::json("~/.copilot/hooks/agentroom.json", &hooks(agentroom)),
        ])
    }

    fn events(&self) -> &'static [(&'static str, Moment)] {
        &[
            ("PreToolUse", Moment::Before),
            ("PostToolUse", Moment::After),
            ("PostToolUseFailure", Moment::Failed { is_heard: false }),
        ]
    }

    fn delegating_tool(&self) -> Option<&'static str> {
        Some("Agent")
    }

    fn writes(&self, call: &ToolCall) -> Result<Vec<Write>> {
        Ok(match (call.tool.as_str(), call.input["path"].as_str()) {
            ("Write", Some(path)) => vec![Write::Whole(path.into())],
            ("Edit", Some(path)) => vec![Write::Edit(path.into())],
            // OpenAI's models get this tool in place of those two.
            ("Edit" | "apply_patch", None) => patch::writes(&call.input_text()),
            _ => Vec::new(),
        })
    }

    fn shown(&self, call: &ToolCall) -> Result<Shown> {
        Ok(match call.tool.as_str() {
            "Read" => Shown::File { path: call.argument("path")?.into(), text: call.result(RESULT)?.into() },
            "Bash" | "read_bash" | "Grep" => Shown::Output(call.result(RESULT)?.into()),
            _ => Shown::Nothing,
        })
    }

    fn answer(&self, _: &str, news: &str) -> Value {
        json!({"additionalContext": news})
    }

    fn unattended(&self, launch: &mut Launch) -> Result<()> {
        launch.append("--output-format=json --allow-all-tools");
        Ok(())
    }

    /// It counts premium requests, and no tokens.
    fn read(&self, transcript: &Transcript) -> Outcome {
        let error = &transcript.last("session.error")["data"];
        let end = match transcript.last("result")["exitCode"].as_i64() {
            Some(0) => End::Finished,
            _ if error["errorType"] == "quota" => End::Quota { resets: None },
            _ if error.is_object() => {
                End::of_error(error["statusCode"].as_u64(), text(&error["message"]), None)
            }
            _ if transcript.stderr.contains("To authenticate") => End::NotLoggedIn,
            _ => transcript.broken_off(),
        };
        let message = &transcript.last("assistant.message")["data"];
        Outcome {
            end,
            text: text(&message["content"]).into(),
            usage: None,
            model: message["model"].as_str().map(String::from),
        }
    }
}

/// With these names for its events, it sends the payloads of Claude Code.
fn hooks(agentroom: &Agentroom) -> Value {
    let hook = json!([{"type": "command", "bash": agentroom.hook_command(&Copilot), "timeoutSec": HOOK_TIMEOUT.as_secs()}]);
    json!({"version": 1, "hooks": Value::from_iter(Copilot.events().iter().map(|&(event, _)| (event, hook.clone())))})
}

fn servers(agentroom: &Agentroom) -> Value {
    agentroom.servers(
        &json!({"type": "local", "tools": ["*"], "deferTools": "never", "timeout": TOOL_TIMEOUT.as_millis()}),
    )
}
