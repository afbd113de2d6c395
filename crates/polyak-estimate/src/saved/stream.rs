//! A stream in a file.

use std::path::Path;

use polyak_engine::oracle::Oracle;
use polyak_engine::save::{Floats, Format, SaveError, write_atomically};
use polyak_engine::{Checkpoint, Sgd};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{SavedUndetermined, check, entries, malformed, matrix, vector};
use crate::common::Powers;
use crate::stream::descent::{Descent, Given, Lines, Steps};
use crate::stream::frame::Frame;
use crate::stream::pilot::Pilot;
use crate::stream::tally::{BUCKETS, Tally};
use crate::stream::{Phase, Stream, StreamSettings};

const FORMAT: Format = Format::new(*b"PLYKEST\n", "saved run that tunes itself", 1);

#[derive(Serialize, Deserialize)]
struct Saved<Samples> {
    replicas: usize,
    seed: u64,
    dependent: bool,
    /// The start while the samples are held, and afterwards the pilot's estimate.
    theta: Floats,
    held: Samples,
    clusters: Vec<Option<u64>>,
    descent: Option<SavedDescent>,
}

#[derive(Serialize, Deserialize)]
struct SavedDescent {
    pilot: u64,
    basis: Floats,
    dual: Floats,
    noisy: usize,
    steps: Floats,
    undetermined: Option<SavedUndetermined>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    imprecise: Vec<usize>,
    engine: Checkpoint,
    intercept: Floats,
    jacobian: Floats,
    outlying_jacobian: Floats,
    outlying_pulls: Floats,
    inverse: Floats,
    renewed_at: u64,
    scales: Floats,
    powers: [Floats; 2],
    buckets: Floats,
}

impl<O: Oracle> Stream<O> {
    /// Writes all but the oracle to `path`, with the samples if they are still
    /// [held](Self::is_holding). Whatever happens, an earlier file there stays whole.
    ///
    /// # Errors
    /// If the file cannot be written, or a sample refuses to be serialised.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), SaveError>
    where
        O::Sample: Serialize,
    {
        let (theta, held, clusters, descent) = match &self.phase {
            Phase::Pilot(it) => (&it.start, &it.samples[..], it.clusters.clone(), None),
            Phase::Descent(it) => (
                &it.frame.centre,
                &[][..],
                Vec::new(),
                Some(SavedDescent::new(it)),
            ),
        };
        let saved = Saved {
            replicas: self.settings.replicas,
            seed: self.settings.seed,
            dependent: self.settings.dependent,
            theta: theta.clone().into(),
            held,
            clusters,
            descent,
        };
        write_atomically(path, &FORMAT.encode_named(&saved, &[])?)
    }

    /// Goes on from a file that [`save`](Self::save) wrote, with the bits of an unbroken stream.
    ///
    /// # Errors
    /// If the file cannot be read, is damaged, is of another kind or dimension, or needs a later
    /// release.
    pub fn load(path: impl AsRef<Path>, oracle: O) -> Result<Self, SaveError>
    where
        O::Sample: DeserializeOwned,
    {
        Self::load_with(path, |_| oracle)
    }

    /// The same for the Python package, whose oracles learn their dimension from the file.
    #[doc(hidden)]
    pub fn load_with(
        path: impl AsRef<Path>,
        oracle: impl FnOnce(usize) -> O,
    ) -> Result<Self, SaveError>
    where
        O::Sample: DeserializeOwned,
    {
        let bytes = FORMAT.read(path)?;
        let saved: Saved<Vec<O::Sample>> = FORMAT.open(&bytes)?.decode_named(&[])?;
        let settings = StreamSettings {
            replicas: saved.replicas,
            seed: saved.seed,
            dependent: saved.dependent,
        };
        let (oracle, theta) = (oracle(saved.theta.0.len()), saved.theta.0);
        settings.check(&theta, oracle.dim()).map_err(malformed)?;
        let phase = match saved.descent {
            Some(descent) => Phase::Descent(Box::new(descent.open(theta, settings)?)),
            None => {
                let pilot = Pilot {
                    start: theta,
                    samples: saved.held,
                    clusters: saved.clusters,
                };
                let held = pilot.samples.len();
                check(held == pilot.clusters.len() && held < pilot.sizes()[2])?;
                Phase::Pilot(pilot)
            }
        };
        Ok(Self {
            oracle,
            settings,
            phase,
        })
    }
}

impl SavedDescent {
    fn new(descent: &Descent) -> Self {
        let (frame, lines, tally) = (&descent.frame, &descent.lines, &descent.tally);
        Self {
            pilot: frame.pilot,
            basis: entries(&frame.basis),
            dual: entries(&frame.dual),
            noisy: frame.noisy,
            steps: frame.steps.clone().into(),
            undetermined: frame.undetermined.as_ref().map(SavedUndetermined::new),
            imprecise: frame.imprecise.clone(),
            engine: descent.sgd.checkpoint(),
            intercept: lines.intercept.clone().into(),
            jacobian: entries(&lines.jacobian),
            outlying_jacobian: entries(&lines.outlying_jacobian),
            outlying_pulls: entries(&lines.outlying_pulls),
            inverse: entries(&descent.inverse),
            renewed_at: descent.renewed_at,
            scales: tally.scales.clone().into(),
            powers: [&tally.powers.first, &tally.powers.second].map(|it| it.clone().into()),
            buckets: tally.buckets.clone().into(),
        }
    }

    fn open(self, centre: Vec<f64>, settings: StreamSettings) -> Result<Descent, SaveError> {
        let (dim, rank) = (centre.len(), self.steps.0.len());
        let sgd = Sgd::resume(Given(dim), Steps(self.pilot), self.engine).map_err(malformed)?;
        check(sgd.replica_iterates().len() == settings.replicas * dim)?;
        check(self.noisy <= rank && [0, BUCKETS * dim].contains(&self.buckets.0.len()))?;
        check(self.renewed_at <= sgd.steps())?;
        check(self.imprecise.iter().all(|&j| j < dim))?;
        let frame = Frame {
            centre,
            basis: matrix(self.basis, dim, rank)?,
            dual: matrix(self.dual, dim, rank)?,
            noisy: self.noisy,
            steps: self.steps.0,
            undetermined: self.undetermined.map(|it| it.open(dim)).transpose()?,
            imprecise: self.imprecise,
            pilot: self.pilot,
        };
        let (inverse, [first, second]) = (matrix(self.inverse, rank, rank)?, self.powers);
        Ok(Descent {
            settings,
            sgd,
            lines: Lines {
                intercept: vector(self.intercept, rank)?,
                jacobian: matrix(self.jacobian, rank, rank)?,
                outlying_jacobian: matrix(self.outlying_jacobian, rank, rank)?,
                outlying_pulls: matrix(self.outlying_pulls, rank, settings.replicas)?,
            },
            tally: Tally {
                scales: vector(self.scales, dim)?,
                powers: Powers {
                    first: vector(first, dim)?,
                    second: vector(second, dim)?,
                },
                buckets: self.buckets.0,
            },
            response: &frame.basis * &inverse,
            inverse,
            renewed_at: self.renewed_at,
            frame,
        })
    }
}
