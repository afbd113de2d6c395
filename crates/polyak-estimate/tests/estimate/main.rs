//! Fits against answers in closed form. The Python package's tests try many more likelihoods.

mod decay;
mod models;
mod rows;
#[cfg(feature = "save")]
mod saving;
mod searches;
mod stream;
mod undetermined;

use std::convert::Infallible;

use faer::Mat;
use faer::linalg::solvers::DenseSolveCore;
use polyak_estimate::oracle::{Oracle, from_fn};
use polyak_estimate::{Solution, Stream, StreamSettings};
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_pcg::Pcg64Dxsm;

/// Two columns, and the outcome.
type Row = [f64; 3];

const START: [f64; 3] = [0.0; 3];

fn columns(row: &Row) -> [f64; 3] {
    [1.0, row[0], row[1]]
}

fn residual(theta: &[f64], row: &Row) -> f64 {
    theta[0] + theta[1] * row[0] + theta[2] * row[1] - row[2]
}

fn least_squares() -> impl Oracle<Sample = Row, Error = Infallible> {
    from_fn(3, |theta, row: &Row, out| {
        out.copy_from_slice(&columns(row).map(|x| x * residual(theta, row)));
    })
}

/// Columns in very different units. They and the noise are autoregressions with this `rho`.
fn simulate(count: usize, rho: f64) -> Vec<Row> {
    let (mut rng, mut series) = (Pcg64Dxsm::seed_from_u64(1), [0.0; 3]);
    let row = |_| {
        series = series.map(|last| {
            rho * last + (1.0 - rho * rho).sqrt() * rng.sample::<f64, _>(StandardNormal)
        });
        let [a, b, noise] = series;
        [4e4 + 5e3 * a, 0.01 + 1e-3 * b, 3.0 + a - b + noise]
    };
    (0..count).map(row).collect()
}

/// Least squares by the normal equations, and its sandwich errors for rows with these `labels`.
fn exact(rows: &[Row], label: impl Fn(usize) -> usize) -> (Vec<f64>, Vec<f64>) {
    let x = Mat::from_fn(rows.len(), 3, |i, j| columns(&rows[i])[j]);
    let weights = (x.transpose() * &x).partial_piv_lu().inverse() * x.transpose();
    let theta = &weights * Mat::from_fn(rows.len(), 1, |i, _| rows[i][2]);
    let theta = theta.col_as_slice(0).to_vec();
    let mut sums = Mat::<f64>::zeros(3, rows.len());
    for (i, row) in rows.iter().enumerate() {
        (0..3).for_each(|j| sums[(j, label(i))] += weights[(j, i)] * residual(&theta, row));
    }
    (theta, sums.row_iter().map(|it| it.norm_l2()).collect())
}

/// The estimate is within 0.001 standard errors, and those are within this `share`.
#[track_caller]
fn assert_agrees(solution: &Solution, (theta, errors): (Vec<f64>, Vec<f64>), share: f64) {
    for (j, error) in solution.std_errors().into_iter().enumerate() {
        let gap = (solution.estimate()[j] - theta[j]).abs() / errors[j];
        let width = error.unwrap() / errors[j];
        assert!(
            gap < 1e-3 && (width - 1.0).abs() < share,
            "{j}: gap {gap}, width {width}"
        );
    }
}

fn codes(solution: &Solution) -> Vec<&str> {
    solution.warnings().iter().map(|it| it.code()).collect()
}

fn warnings(solution: &Solution) -> Vec<(&str, &[usize])> {
    let warnings = solution.warnings().iter();
    warnings.map(|it| (it.code(), it.coordinates())).collect()
}

fn streamed(
    rows: &[Row],
    settings: StreamSettings,
) -> Stream<impl Oracle<Sample = Row, Error = Infallible> + use<>> {
    let mut stream = Stream::new(least_squares(), &START, settings).unwrap();
    rows.iter().for_each(|&row| stream.push(row).unwrap());
    stream
}
