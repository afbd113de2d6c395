//! The standard errors that a table's true coefficients and true noise law give it.
//!
//! The spread of a hundred fits measures a standard error to 3%. The ratio to these, table by
//! table, measures it to 0.3%. They share no code with the library.

use std::f64::consts::PI;

use faer::{Mat, Side};
use statrs::distribution::{Continuous, ContinuousCDF, Normal};

use super::laws::{RARE_TRUTH, UPPER_DECILE, standardised};
use super::sample::{Row, TRUTH, predictor};
use crate::Result;

const TERMS: usize = TRUTH.len();

/// A row's loss at the true coefficients: its slope and curvature in x·θ.
pub(super) struct Score {
    columns: [f64; TERMS],
    slope: f64,
    curvature: f64,
}

impl Score {
    fn new(row: &Row, slope: f64, curvature: f64) -> Self {
        Self {
            columns: std::array::from_fn(|j| if j == 0 { 1.0 } else { row.x[j - 1] }),
            slope: row.weight * slope,
            curvature: row.weight * curvature,
        }
    }
}

fn residual(row: &Row) -> f64 {
    row.y - predictor(&TRUTH, &row.x)
}

pub(super) fn squares(row: &Row) -> Score {
    Score::new(row, -residual(row), 1.0)
}

pub(super) fn ill_conditioned(row: &Row) -> Score {
    Score::new(row, predictor(&TRUTH, &standardised(&row.x)) - row.y, 1.0)
}

/// x4 holds a level, whose two dummies are the last columns.
pub(super) fn levels(row: &Row) -> Score {
    let mut row = *row;
    (row.x[3], row.x[4]) = (f64::from(row.x[3] == 1.0), f64::from(row.x[3] == 2.0));
    squares(&row)
}

pub(super) fn logistic(row: &Row) -> Score {
    log_odds(row, &TRUTH)
}

pub(super) fn rare_events(row: &Row) -> Score {
    log_odds(row, &RARE_TRUTH)
}

fn log_odds(row: &Row, truth: &[f64; TERMS]) -> Score {
    let chance = (1.0 + (-predictor(truth, &row.x)).exp()).recip();
    Score::new(row, chance - row.y, chance * (1.0 - chance))
}

pub(super) fn poisson(row: &Row) -> Score {
    let mean = (predictor(&TRUTH, &row.x) + row.offset).exp();
    Score::new(row, mean - row.y, mean)
}

pub(super) fn gamma(row: &Row) -> Score {
    Score::new(row, 1.0 - row.y / predictor(&TRUTH, &row.x).exp(), 1.0)
}

/// With the power 1.5.
pub(super) fn tweedie(row: &Row) -> Score {
    let root = (predictor(&TRUTH, &row.x) / 2.0).exp();
    Score::new(row, root - row.y / root, root)
}

/// The negative binomial with a dispersion of 1.
pub(super) fn geometric(row: &Row) -> Score {
    let mean = predictor(&TRUTH, &row.x).exp();
    Score::new(row, (mean - row.y) / (1.0 + mean), mean / (1.0 + mean))
}

pub(super) fn probit(row: &Row) -> Score {
    let (z, law) = (predictor(&TRUTH, &row.x), Normal::standard());
    let weight = law.pdf(z) / (law.cdf(z) * law.sf(z));
    Score::new(row, weight * (law.cdf(z) - row.y), weight * law.pdf(z))
}

/// A quantile's curvature is the noise's density there, here that of t(3) at 0.
pub(super) fn median(row: &Row) -> Score {
    let density = 2.0 / (PI * 3.0_f64.sqrt());
    Score::new(row, f64::from(residual(row) < 0.0) - 0.5, density)
}

/// An exponential's density is the probability of its tail.
pub(super) fn upper_decile(row: &Row) -> Score {
    let slope = f64::from(residual(row) < 0.0) - UPPER_DECILE;
    Score::new(row, slope, 1.0 - UPPER_DECILE)
}

pub(super) fn huber(row: &Row) -> Score {
    // 1.345·IQR/1.35, where the quartiles of t(3) are ±0.7649.
    const THRESHOLD: f64 = 1.345 * 2.0 * 0.7649 / 1.35;
    let slope = -residual(row).clamp(-THRESHOLD, THRESHOLD);
    Score::new(row, slope, f64::from(residual(row).abs() < THRESHOLD))
}

/// The square roots of the diagonal of H⁻¹JH⁻¹. A cluster's rows must follow one another.
pub(super) fn std_errors(
    rows: &[Row],
    score: fn(&Row) -> Score,
    clustered: bool,
) -> Result<Vec<f64>> {
    let (mut hessian, mut scatter) = ([[0.0; TERMS]; TERMS], [[0.0; TERMS]; TERMS]);
    for unit in rows.chunk_by(|left, right| clustered && left.cluster == right.cluster) {
        let mut gradient = [0.0; TERMS];
        for score in unit.iter().map(score) {
            add_outer(&mut hessian, score.curvature, &score.columns);
            for (sum, x) in gradient.iter_mut().zip(score.columns) {
                *sum += score.slope * x;
            }
        }
        add_outer(&mut scatter, 1.0, &gradient);
    }
    let [hessian, scatter] =
        [hessian, scatter].map(|it| Mat::from_fn(TERMS, TERMS, |i, j| it[i][j]));
    let mut root = Mat::identity(TERMS, TERMS);
    let factor = hessian.llt(Side::Lower)?;
    factor.L().solve_lower_triangular_in_place(&mut root);
    let inverse = root.transpose() * &root;
    let covariance = &inverse * scatter * &inverse;
    Ok((0..TERMS).map(|j| covariance[(j, j)].sqrt()).collect())
}

fn add_outer(matrix: &mut [[f64; TERMS]; TERMS], factor: f64, vector: &[f64; TERMS]) {
    for (row, left) in matrix.iter_mut().zip(vector) {
        for (cell, right) in row.iter_mut().zip(vector) {
            *cell += factor * left * right;
        }
    }
}
