//! Which processes descend from which. Nobody's environment is read: that holds secrets.

use std::collections::HashMap;

use rustix::process::{Pid, Signal};
use serde::{Deserialize, Serialize};
use sysinfo::{ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System};

/// The start time tells it from a later process with the same pid.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Process {
    pub pid: u32,
    pub started: u64,
}

impl Process {
    pub fn signal(self, signal: Signal) {
        // It fails only for a process that has just ended, or that is not the user's.
        let _ = Pid::from_raw(self.pid.cast_signed()).map(|pid| rustix::process::kill_process(pid, signal));
    }
}

/// The processes that were running at one moment. It is empty on a system that does not tell.
pub struct Table(Option<System>);

impl Table {
    pub fn read() -> Self {
        Self::of(ProcessesToUpdate::All)
    }

    pub fn still_running(processes: &[Process]) -> Vec<Process> {
        let pids: Vec<_> = processes.iter().map(|process| sysinfo::Pid::from_u32(process.pid)).collect();
        let table = Self::of(ProcessesToUpdate::Some(&pids));
        processes.iter().copied().filter(|&process| table.find(process.pid) == Some(process)).collect()
    }

    fn of(chosen: ProcessesToUpdate<'_>) -> Self {
        let mut system = System::new().ok();
        let details = ProcessRefreshKind::nothing().without_tasks();
        if let Some(system) = &mut system {
            system.refresh_processes_specifics(chosen, true, details);
        }
        Self(system)
    }

    pub fn find(&self, pid: u32) -> Option<Process> {
        let entry = self.0.as_ref()?.process(sysinfo::Pid::from_u32(pid))?;
        let has_ended = matches!(entry.status(), ProcessStatus::Zombie | ProcessStatus::Dead);
        (!has_ended).then(|| Process { pid, started: entry.start_time() })
    }

    pub fn descendants(&self, ancestor: u32) -> Vec<Process> {
        let mut children: HashMap<u32, Vec<u32>> = HashMap::new();
        for (pid, entry) in self.0.iter().flat_map(System::processes) {
            children.entry(entry.parent().map_or(0, sysinfo::Pid::as_u32)).or_default().push(pid.as_u32());
        }
        let (mut found, mut open) = (Vec::new(), children.remove(&ancestor).unwrap_or_default());
        while let Some(pid) = open.pop() {
            found.extend(self.find(pid));
            open.extend(children.remove(&pid).unwrap_or_default());
        }
        found
    }
}
