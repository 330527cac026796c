//! One process, for as long as it lives.

use std::time::Duration;

use crate::platform::{self, Task};

/// A pid and a start time, which together are never reused within a boot.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct ProcessId {
    pub pid: u32,
    pub started: u64,
}

impl Task {
    pub fn id(&self) -> ProcessId {
        ProcessId { pid: self.pid, started: self.started }
    }
}

impl ProcessId {
    /// The process that has this pid now.
    pub fn of(pid: u32) -> Option<Self> {
        platform::task(pid).map(|task| task.id())
    }

    /// Both in one. A pid has at most 22 bits.
    pub fn number(self) -> i64 {
        (self.started << 22 | u64::from(self.pid)).cast_signed()
    }

    /// Cheap, and true also for a zombie or a reused pid.
    pub fn may_be_running(self) -> bool {
        let pid = rustix::process::Pid::from_raw(self.pid as i32);
        pid.is_some_and(|pid| rustix::process::test_kill_process(pid) != Err(rustix::io::Errno::SRCH))
    }

    pub fn is_running(self) -> bool {
        platform::task(self.pid).is_some_and(|task| task.id() == self && !task.has_ended)
    }

    pub fn age(self) -> Duration {
        platform::age(self.started)
    }
}
