use polyak_oracle::{Draw, HessianProduct};
use rand::SeedableRng;
use rand_pcg::Pcg64Dxsm;

use super::curvature::Curvature;
use super::verdict::Evidence;
use super::{Diagnoser, Diagnosis, Estimate};
use crate::error::{self, Error, RunError};
use crate::guarantees::gradient_threshold;
use crate::linalg::{add_scaled, norm};

pub(super) const DEFAULT_SAMPLES: usize = 2000;
const MAX_DEFAULT_SAMPLES: f64 = 200_000.0;

/// An oracle under examination at one point. The measurements are in the sibling modules.
pub(crate) struct Probe<'a, O> {
    pub(super) settings: &'a Diagnoser,
    pub(crate) oracle: &'a O,
    pub(crate) point: &'a [f64],
    pub(super) rng: Pcg64Dxsm,
}

impl<'a, O: Draw> Probe<'a, O> {
    pub(crate) fn new(
        settings: &'a Diagnoser,
        oracle: &'a O,
        point: &'a [f64],
        seed: u64,
    ) -> Result<Self, Error> {
        error::vector("point", point, oracle.dim())?;
        Ok(Self {
            settings,
            oracle,
            point,
            rng: Pcg64Dxsm::seed_from_u64(seed),
        })
    }

    /// Hands `count` fresh samples to `visit`, and holds only one at a time.
    pub(crate) fn for_each_sample(
        &mut self,
        count: usize,
        mut visit: impl FnMut(&O::Sample) -> Result<(), O::Error>,
    ) -> Result<(), RunError<O::Error>> {
        let mut stream = || {
            let mut sample = self.oracle.draw(&mut self.rng)?;
            visit(&sample)?;
            for _ in 1..count {
                self.oracle.redraw(&mut self.rng, &mut sample)?;
                visit(&sample)?;
            }
            Ok(())
        };
        stream().map_err(RunError::Oracle)
    }

    /// Finds the faults of an oracle that would otherwise pass for an enormous curvature.
    fn check_oracle(&mut self) -> Result<(), RunError<O::Error>> {
        let (oracle, point) = (self.oracle, self.point);
        let (mut first, mut second) = (point.to_vec(), point.to_vec());
        let (mut size, mut change) = (0.0, 0.0);
        self.for_each_sample(4, |sample| {
            oracle.gradient(point, sample, &mut first)?;
            oracle.gradient(point, sample, &mut second)?;
            add_scaled(&mut second, -1.0, &first);
            size += norm(&first);
            change += norm(&second);
            Ok(())
        })?;
        // Sums in varying order, as on a GPU, stay far below this.
        if change > 1e-3 * error::measured("gradient", size)? {
            return Err(Error::NotRepeatable.into());
        }
        Ok(())
    }
}

impl<O: Draw + HessianProduct> Probe<'_, O> {
    pub(crate) fn diagnose(&mut self) -> Result<Diagnosis, RunError<O::Error>> {
        self.check_oracle()?;
        let settings = self.settings;
        let (curvature, batch) = self.curvature(&[], |found| -settings.tau_for(found))?;
        let tau = self.settings.tau_for(&curvature);
        // The threshold needs δ > 0, and the paper's τ is at most δ.
        let delta = curvature.radius().max(tau);
        let directions = curvature.negative_directions();
        let gradient = self.gradient(self.point, &directions, self.gradient_samples(delta))?;
        let threshold = self.threshold(delta, curvature.radius_bound(), gradient.variance);
        let exit = self.exit(&curvature, &gradient, &batch)?;
        Ok(Diagnosis::new(Evidence {
            step: self.settings.step,
            own_threshold: self.settings.gradient_threshold.is_some(),
            tau,
            threshold,
            gradient,
            curvature,
            exit,
        }))
    }

    /// Enough samples that a zero gradient is measured as half the threshold (21) or less.
    fn gradient_samples(&self, delta: f64) -> usize {
        let Diagnoser {
            step,
            failure_prob,
            samples,
            ..
        } = *self.settings;
        let needed = 64.0 / gradient_threshold(step, failure_prob, delta, 1.0);
        samples.unwrap_or((needed.min(MAX_DEFAULT_SAMPLES) as usize).max(DEFAULT_SAMPLES))
    }

    fn threshold(&self, delta: f64, delta_bound: f64, variance: Estimate) -> Estimate {
        let Diagnoser {
            step, failure_prob, ..
        } = *self.settings;
        let at = |delta, variance| {
            let local = || gradient_threshold(step, failure_prob, delta, variance);
            self.settings.gradient_threshold.unwrap_or_else(local)
        };
        Estimate {
            estimate: at(delta, variance.estimate),
            lower: at(delta, variance.lower),
            upper: at(delta_bound.max(delta), variance.upper),
        }
    }
}

impl Diagnoser {
    /// The user's τ, or else δ/100. Its floor is a curvature that SGD would not feel in 10⁹
    /// steps, so that the error of a difference cannot pass for a saddle.
    pub(super) fn tau_for(&self, curvature: &Curvature) -> f64 {
        self.tau
            .unwrap_or((curvature.radius() / 100.0).max(1e-9 / self.step))
    }
}
