//! Which agent a request comes from, and the launches that decide it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::Fs;
use crate::agent::{AgentId, AgentName};
use crate::error::Result;
use crate::history::Hold;
use crate::identity::{Caller, Origin, Owner, ProcessId, Role, Shared, Thread};

/// A `restore` has ended by then, even if it was killed before it could say so.
const LONGEST_RESTORE: Duration = Duration::from_secs(30);

/// The paths that an agent's `restore` is about to change.
pub struct Restore {
    paths: BTreeSet<PathBuf>,
    /// Made up, so that its saves belong together.
    process: ProcessId,
    since: Instant,
}

/// What tells the sessions of a vendor's daemon apart, where the process does not.
#[derive(Clone, Copy)]
enum Clue<'a> {
    Session(&'a str),
    Path(&'a Path),
    None,
}

impl Fs {
    /// The agent and process behind a thread. A vendor's CLI becomes an agent when it is first met.
    pub fn caller(&mut self, thread: Thread) -> Caller {
        self.identify(thread, Clue::None)
    }

    /// The same, for a request about `path`.
    pub(super) fn caller_at(&mut self, thread: Thread, path: &Path) -> Caller {
        self.identify(thread, Clue::Path(path))
    }

    pub fn caller_in_session(&mut self, thread: Thread, session: Option<&str>) -> Caller {
        self.identify(thread, session.map_or(Clue::None, Clue::Session))
    }

    fn identify(&mut self, thread: Thread, clue: Clue) -> Caller {
        let roster = self.workspace.roster();
        let caller = match self.identity.identify(thread, &|process| roster.launched_by(process)) {
            Some(origin) => self.caller_from(origin, clue),
            None => self.nameless_caller(thread, clue),
        };
        if let Err(error) = self.workspace.note_activity(caller.agent) {
            tracing::warn!("an agent's presence is not stored: {error}");
        }
        self.last_caller = Some((thread, caller));
        caller
    }

    fn caller_from(&mut self, origin: Origin, clue: Clue) -> Caller {
        let Origin { process, role, owner, checkout, shared } = origin;
        let agent = self.doors.seated().unwrap_or_else(|| {
            let agent = match owner {
                Owner::Agent(agent) => agent,
                Owner::Newcomer { cli, command } => self.welcome(cli, &command),
                Owner::User => AgentId::USER,
            };
            shared.and_then(|shared| self.session_agent(&shared, process, agent, clue)).unwrap_or(agent)
        });
        if let Some(checkout) = checkout {
            self.workspace.note_checkout(process, checkout);
        }
        if role == Role::Git {
            self.workspace.note_git(process);
        }
        Caller { agent, process, role }
    }

    fn nameless_caller(&self, thread: Thread, clue: Clue) -> Caller {
        let seated = self.doors.seated();
        let caller = Caller::nameless(seated.unwrap_or(AgentId::USER));
        if let (Some(restore), Clue::Path(path)) = (self.restores.get(&caller.agent), clue)
            && restore.paths.contains(path)
            && restore.since.elapsed() < LONGEST_RESTORE
        {
            return Caller { process: restore.process, role: Role::Restorer, ..caller };
        }
        if seated.is_some() && thread == Thread(0) {
            Caller { role: Role::Unknown, ..caller }
        } else {
            caller
        }
    }

    pub fn expect_restore(&mut self, agent: AgentId, paths: Vec<PathBuf>) {
        let process = ProcessId { pid: 0, started: self.workspace.now().0.cast_unsigned() >> 24 };
        self.restores
            .insert(agent, Restore { paths: paths.into_iter().collect(), process, since: Instant::now() });
    }

    /// The first session is the daemon's own agent, and each further one a new agent.
    fn session_agent(
        &mut self,
        shared: &Shared,
        process: ProcessId,
        of_daemon: AgentId,
        clue: Clue,
    ) -> Option<AgentId> {
        let daemon = shared.daemon;
        if let Clue::Session(id) = clue {
            self.named_sessions.insert(process, id.into());
        }
        let id = match (clue, self.named_sessions.get(&process).or(shared.session.as_ref())) {
            (_, Some(id)) => id.clone(),
            (Clue::Path(path), None) => return self.workspace.history().session_at_work(daemon, Some(path)),
            (_, None) => return self.workspace.history().session_at_work(daemon, None),
        };
        let hold = Hold::Session { daemon, id };
        let roster = self.workspace.roster();
        if let Some(agent) = roster.held_by(&hold) {
            return Some(agent);
        }
        let is_first = roster.sessions_of(daemon).next().is_none() && of_daemon != AgentId::USER;
        let name = if is_first { roster.name(of_daemon)? } else { roster.free_name(&shared.command) };
        self.workspace
            .hold_agent(&name, hold)
            .inspect_err(|error| tracing::error!("{name} cannot join: {error}"))
            .ok()
    }

    pub fn is_of_model(&self, process: ProcessId) -> bool {
        self.identity.is_of_model(process)
    }

    /// Makes a CLI an agent, who has been here since the CLI started.
    fn welcome(&mut self, cli: ProcessId, command: &AgentName) -> AgentId {
        let name = self.workspace.roster().free_name(command);
        self.launch(&name, cli, cli.age()).unwrap_or_else(|error| {
            tracing::error!("{name} cannot join: {error}");
            AgentId::USER
        })
    }

    /// Makes `process`, and all that it starts, the agent `name`, who has been here for `age`.
    pub fn launch(&mut self, name: &AgentName, process: ProcessId, age: Duration) -> Result<AgentId> {
        let since = self.workspace.now().minus(age);
        let agent = self.workspace.launch(name, process, since)?;
        self.identity.forget();
        Ok(agent)
    }

    /// A process no longer stands for an agent. Its last saves are recorded before it leaves.
    pub fn end_launch(&mut self, process: ProcessId) -> Result<()> {
        self.identity.forget();
        self.with_workspace(|workspace| workspace.end_launch(process))
    }

    /// The processes that stand for agents.
    pub fn launches(&self) -> Vec<ProcessId> {
        self.workspace.roster().processes()
    }

    /// A lock is its taker's, and outlives that in whoever has inherited the open file.
    pub fn files_locked_by(&self, agent: AgentId, pids: &[u32]) -> Vec<PathBuf> {
        let theirs = self.locks.all().filter(|(_, lock)| {
            pids.contains(&lock.pid) || self.opener(lock.handle).is_some_and(|opener| opener.agent == agent)
        });
        BTreeSet::from_iter(theirs.filter_map(|(file, _)| self.nodes.path(file).ok())).into_iter().collect()
    }

    /// The first that is the thread's own. The thread is looked up only if there is any.
    pub(super) fn own_among<T>(&mut self, owned: Vec<(T, Caller)>, thread: Thread) -> Option<T> {
        if owned.is_empty() {
            return None;
        }
        let caller = self.caller(thread);
        owned.into_iter().find(|&(_, owner)| self.shares_drafts(owner, caller)).map(|(item, _)| item)
    }

    /// One agent has an ordinary disk, but the commands of two subagents are as far apart as two agents'.
    pub(super) fn shares_drafts(&self, one: Caller, other: Caller) -> bool {
        let is_kin = || {
            one.process == other.process
                || self.identity.descends_from(one.process, other.process)
                || self.identity.descends_from(other.process, one.process)
        };
        one.agent == other.agent && (!self.workspace.history().has_parallel_calls(one.agent) || is_kin())
    }
}
