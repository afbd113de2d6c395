/// A setting or a baseline that cannot be used.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A number lies outside its range.
    #[error("{setting} is {value}, but must be {allowed}")]
    #[non_exhaustive]
    OutOfRange {
        /// The setting's name.
        setting: &'static str,
        /// The value met.
        value: f64,
        /// What is allowed.
        allowed: &'static str,
    },
    /// A curve was not given one value for each grid point.
    #[error("the grid has {expected} points, but {found} values were given for it")]
    #[non_exhaustive]
    Length {
        /// The number of grid points.
        expected: usize,
        /// The number of values.
        found: usize,
    },
    /// A [`Baseline`](crate::Baseline) cannot be used.
    // The message is a field so that a test that returns this error, and prints its `Debug` form,
    // still says what to do.
    #[error("{message}")]
    #[non_exhaustive]
    Baseline {
        /// The kind of trouble.
        fault: BaselineFault,
        /// What is wrong, and what to do.
        message: String,
    },
}

/// Why a [`Baseline`](crate::Baseline) cannot be used.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum BaselineFault {
    /// There is no such file.
    Missing,
    /// The file is not a whole baseline.
    Damaged,
    /// It was measured on another grid.
    Mismatched,
    /// The curve to be recorded has a point that is not clearly positive.
    Doubtful,
    /// The file cannot be read or written.
    Io,
    /// `POLYAK_UPDATE` has an unknown value.
    Environment,
}

impl BaselineFault {
    pub(crate) fn saying(self, message: String) -> Error {
        Error::Baseline {
            fault: self,
            message,
        }
    }
}

pub(crate) fn require(
    holds: bool,
    setting: &'static str,
    value: f64,
    allowed: &'static str,
) -> Result<(), Error> {
    holds.then_some(()).ok_or(Error::OutOfRange {
        setting,
        value,
        allowed,
    })
}
