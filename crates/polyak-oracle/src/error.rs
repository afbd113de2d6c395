/// A setting or a sample that an oracle cannot use.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum OracleError {
    /// A number lies outside its range.
    #[error("{name} is {value}, but must be {allowed}")]
    #[non_exhaustive]
    OutOfRange {
        /// The setting.
        name: &'static str,
        /// The value that was given.
        value: f64,
        /// The values that are allowed, in words.
        allowed: &'static str,
    },
    /// A vector or a matrix has the wrong size.
    #[error("{name} has size {found}, but the dimension is {expected}")]
    #[non_exhaustive]
    WrongSize {
        /// The vector or matrix.
        name: &'static str,
        /// Its size.
        found: usize,
        /// The problem's dimension.
        expected: usize,
    },
}

/// Passes `value` on if it is finite and `holds`.
pub(crate) fn require(
    name: &'static str,
    value: f64,
    holds: bool,
    allowed: &'static str,
) -> Result<f64, OracleError> {
    (holds && value.is_finite())
        .then_some(value)
        .ok_or(OracleError::OutOfRange {
            name,
            value,
            allowed,
        })
}

pub(crate) fn require_positive(name: &'static str, value: f64) -> Result<f64, OracleError> {
    require(name, value, value > 0.0, "positive and finite")
}

pub(crate) fn require_non_negative(name: &'static str, value: f64) -> Result<f64, OracleError> {
    require(name, value, value >= 0.0, "at least 0 and finite")
}

pub(crate) fn require_size(
    name: &'static str,
    found: usize,
    expected: usize,
) -> Result<(), OracleError> {
    (found == expected)
        .then_some(())
        .ok_or(OracleError::WrongSize {
            name,
            found,
            expected,
        })
}
