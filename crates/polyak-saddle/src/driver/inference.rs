use std::fmt;

use polyak_engine::{Bootstrap, Interval, IntervalKind, Settings, Sgd};
use polyak_oracle::Draw;
use polyak_schedule::Polynomial;
use rand::Rng;

use super::strays::beyond_a_ridge;
use super::{Escape, Search};
use crate::diagnosis::Flatness;
use crate::error::{Error, RunError};
use crate::linalg::{dot, norm};
use crate::wording::{about, counted, rounded};
use crate::{Diagnosis, Region};

/// With more flat directions than this, no interval is given at all.
const MAX_FLAT: usize = 32;
/// After the fork the step size is μ(k₀/(k₀ + k))^DECAY, where k₀ is one relaxation time.
/// A slower decay leaves more of the bias that a risk's third derivative causes.
const DECAY: f64 = 0.75;
/// The relaxation times after which the replicas have forgotten their common start.
const ENOUGH: f64 = 50.0;

/// An estimate of a basin's minimiser, with its bootstrap replicas. It prints as a few sentences.
#[derive(Debug, Clone)]
pub struct Inference {
    escape: Escape,
    diagnosis: Diagnosis,
    bootstrap: Bootstrap,
    flatness: Flatness,
    strays: usize,
    steps: u64,
    recommended_steps: u64,
}

impl<O: Draw> Search<'_, O> {
    /// Forks the replicas at the settled point.
    pub(super) fn infer(
        mut self,
        steps: u64,
        replicas: usize,
    ) -> Result<Inference, RunError<O::Error>> {
        let (start, tau) = (self.escape.point.clone(), self.escape.diagnosis.tau());
        let mut gap = self.escape.diagnosis.lowest_curvature().estimate;
        if gap <= tau {
            gap = self
                .probe(&start)?
                .flatness(tau, MAX_FLAT + 1)?
                .gap
                .unwrap_or(tau);
        }
        let k0 = self.relaxations(1.0, gap) as f64;
        let schedule = Polynomial::new(self.driver.diagnoser.step * k0.powf(DECAY), k0, DECAY);
        let settings = Settings::new(schedule.map_err(Error::from)?).replicas(replicas);
        let settings = settings.seed(self.seeds.next_u64()).start(&start);
        let mut sgd = Sgd::new(self.given.oracle, settings).map_err(Error::from)?;
        sgd.run(steps)?;

        let bootstrap = sgd.bootstrap();
        let estimate = bootstrap.estimate();
        let diagnosis = self.probe(estimate)?.diagnose()?;
        if diagnosis.curvature_margin() < 0.0 || diagnosis.is_in(Region::LargeGradient) {
            return Err(self.no_basin(&diagnosis).into());
        }
        let flatness = self.probe(estimate)?.flatness(tau, MAX_FLAT + 1)?;
        // A replica that left late has moved its last iterate, and one that came back its average.
        let ends = [bootstrap.replicas(), sgd.replica_iterates()].concat();
        let (flat, samples) = (&flatness.directions, flatness.batch);
        let strayed = beyond_a_ridge(self.probe(estimate)?, &ends, flat, samples)?;
        let strays = (0..replicas)
            .filter(|&b| strayed[b] || strayed[replicas + b])
            .count();
        Ok(Inference {
            recommended_steps: self.relaxations(ENOUGH, gap),
            escape: self.escape,
            diagnosis,
            bootstrap,
            flatness,
            strays,
            steps,
        })
    }
}

impl Inference {
    /// The average of the iterates since the fork.
    pub fn estimate(&self) -> &[f64] {
        self.bootstrap.estimate()
    }

    /// An interval for each coordinate, or none for one that changes along a flat direction.
    ///
    /// # Errors
    /// If `level` is not a probability, or there are too few replicas for it.
    pub fn intervals(
        &self,
        level: f64,
        kind: IntervalKind,
    ) -> Result<Vec<Option<Interval>>, Error> {
        let intervals = self
            .bootstrap
            .intervals(level, kind)?
            .into_iter()
            .enumerate();
        let keep = |(i, interval)| self.is_determined(|flat| flat[i]).then_some(interval);
        Ok(intervals.map(keep).collect())
    }

    /// An interval for a smooth function of the minimiser.
    ///
    /// # Errors
    /// [`Error::FlatDirection`] if the function changes along a flat direction; or as for
    /// [`intervals`](Self::intervals).
    pub fn interval_of(
        &self,
        function: impl Fn(&[f64]) -> f64,
        level: f64,
        kind: IntervalKind,
    ) -> Result<Interval, Error> {
        let interval = self.bootstrap.interval_of(&function, level, kind)?;
        if self.flatness.directions.is_empty() {
            return Ok(interval);
        }
        let gradient = slopes(&function, self.estimate());
        let length = norm(&gradient).max(f64::MIN_POSITIVE);
        let determined = self.is_determined(|flat| dot(flat, &gradient) / length);
        determined.then_some(interval).ok_or(Error::FlatDirection)
    }

    /// Orthonormal directions whose curvature is not confirmed to be above τ.
    ///
    /// The search stops after 33, and then no interval is given at all.
    pub fn flat_directions(&self) -> &[Vec<f64>] {
        &self.flatness.directions
    }

    /// How many replicas crossed a ridge into another basin. They stay in the intervals, because
    /// dropping them would hide that the basin is shallow.
    pub fn strays(&self) -> usize {
        self.strays
    }

    /// The steps after the fork that the intervals need: 50/(μλ), for the lowest curvature λ
    /// that is not flat.
    pub fn recommended_steps(&self) -> u64 {
        self.recommended_steps
    }

    /// The replicas themselves. Their own methods do not check for flat directions.
    pub fn bootstrap(&self) -> &Bootstrap {
        &self.bootstrap
    }

    /// The search that led to the fork.
    pub fn escape(&self) -> &Escape {
        &self.escape
    }

    /// The diagnosis of the estimate.
    pub fn diagnosis(&self) -> &Diagnosis {
        &self.diagnosis
    }

    /// Whether a unit vector, given by its `component` along each flat direction, is orthogonal
    /// to them all as far as they are known.
    fn is_determined(&self, component: impl Fn(&[f64]) -> f64) -> bool {
        let Flatness {
            directions,
            residual,
            gap,
            ..
        } = &self.flatness;
        // The error of a flat direction spreads over all coordinates, as the direction itself
        // may. So the tolerance shrinks with the dimension, and errs towards refusing.
        let share = (self.estimate().len() as f64).sqrt().recip();
        let angle = gap.map(|gap| residual / gap);
        let tolerance = angle.map(|angle| (6.0 * angle * share + 1e-6).min(share / 2.0).min(0.2));
        let squares: f64 = directions.iter().map(|flat| component(flat).powi(2)).sum();
        tolerance.is_some_and(|tolerance| squares.sqrt() <= tolerance)
    }
}

/// The gradient of `function` by central differences.
fn slopes(function: impl Fn(&[f64]) -> f64, point: &[f64]) -> Vec<f64> {
    let (step, mut nearby) = (6e-6 * (1.0 + norm(point)), point.to_vec());
    let slope = |i: usize| {
        let [ahead, behind] = [step, -step].map(|step| {
            nearby[i] = point[i] + step;
            function(&nearby)
        });
        nearby[i] = point[i];
        (ahead - behind) / (2.0 * step)
    };
    (0..point.len()).map(slope).collect()
}

impl fmt::Display for Inference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (replicas, steps) = (self.bootstrap.replica_count(), counted(self.steps, "step"));
        writeln!(f, "Settled in a basin in {}.", self.escape.journey())?;
        write!(f, "From there {replicas} replicas ran for {steps}")?;
        match self.strays {
            0 => writeln!(f, ", and all stayed in the basin.")?,
            strays => writeln!(
                f,
                ". {strays} strayed to another basin, and widen the intervals: lower the step size."
            )?,
        }
        if self.steps < self.recommended_steps {
            let enough = about(self.recommended_steps as f64);
            writeln!(
                f,
                "That is too short, so the intervals may be too narrow: take {enough} steps."
            )?;
        }
        match (self.flatness.directions.len() as u64, self.flatness.gap) {
            (0, Some(gap)) => write!(
                f,
                "The lowest curvature is {}, so no direction is flat.",
                rounded(gap)
            ),
            (flat, gap) => write!(
                f,
                "The curvature is not confirmed above tau = {} in {}, so {}. If the risk is not \
                 truly flat there, lower `tau` or raise `batch`.",
                rounded(self.escape.diagnosis.tau()),
                counted(flat, "direction"),
                gap.map_or(
                    "there are no intervals",
                    |_| "whatever changes there has no interval"
                ),
            ),
        }
    }
}
