//! A run's result as bytes, for Python's pickles.

use serde::{Deserialize, Serialize};

use crate::named::Floats;
use crate::rivals::Scaled;
use crate::save::{Format, SaveError};
use crate::{Bootstrap, Error, IntervalKind};

const FORMAT: Format = Format::new(*b"PLYKRES\n", "polyak result", 1);

const RIVALS: [(IntervalKind, &str); 3] = [
    (IntervalKind::RandomScaling, "random-scaling"),
    (IntervalKind::BatchMeans, "batch-means"),
    (IntervalKind::PlugIn, "plug-in"),
];

#[derive(Serialize, Deserialize)]
struct Saved {
    estimate: Floats,
    replicas: Floats,
    data_freedom: f64,
    samples: Option<f64>,
    /// Each followed method's name, and its centres and scales unless it was void.
    rivals: Vec<(String, Option<[Floats; 2]>)>,
}

#[doc(hidden)]
impl Bootstrap {
    /// All but the warnings.
    ///
    /// # Errors
    /// If it cannot be encoded.
    pub fn to_bytes(&self) -> Result<Vec<u8>, SaveError> {
        let rivals = RIVALS.iter().filter_map(|&(kind, name)| {
            let (_, result) = self.rivals.iter().find(|it| it.0 == kind)?;
            let arrays = result.clone().map(|it| [it.centres, it.scales].map(Floats));
            Some((name.to_owned(), arrays.ok()))
        });
        let saved = Saved {
            estimate: self.estimate().into(),
            replicas: self.replicas().into(),
            data_freedom: self.data_freedom,
            samples: self.samples,
            rivals: rivals.collect(),
        };
        FORMAT.encode_named(&saved, &[])
    }

    /// What [`to_bytes`](Self::to_bytes) wrote.
    ///
    /// # Errors
    /// If the bytes are damaged, or need a later release.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, SaveError> {
        let saved: Saved = FORMAT.open(bytes)?.decode_named(&[])?;
        let mut result = Self::new(saved.estimate.0, saved.replicas.0)
            .and_then(|it| it.with_data_degrees_of_freedom(saved.data_freedom))
            .map_err(|error: Error| SaveError::Encoding(error.to_string()))?;
        result.samples = saved.samples;
        let rivals = saved.rivals.into_iter().filter_map(|(saved_name, arrays)| {
            let &(kind, _) = RIVALS.iter().find(|(_, name)| *name == saved_name)?;
            let scaled = arrays.map(|[Floats(centres), Floats(scales)]| Scaled { centres, scales });
            Some((kind, scaled.ok_or(kind.unavailable("the run gave none"))))
        });
        result.rivals = rivals.collect();
        Ok(result)
    }
}
