//! The tables that describe one run, or one arm, in each row.

use super::results::{Arm, Metric, Scored};
use super::table::Row;
use crate::experiment::score::{Class, Teamwork};
use crate::experiment::stats::{Sample, wilson};

/// A column, and how to get a run's value for it.
type Measure = (&'static str, fn(&Scored) -> Option<f64>);

const QUALITY: [Measure; 8] = [
    ("hidden", |run| Metric::Hidden.of(run)),
    ("builds", |run| run.scores.execution.builds.map(f64::from)),
    ("own_tests_succeed", |run| run.scores.execution.own_tests_succeed.map(f64::from)),
    ("own_tests_passed", |run| run.scores.execution.own_tests_passed.map(f64::from)),
    ("regex", |run| Metric::Regex.of(run)),
    ("syntax", |run| Metric::Syntax.of(run)),
    ("judge_model_labelled", |run| Metric::Judge.of(run)),
    ("lines_added", |run| Some(run.scores.lines_added as f64)),
];

const ROOM: [Measure; 6] = [
    ("merges", |run| events(run, |room| Some(room.merges))),
    ("overlaps", |run| events(run, |room| Some(room.overlaps))),
    ("overwrites", |run| events(run, |room| Some(room.overwrites))),
    ("violations", |run| events(run, |room| room.violations)),
    ("messages", |run| events(run, |room| Some(room.messages))),
    ("fixes", |run| events(run, |room| Some(room.fixes))),
];

const COST: [Measure; 6] = [
    ("input_tokens", |run| Some(run.manifest.usage()?.input_tokens as f64)),
    ("cached_tokens", |run| Some(run.manifest.usage()?.cached_tokens as f64)),
    ("output_tokens", |run| Some(run.manifest.usage()?.output_tokens as f64)),
    ("cost_usd", |run| run.manifest.usage()?.cost_usd),
    ("agent_seconds", |run| Some(run.manifest.agent_seconds())),
    ("wall_seconds", |run| run.manifest.wall_seconds()),
];

fn events(run: &Scored, count: fn(Teamwork) -> Option<usize>) -> Option<f64> {
    run.scores.room.and_then(count).map(|count| count as f64)
}

fn means(row: Row, arm: &Arm, measures: &[Measure]) -> Row {
    measures.iter().fold(row, |row, &(column, measure)| row.with(column, arm.mean(measure)))
}

pub fn described(row: Row, sample: &Sample) -> Row {
    row.with("n", sample.0.len())
        .with("mean", sample.mean())
        .with("sd", sample.sd())
        .interval(sample.interval())
}

pub fn summary(arms: &[Arm], metric: Metric) -> Vec<Row> {
    arms.iter()
        .map(|arm| described(arm.row().key("metric", metric.name()), &metric.sample(&arm.runs)))
        .collect()
}

pub fn measures(arm: &Arm) -> Option<Row> {
    Some(means(arm.row(), arm, &QUALITY))
}

pub fn outcomes(arm: &Arm) -> Option<Row> {
    let row = Class::ALL.into_iter().fold(arm.row(), |row, class| row.with(class.name(), arm.count(class)));
    let abandoned = arm.count(Class::Abandoned);
    let all = arm.size();
    Some(row.with("abandonment", f64::from(abandoned) / f64::from(all)).interval(wilson(abandoned, all)))
}

pub fn room(arm: &Arm) -> Option<Row> {
    if arm.runs[0].scores.room.is_some() { Some(means(arm.row(), arm, &ROOM)) } else { None }
}

pub fn cost(arm: &Arm) -> Option<Row> {
    let with_tokens = arm.runs.iter().filter(|run| run.manifest.usage().is_some()).count();
    Some(means(arm.row().with("n_with_tokens", with_tokens), arm, &COST))
}

pub fn run(run: &Scored) -> Row {
    let row =
        run.arm_row().with("repetition", run.manifest.repetition).with("class", run.scores.class.name());
    let row = QUALITY
        .iter()
        .chain(&ROOM)
        .chain(&COST)
        .fold(row, |row, &(column, measure)| row.with(column, measure(run)));
    row.with("run", run.folder.to_string_lossy())
}
