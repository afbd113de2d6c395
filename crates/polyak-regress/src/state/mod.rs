//! Saved fits and streams.
//!
//! A state is the engine's checksummed container around the types of [`v2`], or of [`v1`] if the
//! first release wrote it. They are apart from the working types, which may change freely.

mod analysis;
mod features;
mod migrate;
mod public;
mod read;
mod v1;
mod v2;
mod write;

use std::path::Path;

use polyak_engine::save::{Format, write_atomically};

use self::features::{KNOWN, Requires};
use crate::error::{Error, ErrorKind, Result};
use crate::fit::Fit;
use crate::run::stream::Stream;

const FORMAT: Format = Format::new(*b"POLYAKST", "polyak state", 2);

/// Opens a state of either kind. One that fails a check is at fault, whatever the check.
fn open<T>(
    bytes: &[u8],
    of_fit: fn(Fit) -> Result<T>,
    of_stream: fn(Stream) -> Result<T>,
) -> Result<T> {
    let contents = FORMAT.open(bytes)?;
    let saved = match contents.version() {
        1 => contents.decode::<v1::Saved>()?.into(),
        _ => contents.decode_named(KNOWN)?,
    };
    let damaged = |error: Error| Error::state(error.to_string());
    match saved {
        v2::Saved::Fit(fit) => of_fit((*fit).try_into().map_err(damaged)?),
        v2::Saved::Stream(stream) => of_stream((*stream).try_into().map_err(damaged)?),
    }
}

/// Opens a file with `from_bytes`, and names it in any error.
fn load<T>(path: &Path, from_bytes: fn(&[u8]) -> Result<T>) -> Result<T> {
    let opened = FORMAT
        .read(path)
        .map_err(Error::from)
        .and_then(|bytes| from_bytes(&bytes));
    opened.map_err(|error| match error.kind() {
        ErrorKind::Io => error,
        _ => Error::naming(ErrorKind::State, |it| {
            format!("{}: {}", path.display(), error.worded(it))
        }),
    })
}

impl Fit {
    /// Writes the fit's state. It holds no rows, except up to three in a plain fit. The file is
    /// replaced atomically, so a failure leaves an earlier state whole.
    ///
    /// # Errors
    /// If the file cannot be written.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        Ok(write_atomically(path.as_ref(), &self.to_bytes()?)?)
    }

    /// The bytes that [`save`](Self::save) writes.
    ///
    /// # Errors
    /// If the fit cannot be encoded.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let saved = Box::new(v2::Fit::from(&self.inner));
        let required = saved.features();
        Ok(FORMAT.encode_named(&v2::Saved::Fit(saved), &required)?)
    }

    /// Opens any state. That of a stream gives its result so far.
    ///
    /// # Errors
    /// If the file cannot be read, is not a state, is cut short or damaged, or has a newer format;
    /// or if it is a stream whose rows cannot be fitted yet.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        load(path.as_ref(), Self::from_bytes)
    }

    /// Opens a state in memory.
    ///
    /// # Errors
    /// As [`load`](Self::load).
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        open(bytes, Ok, |stream| stream.result())
    }
}

impl Stream {
    /// Writes the stream's state, from which it goes on to the same bits. The file is replaced
    /// atomically, so a failure leaves an earlier state whole.
    ///
    /// While the stream is [`in_pilot`](Self::in_pilot), the state holds the pilot's rows. Later
    /// it holds at most the last three rows.
    ///
    /// # Errors
    /// If the file cannot be written, or the fit has failed.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        Ok(write_atomically(path.as_ref(), &self.to_bytes()?)?)
    }

    /// The bytes that [`save`](Self::save) writes.
    ///
    /// # Errors
    /// If the fit has failed.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let saved = Box::new(v2::Stream::try_from(self)?);
        let required = saved.features();
        Ok(FORMAT.encode_named(&v2::Saved::Stream(saved), &required)?)
    }

    /// Opens any state, to go on as a stream.
    ///
    /// # Errors
    /// If the file cannot be read, is not a state, is cut short or damaged, or has a newer format.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        load(path.as_ref(), Self::from_bytes)
    }

    /// Opens a state in memory.
    ///
    /// # Errors
    /// As [`load`](Self::load).
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        open(bytes, Self::try_from, Ok)
    }
}
