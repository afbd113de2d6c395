use crate::error::{self, Error};

/// The factor (((1 + μδ)ᵏ + Cμ²)/(1 − μδ)ᵏ⁻¹)^(T/μ) of (33), by which a k-th moment can grow
/// in T/μ steps. It is evaluated in logarithms, and is accurate for any small μ.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct GrowthFactor {
    ln_limit: f64,
    ln_ratio: f64,
    first_order: f64,
}

impl GrowthFactor {
    /// The factor for μ, δ, the time T and the power k, with Cμ² in place of the paper's O(μ²).
    ///
    /// # Errors
    /// Unless μ, δ, T and k are positive, μδ < 1 and (1 + μδ)ᵏ + Cμ² > 0.
    pub fn new(
        step: f64,
        gradient_lipschitz: f64,
        time: f64,
        power: usize,
        constant: f64,
    ) -> Result<Self, Error> {
        let delta = error::positive("gradient_lipschitz", gradient_lipschitz)?;
        let x = error::positive("step", step)? * delta;
        error::require("step", step, x < 1.0, "below 1/δ")?;
        let time = error::positive("time", time)?;
        let k = error::at_least_one("power", power)? as f64;
        let extra = constant * step * step * (-k * x.ln_1p()).exp();
        error::require("constant", constant, extra > -1.0, "above −(1 + μδ)ᵏ/μ²")?;
        let excess = k * ln_1p_excess(x) - (k - 1.0) * ln_1p_excess(-x) + extra.ln_1p();
        Ok(Self {
            ln_limit: error::finite("ln(limit)", (2.0 * k - 1.0) * time * delta)?,
            ln_ratio: error::finite("ln(value/limit)", time * (excess / step))?,
            first_order: step * time * (constant - delta * delta / 2.0),
        })
    }

    /// The factor itself.
    pub fn value(&self) -> f64 {
        (self.ln_limit + self.ln_ratio).exp()
    }

    /// e^((2k − 1)Tδ), its limit as μ → 0.
    pub fn limit(&self) -> f64 {
        self.ln_limit.exp()
    }

    /// ln(value/limit).
    pub fn ln_ratio(&self) -> f64 {
        self.ln_ratio
    }

    /// μT(C − δ²/2), the leading term of [`ln_ratio`](Self::ln_ratio).
    pub fn first_order_ln_ratio(&self) -> f64 {
        self.first_order
    }
}

/// ln(1 + x) − x, by its series where the difference would cancel.
fn ln_1p_excess(x: f64) -> f64 {
    if x.abs() > 0.01 {
        return x.ln_1p() - x;
    }
    (2..=10).rev().map(|n| -(-x).powi(n) / f64::from(n)).sum()
}
