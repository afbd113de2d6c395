//! Constant-step runs on the engine, and the settings that several claims share.

use std::convert::Infallible;
use std::ops::ControlFlow;

use faer::Mat;
use polyak_engine::{Settings, Sgd};
use polyak_oracle::{Draw, Oracle};
use polyak_saddle::landscape::{Pca, Separable};
use polyak_saddle::methods::{Perturbation, Perturbed};
use polyak_saddle::{Guarantees, NoiseBound, Smoothness};
use polyak_schedule::Constant;
use rand::Rng;

use crate::Result;

/// π, in every claim.
pub(super) const FAILURE_PROB: f64 = 0.1;

/// An oracle that draws its own samples and never fails.
pub(super) trait Method: Draw<Error = Infallible> + Sync {}

impl<O: Draw<Error = Infallible> + Sync> Method for O {}

/// The recursion (3), with no replicas.
pub(super) fn sgd<O: Oracle>(
    oracle: O,
    step: f64,
    start: &[f64],
    seed: u64,
) -> Result<Sgd<O, Constant>> {
    let settings = Settings::new(Constant::new(step)?).replicas(0);
    Ok(Sgd::new(
        oracle,
        settings.unchecked().seed(seed).start(start),
    )?)
}

/// The iterate after `steps` steps.
pub(super) fn end_point(
    method: &impl Method,
    step: f64,
    start: &[f64],
    steps: u64,
    rng: &mut impl Rng,
) -> Result<Vec<f64>> {
    let mut sgd = sgd(method, step, start, rng.next_u64())?;
    sgd.run(steps)?;
    Ok(sgd.iterate().to_vec())
}

/// The first step at which `arrived` holds, or infinity if none does within 50/μ steps.
pub(super) fn first_passage(
    method: &impl Method,
    step: f64,
    start: &[f64],
    rng: &mut impl Rng,
    arrived: impl FnMut(&[f64]) -> bool,
) -> Result<f64> {
    let sgd = sgd(method, step, start, rng.next_u64())?;
    steps_until(sgd, (50.0 / step) as u64, arrived)
}

/// The first step at which `arrived` holds, or infinity if none does within `limit` steps.
pub(super) fn steps_until(
    mut sgd: Sgd<impl Method, Constant>,
    limit: u64,
    mut arrived: impl FnMut(&[f64]) -> bool,
) -> Result<f64> {
    let mut time = f64::INFINITY;
    sgd.run_observed(limit, |sgd| {
        if !arrived(sgd.iterate()) {
            return ControlFlow::Continue(());
        }
        time = sgd.steps() as f64;
        ControlFlow::Break(())
    })?;
    Ok(time)
}

/// The guarantees for δ = 1, which the bowl and the unskewed landscapes have.
pub(super) fn guarantees(step: f64, relative: f64, variance: f64) -> Result<Guarantees> {
    let (smoothness, noise) = (
        Smoothness::new(1.0, 1.0)?,
        NoiseBound::new(relative, variance)?,
    );
    Ok(Guarantees::new(smoothness, noise, step, FAILURE_PROB)?)
}

/// A landscape with independent ±1 noise, scaled to these variances.
pub(super) fn with_signs(
    landscape: &Separable,
    variances: [f64; 2],
) -> Result<Perturbed<&Separable>> {
    let noise = Perturbation::diagonal(&variances.map(f64::sqrt))?;
    Ok(Perturbed::new(landscape, noise.signs())?)
}

/// Streaming PCA of independent normal coordinates with these variances.
pub(super) fn pca(variances: &[f64]) -> Result<Pca> {
    let dim = variances.len();
    let covariance = Mat::from_fn(dim, dim, |i, j| if i == j { variances[i] } else { 0.0 });
    Ok(Pca::gaussian(covariance.as_ref())?)
}

pub(super) fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// The share of `items` for which `holds` is true.
pub(super) fn share<T>(items: &[T], holds: impl Fn(&T) -> bool) -> polyak_rates::Estimate {
    let hits = items.iter().filter(|item| holds(item)).count();
    polyak_rates::Estimate::proportion(hits as u64, items.len() as u64)
}
