//! A machine whose clock, processes and failures are the simulation's to decide.

use std::collections::BTreeSet;
use std::io;
use std::path::Path;
use std::time::Duration;

use parking_lot::Mutex;

use crate::clock::Moment;
use crate::host::Host;
use crate::identity::ProcessId;
use crate::merge::grammar::{CommentSigns, Grammar};
use crate::merge::tests::toy::Toy;

/// In the year 2100, so that every real file was born before it.
const START: Moment = Moment(4_102_444_800_000_000_000);

/// What happens at a chosen write to the disk or the store.
pub enum Incident {
    /// That one call fails.
    Failure,
    /// It and all later calls fail: the disk is full, or the daemon has died.
    Outage,
    /// Something else gets in just before it.
    Interference(Box<dyn FnOnce() + Send>),
}

struct State {
    now: Moment,
    running: BTreeSet<u32>,
    last_pid: u32,
    /// After how many more writes, and what.
    incident: Option<(u32, Incident)>,
    is_troubled: bool,
    has_failed: bool,
    has_grammar: bool,
}

pub struct Machine(Mutex<State>);

impl Machine {
    pub fn new() -> Self {
        let state = State {
            now: START,
            running: BTreeSet::new(),
            last_pid: 0,
            incident: None,
            is_troubled: false,
            has_failed: false,
            has_grammar: false,
        };
        Self(Mutex::new(state))
    }

    /// From now on, every file is in a language that has comments.
    pub fn learn_grammar(&self) {
        self.0.lock().has_grammar = true;
    }

    pub fn pass(&self, time: Duration) {
        self.0.lock().now.0 += time.as_nanos() as i64;
    }

    pub fn spawn(&self) -> ProcessId {
        let mut state = self.0.lock();
        state.last_pid += 1;
        let pid = state.last_pid;
        state.running.insert(pid);
        ProcessId { pid, started: 0 }
    }

    pub fn end(&self, process: ProcessId) {
        self.0.lock().running.remove(&process.pid);
    }

    pub fn schedule(&self, writes: u32, incident: Incident) {
        let mut state = self.0.lock();
        state.incident = Some((writes, incident));
        state.is_troubled = true;
    }

    /// Whether an incident was scheduled since the last repair.
    pub fn is_troubled(&self) -> bool {
        self.0.lock().is_troubled
    }

    /// Whether a write has failed since the last repair.
    pub fn has_failed(&self) -> bool {
        self.0.lock().has_failed
    }

    /// Lets all writes succeed again.
    pub fn repair(&self) {
        let mut state = self.0.lock();
        state.incident = None;
        state.is_troubled = false;
        state.has_failed = false;
    }
}

impl Host for Machine {
    fn now(&self) -> Moment {
        let mut state = self.0.lock();
        state.now.0 += 1;
        state.now
    }

    fn note_past(&self, moment: Moment) {
        assert!(moment <= self.0.lock().now, "the store has a time from the future");
    }

    fn may_be_running(&self, process: ProcessId) -> bool {
        self.is_running(process)
    }

    fn is_running(&self, process: ProcessId) -> bool {
        self.0.lock().running.contains(&process.pid)
    }

    fn grammar(&self, _: &Path) -> Option<Box<dyn Grammar>> {
        if self.0.lock().has_grammar { Some(Box::new(Toy(Some(CommentSigns::Hash)))) } else { None }
    }

    fn admit_write(&self) -> io::Result<()> {
        let mut state = self.0.lock();
        match state.incident.take() {
            None => return Ok(()),
            Some((0, Incident::Interference(interfere))) => {
                interfere();
                return Ok(());
            }
            Some((0, Incident::Failure)) => {}
            Some((0, Incident::Outage)) => state.incident = Some((0, Incident::Outage)),
            Some((writes, incident)) => {
                state.incident = Some((writes - 1, incident));
                return Ok(());
            }
        }
        state.has_failed = true;
        Err(io::Error::from_raw_os_error(libc::EIO))
    }
}
