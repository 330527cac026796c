//! The tables that set arms, or scorers, against each other.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use clap::ValueEnum;

use super::descriptions::described;
use super::results::{Arm, Metric, Scored, Setting, grouped};
use super::table::Row;
use crate::experiment::mode::{Mode, Schedule};
use crate::experiment::score::Class;
use crate::experiment::spelled;
use crate::experiment::stats::{Fourfold, PooledOdds, Sample, holm, pearson, spearman};

/// Two arms at matched compute, each with at least two values.
struct Pair {
    row: Row,
    a: Sample,
    b: Sample,
}

fn unordered_pairs<T>(items: &[T]) -> impl Iterator<Item = (&T, &T)> {
    items.iter().enumerate().flat_map(move |(index, a)| items[index + 1..].iter().map(move |b| (a, b)))
}

/// One family of pairs for each setting and total time.
fn families(arms: &[Arm], metric: Metric) -> impl Iterator<Item = Vec<Pair>> {
    let pair = move |(first, second): (&&Arm, &&Arm)| {
        let [one, other] = [first, second].map(|arm| arm.condition());
        let [a, b] = [first, second].map(|arm| metric.sample(&arm.runs));
        let row = first.setting().row().key("compute", spelled(one.compute())).key("metric", metric.name());
        let row = row.key("team_a", &one.team).key("mode_a", one.mode.row().name);
        let row = row.key("team_b", &other.team).key("mode_b", other.mode.row().name);
        let row = row.with("n_a", a.0.len()).with("n_b", b.0.len());
        // One run has no spread.
        if a.0.len() > 1 && b.0.len() > 1 { Some(Pair { row, a, b }) } else { None }
    };
    grouped(arms, |arm| arm.match_key())
        .into_values()
        .map(move |arms| unordered_pairs(&arms).filter_map(pair).collect())
}

pub fn contrasts(arms: &[Arm], metric: Metric) -> Vec<Row> {
    let mut rows = Vec::new();
    for family in families(arms, metric) {
        let tests: Vec<_> = family.iter().map(|Pair { a, b, .. }| a.welch(b)).collect();
        let mut adjusted = holm(&tests.iter().flatten().map(|test| test.p).collect::<Vec<_>>()).into_iter();
        for (Pair { row, a, b }, test) in family.into_iter().zip(&tests) {
            let test = test.as_ref();
            let row = row
                .with("difference", a.mean().zip(b.mean()).map(|(a, b)| a - b))
                .interval(test.map(|it| it.interval));
            let row = row.with("t", test.map(|it| it.t)).with("df", test.map(|it| it.df));
            let holm = if test.is_some() { adjusted.next() } else { None };
            let row = row.with("p_welch", test.map(|it| it.p)).with("p_holm", holm);
            rows.push(row.with("note", if test.is_some() { "" } else { "no spread in either arm" }));
        }
    }
    rows
}

pub fn spreads(arms: &[Arm], metric: Metric) -> Vec<Row> {
    let row = |Pair { row, a, b }| {
        let (ratio, interval) = a.spread_ratio(&b).map(|spreads| (spreads.ratio, spreads.interval)).unzip();
        let row = row.with("sd_a", a.sd()).with("sd_b", b.sd()).with("ratio", ratio).interval(interval);
        row.with("p_brown_forsythe", a.brown_forsythe(&b))
    };
    families(arms, metric).flatten().map(row).collect()
}

/// Each control with its table against the room of the same task, team and budget.
fn strata<'a>(arms: &'a [Arm]) -> Vec<(&'a Arm<'a>, Fourfold)> {
    let split = |arm: &Arm| [arm.count(Class::Abandoned), arm.size() - arm.count(Class::Abandoned)];
    let stratum = |control: &'a Arm| {
        let is_its_room = |arm: &&Arm| {
            let room = arm.condition();
            let other = control.condition();
            room.mode == Mode::ROOM && room.team == other.team && arm.match_key() == control.match_key()
        };
        Some((control, Fourfold([split(arms.iter().find(is_its_room)?), split(control)])))
    };
    arms.iter().filter(|arm| arm.condition().mode != Mode::ROOM).filter_map(stratum).collect()
}

pub fn abandonment(arms: &[Arm]) -> Vec<Row> {
    let row = |(control, table): (&Arm, Fourfold)| {
        let Fourfold([[room_abandoned, room_others], [abandoned, others]]) = table;
        let row = control.row().with("abandoned", abandoned).with("n", abandoned + others);
        let row = row.with("room_abandoned", room_abandoned).with("room_n", room_abandoned + room_others);
        row.with("odds_ratio", table.odds_ratio()).with("p_fisher", table.fisher())
    };
    strata(arms).into_iter().map(row).collect()
}

pub fn pooled_abandonment(arms: &[Arm]) -> Vec<Row> {
    let row = |((source, mode), strata): ((&str, Mode), Vec<(&Arm, Fourfold)>)| {
        let tables: Vec<Fourfold> = strata.into_iter().map(|(_, table)| table).collect();
        let PooledOdds { ratio, interval, p } = PooledOdds::of(&tables);
        let row =
            Row::default().key("source", source).key("mode", mode.row().name).with("strata", tables.len());
        row.with("odds_ratio", ratio).interval(interval).with("p_cmh", p)
    };
    grouped(strata(arms), |(control, _)| (control.setting().source, control.condition().mode))
        .into_iter()
        .map(row)
        .collect()
}

/// The runs of the same kinds of agent, by how many of them worked.
pub struct Ladder<'a> {
    pub setting: Setting<'a>,
    pub agents: String,
    pub rungs: BTreeMap<(usize, Duration), Vec<&'a Scored>>,
}

pub fn ladders<'a>(arms: &[Arm<'a>]) -> impl Iterator<Item = Ladder<'a>> {
    let is_on_it = |arm: &&Arm| {
        arm.condition().mode == Mode::ROOM || arm.condition().mode.row().schedule == Schedule::FirstAlone
    };
    let runs = arms.iter().filter(is_on_it).flat_map(|arm| arm.runs.iter().copied());
    let kinds = |run: &Scored| {
        let kinds: BTreeSet<String> = run.manifest.turns.iter().map(|turn| turn.agent.to_string()).collect();
        Vec::from_iter(kinds).join("+")
    };
    let ladder = |((setting, agents), runs): (_, Vec<&'a Scored>)| Ladder {
        setting,
        agents,
        rungs: grouped(runs, |run| (run.manifest.turns.len(), run.manifest.condition.compute())),
    };
    grouped(runs, |run| (run.setting(), kinds(run))).into_iter().map(ladder)
}

pub fn team_size(arms: &[Arm], metric: Metric) -> Vec<Row> {
    let mut rows = Vec::new();
    for Ladder { setting, agents, rungs } in ladders(arms) {
        for (&(size, compute), runs) in &rungs {
            let sample = metric.sample(runs);
            let alone = rungs.get(&(1, compute)).and_then(|runs| metric.sample(runs).mean());
            let row = setting
                .row()
                .key("agents", &agents)
                .key("compute", spelled(compute))
                .key("metric", metric.name());
            let times_alone = sample.mean().zip(alone).map(|(mean, alone)| mean / alone);
            rows.push(described(row.with("size", size), &sample).with("times_alone", times_alone));
        }
    }
    rows
}

/// Within each task, since across tasks all scorers agree on which task is harder.
pub fn agreement(runs: &[Scored]) -> Vec<Row> {
    let mut by_scorers = BTreeMap::<_, (Vec<f64>, Vec<f64>)>::new();
    for run in runs {
        let metrics =
            Metric::value_variants().iter().map(|metric| (metric.name().to_owned(), metric.of(run)));
        let judges = run.judges.iter().map(|(judge, score)| (format!("{judge} (model-labelled)"), *score));
        let metrics: Vec<_> = metrics.collect();
        let judges: Vec<_> = judges.collect();
        for ((a, x), (b, y)) in unordered_pairs(&metrics).chain(unordered_pairs(&judges)) {
            by_scorers.entry((run.setting(), a.clone(), b.clone())).or_default().extend(x.zip(*y));
        }
    }
    let row = |((setting, a, b), (x, y)): ((Setting, _, _), _)| {
        let x = Sample(x);
        let y = Sample(y);
        let distances: Sample = x.0.iter().zip(&y.0).map(|(x, y)| (x - y).abs()).collect();
        let row = setting.row().key("scorer_a", a).key("scorer_b", b).with("n", x.0.len());
        // Two points always lie on a line.
        let [r, rho] =
            [pearson, spearman].map(|correlation| if x.0.len() > 2 { correlation(&x, &y) } else { None });
        Some(row.with("pearson", r).with("spearman", rho).with("mean_distance", distances.mean()?))
    };
    by_scorers.into_iter().filter_map(row).collect()
}
