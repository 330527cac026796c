//! The entries of the room's log. Their JSON is both what is stored and what `log --json` prints,
//! so a change of any type here is a change of format.

mod check;
mod contract;
mod entry;
mod id;
mod seq;
mod task;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use mountd::{AgentName, InForce, Overlap};
use serde::{Deserialize, Serialize};

pub use self::check::{Check, Finding};
pub use self::contract::{Negotiation, Reference, Step, Terms};
pub use self::entry::{Capacity, Decision, Entry, FinalStatus, Survivor, Topic};
pub use self::id::Id;
pub use self::seq::Seq;
pub use self::task::{Delivery, GateRun, Spec, TaskStatus, Verdict};
use crate::path::RoomPath;
use crate::places::branch::Checkout;
use crate::text::spelling::display_as_in_json;
use crate::text::{listed, printable, quoted};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Event {
    pub seq: Seq,
    pub time: Timestamp,
    pub agent: AgentName,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<RoomPath>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub task: Option<Id>,
    #[serde(flatten)]
    pub kind: Kind,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Kind {
    Join,
    Leave,
    Claim {
        note: Option<String>,
        /// Left out if the path did not exist, and was not written with a final slash.
        #[serde(skip_serializing_if = "Option::is_none")]
        is_folder: Option<bool>,
    },
    Release {
        reason: Reason,
    },
    Message {
        message: String,
        status: Option<AgentStatus>,
        #[serde(skip_serializing_if = "Option::is_none")]
        topic: Option<Topic>,
        #[serde(skip_serializing_if = "Option::is_none")]
        reply_to: Option<Seq>,
        /// The one agent whose news it is.
        #[serde(skip_serializing_if = "Option::is_none")]
        to: Option<AgentName>,
    },
    Write,
    Delete,
    Rename {
        to: RoomPath,
    },
    Merge {
        with: Vec<AgentName>,
        /// Those of them whose changes the writer had read, and may have meant to remove.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        kept_against: Vec<AgentName>,
        /// Only with those: the event after which they made the changes.
        #[serde(skip_serializing_if = "Option::is_none")]
        base: Option<Seq>,
        /// For a lock file or its manifest, the command that makes the two agree.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        regenerate: Option<String>,
    },
    /// Either `places` in the file, or the file itself, which `removed_by` had deleted or moved.
    Overlap {
        with: Vec<AgentName>,
        places: Vec<Overlap>,
        removed_by: Option<AgentName>,
        moved_to: Option<RoomPath>,
    },
    Overwrite {
        author: AgentName,
        restore: String,
        /// The git command that did it.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        git: Option<String>,
    },
    Violation {
        holder: Option<AgentName>,
    },
    /// Both sides parsed. Their merge defines `duplicate` twice, or else does not parse.
    BrokenMerge {
        with: Vec<AgentName>,
        line: usize,
        duplicate: Option<String>,
        /// What was set aside to avert that. Without any, the file is broken.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        places: Vec<Overlap>,
    },
    /// The conflict of an earlier `event` was settled for the version of `kept`, or for both.
    Resolve {
        event: Seq,
        between: Vec<AgentName>,
        kept: Option<AgentName>,
    },
    /// The item of an earlier `event` needs nobody any more.
    Dismiss {
        event: Seq,
    },
    /// `None` stands for a detached `HEAD`.
    Branch {
        branch: Option<String>,
        previous: Option<String>,
        git: Option<String>,
    },
    /// The guard has stopped a git command of the event's agent.
    Refusal {
        git: String,
        reason: String,
    },
    Pause {
        paused: AgentName,
    },
    Resume {
        resumed: AgentName,
    },
    Check(Check),
    #[serde(untagged)]
    Board(Entry),
}

/// Why a claim ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    Released,
    Left,
    Expired,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema, clap::ValueEnum,
)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
pub enum AgentStatus {
    Working,
    Blocked,
    Done,
}

display_as_in_json!(AgentStatus);

/// The command that takes back what the save of event `seq` did to a file.
pub fn undo_command(seq: Seq, path: &RoomPath) -> String {
    format!("agentroom restore --undo {seq} {}", path.as_argument())
}

/// The command that takes back all that some agents did to a file after event `since`.
pub fn removal_command(agents: &[AgentName], since: Seq, path: &RoomPath) -> String {
    let path = path.as_argument();
    let undo = |agent| format!("agentroom restore --undo --agent {agent} --since {since} {path}");
    agents.iter().map(undo).collect::<Vec<_>>().join(" && ")
}

/// The widths in a listing of events.
#[derive(Clone, Copy)]
pub struct Columns {
    agent: usize,
    kind: usize,
}

impl Default for Columns {
    fn default() -> Self {
        Self { agent: 10, kind: 9 }
    }
}

impl Columns {
    pub fn fit(&mut self, event: &Event) {
        self.fit_agent(&event.agent);
        self.kind = self.kind.max(event.kind.name().len());
    }

    pub fn agent_width(&self) -> usize {
        self.agent
    }

    pub fn fit_agent(&mut self, name: &AgentName) {
        self.agent = self.agent.max(name.as_str().chars().count());
    }
}

impl Event {
    /// Without its number, which the log gives it.
    pub fn now(agent: &AgentName, path: Option<&RoomPath>, kind: Kind) -> Self {
        Self {
            seq: Seq::START,
            time: Timestamp::now(),
            agent: agent.clone(),
            path: path.cloned(),
            task: None,
            kind,
        }
    }

    /// The path of a save or a delete, and both of a rename. None for any other event.
    pub fn changed_paths(&self) -> impl Iterator<Item = &RoomPath> {
        let paths = match &self.kind {
            Kind::Write | Kind::Delete => [self.path.as_ref(), None],
            Kind::Rename { to } => [self.path.as_ref(), Some(to)],
            _ => [None, None],
        };
        paths.into_iter().flatten()
    }

    /// Of a conflict: who wrote the earlier versions, and last who made the save.
    pub fn parties(&self) -> Vec<AgentName> {
        let places = self.kind.places().iter();
        let mut parties: Vec<AgentName> = places.flat_map(|place| &place.earlier_by).cloned().collect();
        if parties.is_empty()
            && let Kind::Overlap { with, .. } | Kind::BrokenMerge { with, .. } = &self.kind
        {
            parties.clone_from(with);
        }
        parties.sort();
        parties.dedup();
        parties.retain(|party| *party != self.agent);
        parties.push(self.agent.clone());
        parties
    }

    /// The event in a line of a listing, with its time in the format `clock`.
    pub fn line(&self, zone: &TimeZone, clock: &str, columns: Columns) -> String {
        let Self { seq, time, agent, path, kind, .. } = self;
        let time = time.to_zoned_datetime(zone.clone()).strftime(clock);
        let path = path.as_ref().map(|path| format!("{path} ")).unwrap_or_default();
        let Columns { agent: agents, kind: kinds } = columns;
        format!("{seq:>5}  {time}  {agent:<agents$} {:<kinds$}  {path}{}", kind.name(), self.summary())
            .trim_end()
            .into()
    }

    /// What there is to say beyond kind, agent and path, with the task.
    pub fn summary(&self) -> String {
        let task = self.task.as_ref().map(|task| format!("(task {task}) ")).unwrap_or_default();
        task + &self.kind.detail()
    }
}

impl Kind {
    /// All that [`name`](Self::name) returns.
    pub const NAMES: &str = "join leave claim release message write delete rename merge overlap overwrite \
        violation broken_merge resolve dismiss branch room_open room_close task_post task_claim task_move \
        task_follow delivery gate review contract contract_drift capacity survivors refusal pause resume check \
        gate_hold gate_approval";

    pub fn name(&self) -> &'static str {
        match self {
            Self::Join => "join",
            Self::Leave => "leave",
            Self::Claim { .. } => "claim",
            Self::Release { .. } => "release",
            Self::Message { .. } => "message",
            Self::Write => "write",
            Self::Delete => "delete",
            Self::Rename { .. } => "rename",
            Self::Merge { .. } => "merge",
            Self::Overlap { .. } => "overlap",
            Self::Overwrite { .. } => "overwrite",
            Self::Violation { .. } => "violation",
            Self::BrokenMerge { .. } => "broken_merge",
            Self::Resolve { .. } => "resolve",
            Self::Dismiss { .. } => "dismiss",
            Self::Branch { .. } => "branch",
            Self::Refusal { .. } => "refusal",
            Self::Pause { .. } => "pause",
            Self::Resume { .. } => "resume",
            Self::Check(_) => "check",
            Self::Board(entry) => entry.name(),
        }
    }

    /// Whether it is a save, a delete or a rename, or says what came of one.
    pub fn is_about_a_change(&self) -> bool {
        match self {
            Self::Write
            | Self::Delete
            | Self::Rename { .. }
            | Self::Merge { .. }
            | Self::Overlap { .. }
            | Self::Overwrite { .. }
            | Self::Violation { .. }
            | Self::BrokenMerge { .. } => true,
            Self::Join
            | Self::Leave
            | Self::Claim { .. }
            | Self::Release { .. }
            | Self::Message { .. }
            | Self::Resolve { .. }
            | Self::Dismiss { .. }
            | Self::Branch { .. }
            | Self::Refusal { .. }
            | Self::Pause { .. }
            | Self::Resume { .. }
            | Self::Check(_)
            | Self::Board(_) => false,
        }
    }

    /// The lines of a conflict.
    pub fn places(&self) -> &[Overlap] {
        match self {
            Self::Overlap { places, .. } | Self::BrokenMerge { places, .. } => places,
            _ => &[],
        }
    }

    /// What there is to say beyond kind, agent and path.
    pub fn detail(&self) -> String {
        match self {
            Self::Join
            | Self::Leave
            | Self::Write
            | Self::Delete
            | Self::Release { reason: Reason::Released } => String::new(),
            Self::Claim { note, .. } => note.as_deref().map(quoted).unwrap_or_default(),
            Self::Release { reason: Reason::Left } => "on leaving".into(),
            Self::Release { reason: Reason::Expired } => "idle past the lease".into(),
            Self::Message { message, status, topic, reply_to, to } => {
                let to = to.as_ref().map(|to| format!("(to {to}) "));
                let status = status.map(|status| format!("({status}) "));
                let topic = topic.map(|topic| format!("({topic}) "));
                let answered = reply_to.map(|seq| format!("(answers {seq}) "));
                [to, status, topic, answered, Some(quoted(message))].into_iter().flatten().collect()
            }
            Self::Board(entry) => entry.detail(),
            Self::Rename { to } => format!("to {to}"),
            Self::Merge { with, kept_against, .. } if kept_against.is_empty() => {
                format!("with the changes of {}", listed(with, 5))
            }
            Self::Merge { with, kept_against, .. } => format!(
                "with the changes of {}; if those of {} were meant to go, read the file and save it again without them",
                listed(with, 5),
                listed(kept_against, 5)
            ),
            Self::Overlap { removed_by: Some(remover), moved_to: Some(to), .. } => {
                format!("{remover} had renamed it to {to}")
            }
            Self::Overlap { removed_by: Some(remover), .. } => format!("{remover} had deleted it"),
            Self::Overlap { with, places, .. } => {
                let lines: Vec<usize> = places.iter().map(|place| place.line).collect();
                format!("with {} at line {}: {}", listed(with, 5), listed(&lines, 5), standing(places))
            }
            Self::Overwrite { author, restore, .. } => {
                format!("removed text by {author}; `{restore}` takes that change back")
            }
            Self::Violation { holder: Some(holder) } => format!("claimed by {holder}"),
            Self::Violation { holder: None } => "not claimed".into(),
            Self::BrokenMerge { with, line, duplicate, places } if places.is_empty() => {
                let fault = duplicate
                    .as_deref()
                    .map_or("does not parse".into(), |name| format!("defines {} again", quoted(name)));
                format!("merged with {}, line {line} {fault}", listed(with, 5))
            }
            Self::BrokenMerge { with, line, duplicate, places } => {
                let fault = duplicate
                    .as_deref()
                    .map_or("not parse".into(), |name| format!("define {} twice", quoted(name)));
                format!("merged with {}, line {line} would {fault}: {}", listed(with, 5), standing(places))
            }
            Self::Resolve { event, kept: Some(kept), .. } => {
                format!("conflict {event}, for {kept}'s version")
            }
            Self::Resolve { event, kept: None, .. } => format!("conflict {event}, for both versions"),
            Self::Refusal { git, reason } => format!("`{}` {reason}", printable(git)),
            Self::Pause { paused: agent } | Self::Resume { resumed: agent } => agent.to_string(),
            Self::Check(check) => check.to_string(),
            Self::Dismiss { event } => format!("the item of event {event}"),
            Self::Branch { branch, previous, .. } => {
                let [from, to] = [previous, branch].map(|branch| Checkout::named(branch.as_deref()));
                format!("from {from} to {to}")
            }
        }
    }
}

/// What is in force at the places of a conflict.
fn standing(places: &[Overlap]) -> String {
    let mut ways = Vec::new();
    for place in places {
        let way = match place.in_force {
            Some(InForce::Earlier) if place.doubled => "the later version is set aside as a comment",
            Some(InForce::Earlier) if !place.later.is_empty() => {
                "the later version is set aside in the history"
            }
            _ if place.doubled => "both versions are in the file",
            _ => "lines that one deleted and the other edited are still in the file",
        };
        if !ways.contains(&way) {
            ways.push(way);
        }
    }
    ways.join("; ")
}
