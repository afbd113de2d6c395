//! Saved fits and streams.
//!
//! A state is the engine's checksummed container around one [`Saved`], whose fields are written in
//! the order of their declaration, without names. So every type inside it is part of the format:
//! to change one, raise the version and go on reading the old layout. `docs/state.md` lists them,
//! and a test holds them to the states in `tests/data/format-1/`.

use std::path::Path;

use polyak_engine::save::{Format, write_atomically};
use serde::{Deserialize, Serialize};

use crate::error::{Error, ErrorKind, Result};
use crate::result::Fit;
use crate::stream::Stream;

const FORMAT: Format = Format::new(*b"POLYAKST", "polyak state", 1);

/// Written by reference and read by value.
#[derive(Serialize, Deserialize)]
enum Saved<F, S> {
    Fit(F),
    Stream(S),
}

type Borrowed<'a> = Saved<&'a Fit, &'a Stream>;
type Owned = Saved<Fit, Stream>;

impl Owned {
    fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Ok(FORMAT.open(bytes)?.decode()?)
    }

    fn into_fit(self) -> Result<Fit> {
        match self {
            Self::Fit(fit) => Ok(fit),
            Self::Stream(stream) => stream.result(),
        }
    }

    fn into_stream(self) -> Result<Stream> {
        match self {
            Self::Fit(fit) => fit.try_into(),
            Self::Stream(stream) => Ok(stream),
        }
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
        _ => Error::state(format!("{}: {error}", path.display())),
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
        Ok(FORMAT.encode(&Borrowed::Fit(self))?)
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
        Owned::from_bytes(bytes)?.into_fit()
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
        self.check_savable()?;
        Ok(FORMAT.encode(&Borrowed::Stream(self))?)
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
        Owned::from_bytes(bytes)?.into_stream()
    }
}
