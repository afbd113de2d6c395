//! On f = θ²/2 the engine's average is linear in the start and the noise. Its responses to them
//! give its exact law, with no simulation.

use polyak_engine::{Settings, Sgd};
use polyak_oracle::from_fn;
use polyak_schedule::{Averaging, Polynomial};

use crate::Result;

/// The average at each n of `grid`, from θ₀ = 1 and with no noise.
pub(super) fn to_start(
    schedule: Polynomial,
    averaging: Averaging,
    grid: &[u64],
) -> Result<Vec<f64>> {
    let oracle = from_fn(1, |theta: &[f64], (): &(), out: &mut [f64]| {
        out[0] = theta[0]
    });
    let settings = Settings::new(schedule).replicas(0).averaging(averaging);
    let mut sgd = Sgd::new(oracle, settings.start(&[1.0]))?;
    let advance = |&n: &u64| {
        (sgd.steps() + 1..n).try_for_each(|_| sgd.push(&()))?;
        Ok(sgd.average()[0])
    };
    grid.iter().map(advance).collect()
}

/// The variance of the average under unit noise, at every n from 2 to `last_n`.
/// Coordinate k runs on a noise of 1 at step k + 1 and of 0 at all others.
pub(super) fn to_noise(
    schedule: Polynomial,
    averaging: Averaging,
    last_n: usize,
) -> Result<Vec<f64>> {
    let oracle = from_fn(last_n - 1, |theta: &[f64], &k: &usize, out: &mut [f64]| {
        out.copy_from_slice(theta);
        out[k] += 1.0;
    });
    let mut sgd = Sgd::new(
        oracle,
        Settings::new(schedule).replicas(0).averaging(averaging),
    )?;
    let step = |k: usize| {
        sgd.push(&k)?;
        Ok(sgd
            .average()
            .iter()
            .map(|response| response * response)
            .sum())
    };
    (0..last_n - 1).map(step).collect()
}
