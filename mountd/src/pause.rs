//! Holds all processes of an agent, and lets them go on.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};

use crate::agent::{AgentId, AgentName};
use crate::error::Result;
use crate::filesystem::Filesystem;
use crate::identity::{Caller, Role, Thread};
use crate::platform;

/// A git that is held may keep the index locked for everybody.
const TIME_FOR_GIT: Duration = Duration::from_secs(3);
const POLL: Duration = Duration::from_millis(20);

/// What a paused agent still holds.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Paused {
    /// How many processes were stopped.
    pub processes: usize,
    /// One of them is a git that did not finish in time.
    pub has_git: bool,
    /// The files on which they have a lock.
    pub locked: Vec<PathBuf>,
}

fn signal(pid: u32, signal: Signal) {
    // It fails only for a process that has just ended, or that is another user's.
    let _ = Pid::from_raw(pid.cast_signed()).map(|pid| kill_process(pid, signal));
}

impl Filesystem {
    /// Stops the agent's processes. Until it is resumed, nothing that they have open is saved.
    #[doc(hidden)]
    pub fn pause(&self, name: &AgentName) -> Result<Paused> {
        let agent = self.id_of(name)?;
        self.with(|workspace| workspace.set_paused(agent, true));
        let deadline = Instant::now() + TIME_FOR_GIT;
        let mut stopped: Vec<Caller> = Vec::new();
        loop {
            let mut running = self.processes_of(agent);
            running.retain(|process| !stopped.contains(process));
            // A process may have started another since they were listed, so this goes on until none is new.
            if running.is_empty() {
                break;
            }
            let is_late = Instant::now() > deadline;
            let spared = if is_late { Vec::new() } else { gits_and_their_children(&running) };
            for process in running.into_iter().filter(|caller| !spared.contains(&caller.process.pid)) {
                signal(process.process.pid, Signal::STOP);
                stopped.push(process);
            }
            std::thread::sleep(POLL);
        }
        Ok(Paused {
            processes: stopped.len(),
            has_git: stopped.iter().any(|process| process.role == Role::Git),
            locked: self
                .fs()
                .files_locked_by(agent, &Vec::from_iter(stopped.iter().map(|it| it.process.pid))),
        })
    }

    /// Also for an agent that an earlier mount has paused.
    #[doc(hidden)]
    pub fn resume(&self, name: &AgentName) -> Result<()> {
        let agent = self.id_of(name)?;
        // Children first, or a shell would find its job stopped.
        for process in self.processes_of(agent).into_iter().rev() {
            signal(process.process.pid, Signal::CONT);
        }
        self.with(|workspace| workspace.set_paused(agent, false));
        Ok(())
    }

    /// Parents first. `agentroom exec` is left out: were it stopped, its shell would take the terminal away.
    fn processes_of(&self, agent: AgentId) -> Vec<Caller> {
        let launches = self.with(|workspace| workspace.roster().processes_of(agent));
        let below = launches.iter().flat_map(|launch| platform::descendants(launch.pid));
        let pids = Vec::from_iter(launches.iter().map(|launch| launch.pid).chain(below));
        let callers = pids.into_iter().map(|pid| self.fs().caller(Thread(pid)));
        let is_exec = |caller: &Caller| launches.contains(&caller.process) && caller.role != Role::Cli;
        callers.filter(|caller| caller.agent == agent && !is_exec(caller)).collect()
    }
}

fn gits_and_their_children(processes: &[Caller]) -> Vec<u32> {
    let gits = processes.iter().filter(|caller| caller.role == Role::Git).map(|git| git.process.pid);
    gits.flat_map(|git| platform::descendants(git).into_iter().chain([git])).collect()
}
