//! What turns a standard error from few rows into an interval that covers.

use polyak_engine::student_multiplier;
use polyak_estimate::common::student;
use statrs::distribution::{ContinuousCDF, Normal};

/// A variance runs short by a factor, and is then about χ² over its degrees of freedom.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Correction {
    pub(crate) freedom: f64,
    /// The share of the variance that the residuals do not show.
    pub(crate) shortfall: f64,
}

impl Correction {
    pub(crate) const NONE: Self = Self {
        freedom: f64::INFINITY,
        shortfall: 0.0,
    };

    /// The worse of two in each respect.
    pub(crate) fn worst(self, other: Self) -> Self {
        Self {
            freedom: self.freedom.min(other.freedom),
            shortfall: self.shortfall.max(other.shortfall),
        }
    }

    /// For a combination of terms, given each one's correction and its part in the variance.
    pub(crate) fn blend(parts: impl Iterator<Item = (Self, f64)>) -> Self {
        let (mut total, mut scarcity, mut shortfall) = (f64::MIN_POSITIVE, 0.0, 0.0);
        for (it, part) in parts {
            total += part;
            scarcity += part / it.freedom;
            shortfall += part * it.shortfall;
        }
        Self {
            freedom: total / scarcity,
            shortfall: shortfall / total,
        }
    }

    /// For a variance that has been multiplied by `factor` already.
    pub(crate) fn after(self, factor: f64) -> Self {
        Self {
            shortfall: (1.0 - factor * (1.0 - self.shortfall)).max(0.0),
            ..self
        }
    }

    /// With the correction for the standard deviation of so many values.
    pub(crate) fn at_most(self, values: usize) -> Self {
        self.worst(Self {
            freedom: values as f64 - 1.0,
            shortfall: (values as f64).recip(),
        })
    }

    /// The half-length of an interval, in standard errors.
    pub(crate) fn multiplier(self, level: f64) -> f64 {
        self.widened(-Normal::standard().inverse_cdf(0.5 * (1.0 - level)))
    }

    /// What stands in for the normal quantile z.
    pub(crate) fn widened(self, z: f64) -> f64 {
        student_multiplier(z, self.freedom) / (1.0 - self.shortfall).sqrt()
    }

    /// One minus the level at which an interval reaches `distance` standard errors.
    pub(crate) fn p_value(self, distance: f64) -> f64 {
        let (t, freedom) = (distance * (1.0 - self.shortfall).sqrt(), self.freedom);
        2.0 * match student(freedom) {
            Some(student) => student.sf(t),
            None if freedom.is_infinite() => Normal::standard().sf(t),
            None => Normal::standard().sf(((freedom - 0.5) * (t * t / freedom).ln_1p()).sqrt()),
        }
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
            let correction = Correction {
                freedom,
                shortfall: 0.75,
            };
            let reach = correction.multiplier(0.95);
            assert!((reach / (2.0 * t) - 1.0).abs() < 3e-7, "{freedom}: {reach}");
            assert!((correction.p_value(reach) - 0.05).abs() < 1e-9, "{freedom}");
        }
    }
}
