//! Runs a task's commands.

use std::path::Path;

use super::task::Commands;
use crate::failure::{Failure, Result};
use crate::system::deadline::{Ending, Outcome, Progress, Timed};
use crate::system::interrupt;

pub struct Shell<'a> {
    pub commands: &'a Commands,
    pub project: &'a Path,
}

impl Shell<'_> {
    /// `on_line` gets each line of the standard output. Only the hidden tests are told their `folder`.
    pub fn run(&self, script: &str, folder: Option<&Path>, mut on_line: impl FnMut(&str)) -> Result<Outcome> {
        let mut timed = Timed::new("sh", self.commands.limit.duration())?;
        timed.command().args(["-c", script]).current_dir(self.project).env("PWD", self.project);
        timed.command().envs(folder.map(|folder| ("HIDDEN", folder)));
        let outcome = timed.watch(|progress| {
            if let Progress::Stdout(line) = progress {
                on_line(line);
            }
            interrupt::flow()
        })?;
        interrupt::check().map(|()| outcome)
    }

    /// Sets the starter up. That cannot fail through any agent's fault.
    pub fn set_up_starter(&self) -> Result<()> {
        let Some(script) = &self.commands.setup else { return Ok(()) };
        let Outcome { ending, stderr, .. } = self.run(script, None, |_| {})?;
        let how = match ending {
            Ending::Exited(0) => return Ok(()),
            Ending::Exited(code) => format!("exited with {code}"),
            Ending::TimedOut | Ending::Stopped => format!("took over {}", self.commands.limit),
        };
        let said: String =
            stderr.split_whitespace().collect::<Vec<_>>().join(" ").chars().take(400).collect();
        Err(Failure::new(
            format!("on the starter, the task's setup `{script}` {how}: {said}"),
            "Check that its tools are installed, and that the network is up.",
        ))
    }
}
