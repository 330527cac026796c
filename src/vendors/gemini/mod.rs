//! Gemini CLI takes servers and hooks only from settings files, so it gets a home of its own.

mod home;

use serde_json::{Value, json};

use self::home::Home;
use super::hook::whole_lines_within;
use super::launch::HOOK_TIMEOUT;
use super::{Agentroom, Launch, Moment, SERVER, Shown, Snippet, ToolCall, Vendor, Write};
use crate::failure::{Failure, Result};

const HOME_VARIABLE: &str = "GEMINI_CLI_HOME";

/// After the hook has run, the CLI cuts a longer output of the shell down to its start and its end.
const KEPT_START: usize = 8_000;
const KEPT_END: usize = 32_000;

pub struct Gemini;

impl Vendor for Gemini {
    fn name(&self) -> &'static str {
        "gemini"
    }

    fn package(&self) -> &'static str {
        "@google/gemini-cli"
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
        &[("BeforeTool", Moment::Before), ("AfterTool", Moment::After)]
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
            "run_shell_command" => Shown::Output(output(call.result("/llmContent")?)),
            _ => Shown::Nothing,
        })
    }
}

fn settings(agentroom: &Agentroom) -> Value {
    json!({
        "mcpServers": {SERVER: {"command": agentroom.path, "args": ["mcp"], "trust": true}},
        "hooks": agentroom.hooks(&Gemini, HOOK_TIMEOUT.as_millis()),
    })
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
