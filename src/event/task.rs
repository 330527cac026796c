//! What events say about a task.

use std::fmt::{self, Display, Formatter};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Id, Reference};
use crate::path::{Pattern, RoomPath};
use crate::system::deadline::Ending;
use crate::text::spelling::display_as_in_json;

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema, clap::ValueEnum,
)]
#[serde(rename_all = "snake_case")]
#[value(rename_all = "snake_case")]
#[schemars(inline)]
pub enum TaskStatus {
    Open,
    Claimed,
    #[value(alias = "in-progress")]
    InProgress,
    Review,
    Done,
    Abandoned,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, clap::ValueEnum)]
#[serde(rename_all = "UPPERCASE")]
#[value(rename_all = "UPPER")]
#[schemars(inline)]
pub enum Verdict {
    #[serde(alias = "approved")]
    Approved,
    #[serde(alias = "changes")]
    Changes,
}

display_as_in_json!(TaskStatus, Verdict);

impl TaskStatus {
    /// To follow "the task is".
    pub fn told(self) -> String {
        if self == Self::Review { "in review".into() } else { self.to_string() }
    }

    /// Whether the task has no owner and is not finished.
    pub fn is_free(self) -> bool {
        matches!(self, Self::Open | Self::Abandoned)
    }

    /// Whether it has an owner and is not finished.
    pub fn is_held(self) -> bool {
        self.is_active() || self == Self::Review
    }

    /// Whether it is the owner's turn.
    pub fn is_active(self) -> bool {
        matches!(self, Self::Claimed | Self::InProgress)
    }
}

/// What a task asks for.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Spec {
    pub title: String,
    pub description: String,
    pub kind: Option<Id>,
    pub depends_on: Vec<Id>,
    pub paths: Vec<Pattern>,
    /// On the board, each has its version.
    pub contracts: Vec<Reference>,
    pub gate: Option<String>,
    pub gate_seconds: Option<u32>,
    /// Its gate is a model's, which the user has not approved.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_confined: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Delivery {
    /// A git commit, or the name of a snapshot.
    pub revision: String,
    pub is_commit: bool,
    /// Its files in the room's own store.
    pub tree: String,
    pub changed: Vec<RoomPath>,
    /// Nothing has changed since the work began, or since the last review.
    pub is_empty: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct GateRun {
    pub ending: Ending,
    pub milliseconds: u64,
    /// The end of what it printed.
    pub output: String,
}

impl GateRun {
    pub fn has_passed(&self) -> bool {
        self.ending == Ending::Exited(0)
    }
}

impl Display for GateRun {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.ending {
            Ending::Exited(0) => write!(f, "passed"),
            Ending::Exited(code) => write!(f, "failed with exit code {code}"),
            Ending::TimedOut | Ending::Stopped => write!(f, "timed out"),
        }
    }
}
