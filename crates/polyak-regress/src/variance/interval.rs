//! Intervals for one number, with the p-values that match them.

use polyak_engine::{ANYTIME_SAMPLES, Bootstrap, anytime_multiplier};

use crate::error::Result;
use crate::settings::IntervalKind;
use crate::variance::correction::Correction;

/// An estimated number and what is known of its error.
pub(crate) struct Quantity<'a> {
    pub(crate) estimate: f64,
    pub(crate) std_error: f64,
    pub(crate) replicas: &'a [f64],
    pub(crate) correction: Correction,
    /// The rows behind it.
    pub(crate) rows: u64,
}

impl IntervalKind {
    /// The half-length in standard errors, were the interval symmetric.
    pub(crate) fn multiplier(self, level: f64, correction: Correction, rows: u64) -> Result<f64> {
        Ok(match self {
            Self::Anytime => {
                correction.widened(anytime_multiplier(level, rows as f64, ANYTIME_SAMPLES)?)
            }
            Self::Normal | Self::Basic | Self::Percentile | Self::Sandwich => {
                correction.multiplier(level)
            }
        })
    }
}

impl Quantity<'_> {
    /// The interval's ends, and the p-value of the number being zero.
    pub(crate) fn interval(
        &self,
        level: f64,
        kind: IntervalKind,
    ) -> Result<(f64, f64, Option<f64>)> {
        match kind {
            IntervalKind::Normal | IntervalKind::Sandwich | IntervalKind::Anytime => {
                self.symmetric(level, kind)
            }
            IntervalKind::Basic => self.ranked(
                level,
                polyak_engine::IntervalKind::Basic,
                2.0 * self.estimate,
            ),
            IntervalKind::Percentile => {
                self.ranked(level, polyak_engine::IntervalKind::Percentile, 0.0)
            }
        }
    }

    fn symmetric(&self, level: f64, kind: IntervalKind) -> Result<(f64, f64, Option<f64>)> {
        let reach = self.std_error * kind.multiplier(level, self.correction, self.rows)?;
        let distance = (self.estimate / self.std_error).abs();
        let p_value = match kind {
            _ if !distance.is_finite() => None,
            IntervalKind::Anytime => Some(self.anytime_p_value(distance)?),
            _ => Some(self.correction.p_value(distance)),
        };
        Ok((self.estimate - reach, self.estimate + reach, p_value))
    }

    /// By bisection on its logarithm, down to where a level would round to 1.
    fn anytime_p_value(&self, distance: f64) -> Result<f64> {
        let (mut low, mut high) = (1e-15_f64, 1.0 - 1e-9);
        for _ in 0..30 {
            let middle = (low * high).sqrt();
            let reach =
                IntervalKind::Anytime.multiplier(1.0 - middle, self.correction, self.rows)?;
            *(if reach > distance {
                &mut low
            } else {
                &mut high
            }) = middle;
        }
        Ok(high)
    }

    /// An interval from the replicas' quantiles, which ends at zero where a replica is at `pivot`.
    fn ranked(
        &self,
        level: f64,
        kind: polyak_engine::IntervalKind,
        pivot: f64,
    ) -> Result<(f64, f64, Option<f64>)> {
        let bootstrap = Bootstrap::new(vec![self.estimate], self.replicas.to_vec())?;
        let interval = bootstrap.intervals(level, kind)?[0];
        let below = self
            .replicas
            .iter()
            .filter(|&&value| value <= pivot)
            .count();
        let above = self
            .replicas
            .iter()
            .filter(|&&value| value >= pivot)
            .count();
        let tail = (below.min(above) + 1) as f64 / (self.replicas.len() + 1) as f64;
        Ok((interval.lower, interval.upper, Some((2.0 * tail).min(1.0))))
    }
}
