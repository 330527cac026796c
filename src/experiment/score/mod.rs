//! The one definition of each measure of a run.

mod class;
mod execution;
mod judge;
mod structure;
mod tap;
mod teamwork;

use std::fmt;
use std::path::Path;

use serde::{Deserialize, Serialize};

pub use self::class::Class;
pub use self::execution::Execution;
pub use self::judge::{Judgements, Panel};
use self::structure::Structure;
pub use self::teamwork::Teamwork;
use super::folder::{Run, TREE};
use super::lines::Comparison;
use super::mode::Workspace;
use super::stored::{self, Version};
use super::task::Task;
use super::tree::{Difference, Tree};
use crate::failure::Result;

const SCORES: &str = "scores.json";
const LOCK_FILES: [&str; 3] = [".lock", "-lock.json", "-lock.yaml"];

/// All that costs nothing to measure.
#[derive(Serialize, Deserialize)]
pub struct Scores {
    version: Version,
    pub scripted: bool,
    #[serde(flatten)]
    pub execution: Execution,
    pub regex: Structure,
    pub syntax: Structure,
    pub lines_added: usize,
    pub class: Class,
    pub room: Option<Teamwork>,
}

/// A finished run's result, with the task that it answers.
pub struct Submission<'a> {
    run: &'a Run,
    task: Task,
    tree: Tree,
    room: Option<Teamwork>,
}

impl<'a> Submission<'a> {
    /// Fails only if the folder is damaged.
    pub fn open(run: &'a Run) -> Result<Self> {
        let task = run.task()?;
        let tree = Tree::read(&run.folder.join(TREE))?;
        let is_merged = run.manifest.condition.mode.row().workspace == Workspace::Merged;
        let room = if is_merged { Some(Teamwork::of(run, &task.starter)?) } else { None };
        Ok(Self { run, task, tree, room })
    }

    /// Measures it, and keeps the scores in the run's folder.
    pub fn score(&self) -> Result<Scores> {
        let Self { run, task, tree, room } = self;
        let execution = Execution::of(task, tree, &run.folder.join("logs"))?;
        let done = work(task, tree);
        let expected = work(task, &task.solution);
        let lines_added = lines_added(&done);
        let scores = Scores {
            version: Version,
            scripted: run.manifest.scripted,
            class: Class::of(&run.manifest, &execution, lines_added, self::lines_added(&expected)),
            execution,
            regex: Structure::by_regex(&done, &expected),
            syntax: Structure::by_syntax(&done, &expected),
            lines_added,
            room: *room,
        };
        stored::write(&run.folder.join(SCORES), &scores).map(|()| scores)
    }
}

impl Scores {
    /// `None` if the run has not been scored.
    pub fn read(run: &Run) -> Result<Option<Self>> {
        let path = run.folder.join(SCORES);
        if !path.exists() {
            return Ok(None);
        }
        stored::read(&path, "Run `agentroom score` again.").map(Some)
    }
}

impl fmt::Display for Scores {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let label = if self.scripted { " (scripted)" } else { "" };
        write!(f, "{}, {}{label}", self.execution, self.class.name())
    }
}

/// The changes to the starter that count as work on the task. Notes do not: they give the mode away.
fn work<'a>(task: &'a Task, tree: &'a Tree) -> Vec<Difference<'a>> {
    let is_aside = |path: &Path| {
        let name = path.to_string_lossy().to_lowercase();
        let is_note = name.ends_with(".md") && task.starter.get(path) == task.solution.get(path);
        is_note || LOCK_FILES.iter().any(|ending| name.ends_with(ending))
    };
    task.starter.differences(tree).filter(|change| !is_aside(change.path)).collect()
}

fn lines_added(changes: &[Difference]) -> usize {
    changes
        .iter()
        .map(|change| change.texts())
        .map(|[before, after]| Comparison::of(before, after).added())
        .sum()
}
