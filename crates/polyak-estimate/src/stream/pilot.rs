//! A stream's first samples, held until they can tune the rest.

use polyak_engine::oracle::Oracle;

use super::StreamSettings;
use super::descent::Descent;
use crate::error::{Error, Obstacle, Result, RunError};
use crate::estimator::require_more_rows;
use crate::subset::{Subset, with_rows};
use crate::warning::marked;
use crate::{Samples, refinement, sanity, search};

/// The first pilot has this many samples, and at least so many for each coordinate.
const SAMPLES: usize = 1000;
const SAMPLES_EACH: usize = 20;
/// The sizes that are tried, as multiples of that. Dependent samples tell less, and skip the first.
const MULTIPLES: [usize; 3] = [1, 4, 16];
/// A pilot is large enough if so many samples decide each coordinate,
const FEWEST_DECIDING: f64 = 10.0;
/// and, where the gradient jumps, so many crossed a kink when its slope was measured.
const FEWEST_CROSSINGS: f64 = 100.0;

pub(crate) struct Pilot<S> {
    /// The user's, or the estimate of a smaller pilot.
    pub(crate) start: Vec<f64>,
    pub(crate) samples: Vec<S>,
    pub(crate) clusters: Vec<Option<u64>>,
}

impl<S> Pilot<S> {
    pub(super) fn new(start: &[f64]) -> Self {
        Self {
            start: start.to_vec(),
            samples: Vec::new(),
            clusters: Vec::new(),
        }
    }

    /// The numbers of samples at which a fit is tried.
    pub(crate) fn sizes(&self) -> [usize; 3] {
        MULTIPLES.map(|multiple| multiple * SAMPLES.max(SAMPLES_EACH * self.start.len()))
    }

    /// Holds the sample, and gives the descent if the pilot is now large enough.
    pub(super) fn push<O: Oracle<Sample = S>>(
        &mut self,
        oracle: &O,
        sample: S,
        cluster: Option<u64>,
        settings: StreamSettings,
    ) -> Result<Option<Descent>, RunError<O::Error>> {
        // Once held, a bad sample would spoil every later fit.
        let mut gradient = vec![0.0; self.start.len()];
        (oracle.gradient(&self.start, &sample, &mut gradient)).map_err(RunError::Oracle)?;
        sanity::require_bounded(&gradient, &[self.samples.len()])?;
        self.samples.push(sample);
        self.clusters.push(cluster);

        let (held, sizes) = (self.samples.len(), self.sizes());
        if !sizes[usize::from(settings.dependent)..].contains(&held) {
            return Ok(None);
        }
        let (first, last) = (held == sizes[0], held == sizes[2]);
        match self.fit(oracle, settings) {
            Ok((descent, enough)) if enough || last => Ok(Some(descent)),
            Ok((descent, _)) => {
                if descent.frame.undetermined.is_none() {
                    self.start = descent.frame.centre;
                }
                Ok(None)
            }
            // A few samples may be separated by chance. Other obstacles get one more size.
            Err(RunError::Estimate(Error::NoMinimum(obstacle)))
                if first || (obstacle == Obstacle::Separation && !last) =>
            {
                Ok(None)
            }
            Err(error) => {
                self.samples.pop();
                self.clusters.pop();
                Err(error)
            }
        }
    }

    /// A descent that has taken the held samples, and whether they are enough to go on from.
    pub(super) fn fit<O: Oracle<Sample = S>>(
        &self,
        oracle: &O,
        settings: StreamSettings,
    ) -> Result<(Descent, bool), RunError<O::Error>> {
        with_rows(&Samples::new(oracle, &self.samples), |rows| {
            fit(rows, &self.start, &self.clusters, settings)
        })
    }
}

fn fit(
    rows: &Subset,
    start: &[f64],
    clusters: &[Option<u64>],
    settings: StreamSettings,
) -> Result<(Descent, bool)> {
    require_more_rows(rows, rows.dim)?;
    let minimum = search::locate(rows, start, settings.seed)?;
    let mut descent = Descent::new(&minimum, rows.len as u64, settings)?;
    descent.frame.imprecise = marked(&refinement::doubtful(rows, &minimum)?);
    for batch in rows.batches() {
        let gradients = rows.collect(&minimum.theta, &batch)?;
        for (row, gradient) in batch.iter().zip(gradients.chunks_exact(rows.dim)) {
            descent.replay(gradient, clusters[*row])?;
        }
    }
    let deciding = descent.tally.deciding(rows.count()).counts;
    let enough = minimum.undetermined.is_none()
        && minimum.crossings.is_none_or(|it| it >= FEWEST_CROSSINGS)
        && deciding.iter().all(|&count| count >= FEWEST_DECIDING);
    Ok((descent, enough))
}
