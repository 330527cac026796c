//! What can be asked of the board. The commands and the MCP tools share these arguments, so their
//! comments are both a command's help and what a model reads.

use std::path::PathBuf;

use clap::Args;
use mountd::AgentName;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{NewTask, Proposal};
use crate::event::{Capacity, FinalStatus, Id, Reference, Seq, Step, Survivor, TaskStatus, Topic, Verdict};

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Request {
    /// The whole board, if there has ever been one.
    Board,
    /// The board with its project and its last posts.
    Episode,
    Open {
        goal: String,
    },
    Close {
        status: Option<FinalStatus>,
        summary: String,
    },
    Post(Vec<NewTask>),
    List(List),
    Show {
        id: Id,
        after: Option<Seq>,
    },
    Claim(Claim),
    Update(Update),
    Withdraw {
        id: Id,
        reason: String,
    },
    /// Lets a task's gate run unconfined.
    Approve {
        id: Id,
    },
    Review(Review),
    Negotiate(Proposal),
    Contract(Reference),
    Capacity(Capacity),
    /// From an agent that is about to leave.
    Survivors(Vec<Survivor>),
}

#[derive(Args, Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Post {
    /// What is to be done, in one line
    pub title: String,
    /// A short name such as db-schema [default: t1, t2, ...]
    #[arg(long)]
    pub id: Option<Id>,
    /// All that a worker and a reviewer need to know
    #[arg(long)]
    pub description: Option<String>,
    /// Tasks that must be done first
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    #[serde(default)]
    pub depends_on: Vec<Id>,
    /// Files, folders or globs that the task's owner claims
    #[arg(long = "path", value_name = "PATH")]
    #[serde(default)]
    pub paths: Vec<PathBuf>,
    /// Contracts that it follows, as api or api@2
    #[arg(long = "contract", value_name = "NAME", value_delimiter = ',')]
    #[serde(default)]
    pub contracts: Vec<Reference>,
    /// A shell command that must pass on a clean copy of each delivery
    #[arg(long, value_name = "CMD")]
    pub gate: Option<String>,
    /// The gate's time limit [default: 600]
    #[arg(long, value_name = "N")]
    pub gate_seconds: Option<u32>,
    /// The sort of work, such as migration or docs
    #[arg(long)]
    pub kind: Option<Id>,
}

#[derive(Args, Debug, Default, Serialize, Deserialize)]
pub struct List {
    /// Only tasks in this state
    #[arg(long)]
    pub status: Option<TaskStatus>,
    /// Skip this many
    #[arg(long, value_name = "N", default_value_t)]
    pub offset: usize,
}

#[derive(Args, Debug, Default, Serialize, Deserialize)]
pub struct Claim {
    /// [default: the next task that is ready]
    pub id: Option<Id>,
    /// As the user, give it to this agent
    #[arg(long = "for", value_name = "NAME")]
    pub owner: Option<AgentName>,
    /// What `insights` calls the owner [default: its name, less the number]
    #[arg(long)]
    pub model: Option<String>,
}

#[derive(Args, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Update {
    pub id: Id,
    /// in_progress to start, review to deliver, abandoned to give up
    pub status: Option<TaskStatus>,
    /// For review, a git commit [default: a snapshot of the files as they are now]
    #[arg(long)]
    pub revision: Option<String>,
    /// Why, above all when you abandon it
    #[arg(long)]
    pub reason: Option<String>,
    /// The contracts that it follows from now on, as api@2
    #[arg(long = "contract", value_name = "NAME", value_delimiter = ',')]
    pub contracts: Option<Vec<Reference>>,
}

#[derive(Args, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Review {
    pub id: Id,
    #[arg(ignore_case = true)]
    pub verdict: Verdict,
    /// The revision that you have reviewed
    #[arg(long)]
    pub revision: String,
    /// What must change, and where. CHANGES needs it
    #[arg(long)]
    pub findings: Option<String>,
}

#[derive(Args, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Negotiate {
    /// Such as api, or api@2 for the version that you read or answer
    pub name: Reference,
    /// Leave it out to read the contract
    pub action: Option<Step>,
    /// Why. Every action needs it
    #[arg(long)]
    pub reason: Option<String>,
    /// For propose and counter, the whole text
    #[arg(long)]
    pub body: Option<String>,
    /// For propose and counter, the files that must not change once it is frozen
    #[arg(long = "path", value_name = "PATH")]
    #[serde(default)]
    pub paths: Vec<PathBuf>,
}

/// Where in the channel a post belongs.
#[derive(Args, Clone, Debug, Default, Serialize, Deserialize)]
pub struct Placement {
    /// What it is about
    #[arg(long, alias = "kind")]
    pub topic: Option<Topic>,
    /// The task in whose thread it belongs
    #[arg(long, value_name = "ID")]
    pub task: Option<Id>,
    /// The number of the post that it answers
    #[arg(long, value_name = "SEQ")]
    pub reply_to: Option<Seq>,
    /// Tell only this agent. The log still shows it
    #[arg(long, value_name = "NAME")]
    pub to: Option<AgentName>,
}

impl Update {
    pub fn to(status: TaskStatus, id: &Id, reason: Option<String>) -> Self {
        Self { id: id.clone(), status: Some(status), revision: None, reason, contracts: None }
    }
}
