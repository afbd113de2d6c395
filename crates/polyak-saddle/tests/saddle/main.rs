//! The crate as its users meet it. The paper's claims are in the harness.

mod awkward;
mod diagnosis;
mod driver;
mod effort;
mod exits;
mod formulas;
mod guarantees;
mod kinks;
mod landscapes;
mod many_dimensions;
mod noise;

use polyak_saddle::faer::Mat;
use polyak_saddle::landscape::{Pca, Separable};
use polyak_saddle::methods::{Perturbation, Perturbed};
use polyak_saddle::oracle::Oracle;

fn noisy<O: Oracle>(oracle: O, std_dev: f64) -> Perturbed<O> {
    Perturbed::new(oracle, Perturbation::isotropic(std_dev).unwrap()).unwrap()
}

/// 0.5(cos u − 1) + v²/2
fn cosine() -> Separable {
    Separable::cosine(2, 0.5, 0.0).unwrap()
}

fn diagonal(values: &[f64]) -> Mat<f64> {
    Mat::from_fn(values.len(), values.len(), |i, j| {
        if i == j { values[i] } else { 0.0 }
    })
}

fn pca(variances: &[f64]) -> Pca {
    Pca::gaussian(diagonal(variances).as_ref()).unwrap()
}

#[track_caller]
fn assert_near(found: f64, expected: f64, tolerance: f64) {
    assert!(
        (found - expected).abs() <= tolerance,
        "{found} is not within {tolerance} of {expected}"
    );
}
