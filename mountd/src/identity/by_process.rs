//! Tells callers apart by their ancestry: a process works for the nearest ancestor that is an agent.

use std::ffi::OsString;
use std::sync::Arc;
use std::time::{Duration, Instant};

use foldhash::HashMap;

use super::process::ProcessId;
use super::program::Program;
use super::vendor::Vendor;
use super::{Checkout, Identity, Launches, Origin, Owner, Role, Shared, Thread};
use crate::platform::{self, Task};

/// Nothing says when a task has ended, so the cache is emptied when it has this many.
const MOST_CACHED_TASKS: usize = 4096;
/// Ends a walk that reused pids have turned into a loop. Real ancestries are far shorter.
const DEEPEST_ANCESTRY: usize = 256;
/// A shell opens a few files before it becomes another program. Past this many requests in a row, a
/// thread is taken to stay what it is for [`TRUST`].
const LONG_STREAK: usize = 32;
/// Covers hundreds of a search's opens, each of which would cost a read of `/proc`.
const TRUST: Duration = Duration::from_millis(5);
/// A longer pause ends a streak.
const LONGEST_PAUSE: Duration = Duration::from_millis(1);

pub struct ByProcess {
    vendors: Vec<Vendor>,
    /// The daemon's ancestors. A CLI that merely ran the mount command does not become an agent,
    /// and so does not own all else below it. One that already is an agent stays that, and one
    /// that a crash has left standing in the mount is not listed: it works here.
    own_ancestors: Vec<ProcessId>,
    known: HashMap<ProcessId, Known>,
    streaks: HashMap<Thread, Streak>,
}

struct Known {
    /// The task's name when it was identified. It changes when the task executes another program.
    name: Vec<u8>,
    origin: Origin,
    /// It was launched and is no known CLI, so it may yet turn out to be an editor.
    is_guess: bool,
}

/// A thread that makes one request after another, as each of a search's does.
struct Streak {
    origin: Origin,
    length: usize,
    checked: Instant,
    last: Instant,
}

/// The task with this pid, its parent, and so on.
fn ancestry(pid: u32) -> impl Iterator<Item = Task> {
    std::iter::successors(platform::task(pid), |task| platform::task(task.parent)).take(DEEPEST_ANCESTRY)
}

fn with_session_of(task: &Task, shared: Arc<Shared>) -> Arc<Shared> {
    match (&shared.session, &shared.session_variable) {
        (None, Some(variable)) => {
            Arc::new(Shared { session: platform::variable(task.pid, variable), ..(*shared).clone() })
        }
        _ => shared,
    }
}

impl ByProcess {
    pub fn new(vendors: Vec<Vendor>) -> Self {
        let works_here = |task: &Task| {
            Program::of(&platform::arguments(task.pid), &vendors).is_vendor()
                && platform::stands_in_dead_mount(task.pid)
        };
        let outsiders = ancestry(std::process::id()).filter(|task| !works_here(task));
        let own_ancestors = outsiders.map(|task| task.id()).collect();
        Self { vendors, own_ancestors, known: HashMap::default(), streaks: HashMap::default() }
    }

    /// `depth` is how many more ancestors may be asked.
    fn origin_of(&mut self, task: Task, launches: Launches, depth: usize) -> Option<Origin> {
        if let Some(known) = self.known.get_mut(&task.id())
            && known.name == task.name
        {
            // Whatever watches files reads them again by itself, and that is no look.
            if known.is_guess && platform::watches_files(known.origin.process.pid) {
                known.is_guess = false;
                known.origin.role = Role::Tool;
            }
            return Some(known.origin.clone());
        }
        let depth = depth.checked_sub(1)?;
        let (origin, is_guess) = if task.is_thread {
            let leader = platform::task(platform::leader(task.pid)?)?;
            let id = leader.id();
            let origin = self.origin_of(leader, launches, depth)?;
            (origin, self.known.get(&id).is_some_and(|leader| leader.is_guess))
        } else {
            let command_line = platform::arguments(task.pid);
            let program = Program::of(&command_line, &self.vendors);
            let origin = self.origin_of_process(&task, &command_line, &program, launches, depth);
            let is_guess = origin.role == Role::Cli && program == Program::Unknown;
            (origin, is_guess)
        };
        self.known.insert(task.id(), Known { name: task.name, origin: origin.clone(), is_guess });
        Some(origin)
    }

    fn origin_of_process(
        &mut self,
        task: &Task,
        command_line: &[OsString],
        program: &Program,
        launches: Launches,
        depth: usize,
    ) -> Origin {
        let process = task.id();
        if let Some(agent) = launches(process) {
            let role = if program.is_vendor() { Role::Cli } else { Role::Tool };
            let shared = self.shared_daemon(process, command_line, program);
            return Origin { shared, ..Origin::new(process, role, Owner::Agent(agent)) };
        }
        let of_the_user = Origin::new(process, Role::Tool, Owner::User);
        // The daemon, and what it runs, do not work for the agent that happened to start it.
        if task.pid == std::process::id() || *program == Program::Launcher {
            return of_the_user;
        }
        let parent = platform::task(task.parent).and_then(|parent| self.origin_of(parent, launches, depth));
        let (inherited, shared) = parent.map_or((Owner::User, None), |parent| (parent.owner, parent.shared));
        if inherited == Owner::User && self.own_ancestors.contains(&process) {
            return of_the_user;
        }
        let role = match program {
            Program::Git => Role::Git,
            Program::Viewer => Role::Viewer,
            Program::Excerpter => Role::Excerpter,
            Program::Agentroom => Role::Restorer,
            Program::Vendor(_) => Role::Cli,
            Program::Unknown if self.is_launched(task, launches) && !platform::watches_files(task.pid) => {
                Role::Cli
            }
            Program::Unknown | Program::Utility | Program::Launcher | Program::Ide => Role::Tool,
        };
        let checkout = match program {
            Program::Git => Checkout::of_git(command_line),
            Program::Agentroom => Checkout::of_agentroom(command_line),
            _ => None,
        };
        let owner = match (inherited, program) {
            (Owner::User, Program::Vendor(command)) => {
                Owner::Newcomer { cli: process, command: command.clone() }
            }
            (inherited, _) => inherited,
        };
        let shared = match shared {
            Some(shared) => Some(with_session_of(task, shared)),
            None => self.shared_daemon(process, command_line, program),
        };
        Origin { process, role, owner, checkout: checkout.map(Arc::new), shared }
    }

    fn shared_daemon(
        &self,
        daemon: ProcessId,
        command_line: &[OsString],
        program: &Program,
    ) -> Option<Arc<Shared>> {
        let Program::Vendor(command) = program else { return None };
        let vendor = self.vendors.iter().find(|vendor| vendor.command() == command)?;
        let session_variable = vendor.session_variable().map(String::from);
        let shared = Shared { daemon, command: command.clone(), session_variable, session: None };
        vendor.is_daemon_with(command_line).then(|| Arc::new(shared))
    }

    /// Whether this is the program that an `agentroom exec` was told to run.
    fn is_launched(&self, task: &Task, launches: Launches) -> bool {
        let Some(parent) = platform::task(task.parent) else { return false };
        launches(parent.id()).is_some()
            && !Program::of(&platform::arguments(parent.pid), &self.vendors).is_vendor()
            && platform::is_first_child(task)
    }
}

impl Identity for ByProcess {
    fn identify(&mut self, thread: Thread, launches: Launches) -> Option<Origin> {
        if self.known.len() > MOST_CACHED_TASKS {
            self.forget();
        }
        let now = Instant::now();
        let mut length = 0;
        if let Some(streak) = self.streaks.get_mut(&thread)
            && now - streak.last < LONGEST_PAUSE
        {
            streak.last = now;
            if streak.length > LONG_STREAK && now - streak.checked < TRUST {
                return Some(streak.origin.clone());
            }
            length = streak.length + 1;
        }
        let origin = self.origin_of(platform::task(thread.0)?, launches, DEEPEST_ANCESTRY)?;
        self.streaks.insert(thread, Streak { origin: origin.clone(), length, checked: now, last: now });
        Some(origin)
    }

    fn forget(&mut self) {
        self.known.clear();
        self.streaks.clear();
    }

    fn descends_from(&self, process: ProcessId, ancestor: ProcessId) -> bool {
        ancestry(process.pid).any(|task| task.id() == ancestor)
    }

    fn is_of_model(&self, process: ProcessId) -> bool {
        // An IDE's terminal is the user's, and its MCP client the model's.
        let is_sidecar = platform::arguments(process.pid).iter().any(|word| word == "mcp");
        let mut line = ancestry(process.pid).take_while(|task| !self.own_ancestors.contains(&task.id()));
        line.any(|task| match Program::of(&platform::arguments(task.pid), &self.vendors) {
            Program::Vendor(_) | Program::Launcher => true,
            Program::Ide => is_sidecar,
            _ => false,
        })
    }
}
