//! Compares with SciPy and statsmodels: `python expected.py > expected.json`.

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::samples::{SpreadRatio, Welch};
use super::*;

fn cases(section: &str) -> Vec<Value> {
    let cases: Vec<Value> = field(&serde_json::from_str(include_str!("expected.json")).unwrap(), section);
    assert!(!cases.is_empty());
    cases
}

fn field<T: DeserializeOwned>(case: &Value, name: &str) -> T {
    T::deserialize(case.get(name).unwrap()).unwrap()
}

#[track_caller]
fn check(case: &Value, name: &str, ours: Option<impl AsRef<[f64]>>) {
    let ours = ours.as_ref().map(AsRef::as_ref);
    let theirs = field::<Option<Vec<f64>>>(case, name);
    let is_close = |(ours, theirs): (&f64, &f64)| (ours - theirs).abs() <= 1e-14 + 1e-8 * theirs.abs();
    let agrees = ours.map(<[f64]>::len) == theirs.as_ref().map(Vec::len)
        && ours.into_iter().flatten().zip(theirs.iter().flatten()).all(is_close);
    assert!(agrees, "{name} is {ours:?} for {case}");
}

fn one(number: Option<f64>) -> Option<[f64; 1]> {
    number.map(|number| [number])
}

fn ends(interval: Option<Interval>) -> Option<[f64; 2]> {
    interval.map(|Interval { low, high }| [low, high])
}

#[test]
fn samples_agree_with_scipy() {
    for case in &cases("samples") {
        let [a, b] = ["a", "b"].map(|name| Sample(field(case, name)));
        check(case, "mean", one(a.mean()));
        check(case, "sd", one(a.sd()));
        check(case, "interval", ends(a.interval()));
        check(
            case,
            "welch",
            a.welch(&b).map(|Welch { t, df, p, interval }| [t, df, p, interval.low, interval.high]),
        );
        let spreads = a.spread_ratio(&b);
        check(
            case,
            "spread_ratio",
            spreads.map(|SpreadRatio { ratio, interval }| [ratio, interval.low, interval.high]),
        );
        check(case, "brown_forsythe", one(a.brown_forsythe(&b)));
        if a.0.len() == b.0.len() {
            check(case, "pearson", one(pearson(&a, &b)));
            check(case, "spearman", one(spearman(&a, &b)));
        }
    }
}

#[test]
fn tables_agree_with_scipy_and_statsmodels() {
    for case in &cases("tables") {
        let table @ Fourfold([[hits, misses], _]) = field(case, "table");
        check(case, "odds_ratio", one(table.odds_ratio()));
        check(case, "fisher", Some([table.fisher()]));
        check(case, "wilson", ends(wilson(hits, hits + misses)));
    }
}

#[test]
fn pooled_odds_agree_with_statsmodels() {
    for case in &cases("strata") {
        let PooledOdds { ratio, interval, p } = PooledOdds::of(&field::<Vec<_>>(case, "strata"));
        check(case, "ratio", one(ratio));
        check(case, "interval", ends(interval));
        check(case, "p", one(p));
    }
}

#[test]
fn adjusted_p_values_agree_with_statsmodels() {
    for case in &cases("families") {
        check(case, "holm", Some(holm(&field::<Vec<f64>>(case, "p"))));
    }
}

#[test]
fn rounding_errors_are_no_spread() {
    let constant = |value| Sample(vec![value; 7]);
    assert_eq!(constant(0.1).sd(), Some(0.0));
    assert!(constant(0.1).welch(&constant(0.7)).is_none());
    assert_eq!(Sample(vec![0.1, 0.7, 0.1, 0.7]).brown_forsythe(&Sample(vec![0.2, 0.3, 0.2, 0.3])), None);
}

#[test]
fn nothing_comes_from_no_data() {
    let none = Sample::default();
    assert_eq!([none.mean(), none.sd(), none.brown_forsythe(&none), spearman(&none, &none)], [None; 4]);
    assert!(wilson(0, 0).is_none() && PooledOdds::of(&[]).p.is_none());
}
