//! The statistics of a report. Tests are two-sided, intervals hold 95 %, and what the data cannot
//! give is `None`.

mod counts;
mod samples;

pub use self::counts::{Fourfold, PooledOdds, wilson};
pub use self::samples::{Sample, pearson, spearman};

/// The quantile at the upper end of an interval.
const UPPER: f64 = 0.975;

#[derive(Clone, Copy, Debug)]
pub struct Interval {
    pub low: f64,
    pub high: f64,
}

impl Interval {
    fn around(centre: f64, reach: f64) -> Self {
        Self { low: centre - reach, high: centre + reach }
    }

    fn map(self, increasing: impl Fn(f64) -> f64) -> Self {
        Self { low: increasing(self.low), high: increasing(self.high) }
    }
}

/// Holm's adjustment of a family of p-values, in the order given.
pub fn holm(family: &[f64]) -> Vec<f64> {
    let scaled = |p: f64| p * family.iter().filter(|&&other| other >= p).count() as f64;
    let adjusted =
        |&p: &f64| family.iter().filter(|&&other| other <= p).map(|&p| scaled(p)).fold(0.0, f64::max);
    family.iter().map(|p| adjusted(p).min(1.0)).collect()
}

fn finite(number: f64) -> Option<f64> {
    if number.is_finite() { Some(number) } else { None }
}

#[cfg(test)]
mod tests;
