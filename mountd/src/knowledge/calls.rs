//! The tool calls that are under way, and which of them makes a save.
//!
//! Subagents share their parent's process and start their commands alike, so no process id tells
//! them apart. But a save has a path and new lines, and the call that makes it usually names both.

use std::path::{Path, PathBuf};
use std::time::Duration;

use foldhash::HashSet;

use super::conversations::Conversation;
use super::hooks::{Speaker, ToolStep, ToolUse};
use crate::clock::Moment;
use crate::identity::Role;
use crate::merge::{has_word, split_lines};

const MOST_CALLS: usize = 64;
/// A command may go on in the background, so this many are remembered after their end.
const MOST_ENDED: usize = 16;
/// A call that was refused reports no end. Where nothing marks the model's messages, one that began
/// this long before the next is taken to be of an earlier message.
const ONE_MESSAGE: Duration = Duration::from_secs(1);
/// Of a save's new lines, so many are looked for in each call.
const MOST_COMPARED: usize = 32;
/// A shorter line of a call may be a part of any line.
const SHORTEST_PART: usize = 4;

/// A write that a hook has announced.
#[derive(Clone, Copy)]
pub enum Announced {
    Edit { since: Moment },
    Whole,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Purpose {
    Any,
    Consulting,
    Delegating,
}

pub struct Call {
    pub conversation: Conversation,
    id: Option<String>,
    input: String,
    purpose: Purpose,
    writes: Vec<(PathBuf, Announced)>,
    since: Moment,
    is_open: bool,
}

/// How well a call explains a request. The fields decide in their order.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Fit {
    lines_named: usize,
    is_likely_writer: bool,
    is_announced: bool,
    names_file: bool,
    is_open: bool,
}

impl Call {
    pub fn announced(&self, path: &Path) -> Option<Announced> {
        self.writes.iter().find(|(written, _)| written == path).map(|&(_, announced)| announced)
    }

    fn fit(&self, path: &Path, role: Role, new_lines: &[&str]) -> Fit {
        let is_announced = self.announced(path).is_some();
        let is_likely_writer = match role {
            Role::Cli | Role::Unknown => is_announced,
            _ => self.is_open && self.may_be_command(),
        };
        Fit {
            lines_named: new_lines.iter().filter(|line| self.names_line(line)).count(),
            is_likely_writer,
            is_announced,
            names_file: names_file(&self.input, path),
            is_open: self.is_open,
        }
    }

    fn may_be_command(&self) -> bool {
        self.writes.is_empty() && self.purpose == Purpose::Any
    }

    fn names_line(&self, line: &str) -> bool {
        let mut parts = self.input.lines().map(str::trim).filter(|part| part.len() >= SHORTEST_PART);
        self.input.contains(line) || parts.any(|part| line.contains(part))
    }
}

/// Whether a tool's input has the file's name.
pub fn names_file(input: &str, path: &Path) -> bool {
    path.file_name().is_some_and(|name| input.contains(&*name.to_string_lossy()))
}

/// Oldest first.
#[derive(Default)]
pub struct Calls(Vec<Call>);

impl Calls {
    pub fn conversation_of(&self, tool_use: &ToolUse) -> Conversation {
        match &tool_use.speaker {
            Speaker::Main => Conversation::MAIN,
            Speaker::Subagent(id) => Conversation::of_subagent(id),
            Speaker::Untold => self.untold_conversation(tool_use.id.as_deref()),
        }
    }

    fn untold_conversation(&self, id: Option<&str>) -> Conversation {
        if let Some(call) = self.open().find(|call| id.is_some() && call.id.as_deref() == id) {
            return call.conversation.clone();
        }
        let delegations: Vec<&Call> =
            self.open().filter(|call| call.purpose == Purpose::Delegating).collect();
        match delegations[..] {
            [] => Conversation::MAIN,
            [only] => Conversation::of_subagent(&only.since.0.to_string()),
            // What one of them was shown must not count for another, so each call stands alone.
            _ => Conversation::of_subagent(id.unwrap_or_default()),
        }
    }

    fn open(&self) -> impl DoubleEndedIterator<Item = &Call> {
        self.0.iter().filter(|call| call.is_open)
    }

    /// A delegation is left out, since it lasts for as long as its subagent works.
    pub fn is_busy(&self, is_chosen: impl Fn(&Conversation) -> bool) -> bool {
        self.open().any(|call| is_chosen(&call.conversation) && call.purpose != Purpose::Delegating)
    }

    /// The conversations that are in a call of the room's tools.
    pub fn consulting(&self) -> HashSet<&Conversation> {
        self.open()
            .filter(|call| call.purpose == Purpose::Consulting)
            .map(|call| &call.conversation)
            .collect()
    }

    pub fn follow(
        &mut self,
        conversation: &Conversation,
        tool_use: &ToolUse,
        step: &ToolStep<impl AsRef<Path>>,
        marks_messages: bool,
        now: Moment,
    ) {
        let is_own = |call: &Call| call.conversation == *conversation;
        let is_this = |call: &Call| is_own(call) && (tool_use.id.is_none() || call.id == tool_use.id);
        match step {
            ToolStep::Starts => {
                let is_earlier = |call: &Call| !marks_messages && now.since(call.since) > ONE_MESSAGE;
                self.end(|call| is_this(call) || (is_own(call) && is_earlier(call)));
                self.call(conversation, tool_use, now);
            }
            ToolStep::Edits { path } => {
                let write = (path.as_ref().into(), Announced::Edit { since: now });
                self.call(conversation, tool_use, now).writes.insert(0, write);
            }
            ToolStep::Overwrites { path } => {
                self.call(conversation, tool_use, now)
                    .writes
                    .insert(0, (path.as_ref().into(), Announced::Whole));
            }
            ToolStep::Consults => self.call(conversation, tool_use, now).purpose = Purpose::Consulting,
            ToolStep::Delegates => {
                let call = self.call(conversation, tool_use, now);
                call.purpose = Purpose::Delegating;
                // Its prompt may spell out what the subagent then writes.
                call.input.clear();
                // Such a CLI's subagents start none of their own, so this one runs beside them.
                if tool_use.speaker == Speaker::Untold {
                    call.conversation = Conversation::MAIN;
                }
            }
            ToolStep::Read { .. } if tool_use.id.is_none() => {}
            ToolStep::Read { .. } => self.0.retain(|call| !is_this(call)),
            ToolStep::Ran { .. } | ToolStep::Ends => self.end(is_this),
            ToolStep::Asks => self.end(is_own),
            ToolStep::Heard { .. } => {}
        }
    }

    /// The open call with this id, which begins now if there is none.
    fn call(&mut self, conversation: &Conversation, tool_use: &ToolUse, now: Moment) -> &mut Call {
        let is_it =
            |call: &Call| call.is_open && call.conversation == *conversation && call.id == tool_use.id;
        let index = self.0.iter().position(is_it).unwrap_or_else(|| {
            self.0.drain(..self.0.len().saturating_sub(MOST_CALLS - 1));
            self.0.push(Call {
                conversation: conversation.clone(),
                id: tool_use.id.clone(),
                input: tool_use.input.clone(),
                purpose: Purpose::Any,
                writes: Vec::new(),
                since: now,
                is_open: true,
            });
            self.0.len() - 1
        });
        &mut self.0[index]
    }

    fn end(&mut self, is_chosen: impl Fn(&Call) -> bool) {
        for call in self.0.iter_mut().filter(|call| is_chosen(call)) {
            call.is_open = false;
        }
        self.0.retain(|call| call.is_open || call.may_be_command());
        let mut surplus = self.0.iter().filter(|call| !call.is_open).count().saturating_sub(MOST_ENDED);
        self.0.retain(|call| {
            let is_dropped = surplus > 0 && !call.is_open;
            surplus -= usize::from(is_dropped);
            !is_dropped
        });
    }

    /// The calls that best explain a save of `new` over `head`, the latest first.
    pub fn behind_save(&self, path: &Path, role: Role, head: &[u8], new: &[u8]) -> Vec<&Call> {
        let is_plain_case = self.0.windows(2).all(|pair| pair[0].conversation == pair[1].conversation)
            && self.open().count() <= 1;
        if is_plain_case {
            return Vec::from_iter(self.open().next().or(self.0.last()));
        }
        let old: HashSet<&[u8]> = split_lines(head).collect();
        let added = split_lines(new).filter(|line| has_word(line) && !old.contains(line));
        let added: Vec<&str> =
            added.filter_map(|line| Some(str::from_utf8(line).ok()?.trim())).take(MOST_COMPARED).collect();
        let fits: Vec<Fit> = self.0.iter().map(|call| call.fit(path, role, &added)).collect();
        let best = fits.iter().max().copied();
        self.0.iter().zip(fits).rev().filter(|&(_, fit)| Some(fit) == best).map(|(call, _)| call).collect()
    }

    /// How well its open calls explain a request about `path`, or one of the room, and since when.
    pub fn fit(&self, path: Option<&Path>) -> Option<(Fit, Moment)> {
        let fit = |call: &Call| match path {
            Some(path) => call.fit(path, Role::Unknown, &[]),
            None => Fit { is_announced: call.purpose == Purpose::Consulting, ..Fit::default() },
        };
        self.open().map(|call| (fit(call), call.since)).max()
    }
}
