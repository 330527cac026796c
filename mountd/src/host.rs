//! What the workspace and the history ask of the machine, so that a simulation can answer instead.

use std::io;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::SystemTime;

use crate::clock::Moment;
use crate::identity::ProcessId;
use crate::merge::grammar::{Grammar, Grammars};

pub trait Host: Send + Sync {
    /// No two calls give the same moment, and none goes back.
    fn now(&self) -> Moment;

    /// Keeps `now` after a stored moment, even if the clock was set back since.
    fn note_past(&self, moment: Moment);

    /// Cheap, and may be true for a process that has just ended.
    fn may_be_running(&self, process: ProcessId) -> bool;

    fn is_running(&self, process: ProcessId) -> bool;

    /// Asked before each call that changes the project folder, a draft or the store. An error
    /// stands for the failure of that call.
    fn admit_write(&self) -> io::Result<()>;

    /// Gives freed memory back to the system.
    fn release_memory(&self) {}

    /// The parser for one merge of the file at `path`, if there is one.
    fn grammar(&self, _path: &Path) -> Option<Box<dyn Grammar>> {
        None
    }
}

pub type SharedHost = Arc<dyn Host>;

/// The real machine.
#[derive(Default)]
pub struct System {
    /// The earliest moment that `now` may give next.
    next: AtomicI64,
    grammars: Option<Box<dyn Grammars>>,
}

impl System {
    pub fn shared() -> SharedHost {
        Arc::new(Self::default())
    }

    pub fn with_grammars(grammars: Box<dyn Grammars>) -> SharedHost {
        Arc::new(Self { grammars: Some(grammars), ..Self::default() })
    }
}

impl Host for System {
    fn now(&self) -> Moment {
        let wall = Moment::from(SystemTime::now());
        self.next.fetch_max(wall.0, Ordering::Relaxed);
        Moment(self.next.fetch_add(1, Ordering::Relaxed))
    }

    fn note_past(&self, moment: Moment) {
        self.next.fetch_max(moment.0.saturating_add(1), Ordering::Relaxed);
    }

    fn may_be_running(&self, process: ProcessId) -> bool {
        process.may_be_running()
    }

    fn is_running(&self, process: ProcessId) -> bool {
        process.is_running()
    }

    fn admit_write(&self) -> io::Result<()> {
        Ok(())
    }

    fn release_memory(&self) {
        crate::platform::release_memory();
    }

    fn grammar(&self, path: &Path) -> Option<Box<dyn Grammar>> {
        self.grammars.as_ref()?.of(path)
    }
}
