//! The lowest curvature: found on one batch, and confirmed on fresh samples.

use polyak_oracle::{Draw, HessianProduct};

use super::estimate::Tally;
use super::lanczos::{Ritz, Spectrum, lanczos};
use super::probe::DEFAULT_SAMPLES;
use super::{Estimate, Probe};
use crate::error::{RunError, measured};
use crate::linalg::{add_scaled, dot, norm};

const FIRST_BATCH: usize = 256;
const LAST_BATCH: usize = 4096;
/// The most that a growing batch times the dimension may be.
const BATCH_ENTRIES: usize = 1 << 22;

#[derive(Debug, Clone)]
pub(super) struct Curvature {
    pub(super) spectrum: Spectrum,
    /// For each kept Ritz vector, what fresh samples say.
    fresh: Vec<Confirmation>,
    pub(super) lowest: Estimate,
    pub(super) batch: usize,
}

#[derive(Debug, Clone, Copy)]
struct Confirmation {
    quotient: Estimate,
    /// The sampling margin of the same quotient on a batch.
    batch_margin: f64,
    /// ‖Hv − (vᵀHv)v‖
    residual: f64,
}

/// A unit vector of confirmed negative curvature.
pub(super) struct Descent<'a> {
    pub(super) index: usize,
    pub(super) ritz: &'a Ritz,
    pub(super) rate: f64,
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
    fn new(spectrum: Spectrum, fresh: Vec<Confirmation>, batch: usize) -> Self {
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
        Self {
            spectrum,
            fresh,
            lowest,
            batch,
        }
    }

    /// The local δ.
    pub(super) fn radius(&self) -> f64 {
        self.spectrum.radius()
    }

    pub(super) fn radius_bound(&self) -> f64 {
        self.spectrum.floor.abs().max(self.spectrum.ceiling.abs())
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
            (fresh.quotient.upper < -floor && sound).then_some(Descent { index, ritz, rate })
        })
    }
}

type Measured<O> = (Curvature, Vec<<O as polyak_oracle::Oracle>::Sample>);

impl<O: Draw + HessianProduct> Probe<'_, O> {
    /// Measures the curvature orthogonally to `excluded`, and returns the batch as well.
    ///
    /// A default batch grows while the limits lie on both sides of `boundary`.
    pub(super) fn curvature(
        &mut self,
        excluded: &[Vec<f64>],
        boundary: impl Fn(&Curvature) -> f64,
    ) -> Result<Measured<O>, RunError<O::Error>> {
        let mut size = self.settings.batch.unwrap_or(FIRST_BATCH);
        loop {
            let (found, batch) = self.curvature_on(size, excluded)?;
            let boundary = boundary(&found);
            let straddles = found.lowest.lower <= boundary && boundary < found.lowest.upper;
            size *= 4;
            let affordable = size <= LAST_BATCH && size * self.point.len() <= BATCH_ENTRIES;
            let may_grow = self.settings.batch.is_none() && affordable;
            if !(straddles && may_grow && found.converged(boundary.abs())) {
                return Ok((found, batch));
            }
        }
    }

    /// Takes out flat directions one by one, up to `limit`, until the rest has curvature above τ.
    pub(crate) fn flatness(
        &mut self,
        tau: f64,
        limit: usize,
    ) -> Result<Flatness, RunError<O::Error>> {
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
        &mut self,
        size: usize,
        excluded: &[Vec<f64>],
    ) -> Result<Measured<O>, RunError<O::Error>> {
        let (oracle, point) = (self.oracle, self.point);
        let draws = (0..size).map(|_| oracle.draw(&mut self.rng));
        let batch: Vec<_> = draws.collect::<Result<_, _>>().map_err(RunError::Oracle)?;
        let mut term = vec![0.0; point.len()];
        let product = |direction: &[f64]| {
            let mut mean = vec![0.0; point.len()];
            for sample in &batch {
                oracle.hessian_product(point, sample, direction, &mut term)?;
                add_scaled(&mut mean, (size as f64).recip(), &term);
            }
            Ok(mean)
        };

        let steps = self.settings.lanczos_steps;
        let spectrum = lanczos(point.len(), excluded, steps, &mut self.rng, product)?;
        let fresh = self.confirm(&spectrum.lowest, size)?;
        Ok((Curvature::new(spectrum, fresh, size), batch))
    }

    fn confirm(
        &mut self,
        pairs: &[Ritz],
        batch: usize,
    ) -> Result<Vec<Confirmation>, RunError<O::Error>> {
        let (oracle, point, level) = (self.oracle, self.point, self.settings.level);
        let count = self.settings.samples.unwrap_or(DEFAULT_SAMPLES.max(batch));
        let mut term = vec![0.0; point.len()];
        let mut sums = vec![(Tally::default(), term.clone()); pairs.len()];
        self.for_each_sample(count, |sample| {
            for (ritz, (quotients, image)) in pairs.iter().zip(&mut sums) {
                oracle.hessian_product(point, sample, &ritz.vector, &mut term)?;
                quotients.push(dot(&ritz.vector, &term));
                add_scaled(image, (count as f64).recip(), &term);
            }
            Ok(())
        })?;
        let confirmation = |(ritz, (quotients, mut image)): (&Ritz, (Tally, Vec<f64>))| {
            add_scaled(&mut image, -quotients.mean(), &ritz.vector);
            Ok(Confirmation {
                quotient: quotients.estimate(level),
                batch_margin: measured("curvature", quotients.margin_of(batch as f64, level))?,
                residual: norm(&image),
            })
        };
        pairs.iter().zip(sums).map(confirmation).collect()
    }
}
