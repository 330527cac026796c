//! Statistics of measured values.

use statrs::distribution::{ContinuousCDF, FisherSnedecor, StudentsT};
use statrs::statistics::{Data, Median};

use super::{Interval, UPPER, finite};

#[derive(Clone, Default)]
pub struct Sample(pub Vec<f64>);

pub struct Welch {
    pub t: f64,
    pub df: f64,
    pub p: f64,
    /// Of the difference of the means.
    pub interval: Interval,
}

/// One standard deviation over another.
pub struct SpreadRatio {
    pub ratio: f64,
    /// From the F distribution, which assumes normal values.
    pub interval: Interval,
}

impl FromIterator<f64> for Sample {
    fn from_iter<I: IntoIterator<Item = f64>>(values: I) -> Self {
        Self(values.into_iter().collect())
    }
}

impl Sample {
    fn n(&self) -> f64 {
        self.0.len() as f64
    }

    /// Summed from the first value, so that equal values have no spread at all, not a rounding error.
    pub fn mean(&self) -> Option<f64> {
        let first = self.0.first()?;
        Some(first + self.0.iter().map(|value| value - first).sum::<f64>() / self.n())
    }

    fn deviations(&self) -> impl Iterator<Item = f64> {
        let mean = self.mean().unwrap_or_default();
        self.0.iter().map(move |value| value - mean)
    }

    fn squares(&self) -> f64 {
        self.deviations().map(|deviation| deviation.powi(2)).sum()
    }

    fn variance(&self) -> Option<f64> {
        if self.0.len() > 1 { Some(self.squares() / (self.n() - 1.0)) } else { None }
    }

    pub fn sd(&self) -> Option<f64> {
        self.variance().map(f64::sqrt)
    }

    /// Student's interval of the mean. Equal values give none: they do not make the mean certain.
    pub fn interval(&self) -> Option<Interval> {
        let error = self.sd().filter(|&sd| sd > 0.0)? / self.n().sqrt();
        Some(Interval::around(self.mean()?, student(self.n() - 1.0)?.inverse_cdf(UPPER) * error))
    }

    pub fn welch(&self, other: &Self) -> Option<Welch> {
        let mine = self.variance()? / self.n();
        let theirs = other.variance()? / other.n();
        let difference = self.mean()? - other.mean()?;
        let error = (mine + theirs).sqrt();
        let t = finite(difference / error)?;
        let df =
            (mine + theirs).powi(2) / (mine.powi(2) / (self.n() - 1.0) + theirs.powi(2) / (other.n() - 1.0));
        let student = student(df)?;
        let interval = Interval::around(difference, student.inverse_cdf(UPPER) * error);
        Some(Welch { t, df, p: 2.0 * student.sf(t.abs()), interval })
    }

    pub fn spread_ratio(&self, other: &Self) -> Option<SpreadRatio> {
        let variances = finite(self.variance()? / other.variance()?)?;
        let f = FisherSnedecor::new(self.n() - 1.0, other.n() - 1.0).ok()?;
        let interval =
            Interval { low: variances / f.inverse_cdf(UPPER), high: variances / f.inverse_cdf(1.0 - UPPER) };
        Some(SpreadRatio { ratio: variances.sqrt(), interval: interval.map(f64::sqrt) })
    }

    /// The p-value of the Brown-Forsythe test for equal spreads, which does not assume normal values.
    pub fn brown_forsythe(&self, other: &Self) -> Option<f64> {
        let [a, b] = [self, other].map(|sample| {
            let median = Data::new(sample.0.clone()).median();
            sample.0.iter().map(|value| (value - median).abs()).collect::<Self>()
        });
        // Two values are equally far from their median, so their distances say nothing about noise.
        if a.n().min(b.n()) <= 2.0 {
            return None;
        }
        let df = a.n() + b.n() - 2.0;
        let error = ((a.squares() + b.squares()) / df * (1.0 / a.n() + 1.0 / b.n())).sqrt();
        // Distances that are equal on paper can differ in their last bits.
        let error = Some(error).filter(|&error| error > 1e-12 * (a.0[0] + b.0[0]))?;
        Some(2.0 * student(df)?.sf(((a.mean()? - b.mean()?) / error).abs()))
    }

    /// Equal values share the mean of their ranks.
    fn ranks(&self) -> Self {
        let count = |keep: &dyn Fn(f64) -> bool| self.0.iter().filter(|&&other| keep(other)).count() as f64;
        let rank =
            |&value: &f64| (count(&|other| other < value) + count(&|other| other <= value) + 1.0) / 2.0;
        self.0.iter().map(rank).collect()
    }
}

fn student(df: f64) -> Option<StudentsT> {
    StudentsT::new(0.0, 1.0, df).ok()
}

/// Of two samples that are paired by position.
pub fn pearson(x: &Sample, y: &Sample) -> Option<f64> {
    let products: f64 = x.deviations().zip(y.deviations()).map(|(x, y)| x * y).sum();
    finite(products / (x.squares() * y.squares()).sqrt()).map(|r| r.clamp(-1.0, 1.0))
}

pub fn spearman(x: &Sample, y: &Sample) -> Option<f64> {
    pearson(&x.ranks(), &y.ranks())
}
