use statrs::function::erf::erfc;

use crate::error::{self, Error};
use crate::linalg::bisect;

/// The law of the number of steps that SGD needs to leave a saddle. It is not in the paper.
///
/// Along a direction v of curvature −λ, the short-term model (44) stands at
/// (m + √V·Z)(1 + μλ)ʲ from the crest after j ≫ 1/(μλ) steps. Here m = vᵀ∇J/λ,
/// V = μ·vᵀRv/(λ(2 + μλ)) and Z is standard normal. So it reaches the distance r at
///
/// T = ln(r/|m + √V·Z|)/ln(1 + μλ).
///
/// The law needs √V ≪ r, and a risk that is roughly quadratic up to r. T is of order
/// ln(1/μ)/(2μλ), and so longer than the [descent horizon](crate::SaddleGuarantees::horizon).
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct ExitLaw {
    /// ln(1 + μλ)
    growth: f64,
    offset: f64,
    spread: f64,
    radius: f64,
}

impl ExitLaw {
    /// The law from the crest, for μ, the `rate` λ, the noise `variance` vᵀRv and the `radius` r.
    ///
    /// # Errors
    /// [`Error::Stuck`] if the variance is zero; or unless the others are positive.
    pub fn new(step: f64, rate: f64, variance: f64, radius: f64) -> Result<Self, Error> {
        Self::with_slope(step, rate, variance, radius, 0.0)
    }

    /// The law from beside the crest, where the gradient along v is `slope`.
    ///
    /// # Errors
    /// [`Error::Stuck`] if both the variance and the slope are zero; or as for [`new`](Self::new).
    pub fn with_slope(
        step: f64,
        rate: f64,
        variance: f64,
        radius: f64,
        slope: f64,
    ) -> Result<Self, Error> {
        let pull = error::positive("step", step)? * error::positive("rate", rate)?;
        let spread = error::non_negative("variance", variance)? * spread_factor(step, rate);
        let law = Self {
            growth: error::positive("step × rate", pull)?.ln_1p(),
            offset: error::finite("slope / rate", slope / rate)?.abs(),
            spread: error::finite("step × variance / rate", spread)?.sqrt(),
            radius: error::positive("radius", radius)?,
        };
        if law.offset == 0.0 && law.spread == 0.0 {
            return Err(Error::Stuck);
        }
        Ok(law)
    }

    /// √V: how far the noise moves a path before the curvature takes over.
    pub fn spread(&self) -> f64 {
        self.spread
    }

    /// The steps within which half of all runs leave.
    pub fn median(&self) -> f64 {
        self.steps_for(0.5)
    }

    /// The steps within which a run leaves with this probability.
    ///
    /// # Errors
    /// Unless 0 < `probability` < 1.
    pub fn quantile(&self, probability: f64) -> Result<f64, Error> {
        Ok(self.steps_for(error::probability("probability", probability)?))
    }

    /// The probability that a run has left within `steps` steps.
    pub fn probability_by(&self, steps: u64) -> f64 {
        self.beyond(self.radius * (-self.growth * steps as f64).exp())
    }

    pub(crate) fn steps_for(&self, probability: f64) -> f64 {
        let far = self.offset + 40.0 * self.spread;
        let distance = bisect(0.0, far, |distance| self.beyond(distance) > probability);
        ((self.radius.ln() - distance.ln()) / self.growth).max(0.0)
    }

    /// P(|m + √V·Z| ≥ distance)
    fn beyond(&self, distance: f64) -> f64 {
        if self.spread == 0.0 {
            return f64::from(self.offset >= distance);
        }
        let tail = |gap: f64| erfc(gap / self.spread / std::f64::consts::SQRT_2) / 2.0;
        tail(distance - self.offset) + tail(distance + self.offset)
    }
}

/// V for a unit noise variance.
pub(crate) fn spread_factor(step: f64, rate: f64) -> f64 {
    step / (rate * (2.0 + step * rate))
}
