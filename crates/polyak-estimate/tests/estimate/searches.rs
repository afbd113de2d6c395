//! Awkward units and starts: each ends at the exact optimum, with no warning.

use std::cell::Cell;

use faer::Mat;
use faer::linalg::solvers::DenseSolveCore;

use crate::models::*;
use crate::{assert_agrees, codes};

#[track_caller]
fn assert_found(loss: Loss, start: [f64; 3], case: impl Fn(&Draw) -> Case) {
    let cases = table(ROWS, case);
    let solution = fit(gradient(loss), &cases, &start).unwrap();
    assert_agrees(&solution, optimum(loss, &cases, solution.theta()), 2e-3);
    assert_eq!(codes(&solution), [""; 0]);
    assert!(solution.gap() < 1e-3);
}

#[test]
fn the_outcomes_units_and_origin_do_not_matter() {
    for (scale, origin) in [(1e-12, 0.0), (1e12, 0.0), (1.0, 1.7e9)] {
        assert_found(SQUARES, [0.0; 3], |it| (it.x(), origin + scale * it.y));
    }
}

#[test]
fn raw_columns_and_a_years_square_need_no_scaling() {
    assert_found(LOGISTIC, [0.0; 3], |it| {
        (vec![1.0, 1e10 + 1e8 * it.a, 1e-5 + 1e-8 * it.b], it.hit)
    });
    assert_found(POISSON, [0.0; 3], |it| {
        let year = (1990 + it.index % 30) as f64;
        (vec![year * year, year, 1.0], it.count)
    });
}

#[test]
fn a_start_on_a_wall_or_a_plateau_is_left() {
    assert_found(POISSON, [100.0, 20.0, -30.0], |it| (it.x(), it.count));
    assert_found(POISSON, [-300.0, 0.0, 0.0], |it| (it.x(), it.count));
    assert_found(LOGISTIC, [30.0, 0.0, 0.0], |it| (it.x(), it.hit));
    assert_found(LOG_COSH, [0.0; 3], |it| (it.x(), it.y + 1e4));
}

#[test]
fn a_start_on_a_saddle_is_left() {
    // The gradient is θ³ − θ ± 1, whose minima are at ±1 with the curvature 2.
    let cases = table(400, |it| (Vec::new(), [-1.0, 1.0][it.index % 2]));
    let cubic = |theta: &[f64], (_, y): &Case, out: &mut [f64]| {
        out[0] = theta[0].powi(3) - theta[0] + y;
    };
    let solution = fit(cubic, &cases, &[0.0]).unwrap();
    let side = solution.theta()[0].signum();
    assert_agrees(&solution, (vec![side], vec![0.5 / 20.0]), 1e-3);
}

#[test]
fn single_precision_is_noticed() {
    let cases = table(ROWS, |it| (vec![1.0, 60.0 + 10.0 * it.a, it.b], it.count));
    let solution = fit(in_single(gradient(POISSON)), &cases, &[0.0; 3]).unwrap();
    assert_agrees(&solution, optimum(POISSON, &cases, solution.theta()), 3e-3);
    assert_eq!(codes(&solution), [""; 0]);
}

#[test]
fn equations_with_no_loss_get_the_sandwich_of_their_jacobian() {
    // The instruments are the first two entries, and the columns the last two.
    let cases = table(ROWS, |it| {
        let column = 1e3 * (0.5 + it.a + it.noise);
        (vec![1.0, 0.01 * it.a, 1.0, column], it.y)
    });
    let moments = |theta: &[f64], (x, y): &Case, out: &mut [f64]| {
        out.copy_from_slice(&[0, 1].map(|j| x[j] * (dot(theta, &x[2..]) - y)));
    };
    let solution = fit(moments, &cases, &[0.0; 2]).unwrap();
    let [z, x] = [0, 2].map(|first| Mat::from_fn(2, ROWS, |j, i| cases[i].0[first + j]));
    let mut scores = Mat::zeros(2, ROWS);
    (0..ROWS).for_each(|i| moments(solution.theta(), &cases[i], scores.col_as_slice_mut(i)));
    let influences = (z * x.transpose()).partial_piv_lu().inverse() * scores;
    assert_agrees(&solution, stepped(solution.theta(), &influences), 1e-3);
}

#[test]
fn many_rows_take_few_gradients_and_a_level_that_the_pilot_lacks_is_found() {
    const MANY: usize = 140_000;
    let (cases, asked) = (table(MANY, |it| (vec![1.0, it.a], it.count)), Cell::new(0));
    let counted = |theta: &[f64], case: &Case, out: &mut [f64]| {
        asked.set(asked.get() + 1);
        gradient(POISSON)(theta, case, out);
    };
    let solution = fit(counted, &cases, &[0.0; 2]).unwrap();
    assert_agrees(&solution, optimum(POISSON, &cases, solution.theta()), 1e-3);
    assert!(asked.get() < 12 * MANY, "{asked:?}");

    let cases = table(MANY, |it| {
        (vec![1.0, it.a, f64::from(it.index >= MANY - 12)], it.count)
    });
    let solution = fit(gradient(POISSON), &cases, &[0.0; 3]).unwrap();
    // The Hessian is taken within 0.05 standard errors of the optimum, and the level's is 0.3.
    assert_agrees(&solution, optimum(POISSON, &cases, solution.theta()), 0.015);
}

#[test]
fn a_quantile_has_the_errors_of_its_density() {
    let upper_decile: Loss = |z, y| [f64::from(y < z) - 0.9, 0.0];
    let median: Loss = |z, y| [f64::from(y < z) - 0.5, 0.0];
    let units = [1.0, 1000.0, 0.01];
    let cases = table(ROWS, |it| {
        (vec![1.0, units[1] * it.a, units[2] * it.b], it.y + 5000.0)
    });
    for (loss, tau, place, density) in [
        (median, 0.5, 0.0, 0.39894),
        (upper_decile, 0.9, 1.28155, 0.17550),
    ] {
        let solution = fit(gradient(loss), &cases, &[0.0; 3]).unwrap();
        let error = f64::sqrt(tau * (1.0 - tau) / ROWS as f64) / density;
        let errors = Vec::from_iter(solution.std_errors().into_iter().flatten());
        // The density comes from 150 rows or more, so over all columns it is known to 8%.
        assert!((dot(&errors, &units) / (3.0 * error) - 1.0).abs() < 0.3);
        for (j, origin) in [5000.0 + place, 0.0, 0.0].into_iter().enumerate() {
            assert!((solution.theta()[j] * units[j] - TRUTH[j] - origin).abs() < 4.0 * error);
        }
        assert_eq!(codes(&solution), [""; 0]);
    }
}

#[test]
fn a_search_among_kinks_ends_once_its_steps_stop_gaining() {
    let median: Loss = |z, y| [f64::from(y < z) - 0.5, 0.0];
    let (cases, asked) = (table(200, |it| (it.x(), it.y)), Cell::new(0));
    let counted = |theta: &[f64], case: &Case, out: &mut [f64]| {
        asked.set(asked.get() + 1);
        gradient(median)(theta, case, out);
    };
    fit(counted, &cases, &[0.0; 3]).unwrap();
    // Going on to the limit of 200 iterations would take thousands of passes.
    assert!(asked.get() < 1000 * cases.len(), "{asked:?}");
}

#[test]
fn a_jump_that_short_differences_cannot_see_still_widens_the_errors() {
    let skipped: Loss = |z, y| [(z - y) * f64::from((z - y).abs() < 1.5), 0.0];
    let solution = fit(gradient(skipped), &table(ROWS, |it| (it.x(), it.y)), &TRUTH).unwrap();
    // With c = 1.5, H = P(|e| < c) − 2c·φ(c) = 0.478 = S. Without the jumps H would be 0.866.
    for error in solution.std_errors() {
        assert!((error.unwrap() * (0.478 * ROWS as f64).sqrt() - 1.0).abs() < 0.3);
    }
}
