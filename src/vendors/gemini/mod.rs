//! Gemini CLI takes servers and hooks only from settings files, so it gets a home of its own.

mod home;

use jiff::{SignedDuration, Timestamp};
use mountd::Speaker;
use serde_json::{Value, json};

use self::home::Home;
use super::hook::whole_lines_within;
use super::launch::{HOOK_TIMEOUT, TOOL_TIMEOUT};
use super::outcome::{count, text};
use super::{
    Agentroom, End, Launch, Moment, Outcome, Shown, Snippet, ToolCall, Transcript, Usage, Vendor, Write,
};
use crate::failure::{Failure, Result};

/// The event for a prompt of the user.
const PROMPT: &str = "BeforeAgent";
const HOME_VARIABLE: &str = "GEMINI_CLI_HOME";

/// After the hook has run, the CLI cuts a longer output of the shell down to its start and its end.
const KEPT_START: usize = 8_000;
const KEPT_END: usize = 32_000;

const LOGIN_ERRORS: [&str; 5] = [
    "Please set an Auth method",
    "Invalid auth method",
    "you must specify the GEMINI_API_KEY",
    "Manual authorization is required",
    "API key not valid",
];

pub struct Gemini;

impl Vendor for Gemini {
    fn name(&self) -> &'static str {
        "gemini"
    }

    fn package(&self) -> &'static str {
        "@google/gemini-cli"
    }

    fn tested_version(&self) -> &'static str {
        "0.72.0"
    }

    fn how_to_log_in(&self) -> &'static str {
        "Start `gemini` and sign in, or set GEMINI_API_KEY."
    }

    fn attach(&self, agentroom: &Agentroom, launch: &mut Launch) -> Result<()> {
        let chosen = std::env::var_os(HOME_VARIABLE).filter(|home| !home.is_empty()).map(Into::into);
        let real = chosen.or_else(std::env::home_dir).ok_or_else(|| {
            Failure::new("Gemini CLI's settings cannot be found", format!("Set HOME or {HOME_VARIABLE}."))
        })?;
        let stand_in = launch.folder()?.to_owned();
        let home = Home::mirror(&std::path::absolute(real)?, &stand_in, settings(agentroom))?;
        launch.environment.push((HOME_VARIABLE, stand_in.into()));
        launch.before_removal(move || home.carry_back());
        Ok(())
    }

    fn setup(&self, agentroom: &Agentroom) -> Result<Vec<Snippet>> {
        Ok(vec![Snippet::json("~/.gemini/settings.json", &settings(agentroom))])
    }

    fn events(&self) -> &'static [(&'static str, Moment)] {
        &[
            ("BeforeTool", Moment::Before),
            ("AfterTool", Moment::After),
            (PROMPT, Moment::Asks),
            ("BeforeToolSelection", Moment::Asks),
        ]
    }

    fn delegating_tool(&self) -> Option<&'static str> {
        Some("invoke_agent")
    }

    fn speaker(&self, call: &ToolCall) -> Speaker {
        if call.hook_event_name == PROMPT { Speaker::Main } else { Speaker::Untold }
    }

    fn writes(&self, call: &ToolCall) -> Result<Vec<Write>> {
        Ok(match call.tool.as_str() {
            "write_file" => vec![Write::Whole(call.argument("file_path")?.into())],
            "replace" => vec![Write::Edit(call.argument("file_path")?.into())],
            _ => Vec::new(),
        })
    }

    fn shown(&self, call: &ToolCall) -> Result<Shown> {
        let is_media = call.response["llmContent"].is_object();
        Ok(match call.tool.as_str() {
            _ if is_media || !call.response["error"].is_null() => Shown::Nothing,
            "read_file" => Shown::File {
                path: call.argument("file_path")?.into(),
                text: call.result("/llmContent")?.into(),
            },
            "grep_search" => Shown::Output(call.result("/llmContent")?.into()),
            "run_shell_command" => Shown::Output(output(call.result("/llmContent")?)),
            _ => Shown::Nothing,
        })
    }

    fn unattended(&self, launch: &mut Launch) -> Result<()> {
        launch.append("--output-format=stream-json --approval-mode=yolo --skip-trust");
        Ok(())
    }

    fn read(&self, transcript: &Transcript) -> Outcome {
        let result = transcript.last("result");
        let message = text(&result["error"]["message"]);
        let end = match result["status"].as_str() {
            Some("success") => End::Finished,
            _ if LOGIN_ERRORS.iter().any(|error| transcript.stderr.contains(error)) => End::NotLoggedIn,
            Some(_) => End::of_error(last_status(&transcript.stderr), message, reset_time(result)),
            None => transcript.broken_off(),
        };
        let last_turn = transcript.events.rsplit(|event| event["type"] == "tool_result").next();
        let pieces = last_turn.into_iter().flatten().filter(|event| event["role"] == "assistant");
        let usage = result.get("stats").map(|stats| Usage {
            input_tokens: count(stats, &["/input_tokens"]),
            cached_tokens: count(stats, &["/cached"]),
            // Only the total has the reasoning.
            output_tokens: count(stats, &["/total_tokens"]).saturating_sub(count(stats, &["/input_tokens"])),
            cost_usd: None,
        });
        let model = transcript.last("init")["model"].as_str().map(String::from);
        Outcome { end, text: pieces.map(|event| text(&event["content"])).collect(), usage, model }
    }
}

fn settings(agentroom: &Agentroom) -> Value {
    let mut settings = agentroom.servers(&json!({"trust": true, "timeout": TOOL_TIMEOUT.as_millis()}));
    settings["hooks"] = agentroom.hooks(&Gemini, HOOK_TIMEOUT.as_millis());
    settings
}

/// The provider's HTTP status stands only in the error that the CLI dumps.
fn last_status(stderr: &str) -> Option<u64> {
    stderr
        .lines()
        .rev()
        .find_map(|line| line.trim().strip_prefix("status: ")?.trim_end_matches(',').parse().ok())
}

/// Reads "Your quota will reset after 1h2m3s."
fn reset_time(result: &Value) -> Option<Timestamp> {
    let rest = text(&result["error"]["message"]).split_once("reset after ")?.1;
    let wait: SignedDuration = rest.split(|c: char| !c.is_ascii_alphanumeric()).next()?.parse().ok()?;
    text(&result["timestamp"]).parse::<Timestamp>().ok()?.checked_add(wait).ok()
}

/// The lines of a command's output that reach the model.
fn output(report: &str) -> String {
    let kept = if report.len() > KEPT_START + KEPT_END {
        let end = &report[report.ceil_char_boundary(report.len() - KEPT_END)..];
        [whole_lines_within(report, KEPT_START), end.split_once('\n').unwrap_or_default().1].concat()
    } else {
        report.into()
    };
    // The label shares a line with the first line of the output.
    kept.replacen("Output: ", "", 1)
}
