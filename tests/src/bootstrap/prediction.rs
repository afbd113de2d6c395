//! What the linearised recursion predicts at a finite n. The papers' rates are limits, reached
//! slowly, so these say how far from its limit a measured slope should be.

use polyak_rates::{Band, Curve};
use polyak_schedule::Schedule;
use polyak_theory::{Bounds, Instance, Linearisation, Reading, normal_cdf};

use super::setting::{Grid, Setting, Steps};
use crate::{Check, Result};

/// V₀ to Vₙ₋₁, the variances of the linearised iterates from θ*, under noise of variance 1.
pub(super) fn iterate_variances(steps: Steps, curvature: f64, n: u64) -> Vec<f64> {
    let next = |variance: &mut f64, k| {
        let step = steps.step(k);
        *variance = (1.0 - step * curvature).powi(2) * *variance + step * step;
        Some(*variance)
    };
    [0.0].into_iter().chain((1..n).scan(0.0, next)).collect()
}

/// The theory of G = Σ_ξ = 1.
pub(super) fn unit_problem(steps: Steps) -> Result<Linearisation<Steps>> {
    Ok(Linearisation::scalar(1.0, 1.0, steps)?)
}

/// Q₀ to Qₙ₋₁ for G = 1.
pub(super) fn q_weights(steps: Steps, n: u64) -> Result<Vec<f64>> {
    Ok(unit_problem(steps)?.q_sequence(n)?.eigenvalues().to_vec())
}

/// Σₙ for G = Σ_ξ = 1.
pub(super) fn sigma_n(steps: Steps, n: u64) -> Result<f64> {
    Ok(unit_problem(steps)?.sigma_n(n)?[(0, 0)])
}

impl Setting {
    /// ΣQᵢᵖVᵢ₋₁.
    fn weighted_variances(self, power: i32, n: u64) -> Result<f64> {
        let (q, variances) = (
            q_weights(self.steps, n)?,
            iterate_variances(self.steps, 1.0, n),
        );
        Ok(q[1..]
            .iter()
            .zip(variances)
            .map(|(q, variance)| q.powi(power) * variance)
            .sum())
    }

    /// bₙ = −εΣQᵢVᵢ₋₁/√n, the mean of the remainder to leading order, since H(x) ≈ εx².
    pub(super) fn bias(self, n: u64) -> Result<f64> {
        Ok(-self.epsilon * self.weighted_variances(1, n)? / (n as f64).sqrt())
    }

    /// The root mean square of the remainder's part from g, since g(x) ≈ ±ρx.
    pub(super) fn rms_from_g(self, n: u64) -> Result<f64> {
        Ok(self.rho * (self.weighted_variances(2, n)? / n as f64).sqrt())
    }

    /// The law of √n(θ̄ₙ − θ*) to second order.
    pub(super) fn law(self, n: u64) -> Result<Law> {
        let (q, variance) = (q_weights(self.steps, n)?, sigma_n(self.steps, n)?);
        // With cₖ = √n·Cov(xₖ, W), knowing W adds (cₖ²/nΣₙ)(W²/Σₙ − 1) to the mean of xₖ².
        let (mut covariance, mut sum) = (0.0, 0.0);
        for (k, q) in (1..).zip(&q[1..]) {
            sum += q * covariance * covariance;
            covariance += self.steps.step(k) * (q - covariance);
        }
        let bend = -self.epsilon * sum / (variance * (n as f64).powf(1.5));
        Ok(Law {
            bias: self.bias(n)?,
            variance,
            bend,
        })
    }

    /// The paper's explicit bounds.
    pub(super) fn bounds(self) -> Result<Bounds> {
        let instance = Instance::of(&self.problem(1)?, self.steps.polynomial()?)?;
        Ok(Bounds::new(
            &instance.start_distance(0.0)?,
            Reading::Corrected,
        )?)
    }
}

/// The law of W + E(D | W) = W + bias + bend·(W²/variance − 1), for a Gaussian W.
#[derive(Debug, Clone, Copy)]
pub(super) struct Law {
    pub(super) bias: f64,
    pub(super) variance: f64,
    bend: f64,
}

impl Law {
    /// To first order in the bend.
    pub(super) fn cdf(self, x: f64) -> f64 {
        let shifted = x - self.bias;
        self.linear_cdf(shifted - self.bend * (shifted * shifted / self.variance - 1.0))
    }

    /// The distribution function of W.
    pub(super) fn linear_cdf(self, x: f64) -> f64 {
        normal_cdf(x / self.variance.sqrt())
    }
}

/// A rate whose value at each n is also predicted.
pub(super) struct Rate<'a> {
    pub(super) quantity: &'a str,
    /// The exponent in the limit.
    pub(super) exponent: f64,
    /// How far the terms that the prediction leaves out may move the slope.
    pub(super) tolerance: f64,
}

impl Rate<'_> {
    /// Checks that the slope lies between the limit's and the prediction's on this grid.
    pub(super) fn check(&self, measured: &Curve, grid: Grid, predicted: &[f64]) -> Result<Check> {
        let predicted = grid.curve(predicted)?;
        let finite = predicted.slope().value();
        let band = Band::between(self.exponent.min(finite), self.exponent.max(finite));
        let band = band
            .tolerance(self.tolerance)
            .resolution(0.15 * self.exponent.abs().max(1.0));
        let name = format!("slope of {} (limit {:.2})", self.quantity, self.exponent);
        Ok(Check::slope(name, measured, band)
            .predicted("finite-n prediction", &predicted)
            .axes("n", self.quantity))
    }
}

/// Checks that no point of a curve lies above an explicit bound.
pub(super) fn under_bound(name: &str, curve: &Curve, bounds: &[f64]) -> Check {
    let ratios = curve.clone().over(bounds).points();
    Check::holds(name, ratios.iter().all(|ratio| ratio.value() <= 1.0))
}
