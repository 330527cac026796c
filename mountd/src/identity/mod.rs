//! From a process to the agent for which it works.

mod process;
mod program;

use std::time::{Duration, Instant};

use foldhash::HashMap;

pub use process::ProcessId;
use program::Program;

use crate::agent::AgentId;
use crate::platform::{self, Task};

const CACHED_TASKS: usize = 4096;
const DEEPEST_ANCESTRY: usize = 256;
/// A shell opens a few files before it becomes another program. Past this many requests in a row, a
/// thread is taken to stay what it is for a moment.
const LONG_STREAK: usize = 32;
const TRUST: Duration = Duration::from_millis(5);

/// Who made a request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Caller {
    pub agent: AgentId,
    pub process: ProcessId,
    pub role: Role,
}

impl Caller {
    pub fn nameless(agent: AgentId) -> Self {
        Self { agent, process: ProcessId::default(), role: Role::Tool }
    }
}

/// What a process's reads and writes say about what its agent knows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// The agent's CLI itself: it writes what the model remembers.
    Cli,
    /// Shows what it reads to the model.
    Viewer,
    /// Writes exactly what it means to.
    Git,
    /// Writes what it read, changed.
    Tool,
    /// Shows the model a part of what it reads, and only a hook can say which.
    Excerpter,
    /// agentroom's own `restore`: a tool that, like git, is not the author of what it writes.
    Restorer,
}

impl Role {
    pub fn may_show(self) -> bool {
        matches!(self, Self::Cli | Self::Viewer | Self::Excerpter)
    }
}

/// The nearest ancestor of a process that stands for an agent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Owner {
    /// An `agentroom exec`.
    Launcher(ProcessId),
    /// A vendor CLI that was started without one.
    Vendor(ProcessId, &'static str),
    Nobody,
}

#[derive(Clone, Copy, Debug)]
pub struct Lineage {
    pub process: ProcessId,
    pub role: Role,
    pub owner: Owner,
}

/// A thread that makes one request after another, as a search does.
struct Streak {
    lineage: Lineage,
    thread: u32,
    length: usize,
    checked: Instant,
}

pub struct Identity {
    /// The mount command's ancestors. A CLI that ran that command does not own all else below it.
    boundary: Vec<ProcessId>,
    /// By task, with the task's name at the time.
    known: HashMap<ProcessId, (Vec<u8>, Lineage)>,
    streak: Option<Streak>,
}

impl Identity {
    /// Stops its walks at the ancestors of the calling process.
    pub fn new() -> Self {
        let ancestry =
            std::iter::successors(platform::task(std::process::id()), |task| platform::task(task.parent));
        Self {
            boundary: ancestry.take(DEEPEST_ANCESTRY).map(|task| task.id()).collect(),
            known: HashMap::default(),
            streak: None,
        }
    }

    pub fn process(pid: u32) -> Option<ProcessId> {
        platform::task(pid).map(|task| task.id())
    }

    /// To be called when the set of launchers changes.
    pub fn forget(&mut self) {
        self.known.clear();
        self.streak = None;
    }

    /// `None` for a thread that is gone or lies outside this pid namespace.
    pub fn trace(&mut self, tid: u32, is_launcher: &dyn Fn(ProcessId) -> bool) -> Option<Lineage> {
        if self.known.len() > CACHED_TASKS {
            self.forget();
        }
        let streak = self.streak.as_ref().filter(|streak| streak.thread == tid);
        if let Some(streak) =
            streak.filter(|streak| streak.length > LONG_STREAK && streak.checked.elapsed() < TRUST)
        {
            return Some(streak.lineage);
        }
        let length = streak.map_or(0, |streak| streak.length + 1);
        let lineage = self.trace_task(platform::task(tid)?, is_launcher, DEEPEST_ANCESTRY)?;
        self.streak = Some(Streak { lineage, thread: tid, length, checked: Instant::now() });
        Some(lineage)
    }

    fn trace_task(
        &mut self,
        task: Task,
        is_launcher: &dyn Fn(ProcessId) -> bool,
        depth: usize,
    ) -> Option<Lineage> {
        if let Some((_, lineage)) = self.known.get(&task.id()).filter(|(name, _)| *name == task.name) {
            return Some(*lineage);
        }
        let depth = depth.checked_sub(1)?;
        let lineage = if task.is_thread {
            self.trace_task(platform::task(platform::leader(task.pid)?)?, is_launcher, depth)?
        } else if is_launcher(task.id())
            && !matches!(Program::of(&platform::arguments(task.pid)), Program::Vendor(_))
        {
            Lineage { process: task.id(), role: Role::Tool, owner: Owner::Launcher(task.id()) }
        } else if self.boundary.contains(&task.id()) {
            Lineage { process: task.id(), role: Role::Tool, owner: Owner::Nobody }
        } else {
            let parent =
                platform::task(task.parent).and_then(|parent| self.trace_task(parent, is_launcher, depth));
            descend(&task, parent)
        };
        self.known.insert(task.id(), (task.name, lineage));
        Some(lineage)
    }
}

fn descend(task: &Task, parent: Option<Lineage>) -> Lineage {
    let program = Program::of(&platform::arguments(task.pid));
    let owner = match (parent.map_or(Owner::Nobody, |parent| parent.owner), program) {
        (Owner::Nobody, Program::Vendor(name)) => Owner::Vendor(task.id(), name),
        (inherited, _) => inherited,
    };
    let is_launched = || {
        parent.is_some_and(|parent| owner == Owner::Launcher(parent.process))
            && platform::is_first_child(task)
    };
    let role = match program {
        Program::Git => Role::Git,
        Program::Viewer => Role::Viewer,
        Program::Excerpter => Role::Excerpter,
        Program::Agentroom => Role::Restorer,
        Program::Vendor(_) => Role::Cli,
        Program::Unknown if is_launched() => Role::Cli,
        Program::Unknown | Program::Utility => Role::Tool,
    };
    Lineage { process: task.id(), role, owner }
}
