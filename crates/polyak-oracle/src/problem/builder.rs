use faer::MatRef;

use super::TestProblem;
use super::linear_map::LinearMap;
use crate::OracleError;
use crate::error::{require, require_non_negative, require_positive, require_size};

/// The settings of a [`TestProblem`]. The defaults are those of Q.
#[derive(Debug, Clone)]
#[must_use]
pub struct TestProblemBuilder {
    dim: usize,
    scale: f64,
    unscaled: TestProblem,
}

impl TestProblemBuilder {
    pub(super) fn new(dim: usize) -> Self {
        Self {
            dim,
            scale: 1.0,
            unscaled: TestProblem::q(dim),
        }
    }

    /// G, which must be symmetric.
    pub fn hessian(mut self, hessian: MatRef<'_, f64>) -> Self {
        self.unscaled.hessian = LinearMap::dense(hessian);
        self
    }

    /// A diagonal G, with which a gradient costs O(d).
    pub fn diagonal_hessian(mut self, diagonal: &[f64]) -> Self {
        self.unscaled.hessian = LinearMap::Diagonal(diagonal.to_vec());
        self
    }

    /// The square matrix B, so that Σ_ξ = BBᵀ.
    pub fn noise_factor(mut self, factor: MatRef<'_, f64>) -> Self {
        self.unscaled.noise_factor = LinearMap::dense(factor);
        self
    }

    /// ε, which gives f a third derivative at θ*.
    pub fn nonlinearity(mut self, epsilon: f64) -> Self {
        self.unscaled.epsilon = epsilon;
        self
    }

    /// ρ, the size of the noise that depends on θ.
    pub fn multiplicative_noise(mut self, rho: f64) -> Self {
        self.unscaled.rho = rho;
        self
    }

    /// Multiplies the whole gradient by `scale`.
    pub fn scale(mut self, scale: f64) -> Self {
        self.scale = scale;
        self
    }

    /// Makes u standard normal. It is then unbounded, so A7 holds but A2 does not.
    pub fn gaussian_noise(mut self) -> Self {
        self.unscaled.gaussian = true;
        self
    }

    /// θ*.
    pub fn minimiser(mut self, minimiser: &[f64]) -> Self {
        self.unscaled.minimiser = minimiser.to_vec();
        self
    }

    /// Checks the settings.
    ///
    /// # Errors
    /// If a size differs from the dimension, a number is not finite, ε or ρ is negative, G is not
    /// symmetric, or f is not strongly convex.
    pub fn build(self) -> Result<TestProblem, OracleError> {
        let problem = self.unscaled;
        require("the dimension", self.dim as f64, self.dim > 0, "at least 1")?;
        require_size("the minimiser", problem.minimiser.len(), self.dim)?;
        for &entry in &problem.minimiser {
            require("an entry of the minimiser", entry, true, "finite")?;
        }
        for (name, map) in [
            ("the Hessian", &problem.hessian),
            ("the noise factor", &problem.noise_factor),
        ] {
            map.shape()
                .into_iter()
                .try_for_each(|size| require_size(name, size, self.dim))?;
            require(
                name,
                map.non_finite_entry().unwrap_or(0.0),
                true,
                "finite in every entry",
            )?;
        }
        let asymmetry = problem.hessian.asymmetry();
        require(
            "the Hessian's relative asymmetry",
            asymmetry,
            asymmetry <= 1e-12,
            "at most 1e-12",
        )?;
        require_non_negative("the nonlinearity", problem.epsilon)?;
        require_non_negative("the multiplicative noise", problem.rho)?;
        require_positive(
            "the least curvature, λ_min(G) − 0.65ε,",
            problem.curvature_range().0,
        )?;
        Ok(problem.scaled(require_positive("the scale", self.scale)?))
    }
}
