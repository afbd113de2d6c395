use std::fmt;

use super::{NoiseBound, Smoothness};
use crate::error::{self, Error};

/// The three sets into which (21) to (24) divide the space. They print as G, H and M.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Region {
    /// G (21): the gradient is large enough for one step to descend on average.
    LargeGradient,
    /// H (23): a small gradient, and a curvature of −τ or below.
    StrictSaddle,
    /// M (24): a small gradient, and all curvatures above −τ.
    ///
    /// It holds the local minima, but also gentle slopes and degenerate saddles.
    SecondOrder,
}

impl fmt::Display for Region {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::LargeGradient => "G",
            Self::StrictSaddle => "H",
            Self::SecondOrder => "M",
        })
    }
}

/// What one step of constant-step SGD achieves: (21), (25), (26) and (34) to (36).
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Guarantees {
    pub(super) smoothness: Smoothness,
    pub(super) noise: NoiseBound,
    pub(super) step: f64,
    pub(super) failure_prob: f64,
}

impl Guarantees {
    /// The guarantees for the step size μ and the failure probability π.
    ///
    /// # Errors
    /// Unless σ > 0, 0 < π < 1 and μ lies strictly between 0 and the limit (34); or if the
    /// threshold overflows.
    pub fn new(
        smoothness: Smoothness,
        noise: NoiseBound,
        step: f64,
        failure_prob: f64,
    ) -> Result<Self, Error> {
        let guarantees = Self {
            smoothness,
            noise,
            step: error::positive("step", step)?,
            failure_prob: error::probability("failure_prob", failure_prob)?,
        };
        if noise.variance() == 0.0 {
            return Err(Error::NoNoise);
        }
        let limit = guarantees.step_limit();
        if step >= limit || guarantees.c1() <= 0.0 {
            return Err(Error::StepTooLarge { step, limit });
        }
        error::finite("the threshold (21)", guarantees.gradient_threshold())?;
        Ok(guarantees)
    }

    /// 2/(δ(1 + β²)) (34). The limit itself is excluded, because it makes c₁ zero.
    pub fn step_limit(&self) -> f64 {
        2.0 / (self.smoothness.gradient_lipschitz() * (1.0 + self.noise.relative().powi(2)))
    }

    /// c₁ = 1 − μδ(1 + β²)/2 (25).
    pub fn c1(&self) -> f64 {
        1.0 - self.step / self.step_limit()
    }

    /// c₂ = δσ²/2 (26).
    pub fn c2(&self) -> f64 {
        self.smoothness.gradient_lipschitz() * self.noise.variance() / 2.0
    }

    /// μ(c₂/c₁)(1 + 1/π): the value of ‖∇J‖² at which G begins (21).
    pub fn gradient_threshold(&self) -> f64 {
        self.step * self.c2() / self.c1() * (1.0 + self.failure_prob.recip())
    }

    /// μ²c₂/π: the least expected descent of one step in G (35).
    pub fn least_descent(&self) -> f64 {
        self.greatest_ascent() / self.failure_prob
    }

    /// μ²c₂: the greatest expected ascent of one step in M (36).
    pub fn greatest_ascent(&self) -> f64 {
        self.step.powi(2) * self.c2()
    }

    /// −μc₁‖∇J‖² + μ²c₂: the bound (64) on the expected change of the risk in one step.
    pub fn change_at(&self, gradient_squared: f64) -> f64 {
        self.greatest_ascent() - self.step * self.c1() * gradient_squared
    }
}

/// The threshold (21) for a local δ and a local total variance, which leaves nothing to β.
///
/// It is zero without curvature or noise, and infinite past the limit (34).
pub(crate) fn gradient_threshold(step: f64, failure_prob: f64, delta: f64, variance: f64) -> f64 {
    if delta <= 0.0 || variance <= 0.0 {
        return 0.0;
    }
    let threshold = || {
        let (smoothness, noise) = (
            Smoothness::new(delta, 0.0)?,
            NoiseBound::new(0.0, variance)?,
        );
        Guarantees::new(smoothness, noise, step, failure_prob).map(|it| it.gradient_threshold())
    };
    threshold().unwrap_or(f64::INFINITY)
}
