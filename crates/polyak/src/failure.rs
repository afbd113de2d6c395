//! Why a command stopped early.

use std::io;

use polyak_present::Refusal;
use polyak_regress::Error;

pub(crate) type Result<T> = std::result::Result<T, Failure>;

/// How a save went. Its failure is reported only after the result is printed.
pub(crate) type Saved = std::result::Result<(), Error>;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Failure {
    /// The command line asks for something that cannot be done.
    #[error("{0}")]
    Usage(String),
    /// Bad data, a bad state or a failed fit.
    #[error("{0}")]
    Failed(String),
    /// Whoever read the output has had enough, as `head` does.
    #[error("standard output is closed")]
    ClosedPipe,
}

impl Failure {
    pub(crate) fn writing_output(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Self::ClosedPipe,
            _ => Self::Failed(format!("cannot write to standard output: {error}")),
        }
    }
}

impl From<Refusal> for Failure {
    fn from(refusal: Refusal) -> Self {
        Self::Usage(refusal.to_string())
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        if error.is_usage() {
            Self::Usage(error.to_string())
        } else {
            Self::Failed(error.to_string())
        }
    }
}
