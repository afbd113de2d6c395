//! Damped Newton steps on a gradient without jumps, from any start.

use super::Minimum;
use super::fading::{self, FADED};
use super::null::{self, Finding};
use super::step::{self, Damping};
use crate::common::{dot, moved};
use crate::curvature::{Curvature, Shape, Stencil};
use crate::differences::is_straight_beyond;
use crate::error::{Error, Halt, Obstacle, Result};
use crate::linalg::{largest, norm, ratio, transposed_times, zip_with};
use crate::subset::Subset;
use crate::whitening::{Moments, Whitening};

/// The most Hessians: a few rows may need many, along a curved valley.
const MOST_ITERATIONS: usize = 1000;
const MOST_ITERATIONS_ON_MANY_ROWS: usize = 150;
/// From this many rows on, a Hessian is dear, and good enough to be used more than once.
const MANY_ROWS: usize = 1000;
/// The iterations to bear with a direction that has no usable difference.
const MOST_BLIND: usize = 10;
/// After this many iterations of one kind in a row, something else is tried.
const PATIENCE: usize = 3;

/// The gap at which the Hessian is as good as the optimum's.
fn tolerance(rows: &Subset) -> f64 {
    (1e-4 * rows.count().sqrt()).min(0.05)
}

pub(super) struct Newton<'a> {
    rows: &'a Subset<'a>,
    start: &'a [f64],
    pub(super) theta: Vec<f64>,
    stencil: Stencil,
    damping: Damping,
    /// Whether θ and the stencil come from a fit of fewer rows.
    warm: bool,
    /// The greatest size that each coordinate's gradients have had.
    peaks: Vec<f64>,
    /// Whether one coordinate's gradients have shrunk far more than another's, as near a boundary.
    pub(super) lopsided: bool,
    concave_at_first: Option<bool>,
}

impl<'a> Newton<'a> {
    pub(super) fn new(
        rows: &'a Subset<'a>,
        start: &'a [f64],
        theta: Vec<f64>,
        stencil: Stencil,
    ) -> Self {
        Self {
            rows,
            start,
            theta,
            stencil,
            damping: Damping::COLD,
            warm: false,
            peaks: vec![0.0; rows.dim],
            lopsided: false,
            concave_at_first: None,
        }
    }

    /// Takes what steps it can with the Hessian of fewer rows.
    pub(super) fn go_on_from(
        &mut self,
        whitening: &Whitening,
        curvature: &Curvature,
    ) -> Result<()> {
        (self.warm, self.damping) = (true, Damping::NONE);
        self.reuse(whitening, curvature)
    }

    /// Newton's steps with an old Hessian, for as long as each halves the mean gradient.
    fn reuse(&mut self, whitening: &Whitening, curvature: &Curvature) -> Result<()> {
        let (rows, enough) = (self.rows, tolerance(self.rows));
        let mut mean = rows.mean(&self.theta)?;
        let (mut gap, mut contraction) = (whitening.gap(rows, &mean), 1.0);
        // Further out, a step that is not checked against the loss could land on a plateau.
        while gap > 0.3 * enough && gap < 0.5 * rows.count().sqrt() {
            let next = moved(&self.theta, 1.0, &curvature.newton_step(&mean));
            if gap * contraction < 0.5 * enough {
                self.theta = next;
                break;
            }
            mean = rows.mean(&next)?;
            contraction = whitening.gap(rows, &mean) / gap;
            if contraction.is_nan() || contraction > 0.5 {
                break;
            }
            (self.theta, gap) = (next, gap * contraction);
        }
        Ok(())
    }

    pub(super) fn descend(&mut self) -> Result<Minimum> {
        let obstacle = match self.iterate() {
            Err(Halt::Estimate(Error::NoMinimum(obstacle))) => obstacle,
            result => return result,
        };
        let (everything, origin) = (vec![true; self.rows.dim], vec![0.0; self.rows.dim]);
        let fades = |from| fading::keeps_fading(self.rows, &self.theta, from, &everything);
        Err(Halt::from(if fades(self.start)? || fades(&origin)? {
            Obstacle::Separation
        } else if self.concave_at_first == Some(true)
            && obstacle != Obstacle::Saddle
            && self.is_far_out()?
        {
            Obstacle::Unbounded
        } else {
            obstacle
        }))
    }

    /// Whether the loss still falls on the line from the start, as far again beyond θ.
    fn is_far_out(&self) -> Result<bool> {
        let onward = moved(&self.theta, -1.0, self.start);
        let mean = self.rows.mean(&moved(&self.theta, 1.0, &onward))?;
        let slope = dot(&mean, &onward);
        Ok(slope.is_nan() || slope < 0.0)
    }

    fn iterate(&mut self) -> Result<Minimum> {
        let rows = self.rows;
        let most = if rows.len > 10 * MANY_ROWS {
            MOST_ITERATIONS_ON_MANY_ROWS
        } else {
            MOST_ITERATIONS
        };
        let (mut blind, mut steep, mut idle, mut least_decrement) = (0, 0, 0, f64::INFINITY);
        let mut noiseless = 0;
        for _ in 0..most {
            let moments = Moments::new(rows, &self.theta)?.ok_or(Obstacle::Unbounded)?;
            let whitening = self.whiten(&moments)?;
            let (mean, gap) = (&moments.mean, whitening.gap(rows, &moments.mean));
            if gap <= tolerance(rows) {
                self.stencil.expect_the_best();
            }
            let trusted = self.warm && gap < 0.05 * rows.count().sqrt();
            let (curvature, unusable) =
                self.stencil
                    .curvature(rows, &self.theta, mean, &whitening, trusted)?;
            self.concave_at_first.get_or_insert(matches!(
                curvature.shape,
                Shape::Indefinite { concave: true, .. }
            ));
            blind = if unusable > 0 { blind + 1 } else { 0 };

            if gap > tolerance(rows) {
                if blind > MOST_BLIND || unusable == whitening.rank() {
                    return Err(Obstacle::Stalled.into());
                }
                // The gap is √n when some combination of the gradients is the same in every row.
                noiseless = if gap > 0.999 * rows.count().sqrt() {
                    noiseless + 1
                } else {
                    0
                };
                if noiseless > PATIENCE {
                    noiseless = 0;
                    if let Some(step) = self.step_with_penalty(mean, &whitening, &curvature)? {
                        self.theta = moved(&self.theta, 1.0, &step);
                        continue;
                    }
                }
                let decrement = curvature.decrement(mean);
                idle = if curvature.is_regular() && decrement > 0.9 * least_decrement {
                    idle + 1
                } else {
                    0
                };
                least_decrement = if idle > 0 { least_decrement } else { decrement };
                let taken = match idle > PATIENCE && self.is_lost_in_rounding(&curvature, mean)? {
                    true => None,
                    false => step::find(
                        rows,
                        &self.theta,
                        mean,
                        &whitening,
                        &curvature,
                        &mut self.damping,
                    )?,
                };
                if let Some(taken) = taken {
                    self.theta = moved(&self.theta, 1.0, &taken.step);
                    steep = if taken.ends_steeply { steep + 1 } else { 0 };
                    if steep >= PATIENCE {
                        // As down the wall of an exponential, where Newton's steps never lengthen.
                        self.theta = step::coast(rows, &self.theta, &taken.step)?;
                    } else if taken.undamped && rows.len >= MANY_ROWS {
                        self.reuse(&whitening, &curvature)?;
                    }
                    continue;
                }
                if !self.is_lost_in_rounding(&curvature, mean)? {
                    return Err(Obstacle::Stalled.into());
                }
            }

            let finding = match &curvature.shape {
                Shape::Indefinite { lowest, .. } => Finding::Saddle(lowest.clone()),
                _ if !curvature.is_regular() => return Err(Obstacle::Saddle.into()),
                _ => null::examine(rows, &self.theta, self.start, &whitening, curvature)?,
            };
            match finding {
                Finding::Saddle(down) => self.theta = step::escape(rows, &self.theta, &down)?,
                Finding::Minimum {
                    curvature,
                    undetermined,
                } => {
                    return Ok(Minimum {
                        theta: self.theta.clone(),
                        mean: moments.mean,
                        whitening,
                        curvature: *curvature,
                        stencil: self.stencil.clone(),
                        undetermined,
                        crossings: None,
                    });
                }
            }
        }
        Err(Obstacle::Stalled.into())
    }

    /// Of the directions that only a penalty settles, the whitening holds just the gradient's own, so
    /// the usual steps zigzag among them. This one uses them all.
    fn step_with_penalty(
        &self,
        mean: &[f64],
        whitening: &Whitening,
        curvature: &Curvature,
    ) -> Result<Option<Vec<f64>>> {
        if whitening.null.ncols() == 0 || curvature.shape != Shape::Bowl {
            return Ok(None);
        }
        match null::extend(self.rows, &self.theta, whitening, curvature)? {
            Some(extended) => step::whole(self.rows, &self.theta, mean, &extended),
            None => Ok(None),
        }
    }

    /// Whitening would blow up a coordinate whose gradients have all but vanished, and its gap would
    /// never close. So it is left out if they are only rounding, or fade for ever.
    fn whiten(&mut self, moments: &Moments) -> Result<Whitening> {
        let (rows, theta, sizes) = (self.rows, &self.theta, moments.sizes());
        let whitening = Whitening::new(rows, theta, moments, sizes.clone())?;
        self.peaks = zip_with(&self.peaks, &sizes, f64::max);
        let shares = zip_with(&sizes, &self.peaks, ratio);
        let greatest = largest(shares.iter().copied());
        self.lopsided |= shares
            .iter()
            .any(|&share| share > 0.0 && share < 1e-4 * greatest);
        if whitening.gap(rows, &moments.mean) <= tolerance(rows) {
            return Ok(whitening);
        }
        let least = moments.precision.pick(FADED, FADED.sqrt());
        let faded = Vec::from_iter(
            sizes
                .iter()
                .zip(&self.peaks)
                .map(|(size, peak)| *size < least * peak),
        );
        let for_ever =
            faded.contains(&true) && fading::keeps_fading(rows, theta, self.start, &faded)?;
        let rounding = fading::within_rounding(rows, theta, moments.precision)?;
        let keep = |j: usize| {
            if rounding[j] || (for_ever && faded[j]) {
                0.0
            } else {
                sizes[j]
            }
        };
        match Vec::from_iter((0..rows.dim).map(keep)) {
            kept if kept == sizes => Ok(whitening),
            kept => Whitening::new(rows, theta, moments, kept),
        }
    }

    /// Where the gradients are straight far beyond Newton's step, only rounding can make it fail.
    fn is_lost_in_rounding(&self, curvature: &Curvature, mean: &[f64]) -> Result<bool> {
        let step = curvature.newton_step(mean);
        let near = norm(&transposed_times(&curvature.basis, mean)) < 0.5;
        Ok(near && curvature.is_regular() && is_straight_beyond(self.rows, &self.theta, &step)?)
    }
}
