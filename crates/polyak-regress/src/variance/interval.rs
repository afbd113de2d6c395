//! Intervals for one number, with the p-values that match them.

use polyak_engine::Bootstrap;
pub(crate) use polyak_estimate::common::multiplier as t_multiplier;
use polyak_estimate::common::student;
use statrs::distribution::{ContinuousCDF, Normal};

use crate::error::Result;
use crate::settings::IntervalKind;

/// One minus the level at which the normal interval reaches `distance` standard errors.
fn normal_p_value(distance: f64, effective_rows: f64) -> f64 {
    let freedom = effective_rows - 1.0;
    if freedom.is_infinite() {
        return 2.0 * Normal::standard().sf(distance);
    }
    let t = distance * (freedom / effective_rows).sqrt();
    2.0 * match student(freedom) {
        Some(student) => student.sf(t),
        None => Normal::standard().sf(((freedom - 0.5) * (t * t / freedom).ln_1p()).sqrt()),
    }
}

/// An estimated number and what is known of its error.
pub(crate) struct Quantity<'a> {
    pub(crate) estimate: f64,
    pub(crate) std_error: f64,
    pub(crate) replicas: &'a [f64],
    /// ν; infinite for no correction.
    pub(crate) effective_rows: f64,
}

impl Quantity<'_> {
    /// The interval's ends, and the p-value of the number being zero.
    pub(crate) fn interval(
        &self,
        level: f64,
        kind: IntervalKind,
    ) -> Result<(f64, f64, Option<f64>)> {
        match kind {
            IntervalKind::Normal => Ok(self.symmetric(level, self.effective_rows)),
            IntervalKind::Sandwich => Ok(self.symmetric(level, f64::INFINITY)),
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

    fn symmetric(&self, level: f64, effective_rows: f64) -> (f64, f64, Option<f64>) {
        let reach = self.std_error * t_multiplier(level, effective_rows);
        let distance = (self.estimate / self.std_error).abs();
        let p_value = distance
            .is_finite()
            .then(|| normal_p_value(distance, effective_rows));
        (self.estimate - reach, self.estimate + reach, p_value)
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_multiplier_is_scipys_t_quantile_and_the_p_value_inverts_it() {
        // scipy.stats.t.ppf(0.975, freedom)
        for (freedom, t) in [
            (1.0, 12.706_204_736_174_7),
            (7.0, 2.364_624_251_592_78),
            (999.0, 1.962_341_461_133_45),
            (1000.0, 1.962_339_080_826_41),
            (1e6, 1.959_966_356_814_11),
        ] {
            let rows: f64 = freedom + 1.0;
            let reach = t_multiplier(0.95, rows);
            assert!(
                (reach / (t * (rows / freedom).sqrt()) - 1.0).abs() < 3e-7,
                "{freedom}: {reach}"
            );
            assert!(
                (normal_p_value(reach, rows) - 0.05).abs() < 1e-9,
                "{freedom}"
            );
        }
    }
}
