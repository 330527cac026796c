//! One adapter for each vendor's CLI: how the room is attached to it, and what its hooks say.

mod claude;
pub mod clients;
mod codex;
mod copilot;
mod gemini;
mod hook;
mod installed;
mod jsonc;
mod launch;
mod opencode;
mod outcome;
mod patch;
mod programs;
mod qwen;
mod unattended;

use std::path::Path;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use mountd::Speaker;
use serde_json::{Value, json};

pub use self::hook::Hook;
use self::hook::{Moment, Shown, ToolCall, Write};
pub use self::launch::{Access, Agentroom, Launch};
use self::outcome::Transcript;
pub use self::outcome::{End, Outcome, Usage};
pub use self::programs::for_filesystem;
pub use self::unattended::Unattended;
use crate::failure::{Failure, Result};

pub const ALL: [&dyn Vendor; 6] =
    [&claude::Claude, &codex::Codex, &gemini::Gemini, &opencode::Opencode, &copilot::Copilot, &qwen::Qwen];

/// The MCP server's name in every CLI.
const SERVER: &str = "room";

pub trait Vendor: Sync {
    /// The CLI's command, which is also its name on our command line.
    fn name(&self) -> &'static str;

    /// The npm package that installs it.
    fn package(&self) -> &'static str;

    /// For a CLI that saves by a rename and then checks the file's size: a glob for what its
    /// temporary file's name adds to the target's.
    fn size_checked_suffix(&self) -> Option<&'static str> {
        None
    }

    /// The version that `tests/clis` pins.
    fn tested_version(&self) -> &'static str;

    /// What a user does about a CLI that is not logged in, as a sentence.
    fn how_to_log_in(&self) -> &'static str;

    /// Adds the MCP server and the hooks to one launch, beside whatever the user has configured.
    fn attach(&self, agentroom: &Agentroom, launch: &mut Launch) -> Result<()>;

    /// What a user adds by hand for the same effect on every launch.
    fn setup(&self, agentroom: &Agentroom) -> Result<Vec<Snippet>>;

    /// The hook events that the room listens to.
    fn events(&self) -> &'static [(&'static str, Moment)];

    fn sessions(&self) -> Sessions {
        Sessions::default()
    }

    /// The tool that runs a subagent and waits for it.
    fn delegating_tool(&self) -> Option<&'static str> {
        None
    }

    fn speaker(&self, call: &ToolCall) -> Speaker {
        call.agent_id.clone().map_or(Speaker::Main, Speaker::Subagent)
    }

    /// Whether each payload names its session.
    fn sends_ids(&self) -> bool {
        true
    }

    /// The files that a call is about to write.
    fn writes(&self, call: &ToolCall) -> Result<Vec<Write>>;

    /// What a call that has ended showed the model. In doubt that is less, so that more is kept.
    fn shown(&self, call: &ToolCall) -> Result<Shown>;

    fn shown_by_failure(&self, _: &ToolCall) -> Shown {
        Shown::Nothing
    }

    /// For a CLI whose hooks get more than its model: what that got before it made this call.
    fn heard(&self, _: &ToolCall) -> Option<String> {
        None
    }

    /// What has the CLI add `news` to the model's context.
    fn answer(&self, event: &str, news: &str) -> Value {
        json!({"hookSpecificOutput": {"hookEventName": event, "additionalContext": news}})
    }

    /// Has the CLI take its prompt from standard input, ask nobody, and print events as JSON.
    fn unattended(&self, launch: &mut Launch) -> Result<()>;

    /// Finds in those events how the run went.
    fn read(&self, transcript: &Transcript) -> Outcome;
}

/// How the sessions of several terminals share a process of a CLI.
#[derive(Default)]
pub struct Sessions {
    /// The first arguments of those that start a process for each session.
    launchers: &'static [&'static str],
    /// The commands that serve the sessions themselves.
    daemons: &'static [&'static str],
    /// Names the session in the environment of its shell commands.
    variable: Option<&'static str>,
}

/// Text that belongs in one of the user's files.
#[derive(serde::Serialize)]
pub struct Snippet {
    pub file: &'static str,
    pub text: String,
}

impl Snippet {
    fn json(file: &'static str, value: &Value) -> Self {
        Self { file, text: format!("{value:#}\n") }
    }
}

/// The vendor of a program such as `claude`, `/opt/bin/claude.exe` or `bundle/gemini.js`.
pub fn of_program(program: &Path) -> Option<&'static dyn Vendor> {
    ALL.into_iter().find(|vendor| program.file_stem().is_some_and(|stem| stem == vendor.name()))
}

pub fn names() -> [&'static str; ALL.len()] {
    ALL.map(Vendor::name)
}

/// The vendor of a name in a plan or a task.
pub fn named(name: &str) -> Result<&'static dyn Vendor> {
    ALL.into_iter().find(|vendor| vendor.name() == name).ok_or_else(|| {
        Failure::new(format!("{name:?} is no known CLI"), format!("Choose one of {}.", names().join(", ")))
    })
}

/// Reads a vendor's name on the command line.
pub fn parser() -> impl TypedValueParser<Value = &'static dyn Vendor> {
    PossibleValuesParser::new(names()).try_map(|name| named(&name).map_err(|failure| failure.to_string()))
}

#[cfg(test)]
mod tests;
