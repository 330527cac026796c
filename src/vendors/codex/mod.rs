//! Codex takes overrides of its configuration with `-c`. It runs a hook once the user has trusted it.

mod transcript;

use jiff::civil::{DateTime, Time};
use jiff::{SignedDuration, Timestamp, ZonedDateTime};
use serde_json::{Value, json};
use toml::Table;

use super::hook::whole_lines_within;
use super::launch::{HOOK_TIMEOUT, TOOL_TIMEOUT};
use super::outcome::{count, text};
use super::{
    Agentroom, End, Launch, Moment, Outcome, SERVER, Sessions, Shown, Snippet, ToolCall, Transcript, Usage,
    Vendor, Write, patch,
};
use crate::failure::{Failure, Result};

/// Codex reports an error only as a sentence.
const QUOTA_ERRORS: [&str; 4] = ["usage limit", "Quota exceeded", "out of credits", "429 Too Many Requests"];
const LOGIN_ERRORS: [&str; 3] = ["Not logged in", "401 Unauthorized", "sign in again"];

/// Of a longer output, the model gets the start and the end. Together they are 10,000 tokens of four bytes.
const KEPT_START: usize = 16_000;

pub struct Codex;

impl Vendor for Codex {
    fn name(&self) -> &'static str {
        "codex"
    }

    fn package(&self) -> &'static str {
        "@openai/codex"
    }

    fn tested_version(&self) -> &'static str {
        "0.177.3"
    }

    fn how_to_log_in(&self) -> &'static str {
        "Run `codex login`, or set CODEX_API_KEY."
    }

    fn attach(&self, agentroom: &Agentroom, launch: &mut Launch) -> Result<()> {
        let mut overrides = Vec::new();
        if let Some(mut server) = server(agentroom) {
            // Or the first turn may begin before the tools are there.
            server["required"] = true.into();
            overrides.push((format!("mcp_servers.{SERVER}"), server));
        }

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
        // A daemon that another terminal has started would make this one's saves.
        if !launch.options().any(|word| word == "--no-daemon") {
            launch.insert(0, ["--no-daemon".into()]);
        }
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
        if call.tool != "Bash" || self.heard(call).is_some() {
            return Ok(Shown::Nothing);
        }
        Ok(Shown::Output(whole_lines_within(call.result("")?, KEPT_START).into()))
    }

    fn heard(&self, call: &ToolCall) -> Option<String> {
        transcript::last_outputs(call.transcript_path.as_ref()?)
    }

    fn sessions(&self) -> Sessions {
        Sessions { daemons: &["app-server"], variable: Some("CODEX_SESSION_ID"), ..Sessions::default() }
    }

    fn unattended(&self, launch: &mut Launch) -> Result<()> {
        launch.append(r#"exec --json --skip-git-repo-check --config=approval_policy="never""#);
        // Without the network a test could not even listen on loopback.
        launch.append("--sandbox=workspace-write --config=sandbox_workspace_write.network_access=true");
        Ok(())
    }

    fn read(&self, transcript: &Transcript) -> Outcome {
        let used = transcript.last("turn.completed").get("usage");
        let says = |message: &str, parts: &[&str]| parts.iter().any(|part| message.contains(part));
        let end = match transcript.last("turn.failed")["error"]["message"].as_str() {
            Some(message) if says(message, &QUOTA_ERRORS) => {
                End::Quota { resets: reset_time(message, &ZonedDateTime::now()) }
            }
            Some(message) if says(message, &LOGIN_ERRORS) => End::NotLoggedIn,
            Some(message) => End::Failed { message: message.into() },
            None if used.is_some() => End::Finished,
            None if says(&transcript.stderr, &LOGIN_ERRORS) => End::NotLoggedIn,
            None => transcript.broken_off(),
        };
        let mut items = transcript.all("item.completed").map(|event| &event["item"]);
        let message = items.rfind(|item| item["type"] == "agent_message");
        let usage = used.map(|used| Usage {
            input_tokens: count(used, &["/input_tokens"]),
            cached_tokens: count(used, &["/cached_input_tokens"]),
            output_tokens: count(used, &["/output_tokens"]),
            cost_usd: None,
        });
        Outcome { end, text: message.map_or("", |item| text(&item["text"])).into(), usage, model: None }
    }
}

fn server(agentroom: &Agentroom) -> Option<Value> {
    let args = agentroom.server_arguments()?;
    Some(json!({
        "command": agentroom.path,
        "args": args,
        "default_tools_approval_mode": "approve",
        "tool_timeout_sec": TOOL_TIMEOUT.as_secs(),
        // Of a deferred server the model sees only the first line of the protocol.
        "omit_tools_from": ["deferred"],
    }))
}

/// Reads "try again at 3:26 PM." or "try again at Dec 26th, 2026 3:26 PM.", both in local time.
pub(super) fn reset_time(message: &str, now: &ZonedDateTime) -> Option<Timestamp> {
    let when = message.split_once("again at ")?.1.trim_end_matches('.');
    let civil = match when.split_once(',') {
        Some((day, rest)) => {
            let day = day.trim_end_matches(char::is_alphabetic);
            DateTime::strptime("%b %d %Y %I:%M %p", format!("{day}{rest}")).ok()?
        }
        None => now.date().to_datetime(Time::strptime("%I:%M %p", when).ok()?),
    };
    // The seconds were cut off.
    Some(civil.to_zoned_datetime(now.time_zone().clone()).ok()?.timestamp() + SignedDuration::from_mins(1))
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
