use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::Output;
use super::score::{open_or_warn, print_scores, warn_of};
use crate::experiment::score::Scores;
use crate::experiment::{self, Check, Design, Mode, Status, Study, Task, Team};
use crate::failure::{Failure, Result};
use crate::system::budget::Budget;
use crate::system::interrupt;
use crate::text::{counted, printable};

/// Have teams of agents work on tasks, and score the results
///
/// Every task is run by every team in every mode, in a shuffled order. Runs that are finished in the
/// output folder are not made again. `run` may be left out before these options.
#[derive(Args)]
pub struct Run {
    /// A task file, or a bundled task such as tasks/30-fintech-ledger.json; may be repeated
    #[arg(long, required = true, num_args = 1.., value_name = "FILE")]
    task: Vec<PathBuf>,
    /// A team, such as claude-sonnet,codex:MODEL or scripted,scripted; may be repeated
    #[arg(long, required_unless_present = "check", value_name = "AGENT,...")]
    agents: Vec<Team>,
    /// How the teams work
    #[arg(long, value_delimiter = ',', ignore_case = true, default_value = "concurrent", value_parser = modes())]
    mode: Vec<Modes>,
    /// The folder for the runs
    #[arg(long, default_value = "runs", value_name = "DIR")]
    out: PathBuf,
    /// How many runs to have of each task, team and mode
    #[arg(long, default_value_t = 1, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=1000))]
    repeat: u32,
    /// The time for each agent of a team; every mode gets the team's total [default: the task's]
    #[arg(long, value_name = "DURATION")]
    budget: Option<Budget>,
    /// Decides the order of the runs and the timing of scripted agents [default: random]
    #[arg(long, value_name = "N")]
    seed: Option<u32>,
    /// List the runs, and make none
    #[arg(long)]
    dry_run: bool,
    /// Start no agent: check that each task's reference passes all hidden tests, and its starter none
    #[arg(long, conflicts_with_all = ["agents", "dry_run"])]
    check: bool,
    #[command(flatten)]
    output: Output,
}

/// What one word stands for.
type Modes = Vec<Mode>;

fn modes() -> impl TypedValueParser<Value = Modes> {
    PossibleValuesParser::new(Mode::all().map(|mode| mode.row().name).chain(["all"]))
        .map(|name| Mode::named(&name).map_or_else(|| Mode::all().collect(), |mode| vec![mode]))
}

/// Puts `run` into a command line that begins with one of its options.
pub fn implied(mut arguments: Vec<OsString>) -> Vec<OsString> {
    let first = arguments.get(1).and_then(|word| word.to_str()?.strip_prefix("--")?.split('=').next());
    let is_ours = |name| {
        Run::augment_args(clap::Command::new("run")).get_arguments().any(|ours| ours.get_long() == Some(name))
    };
    if first.is_some_and(|name| name != "json" && is_ours(name)) {
        arguments.insert(1, "run".into());
    }
    arguments
}

impl Run {
    pub fn run(self) -> Result<ExitCode> {
        let tasks = self.task.iter().map(|path| Task::find(path)).collect::<Result<Vec<_>>>()?;
        if self.check {
            return check(&tasks, &self.output);
        }
        let teams = self.agents;
        let modes = self.mode.concat();
        let seed = self.seed.unwrap_or_else(|| fastrand::u32(..));
        let study = Study::plan(
            Design { tasks, teams, modes, repeat: self.repeat, budget: self.budget, seed },
            &self.out,
        )?;
        interrupt::catch()?;
        study.skipped.iter().for_each(warn_of);
        let runs = counted(study.to_do.len(), "run");
        let paid = counted(study.paid_turns()?, "paid agent run");
        eprintln!(
            "To do: {runs} with {paid}, in the order of seed {seed}. Finished before: {}.",
            study.done.len()
        );
        if !study.conceals() {
            eprintln!(
                "This system allows no mount namespace, so agents could open the task's folders and earlier runs."
            );
        }
        if self.dry_run {
            study
                .to_do
                .iter()
                .try_for_each(|planned| self.output.print(planned, printable(&planned.to_string())))?;
            return Ok(ExitCode::SUCCESS);
        }
        for run in study.done.iter().filter(|run| !matches!(Scores::read(run), Ok(Some(_)))) {
            score(run, &self.output)?;
        }
        for (number, planned) in (1..).zip(&study.to_do) {
            interrupt::check()?;
            eprintln!("[{number}/{}] {}", study.to_do.len(), printable(&planned.to_string()));
            let run = study.carry_out(planned)?;
            interrupt::check()?;
            if run.manifest.status != Status::Finished {
                let cause = format!("{} does not count: {}", run.folder.display(), run.manifest.status);
                return Err(Failure::new(cause, "The same command makes it again, and goes on from there."));
            }
            score(&run, &self.output)?;
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn score(run: &experiment::Run, output: &Output) -> Result<()> {
    let Some((submission, judgements)) = open_or_warn(run) else { return Ok(()) };
    print_scores(run, &submission.score()?, &judgements, output)
}

fn check(tasks: &[Task], output: &Output) -> Result<ExitCode> {
    interrupt::catch()?;
    let mut are_sound = true;
    for task in tasks {
        let check = Check::of(task)?;
        are_sound &= check.faults.is_empty();
        output.show(&check)?;
    }
    Ok(if are_sound { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
