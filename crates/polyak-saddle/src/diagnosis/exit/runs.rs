//! Trial runs of the user's optimiser, which meet every descent direction, every kink and all of
//! the noise as the real run will.

use std::ops::ControlFlow;

use polyak_engine::{Settings, Sgd};
use polyak_oracle::Draw;
use polyak_schedule::Constant;
use rand::Rng;

use super::{Basis, Line};
use crate::diagnosis::Probe;
use crate::diagnosis::curvature::Descent;
use crate::diagnosis::samples::Batch;
use crate::error::{Error, RunError};
use crate::linalg::{distance, dot, norm, scale};

/// No run begins after this many steps in all. The first is given up after a tenth of them.
const ALLOWANCE: u64 = 100_000;
/// A run that may be stuck goes on until the curvature would have magnified a push by e²⁵: enough
/// to show one of 10⁻¹⁴, and too little to show rounding.
const MAGNIFICATION: f64 = 25.0;
/// A shorter run than this, cut off by the budget, is no evidence.
const FEWEST_STEPS: u64 = 100;

/// Runs that were timed, of the optimiser or of the quadratic model.
#[derive(Default)]
pub(super) struct Trials {
    pub(super) steps: Vec<f64>,
    /// The sum of the squared cosines between their ways out and the exit direction.
    pub(super) alignment: f64,
    /// Whether the first real run's way out curves down. The model's runs have none.
    pub(super) descended: Option<bool>,
    /// The steps of a first run that did not leave.
    pub(super) longest_wait: u64,
}

impl Trials {
    pub(super) fn keep_to_the_direction(&self) -> bool {
        self.alignment >= 0.8 * self.steps.len() as f64
    }

    pub(super) fn basis(&self) -> Basis {
        let count = self.steps.len();
        match self.descended {
            Some(descended) => Basis::Runs { count, descended },
            None => Basis::Model { count },
        }
    }
}

/// How a run ended: after how many steps, and whether by arriving.
struct End {
    steps: u64,
    arrived: bool,
}

impl<O: Draw> Probe<'_, O> {
    pub(super) fn trial_runs(
        &self,
        line: &Line<'_>,
        batch: &Batch<O::Sample>,
    ) -> Result<Trials, RunError<O::Error>> {
        let (mut trials, mut spent, mut longest) = (Trials::default(), 0, 0);
        // A run that the budget cuts off is lost, so none begins that is likely to be.
        while trials.steps.len() < self.given.settings.runs
            && spent < ALLOWANCE
            && self.meter.allows(longest.max(1) as usize)
        {
            let (limit, mut way) = ((ALLOWANCE / 10).max(8 * longest), Vec::new());
            let end = self.run(limit, |theta| {
                let arrived = distance(theta, self.point) >= line.radius;
                if arrived {
                    way = self.way_to(theta);
                }
                arrived
            })?;
            spent += end.steps;
            if !end.arrived {
                if trials.steps.is_empty() || end.steps < limit {
                    trials.longest_wait = end.steps;
                    break;
                }
                trials.steps.push(f64::INFINITY);
                continue;
            }
            longest = longest.max(end.steps);
            trials.steps.push(end.steps as f64);
            let length = norm(&way);
            scale(&mut way, length.recip());
            let is_finite = length.is_normal();
            if is_finite {
                trials.alignment += dot(&way, &line.push.descent.ritz.vector).powi(2);
            }
            if trials.descended.is_none() {
                trials.descended = Some(!is_finite || self.may_curve_down(&way, batch)?);
            }
        }
        Ok(trials)
    }

    fn may_curve_down(
        &self,
        way: &[f64],
        batch: &Batch<O::Sample>,
    ) -> Result<bool, RunError<O::Error>> {
        if !self.meter.allows(5 * batch.size * self.product_cost()) {
            return Ok(true);
        }
        let image = self.batch_product(batch, way).map_err(RunError::Oracle)?;
        Ok(dot(way, &image) < 0.0)
    }

    /// The steps of a trial run, if it shows that SGD does not move along any of `descents`.
    pub(super) fn steps_without_moving(
        &self,
        line: &Line<'_>,
        descents: &[Descent<'_>],
    ) -> Result<Option<u64>, RunError<O::Error>> {
        let needed = ((MAGNIFICATION / line.push.growth()).ceil() as u64).max(FEWEST_STEPS);
        let (mut farthest, mut along) = (0.0_f64, 0.0_f64);
        let end = self.run(needed.min(ALLOWANCE), |theta| {
            let way = self.way_to(theta);
            let components = descents.iter().map(|it| dot(&way, &it.ritz.vector).abs());
            (farthest, along) = (farthest.max(norm(&way)), components.fold(along, f64::max));
            along > (line.push.leak * farthest).max(line.scaled_radius() / 1000.0)
        })?;
        // Without the full magnification, only a move as small as rounding counts as none.
        let is_still = end.steps >= FEWEST_STEPS && along <= 1e-8 * farthest;
        let is_stuck = !end.arrived && (end.steps == needed || is_still);
        Ok(is_stuck.then_some(end.steps))
    }

    /// Runs from the point until `arrived` holds, for at most `limit` steps and within the budget.
    /// A run that diverges has arrived.
    fn run(
        &self,
        limit: u64,
        mut arrived: impl FnMut(&[f64]) -> bool,
    ) -> Result<End, RunError<O::Error>> {
        let mut end = End {
            steps: 0,
            arrived: false,
        };
        if !self.meter.allows(1) {
            return Ok(end);
        }
        let mut goes_on = |theta: &[f64]| {
            end.steps += 1;
            end.arrived = !theta.iter().all(|it| it.is_finite()) || arrived(theta);
            self.meter.charge(1)?;
            Ok(!end.arrived && end.steps < limit && self.meter.allows(1))
        };
        match self.given.stepper {
            Some(step) => {
                let mut theta = self.point.to_vec();
                for k in 0.. {
                    let outcome = step(k, &mut theta).and_then(|()| goes_on(&theta));
                    if !outcome.map_err(RunError::Oracle)? {
                        break;
                    }
                }
            }
            None => self.run_on_the_engine(goes_on)?,
        }
        Ok(end)
    }

    fn run_on_the_engine(
        &self,
        mut goes_on: impl FnMut(&[f64]) -> Result<bool, O::Error>,
    ) -> Result<(), RunError<O::Error>> {
        let settings = self.given.settings;
        let trial = Settings::new(Constant::new(settings.step).map_err(Error::from)?)
            .optimizer(settings.optimizer.for_the_engine())
            .replicas(0)
            .unchecked()
            .seed(self.rng.borrow_mut().next_u64())
            .start(self.point);
        let mut sgd = Sgd::new(self.given.oracle, trial).map_err(Error::from)?;
        let mut outcome = Ok(true);
        let ran = sgd.run_observed(u64::MAX, |sgd| {
            outcome = goes_on(sgd.iterate());
            match outcome {
                Ok(true) => ControlFlow::Continue(()),
                _ => ControlFlow::Break(()),
            }
        });
        if let Err(polyak_engine::RunError::Engine(polyak_engine::Error::Diverged { .. })) = ran {
            outcome = goes_on(&[f64::INFINITY]);
        } else {
            ran?;
        }
        outcome.map(drop).map_err(RunError::Oracle)
    }
}
