//! A limit on work that does without a clock, so that a merge gives one result on every machine.

use std::cell::Cell;

/// Counts steps. One is about the work of comparing two tokens: a few nanoseconds.
pub struct Budget {
    left: Cell<usize>,
}

impl Budget {
    pub fn new(steps: usize) -> Self {
        Self { left: Cell::new(steps) }
    }

    pub fn left(&self) -> usize {
        self.left.get()
    }

    pub fn spend(&self, steps: usize) {
        self.left.set(self.left().saturating_sub(steps));
    }

    pub fn is_spent(&self) -> bool {
        self.left() == 0
    }
}
