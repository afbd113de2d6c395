//! Hx = a by conjugate gradients, in coordinates scaled by the gradients' sizes.

use super::Minimum;
use crate::common::{add_scaled, all_finite, dot, moved};
use crate::differences::{self, first_step};
use crate::error::{Obstacle, Result};
use crate::linalg::{from_columns, norm, normals, ratio, zip_with};
use crate::sanity;
use crate::subset::Subset;

pub(super) const MOST_ITERATIONS: usize = 2000;

#[derive(PartialEq)]
pub(super) enum Solved {
    Yes,
    /// A direction had no curvature, or the iterations ran out.
    Not,
    /// This direction has negative curvature.
    Saddle(Vec<f64>),
}

pub(super) struct Hessian<'a> {
    rows: &'a Subset<'a>,
    minimum: &'a Minimum,
    /// The scaled length of a difference.
    reach: f64,
    /// The scaled curvature along a random direction.
    typical: f64,
}

impl<'a> Hessian<'a> {
    /// Finds a step for the differences, and refuses a Jacobian that is not symmetric.
    pub(super) fn new(rows: &'a Subset<'a>, minimum: &'a Minimum) -> Result<Self> {
        let Minimum { theta, units, .. } = minimum;
        let [u, v] = [0, 1].map(|seed| normals(seed, rows.dim));
        let direction = zip_with(&u, units, ratio);
        sanity::compare_product(rows, theta, &direction, |x| {
            norm(&zip_with(x, units, ratio))
        })?;
        let difference =
            differences::along(rows, theta, &direction, first_step(theta, &direction))?;
        if !difference.is_usable() {
            return Err(Obstacle::NeedsDense.into());
        }
        let mut hessian = Self {
            rows,
            minimum,
            reach: difference.step * norm(&u),
            typical: 0.0,
        };
        let (of_u, of_v) = (hessian.times(&u)?, hessian.times(&v)?);
        hessian.typical = norm(&of_u) / norm(&u);
        match (dot(&v, &of_u) - dot(&u, &of_v)).abs() > 0.03 * norm(&of_u) {
            true => Err(Obstacle::NeedsDense.into()),
            false => Ok(hessian),
        }
    }

    /// D⁻¹HD⁻¹x.
    fn times(&self, x: &[f64]) -> Result<Vec<f64>> {
        let (rows, Minimum { theta, units, .. }) = (self.rows, self.minimum);
        let direction = zip_with(x, units, ratio);
        let product = match rows.products(theta, &from_columns(rows.dim, &[&direction]))? {
            Some(product) => product.col_as_slice(0).to_vec(),
            None => {
                let step = self.reach / norm(x);
                let means =
                    rows.means(&[step, -step].map(|step| moved(theta, step, &direction)))?;
                zip_with(&means[0], &means[1], |ahead, behind| {
                    (ahead - behind) / (2.0 * step)
                })
            }
        };
        match all_finite(&product) {
            true => Ok(zip_with(&product, units, ratio)),
            false => Err(Obstacle::Stalled.into()),
        }
    }

    /// How it went, and the last x that had curvature.
    pub(super) fn solve(&self, a: &[f64], most_iterations: usize) -> Result<(Solved, Vec<f64>)> {
        let Minimum {
            units, precision, ..
        } = self.minimum;
        let mut residual = zip_with(a, units, ratio);
        let (mut x, mut direction) = (vec![0.0; a.len()], residual.clone());
        let mut square = dot(&residual, &residual);
        let enough = precision.pick(1e-12, 1e-7) * square;
        for _ in 0..most_iterations {
            if square <= enough {
                return Ok((Solved::Yes, zip_with(&x, units, ratio)));
            }
            let product = self.times(&direction)?;
            let curvature = dot(&direction, &product);
            let share = curvature / (self.typical * dot(&direction, &direction));
            if share < -precision.pick(1e-4, 1e-2) {
                return Ok((Solved::Saddle(zip_with(&direction, units, ratio)), x));
            }
            if share.is_nan() || share < precision.pick(1e-10, 1e-6) {
                break;
            }
            add_scaled(&mut x, square / curvature, &direction);
            add_scaled(&mut residual, -square / curvature, &product);
            let before = std::mem::replace(&mut square, dot(&residual, &residual));
            direction = moved(&residual, square / before, &direction);
        }
        Ok((Solved::Not, zip_with(&x, units, ratio)))
    }
}
