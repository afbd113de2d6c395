/// An input that the theory cannot use, or a recursion that overflowed.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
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
    #[error("{name} has size {found}, but must have size {expected}")]
    #[non_exhaustive]
    WrongSize {
        /// The vector or matrix.
        name: &'static str,
        /// Its size.
        found: usize,
        /// The size that fits the other inputs.
        expected: usize,
    },
    /// A matrix differs from its transpose by more than rounding.
    #[error("{name} must be symmetric, but differs from its transpose at ({row}, {column})")]
    #[non_exhaustive]
    NotSymmetric {
        /// The matrix.
        name: &'static str,
        /// The row of the first such entry, from 0.
        row: usize,
        /// Its column, from 0.
        column: usize,
    },
    /// A matrix has an eigenvalue that is too small.
    #[error("{name} has the eigenvalue {eigenvalue:e}, but must be {allowed}")]
    #[non_exhaustive]
    NotPositive {
        /// The matrix.
        name: &'static str,
        /// Its smallest eigenvalue.
        eigenvalue: f64,
        /// "positive definite" or "positive semidefinite".
        allowed: &'static str,
    },
    /// A matrix's entries are too far apart in size to be decomposed in double precision.
    #[error("{name} cannot be decomposed in double precision; rescale it")]
    #[non_exhaustive]
    BadlyScaled {
        /// The matrix.
        name: &'static str,
    },
    /// The linearised recursion has left the range of a float.
    #[error(
        "the linearised recursion is not finite at n = {n}: \
         steps must be finite, and above 2/λ_max(G) they make it grow"
    )]
    #[non_exhaustive]
    Diverged {
        /// The n that was asked for.
        n: u64,
    },
    /// A matrix that is not symmetric has an eigenvalue whose real part is not positive.
    #[error("{name} must be finite, and each of its eigenvalues must have a positive real part")]
    #[non_exhaustive]
    Unstable {
        /// The matrix.
        name: &'static str,
    },
}

pub(crate) type Result<T> = std::result::Result<T, Error>;

/// Passes `value` on if it `holds`.
pub(crate) fn require(
    name: &'static str,
    value: f64,
    holds: bool,
    allowed: &'static str,
) -> Result<f64> {
    holds.then_some(value).ok_or(Error::OutOfRange {
        name,
        value,
        allowed,
    })
}

pub(crate) fn require_positive(name: &'static str, value: f64) -> Result<f64> {
    let holds = value > 0.0 && value.is_finite();
    require(name, value, holds, "positive and finite")
}

pub(crate) fn require_probability(name: &'static str, value: f64) -> Result<f64> {
    let holds = value > 0.0 && value < 1.0;
    require(name, value, holds, "between 0 and 1, both excluded")
}

pub(crate) fn require_finite(name: &'static str, values: &[f64]) -> Result<()> {
    match values.iter().find(|value| !value.is_finite()) {
        Some(&value) => require(name, value, false, "finite").map(drop),
        None => Ok(()),
    }
}

pub(crate) fn require_size(name: &'static str, found: usize, expected: usize) -> Result<()> {
    (found == expected).then_some(()).ok_or(Error::WrongSize {
        name,
        found,
        expected,
    })
}

pub(crate) fn require_vector(name: &'static str, vector: &[f64], dim: usize) -> Result<()> {
    require_size(name, vector.len(), dim)?;
    require_finite(name, vector)
}

/// Σ₁ is zero, so the theory starts at n = 2.
pub(crate) fn require_n(n: u64) -> Result<()> {
    require("n", n as f64, n >= 2, "at least 2").map(drop)
}
