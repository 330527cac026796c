//! Runs the gates that are due, each on a thread of its own.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;

use super::Daemon;
use crate::board::Task;
use crate::delivery::gate::{self, Unconfinable};
use crate::event::{Entry, Seq};
use crate::failure::Result;
use crate::places::Label;
use crate::room::Room;

/// A gate is a build or a test suite, and the agents need the machine too.
const MOST_GATES_AT_ONCE: usize = 4;

/// The deliveries whose gates are running, by the numbers of their events.
#[derive(Default)]
pub struct Gates(Mutex<HashSet<Seq>>);

impl Daemon {
    pub(super) fn start_gates(self: &Arc<Self>) {
        // Always in this order, the room first.
        let room = self.room.lock();
        let mut running = self.gates.0.lock();
        let Ok(board) = room.open_board() else { return };
        for task in board.tasks.iter() {
            if running.len() >= MOST_GATES_AT_ONCE {
                break;
            }
            if let Some(delivery) = due_gate(task)
                && (self.settings.trusts_gates || !task.awaits_approval())
                && running.insert(delivery)
                && let Err(error) = self.spawn_gate(task.clone(), delivery)
            {
                tracing::error!("cannot start a gate: {error}");
                running.remove(&delivery);
            }
        }
    }

    fn spawn_gate(self: &Arc<Self>, task: Task, delivery: Seq) -> std::io::Result<()> {
        let daemon = self.clone();
        let gate = move || match daemon.run_gate(&task) {
            Ok(()) => {
                daemon.gates.0.lock().remove(&delivery);
                daemon.start_gates();
            }
            // It stays among the running ones, so that it is not run over and over.
            Err(failure) => {
                tracing::error!("the gate of task {} is left to the next mount: {failure}", task.id)
            }
        };
        std::thread::Builder::new().name("gate".into()).spawn(gate).map(drop)
    }

    fn hidden_from_gates(&self) -> Vec<PathBuf> {
        let Label { project, mountpoint, state, .. } = &self.label;
        vec![project.clone(), mountpoint.clone(), state.parent().unwrap_or(state).into()]
    }

    fn run_gate(&self, task: &Task) -> Result<()> {
        let Some(round) = task.delivered() else { return Ok(()) };
        // The owner may withdraw the delivery, or a reviewer return it, while the gate runs.
        let is_due = |room: &Room| {
            room.open_board()
                .is_ok_and(|board| board.tasks.get(&task.id).and_then(due_gate) == due_gate(task))
        };
        let is_confined = task.spec.is_confined && !self.settings.trusts_gates;
        let hidden = is_confined.then(|| self.hidden_from_gates());
        let ran = gate::run(&self.label.state, &task.spec, &round.delivery, hidden.as_deref(), || {
            is_due(&self.room.lock())
        });
        let Some(owner) = &task.owner else { return Ok(()) };
        let mut room = self.room.lock();
        let round = task.rounds.len();
        let entry = match ran {
            Ok(run) => Entry::Gate { round, run },
            Err(Unconfinable(reason)) => Entry::GateHold { round, reason },
        };
        if is_due(&room) { room.decide(|_| Ok([entry.by(owner, Some(&task.id))])) } else { Ok(()) }
    }
}

/// The event of the delivery whose gate has yet to run.
fn due_gate(task: &Task) -> Option<Seq> {
    let round = task.delivered()?;
    if task.awaits_gate() { Some(round.delivered.seq) } else { None }
}
