//! Files with a version and a checksum, written atomically.
//!
//! | Bytes | Contents |
//! |---|---|
//! | 8 | the format's mark |
//! | 4 | its version, little-endian like all numbers here |
//! | 8 | the length of the payload |
//! | … | the payload |
//! | 4 | the CRC-32 of all that comes before |
//!
//! A payload is positional or named. A positional one is in postcard's encoding, where any change
//! of a type needs a new version. A named one is two CBOR items: a list of the features that a
//! reader must know, and the value. Readers skip fields that they do not know, so a new field needs
//! no new version, only a required feature if ignoring it would give wrong results.

mod atomic;

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;

pub use self::atomic::{publish_atomically, write_atomically};
#[doc(hidden)]
pub use crate::checkpoint::v1;
pub use crate::named::Floats;
use crate::named::{self, Unreadable};

/// Why a file could not be saved or opened.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SaveError {
    /// The system could not read or write the file.
    #[error("cannot {action} {}: {cause}", path.display())]
    #[non_exhaustive]
    Io {
        /// "read" or "write".
        action: &'static str,
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// The bytes do not begin as the format's do.
    #[error("this is not a {name}")]
    #[non_exhaustive]
    Foreign {
        /// The format that was expected.
        name: &'static str,
    },
    /// The bytes end too early.
    #[error("the {name} is truncated: it ends after {length} bytes")]
    #[non_exhaustive]
    Truncated {
        /// The format.
        name: &'static str,
        /// The number of bytes that are there.
        length: usize,
    },
    /// The bytes are not those that were written.
    #[error("the {name} is damaged: its checksum does not match")]
    #[non_exhaustive]
    Corrupt {
        /// The format.
        name: &'static str,
    },
    /// A later release wrote the file.
    #[error(
        "the {name} has format {found}, which is newer than this release's {known}: upgrade polyak to open it"
    )]
    #[non_exhaustive]
    Newer {
        /// The format.
        name: &'static str,
        /// The file's version.
        found: u32,
        /// The latest that this release knows.
        known: u32,
    },
    /// A later release wrote the file, and used something that this one lacks.
    #[error(
        "the {name} needs the feature {feature:?}, which this release lacks: upgrade polyak to open it"
    )]
    #[non_exhaustive]
    Unsupported {
        /// The format.
        name: &'static str,
        /// The first required feature that is not known.
        feature: String,
    },
    /// The value and the payload could not be turned into each other.
    #[error("cannot encode or decode the state: {0}")]
    Encoding(String),
}

/// A kind of file, and the latest version of its payload.
#[derive(Debug, Clone, Copy)]
pub struct Format {
    mark: [u8; 8],
    name: &'static str,
    version: u32,
}

/// A payload whose checksum holds.
#[derive(Debug, Clone, Copy)]
pub struct Contents<'a> {
    name: &'static str,
    version: u32,
    payload: &'a [u8],
}

impl Format {
    /// Files that begin with `mark`, and that messages call `name`.
    pub const fn new(mark: [u8; 8], name: &'static str, version: u32) -> Self {
        Self {
            mark,
            name,
            version,
        }
    }

    /// The bytes of a file that holds `value`, by position.
    ///
    /// # Errors
    /// If `value` refuses to be serialised.
    pub fn encode(&self, value: &impl Serialize) -> Result<Vec<u8>, SaveError> {
        let payload =
            postcard::to_stdvec(value).map_err(|error| SaveError::Encoding(error.to_string()))?;
        Ok(self.enclose(&payload))
    }

    /// The bytes of a file that holds `value` by name, for readers that know the `required` features.
    ///
    /// # Errors
    /// If `value` refuses to be serialised.
    pub fn encode_named(
        &self,
        value: &impl Serialize,
        required: &[&str],
    ) -> Result<Vec<u8>, SaveError> {
        Ok(self.enclose(&named::encode(value, required).map_err(SaveError::Encoding)?))
    }

    fn enclose(&self, payload: &[u8]) -> Vec<u8> {
        let length = (payload.len() as u64).to_le_bytes();
        let mut bytes = [
            &self.mark[..],
            &self.version.to_le_bytes(),
            &length,
            payload,
        ]
        .concat();
        bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
        bytes
    }

    /// Checks `bytes`, and gives their payload.
    ///
    /// # Errors
    /// If they are of another format or a newer version, truncated, or damaged.
    pub fn open<'a>(&self, bytes: &'a [u8]) -> Result<Contents<'a>, SaveError> {
        let name = self.name;
        if bytes
            .iter()
            .zip(&self.mark)
            .any(|(byte, mark)| byte != mark)
        {
            return Err(SaveError::Foreign { name });
        }
        let truncated = || SaveError::Truncated {
            name,
            length: bytes.len(),
        };
        let (checked, checksum) = bytes.split_last_chunk().ok_or_else(truncated)?;
        let (version, rest) = checked
            .get(self.mark.len()..)
            .and_then(<[u8]>::split_first_chunk)
            .ok_or_else(truncated)?;
        let (length, payload) = rest.split_first_chunk().ok_or_else(truncated)?;
        let version = u32::from_le_bytes(*version);
        if version > self.version {
            Err(SaveError::Newer {
                name,
                found: version,
                known: self.version,
            })
        } else if (payload.len() as u64) < u64::from_le_bytes(*length) {
            Err(truncated())
        } else if crc32fast::hash(checked) != u32::from_le_bytes(*checksum) {
            Err(SaveError::Corrupt { name })
        } else {
            Ok(Contents {
                name,
                version,
                payload,
            })
        }
    }

    /// The bytes of the file at `path`, for [`open`](Self::open).
    ///
    /// # Errors
    /// If it cannot be read. A file of another format is refused after its first bytes.
    pub fn read(&self, path: impl AsRef<Path>) -> Result<Vec<u8>, SaveError> {
        let failed = |cause| SaveError::Io {
            action: "read",
            path: path.as_ref().into(),
            cause,
        };
        let mut file = File::open(&path).map_err(failed)?;
        let mut bytes = Vec::new();
        (&mut file)
            .take(self.mark.len() as u64)
            .read_to_end(&mut bytes)
            .map_err(failed)?;
        if !self.mark.starts_with(&bytes) {
            return Err(SaveError::Foreign { name: self.name });
        }
        file.read_to_end(&mut bytes).map_err(failed)?;
        Ok(bytes)
    }
}

impl Contents<'_> {
    /// The version that wrote the payload, which decides the type to decode.
    pub fn version(&self) -> u32 {
        self.version
    }

    /// The value that [`Format::encode`] wrote.
    ///
    /// # Errors
    /// If the payload is not a `T`.
    pub fn decode<T: DeserializeOwned>(&self) -> Result<T, SaveError> {
        postcard::from_bytes(self.payload).map_err(|error| SaveError::Encoding(error.to_string()))
    }

    /// The value that [`Format::encode_named`] wrote.
    ///
    /// # Errors
    /// If it requires a feature that is not among the `known`, or is not a `T`.
    pub fn decode_named<T: DeserializeOwned>(&self, known: &[&str]) -> Result<T, SaveError> {
        named::decode(self.payload, known).map_err(|cause| match cause {
            Unreadable::Feature(feature) => SaveError::Unsupported {
                name: self.name,
                feature,
            },
            Unreadable::Malformed(message) => SaveError::Encoding(message),
        })
    }
}
