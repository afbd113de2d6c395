use polyak_estimate::oracle::try_from_fn;
use polyak_estimate::{Estimator, RunError, Samples, differentiate, estimate, gap};

use crate::*;

#[test]
fn rows_in_any_units_give_the_exact_optimum_and_its_sandwich() {
    let rows = simulate(20_000, 0.0);
    let solution = estimate(&Samples::new(least_squares(), &rows), &START).unwrap();
    assert_agrees(&solution, exact(&rows, |i| i), 1e-4);
    assert_eq!(codes(&solution), [""; 0]);
}

#[test]
fn clusters_give_the_clustered_sandwich_with_or_without_matrices() {
    let rows = simulate(3000, 0.9);
    let labels = Vec::from_iter((0..3000).map(|i| i / 50));
    let (samples, estimator) = (
        Samples::new(least_squares(), &rows),
        Estimator::new().clusters(&labels),
    );
    let axes = |theta: &[f64]| {
        let axis = |j| Vec::from_iter((0..3).map(|k| f64::from(j == k)));
        Vec::from_iter((0..3).map(|j| (theta[j], axis(j))))
    };
    for solution in [
        estimator.fit(&samples, &START),
        estimator.fit_functions(&samples, &START, axes),
    ] {
        assert_agrees(&solution.unwrap(), exact(&rows, |i| i / 50), 1e-3);
    }
}

#[test]
fn the_gap_of_a_mean_is_its_distance_in_standard_errors() {
    let values = [-1.0, 1.0].repeat(5000);
    let mean = from_fn(1, |theta, value: &f64, out| out[0] = theta[0] - value);
    let found = gap(&Samples::new(mean, &values), &[0.03]).unwrap();
    assert!((found - 3.0 / 1.0009_f64.sqrt()).abs() < 1e-9, "{found}");
}

#[test]
fn the_oracles_own_error_comes_back() {
    let failing = try_from_fn(1, |_, _: &f64, _| Err("mine"));
    let error = estimate(&Samples::new(failing, &[1.0; 10]), &[0.0]).unwrap_err();
    assert_eq!(error, RunError::Oracle("mine"));
}

#[test]
fn without_matrices_a_column_of_zeros_spoils_only_what_depends_on_it() {
    let rows = simulate(3000, 0.0);
    let padded = from_fn(4, |theta, row: &Row, out| {
        out[..3].copy_from_slice(&columns(row).map(|x| x * residual(theta, row)));
        out[3] = 0.0;
    });
    let functions = |theta: &[f64]| Vec::from([1, 3].map(|j| differentiate(|it| it[j], theta)));
    let solution =
        Estimator::new().fit_functions(&Samples::new(padded, &rows), &[0.0; 4], functions);
    let (solution, (_, errors)) = (solution.unwrap(), exact(&rows, |i| i));
    assert_eq!(solution.withheld(), [false, true]);
    assert!((solution.std_errors()[0].unwrap() / errors[1] - 1.0).abs() < 1e-3);
}

#[test]
fn a_coordinate_at_zero_is_differenced_on_the_scale_of_the_others() {
    for scale in [1e-8, 1.0, 1e8] {
        let (value, gradient) =
            differentiate(|it| ((it[0] + 2.0 * it[1]) / scale).exp(), &[scale, 0.0]);
        assert_eq!(value, 1_f64.exp());
        for (found, factor) in gradient.iter().zip([1.0, 2.0]) {
            assert!(
                (found * scale / (factor * value) - 1.0).abs() < 1e-6,
                "{scale}"
            );
        }
    }
}
