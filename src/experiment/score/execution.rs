//! Builds a tree in a fresh folder, and runs the hidden tests and its own.

use std::fmt;
use std::num::NonZeroU32;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::tap::Tally;
use crate::experiment::shell::Shell;
use crate::experiment::stored;
use crate::experiment::task::{Commands, Task};
use crate::experiment::tree::Tree;
use crate::failure::Result;
use crate::system::deadline::{Ending, Outcome};
use crate::system::scratch::scratch;

#[derive(Serialize, Deserialize)]
pub struct Execution {
    pub hidden_passed: u32,
    /// As the task states it, so that tests which never ran have failed.
    pub hidden_total: NonZeroU32,
    /// How many results the hidden tests printed.
    pub hidden_reported: u32,
    /// Whether the setup and the build succeed. `None` if the task has neither.
    pub builds: Option<bool>,
    /// `None` if the task has no command for them.
    pub own_tests_succeed: Option<bool>,
    /// `None` if their output has no count.
    pub own_tests_passed: Option<u32>,
}

impl Execution {
    /// The output of each command goes to a file in `logs`.
    pub(in crate::experiment) fn of(task: &Task, tree: &Tree, logs: &Path) -> Result<Self> {
        let Commands { setup, build, test, hidden, .. } = &task.commands;
        let sandbox = scratch()?;
        let [project, tests, control] =
            ["project", "hidden", "starter"].map(|name| sandbox.path().join(name));
        tree.write(&project)?;
        let step =
            |name: &str, script: Option<&String>, folder: Option<&Path>, on_line: &mut dyn FnMut(&str)| {
                let Some(script) = script else { return Ok(None) };
                // An earlier step ran the agents' code, which may have removed the folder.
                Tree::default().write(&project)?;
                let Outcome { ending, stdout, stderr, .. } =
                    Shell { commands: &task.commands, project: &project }.run(script, folder, on_line)?;
                let log = format!("$ {script}\n{stdout}{stderr}[{}]\n", serde_json::to_string(&ending)?);
                stored::write_bytes(&logs.join(format!("{name}.txt")), log)?;
                Result::<_>::Ok(Some(ending == Ending::Exited(0)))
            };

        let is_set_up = step("setup", setup.as_ref(), None, &mut |_| {})?;
        if is_set_up == Some(false) {
            // If the starter fails too, the cause is this machine's, and there is no score.
            task.starter.write(&control)?;
            Shell { commands: &task.commands, project: &control }.set_up_starter()?;
        }
        let is_built = step("build", build.as_ref(), None, &mut |_| {})?;
        let mut ours = Tally::default();
        let mut theirs = Tally::default();
        task.hidden.write(&tests)?;
        step("hidden", Some(hidden), Some(&tests), &mut |line| ours.read(line))?;
        let own_tests_succeed =
            step("test", test.as_ref(), None, &mut |line| theirs.read_with_summary(line))?;
        let hidden_reported = ours.passed.saturating_add(ours.others);
        Ok(Self {
            hidden_passed: ours.passed,
            hidden_total: NonZeroU32::new(hidden_reported).unwrap_or(NonZeroU32::MIN).max(task.hidden_tests),
            hidden_reported,
            builds: is_set_up.into_iter().chain(is_built).min(),
            own_tests_succeed,
            own_tests_passed: if theirs == Tally::default() { None } else { Some(theirs.passed) },
        })
    }

    pub fn pass_rate(&self) -> f64 {
        f64::from(self.hidden_passed) / f64::from(self.hidden_total.get())
    }

    pub fn is_solved(&self) -> bool {
        self.hidden_passed == self.hidden_total.get()
    }
}

impl fmt::Display for Execution {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} of {} hidden tests", self.hidden_passed, self.hidden_total)
    }
}
