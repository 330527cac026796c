//! What has gone wrong, as far as it shows without asking any worker.

use std::collections::HashMap;
use std::fmt;
use std::time::Duration;

use jiff::Timestamp;
use mountd::AgentName;
use serde::{Deserialize, Serialize};

use super::{Board, Task};
use crate::event::{Id, TaskStatus};
use crate::text::{listed, rounded};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "fault", rename_all = "snake_case")]
pub enum Fault {
    NeverStarted {
        task: Id,
        owner: AgentName,
        seconds: u64,
    },
    OwnerGone {
        task: Id,
        owner: AgentName,
    },
    EmptyDelivery {
        task: Id,
    },
    GateFailed {
        task: Id,
    },
    GateHeld {
        task: Id,
    },
    Unreviewed {
        task: Id,
        seconds: u64,
    },
    /// `stalled` is where the chain of waiting begins.
    Blocked {
        task: Id,
        stalled: Id,
    },
    Survivors {
        agent: AgentName,
        pids: Vec<u32>,
    },
}

impl Board {
    /// Causes come before the tasks that they block. `patience` is how long a step may take to begin.
    pub fn faults(
        &self,
        now: Timestamp,
        patience: Duration,
        is_here: impl Fn(&AgentName) -> bool,
    ) -> Vec<Fault> {
        let mut faults = Vec::new();
        let mut blocked = Vec::new();
        let mut stalled: HashMap<&Id, &Id> = HashMap::new();
        // One pass is enough, since each task comes after those that it depends on.
        for task in self.tasks.iter() {
            let waited = Duration::try_from(now.duration_since(task.since)).unwrap_or_default();
            let overdue = if waited > patience { Some(waited.as_secs()) } else { None };
            let own = fault(task, overdue, &is_here);
            if own.is_some() || task.status == TaskStatus::Abandoned {
                stalled.insert(&task.id, &task.id);
            } else if let Some(&cause) = task.spec.depends_on.iter().find_map(|id| stalled.get(id)) {
                stalled.insert(&task.id, cause);
                blocked.push(Fault::Blocked { task: task.id.clone(), stalled: cause.clone() });
            }
            faults.extend(own);
        }
        faults.extend(blocked);
        faults
    }
}

impl Task {
    /// The fault of its own that shows without a clock.
    pub fn evident_fault(&self, is_here: impl Fn(&AgentName) -> bool) -> Option<Fault> {
        fault(self, None, is_here)
    }
}

/// `overdue` is how many seconds the task has stood still, if that is too long.
fn fault(task: &Task, overdue: Option<u64>, is_here: impl Fn(&AgentName) -> bool) -> Option<Fault> {
    let owner = task.owner.clone()?;
    let id = task.id.clone();
    let is_untouched = task.attempts.last().is_some_and(|attempt| attempt.saves == 0);
    match task.delivered() {
        Some(round) if round.delivery.is_empty => Some(Fault::EmptyDelivery { task: id }),
        Some(round) if round.gate.as_ref().is_some_and(|run| !run.has_passed()) => {
            Some(Fault::GateFailed { task: id })
        }
        Some(_) if task.awaits_approval() => Some(Fault::GateHeld { task: id }),
        Some(_) if !task.awaits_gate() => Some(Fault::Unreviewed { task: id, seconds: overdue? }),
        None if task.status.is_active() && !is_here(&owner) => Some(Fault::OwnerGone { task: id, owner }),
        None if task.status == TaskStatus::Claimed && is_untouched => {
            Some(Fault::NeverStarted { task: id, owner, seconds: overdue? })
        }
        _ => None,
    }
}

impl Fault {
    pub fn task(&self) -> Option<&Id> {
        match self {
            Self::NeverStarted { task, .. }
            | Self::OwnerGone { task, .. }
            | Self::EmptyDelivery { task }
            | Self::GateFailed { task }
            | Self::GateHeld { task }
            | Self::Unreviewed { task, .. }
            | Self::Blocked { task, .. } => Some(task),
            Self::Survivors { .. } => None,
        }
    }

    /// What the user can do about it, and the command for that.
    pub fn remedy(&self) -> (&'static str, String) {
        let show = |task: &Id| format!("agentroom task show {task}");
        match self {
            Self::NeverStarted { task, .. } | Self::OwnerGone { task, .. } => {
                ("Free it for another agent:", format!("agentroom task update {task} open"))
            }
            Self::EmptyDelivery { task } | Self::GateFailed { task } | Self::Unreviewed { task, .. } => {
                ("Look at the delivery, and have it reviewed:", show(task))
            }
            Self::GateHeld { task } => (
                "Read the command in the task. To run it as yourself:",
                format!("agentroom task approve {task}"),
            ),
            Self::Blocked { stalled, .. } => ("See what holds it up:", show(stalled)),
            Self::Survivors { pids, .. } => {
                let pids: String = pids.iter().map(|pid| format!(" {pid}")).collect();
                ("Unless they are meant to stay, end them:", format!("kill{pids}"))
            }
        }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let time = |seconds: &u64| rounded(Duration::from_secs(*seconds));
        match self {
            Self::NeverStarted { task, owner, seconds } => {
                write!(f, "{owner} claimed task {task} {} ago and never started it", time(seconds))
            }
            Self::OwnerGone { task, owner } => write!(f, "task {task} is held by {owner}, who is gone"),
            Self::EmptyDelivery { task } => write!(f, "task {task} was delivered with no changes"),
            Self::GateFailed { task } => write!(f, "task {task} is in review, but has failed its gate"),
            Self::GateHeld { task } => write!(
                f,
                "the gate of task {task} is a model's and cannot be confined here, so it waits for your approval"
            ),
            Self::Unreviewed { task, seconds } => {
                write!(f, "task {task} has waited {} for a review", time(seconds))
            }
            Self::Blocked { task, stalled } => write!(f, "task {task} waits on {stalled}, which has stalled"),
            Self::Survivors { agent, pids } => {
                write!(f, "processes of {agent} have outlived it: pid {}", listed(pids, 8))
            }
        }
    }
}
