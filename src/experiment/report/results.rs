//! The scored runs, and the arms that they fall into.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use super::table::Row;
use crate::experiment::folder::{Run, Skipped};
use crate::experiment::manifest::{Condition, Manifest};
use crate::experiment::score::{Class, Judgements, Scores};
use crate::experiment::stats::Sample;
use crate::failure::Result;

/// A measure of quality, from 0 to 1.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
pub enum Metric {
    /// The pass rate of the hidden tests
    Hidden,
    /// The mean of the judges' scores, which are model-labelled
    Judge,
    /// The regex scorer
    Regex,
    /// The tree-sitter scorer
    Syntax,
}

pub struct Scored {
    pub(super) folder: PathBuf,
    /// With the start of its digest, if the runs have two tasks of this name.
    pub(super) task: String,
    pub(super) manifest: Manifest,
    pub(super) scores: Scores,
    pub(super) judges: BTreeMap<String, Option<f64>>,
}

/// The runs of one condition, of which there is at least one.
pub struct Arm<'a> {
    pub runs: Vec<&'a Scored>,
}

pub fn gather(places: &[PathBuf]) -> Result<(Vec<Scored>, Vec<Skipped>)> {
    let (runs, mut skipped) = Run::finished(places)?;
    let versions: Vec<_> =
        runs.iter().map(|run| &run.manifest.condition).map(|it| (it.task.clone(), it.task_digest)).collect();
    let mut scored = Vec::new();
    for run in runs {
        let found = Scores::read(&run).and_then(|scores| Ok((scores, Judgements::read(&run)?.scores())));
        let Run { folder, manifest } = run;
        match found {
            Ok((Some(scores), judges)) => {
                let Condition { task, task_digest, .. } = &manifest.condition;
                let is_ambiguous =
                    versions.iter().any(|(name, digest)| name == task && digest != task_digest);
                let task = if is_ambiguous {
                    format!("{task}@{:.8}", task_digest.to_string())
                } else {
                    task.clone()
                };
                scored.push(Scored { folder, task, manifest, scores, judges });
            }
            Ok((None, _)) => skipped
                .push(Skipped { folder, reason: "not scored yet, which `agentroom score` does".into() }),
            Err(failure) => skipped.push(Skipped::damaged(folder, &failure)),
        }
    }
    Ok((scored, skipped))
}

pub fn grouped<K: Ord, T>(items: impl IntoIterator<Item = T>, key: impl Fn(&T) -> K) -> BTreeMap<K, Vec<T>> {
    let mut groups = BTreeMap::<K, Vec<T>>::new();
    items.into_iter().for_each(|item| groups.entry(key(&item)).or_default().push(item));
    groups
}

impl Metric {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Hidden => "hidden",
            Self::Judge => "judge (model-labelled)",
            Self::Regex => "regex",
            Self::Syntax => "syntax",
        }
    }

    pub(super) fn title(self) -> &'static str {
        match self {
            Self::Hidden => "share of the hidden tests that passed",
            Self::Judge => "judges' score (model-labelled)",
            Self::Regex => "score of the regex scorer",
            Self::Syntax => "score of the syntax scorer",
        }
    }

    pub(super) fn of(self, run: &Scored) -> Option<f64> {
        match self {
            Self::Hidden => Some(run.scores.execution.pass_rate()),
            Self::Judge => run.judges.values().flatten().copied().collect::<Sample>().mean(),
            Self::Regex => run.scores.regex.score,
            Self::Syntax => run.scores.syntax.score,
        }
    }

    pub(super) fn sample(self, runs: &[&Scored]) -> Sample {
        runs.iter().filter_map(|run| self.of(run)).collect()
    }
}

impl Scored {
    pub(super) fn is_scripted(&self) -> bool {
        self.manifest.condition.team.is_scripted()
    }

    /// Runs of different settings are never pooled or compared.
    pub(super) fn setting(&self) -> Setting<'_> {
        Setting { source: if self.is_scripted() { "scripted" } else { "models" }, task: &self.task }
    }

    pub(super) fn arm_row(&self) -> Row {
        let Condition { team, budget, mode, .. } = &self.manifest.condition;
        self.setting().row().key("team", team).key("budget", budget).key("mode", mode.row().name)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Setting<'a> {
    pub source: &'static str,
    pub task: &'a str,
}

impl Setting<'_> {
    pub fn row(self) -> Row {
        Row::default().key("source", self.source).key("task", self.task)
    }
}

impl<'a> Arm<'a> {
    pub fn all(runs: &'a [Scored]) -> Vec<Self> {
        grouped(runs, |run| (run.setting(), &run.manifest.condition))
            .into_values()
            .map(|runs| Self { runs })
            .collect()
    }

    pub fn condition(&self) -> &'a Condition {
        &self.runs[0].manifest.condition
    }

    pub fn setting(&self) -> Setting<'a> {
        self.runs[0].setting()
    }

    pub fn row(&self) -> Row {
        self.runs[0].arm_row()
    }

    /// Arms are compared only if they had the same task and the same total time.
    pub fn match_key(&self) -> (Setting<'a>, Duration) {
        (self.setting(), self.condition().compute())
    }

    /// Over the runs that have the measure.
    pub fn mean(&self, measure: impl Fn(&Scored) -> Option<f64>) -> Option<f64> {
        self.runs.iter().filter_map(|run| measure(run)).collect::<Sample>().mean()
    }

    pub fn size(&self) -> u32 {
        self.runs.len() as u32
    }

    pub fn count(&self, class: Class) -> u32 {
        self.runs.iter().filter(|run| run.scores.class == class).count() as u32
    }
}
