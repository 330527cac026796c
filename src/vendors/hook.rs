//! Turns what a CLI tells its hook into the steps that the daemon understands.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::{Value, json};

use super::Vendor;
use crate::failure::{Failure, Result};
use crate::path::RoomPath;
use crate::protocol::ToolStep;

const LONGEST_SHOWN: usize = 1 << 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Moment {
    Before,
    After,
    /// After a failure. `is_heard` says whether the hook's answer reaches the model.
    Failed {
        is_heard: bool,
    },
}

/// A hook's payload. All vendors share this outline, and differ in their tools.
#[derive(Deserialize)]
pub struct ToolCall {
    cwd: PathBuf,
    hook_event_name: String,
    #[serde(rename = "tool_name")]
    pub tool: String,
    #[serde(rename = "tool_input")]
    pub input: Value,
    #[serde(rename = "tool_response", default)]
    pub response: Value,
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
        Ok(Self { vendor, call, moment })
    }

    /// `locate` gives a path's place in the room. Files that have none are left out.
    pub fn steps(&self, locate: impl Fn(&Path) -> Option<RoomPath>) -> Result<Vec<ToolStep>> {
        let locate = |path: PathBuf| locate(&self.call.cwd.join(path));
        Ok(match self.moment {
            Moment::Before => {
                let writes = self.vendor.writes(&self.call)?.into_iter().filter_map(|write| match write {
                    Write::Edit(path) => locate(path).map(|path| ToolStep::Edits { path }),
                    Write::Whole(path) => locate(path).map(|path| ToolStep::Overwrites { path }),
                });
                [ToolStep::Starts].into_iter().chain(writes).collect()
            }
            Moment::After => vec![match self.vendor.shown(&self.call)? {
                Shown::File { path, text } => {
                    locate(path).map_or(ToolStep::Ends, |path| ToolStep::Read { path, shown: bounded(text) })
                }
                Shown::Output(text) => ToolStep::Ran { shown: bounded(text) },
                Shown::Nothing => ToolStep::Ends,
            }],
            Moment::Failed { .. } => vec![ToolStep::Ends],
        })
    }

    /// Each item of news comes once, so it must not go to a hook whose answer may be dropped.
    pub fn takes_news(&self) -> bool {
        matches!(self.moment, Moment::After | Moment::Failed { is_heard: true }) && !self.call.is_interrupt
    }

    /// The answer that has the CLI add `news` to the model's context.
    pub fn answer(&self, news: &str) -> Value {
        json!({"hookSpecificOutput": {"hookEventName": self.call.hook_event_name, "additionalContext": news}})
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
