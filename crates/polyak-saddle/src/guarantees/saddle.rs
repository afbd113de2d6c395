use super::{Guarantees, Region};
use crate::error::{self, Error};

/// What SGD achieves at strict saddles, and how long it needs to reach M: (52) to (54).
///
/// These are leading terms as μ → 0. The conditions on μ are
/// [reported](Self::unmet_conditions), not enforced.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct SaddleGuarantees {
    base: Guarantees,
    dim: f64,
    tau: f64,
    escape_variance: f64,
}

impl SaddleGuarantees {
    /// Adds the dimension M, the curvature τ that makes a saddle strict, and the least noise
    /// variance σ_ℓ² along a descent direction (31).
    ///
    /// With `dim` = 1 the results are free of the dimension. That form holds too, because σ²
    /// already sums over the directions.
    ///
    /// # Errors
    /// Unless all three are positive; or if a result overflows.
    pub fn new(
        base: Guarantees,
        dim: usize,
        tau: f64,
        escape_variance: f64,
    ) -> Result<Self, Error> {
        let guarantees = Self {
            base,
            dim: error::at_least_one("dim", dim)? as f64,
            tau: error::positive("tau", tau)?,
            escape_variance: error::positive("escape_variance", escape_variance)?,
        };
        error::finite("the horizon (52)", guarantees.unrounded_horizon())?;
        error::finite("the descent (53)", guarantees.sharp_descent())?;
        Ok(guarantees)
    }

    /// The set (21) to (24) of a point with this ‖∇J‖² and this lowest Hessian eigenvalue.
    ///
    /// # Errors
    /// If either is not finite, or ‖∇J‖² is negative.
    pub fn region(&self, gradient_squared: f64, lowest_curvature: f64) -> Result<Region, Error> {
        error::non_negative("gradient_squared", gradient_squared)?;
        error::finite("lowest_curvature", lowest_curvature)?;
        Ok(if gradient_squared >= self.base.gradient_threshold() {
            Region::LargeGradient
        } else if lowest_curvature <= -self.tau {
            Region::StrictSaddle
        } else {
            Region::SecondOrder
        })
    }

    /// 1/(2δ): the largest step for which (132) holds. The paper prints 2/δ.
    pub fn step_limit(&self) -> f64 {
        0.5 / self.base.smoothness.gradient_lipschitz()
    }

    /// Mπ/(2δ): the largest step for which (148), and so (54), holds.
    pub fn visit_step_limit(&self) -> f64 {
        self.dim * self.base.failure_prob * self.step_limit()
    }

    /// The conditions of (52) to (54) that these constants break, in words.
    pub fn unmet_conditions(&self) -> Vec<&'static str> {
        let Guarantees {
            smoothness,
            noise,
            step,
            ..
        } = self.base;
        let conditions = [
            (step <= self.step_limit(), "μ ≤ 1/(2δ), for (132)"),
            (step <= self.visit_step_limit(), "μ ≤ Mπ/(2δ), for (148)"),
            (
                self.tau <= smoothness.gradient_lipschitz(),
                "τ ≤ δ, or H is empty",
            ),
            (
                self.escape_variance <= noise.variance(),
                "σ_ℓ² ≤ σ², a part of it",
            ),
        ];
        let unmet = conditions.into_iter().filter(|(met, _)| !met);
        unmet.map(|(_, condition)| condition).collect()
    }

    /// ln(2Mσ²/σ_ℓ² + 1)/ln(1 + 2μτ) (52), without its O(μ).
    pub fn unrounded_horizon(&self) -> f64 {
        let ratio = 2.0 * self.dim * self.base.noise.variance() / self.escape_variance;
        ratio.ln_1p() / (2.0 * self.base.step * self.tau).ln_1p()
    }

    /// The descent horizon i^s: (52) rounded up, and at most [`u64::MAX`].
    ///
    /// It buys a descent of order μ. For the time to leave, see [`ExitLaw`](crate::ExitLaw).
    pub fn horizon(&self) -> u64 {
        self.unrounded_horizon().ceil() as u64
    }

    /// μMσ²/4: the expected descent over the horizon that the proof of (53) gives.
    pub fn descent(&self) -> f64 {
        self.base.step * self.dim * self.base.noise.variance() / 4.0
    }

    /// [`descent`](Self::descent), unless it exceeds `risk_gap` = J(w) − J°, all that there is.
    ///
    /// The remainder of (53) is not uniform in M, and then it outweighs the leading term.
    pub fn descent_within(&self, risk_gap: f64) -> Option<f64> {
        Some(self.descent()).filter(|&descent| descent <= risk_gap)
    }

    /// μMσ²/2: (53) as printed. It is too large, because (142) drops a factor ½.
    pub fn printed_descent(&self) -> f64 {
        2.0 * self.descent()
    }

    /// μ((2M − 1)σ² + σ_ℓ²)/4: the largest leading term that (53) can have.
    pub fn sharp_descent(&self) -> f64 {
        let stable = self.base.noise.variance() - self.escape_variance;
        self.printed_descent() - self.base.step * stable / 4.0
    }

    /// (J(w₀) − J°)/(μ²c₂π) (150): the rounds within which M is visited with probability 1 − π.
    /// A round is one step, or one horizon in H.
    ///
    /// # Errors
    /// If `risk_gap` = J(w₀) − J° is negative, or it or the bound is not finite.
    pub fn round_bound(&self, risk_gap: f64) -> Result<f64, Error> {
        let gain = self.base.greatest_ascent() * self.base.failure_prob;
        error::finite(
            "the bound (150)",
            error::non_negative("risk_gap", risk_gap)? / gain,
        )
    }

    /// i° (54): the steps within which M is visited with probability 1 − π.
    ///
    /// # Errors
    /// As for [`round_bound`](Self::round_bound).
    pub fn iteration_bound(&self, risk_gap: f64) -> Result<f64, Error> {
        Ok(self.round_bound(risk_gap)? * self.unrounded_horizon().ceil())
    }
}
