//! Which runs are drawn side by side.

use super::comparisons::{Ladder, ladders};
use super::results::{Arm, Metric, Scored, Setting, grouped};
use crate::experiment::manifest::Condition;
use crate::experiment::spelled;
use crate::experiment::stats::Sample;

pub struct Plot {
    pub title: String,
    pub strips: Vec<Strip>,
}

/// A line of points from 0 to 1.
pub struct Strip {
    pub label: String,
    /// The name of each value's run.
    pub runs: Vec<String>,
    pub values: Sample,
}

impl Plot {
    pub fn all(arms: &[Arm], metric: Metric) -> Vec<Self> {
        let title =
            |Setting { source, task }, by: &str| format!("{task}: {}, by {by} ({source})", metric.title());
        let by_mode = grouped(arms, |arm| arm.setting()).into_iter().map(|(setting, arms)| {
            let strip = |arm: &Arm| {
                let Condition { team, budget, mode, .. } = arm.condition();
                Strip::new(format!("{} · {team} · {budget}", mode.row().name), &arm.runs, metric)
            };
            Self { title: title(setting, "mode"), strips: arms.into_iter().map(strip).collect() }
        });
        let by_size =
            ladders(arms).filter(|ladder| ladder.rungs.len() > 1).map(|Ladder { setting, agents, rungs }| {
                let strip = |((size, compute), runs): (_, Vec<_>)| {
                    Strip::new(format!("{size} of {agents} · {} in all", spelled(compute)), &runs, metric)
                };
                Self { title: title(setting, "team size"), strips: rungs.into_iter().map(strip).collect() }
            });
        by_mode.chain(by_size).collect()
    }
}

impl Strip {
    fn new(label: String, runs: &[&Scored], metric: Metric) -> Self {
        let (runs, values) =
            runs.iter().filter_map(|run| Some((run.folder.display().to_string(), metric.of(run)?))).unzip();
        Self { label, runs, values: Sample(values) }
    }
}
