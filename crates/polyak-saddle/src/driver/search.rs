//! The driver's loop: run, diagnose, and run again.

use polyak_engine::{Settings, Sgd};
use polyak_oracle::Draw;
use polyak_schedule::{Averaging, Constant};
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64Dxsm;

use super::{Driver, Escape};
use crate::diagnosis::Probe;
use crate::error::{Error, RunError};
use crate::methods::{Perturbation, Perturbed};
use crate::{Diagnosis, Doubt, Examination, Region, Verdict};

/// How many relaxation times 1/(μλ) a run is given to settle. Half as many will do.
const SETTLING: f64 = 20.0;

pub(super) struct Search<'a, O: Draw> {
    pub(super) driver: &'a Driver,
    pub(super) given: Examination<'a, O>,
    pub(super) seeds: Pcg64Dxsm,
    pub(super) escape: Escape,
}

impl<'a, O: Draw> Search<'a, O> {
    pub(super) fn new(
        driver: &'a Driver,
        given: Examination<'a, O>,
        start: &[f64],
    ) -> Result<Self, RunError<O::Error>> {
        if !driver.diagnoser.optimizer.is_plain() {
            return Err(Error::NotPlain.into());
        }
        let mut seeds = Pcg64Dxsm::seed_from_u64(driver.diagnoser.seed);
        let diagnosis = Probe::new(given, start, seeds.next_u64())?.diagnose()?;
        Ok(Self {
            driver,
            given,
            seeds,
            escape: Escape::new(start.to_vec(), diagnosis),
        })
    }

    /// Runs until the verdict is M, or until going on is pointless.
    pub(super) fn reach_second_order(&mut self) -> Result<(), RunError<O::Error>> {
        let unstable = Verdict::Undecided(Doubt::StepTooLarge);
        while !self.escape.is_certified()
            && self.escape.diagnosis.verdict() != unstable
            && self.steps_left() > 0
        {
            self.run_to_next_check()?;
        }
        Ok(())
    }

    /// Runs on from M, which also holds slopes, until a long stretch has the average of its second
    /// half in M too.
    pub(super) fn settle(&mut self) -> Result<(), RunError<O::Error>> {
        loop {
            self.reach_second_order()?;
            if !self.escape.is_certified() || self.steps_left() == 0 {
                return Err(self.no_basin(&self.escape.diagnosis).into());
            }
            // At an inflection the curvature would ask for a very long stretch. So they double.
            let doubling = self.check_interval().max(self.escape.steps());
            let steps = self.settling_steps().min(doubling).min(self.steps_left());
            let settings = self
                .constant_steps()?
                .averaging(Averaging::burn_in(steps / 2));
            let mut sgd = Sgd::new(self.given.oracle, settings).map_err(Error::from)?;
            sgd.run(steps)?;
            self.arrive(sgd.average(), steps)?;
            let diagnosis = &self.escape.diagnosis;
            let stuck = diagnosis.exit().is_some_and(|exit| exit.is_stuck());
            if stuck && self.steps_left() > 0 {
                self.run_to_next_check()?;
            } else if diagnosis.is_in(Region::SecondOrder) && steps >= self.settling_steps() / 2 {
                return Ok(());
            }
        }
    }

    pub(super) fn probe<'b>(&mut self, point: &'b [f64]) -> Result<Probe<'b, O>, Error>
    where
        'a: 'b,
    {
        Probe::new(self.given, point, self.seeds.next_u64())
    }

    pub(super) fn no_basin(&self, diagnosis: &Diagnosis) -> Error {
        Error::NoBasin {
            steps: self.escape.steps(),
            diagnosis: diagnosis.to_string(),
        }
    }

    fn run_to_next_check(&mut self) -> Result<(), RunError<O::Error>> {
        let settings = self.constant_steps()?;
        let mut steps = self.check_interval().min(self.steps_left());
        let point = match self.escape.diagnosis.exit().filter(|exit| exit.is_stuck()) {
            Some(exit) => {
                steps = steps.min(exit.injected_law().median().ceil() as u64).max(1);
                let noise = Perturbation::directed(exit.direction(), exit.noise_to_inject())?;
                self.escape.injections += 1;
                last_iterate(Perturbed::new(self.given.oracle, noise)?, settings, steps)?
            }
            None => last_iterate(self.given.oracle, settings, steps)?,
        };
        self.arrive(point, steps)
    }

    fn arrive(&mut self, point: Vec<f64>, steps: u64) -> Result<(), RunError<O::Error>> {
        self.escape.spend(steps);
        self.escape.diagnosis = self.probe(&point)?.diagnose()?;
        self.escape.point = point;
        Ok(())
    }

    fn constant_steps(&mut self) -> Result<Settings<Constant>, Error> {
        let settings = Settings::new(Constant::new(self.driver.diagnoser.step)?).replicas(0);
        Ok(settings
            .unchecked()
            .seed(self.seeds.next_u64())
            .start(&self.escape.point))
    }

    fn steps_left(&self) -> u64 {
        self.driver.max_steps - self.escape.steps()
    }

    fn check_interval(&self) -> u64 {
        let by_curvature = self.relaxations(10.0, self.escape.diagnosis.gradient_lipschitz());
        // Where the curvature vanishes it says nothing of the time scale.
        let capped = by_curvature.min(self.driver.max_steps.div_ceil(10));
        self.driver
            .check_every
            .unwrap_or(capped.max(self.escape.steps() / 10))
    }

    fn settling_steps(&self) -> u64 {
        self.relaxations(SETTLING, self.escape.diagnosis.lowest_curvature().estimate)
    }

    /// `count` times the steps 1/(μλ) in which a curvature λ, or at least τ, acts.
    pub(super) fn relaxations(&self, count: f64, curvature: f64) -> u64 {
        let rate = self.driver.diagnoser.step * curvature.max(self.escape.diagnosis.tau());
        ((count / rate).ceil() as u64).max(1)
    }
}

fn last_iterate<O: Draw>(
    oracle: O,
    settings: Settings<Constant>,
    steps: u64,
) -> Result<Vec<f64>, RunError<O::Error>> {
    let mut sgd = Sgd::new(oracle, settings).map_err(Error::from)?;
    sgd.run(steps)?;
    Ok(sgd.iterate().to_vec())
}
