//! The search for the point at which the rows' gradients sum to zero.
//!
//! A pilot of random rows is fitted first. Each larger sample starts from the last one's estimate
//! and Hessian, so that all the rows are needed for only one Hessian and a few gradients.

mod fading;
mod kinks;
mod newton;
mod null;
mod step;

use faer::MatRef;
use rand::SeedableRng;
use rand_pcg::Pcg64Dxsm;

pub(crate) use self::fading::keeps_fading;
pub(crate) use self::kinks::{granularity, has_jumps};
pub(crate) use self::step::{coast, escape};

use self::newton::Newton;
use crate::common::moved;
use crate::curvature::{Curvature, Stencil};
use crate::differences::first_step;
use crate::error::{Error, Halt, Obstacle, Result};
use crate::linalg::{normals, scaled, times, zip_with};
use crate::sanity;
use crate::subset::Subset;
use crate::undetermined::{Lack, Undetermined};
use crate::whitening::{Moments, Whitening};

/// The pilot has this many rows, and at least so many for each coordinate.
const PILOT_ROWS: usize = 2000;
const PILOT_ROWS_EACH: usize = 20;
/// Each sample is this many times the last, until it would be over a quarter of the rows.
const GROWTH: usize = 16;

/// A minimum of some rows' loss, with what was measured there.
#[derive(Clone)]
pub(crate) struct Minimum {
    pub(crate) theta: Vec<f64>,
    pub(crate) mean: Vec<f64>,
    pub(crate) whitening: Whitening,
    /// Along the whitening's basis, and then any other directions that have curvature.
    pub(crate) curvature: Curvature,
    pub(crate) stencil: Stencil,
    pub(crate) undetermined: Option<Undetermined>,
    /// If the gradient jumps: how many rows crossed a kink when the curvature was measured.
    pub(crate) crossings: Option<f64>,
}

impl Minimum {
    /// The response to each whitened direction of the noise.
    pub(crate) fn response(&self) -> Result<MatRef<'_, f64>> {
        let response = self.curvature.response.as_ref().ok_or(Obstacle::Saddle)?;
        Ok(response.subcols(0, self.whitening.rank()))
    }

    /// √n times the standard errors of independent rows.
    pub(crate) fn errors(&self) -> Result<Vec<f64>> {
        Ok(self
            .response()?
            .row_iter()
            .map(|row| row.norm_l2())
            .collect())
    }

    /// For each coordinate, whether the rows leave it undetermined.
    pub(crate) fn withheld(&self) -> Vec<bool> {
        let undetermined = self.undetermined.as_ref();
        undetermined.map_or(vec![false; self.theta.len()], Undetermined::coordinates)
    }
}

/// Fits all of `rows`.
pub(crate) fn locate(all: &Subset, start: &[f64], seed: u64) -> Result<Minimum> {
    sanity::require_repeatable(all, start)?;
    let mut rng = Pcg64Dxsm::seed_from_u64(seed);
    let mut size = PILOT_ROWS.max(PILOT_ROWS_EACH * all.dim);
    let (mut last, mut failed) = (None, false);
    while size <= all.len / 4 {
        last = match fit(&all.draw(size, &mut rng), start, last) {
            Ok(minimum) => Some(minimum),
            // A few rows may be separated by chance. Other failures get one more sample.
            Err(Halt::Estimate(Error::NoMinimum(obstacle)))
                if obstacle == Obstacle::Separation || !failed =>
            {
                failed |= obstacle != Obstacle::Separation;
                None
            }
            Err(error) => return Err(error),
        };
        size = size.saturating_mul(GROWTH);
    }
    fit(all, start, last)
}

/// Goes on from the minimum of fewer rows if there is one, and if that fails, from the start.
fn fit(rows: &Subset, start: &[f64], pilot: Option<Minimum>) -> Result<Minimum> {
    match pilot.map(|pilot| refit(rows, start, pilot)) {
        None | Some(Err(Halt::Estimate(Error::NoMinimum(_)))) => {}
        Some(result) => return result,
    }
    sanity::require_finite(rows, start)?;
    let start = &fading::without_decaying(rows, start)?[..];
    let mut newton = Newton::new(rows, start, start.to_vec(), Stencil::default());
    let smooth = newton.descend();
    let Newton {
        theta, lopsided, ..
    } = newton;
    // Noise in proportion to θ does not show at a start of zero.
    sanity::require_repeatable(rows, &theta)?;
    let obstacle = match smooth {
        Ok(minimum) => {
            sanity::require_true_products(rows, &theta, &minimum.whitening)?;
            return match jumps_near(rows, &minimum)? {
                true => kinks::descend(rows, theta, Stencil::default()),
                false => Ok(minimum),
            };
        }
        Err(Halt::Estimate(Error::NoMinimum(
            obstacle @ (Obstacle::Stalled | Obstacle::Saddle),
        ))) => obstacle,
        Err(error) => return Err(error),
    };
    sanity::require_true_products_at(rows, start)?;
    match rescue(rows, start, theta.clone()) {
        Err(Halt::Estimate(Error::NoMinimum(Obstacle::Stalled | Obstacle::Ties))) if lopsided => {
            Err(Obstacle::Separation.into())
        }
        Err(Halt::Estimate(Error::NoMinimum(Obstacle::Stalled))) => {
            let sizes = Moments::new(rows, &theta)?.ok_or(obstacle)?.sizes();
            let reach = match theta == start {
                true => vec![first_step(start, &vec![1.0; rows.dim]); rows.dim],
                false => scaled(0.01, &moved(&theta, -1.0, start)),
            };
            Err(if has_jumps(rows, &theta, &reach, &sizes)? {
                Obstacle::Ties
            } else {
                obstacle
            }
            .into())
        }
        result => result,
    }
}

fn refit(rows: &Subset, start: &[f64], pilot: Minimum) -> Result<Minimum> {
    if pilot.crossings.is_some() {
        return kinks::descend(rows, pilot.theta, pilot.stencil);
    }
    let mut newton = Newton::new(rows, start, pilot.theta.clone(), pilot.stencil);
    match pilot.undetermined.map(|it| it.lack) {
        // More rows may give a finite answer, which cannot be found from infinity.
        Some(Lack::Separation) => {
            newton.theta = moved(
                &pilot.theta,
                -1.0,
                &null::drift(&pilot.whitening, &pilot.theta, start),
            )
        }
        _ => newton.go_on_from(&pilot.whitening, &pilot.curvature)?,
    }
    newton.descend()
}

/// Short differences see no curvature between kinks, nor where a bounded gradient has levelled off
/// far from the data. Wide ones do.
fn rescue(rows: &Subset, start: &[f64], theta: Vec<f64>) -> Result<Minimum> {
    let approach = |theta| kinks::approach(rows, theta, Stencil::default());
    let (wide, ties) = match approach(theta.clone()) {
        Err(halt @ Halt::Estimate(Error::NoMinimum(Obstacle::Stalled | Obstacle::Ties))) => {
            match kinks::slide(rows, &theta).and_then(approach) {
                Err(Halt::Estimate(Error::NoMinimum(_))) => Err(halt),
                second => second,
            }
        }
        first => first,
    }?;
    if jumps_near(rows, &wide)? {
        return kinks::confirm(rows, wide, ties);
    }
    Newton::new(rows, start, wide.theta, Stencil::default()).descend()
}

/// Whether a row's gradient jumps within a few standard errors of the minimum.
fn jumps_near(rows: &Subset, minimum: &Minimum) -> Result<bool> {
    let Minimum {
        theta,
        whitening,
        curvature,
        stencil,
        crossings,
        ..
    } = minimum;
    let signs = Vec::from_iter(normals(0, whitening.rank()).iter().map(|z| z.signum()));
    let reach = match crossings {
        Some(_) => times(
            &whitening.basis,
            &zip_with(&stencil.steps(theta, &whitening.basis), &signs, |a, b| {
                a * b
            }),
        ),
        None => scaled(
            3.0 / rows.count().sqrt(),
            &curvature.newton_step(&times(&whitening.dual(), &signs)),
        ),
    };
    has_jumps(rows, theta, &reach, &whitening.sizes)
}
