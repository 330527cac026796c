//! Plans the runs of an experiment, and picks up where an earlier start left off.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::Serialize;

use super::conceal::Veil;
use super::folder::{self, Run, Skipped};
use super::manifest::{Condition, Manifest, Status};
use super::mode::Mode;
use super::runner;
use super::stored::Version;
use super::task::{COPY_IN_RUN, Task, holds_task};
use super::team::Team;
use crate::failure::{Failure, Result};
use crate::system::budget::Budget;

/// Every task is run by every team in every mode.
pub struct Design {
    pub tasks: Vec<Task>,
    pub teams: Vec<Team>,
    pub modes: Vec<Mode>,
    pub repeat: u32,
    /// In place of each task's own.
    pub budget: Option<Budget>,
    pub seed: u32,
}

#[derive(Serialize)]
pub struct Planned {
    #[serde(flatten)]
    condition: Condition,
    repetition: u32,
    #[serde(skip)]
    task: usize,
    seed: u32,
}

pub struct Study {
    tasks: Vec<Task>,
    out: PathBuf,
    versions: BTreeMap<&'static str, String>,
    veil: Veil,
    pub to_do: Vec<Planned>,
    /// Those of the design that an earlier start has finished.
    pub done: Vec<Run>,
    pub skipped: Vec<Skipped>,
    _lock: File,
}

impl fmt::Display for Planned {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Condition { task, team, budget, mode, .. } = &self.condition;
        write!(
            f,
            "{task} by {team} in {}, repetition {}, {budget} for each",
            mode.row().name,
            self.repetition
        )
    }
}

impl Design {
    /// Each repetition is shuffled by itself, so that a study cut short is still balanced.
    fn runs(&self) -> Result<Vec<Planned>> {
        let mut conditions = BTreeMap::new();
        for (index, task) in self.tasks.iter().enumerate() {
            let task_digest = task.digest()?;
            let budget = self.budget.unwrap_or(task.budget);
            for (team, &mode) in
                self.teams.iter().flat_map(|team| self.modes.iter().map(move |mode| (team, mode)))
            {
                conditions.insert(
                    Condition { task: task.name.clone(), task_digest, team: team.clone(), budget, mode },
                    index,
                );
            }
        }
        let mut random = fastrand::Rng::with_seed(self.seed.into());
        let mut runs = Vec::new();
        let mut block: Vec<_> = conditions.into_iter().collect();
        for repetition in 1..=self.repeat {
            random.shuffle(&mut block);
            let plan = |(condition, task)| Planned { condition, repetition, task, seed: random.u32(..) };
            runs.extend(block.iter().cloned().map(plan));
        }
        Ok(runs)
    }
}

impl Study {
    /// Finds every fault that can be found without spending anything.
    pub fn plan(design: Design, out: &Path) -> Result<Self> {
        let mut to_do = design.runs()?;
        let clis =
            design.teams.iter().flat_map(Team::agents).filter_map(|agent| Some(agent.vendor()?.name()));
        let version = |name| Ok((name, crate::vendors::named(name)?.version()?));
        let versions = clis.collect::<BTreeSet<_>>().into_iter().map(version).collect::<Result<_>>()?;
        let _lock = lock(out)?;
        let (earlier, skipped) = Run::find(&[out.into()])?;
        let mut done = Vec::new();
        for mut run in earlier {
            let Manifest { condition, repetition, status, .. } = &mut run.manifest;
            let planned = to_do
                .iter()
                .position(|planned| (&planned.condition, planned.repetition) == (condition, *repetition));
            match (&*status, planned) {
                (Status::Finished, Some(index)) => {
                    to_do.remove(index);
                    done.push(run);
                }
                // Its runner would hold the lock if it were alive.
                (Status::Running, _) => {
                    *status = Status::HarnessError {
                        message: "the runner was killed, or the machine stopped".into(),
                    };
                    run.save()?;
                }
                _ => {}
            }
        }
        let veil = Veil::new()?.and(design.tasks.iter().flat_map(|task| task.secrets.clone()));
        Ok(Self { tasks: design.tasks, out: out.into(), versions, veil, to_do, done, skipped, _lock })
    }

    pub fn conceals(&self) -> bool {
        self.veil.works()
    }

    /// How often a vendor's CLI will be started.
    pub fn paid_turns(&self) -> Result<usize> {
        let paid = |planned: &Planned| {
            let turns = runner::turns(&planned.condition, &self.tasks[planned.task])?;
            Ok(turns.iter().filter(|turn| turn.agent.vendor().is_some()).count())
        };
        self.to_do.iter().map(paid).sum()
    }

    pub fn carry_out(&self, planned: &Planned) -> Result<Run> {
        let task = &self.tasks[planned.task];
        let condition = planned.condition.clone();
        let mut turns = runner::turns(&condition, task)?;
        for turn in &mut turns {
            turn.cli_version = turn.agent.vendor().map(|vendor| self.versions[vendor.name()].clone());
        }
        let folder = self.new_folder(&condition)?;
        let manifest = Manifest {
            version: Version,
            agentroom: env!("CARGO_PKG_VERSION").into(),
            scripted: condition.team.is_scripted(),
            condition,
            repetition: planned.repetition,
            seed: planned.seed,
            concealed: self.conceals(),
            started: Timestamp::now(),
            status: Status::Running,
            turns,
            left_out: Vec::new(),
        };
        let mut run = Run { folder, manifest };
        run.save()?;
        task.save(&run.folder.join(COPY_IN_RUN))?;
        runner::carry_out(&mut run, task, &self.veil.and(folder::all_in(&self.out)?))?;
        Ok(run)
    }

    /// Numbered in the order in which they ran.
    fn new_folder(&self, Condition { task, team, mode, .. }: &Condition) -> Result<PathBuf> {
        let number = |entry: fs::DirEntry| entry.file_name().to_str()?.split_once('-')?.0.parse::<u32>().ok();
        let next = u64::from(fs::read_dir(&self.out)?.flatten().filter_map(number).max().unwrap_or(0)) + 1;
        let label = if team.is_scripted() { "-scripted" } else { "" };
        Ok(self.out.join(format!("{next:04}-{task}-{}{label}", mode.row().name)))
    }
}

/// Two runners in one folder would pay for the same runs twice.
fn lock(out: &Path) -> Result<File> {
    if holds_task(out) {
        return Err(Failure::new(
            format!("{} is the folder of one run", out.display()),
            "Pass the folder above it.",
        ));
    }
    let folder = fs::create_dir_all(out)
        .and_then(|()| File::open(out))
        .map_err(|error| Failure::cannot_write(out, error))?;
    match folder.try_lock() {
        Err(TryLockError::WouldBlock) => Err(Failure::new(
            format!("another experiment is running in {}", out.display()),
            "Wait for it, or pass another --out.",
        )),
        // Some network filesystems have no locks.
        Ok(()) | Err(TryLockError::Error(_)) => Ok(folder),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn order(seed: u32) -> Vec<Mode> {
        let tasks = vec![Task::find("01-todo-list".as_ref()).unwrap()];
        let teams = vec!["scripted".parse().unwrap()];
        let modes = Mode::all().chain([Mode::ROOM]).collect();
        let runs = Design { tasks, teams, modes, repeat: 2, budget: None, seed }.runs().unwrap();
        runs.iter().map(|planned| planned.condition.mode).collect()
    }

    #[test]
    fn each_repetition_has_every_mode_once_in_an_order_that_the_seed_decides() {
        let mut modes = order(1);
        assert!(modes == order(1) && modes != order(2) && modes[..7] != modes[7..]);
        modes.chunks_mut(7).for_each(<[Mode]>::sort);
        assert_eq!(modes, Mode::all().chain(Mode::all()).collect::<Vec<_>>());
    }
}
