//! What it costs to use Σ∞ where Σₙ is the truth.

use faer::Mat;
use polyak_schedule::Schedule;

use super::Linearisation;
use crate::error::{
    Result, require_finite, require_n, require_positive, require_probability, require_vector,
};
use crate::matrix::{dot, product};
use crate::special::{QuadraticForm, first_where};
use crate::{Gaussian, normal_cdf};

/// The z for which ±z standard deviations hold `level` of a normal law.
pub(super) fn normal_multiplier(level: f64) -> Result<f64> {
    require_probability("the level", level)?;
    Ok(first_where(|z| 2.0 * normal_cdf(-z) <= 1.0 - level))
}

pub(super) fn sd_along(direction: &[f64], covariance: &Mat<f64>) -> Result<f64> {
    let variance = dot(direction, &product(covariance.as_ref(), direction));
    require_positive("the variance along the direction", variance).map(f64::sqrt)
}

/// The share of N(`bias`, `sd`²) that lies within `half_width` of zero.
pub(super) fn share_within(half_width: f64, bias: f64, sd: f64) -> f64 {
    let [low, high] = [-half_width, half_width].map(|end| normal_cdf((end - bias) / sd));
    (high - low).max(0.0)
}

impl<S: Schedule> Linearisation<S> {
    /// The probability that the interval uᵀθ̄ₙ ± z·√(uᵀΣ∞u/n) of nominal `level` covers uᵀθ*,
    /// for u = `direction`, when the error has the [`law`](Self::law) N(mean, Σₙ).
    ///
    /// A plug-in interval with a perfect estimate of Σ∞ has this coverage.
    ///
    /// # Errors
    /// As for [`sigma_n`](Self::sigma_n), unless 0 < `level` < 1, and unless `direction` is a
    /// finite vector of length d along which there is noise.
    pub fn interval_coverage(&self, direction: &[f64], n: u64, level: f64) -> Result<f64> {
        require_vector("the direction", direction, self.dim())?;
        let half_width = normal_multiplier(level)? * sd_along(direction, &self.sigma_infinity())?;
        let bias = dot(direction, &self.mean(n)?);
        let sd = sd_along(direction, &self.sigma_n(n)?)?;
        require_finite("the bias along the direction", &[bias])?;
        Ok(share_within(half_width, bias, sd))
    }

    /// The probability, to about 10⁻⁹, that the ellipsoid n(θ̄ₙ − θ)ᵀΣ∞⁻¹(θ̄ₙ − θ) ≤ χ²_d(`level`)
    /// covers θ*, when the error has the [`law`](Self::law) N(mean, Σₙ).
    ///
    /// # Errors
    /// As for [`law`](Self::law), and unless 0 < `level` < 1.
    pub fn ellipsoid_coverage(&self, n: u64, level: f64) -> Result<f64> {
        require_probability("the level", level)?;
        let radius = QuadraticForm::central(std::iter::repeat_n(1.0, self.dim())).quantile(level);
        let truth = self.law(n)?.relative_to(&self.limit_law()?)?;
        Ok(QuadraticForm::new(&truth.variances, &truth.means).cdf(radius))
    }

    /// The n, to within 1%, from which the [`law`](Self::law) N(mean, Σₙ) stays within the convex
    /// distance `distance` of N(0, Σ∞) up to `last_n`. `None` if it is further away at `last_n`.
    ///
    /// From that n on, the probability of any convex set is wrong by at most `distance`. The first
    /// approach need not be the lasting one: with a large k₀, Σₙ rises through Σ∞ and comes back.
    /// Where the distance is not known exactly, its upper bracket is used.
    ///
    /// # Errors
    /// As for [`law`](Self::law) at `last_n`, and unless 0 < `distance` < 1.
    pub fn n_within(&self, distance: f64, last_n: u64) -> Result<Option<u64>> {
        require_probability("the distance", distance)?;
        require_n(last_n)?;
        let (limit, mut path) = (self.limit_law()?, self.sigma_path());
        let mut since = None;
        while path.n() < last_n {
            let n = path.next_look(last_n);
            let covariance = path.advance_to(n)?.covariance()?;
            let law = Gaussian::new(&path.mean()?, covariance.as_ref())?;
            let within = law.convex_distance(&limit)?.upper() <= distance;
            since = within.then(|| since.unwrap_or(n));
        }
        Ok(since)
    }
}
