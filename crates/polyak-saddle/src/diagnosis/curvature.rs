//! The lowest and the highest curvature: found on one batch, and confirmed on fresh samples.

use polyak_oracle::Draw;

use super::estimate::Tally;
use super::lanczos::{Ritz, Spectrum, lanczos};
use super::probe::DEFAULT_SAMPLES;
use super::samples::Batch;
use super::{Estimate, Probe, Stage};
use crate::error::{RunError, measured};
use crate::linalg::{add_scaled, dot, norm, random_unit};

const FIRST_BATCH: usize = 256;
const LAST_BATCH: usize = 4096;
/// The most that a growing batch times the dimension may be.
const BATCH_ENTRIES: usize = 1 << 22;
const LANCZOS_STEPS: usize = 100;
/// The most that the default steps times the dimension may be, which is 512 MiB of vectors.
const LANCZOS_ENTRIES: usize = 1 << 26;
/// Under a budget, the batch is made small enough to pay for this many steps.
const PLANNED_STEPS: usize = 40;

#[derive(Debug, Clone)]
pub(super) struct Curvature {
    pub(super) spectrum: Spectrum,
    /// For each kept Ritz vector, what fresh samples say.
    fresh: Vec<Confirmation>,
    pub(super) lowest: Estimate,
    pub(super) highest: Estimate,
    pub(super) batch: usize,
}

#[derive(Debug, Clone, Copy)]
struct Confirmation {
    quotient: Estimate,
    std_error: f64,
    /// The sampling margin of the same quotient on a batch.
    batch_margin: f64,
    /// ‖Hv − (vᵀHv)v‖
    residual: f64,
}

/// A unit vector of confirmed negative curvature.
#[derive(Clone, Copy)]
pub(super) struct Descent<'a> {
    pub(super) index: usize,
    pub(super) ritz: &'a Ritz,
    pub(super) rate: f64,
    pub(super) relative_error: f64,
}

/// The directions in which the curvature cannot be told from zero.
#[derive(Debug, Clone, Default)]
pub(crate) struct Flatness {
    pub(crate) directions: Vec<Vec<f64>>,
    /// The largest residual of a flat direction on fresh samples.
    pub(crate) residual: f64,
    /// The lowest curvature in all other directions, if the search got that far.
    pub(crate) gap: Option<f64>,
    /// The size of the last batch, which was enough to confirm the gap.
    pub(crate) batch: usize,
}

impl Curvature {
    fn new(spectrum: Spectrum, fresh: Vec<Confirmation>, top: Confirmation, batch: usize) -> Self {
        // A batch's lowest eigenvalue is at most its quotient along the true eigenvector. So it
        // gives a lower limit, while a fresh quotient along any vector gives an upper one.
        let floors = [spectrum.floor].into_iter();
        let floors = floors.chain(spectrum.lowest[1..].iter().map(|ritz| ritz.value));
        let limits = floors
            .zip(&fresh)
            .map(|(floor, it)| (floor - it.batch_margin, it.quotient));
        let mut lowest = fresh[0].quotient;
        for (floor, quotient) in limits {
            lowest.lower = lowest.lower.min(floor).min(quotient.lower);
        }
        let highest = Estimate {
            upper: (spectrum.ceiling + top.batch_margin).max(top.quotient.upper),
            ..top.quotient
        };
        Self {
            spectrum,
            fresh,
            lowest,
            highest,
            batch,
        }
    }

    /// The local δ: the largest size of an eigenvalue.
    pub(super) fn radius(&self) -> Estimate {
        let Self {
            lowest, highest, ..
        } = self;
        Estimate {
            estimate: highest.estimate.abs().max(lowest.estimate.abs()),
            lower: highest.lower.max(-lowest.upper).max(0.0),
            upper: highest.upper.max(-lowest.lower),
        }
    }

    pub(super) fn direction(&self) -> &[f64] {
        &self.spectrum.lowest[0].vector
    }

    /// Whether the batch's lowest eigenvalue is pinned to within half of its size, or of τ.
    pub(super) fn converged(&self, tau: f64) -> bool {
        self.spectrum.slack() <= self.spectrum.lowest[0].value.abs().max(tau) / 2.0
    }

    /// The lowest direction, and the next ones as far as their curvature is confirmed negative.
    pub(super) fn negative_directions(&self) -> Vec<&[f64]> {
        let further = self
            .descents(0.0)
            .skip(1)
            .map(|it| it.ritz.vector.as_slice());
        [self.direction()].into_iter().chain(further).collect()
    }

    /// The lowest directions, as far as their curvature is confirmed to be below −`floor`.
    pub(super) fn descents(&self, floor: f64) -> impl Iterator<Item = Descent<'_>> {
        let pairs = self.spectrum.lowest.iter().zip(&self.fresh).enumerate();
        pairs.map_while(move |(index, (ritz, fresh))| {
            let rate = -fresh.quotient.estimate;
            let sound = index == 0 || ritz.angle < 0.1;
            // To second order the truth lies halfway between the batch's value and the fresh one.
            let error = fresh.std_error.hypot((ritz.value + rate) / 2.0);
            (fresh.quotient.upper < -floor && sound).then_some(Descent {
                index,
                ritz,
                rate,
                relative_error: (error / rate).ln_1p(),
            })
        })
    }
}

type Measured<O> = (Curvature, Batch<<O as polyak_oracle::Oracle>::Sample>);

impl<O: Draw> Probe<'_, O> {
    /// Measures the curvature orthogonally to `excluded`, and returns the batch as well.
    ///
    /// A default batch grows while the limits lie on both sides of `boundary`.
    pub(super) fn curvature(
        &self,
        excluded: &[Vec<f64>],
        boundary: impl Fn(&Curvature) -> f64,
    ) -> Result<Measured<O>, RunError<O::Error>> {
        let settings = self.given.settings;
        let dim = self.point.len();
        let default_steps = (LANCZOS_ENTRIES / dim).clamp(20, LANCZOS_STEPS);
        let steps = settings.lanczos_steps.unwrap_or(default_steps);
        let cost = steps.min(dim).min(PLANNED_STEPS) * self.product_cost();

        self.begin(Stage::Search, 0.45)?;
        let mut size = settings
            .batch
            .unwrap_or_else(|| self.meter.grant(FIRST_BATCH, cost).max(2));
        loop {
            let (found, batch) = self.curvature_on(size, steps, excluded)?;
            let boundary = boundary(&found);
            let straddles = found.lowest.lower <= boundary && boundary < found.lowest.upper;
            size *= 4;
            let fits = size <= LAST_BATCH && size * dim <= BATCH_ENTRIES;
            let may_grow = settings.batch.is_none() && fits && !self.meter.is_binding();
            if !(straddles && may_grow && found.converged(boundary.abs())) {
                return Ok((found, batch));
            }
            self.begin(Stage::Search, 0.45)?;
            if !self.meter.allows(size * cost) {
                return Ok((found, batch));
            }
        }
    }

    /// Takes out flat directions one by one, up to `limit`, until the rest has curvature above τ.
    pub(crate) fn flatness(&self, tau: f64, limit: usize) -> Result<Flatness, RunError<O::Error>> {
        let mut flatness = Flatness::default();
        while flatness.directions.len() < limit.min(self.point.len()) {
            let (found, _) = self.curvature(&flatness.directions, |_| tau)?;
            flatness.batch = found.batch;
            if found.lowest.lower > tau {
                flatness.gap = Some(found.lowest.estimate);
                break;
            }
            flatness.residual = flatness.residual.max(found.fresh[0].residual);
            flatness.directions.push(found.direction().to_vec());
        }
        Ok(flatness)
    }

    fn curvature_on(
        &self,
        size: usize,
        steps: usize,
        excluded: &[Vec<f64>],
    ) -> Result<Measured<O>, RunError<O::Error>> {
        let batch = self.draw_batch(size).map_err(RunError::Oracle)?;
        let start = random_unit(self.point.len(), excluded, &mut *self.rng.borrow_mut());
        let product = |direction: &[f64]| self.batch_product(&batch, direction);
        let may_go_on = |taken| taken < steps && self.meter.allows(size * self.product_cost());
        let mut spectrum = lanczos(start, excluded, may_go_on, product)?;
        if self.meter.is_binding() {
            // What is left of the budget is best spent on the lowest direction.
            spectrum.lowest.truncate(1);
        }

        self.begin(Stage::Confirmation, 0.6)?;
        let pairs: Vec<&Ritz> = spectrum.lowest.iter().chain([&spectrum.highest]).collect();
        let mut fresh = self.confirm(&pairs, size)?;
        let top = fresh.remove(spectrum.lowest.len());
        Ok((Curvature::new(spectrum, fresh, top, size), batch))
    }

    fn confirm(
        &self,
        pairs: &[&Ritz],
        batch: usize,
    ) -> Result<Vec<Confirmation>, RunError<O::Error>> {
        let (settings, mut count) = (self.given.settings, 0.0);
        let wanted = settings.samples.unwrap_or(DEFAULT_SAMPLES.max(batch));
        let mut term = vec![0.0; self.point.len()];
        let mut sums = vec![(Tally::default(), term.clone()); pairs.len()];
        let cost = pairs.len() * self.product_cost();
        let weight = self.for_each_group(wanted, cost, batch, |group| {
            for (ritz, (quotients, images)) in pairs.iter().zip(&mut sums) {
                self.product(group, &ritz.vector, &mut term)?;
                quotients.push(dot(&ritz.vector, &term));
                add_scaled(images, 1.0, &term);
            }
            count += 1.0;
            Ok(())
        });
        let groups_in_batch = batch as f64 / weight.map_err(RunError::Oracle)? as f64;
        let confirmation = |(ritz, (quotients, mut images)): (&&Ritz, (Tally, Vec<f64>))| {
            add_scaled(&mut images, -count * quotients.mean(), &ritz.vector);
            let batch_margin = quotients.margin_of(groups_in_batch, settings.level);
            Ok(Confirmation {
                quotient: quotients.estimate(settings.level),
                std_error: quotients.std_error(),
                batch_margin: measured("curvature", batch_margin)?,
                residual: norm(&images) / count,
            })
        };
        pairs.iter().zip(sums).map(confirmation).collect()
    }
}
