use std::cell::RefCell;

use polyak_oracle::Draw;
use rand::SeedableRng;
use rand_pcg::Pcg64Dxsm;

use super::budget::Meter;
use super::curvature::Curvature;
use super::differences::Differences;
use super::exit::Line;
use super::optimizer::Recursion;
use super::verdict::Evidence;
use super::{Diagnoser, Diagnosis, Estimate, Examination, Stage};
use crate::error::{self, Error, RunError};
use crate::guarantees::gradient_threshold;
use crate::linalg::{add_scaled, distance, multiply, norm};

pub(super) const DEFAULT_SAMPLES: usize = 2000;
const MAX_DEFAULT_SAMPLES: f64 = 200_000.0;
/// The samples whose mean square stands for the state of an Adam that has none yet.
const SAMPLES_FOR_ADAM: usize = 256;

/// An oracle under examination at one point. The measurements are in the sibling modules.
///
/// An optimiser that scales each coordinate's step by P is plain SGD in the coordinates θ/√P.
/// Curvatures, gradients and noise are measured in those; distances and kinks in θ.
pub(crate) struct Probe<'a, O: Draw> {
    pub(crate) given: Examination<'a, O>,
    pub(crate) point: &'a [f64],
    /// 1 + ‖w‖, the scale of distances.
    pub(super) extent: f64,
    /// The relative rounding error of the oracle's numbers.
    pub(super) precision: f64,
    /// √P
    pub(super) scale_roots: Option<Vec<f64>>,
    pub(super) recursion: Recursion,
    pub(super) rng: RefCell<Pcg64Dxsm>,
    pub(super) meter: Meter<'a, O::Error>,
    pub(super) differences: RefCell<Differences>,
}

impl<'a, O: Draw> Probe<'a, O> {
    pub(crate) fn new(
        given: Examination<'a, O>,
        point: &'a [f64],
        seed: u64,
    ) -> Result<Self, Error> {
        let settings = given.settings;
        error::vector("point", point, given.oracle.dim())?;
        settings.optimizer.check_dim(point.len())?;
        Ok(Self {
            given,
            point,
            extent: 1.0 + norm(point),
            precision: f64::EPSILON,
            scale_roots: None,
            recursion: settings.optimizer.recursion(settings.step),
            rng: RefCell::new(Pcg64Dxsm::seed_from_u64(seed)),
            meter: Meter::new(settings.budget, given.observer),
            differences: RefCell::default(),
        })
    }

    pub(crate) fn diagnose(mut self) -> Result<Diagnosis, RunError<O::Error>> {
        self.check_oracle()?;
        self.scale_roots = self.scale_roots()?;
        let (curvature, batch) = self.curvature(&[], |found| -self.tau(found))?;
        let tau = self.tau(&curvature);
        // The threshold needs δ > 0, and the paper's τ is at most δ.
        let delta = curvature.radius().map(|delta| delta.max(tau));
        // Far below τ, a negative curvature may be the error of a difference.
        let descents: Vec<_> = curvature.descents(tau / 100.0).collect();

        let share = if descents.is_empty() { 0.9 } else { 0.68 };
        self.begin(Stage::Gradient, share)?;
        let samples = self.gradient_samples(delta.estimate);
        let gradient = self.gradient(self.point, &curvature.negative_directions(), samples)?;

        self.begin(Stage::Line, share + 0.1)?;
        let (line, kinks) = match descents.is_empty() {
            true => (None, self.kinks_nearby().map_err(RunError::Oracle)?),
            false => self.way_out(&descents, &gradient, &batch)?,
        };
        let exit = |line: Line<'_>| self.exit(line, &descents, &curvature, &gradient, &batch);
        let exit = line.map(exit).transpose()?;

        let settings = self.given.settings;
        Ok(Diagnosis::new(Evidence {
            step: settings.step,
            recursion: self.recursion,
            is_scaled: self.scale_roots.is_some(),
            is_adam: settings.optimizer.adam.is_some(),
            own_threshold: settings.gradient_threshold.is_some(),
            tau,
            threshold: self.threshold(delta, gradient.variance),
            direction: self.in_parameters(curvature.direction()).0,
            gradient,
            curvature,
            kinks,
            exit,
            gradients: self.meter.spent(),
            cut_short: self.meter.is_binding(),
        }))
    }

    pub(super) fn begin(&self, stage: Stage, share: f64) -> Result<(), RunError<O::Error>> {
        self.meter.begin(stage, share).map_err(RunError::Oracle)
    }

    /// A curvature that SGD would not feel in 10⁹ steps.
    pub(super) fn unfelt_curvature(&self) -> f64 {
        1e-9 / self.recursion.effective_step()
    }

    /// The user's τ, or else δ/100. Its floor keeps the error of a difference from passing for a
    /// saddle.
    fn tau(&self, curvature: &Curvature) -> f64 {
        let default = (curvature.radius().estimate / 100.0).max(self.unfelt_curvature());
        self.given.settings.tau.unwrap_or(default)
    }

    /// Finds the faults of an oracle that would otherwise pass for an enormous curvature, and
    /// whether it computes in single precision.
    fn check_oracle(&mut self) -> Result<(), RunError<O::Error>> {
        let (mut first, mut second) = (self.point.to_vec(), self.point.to_vec());
        let (mut size, mut change, mut single, mut long) = (0.0, 0.0, true, false);
        self.for_each_group(4, 0, 1, |group| {
            self.gradients(self.point, group, &mut first)?;
            self.gradients(self.point, group, &mut second)?;
            size += norm(&first);
            change += distance(&first, &second);
            single &= first.iter().all(|&it| f64::from(it as f32) == it);
            // Round numbers, such as ±1, are no sign of single precision.
            long |= first.iter().any(|&it| (it as f32).to_bits() & 0xff != 0);
            Ok(())
        })
        .map_err(RunError::Oracle)?;
        if single && long {
            self.precision = f32::EPSILON.into();
        }
        // Sums in varying order, as on a GPU, stay far below this.
        if change > 1e-3 * error::measured("gradient", size)? {
            return Err(Error::NotRepeatable.into());
        }
        Ok(())
    }

    fn scale_roots(&self) -> Result<Option<Vec<f64>>, RunError<O::Error>> {
        let optimizer = &self.given.settings.optimizer;
        let mut scales = optimizer.step_scales.clone();
        if let Some(adam) = &optimizer.adam {
            let squares = match adam.mean_squares() {
                Some(squares) => squares,
                None => self.mean_squares()?,
            };
            let factors: Vec<f64> = squares.iter().map(|&it| adam.scale(it)).collect();
            multiply(scales.get_or_insert(vec![1.0; factors.len()]), &factors);
        }
        Ok(scales.map(|scales| scales.into_iter().map(f64::sqrt).collect()))
    }

    fn mean_squares(&self) -> Result<Vec<f64>, RunError<O::Error>> {
        self.begin(Stage::Gradient, 0.04)?;
        let (mut sums, mut count) = (vec![0.0; self.point.len()], 0.0);
        let mut term = sums.clone();
        self.for_each_group(SAMPLES_FOR_ADAM, 1, 1, |group| {
            self.gradients(self.point, group, &mut term)?;
            term.iter_mut().for_each(|it| *it *= *it);
            add_scaled(&mut sums, 1.0, &term);
            count += 1.0;
            Ok(())
        })
        .map_err(RunError::Oracle)?;
        error::measured("gradient", sums.iter().sum())?;
        Ok(sums.iter().map(|sum| sum / count).collect())
    }

    /// Enough samples that a zero gradient is measured as half the threshold (21) or less.
    fn gradient_samples(&self, delta: f64) -> usize {
        let needed = (64.0 / self.local_threshold(delta, 1.0)).min(MAX_DEFAULT_SAMPLES);
        let default = (needed as usize).max(DEFAULT_SAMPLES);
        self.given.settings.samples.unwrap_or(default)
    }

    /// (21), which is 1 + 1/π times the mean of ‖∇J‖² at which the noise holds a run. Momentum
    /// raises that mean by the ratio of the two steps.
    fn local_threshold(&self, delta: f64, variance: f64) -> f64 {
        let Diagnoser { failure_prob, .. } = *self.given.settings;
        let step = self.recursion.stability_step();
        let plain = gradient_threshold(step, failure_prob, delta, variance);
        plain * (self.recursion.effective_step() / step)
    }

    fn threshold(&self, delta: Estimate, variance: Estimate) -> Estimate {
        let own = self.given.settings.gradient_threshold;
        let at = |delta, variance| own.unwrap_or_else(|| self.local_threshold(delta, variance));
        Estimate {
            estimate: at(delta.estimate, variance.estimate),
            lower: at(delta.lower, variance.lower),
            upper: at(delta.upper, variance.upper),
        }
    }
}
