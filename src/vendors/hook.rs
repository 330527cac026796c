//! Turns what a CLI tells its hook into the steps that the daemon understands.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use mountd::ToolUse;
use serde::Deserialize;
use serde_json::Value;
use uuid::Uuid;

use super::{SERVER, Vendor};
use crate::failure::{Failure, Result};
use crate::path::RoomPath;
use crate::protocol::{Request, ToolStep};

const LONGEST_SHOWN: usize = 1 << 20;
const LONGEST_INPUT: usize = 64 << 10;
/// Real ones have a few dozen bytes.
const LONGEST_ID: usize = 256;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Moment {
    Before,
    After,
    /// After a failure. `is_heard` says whether the hook's answer reaches the model.
    Failed {
        is_heard: bool,
    },
    /// The model is about to be asked for its next message.
    Asks,
}

/// A hook's payload. All vendors share this outline, and differ in their tools.
#[derive(Deserialize)]
pub struct ToolCall {
    cwd: PathBuf,
    pub hook_event_name: String,
    session_id: Option<String>,
    /// Of a subagent.
    pub agent_id: Option<String>,
    tool_use_id: Option<String>,
    pub transcript_path: Option<PathBuf>,
    #[serde(rename = "tool_name", default)]
    pub tool: String,
    #[serde(rename = "tool_input", default)]
    pub input: Value,
    #[serde(rename = "tool_response", alias = "tool_result", default)]
    pub response: Value,
    #[serde(default)]
    pub error: Value,
    /// The user stopped the tool, and the model may never get its result.
    #[serde(default)]
    is_interrupt: bool,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Write {
    /// Changes part of the file as the tool finds it.
    Edit(PathBuf),
    /// Replaces or removes the file, whatever it holds by now.
    Whole(PathBuf),
}

pub enum Shown {
    File { path: PathBuf, text: String },
    Output(String),
    Nothing,
}

impl ToolCall {
    /// The string that the model gave for one of the tool's parameters.
    pub fn argument(&self, name: &str) -> Result<&str> {
        self.input[name].as_str().ok_or_else(|| self.lacks(format!("tool_input.{name}")))
    }

    /// The string at a JSON pointer into the tool's result.
    pub fn result(&self, pointer: &str) -> Result<&str> {
        let found = self.response.pointer(pointer).and_then(Value::as_str);
        found.ok_or_else(|| self.lacks(format!("tool_response{}", pointer.replace('/', "."))))
    }

    /// All the strings that the model gave the tool, each on lines of its own.
    pub fn input_text(&self) -> String {
        fn gather(value: &Value) -> String {
            match value {
                Value::String(text) => format!("{text}\n"),
                Value::Array(parts) => parts.iter().map(gather).collect(),
                Value::Object(parts) => parts.values().map(gather).collect(),
                _ => String::new(),
            }
        }
        gather(&self.input)
    }

    /// For a CLI that gives its calls no ids, what a call asks for stands for it.
    fn id(&self) -> String {
        let asked = || {
            Uuid::new_v5(&Uuid::NAMESPACE_OID, format!("{} {}", self.tool, self.input).as_bytes()).to_string()
        };
        self.tool_use_id.clone().unwrap_or_else(asked)
    }

    fn lacks(&self, field: String) -> Failure {
        unknown_shape(format!("{} has no text at {field}", self.tool))
    }
}

/// One run of a hook.
pub struct Hook {
    vendor: &'static dyn Vendor,
    call: ToolCall,
    moment: Moment,
}

impl Hook {
    pub fn parse(vendor: &'static dyn Vendor, payload: &[u8]) -> Result<Self> {
        let call: ToolCall = serde_json::from_slice(payload).map_err(unknown_shape)?;
        let known = vendor.events().iter().find(|(event, _)| *event == call.hook_event_name);
        let &(_, moment) = known.ok_or_else(|| {
            unknown_shape(format!("{:?} is no tool event of {}", call.hook_event_name, vendor.name()))
        })?;
        if moment != Moment::Asks && (call.tool.is_empty() || call.input.is_null()) {
            return Err(unknown_shape("it lacks tool_name or tool_input"));
        }
        if [&call.session_id, &call.agent_id, &call.tool_use_id]
            .into_iter()
            .flatten()
            .any(|id| id.len() > LONGEST_ID)
        {
            return Err(unknown_shape(format!("an id has over {LONGEST_ID} bytes")));
        }
        Ok(Self { vendor, call, moment })
    }

    /// The CLI's working directory.
    pub fn folder(&self) -> &Path {
        &self.call.cwd
    }

    /// A payload without ids is still of use, so this is to be asked last.
    pub fn check_ids(&self) -> Result<()> {
        if self.call.session_id.is_some() || !self.vendor.sends_ids() {
            return Ok(());
        }
        Err(Failure::new(
            "the hook's payload has no session_id, so sessions and subagents may be taken for one conversation",
            format!("Use {} {} or later.", self.vendor.name(), self.vendor.tested_version()),
        ))
    }

    pub fn request(&self, with_news: bool, locate: impl Fn(&Path) -> Option<RoomPath>) -> Result<Request> {
        let mut input = self.call.input_text();
        input.truncate(input.floor_char_boundary(LONGEST_INPUT));
        let tool_use = ToolUse { speaker: self.vendor.speaker(&self.call), id: Some(self.call.id()), input };
        Ok(Request::Hook {
            steps: self.steps(locate)?,
            takes_news: with_news && self.takes_news(),
            tool_use: Some(tool_use),
            session: self.call.session_id.clone(),
        })
    }

    /// `locate` gives a path's place in the room. Files that have none are left out.
    pub fn steps(&self, locate: impl Fn(&Path) -> Option<RoomPath>) -> Result<Vec<ToolStep>> {
        let locate = |path: PathBuf| locate(&self.call.cwd.join(path));
        let ending = |shown: Shown| match shown {
            Shown::File { path, text } => {
                locate(path).map_or(ToolStep::Ends, |path| ToolStep::Read { path, shown: bounded(text) })
            }
            Shown::Output(text) => ToolStep::Ran { shown: bounded(text) },
            Shown::Nothing => ToolStep::Ends,
        };
        Ok(match self.moment {
            Moment::Before => {
                let writes = self.vendor.writes(&self.call)?.into_iter().filter_map(|write| match write {
                    Write::Edit(path) => locate(path).map(|path| ToolStep::Edits { path }),
                    Write::Whole(path) => locate(path).map(|path| ToolStep::Overwrites { path }),
                });
                let heard =
                    self.vendor.heard(&self.call).map(|text| ToolStep::Heard { shown: bounded(text) });
                heard.into_iter().chain([ToolStep::Starts]).chain(self.purpose()).chain(writes).collect()
            }
            Moment::After => vec![ending(self.vendor.shown(&self.call)?)],
            Moment::Failed { .. } if self.call.is_interrupt => vec![ToolStep::Ends],
            Moment::Failed { .. } => vec![ending(self.vendor.shown_by_failure(&self.call))],
            Moment::Asks => vec![ToolStep::Asks],
        })
    }

    fn purpose(&self) -> Option<ToolStep> {
        let tool = self.call.tool.as_str();
        if self.vendor.delegating_tool() == Some(tool) {
            return Some(ToolStep::Delegates);
        }
        // Each CLI has its own way to join a server's name to that of a tool.
        let is_rooms = tool.trim_start_matches("mcp").trim_start_matches('_').starts_with(SERVER);
        is_rooms.then_some(ToolStep::Consults)
    }

    /// Each item of news comes once, so it must not go to a hook whose answer may be dropped.
    pub fn takes_news(&self) -> bool {
        matches!(self.moment, Moment::After | Moment::Failed { is_heard: true }) && !self.call.is_interrupt
    }

    /// The answer that has the CLI add `news` to the model's context.
    pub fn answer(&self, news: &str) -> Value {
        self.vendor.answer(&self.call.hook_event_name, news)
    }
}

fn bounded(mut text: String) -> String {
    text.truncate(whole_lines_within(&text, LONGEST_SHOWN).len());
    text
}

/// The start of `text` that fits into `most` bytes. Half a line could pass for another line.
pub fn whole_lines_within(text: &str, most: usize) -> &str {
    if text.len() <= most {
        return text;
    }
    let last_break = text.as_bytes()[..most].iter().rposition(|&byte| byte == b'\n');
    last_break.map_or("", |end| &text[..=end])
}

fn unknown_shape(detail: impl Display) -> Failure {
    Failure::new(
        format!("the hook's payload has an unknown shape, and is ignored: {detail}"),
        "Compare the hooks with `agentroom setup`, and upgrade agentroom if the CLI is newer.",
    )
}
