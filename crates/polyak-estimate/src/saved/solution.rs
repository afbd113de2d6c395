//! A solution as bytes, for Python's pickles.

use polyak_engine::save::{Floats, Format, SaveError};
use serde::{Deserialize, Serialize};

use super::{SavedUndetermined, check, entries, malformed, matrix, vector};
use crate::widening::Widening;
use crate::{Solution, Warning};

const FORMAT: Format = Format::new(*b"PLYKSOL\n", "polyak solution", 1);

#[derive(Serialize, Deserialize)]
struct Saved {
    theta: Floats,
    estimate: Floats,
    replicas: Floats,
    effective_rows: Floats,
    stretch: f64,
    replica_freedom: f64,
    block_freedom: f64,
    rows: f64,
    gap: f64,
    /// Each one's code, coordinates and message.
    warnings: Vec<(String, Vec<usize>, String)>,
    undetermined: Option<SavedUndetermined>,
    linearisation: Option<[Floats; 2]>,
}

#[doc(hidden)]
impl Solution {
    /// # Errors
    /// If it cannot be encoded.
    pub fn to_bytes(&self) -> Result<Vec<u8>, SaveError> {
        let warning = |it: &Warning| (it.code().into(), it.coordinates().into(), it.to_string());
        let saved = Saved {
            theta: self.theta().into(),
            estimate: self.estimate().into(),
            replicas: self.bootstrap.replicas().into(),
            effective_rows: self.widening.effective_rows.clone().into(),
            stretch: self.widening.stretch,
            replica_freedom: self.widening.replica_freedom,
            block_freedom: self.widening.block_freedom,
            rows: self.widening.rows,
            gap: self.gap,
            warnings: self.warnings.iter().map(warning).collect(),
            undetermined: self.undetermined.as_ref().map(SavedUndetermined::new),
            linearisation: (self.linearisation.as_ref()).map(|it| it.each_ref().map(entries)),
        };
        FORMAT.encode_named(&saved, &[])
    }

    /// # Errors
    /// If the bytes are damaged, or need a later release.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, SaveError> {
        let saved: Saved = FORMAT.open(bytes)?.decode_named(&[])?;
        let dim = saved.estimate.0.len();
        check(dim > 0)?;
        let widening = Widening {
            effective_rows: vector(saved.effective_rows, dim)?,
            stretch: saved.stretch,
            replica_freedom: saved.replica_freedom,
            block_freedom: saved.block_freedom,
            rows: saved.rows,
        };
        let warning = |(code, coordinates, message)| Warning::new(code, coordinates, message);
        let linearisation = match saved.linearisation {
            Some([jacobian, noise]) => {
                Some([matrix(jacobian, dim, dim)?, matrix(noise, dim, dim)?])
            }
            None => None,
        };
        Ok(Self {
            theta: saved.theta.0,
            gap: saved.gap,
            warnings: saved.warnings.into_iter().map(warning).collect(),
            undetermined: saved.undetermined.map(|it| it.open(dim)).transpose()?,
            linearisation,
            ..Self::new(saved.estimate.0, saved.replicas.0, widening).map_err(malformed)?
        })
    }
}
