//! The line along which SGD leaves soonest, and how far the saddle reaches on it.

use polyak_oracle::Draw;

use super::fall::Fall;
use super::push::Push;
use crate::diagnosis::Probe;
use crate::diagnosis::curvature::Descent;
use crate::diagnosis::gradient::Gradient;
use crate::diagnosis::samples::Batch;
use crate::diagnosis::verdict::Kinks;
use crate::error::RunError;
use crate::linalg::{dot, scale};

/// The gradients for each sample of the batch that a search for the reach may take, threefold,
/// so that the rest of the stage keeps its share of a budget.
const REACH_COST: usize = 3 * 30;

pub(in crate::diagnosis) struct Line<'a> {
    pub(super) push: Push<'a>,
    /// A unit vector of the parameters.
    pub(super) direction: Vec<f64>,
    /// The distance in the parameters for a unit distance in the scaled coordinates.
    pub(super) stretch: f64,
    pub(super) radius: f64,
    pub(super) fall: Fall,
}

impl Line<'_> {
    pub(super) fn scaled_radius(&self) -> f64 {
        self.radius / self.stretch
    }
}

impl<O: Draw> Probe<'_, O> {
    /// The quickest of `descents`, of which there is at least one, unless kinks undo it.
    pub(in crate::diagnosis) fn way_out<'d>(
        &self,
        descents: &[Descent<'d>],
        gradient: &Gradient,
        batch: &Batch<O::Sample>,
    ) -> Result<(Option<Line<'d>>, Kinks), RunError<O::Error>> {
        let reach_of = |descent| self.reach(descent, batch).map_err(RunError::Oracle);
        let mut reach = reach_of(&descents[0])?;
        let radius = reach / self.in_parameters(&descents[0].ritz.vector).1;
        let mut quickest = (
            f64::INFINITY,
            Push::new(descents[0], gradient, self.recursion),
        );
        for &descent in descents {
            let push = Push::new(descent, gradient, self.recursion);
            let median = push.law(radius)?.median();
            if push.is_measurable() && median < quickest.0 {
                quickest = (median, push);
            }
        }
        let push = quickest.1;
        if push.descent.index > 0 {
            reach = reach_of(&descents[push.descent.index])?;
        }
        self.follow(push, reach).map_err(RunError::Oracle)
    }

    fn follow<'d>(
        &self,
        push: Push<'d>,
        reach: f64,
    ) -> Result<(Option<Line<'d>>, Kinks), O::Error> {
        let (mut direction, stretch) = self.in_parameters(&push.descent.ritz.vector);
        let (kinks, crossed) = self.kinks_along(&direction, reach)?;
        if kinks == Kinks::TooClose {
            return Ok((None, kinks));
        }
        let slope = push.measured_slope().map(|slope| slope / stretch);
        let fall = self.best_fall(&direction, slope, crossed)?;
        scale(&mut direction, fall.side);

        // Kinks bend the slope within any distance, so its being linear is no measure there.
        let radius = match (kinks, fall.steepest, self.given.settings.radius) {
            (Kinks::Avoided, None, _) => return Ok((None, Kinks::Outweigh)),
            (Kinks::Avoided, Some(steepest), None) => (steepest / 2.0).min(self.extent).max(reach),
            _ => reach,
        };
        let line = Line {
            push,
            direction,
            stretch,
            radius,
            fall,
        };
        Ok((Some(line), kinks))
    }

    /// The user's radius, or how far the slope stays within a fifth of linear, on both sides.
    fn reach(&self, descent: &Descent<'_>, batch: &Batch<O::Sample>) -> Result<f64, O::Error> {
        if let Some(radius) = self.given.settings.radius {
            return Ok(radius);
        }
        let (vector, size) = (
            &descent.ritz.vector,
            self.meter.grant(batch.size, REACH_COST),
        );
        let smaller = (size < batch.size).then(|| self.draw_batch(size.max(1)));
        let smaller = smaller.transpose()?;
        let quotient = match &smaller {
            Some(smaller) => dot(vector, &self.batch_product(smaller, vector)?),
            None => descent.ritz.value,
        };
        let batch = smaller.as_ref().unwrap_or(batch);

        let (direction, stretch) = self.in_parameters(vector);
        let slope_at = |distance: f64| {
            let mean = batch.mean(1, |group, add| {
                self.slopes(&direction, [distance], group)
                    .map(|it| add(&it))
            });
            mean.map(|mean| mean[0])
        };
        let (here, curvature) = (slope_at(0.0)?, quotient / (stretch * stretch));
        let is_close =
            |to: f64| Ok((((slope_at(to)? - here) / (to * curvature)) - 1.0).abs() <= 0.2);
        let is_linear = |distance: f64| Ok(is_close(distance)? && is_close(-distance)?);

        // Working outwards keeps the oracle from being asked far outside the region.
        let mut reach = self.extent / 1024.0;
        while reach < self.extent && is_linear(2.0 * reach)? {
            reach *= 2.0;
        }
        for factor in [0.5, 0.25, 0.125].map(f64::exp2) {
            if reach < self.extent && is_linear(factor * reach)? {
                reach *= factor;
            }
        }
        Ok(reach)
    }
}
