//! Derives every figure from the folders of runs. It runs nothing and writes nothing to them.

mod comparisons;
mod descriptions;
mod html;
mod plot;
mod results;
mod table;

use std::collections::BTreeSet;
use std::fmt;

use serde::{Serialize, Serializer};

use self::plot::Plot;
use self::results::{Arm, Scored, grouped};
pub use self::results::{Metric, gather};
use self::table::{Row, Table};
use super::folder::Skipped;
use super::stored::Version;
use crate::failure::{Failure, Result};
use crate::text::counted;

/// Below this many runs in an arm, an interval is too wide and a spread too uncertain to be of use.
const ENOUGH_RUNS: usize = 5;

/// The tables of a report.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
#[value(rename_all = "snake_case")]
pub enum Topic {
    Summary,
    Measures,
    Contrasts,
    Spreads,
    Outcomes,
    Abandonment,
    PooledAbandonment,
    TeamSize,
    Agreement,
    Room,
    Cost,
    Skipped,
    Runs,
}

#[derive(Serialize)]
pub struct Report {
    version: Version,
    notes: Vec<String>,
    #[serde(flatten, serialize_with = "by_topic")]
    tables: Vec<(Topic, Table)>,
    #[serde(skip)]
    plots: Vec<Plot>,
}

impl Report {
    /// Compares by `metrics`, or else by the hidden tests and any judges.
    pub fn new(runs: &[Scored], skipped: &[Skipped], metrics: &[Metric]) -> Result<Self> {
        if runs.is_empty() {
            return Err(Failure::new("no run can be reported on", "See above for what each one lacks."));
        }
        let mut metrics = BTreeSet::from_iter(metrics.iter().copied());
        if metrics.is_empty() {
            let is_judged = runs.iter().any(|run| !run.judges.is_empty());
            metrics.insert(Metric::Hidden);
            if is_judged {
                metrics.insert(Metric::Judge);
            }
        }
        let arms = Arm::all(runs);
        let each = |rows: fn(&[Arm], Metric) -> Vec<Row>| {
            metrics.iter().flat_map(|&metric| rows(&arms, metric)).collect()
        };
        let per_arm = |row: fn(&Arm) -> Option<Row>| arms.iter().filter_map(row).collect();
        let skip = |Skipped { folder, reason }: &Skipped| {
            Row::default().with("run", folder.to_string_lossy()).with("reason", &**reason)
        };
        let tables = [
            (Topic::Summary, "Quality: the mean and its 95 % interval", each(descriptions::summary)),
            (Topic::Measures, "The means of all measures", per_arm(descriptions::measures)),
            (Topic::Contrasts, "Welch contrasts at matched compute: a less b", each(comparisons::contrasts)),
            (Topic::Spreads, "The ratio of standard deviations: a over b", each(comparisons::spreads)),
            (Topic::Outcomes, "How the runs turned out", per_arm(descriptions::outcomes)),
            (
                Topic::Abandonment,
                "Abandonment in the room against each control",
                comparisons::abandonment(&arms),
            ),
            (
                Topic::PooledAbandonment,
                "The same over all strata, by Mantel-Haenszel",
                comparisons::pooled_abandonment(&arms),
            ),
            (
                Topic::TeamSize,
                "Quality against team size, alone and in the room",
                each(comparisons::team_size),
            ),
            (Topic::Agreement, "Agreement between scorers", comparisons::agreement(runs)),
            (Topic::Room, "Events of the room, as means over runs", per_arm(descriptions::room)),
            (Topic::Cost, "Tokens and time, as means over runs", per_arm(descriptions::cost)),
            (Topic::Skipped, "Folders that count for nothing", skipped.iter().map(skip).collect()),
            (Topic::Runs, "Every run", runs.iter().map(descriptions::run).collect()),
        ];
        Ok(Self {
            version: Version,
            notes: notes(runs, &arms, skipped.len()),
            tables: tables.into_iter().map(|(topic, title, rows)| (topic, Table { title, rows })).collect(),
            plots: metrics.iter().flat_map(|&metric| Plot::all(&arms, metric)).collect(),
        })
    }

    pub fn csv(&self, topic: Topic) -> Result<Vec<u8>> {
        let table = self.tables.iter().find(|(other, table)| *other == topic && !table.rows.is_empty());
        let empty = || {
            Failure::new("these runs give that table no rows", "`agentroom report` shows what they do give.")
        };
        table.ok_or_else(empty)?.1.csv().map_err(Failure::internal)
    }

    fn filled(&self) -> impl Iterator<Item = &(Topic, Table)> {
        self.tables.iter().filter(|(_, table)| !table.rows.is_empty())
    }
}

/// What a reader must know before any figure.
fn notes(runs: &[Scored], arms: &[Arm], skipped: usize) -> Vec<String> {
    let count = |is_so: fn(&Scored) -> bool| runs.iter().filter(|run| is_so(run)).count();
    let scripted = count(Scored::is_scripted);
    let exposed = count(|run| !run.manifest.concealed);
    let small = arms.iter().filter(|arm| arm.runs.len() < ENOUGH_RUNS).count();
    let panels: BTreeSet<Vec<_>> = runs
        .iter()
        .map(|run| run.judges.iter().filter(|(_, score)| score.is_some()).map(|(judge, _)| judge).collect())
        .collect();
    let unmatched =
        grouped(arms, |arm| arm.match_key()).values().filter(|matched| matched.len() == 1).count();
    let all = counted(runs.len(), "run");
    let of_arms = counted(arms.len(), "arm");
    [
        (true, format!("{all} in {of_arms}, and {skipped} skipped. An arm is one task, team, budget and mode.")),
        (scripted > 0, format!("Scripted: {scripted} of {all}. They copy the reference, and are no evidence about models.")),
        (small > 0, format!("Too few runs: fewer than {ENOUGH_RUNS} in {small} of {of_arms}. A spread or a contrast needs 2 in each. Raise --repeat.")),
        (unmatched > 0, format!("No contrast for {unmatched} of {of_arms}: no other has the same task and total time.")),
        (count(|run| !run.judges.is_empty()) > 0, "Judges' scores are model-labelled.".into()),
        (panels.len() > 1, "Not every run has a score from the same judges. `agentroom score --judge` fills the gaps.".into()),
        (exposed > 0, format!("In {exposed} of {all} the agents could have opened the hidden tests.")),
    ]
    .into_iter()
    .filter(|(applies, _)| *applies).map(|(_, note)| note)
    .collect()
}

fn by_topic<S: Serializer>(tables: &[(Topic, Table)], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(tables.iter().map(|(topic, table)| (topic, &table.rows)))
}

impl fmt::Display for Report {
    /// The table of runs is too wide for a terminal.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.notes.join("\n"))?;
        self.filled()
            .filter(|(topic, _)| *topic != Topic::Runs)
            .try_for_each(|(_, table)| write!(f, "\n\n{table}"))
    }
}
