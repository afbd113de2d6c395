use statrs::distribution::{ContinuousCDF, Normal};

use super::quantile::{Sorted, replicas_for_tail, share_outside};
use crate::{Bootstrap, Error};

/// A confidence interval, with both ends included.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Interval {
    /// The lower end.
    pub lower: f64,
    /// The upper end.
    pub upper: f64,
}

impl Interval {
    /// Whether `value` lies in the interval.
    pub fn contains(&self, value: f64) -> bool {
        self.lower <= value && value <= self.upper
    }

    /// The distance between the ends.
    pub fn width(&self) -> f64 {
        self.upper - self.lower
    }
}

/// How replicas become an interval.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum IntervalKind {
    /// The estimate ± a normal quantile times the replicas' standard deviation.
    Normal,
    /// The replicas' quantiles, reflected about the estimate. This is the one that Theorem 1 covers.
    Basic,
    /// The replicas' quantiles.
    Percentile,
}

impl IntervalKind {
    /// The fewest replicas that give an interval of this kind at `level`.
    ///
    /// # Errors
    /// Unless 0 < `level` < 1.
    pub fn replicas_needed(self, level: f64) -> Result<usize, Error> {
        let outside = share_outside(level)?;
        Ok(if self == Self::Normal {
            2
        } else {
            replicas_for_tail(outside / 2.0)
        })
    }
}

impl Bootstrap {
    /// An interval for each coordinate, each of which covers with probability `level`.
    ///
    /// # Errors
    /// Unless 0 < `level` < 1, or if there are too few replicas for it.
    pub fn intervals(&self, level: f64, kind: IntervalKind) -> Result<Vec<Interval>, Error> {
        self.require_replicas(kind.replicas_needed(level)?)?;
        let tail = (1.0 - level) / 2.0;
        if kind == IntervalKind::Normal {
            return self.symmetric(-Normal::standard().inverse_cdf(tail));
        }
        let interval = |(j, estimate): (usize, &f64)| {
            let sorted = Sorted::new(self.each_replica().map(|replica| replica[j]));
            let (lower, upper) = (sorted.quantile(tail), sorted.quantile(1.0 - tail));
            match kind {
                IntervalKind::Basic => Interval {
                    lower: 2.0 * estimate - upper,
                    upper: 2.0 * estimate - lower,
                },
                _ => Interval { lower, upper },
            }
        };
        Ok(self.estimate.iter().enumerate().map(interval).collect())
    }

    /// The interval of any function of θ.
    ///
    /// # Errors
    /// As for [`intervals`](Self::intervals) and [`map`](Self::map).
    pub fn interval_of(
        &self,
        function: impl FnMut(&[f64]) -> f64,
        level: f64,
        kind: IntervalKind,
    ) -> Result<Interval, Error> {
        Ok(self.map(function)?.intervals(level, kind)?[0])
    }

    /// Intervals that cover all coordinates at once with probability `level`.
    ///
    /// # Errors
    /// Unless 0 < `level` < 1, or if there are too few replicas for it.
    pub fn band(&self, level: f64) -> Result<Vec<Interval>, Error> {
        self.symmetric(self.band_multiplier(level)?)
    }

    /// The half-width of the [`band`](Self::band) in standard errors: the `level` quantile of
    /// maxⱼ |θ̄ᵇⱼ − θ̄ⱼ|/seⱼ, over the coordinates that vary.
    ///
    /// # Errors
    /// As for [`band`](Self::band).
    pub fn band_multiplier(&self, level: f64) -> Result<f64, Error> {
        self.require_replicas(replicas_for_tail(share_outside(level)?))?;
        let std_errors = self.std_errors()?;
        let largest = |replica: &[f64]| {
            let varying = (0..self.dim()).filter(|&j| std_errors[j] > 0.0);
            varying
                .map(|j| (replica[j] - self.estimate[j]).abs() / std_errors[j])
                .fold(0.0, f64::max)
        };
        Ok(Sorted::new(self.each_replica().map(largest)).quantile(level))
    }

    fn symmetric(&self, multiplier: f64) -> Result<Vec<Interval>, Error> {
        let around = |(estimate, std_error): (&f64, f64)| Interval {
            lower: estimate - multiplier * std_error,
            upper: estimate + multiplier * std_error,
        };
        Ok(self
            .estimate
            .iter()
            .zip(self.std_errors()?)
            .map(around)
            .collect())
    }
}
