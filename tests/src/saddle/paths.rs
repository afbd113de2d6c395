//! Real paths beside their short-term models, for 1/μ steps at several step sizes.
//!
//! All step sizes of one run follow the same Brownian motion, forwards and negated. That leaves
//! each mean as it is, and takes most of the Monte Carlo error out of the slopes.

use std::array;
use std::f64::consts::FRAC_1_SQRT_2;

use polyak_rates::{Curve, Estimate, Replications};
use polyak_saddle::Coupled;
use polyak_saddle::landscape::{Landscape, Separable};
use polyak_saddle::methods::{Perturbation, Perturbed, RelativeNoise};
use rand::{Rng, RngExt};
use rand_distr::StandardNormal;

use super::runs::sgd;
use crate::Result;

/// The numbers of steps, which are 1/μ.
const STEPS: [usize; 5] = [256, 512, 1024, 2048, 4096];

/// A two-dimensional cosine saddle and its noise. Paths start √μ beside the crest: on it, or
/// without skew, symmetry cancels the leading terms of (49) and (51).
#[derive(Debug, Clone, Copy)]
pub(super) struct Setup {
    pub(super) tau: f64,
    pub(super) skew: f64,
    pub(super) stiffness: f64,
    pub(super) std_dev: f64,
    pub(super) relative: f64,
    /// The mean of the noise, which (15) requires to be 0.
    pub(super) bias: f64,
    /// The model's Hessian over the true one.
    pub(super) hessian_share: f64,
}

impl Setup {
    pub(super) const SKEW: Self = Self {
        tau: 0.5,
        skew: 0.3,
        stiffness: 1.0,
        std_dev: 1.0,
        relative: 0.0,
        bias: 0.0,
        hessian_share: 1.0,
    };

    pub(super) fn simulate(self, runs: Replications) -> Result<Paths> {
        let landscape = Separable::cosine(2, self.tau, self.skew)?.stiffness(&[self.stiffness])?;
        let run = |rng: &mut _| {
            let mut noise = brownian_increments(rng);
            let mut ends = Vec::new();
            for _ in STEPS {
                ends.push([
                    self.end(&landscape, &noise, 1.0)?,
                    self.end(&landscape, &noise, -1.0)?,
                ]);
                let coarser =
                    |[a, b]: &[[f64; 3]; 2]| array::from_fn(|i| (a[i] + b[i]) * FRAC_1_SQRT_2);
                noise = noise.as_chunks().0.iter().map(coarser).collect();
            }
            Result::Ok(ends)
        };
        Ok(Paths(runs.try_run(run)?))
    }

    fn end(self, landscape: &Separable, noise: &[[f64; 3]], sign: f64) -> Result<End> {
        let step = (noise.len() as f64).recip();
        let anchor = [step.sqrt(), 0.0];
        let relative = RelativeNoise::new(landscape, self.relative)?;
        let oracle = Perturbed::new(relative, Perturbation::isotropic(self.std_dev)?)?;
        let hessian = landscape.hessian(&anchor) * self.hessian_share;
        let coupled = Coupled::new(oracle, &anchor, hessian.as_ref())?;
        let mut sgd = sgd(&coupled, step, &coupled.start(), 0)?;
        let mut sample = (((), 0.0), vec![0.0; 2]);
        for &[u, v, xi] in noise {
            let (((), multiplier), added) = &mut sample;
            *multiplier = sign * xi;
            added.copy_from_slice(&[u, v].map(|unit| self.bias + sign * self.std_dev * unit));
            sgd.push(&sample)?;
        }
        let (real, model) = sgd.iterate().split_at(2);
        Ok(End {
            real: array::from_fn(|i| anchor[i] - real[i]),
            model: array::from_fn(|i| anchor[i] - model[i]),
            risk_gap: landscape.risk(real) - landscape.risk(model),
        })
    }
}

/// Standard normal numbers for the two coordinates and the relative noise, at the finest step.
fn brownian_increments(rng: &mut impl Rng) -> Vec<[f64; 3]> {
    let finest = STEPS[STEPS.len() - 1];
    (0..finest)
        .map(|_| array::from_fn(|_| rng.sample(StandardNormal)))
        .collect()
}

/// Where a path and its model end, as the deviations (39) and (45).
#[derive(Debug, Clone, Copy)]
pub(super) struct End {
    real: [f64; 2],
    model: [f64; 2],
    /// J(w) − J(w′)
    pub(super) risk_gap: f64,
}

impl End {
    pub(super) fn deviation(&self) -> f64 {
        self.real[0].hypot(self.real[1])
    }

    pub(super) fn model_deviation(&self) -> f64 {
        self.model[0].hypot(self.model[1])
    }

    pub(super) fn model_error(&self) -> f64 {
        (self.real[0] - self.model[0]).hypot(self.real[1] - self.model[1])
    }
}

/// For each run and each step size from the smallest, the ends under the noise and its negative.
pub(super) struct Paths(Vec<Vec<[End; 2]>>);

impl Paths {
    /// The mean of `statistic` against μ, with the errors of the points relative to one another.
    ///
    /// Fourth powers are heavy-tailed, so one run can make all points uncertain together, while
    /// the slope stays sharp.
    pub(super) fn curve(&self, statistic: impl Fn(&End) -> f64) -> Result<Curve> {
        let grid: Vec<f64> = STEPS
            .iter()
            .rev()
            .map(|&steps| (steps as f64).recip())
            .collect();
        let pair = |[a, b]: &[End; 2]| statistic(a).midpoint(statistic(b));
        let runs: Vec<Vec<f64>> = self
            .0
            .iter()
            .map(|run| run.iter().map(pair).collect())
            .collect();
        let sum = |runs: &[&Vec<f64>], i: usize| runs.iter().map(|run| run[i]).sum::<f64>();
        let middle = grid.len() / 2;
        let level = runs.iter().map(|run| run[middle]).sum::<f64>() / runs.len() as f64;
        let shape = |runs: &[&Vec<f64>]| {
            let scale = level / sum(runs, middle);
            (0..grid.len()).map(|i| scale * sum(runs, i)).collect()
        };
        Ok(Curve::jackknife(&grid, &runs, shape)?)
    }

    /// The mean logarithm of the statistic's size, over runs and step sizes. The curve's errors leave
    /// out that of its level, which heavy tails would hide anyway. Logarithms have light tails.
    pub(super) fn log_level(&self, statistic: impl Fn(&End) -> f64) -> Estimate {
        let of_run = |run: &Vec<[End; 2]>| {
            let ends = run.as_flattened();
            ends.iter()
                .map(|end| statistic(end).abs().ln())
                .sum::<f64>()
                / ends.len() as f64
        };
        Estimate::mean(&Vec::from_iter(self.0.iter().map(of_run)))
    }

    /// Half as many runs, each with the model of another: a model fed independent noise.
    pub(super) fn mismatched(&self) -> Self {
        let swap = |(own, other): (&[End; 2], &[End; 2])| {
            array::from_fn(|i| End {
                model: other[i].model,
                ..own[i]
            })
        };
        let pairs = self.0.as_chunks().0.iter();
        Self(
            pairs
                .map(|[own, other]| own.iter().zip(other).map(swap).collect())
                .collect(),
        )
    }
}
