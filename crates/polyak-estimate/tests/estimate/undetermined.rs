//! What the rows do not determine is withheld, with its cause.

use polyak_estimate::{Error, Estimator, Obstacle};

use crate::models::*;
use crate::{assert_agrees, warnings};

/// A fourth column spoils some coordinates. The third is that of the rows from `first` on, without it.
#[track_caller]
fn assert_withheld(
    loss: Loss,
    (code, withheld): (&str, &[usize]),
    first: usize,
    case: impl Fn(&Draw) -> Case,
) {
    let cases = table(ROWS, case);
    let solution = fit(gradient(loss), &cases, &[0.0; 4]).unwrap();
    assert_eq!(warnings(&solution), [(code, withheld)]);
    let intervals = solution.intervals(0.95).unwrap();
    assert!((0..4).all(|j| intervals[j].is_none() == withheld.contains(&j)));
    assert_eq!(solution.bootstrap(), Err(Error::Undetermined));

    let others = Vec::from_iter(cases[first..].iter().map(|(x, y)| (x[..3].to_vec(), *y)));
    let near = (0..10).fold(TRUTH.to_vec(), |theta, _| optimum(loss, &others, &theta).0);
    let (theta, errors) = optimum(loss, &others, &near);
    let third = solution.map(|theta| vec![theta[2]]).unwrap();
    assert_agrees(&third, (vec![theta[2]], vec![errors[2]]), 2e-3);
}

#[test]
fn a_redundant_column_is_flat() {
    assert_withheld(LOGISTIC, ("flat", &[0, 1, 3]), 0, |it| {
        (it.with(3.0 * it.a + 2.0), it.hit)
    });
    assert_withheld(LOGISTIC, ("flat", &[3]), 0, |it| (it.with(0), it.hit));
}

#[test]
fn a_parameter_that_fits_one_row_shows_no_noise() {
    assert_withheld(SQUARES, ("single-row", &[3]), 1, |it| {
        (it.with(it.index == 0), it.y)
    });
    assert_withheld(POISSON, ("single-row", &[0, 3]), 1, |it| {
        (it.with(it.index > 0), it.count + 1.0)
    });
}

#[test]
fn a_level_with_one_outcome_is_separated() {
    let hit = |it: &Draw| it.hit.max(f64::from(it.index < 40));
    assert_withheld(LOGISTIC, ("separation", &[3]), 40, |it| {
        (it.with(it.index < 40), hit(it))
    });
    assert_withheld(LOGISTIC, ("separation", &[0, 3]), 40, |it| {
        (it.with(it.index >= 40), hit(it))
    });
    assert_withheld(POISSON, ("separation", &[3]), 40, |it| {
        (it.with(it.index < 40), it.count * f64::from(it.index >= 40))
    });
}

#[test]
fn a_product_is_found_from_its_saddle_and_its_factors_are_withheld() {
    let cases = table(ROWS, |it| (vec![it.a], it.y));
    let product = |theta: &[f64], (x, y): &Case, out: &mut [f64]| {
        let slope = (theta[0] * theta[1] * x[0] - y) * x[0];
        out.copy_from_slice(&[slope * theta[1], slope * theta[0]]);
    };
    for start in [[0.0, 0.0], [3.0, 0.01], [-1.0, -2.0]] {
        let solution = fit(product, &cases, &start).unwrap();
        assert_eq!(warnings(&solution), [("flat", &[0, 1][..])]);
        let slope = solution.map(|theta| vec![theta[0] * theta[1]]).unwrap();
        assert_agrees(&slope, optimum(SQUARES, &cases, &[0.5]), 0.01);
    }
}

#[test]
fn a_function_that_is_constant_along_a_bent_valley_is_not_withheld() {
    let cases = table(ROWS, |it| (vec![it.a], it.y));
    let slope = |theta: &[f64]| theta[0] * theta[1].exp();
    let bent = |theta: &[f64], (x, y): &Case, out: &mut [f64]| {
        let pull = (slope(theta) * x[0] - y) * x[0];
        out.copy_from_slice(&[pull * theta[1].exp(), pull * slope(theta)]);
    };
    let solution = fit(bent, &cases, &[1.0, 0.0]).unwrap();
    let mapped = solution.map(|theta| vec![slope(theta), theta[0]]).unwrap();
    assert_eq!(mapped.withheld(), [false, true]);
}

#[test]
fn too_little_noise_or_too_few_rows_are_named() {
    let squares = |cases: &[Case]| fit(gradient(SQUARES), cases, &vec![0.0; cases[0].0.len()]);
    let perfect = squares(&table(ROWS, |it| (it.x(), dot(&TRUTH, &it.x())))).unwrap();
    assert_eq!(warnings(&perfect), [("perfect-fit", &[0, 1, 2][..])]);
    assert!((0..3).all(|j| (perfect.theta()[j] - TRUTH[j]).abs() < 1e-7));

    let few = squares(&table(14, |it| (it.x(), it.y))).unwrap();
    assert_eq!(warnings(&few), [("few-rows", &[][..])]);
    let pair = squares(&table(ROWS, |it| (it.with(it.index < 2), it.y))).unwrap();
    assert_eq!(warnings(&pair), [("few-rows", &[3][..])]);
    assert!(pair.to_string().contains("the variance of coordinate 3,"));

    let labels = Vec::from_iter((0..ROWS as u64).map(|i| i / 40));
    let cases = table(ROWS, |it| (it.with(it.index < 40), it.y));
    let clustered = Estimator::new().clusters(&labels);
    let own = fit_with(&clustered, gradient(SQUARES), &cases, &[0.0; 4]).unwrap();
    assert_eq!(warnings(&own), [("few-clusters", &[3][..])]);
}

#[test]
fn no_minimum_is_an_error_that_names_the_obstacle() {
    type Outcome = fn(&Draw) -> f64;
    let cases: [(Loss, Outcome, _); 5] = [
        (
            LOGISTIC,
            |it| f64::from(it.y > it.noise),
            Obstacle::Separation,
        ),
        (
            |z, y| LOGISTIC(z, y).map(|it| -it),
            |it| it.hit,
            Obstacle::Unbounded,
        ),
        (
            |z, y| POISSON(z, y).map(|it| -it),
            |it| it.count,
            Obstacle::Unbounded,
        ),
        (|_, _| [0.0; 2], |it| it.y, Obstacle::Saddle),
        (
            |z, y| [f64::from(y < z) - 0.5, 0.0],
            |it| it.count.min(1.0),
            Obstacle::Ties,
        ),
    ];
    for (loss, outcome, obstacle) in cases {
        let cases = table(ROWS, |it| (it.x(), outcome(it)));
        let error = fit(gradient(loss), &cases, &[0.0; 3]).unwrap_err();
        assert_eq!(error, Error::NoMinimum(obstacle));
    }
}
