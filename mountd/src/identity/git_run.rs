//! The git command that somebody typed, behind a git process that it has started.

use std::ffi::OsString;

use super::command_line::CommandLine;
use super::process::ProcessId;
use super::program::Program;
use crate::platform;

/// `git pull` starts `git rebase`, which starts `git stash`, which starts `git reset`.
const DEEPEST: usize = 8;
/// These make an edit that their caller has spelt out. All others put a stored state in its place.
const EDITING: [&str; 3] = ["apply", "rm", "mv"];

#[derive(Clone, Debug)]
pub struct GitRun {
    /// The outermost git.
    pub process: ProcessId,
    /// Such as `git reset --hard`.
    pub line: String,
    pub is_edit: bool,
}

impl GitRun {
    /// `None` if the process is gone, or is no git.
    pub fn behind(process: ProcessId) -> Option<Self> {
        let first = platform::task(process.pid).filter(|task| task.id() == process);
        let ancestry = std::iter::successors(first, |task| platform::task(task.parent)).take(DEEPEST);
        let commands = ancestry.map(|task| (task.id(), platform::arguments(task.pid)));
        let gits = commands.take_while(|(_, arguments)| Program::of(arguments, &[]) == Program::Git);
        gits.last().map(|(process, arguments)| Self::new(process, &arguments))
    }

    fn new(process: ProcessId, arguments: &[OsString]) -> Self {
        let line = CommandLine::parse(arguments);
        Self { process, line: line.as_git(), is_edit: EDITING.contains(&line.command.as_str()) }
    }
}
