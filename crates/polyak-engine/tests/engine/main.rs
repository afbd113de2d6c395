//! The engine against naive loops, closed forms and itself.

mod checks;
mod confidence;
mod dependent;
#[cfg(feature = "save")]
mod format_2;
mod kernel;
mod line;
mod optimizers;
mod recursion;
mod regression;
#[cfg(feature = "save")]
mod released_runs;
#[cfg(feature = "save")]
mod resuming;
mod rivals;
#[cfg(feature = "save")]
mod saving;
mod weights;

use proptest::test_runner::{Config, RngSeed};

fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}

fn largest_difference(a: &[f64], b: &[f64]) -> f64 {
    assert_eq!(a.len(), b.len());
    a.iter()
        .zip(b)
        .map(|(a, b)| (a - b).abs())
        .max_by(f64::total_cmp)
        .unwrap_or(0.0)
}
