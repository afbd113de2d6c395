use std::path::Path;

use super::{v1, v2};
use crate::Checkpoint;
use crate::save::{Format, SaveError, write_atomically};

const FORMAT: Format = Format::new(*b"PLYKSGD\n", "polyak engine checkpoint", 2);

impl Checkpoint {
    /// Writes the checkpoint to `path`. Whatever happens, an earlier file there stays whole.
    ///
    /// # Errors
    /// If the file cannot be written, or the weight law is your own.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), SaveError> {
        let saved = self.to_v2().map_err(SaveError::Encoding)?;
        write_atomically(path, &FORMAT.encode_named(&saved, &saved.required())?)
    }

    /// Reads a checkpoint that this or an earlier release [saved](Self::save).
    ///
    /// # Errors
    /// If the file cannot be read, is damaged, is no checkpoint, or needs a later release.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, SaveError> {
        let bytes = FORMAT.read(path)?;
        let contents = FORMAT.open(&bytes)?;
        let checked = match contents.version() {
            1 => Self::try_from(contents.decode::<v1::Checkpoint>()?),
            _ => Self::try_from(contents.decode_named::<v2::Checkpoint>(v2::FEATURES)?),
        };
        checked.map_err(|error| SaveError::Encoding(error.to_string()))
    }
}
