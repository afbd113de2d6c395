//! Fits that form no d × d matrix.
//!
//! For a function with gradient a, solve Hx = a. A row's influence on it is then g·x, which gives
//! its standard error, and |ḡ·x| over that error is its gap.

mod conjugate;
mod lbfgs;

use faer::Mat;

use self::conjugate::{Hessian, Solved};
use crate::common::dot;
use crate::deciding::ROWS_EACH;
use crate::error::{Obstacle, Result};
use crate::influence::Influence;
use crate::linalg::{Eigen, from_columns, largest, norm, normals, ratio, scaled, zip_with};
use crate::sandwich::GAP_LIMIT;
use crate::search::{escape, has_jumps};
use crate::solution::Solution;
use crate::subset::Subset;
use crate::undetermined::{Lack, Undetermined};
use crate::warning::Warning;
use crate::whitening::Precision;
use crate::widening::Widening;
use crate::{Estimator, sanity};

const MOST_ESCAPES: usize = 10;
/// The iterations of conjugate gradients that look for negative curvature.
const LOOK_FOR_A_SADDLE: usize = 30;

pub(crate) struct Minimum {
    pub(crate) theta: Vec<f64>,
    /// The size of each coordinate's gradients, which is never zero.
    units: Vec<f64>,
    /// The coordinates whose gradients have vanished, while the others' have not.
    vanished: Vec<bool>,
    precision: Precision,
}

/// A function's value and gradient at θ, for [`Estimator::fit_functions`], by 2d central differences.
pub fn differentiate(mut function: impl FnMut(&[f64]) -> f64, theta: &[f64]) -> (f64, Vec<f64>) {
    // A coordinate that happens to be near zero takes its step from the others.
    let typical = Some(norm(theta) / (theta.len() as f64).sqrt()).filter(|size| size.is_normal());
    let mut nearby = theta.to_vec();
    let slope = |j: usize| {
        let step = 6e-6 * theta[j].abs().max(1e-3 * typical.unwrap_or(1.0));
        let [ahead, behind] = [step, -step].map(|step| {
            nearby[j] = theta[j] + step;
            function(&nearby)
        });
        nearby[j] = theta[j];
        (ahead - behind) / (2.0 * step)
    };
    let gradient = (0..theta.len()).map(slope).collect();
    (function(theta), gradient)
}

pub(crate) fn locate(rows: &Subset, start: &[f64]) -> Result<Minimum> {
    sanity::require_finite(rows, start)?;
    sanity::require_repeatable(rows, start)?;
    let mut theta = start.to_vec();
    for _ in 0..MOST_ESCAPES {
        let minimum = lbfgs::descend(rows, start, theta)?;
        sanity::require_repeatable(rows, &minimum.theta)?;
        let hessian = Hessian::new(rows, &minimum)?;
        let any = zip_with(&normals(2, rows.dim), &minimum.units, |z, unit| z * unit);
        let (Solved::Saddle(down), _) = hessian.solve(&any, LOOK_FOR_A_SADDLE)? else {
            return Ok(minimum);
        };
        theta = escape(rows, &minimum.theta, &down)?;
    }
    Err(Obstacle::Saddle.into())
}

pub(crate) fn solve(
    rows: &Subset,
    minimum: Minimum,
    functions: &[(f64, Vec<f64>)],
    estimator: &Estimator,
) -> Result<Solution> {
    let (hessian, theta) = (Hessian::new(rows, &minimum)?, &minimum.theta);
    let (mut responses, mut lengths, mut withheld) = (Vec::new(), Vec::new(), Vec::new());
    for (_, slope) in functions {
        let unseen = slope
            .iter()
            .zip(&minimum.vanished)
            .any(|(a, vanished)| *vanished && *a != 0.0);
        let (solved, response) = hessian.solve(
            slope,
            if unseen {
                0
            } else {
                conjugate::MOST_ITERATIONS
            },
        )?;
        if let Solved::Saddle(_) = solved {
            return Err(Obstacle::Saddle.into());
        }
        let length = norm(&zip_with(&response, &minimum.units, |x, unit| x * unit));
        withheld.push(solved == Solved::Not);
        responses.push(scaled(ratio(1.0, length), &response));
        lengths.push(length);
    }
    let responses = from_columns(rows.dim, &responses);
    let influence = Influence::measure(
        rows,
        theta,
        responses.as_ref(),
        &responses,
        estimator.clusters,
    )?;
    let root =
        Eigen::new(&influence.noise)?.weighted(|value| (value.max(0.0) / rows.count()).sqrt());
    let count = functions.len();
    let errors = Vec::from_iter(root.row_iter().map(|row| row.norm_l2()));
    let gap_of = |k: usize| ratio(dot(responses.col_as_slice(k), &influence.mean), errors[k]);
    let gap = largest((0..count).filter(|&k| !withheld[k]).map(gap_of));

    if let Some(k) = withheld.iter().position(|withheld| !withheld) {
        // θ moves so when that function moves by three standard errors.
        let response = responses.col_as_slice(k);
        let reach = ratio(3.0 * errors[k] * lengths[k], dot(response, &functions[k].1));
        if has_jumps(rows, theta, &scaled(reach, response), &minimum.units)? {
            return Err(Obstacle::NeedsDense.into());
        }
    }

    let undetermined = Undetermined::of_coordinates(
        Lack::Flat,
        &withheld,
        &zip_with(&errors, &lengths, |a, b| a * b),
    );
    let mut warnings = Vec::from_iter(undetermined.iter().map(|_| Warning::unsolved(&withheld)));
    warnings.extend((gap > GAP_LIMIT).then(|| Warning::not_converged(gap, GAP_LIMIT)));
    warnings.extend(influence.deciding.warning(rows.dim, &withheld));
    let used_up = rows.dim.min(rows.len / ROWS_EACH);
    let widening = Widening::new(influence.deciding.effective_rows(), rows.count(), used_up);
    let root = Mat::from_fn(count, count, |k, l| lengths[k] * root[(k, l)]);
    let values = functions.iter().map(|(value, _)| *value).collect();
    let solution =
        Solution::of_sandwich(values, root, widening, estimator.replicas, estimator.seed)?;
    Ok(Solution {
        theta: minimum.theta,
        gap,
        warnings,
        undetermined,
        ..solution
    })
}
