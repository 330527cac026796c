//! Whoever decides which git commands may change the mount.

use std::path::PathBuf;

use super::command_line::CommandLine;
use super::process::ProcessId;
use super::program::Program;
use crate::agent::AgentName;
use crate::platform;

/// Between a git and a command of its hook lie a shell and a tool or two.
const DEEPEST_HOOK: usize = 12;

/// Decides on the git commands of agents.
pub trait GitGuard: Send + Sync {
    /// Whether anybody is guarded. Like `watches`, it must neither wait nor use the mount.
    fn is_on(&self) -> bool;

    /// Whether such a command of this agent needs a verdict.
    fn watches(&self, agent: &AgentName, line: &CommandLine) -> bool;

    /// The verdict. The git waits for it, and this may use the mount.
    fn allows(&self, call: GitCall) -> bool;
}

/// A git that has yet to change anything.
#[derive(Clone, Debug)]
pub struct GitCall {
    /// For whom it works.
    pub agent: AgentName,
    /// Its process.
    pub pid: u32,
    /// What it was asked.
    pub line: CommandLine,
    /// Its working directory, to which `-C` has led already.
    pub folder: PathBuf,
    /// It was started by a hook of `git commit`.
    pub is_in_commit: bool,
}

impl GitCall {
    /// `None` if the process is gone.
    pub(crate) fn of(agent: AgentName, process: ProcessId, line: CommandLine) -> Option<Self> {
        let parent = platform::task(platform::task(process.pid)?.parent);
        let mut ancestors =
            std::iter::successors(parent, |task| platform::task(task.parent)).take(DEEPEST_HOOK);
        let is_in_commit = ancestors.any(|task| {
            let arguments = platform::arguments(task.pid);
            Program::of(&arguments, &[]) == Program::Git && CommandLine::parse(&arguments).command == "commit"
        });
        let folder = platform::working_directory(process.pid)?;
        Some(Self { agent, pid: process.pid, line, folder, is_in_commit })
    }
}
