use polyak_oracle::{Constants, KnownProblem};
use polyak_schedule::Polynomial;

use crate::Linearisation;
use crate::error::{Result, require};
use crate::matrix::{Spectrum, symmetric};

/// The numbers on which the paper's assumptions and constants depend: those of a problem, a
/// schedule, a start and a law of bootstrap weights.
///
/// What you do not give is unknown, and a bound that needs it is infinite.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Instance {
    pub(crate) dim: usize,
    pub(crate) problem: Constants,
    pub(crate) schedule: Polynomial,
    pub(crate) start_distance: f64,
    pub(crate) noise_min: f64,
    pub(crate) noise_max: f64,
    pub(crate) sigma_infinity_norm: Option<f64>,
    pub(crate) weight_min: f64,
    pub(crate) weight_max: f64,
    pub(crate) given: Given,
}

/// Which numbers are facts about the instance. The others only stand for "no bound is known".
#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub(crate) struct Given {
    /// Even the infinite ones among the problem's constants.
    pub(crate) constants: bool,
    pub(crate) noise: bool,
    pub(crate) weights: bool,
}

impl Instance {
    /// A problem in `dim` dimensions with these constants, started at its minimiser.
    ///
    /// # Errors
    /// If `dim` is 0, μ is not finite, L₁ < μ, or another constant is negative or NaN.
    pub fn new(dim: usize, constants: Constants, schedule: Polynomial) -> Result<Self> {
        require("the dimension", dim as f64, dim > 0, "at least 1")?;
        let Constants { mu, l1, .. } = constants;
        require("mu", mu, mu.is_finite(), "finite")?;
        require("l1", l1, l1 >= mu, "at least mu")?;
        let bounds = [
            ("l1", l1),
            ("l2", constants.l2),
            ("l3", constants.l3),
            ("beta", constants.beta),
            ("c1_xi", constants.c1_xi),
            ("c2_xi", constants.c2_xi),
            ("sigma2", constants.sigma2),
            ("sigma4", constants.sigma4),
        ];
        for (name, value) in bounds {
            require_norm(name, value)?;
        }
        Ok(Self {
            dim,
            problem: constants,
            schedule,
            start_distance: 0.0,
            noise_min: 0.0,
            noise_max: f64::INFINITY,
            sigma_infinity_norm: None,
            weight_min: 0.0,
            weight_max: f64::INFINITY,
            given: Given::default(),
        })
    }

    /// A problem that knows its constants, G and Σ_ξ, started at its minimiser.
    ///
    /// # Errors
    /// As for [`new`](Self::new) and [`Linearisation::new`], and if G is not symmetric.
    pub fn of(problem: &impl KnownProblem, schedule: Polynomial) -> Result<Self> {
        symmetric("the Hessian", problem.hessian().as_ref())?;
        let limit = Linearisation::of(problem, schedule)?.sigma_infinity();
        let noise = Spectrum::new("the noise covariance", problem.noise_covariance().as_ref())?;
        let mut instance = Self::new(limit.nrows(), problem.constants(), schedule)?;
        instance.given.constants = true;
        instance
            .noise_spectrum(noise.min().max(0.0), noise.max())?
            .sigma_infinity_norm(Spectrum::new("Σ∞", limit.as_ref())?.max())
    }

    /// Sets ‖θ₀ − θ*‖.
    ///
    /// # Errors
    /// If `distance` is negative or NaN.
    pub fn start_distance(mut self, distance: f64) -> Result<Self> {
        self.start_distance = require_norm("the start's distance", distance)?;
        Ok(self)
    }

    /// Sets the smallest and the largest eigenvalue of Σ_ξ.
    ///
    /// # Errors
    /// Unless 0 ≤ `min` ≤ `max`.
    pub fn noise_spectrum(mut self, min: f64, max: f64) -> Result<Self> {
        self.noise_min = require_norm("the noise's smallest eigenvalue", min)?;
        let name = "the noise's largest eigenvalue";
        self.noise_max = require(name, max, max >= min, "at least the smallest")?;
        self.given.noise = true;
        Ok(self)
    }

    /// Sets ‖Σ∞‖. Without it, its bound λ_max(Σ_ξ)/μ² is used.
    ///
    /// # Errors
    /// If `norm` is negative or NaN.
    pub fn sigma_infinity_norm(mut self, norm: f64) -> Result<Self> {
        self.sigma_infinity_norm = Some(require_norm("the norm of Σ∞", norm)?);
        Ok(self)
    }

    /// Sets W_min and W_max, between which the bootstrap weights lie. Either may be infinite.
    ///
    /// # Errors
    /// Unless `min` ≤ 1 ≤ `max`, as for any weights of mean 1.
    pub fn weight_range(mut self, min: f64, max: f64) -> Result<Self> {
        self.weight_min = require("the smallest weight", min, min <= 1.0, "at most 1")?;
        self.weight_max = require("the largest weight", max, max >= 1.0, "at least 1")?;
        self.given.weights = true;
        Ok(self)
    }
}

/// A norm, or a bound on one. Infinity stands for no bound.
fn require_norm(name: &'static str, value: f64) -> Result<f64> {
    require(name, value, value >= 0.0, "at least 0")
}
