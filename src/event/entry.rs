//! The board's events in the room's log.

use jiff::Timestamp;
use mountd::AgentName;
use serde::{Deserialize, Serialize};

use super::{Delivery, Event, GateRun, Id, Kind, Negotiation, Reference, Spec, TaskStatus, Verdict};
use crate::text::spelling::display_as_in_json;
use crate::text::{brief, listed, short};

/// An `owner` says whom the event concerns, so that news can be told without the board.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Entry {
    #[serde(rename = "room_open")]
    BoardOpen {
        #[serde(rename = "room")]
        board: Id,
        goal: String,
    },
    #[serde(rename = "room_close")]
    BoardClose {
        status: FinalStatus,
        summary: String,
    },
    TaskPost {
        spec: Spec,
    },
    TaskClaim {
        owner: AgentName,
        model: String,
        base: Option<String>,
    },
    TaskMove {
        owner: Option<AgentName>,
        status: TaskStatus,
        reason: String,
    },
    TaskFollow {
        contracts: Vec<Reference>,
    },
    Delivery(Delivery),
    Gate {
        round: usize,
        run: GateRun,
    },
    /// The gate of this round must be confined, and the system cannot do that.
    GateHold {
        round: usize,
        reason: String,
    },
    /// The user lets the task's gate run as it is.
    GateApproval,
    Review {
        owner: Option<AgentName>,
        verdict: Verdict,
        revision: String,
        findings: String,
    },
    Contract(Negotiation),
    ContractDrift {
        contract: Reference,
        tasks: Vec<Id>,
        owners: Vec<AgentName>,
    },
    Capacity(Capacity),
    Survivors {
        processes: Vec<Survivor>,
    },
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema, clap::ValueEnum,
)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
pub enum FinalStatus {
    Completed,
    Failed,
    Cancelled,
}

/// What a post in the channel is about.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema, clap::ValueEnum,
)]
#[serde(rename_all = "snake_case")]
#[schemars(inline, description = "")]
pub enum Topic {
    Status,
    Handoff,
    Contract,
    Review,
}

/// What a fleet did about a provider that had run out of quota.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Capacity {
    pub provider: Id,
    pub until: Timestamp,
    pub decision: Decision,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Decision {
    Replanned,
    Paused,
}

/// A process that has outlived its agent.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Survivor {
    pub pid: u32,
    /// In seconds since 1970, which tell it from a later process with its pid, also after a reboot.
    pub started: u64,
}

display_as_in_json!(FinalStatus, Topic, Decision);

impl Entry {
    /// The event of this entry, without its number.
    pub fn by(self, agent: &AgentName, task: Option<&Id>) -> Event {
        Event { task: task.cloned(), ..Event::now(agent, None, Kind::Board(self)) }
    }

    pub fn name(&self) -> &'static str {
        match self {
            Self::BoardOpen { .. } => "room_open",
            Self::BoardClose { .. } => "room_close",
            Self::TaskPost { .. } => "task_post",
            Self::TaskClaim { .. } => "task_claim",
            Self::TaskMove { .. } => "task_move",
            Self::TaskFollow { .. } => "task_follow",
            Self::Delivery(_) => "delivery",
            Self::Gate { .. } => "gate",
            Self::GateHold { .. } => "gate_hold",
            Self::GateApproval => "gate_approval",
            Self::Review { .. } => "review",
            Self::Contract(_) => "contract",
            Self::ContractDrift { .. } => "contract_drift",
            Self::Capacity(_) => "capacity",
            Self::Survivors { .. } => "survivors",
        }
    }

    /// What there is to say beyond kind, agent, task and path.
    pub fn detail(&self) -> String {
        let detail = match self {
            Self::BoardOpen { board, goal } => format!("room {board} {}", brief(goal)),
            Self::BoardClose { status, summary } => format!("{status} {}", brief(summary)),
            Self::TaskPost { spec } => brief(&spec.title),
            Self::TaskClaim { owner, .. } => format!("owned by {owner}"),
            Self::TaskMove { status, reason, .. } => format!("{status} {}", brief(reason)),
            Self::TaskFollow { contracts } => listed(contracts, 5),
            Self::Delivery(delivery) => format!("revision {}", short(&delivery.revision)),
            Self::Gate { run, .. } => run.to_string(),
            Self::GateHold { reason, .. } => format!("waits for the user's approval, since {reason}"),
            Self::GateApproval => String::new(),
            Self::Review { verdict, findings, .. } => format!("{verdict} {}", brief(findings)),
            Self::Contract(Negotiation { step, contract, version, reason, .. }) => {
                format!("{step} {contract}@{version} {}", brief(reason))
            }
            Self::ContractDrift { contract, tasks, .. } if tasks.is_empty() => {
                format!("frozen as {contract}")
            }
            Self::ContractDrift { contract, tasks, .. } => {
                format!("frozen as {contract}, which is followed by {}", listed(tasks, 5))
            }
            Self::Capacity(capacity) => capacity.to_string(),
            Self::Survivors { processes } => {
                format!("pid {}", listed(&processes.iter().map(|process| process.pid).collect::<Vec<_>>(), 5))
            }
        };
        detail.trim_end().into()
    }

    /// The line for `me`, if the event concerns them.
    pub fn news(&self, Event { agent, task, path, .. }: &Event, me: &AgentName) -> Option<String> {
        let task = task.as_ref().map_or("", Id::as_str);
        let detail = self.detail();
        let is_my_task = |owner: &Option<AgentName>| owner.as_ref() == Some(me);
        Some(match self {
            Self::ContractDrift { owners, .. } if agent == me || owners.contains(me) => {
                format!("Contract drift: {agent} changed {}, {detail}.", path.as_ref()?)
            }
            Self::Gate { .. } | Self::GateHold { .. } if agent == me => {
                format!("The gate of task {task} {detail}.")
            }
            _ if agent == me => return None,
            Self::BoardClose { .. } => format!("{agent} closed the board: {detail}"),
            Self::TaskMove { owner, status, .. } if status.is_free() || is_my_task(owner) => {
                format!("{agent} moved task {task} to {detail}")
            }
            Self::Delivery(_) => format!("Task {task} waits for a review of {detail}."),
            Self::Review { owner, verdict, .. } if *verdict == Verdict::Approved || is_my_task(owner) => {
                format!("{agent} reviewed task {task}: {detail}")
            }
            Self::Contract(_) => format!("Contract move by {agent}: {detail}"),
            _ => return None,
        })
    }
}

impl std::fmt::Display for Capacity {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} has no quota until {:.0}: {}", self.provider, self.until, self.decision)
    }
}
