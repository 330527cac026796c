//! The record of what a run was and how it ended.

use std::fmt;
use std::time::Duration;

use jiff::Timestamp;
use libc::{SIGKILL, SIGTERM};
use mountd::AgentName;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::mode::Mode;
use super::stored::Version;
use super::team::{Agent, Team};
use crate::system::budget::Budget;
use crate::system::deadline::Ending;
use crate::vendors::{End, Usage};

/// What runs have in common if they are repetitions of each other.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Condition {
    pub task: String,
    pub task_digest: Uuid,
    pub team: Team,
    /// For each agent of the team, whether the mode uses that agent or not.
    pub budget: Budget,
    pub mode: Mode,
}

#[derive(Serialize, Deserialize)]
pub struct Manifest {
    pub version: Version,
    pub agentroom: String,
    #[serde(flatten)]
    pub condition: Condition,
    pub scripted: bool,
    pub repetition: u32,
    pub seed: u32,
    /// Whether the agents were kept from the task's folders and from other runs.
    pub concealed: bool,
    pub started: Timestamp,
    pub status: Status,
    pub turns: Vec<Turn>,
    /// Files that are missing from the final tree, and why.
    pub left_out: Vec<String>,
}

/// Only a finished run says anything about its agents.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Status {
    Running,
    Finished,
    Interrupted,
    Quota { resets: Option<Timestamp> },
    CliError { message: String },
    HarnessError { message: String },
}

/// One start of an agent.
#[derive(Serialize, Deserialize)]
pub struct Turn {
    pub name: AgentName,
    pub agent: Agent,
    pub cli_version: Option<String>,
    #[serde(with = "seconds", rename = "budget_seconds")]
    pub budget: Duration,
    pub prompt: String,
    pub result: Option<TurnResult>,
}

#[derive(Serialize, Deserialize)]
pub struct TurnResult {
    pub started: Timestamp,
    #[serde(with = "seconds", rename = "seconds")]
    pub took: Duration,
    pub process: Ending,
    /// As the CLI told it.
    pub end: End,
    pub model: Option<String>,
    pub usage: Option<Usage>,
}

impl Condition {
    /// The agent time that every mode gets.
    pub fn compute(&self) -> Duration {
        self.budget.duration() * self.team.agents().len() as u32
    }
}

impl Manifest {
    pub fn results(&self) -> impl Iterator<Item = &TurnResult> {
        self.turns.iter().filter_map(|turn| turn.result.as_ref())
    }

    /// `None` unless every turn reported its own: a part of the sum would flatter the mode.
    pub fn usage(&self) -> Option<Usage> {
        self.turns.iter().map(|turn| turn.result.as_ref()?.usage).sum()
    }

    pub fn agent_seconds(&self) -> f64 {
        self.results().map(|result| result.took.as_secs_f64()).sum()
    }

    /// From the first agent's start to the last one's end.
    pub fn wall_seconds(&self) -> Option<f64> {
        let first = self.results().map(|result| result.started).min()?;
        let end = |result: &TurnResult| {
            result.started.duration_since(first).as_secs_f64() + result.took.as_secs_f64()
        };
        self.results().map(end).reduce(f64::max)
    }
}

impl TurnResult {
    /// What went wrong that is not the model's doing.
    pub fn fault(&self, agent: &Agent) -> Option<Status> {
        // Agents do end their own CLI, or a teammate's, with a careless `pkill`.
        let was_killed = [SIGKILL, SIGTERM].iter().any(|signal| self.process == Ending::Exited(128 + signal));
        let has_worked = self.usage.is_some_and(|usage| usage.output_tokens > 0);
        match &self.end {
            End::Quota { resets } => Some(Status::Quota { resets: *resets }),
            End::NotLoggedIn => {
                Some(Status::CliError { message: agent.vendor()?.not_logged_in().to_string() })
            }
            End::Failed { message } if self.has_crashed() && !was_killed && !has_worked => {
                Some(Status::CliError { message: format!("{agent}: {message}") })
            }
            End::Failed { .. } | End::Finished => None,
        }
    }

    pub fn has_crashed(&self) -> bool {
        matches!(self.process, Ending::Exited(1..))
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Running => write!(f, "still running, or its runner was killed"),
            Self::Finished => write!(f, "finished"),
            Self::Interrupted => write!(f, "interrupted"),
            Self::Quota { resets: None } => write!(f, "out of quota"),
            Self::Quota { resets: Some(time) } => write!(f, "out of quota until {time}"),
            Self::CliError { message } => write!(f, "CLI error: {}", message.trim_end_matches('.')),
            Self::HarnessError { message } => write!(f, "harness error: {}", message.trim_end_matches('.')),
        }
    }
}

mod seconds {
    use std::time::Duration;

    use serde::{Deserialize, Deserializer, Serializer, de};

    pub fn serialize<S: Serializer>(time: &Duration, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_f64(time.as_millis() as f64 / 1000.0)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Duration, D::Error> {
        Duration::try_from_secs_f64(f64::deserialize(deserializer)?).map_err(de::Error::custom)
    }
}
