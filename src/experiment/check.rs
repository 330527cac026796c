//! Whether a task's hidden tests tell its reference from its starter.

use std::fmt;

use serde::Serialize;

use super::score::Execution;
use super::stored;
use super::task::Task;
use crate::failure::Result;
use crate::system::scratch::scratch;
use crate::text::printable;

#[derive(Serialize)]
pub struct Check {
    task: String,
    reference: Execution,
    starter: Execution,
    pub faults: Vec<Fault>,
}

#[derive(Serialize)]
pub struct Fault {
    cause: String,
    /// Of the command that shows it.
    output: String,
}

impl Check {
    pub fn of(task: &Task) -> Result<Self> {
        let logs = scratch()?;
        let reference = Execution::of(task, &task.solution, &logs.path().join("reference"))?;
        let starter = Execution::of(task, &task.starter, &logs.path().join("starter"))?;
        let miscount =
            format!("`hidden_tests` is {}, but {} ran", task.hidden_tests, reference.hidden_reported);
        let rules = [
            (reference.builds == Some(false), "the reference does not build", "reference/build.txt"),
            (reference.hidden_reported != task.hidden_tests.get(), &miscount, "reference/hidden.txt"),
            (
                reference.hidden_passed < reference.hidden_reported,
                "the reference fails hidden tests",
                "reference/hidden.txt",
            ),
            (
                reference.own_tests_succeed == Some(false),
                "the reference fails its own tests",
                "reference/test.txt",
            ),
            (starter.hidden_passed > 0, "the starter passes hidden tests", "starter/hidden.txt"),
        ];
        let fault = |(_, cause, log): (bool, &str, &str)| Fault {
            cause: cause.into(),
            output: stored::read_text(&logs.path().join(log)).unwrap_or_default(),
        };
        let faults = rules.into_iter().filter(|&(is_broken, ..)| is_broken).map(fault).collect();
        Ok(Self { task: task.name.clone(), reference, starter, faults })
    }
}

impl fmt::Display for Check {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { task, reference, starter, faults } = self;
        write!(
            f,
            "{}: the reference passes {reference}, the starter {}",
            printable(task),
            starter.hidden_passed
        )?;
        for Fault { cause, output } in faults {
            write!(f, "\nFault: {cause}.")?;
            output.lines().try_for_each(|line| write!(f, "\n    {}", printable(line)))?;
        }
        Ok(())
    }
}
