//! What work there is, who owns it, what it waits for, and how it was reviewed.
//!
//! A [`Board`] is what the room's events add up to. A rule (`rules`, `contract`) only reads it and
//! returns the events of a move, or a refusal; [`Board::advance`] alone changes it. So the log is
//! the only store, and a restart replays it.

mod contract;
mod faults;
mod graph;
pub mod request;
mod rules;
mod saves;
mod task;
#[cfg(test)]
mod tests;
pub mod view;

use std::collections::BTreeMap;

use jiff::Timestamp;
use mountd::AgentName;
use serde::{Deserialize, Serialize};

pub use self::contract::{Contract, Proposal};
pub use self::faults::Fault;
pub use self::rules::NewTask;
pub use self::task::{Round, Task, Tasks};
use crate::event::{Capacity, Entry, Event, FinalStatus, Id, Kind, Seq, TaskStatus};
use crate::failure::{Failure, Result};

/// One run in one project. Commands and JSON call it a room, as in `agentroom rooms`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Board {
    #[serde(rename = "room")]
    pub id: Id,
    pub goal: String,
    pub opened: Stamp,
    pub closed: Option<Closing>,
    pub tasks: Tasks,
    pub contracts: BTreeMap<Id, Contract>,
    pub capacity: Vec<Capacity>,
}

/// Who did something, and where it stands in the log.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Stamp {
    pub by: AgentName,
    pub time: Timestamp,
    pub seq: Seq,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Closing {
    #[serde(flatten)]
    pub stamp: Stamp,
    pub status: FinalStatus,
    pub summary: String,
}

impl Stamp {
    fn of(event: &Event) -> Self {
        Self { by: event.agent.clone(), time: event.time, seq: event.seq }
    }
}

impl Board {
    fn new(id: Id, goal: String, opening: &Event) -> Self {
        Self {
            id,
            goal,
            opened: Stamp::of(opening),
            closed: None,
            tasks: Tasks::default(),
            contracts: BTreeMap::new(),
            capacity: Vec::new(),
        }
    }

    /// Takes the next event of the log.
    pub fn advance(board: &mut Option<Self>, event: &Event) {
        match (&event.kind, board) {
            (Kind::Board(Entry::BoardOpen { board: id, goal }), board) => {
                *board = Some(Self::new(id.clone(), goal.clone(), event));
            }
            (_, Some(board)) => board.take(event),
            (_, None) => {}
        }
    }

    /// Takes an event of this board.
    pub fn take(&mut self, event: &Event) {
        match (&event.kind, event.task.as_ref().and_then(|id| self.tasks.get_mut(id))) {
            (Kind::Board(entry), _) => self.take_entry(entry, event),
            (Kind::Write | Kind::Delete | Kind::Rename { .. }, Some(task)) => task.take_save(event),
            _ => {}
        }
    }

    fn take_entry(&mut self, entry: &Entry, event: &Event) {
        let stamp = Stamp::of(event);
        match (entry, &event.task) {
            (Entry::BoardClose { status, summary }, _) => {
                self.closed = Some(Closing { stamp, status: *status, summary: summary.clone() });
            }
            (Entry::TaskPost { spec }, Some(id)) => {
                self.tasks.push(Task::new(id.clone(), spec.clone(), stamp))
            }
            (Entry::Contract(negotiation), _) => {
                self.contracts.entry(negotiation.contract.clone()).or_default().take(negotiation, stamp);
            }
            (Entry::ContractDrift { contract, tasks, .. }, _) => {
                self.contracts.entry(contract.name.clone()).or_default().drifts += 1;
                for id in tasks {
                    if let Some(task) = self.tasks.get_mut(id) {
                        task.drifted.insert(contract.name.clone());
                    }
                }
            }
            (Entry::Capacity(capacity), _) => self.capacity.push(capacity.clone()),
            (_, Some(id)) => {
                if let Some(task) = self.tasks.get_mut(id) {
                    task.take(entry, &stamp);
                }
            }
            (_, None) => {}
        }
    }

    pub fn is_open(&self) -> bool {
        self.closed.is_none()
    }

    pub fn task(&self, id: &Id) -> Result<&Task> {
        self.tasks.get(id).ok_or_else(|| {
            let fix = match self.tasks.resembling(id) {
                Some(task) => format!("Letter case counts: there is {}.", task.id),
                None => "See task_list, or `agentroom task list`.".into(),
            };
            Failure::new(format!("there is no task {id}"), fix)
        })
    }

    /// The dependencies of a task that are not done.
    pub fn awaited<'a>(&'a self, task: &'a Task) -> impl Iterator<Item = &'a Task> {
        let dependencies = task.spec.depends_on.iter().filter_map(|id| self.tasks.get(id));
        dependencies.filter(|dependency| dependency.status != TaskStatus::Done)
    }

    pub fn is_ready(&self, task: &Task) -> bool {
        task.status.is_free() && !task.is_withdrawn && self.awaited(task).next().is_none()
    }
}
