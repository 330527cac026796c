use std::path::PathBuf;

use serde_json::json;

use super::Output;
use crate::experiment::score::{Judgements, Panel, Scores, Submission};
use crate::experiment::{Run, Skipped, Team};
use crate::failure::Result;
use crate::system::interrupt;
use crate::text::{counted, printable};

/// Score the runs of an experiment, and have models judge them
///
/// Scores that a run has are kept. Scoring runs the agents' code, as you.
#[derive(clap::Args)]
pub struct Score {
    /// Folders of runs, or single runs
    #[arg(default_value = "runs")]
    runs: Vec<PathBuf>,
    /// A panel of judges, such as claude-opus,codex,gemini-pro. Each is asked where it has no score yet
    #[arg(long, value_name = "AGENT,...")]
    judge: Vec<Team>,
    /// Build, test and measure anew
    #[arg(long)]
    again: bool,
    #[command(flatten)]
    output: Output,
}

impl Score {
    pub fn run(self) -> Result<()> {
        let (runs, skipped) = Run::finished(&self.runs)?;
        skipped.iter().for_each(warn_of);
        let panel =
            Panel::new(&self.judge.iter().flat_map(Team::agents).cloned().collect::<Vec<_>>(), &runs)?;
        interrupt::catch()?;
        if !self.judge.is_empty() {
            let pending =
                runs.iter().filter_map(|run| Judgements::read(run).ok()).map(|given| panel.pending(&given));
            eprintln!("To do: {}.", counted(pending.sum(), "paid judge run"));
        }
        for run in &runs {
            interrupt::check()?;
            let Some((submission, mut judgements)) = open_or_warn(run) else { continue };
            let kept = if self.again { None } else { Scores::read(run).ok().flatten() };
            let scores = kept.map_or_else(|| submission.score(), Ok)?;
            panel.complete(&mut judgements, &submission)?;
            print_scores(run, &scores, &judgements, &self.output)?;
        }
        Ok(())
    }
}

pub fn open_or_warn(run: &Run) -> Option<(Submission<'_>, Judgements)> {
    let opened = Submission::open(run).and_then(|submission| Ok((submission, Judgements::read(run)?)));
    opened.inspect_err(|failure| warn_of(&Skipped::damaged(run.folder.clone(), failure))).ok()
}

pub fn warn_of(Skipped { folder, reason }: &Skipped) {
    eprintln!("{}", printable(&format!("Skipped {}: {reason}.", folder.display())));
}

pub fn print_scores(run: &Run, scores: &Scores, judgements: &Judgements, output: &Output) -> Result<()> {
    let folder = run.folder.to_string_lossy();
    let data = json!({"run": folder, "scores": scores, "model_labelled": judgements.scores()});
    output.print(&data, printable(&format!("{folder}: {scores}{judgements}")))
}
