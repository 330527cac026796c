//! Which agent a request comes from, and the launches that decide it.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::Duration;

use super::Fs;
use crate::agent::{AgentId, AgentName};
use crate::error::Result;
use crate::identity::{Caller, Owner, ProcessId, Role, Thread};

impl Fs {
    /// The agent and process behind a thread. A vendor's CLI becomes an agent when it is first met.
    pub fn caller(&mut self, thread: Thread) -> Caller {
        let roster = self.workspace.roster();
        let Some(origin) = self.identity.identify(thread, &|process| roster.launched_by(process)) else {
            return Caller::nameless(AgentId::USER);
        };
        let agent = match origin.owner {
            Owner::Agent(agent) => agent,
            Owner::Newcomer { cli, command } => self.welcome(cli, &command),
            Owner::User => AgentId::USER,
        };
        if let Err(error) = self.workspace.note_activity(agent) {
            tracing::warn!("an agent's presence is not stored: {error}");
        }
        if let Some(checkout) = origin.checkout {
            self.workspace.note_checkout(origin.process, checkout);
        }
        let caller = Caller { agent, process: origin.process, role: origin.role };
        if caller.role == Role::Git {
            self.workspace.note_git(caller.process);
        }
        self.last_caller = Some((thread, caller));
        caller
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

    /// The first that belongs to the thread's agent, who is looked up only if there is any.
    pub(super) fn own_among<T>(&mut self, owned: Vec<(T, AgentId)>, thread: Thread) -> Option<T> {
        if owned.is_empty() {
            return None;
        }
        let agent = self.caller(thread).agent;
        owned.into_iter().find(|(_, owner)| *owner == agent).map(|(item, _)| item)
    }
}
