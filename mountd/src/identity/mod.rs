//! Who is calling: from the thread that made a request to the agent for which it works.

mod by_process;
mod checkout;
mod command_line;
mod git_guard;
mod git_run;
mod process;
mod program;
mod vendor;

use std::sync::Arc;

pub use self::by_process::ByProcess;
pub use self::checkout::{Brought, Checkout};
pub use self::command_line::CommandLine;
pub use self::git_guard::{GitCall, GitGuard};
pub use self::git_run::GitRun;
pub use self::process::ProcessId;
pub use self::vendor::Vendor;
use crate::agent::{AgentId, AgentName};

/// The thread that made a request; 0 for one outside the daemon's pid namespace.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Thread(pub u32);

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

    /// Whether the kernel did not say which process it is.
    pub(crate) fn is_nameless(self) -> bool {
        self.process == ProcessId::default()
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
    /// Any program of an agent, where the kernel names no process.
    Unknown,
}

impl Role {
    pub fn may_show(self) -> bool {
        matches!(self, Self::Cli | Self::Viewer | Self::Excerpter)
    }

    /// Otherwise its text may be the model's, from memory.
    pub fn saves_what_it_read(self) -> bool {
        !matches!(self, Self::Cli | Self::Unknown)
    }
}

/// The agent that a process was registered as, if any.
pub type Launches<'a> = &'a dyn Fn(ProcessId) -> Option<AgentId>;

/// A way to tell whose request it is.
pub trait Identity: Send {
    /// `None` for a thread that is gone or lies outside this pid namespace.
    fn identify(&mut self, thread: Thread, launches: Launches) -> Option<Origin>;

    /// To be called when a launch begins or ends.
    fn forget(&mut self);

    /// Whether `process` is `ancestor` or was started by it, directly or not.
    fn descends_from(&self, process: ProcessId, ancestor: ProcessId) -> bool;

    /// Whether the process is a model's CLI, or was started by one.
    fn is_of_model(&self, process: ProcessId) -> bool;
}

/// Where a request comes from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Origin {
    pub process: ProcessId,
    pub role: Role,
    pub owner: Owner,
    /// Set if the process writes files as a commit has them.
    pub checkout: Option<Arc<Checkout>>,
    /// Set for a vendor's daemon that serves several sessions, and for all that it starts.
    pub shared: Option<Arc<Shared>>,
}

impl Origin {
    pub fn new(process: ProcessId, role: Role, owner: Owner) -> Self {
        Self { process, role, owner, checkout: None, shared: None }
    }
}

/// A vendor's daemon that serves several sessions.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shared {
    pub daemon: ProcessId,
    pub command: AgentName,
    pub session_variable: Option<String>,
    /// The session for which the daemon has started this process, if it has said so.
    pub session: Option<String>,
}

/// For whom a process works.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Owner {
    Agent(AgentId),
    /// A vendor's CLI that was started without `agentroom exec`, and is no agent yet.
    Newcomer {
        cli: ProcessId,
        command: AgentName,
    },
    User,
}
