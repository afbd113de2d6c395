//! Whether SGD leaves a point of negative curvature, when, and what it gains.

mod fall;
mod line;
mod model;
mod push;
mod runs;
mod times;

use polyak_oracle::Draw;

pub(super) use line::Line;
pub use times::ExitTimes;

use super::curvature::{Curvature, Descent};
use super::gradient::Gradient;
use super::samples::Batch;
use super::{Estimate, Probe, Stage};
use crate::ExitLaw;
use crate::error::RunError;
use push::Push;

/// The way out of a point with confirmed negative curvature.
#[derive(Debug, Clone, PartialEq)]
pub struct Exit {
    direction: Vec<f64>,
    radius: f64,
    noise_to_inject: f64,
    law: Option<ExitLaw>,
    injected_law: ExitLaw,
    fall: Estimate,
    noise_cost: f64,
    /// How far along the direction the loss is lowest.
    pub(super) bottom: f64,
    /// The variance of the noise along the direction, or 0 if it is too small to measure.
    pub(super) variance: f64,
    pub(super) timing: Timing,
}

/// The time to leave, and what it rests on.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Timing {
    times: ExitTimes,
    pub(super) basis: Basis,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Basis {
    /// A trial run of this many steps did not move along any descent direction.
    Stuck { steps: u64 },
    /// A trial run was still near after this many steps, long after it should have left.
    Stayed { steps: u64 },
    /// Trial runs, and whether the way that they took curves down.
    Runs { count: usize, descended: bool },
    /// Runs of the quadratic model, since real ones take too long.
    Model { count: usize },
    /// The law along one direction, which runs of either kind bore out.
    Law,
    /// That law, with no run to check it.
    UncheckedLaw,
    /// That law, for a push that may be no more than the error of the direction.
    UnmeasuredLaw,
}

impl Timing {
    fn new(times: ExitTimes, basis: Basis) -> Self {
        Self { times, basis }
    }
}

impl Exit {
    /// The unit vector along which SGD leaves soonest or, if it is stuck, along which to inject
    /// noise. It points downhill, where the slope can be measured.
    pub fn direction(&self) -> &[f64] {
        &self.direction
    }

    /// The distance that counts as having left.
    pub fn radius(&self) -> f64 {
        self.radius
    }

    /// The steps until a run is the [`radius`](Self::radius) away from the point, in any
    /// direction. Their spread includes the error of what was estimated.
    pub fn times(&self) -> &ExitTimes {
        &self.timing.times
    }

    /// The law of the steps to leave along the [`direction`](Self::direction) alone, or none if
    /// SGD is stuck. With several descent directions, the [`times`](Self::times) are shorter.
    ///
    /// A slope that cannot be told from zero is taken as zero.
    pub fn law(&self) -> Option<&ExitLaw> {
        self.law.as_ref()
    }

    /// Whether SGD never leaves: no noise or gradient was found along a descent direction, and a
    /// trial run did not move along one.
    pub fn is_stuck(&self) -> bool {
        self.law.is_none()
    }

    /// How far the loss falls on a straight line along the direction, within 8(1 + ‖w‖). A run
    /// is free to bend, and can gain more.
    pub fn fall(&self) -> Estimate {
        self.fall
    }

    /// μσ²/4: how far above a minimum the noise holds the loss, at this step size.
    pub fn noise_cost(&self) -> f64 {
        self.noise_cost
    }

    /// Whether the [`fall`](Self::fall) exceeds the [`noise_cost`](Self::noise_cost). If not, a
    /// smaller step size gains more than the way out.
    pub fn is_worth_taking(&self) -> bool {
        self.fall.estimate > self.noise_cost
    }

    /// A standard deviation for [noise along the direction](crate::methods::Perturbation::directed)
    /// that frees a stuck run quickly, yet spreads it over only a tenth of the radius.
    pub fn noise_to_inject(&self) -> f64 {
        self.noise_to_inject
    }

    /// The law of the steps to leave under that noise alone.
    pub fn injected_law(&self) -> &ExitLaw {
        &self.injected_law
    }
}

impl<O: Draw> Probe<'_, O> {
    pub(super) fn exit(
        &self,
        line: Line<'_>,
        descents: &[Descent<'_>],
        curvature: &Curvature,
        gradient: &Gradient,
        batch: &Batch<O::Sample>,
    ) -> Result<Exit, RunError<O::Error>> {
        self.begin(Stage::Runs, 1.0)?;
        let (push, radius) = (line.push, line.scaled_radius());
        let stuck = match push.is_measurable() {
            true => None,
            false => self.steps_without_moving(&line, descents)?,
        };
        let timing = match stuck {
            Some(steps) => Timing::new(ExitTimes::never(), Basis::Stuck { steps }),
            None => self.timing(&line, curvature, gradient, batch)?,
        };
        let (noise, injected_law) = push.injection(radius)?;
        Ok(Exit {
            law: stuck.is_none().then(|| push.law(radius)).transpose()?,
            noise_to_inject: noise / line.stretch,
            injected_law,
            radius: line.radius,
            fall: line.fall.depth,
            bottom: line.fall.bottom,
            noise_cost: self.recursion.effective_step() * gradient.variance.estimate / 4.0,
            variance: push.measured_variance(),
            direction: line.direction,
            timing,
        })
    }

    /// Times the exit by trial runs or, if they take too long, by the quadratic model. Where those
    /// bear out the law along one direction, it stands, since it has less noise than they do.
    fn timing(
        &self,
        line: &Line<'_>,
        curvature: &Curvature,
        gradient: &Gradient,
        batch: &Batch<O::Sample>,
    ) -> Result<Timing, RunError<O::Error>> {
        let push: Push<'_> = line.push;
        let by_law = push.times(line.scaled_radius(), &mut *self.rng.borrow_mut());
        let mut trials = self.trial_runs(line, batch)?;
        if trials.steps.is_empty() {
            let steps = trials.longest_wait;
            if push.is_measurable() && steps as f64 > 3.0 * by_law.steps_for(0.99) {
                return Ok(Timing::new(ExitTimes::never(), Basis::Stayed { steps }));
            }
            trials = self.model_runs(line, curvature, gradient, batch)?;
        }
        Ok(match (trials.steps.is_empty(), push.is_measurable()) {
            (true, true) => Timing::new(by_law, Basis::UncheckedLaw),
            (true, false) => Timing::new(by_law, Basis::UnmeasuredLaw),
            (false, true) if trials.keep_to_the_direction() && by_law.explains(&trials.steps) => {
                Timing::new(by_law, Basis::Law)
            }
            (false, _) => Timing::new(ExitTimes::new(&trials.steps)?, trials.basis()),
        })
    }
}
