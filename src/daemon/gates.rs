//! Runs the gates that are due, each on a thread of its own.

use std::collections::HashSet;
use std::sync::Arc;

use parking_lot::Mutex;

use super::Daemon;
use crate::board::Task;
use crate::delivery::gate;
use crate::event::Entry;
use crate::failure::Result;
use crate::room::Room;

const MOST_GATES_AT_ONCE: usize = 4;

/// The deliveries whose gates are running, by the numbers of their events.
#[derive(Default)]
pub struct Gates(Mutex<HashSet<u64>>);

impl Daemon {
    pub(super) fn start_gates(self: &Arc<Self>) {
        let (room, mut running) = (self.room.lock(), self.gates.0.lock());
        for task in room.open_board().iter().flat_map(|board| board.tasks.iter()) {
            let Some(delivery) = due_gate(task).filter(|_| running.len() < MOST_GATES_AT_ONCE) else {
                continue;
            };
            if running.insert(delivery) {
                let (daemon, task) = (self.clone(), task.clone());
                let gate = move || match daemon.run_gate(&task) {
                    Ok(()) => {
                        daemon.gates.0.lock().remove(&delivery);
                        daemon.start_gates();
                    }
                    Err(failure) => {
                        tracing::error!("the gate of task {} is left to the next mount: {failure}", task.id)
                    }
                };
                if let Err(error) = std::thread::Builder::new().name("gate".into()).spawn(gate) {
                    tracing::error!("cannot start a gate: {error}");
                    running.remove(&delivery);
                }
            }
        }
    }

    fn run_gate(&self, task: &Task) -> Result<()> {
        let Some(round) = task.delivered() else { return Ok(()) };
        // The owner may withdraw the delivery, or a reviewer return it, while the gate runs.
        let is_due = |room: &Room| {
            room.open_board()
                .is_ok_and(|board| board.tasks.get(&task.id).and_then(due_gate) == due_gate(task))
        };
        let run = gate::run(&self.label.state, &task.spec, &round.delivery, || is_due(&self.room.lock()));
        let (mut room, Some(owner)) = (self.room.lock(), &task.owner) else { return Ok(()) };
        let entry = Entry::Gate { round: task.rounds.len(), run };
        if is_due(&room) { room.decide(|_| Ok([entry.by(owner, Some(&task.id))])) } else { Ok(()) }
    }
}

fn due_gate(task: &Task) -> Option<u64> {
    task.delivered().filter(|_| task.awaits_gate()).map(|round| round.delivered.seq)
}
