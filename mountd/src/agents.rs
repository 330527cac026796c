//! Who is asking, and what hooks tell of an agent's conversations. No stable part of this crate.

use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::agent::AgentName;
use crate::error::{Error, Result};
use crate::filesystem::Filesystem;
use crate::history::Mind;
use crate::identity::{ProcessId, Thread};
use crate::knowledge::{Conversation, ToolStep, ToolUse};
use crate::platform;

#[doc(hidden)]
impl Filesystem {
    /// Like [`take_steps`](Self::take_steps). Returns whose call it is.
    pub fn take_steps_of(
        &self,
        agent: &AgentName,
        tool_use: &ToolUse,
        steps: &[ToolStep<impl AsRef<Path>>],
    ) -> Result<Conversation> {
        let agent = self.id_of(agent)?;
        self.with(|workspace| workspace.take_steps(agent, tool_use, steps))
    }

    /// The conversation that is calling a tool of the room.
    pub fn consulting(&self, agent: &AgentName) -> Result<Conversation> {
        let agent = self.id_of(agent)?;
        Ok(self.with(|workspace| workspace.history().consulting(agent)))
    }

    /// Like [`is_working_on`](Self::is_working_on), for any of its conversations.
    pub fn is_working_on_in(
        &self,
        agent: &AgentName,
        conversation: &Conversation,
        path: &Path,
        within: Duration,
    ) -> Result<bool> {
        let mind = Mind { agent: self.id_of(agent)?, conversation: conversation.clone() };
        self.with(|workspace| workspace.history().is_working_on(path, &mind, within))
    }

    /// Like [`agent_of`](Self::agent_of), for a hook that names its session.
    pub fn agent_in_session(&self, pid: u32, session: Option<&str>) -> Result<AgentName> {
        let agent = self.fs().caller_in_session(Thread(pid), session).agent;
        let name = self.with(|workspace| workspace.roster().name(agent));
        name.ok_or_else(|| Error::History("an agent has no name".into()))
    }

    /// Whether a model's CLI has started this process, or runs as its agent. True for one that is out of sight.
    pub fn is_of_model(&self, pid: u32) -> bool {
        let Some(process) = ProcessId::of(pid) else { return true };
        let agent = self.fs().caller(Thread(pid)).agent;
        // A process that has detached itself is no longer below the CLI, but still below its `exec`.
        let launches = self.with(|workspace| workspace.roster().processes_of(agent));
        let kin =
            launches.iter().flat_map(|launch| platform::descendants(launch.pid)).filter_map(ProcessId::of);
        let kin: Vec<ProcessId> = kin.chain([process]).collect();
        kin.into_iter().any(|process| self.fs().is_of_model(process))
    }

    /// Whether any process is known to be the agent's.
    pub fn has_processes(&self, agent: &AgentName) -> Result<bool> {
        let agent = self.id_of(agent)?;
        Ok(!self.with(|workspace| workspace.roster().processes_of(agent)).is_empty())
    }

    /// What the agent is about to do to these paths is a `restore`, even if the kernel names no process.
    /// This replaces what it has said before.
    pub fn expect_restore(&self, agent: &AgentName, paths: Vec<PathBuf>) -> Result<()> {
        let agent = self.id_of(agent)?;
        self.fs().expect_restore(agent, paths);
        Ok(())
    }
}
