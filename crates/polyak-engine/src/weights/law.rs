use std::fmt;
use std::sync::Arc;

use rand::{Rng, RngExt};
use rand_distr::Beta;

use crate::Error;
use crate::error::require;

/// The law of the weights w in the paper's (6), with mean 1 and variance 1.
///
/// The default is 1 + √3 one time in four, and 1 − 1/√3 otherwise. It meets A4, its third central
/// moment of 1.15 is near the ideal 1, and a draw costs two random bits.
#[derive(Debug, Clone)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Deserialize),
    serde(try_from = "saved::Law")
)]
pub struct WeightLaw {
    min: f64,
    max: f64,
    pub(crate) shape: Shape,
}

#[derive(Debug, Clone)]
pub(crate) enum Shape {
    TwoPoint {
        p_high: f64,
    },
    Beta {
        alpha: f64,
        beta: f64,
        unit: Beta<f64>,
    },
    Custom(Sampler),
}

type Sample = dyn Fn(&mut dyn Rng) -> f64 + Send + Sync;

#[derive(Clone)]
pub(crate) struct Sampler(Arc<Sample>);

impl fmt::Debug for Sampler {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("..")
    }
}

const QUARTER: f64 = 0.25;

impl Default for WeightLaw {
    fn default() -> Self {
        Self::two_point_unchecked(QUARTER)
    }
}

impl WeightLaw {
    /// Two values, of which the higher has probability `p_high`. A4 holds when that is below ½.
    ///
    /// # Errors
    /// Unless 0 < `p_high` < 1.
    pub fn two_point(p_high: f64) -> Result<Self, Error> {
        require(
            "the higher weight's probability",
            p_high,
            p_high > 0.0 && p_high < 1.0,
            "above 0 and below 1",
        )
        .map(Self::two_point_unchecked)
    }

    fn two_point_unchecked(p_high: f64) -> Self {
        let reach = ((1.0 - p_high) / p_high).sqrt();
        Self {
            min: 1.0 - reach.recip(),
            max: 1.0 + reach,
            shape: Shape::TwoPoint { p_high },
        }
    }

    /// The paper's example (section A.3): Beta(α, β), shifted and scaled. A4 holds when
    /// α + β + 1 < β/α, as it does for (½, 2).
    ///
    /// # Errors
    /// Unless both parameters lie from 10⁻⁶ to 10⁶.
    pub fn shifted_beta(alpha: f64, beta: f64) -> Result<Self, Error> {
        const ALLOWED: &str = "from 1e-6 to 1e6";
        for (name, value) in [
            ("the Beta law's alpha", alpha),
            ("the Beta law's beta", beta),
        ] {
            require(name, value, (1e-6..=1e6).contains(&value), ALLOWED)?;
        }
        let unit = Beta::new(alpha, beta).map_err(|_| Error::OutOfRange {
            name: "the Beta law's alpha",
            value: alpha,
            allowed: ALLOWED,
        })?;
        let total = alpha + beta;
        let scale = total * ((total + 1.0) / (alpha * beta)).sqrt();
        let min = 1.0 - scale * alpha / total;
        Ok(Self {
            min,
            max: min + scale,
            shape: Shape::Beta { alpha, beta, unit },
        })
    }

    /// Your own law, whose draws lie from `min` to `max`, which may be infinite.
    ///
    /// It is for you to give it mean 1 and variance 1, and to draw only from the generator passed in.
    /// A run with such a law cannot be saved to a file.
    ///
    /// # Errors
    /// Unless `min` ≤ 1 ≤ `max`.
    pub fn custom(
        min: f64,
        max: f64,
        sample: impl Fn(&mut dyn Rng) -> f64 + Send + Sync + 'static,
    ) -> Result<Self, Error> {
        Ok(Self {
            min: require("the least weight", min, min <= 1.0, "at most the mean, 1")?,
            max: require(
                "the greatest weight",
                max,
                max >= 1.0,
                "at least the mean, 1",
            )?,
            shape: Shape::Custom(Sampler(Arc::new(sample))),
        })
    }

    /// W_min, the least weight.
    pub fn min(&self) -> f64 {
        self.min
    }

    /// W_max, the greatest weight.
    pub fn max(&self) -> f64 {
        self.max
    }

    /// Whether the paper's A4 holds: 0 < W_min < W_max < ∞. It is reported, not enforced.
    pub fn satisfies_a4(&self) -> bool {
        0.0 < self.min && self.min < self.max && self.max.is_finite()
    }

    /// E(w − 1)³, unless the law is your own. At 1 the replicas copy the estimate's skewness.
    pub fn third_central_moment(&self) -> Option<f64> {
        match self.shape {
            Shape::TwoPoint { .. } => Some(self.max + self.min - 2.0),
            Shape::Beta { alpha, beta, .. } => {
                let total = alpha + beta;
                Some(2.0 * (beta - alpha) * ((total + 1.0) / (alpha * beta)).sqrt() / (total + 2.0))
            }
            Shape::Custom(_) => None,
        }
    }

    /// Whether a draw is the AND of two random bits.
    #[inline]
    pub(crate) fn is_bitwise(&self) -> bool {
        matches!(self.shape, Shape::TwoPoint { p_high } if p_high == QUARTER)
    }

    #[inline]
    pub(super) fn sample(&self, rng: &mut impl Rng) -> f64 {
        match &self.shape {
            Shape::TwoPoint { p_high } => {
                [self.min, self.max][usize::from(rng.random::<f64>() < *p_high)]
            }
            Shape::Beta { unit, .. } => self.min + (self.max - self.min) * rng.sample(unit),
            Shape::Custom(Sampler(sample)) => sample(rng),
        }
    }
}

#[cfg(feature = "serde")]
mod saved {
    use super::{Error, Shape, WeightLaw};

    // Users' serialised values may hold the variants by position: add new ones at the end.
    #[derive(serde::Serialize, serde::Deserialize)]
    pub(super) enum Law {
        TwoPoint { p_high: f64 },
        ShiftedBeta { alpha: f64, beta: f64 },
    }

    impl TryFrom<Law> for WeightLaw {
        type Error = Error;

        fn try_from(law: Law) -> Result<Self, Error> {
            match law {
                Law::TwoPoint { p_high } => Self::two_point(p_high),
                Law::ShiftedBeta { alpha, beta } => Self::shifted_beta(alpha, beta),
            }
        }
    }

    impl serde::Serialize for WeightLaw {
        fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            match self.shape {
                Shape::TwoPoint { p_high } => Law::TwoPoint { p_high }.serialize(serializer),
                Shape::Beta { alpha, beta, .. } => {
                    Law::ShiftedBeta { alpha, beta }.serialize(serializer)
                }
                Shape::Custom(_) => Err(serde::ser::Error::custom(
                    "a custom weight law cannot be saved",
                )),
            }
        }
    }
}
