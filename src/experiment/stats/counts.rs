//! Statistics of how often something happened.

use statrs::distribution::{ChiSquared, ContinuousCDF, Normal};
use statrs::function::factorial::ln_binomial;

use super::{Interval, UPPER, finite};

/// For each of two groups, how often it happened and how often it did not.
#[derive(Clone, Copy, serde::Deserialize)]
pub struct Fourfold(pub [[u32; 2]; 2]);

/// The Mantel-Haenszel summary of several strata.
pub struct PooledOdds {
    pub ratio: Option<f64>,
    /// By Robins, Breslow and Greenland.
    pub interval: Option<Interval>,
    /// Of the Cochran-Mantel-Haenszel test, without a continuity correction.
    pub p: Option<f64>,
}

fn z() -> f64 {
    Normal::standard().inverse_cdf(UPPER)
}

/// Wilson's interval of a proportion.
pub fn wilson(hits: u32, trials: u32) -> Option<Interval> {
    let n = f64::from(trials);
    let z = z();
    let rate = finite(f64::from(hits) / n)?;
    let reach = z * (n * rate * (1.0 - rate) + z * z / 4.0).sqrt();
    let scaled = Interval::around(n * rate + z * z / 2.0, reach);
    Some(scaled.map(|end| (end / (n + z * z)).clamp(0.0, 1.0)))
}

impl Fourfold {
    fn cells(self) -> [f64; 4] {
        let [[a, b], [c, d]] = self.0;
        [a, b, c, d].map(f64::from)
    }

    pub fn odds_ratio(self) -> Option<f64> {
        let [a, b, c, d] = self.cells();
        finite(a * d / (b * c))
    }

    /// Fisher's exact test: the chance of a table with these margins that is no likelier than this.
    pub fn fisher(self) -> f64 {
        let [[a, b], [c, d]] = self.0.map(|row| row.map(u64::from));
        let first = a + b;
        let second = c + d;
        let hits = a + c;
        let ln_chance =
            |k| ln_binomial(first, k) + ln_binomial(second, hits - k) - ln_binomial(first + second, hits);
        // The margin keeps tables that are exactly as likely from being lost to rounding.
        let as_extreme = (0..=hits).map(ln_chance).filter(|&chance| chance <= ln_chance(a) + 1e-9);
        as_extreme.map(f64::exp).sum::<f64>().min(1.0)
    }
}

impl PooledOdds {
    /// Each stratum has at least one run in each group.
    pub fn of(strata: &[Fourfold]) -> Self {
        let sum = |term: fn([f64; 4], f64) -> f64| -> f64 {
            strata.iter().map(|table| term(table.cells(), table.cells().iter().sum())).sum()
        };
        let r = sum(|[a, _, _, d], n| a * d / n);
        let s = sum(|[_, b, c, _], n| b * c / n);
        let variance = sum(|[a, _, _, d], n| (a + d) * a * d / (n * n)) / (2.0 * r * r)
            + sum(|[a, b, c, d], n| ((a + d) * b * c + (b + c) * a * d) / (n * n)) / (2.0 * r * s)
            + sum(|[_, b, c, _], n| (b + c) * b * c / (n * n)) / (2.0 * s * s);
        let noise = sum(|[a, b, c, d], n| (a + b) * (c + d) * (a + c) * (b + d) / (n * n * (n - 1.0)));
        let statistic = finite((r - s).powi(2) / noise);
        Self {
            ratio: finite(r / s),
            interval: finite(variance)
                .map(|variance| Interval::around((r / s).ln(), z() * variance.sqrt()).map(f64::exp)),
            p: statistic.zip(ChiSquared::new(1.0).ok()).map(|(statistic, chi)| chi.sf(statistic)),
        }
    }
}
