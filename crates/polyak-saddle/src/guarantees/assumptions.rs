use crate::error::{self, Error};

/// Lipschitz gradients (10) and Lipschitz Hessians (11).
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Smoothness {
    gradient_lipschitz: f64,
    hessian_lipschitz: f64,
}

impl Smoothness {
    /// The constants δ of (10) and ρ of (11).
    ///
    /// # Errors
    /// Unless δ > 0 and ρ ≥ 0.
    pub fn new(gradient_lipschitz: f64, hessian_lipschitz: f64) -> Result<Self, Error> {
        Ok(Self {
            gradient_lipschitz: error::positive("gradient_lipschitz", gradient_lipschitz)?,
            hessian_lipschitz: error::non_negative("hessian_lipschitz", hessian_lipschitz)?,
        })
    }

    /// δ, which bounds the size of every Hessian eigenvalue (12).
    pub fn gradient_lipschitz(&self) -> f64 {
        self.gradient_lipschitz
    }

    /// ρ.
    pub fn hessian_lipschitz(&self) -> f64 {
        self.hessian_lipschitz
    }

    /// ρ·distance³/6: how far the risk can lie from its quadratic expansion (13).
    pub fn cubic_remainder(&self, distance: f64) -> f64 {
        self.hessian_lipschitz * distance.abs().powi(3) / 6.0
    }
}

/// The relative bound (16) on the gradient noise s: E‖s‖⁴ ≤ β⁴‖∇J‖⁴ + σ⁴.
///
/// σ² bounds the total variance, summed over coordinates. N(0, aI) in M dimensions has
/// σ² = a√(M² + 2M). The descent results need only (17), for which the trace aM will do.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct NoiseBound {
    relative: f64,
    variance: f64,
}

impl NoiseBound {
    /// The constants β and σ².
    ///
    /// # Errors
    /// If either is negative or not finite.
    pub fn new(relative: f64, variance: f64) -> Result<Self, Error> {
        Ok(Self {
            relative: error::non_negative("relative", relative)?,
            variance: error::non_negative("variance", variance)?,
        })
    }

    /// β, the part of the noise that grows with the gradient.
    pub fn relative(&self) -> f64 {
        self.relative
    }

    /// σ², the part that remains where the gradient vanishes.
    pub fn variance(&self) -> f64 {
        self.variance
    }

    /// β⁴‖∇J‖⁴ + σ⁴ (16), given ‖∇J‖².
    pub fn fourth_moment_at(&self, gradient_squared: f64) -> f64 {
        (self.relative.powi(2) * gradient_squared).powi(2) + self.variance.powi(2)
    }

    /// β²‖∇J‖² + σ² (17), given ‖∇J‖².
    pub fn variance_at(&self, gradient_squared: f64) -> f64 {
        self.relative.powi(2) * gradient_squared + self.variance
    }
}

/// Smooth noise covariances (19): ‖R(x) − R(y)‖ ≤ β_R‖x − y‖^γ, near a saddle.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct CovarianceSmoothness {
    constant: f64,
    holder: f64,
}

impl CovarianceSmoothness {
    /// The constant β_R and the exponent γ.
    ///
    /// # Errors
    /// Unless β_R ≥ 0 and 0 < γ ≤ 1. The paper allows γ up to 4, but only a constant covariance
    /// satisfies (19) with γ > 1.
    pub fn new(constant: f64, holder: f64) -> Result<Self, Error> {
        let usable = holder > 0.0 && holder <= 1.0;
        Ok(Self {
            constant: error::non_negative("constant", constant)?,
            holder: error::require("holder", holder, usable, "above 0 and at most 1")?,
        })
    }

    /// β_R·distance^γ: the most that the covariance changes over a distance.
    pub fn change_over(&self, distance: f64) -> f64 {
        self.constant * distance.abs().powf(self.holder)
    }

    /// 1 + γ/2: the power of μ in the remainder of (53). (140) prints 1 + γ.
    pub fn remainder_order(&self) -> f64 {
        1.0 + self.holder / 2.0
    }
}
