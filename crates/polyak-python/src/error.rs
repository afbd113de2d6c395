//! The libraries' errors as Python's own exceptions.

use polyak_engine::save::SaveError;
use polyak_engine::schedule::ScheduleError;
use polyak_regress::{ErrorKind, Notation};
use pyo3::exceptions::{PyArithmeticError, PyOSError, PyValueError};
use pyo3::prelude::*;

pub(crate) type Result<T> = std::result::Result<T, Exception>;

/// Lets `?` convert errors of other crates, which `PyErr` itself cannot.
pub(crate) struct Exception(PyErr);

impl Exception {
    pub(crate) fn value(message: impl ToString) -> Self {
        Self(PyValueError::new_err(message.to_string()))
    }

    pub(crate) fn arithmetic(message: impl ToString) -> Self {
        Self(PyArithmeticError::new_err(message.to_string()))
    }

    pub(crate) fn os(message: impl ToString) -> Self {
        Self(PyOSError::new_err(message.to_string()))
    }
}

impl From<Exception> for PyErr {
    fn from(exception: Exception) -> Self {
        exception.0
    }
}

impl From<PyErr> for Exception {
    fn from(error: PyErr) -> Self {
        Self(error)
    }
}

impl From<polyak_regress::Error> for Exception {
    fn from(error: polyak_regress::Error) -> Self {
        let message = error.worded(Notation::Keywords);
        match error.kind() {
            ErrorKind::Io => Self::os(message),
            ErrorKind::Fit => Self::arithmetic(message),
            _ => Self::value(message),
        }
    }
}

impl From<polyak_table::Error> for Exception {
    fn from(error: polyak_table::Error) -> Self {
        polyak_regress::Error::from(error).into()
    }
}

impl From<SaveError> for Exception {
    fn from(error: SaveError) -> Self {
        polyak_regress::Error::from(error).into()
    }
}

impl From<polyak_present::Refusal> for Exception {
    fn from(refusal: polyak_present::Refusal) -> Self {
        Self::value(refusal)
    }
}

impl From<ScheduleError> for Exception {
    fn from(error: ScheduleError) -> Self {
        Self::value(error)
    }
}

impl From<polyak_engine::Error> for Exception {
    fn from(error: polyak_engine::Error) -> Self {
        match error {
            polyak_engine::Error::Diverged { .. } => Self::arithmetic(error),
            _ => Self::value(error),
        }
    }
}

impl From<polyak_engine::RunError<PyErr>> for Exception {
    fn from(error: polyak_engine::RunError<PyErr>) -> Self {
        match error {
            polyak_engine::RunError::Oracle(error) => error.into(),
            polyak_engine::RunError::Engine(error) => error.into(),
        }
    }
}

impl From<polyak_saddle::Error> for Exception {
    fn from(error: polyak_saddle::Error) -> Self {
        use polyak_saddle::Error;
        match error {
            Error::Engine(error) => error.into(),
            Error::NotFinite { .. } | Error::NotConverged { .. } => Self::arithmetic(error),
            _ => Self::value(error),
        }
    }
}

impl From<polyak_saddle::RunError<PyErr>> for Exception {
    fn from(error: polyak_saddle::RunError<PyErr>) -> Self {
        match error {
            polyak_saddle::RunError::Oracle(error) => error.into(),
            polyak_saddle::RunError::Saddle(error) => error.into(),
        }
    }
}

impl From<polyak_theory::Error> for Exception {
    fn from(error: polyak_theory::Error) -> Self {
        match error {
            polyak_theory::Error::Diverged { .. } => Self::arithmetic(error),
            _ => Self::value(error),
        }
    }
}
