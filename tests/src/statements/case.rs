//! Random problems and schedules that satisfy A1 and A8, and the named ones.

use faer::{Mat, MatRef, Side};
use polyak_oracle::{KnownProblem, TestProblem, TestProblemBuilder};
use polyak_schedule::Polynomial;
use polyak_theory::{Bounds, Instance, Linearisation, Reading};
use proptest::collection::vec;
use proptest::prelude::*;

use super::inequality::spread;
use crate::Result;

/// A quadratic problem whose G and Σ_ξ do not commute, with its steps.
#[derive(Debug, Clone)]
pub(super) struct Case {
    /// G's eigenvalues, ascending.
    pub(super) curvatures: Vec<f64>,
    /// G's eigenvectors are the reflection across this vector.
    mirror: Vec<f64>,
    /// The noise is Bu, for this lower triangular B.
    noise: Vec<f64>,
    pub(super) c0: f64,
    pub(super) k0: f64,
    pub(super) gamma: f64,
    pub(super) n: u64,
}

/// Cases with d ≤ 3, ten-thousandfold differences in scale, and n from 2 to `largest_n`.
pub(super) fn cases(largest_n: u64) -> impl Strategy<Value = Case> {
    conditioned(3, 10.0, largest_n)
}

/// Cases with d ≤ `largest_dim`, and with L₁/μ at most `condition`.
pub(super) fn conditioned(
    largest_dim: usize,
    condition: f64,
    largest_n: u64,
) -> impl Strategy<Value = Case> {
    let shape = (1..=largest_dim).prop_flat_map(move |dim| {
        let ratios = vec(spread(1.0, condition), dim);
        (ratios, vec(0.1..1.0, dim), vec(-1.0..1.0, dim * dim))
    });
    let steps = (spread(0.01, 0.999), spread(1.0, 1000.0), 0.51..0.95);
    let sizes = (spread(0.01, 100.0), spread(2.0, largest_n as f64));
    (shape, steps, sizes).prop_map(
        |((ratios, mirror, noise), (share, k0, gamma), (scale, n))| {
            let mut curvatures: Vec<f64> = ratios.iter().map(|ratio| scale * ratio).collect();
            curvatures.sort_by(f64::total_cmp);
            Case {
                c0: share / (2.0 * curvatures[curvatures.len() - 1]),
                curvatures,
                mirror,
                noise,
                k0,
                gamma,
                n: n.round() as u64,
            }
        },
    )
}

impl Case {
    pub(super) fn dim(&self) -> usize {
        self.curvatures.len()
    }

    pub(super) fn mu(&self) -> f64 {
        self.curvatures[0]
    }

    /// αₖ by the paper's formula, so that a fault in the library's schedule moves only one side.
    pub(super) fn step(&self, k: u64) -> f64 {
        self.c0 / (self.k0 + k as f64).powf(self.gamma)
    }

    pub(super) fn schedule(&self) -> Result<Polynomial> {
        Ok(Polynomial::new(self.c0, self.k0, self.gamma)?)
    }

    pub(super) fn hessian(&self) -> Mat<f64> {
        let (dim, v) = (self.dim(), &self.mirror);
        let length: f64 = v.iter().map(|x| x * x).sum();
        let vector = |a: usize, j: usize| f64::from(a == j) - 2.0 * v[a] * v[j] / length;
        let term = |a, b, j: usize| self.curvatures[j] * (vector(a, j) * vector(b, j));
        Mat::from_fn(dim, dim, |a, b| (0..dim).map(|j| term(a, b, j)).sum())
    }

    pub(super) fn builder(&self) -> TestProblemBuilder {
        let dim = self.dim();
        let factor = Mat::from_fn(dim, dim, |a, b| match self.noise[a * dim + b] {
            entry if a == b => entry.exp(),
            entry => f64::from(a > b) * entry,
        });
        let builder = TestProblem::builder(dim).hessian(self.hessian().as_ref());
        builder.noise_factor(factor.as_ref())
    }

    pub(super) fn problem(&self) -> Result<TestProblem> {
        Ok(self.builder().build()?)
    }

    /// The problem with a nonlinearity and multiplicative noise, each half as strong as μ.
    pub(super) fn nonlinear(&self) -> Result<TestProblem> {
        let builder = self.builder().nonlinearity(self.mu() / 2.0);
        Ok(builder.multiplicative_noise(self.mu() / 2.0).build()?)
    }

    pub(super) fn linear(&self) -> Result<Linearisation<Polynomial>> {
        Ok(Linearisation::of(&self.problem()?, self.schedule()?)?)
    }

    pub(super) fn bounds(&self) -> Result<Bounds> {
        corrected(&Instance::of(&self.problem()?, self.schedule()?)?)
    }
}

pub(super) fn corrected(instance: &Instance) -> Result<Bounds> {
    Ok(Bounds::new(instance, Reading::Corrected)?)
}

/// The bounds as printed, and as corrected.
pub(super) fn readings(instance: &Instance) -> Result<[Bounds; 2]> {
    Ok([
        Bounds::new(instance, Reading::Printed)?,
        corrected(instance)?,
    ])
}

/// A problem started at distance 1, with the steps `[c0, k0, gamma]` and this range of weights.
pub(super) fn instance(
    problem: &impl KnownProblem,
    steps: [f64; 3],
    [min, max]: [f64; 2],
) -> Result<Instance> {
    let instance = Instance::of(problem, steps.try_into()?)?;
    Ok(instance.start_distance(1.0)?.weight_range(min, max)?)
}

/// Problem N, which satisfies A8 and not A5.
pub(super) fn instance_n() -> Result<Instance> {
    instance(&TestProblem::n(1), [0.375, 1.0, 0.75], [0.5, 3.0])
}

/// The steps with which problem S satisfies A1 to A5 and A8.
pub(super) const STEPS_OF_S: [f64; 3] = [30.0, 400.0, 0.75];

/// Problem S, with weights of 0.8 or 6.
pub(super) fn instance_s() -> Result<Instance> {
    instance(&TestProblem::s(1), STEPS_OF_S, [0.8, 6.0])
}

/// The smallest and the largest eigenvalue of a symmetric matrix.
pub(super) fn extreme_eigenvalues(matrix: MatRef<'_, f64>) -> Result<[f64; 2]> {
    let values = matrix.self_adjoint_eigenvalues(Side::Lower);
    let values = values.map_err(|error| format!("{error:?}"))?;
    Ok([values[0], values[values.len() - 1]])
}

pub(super) fn norm(vector: &[f64]) -> f64 {
    vector.iter().map(|x| x * x).sum::<f64>().sqrt()
}

pub(super) fn distance(x: &[f64], y: &[f64]) -> f64 {
    x.iter()
        .zip(y)
        .map(|(x, y)| (x - y).powi(2))
        .sum::<f64>()
        .sqrt()
}
