//! Merges the guests' deliveries in turn, and counts them. An update costs every guest a save of each file in it,
//! so a busy home tells of many deliveries at once.

use std::time::Duration;

use parking_lot::{Condvar, Mutex};

/// A home that is never idle holds its news back for this long.
const LONGEST_WAIT: Duration = Duration::from_millis(100);

#[derive(Default)]
pub struct Deliveries {
    running: Mutex<usize>,
    have_ended: Condvar,
    /// Without it, each request of a program here would wait for a merge of every guest.
    turn: Mutex<()>,
}

impl Deliveries {
    pub fn during<T>(&self, merge: impl FnOnce() -> T) -> T {
        *self.running.lock() += 1;
        let turn = self.turn.lock();
        let result = merge();
        drop(turn);
        *self.running.lock() -= 1;
        self.have_ended.notify_all();
        result
    }

    pub fn wait_for_lull(&self) {
        self.have_ended.wait_while_for(&mut self.running.lock(), |running| *running > 0, LONGEST_WAIT);
    }
}
