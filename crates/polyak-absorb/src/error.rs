//! Why there is no fit.

/// Why there is no fit. `E` is the error of the [`Rows`](crate::Rows).
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error<E> {
    /// The rows could not be read.
    #[error("{0}")]
    Rows(E),
    /// A list has the wrong length.
    #[error("expected {expected} {what}, and found {found}")]
    Shape {
        /// What the list holds.
        what: &'static str,
        /// The length that it should have.
        expected: usize,
        /// The length that it has.
        found: usize,
    },
    /// There is no factor, or the levels are too many to number.
    #[error(
        "absorbing needs at least one factor, and fewer than 4 294 967 294 levels in all; \
         there are {factors} factors with {levels} levels"
    )]
    Factors {
        /// How many factors there are.
        factors: usize,
        /// Their levels, in all.
        levels: usize,
    },
    /// A code names no level.
    #[error("factor {factor} has the code {code}, but its codes must be below {levels}")]
    Code {
        /// The factor's position, from 0.
        factor: usize,
        /// The code found.
        code: u32,
        /// How many levels the factor has.
        levels: usize,
    },
    /// A number is not allowed.
    #[error("{what} is {value}, but it must be {allowed}")]
    Value {
        /// The role of the number.
        what: &'static str,
        /// The number.
        value: f64,
        /// What it may be.
        allowed: &'static str,
    },
    /// Every row was dropped.
    #[error(
        "no rows are left: {singletons} were alone in a level, and {without_variation} were in \
         levels whose outcome never varies"
    )]
    NoRows {
        /// Rows that were alone in a level.
        singletons: u64,
        /// Rows of levels whose effect would be infinite.
        without_variation: u64,
    },
    /// The sums are too large for an `f64`.
    #[error("the sums overflow; put the largest columns, offsets or weights in larger units")]
    Overflow,
}

pub(crate) fn check_length<E>(
    what: &'static str,
    found: usize,
    expected: usize,
) -> Result<(), Error<E>> {
    if found == expected {
        return Ok(());
    }
    Err(Error::Shape {
        what,
        expected,
        found,
    })
}

/// Checks that all `values` are in `range`, which `allowed` describes.
pub(crate) fn check_values<E>(
    what: &'static str,
    values: &[f64],
    (range, allowed): Allowed,
) -> Result<(), Error<E>> {
    match values.iter().find(|value| !range.contains(value)) {
        Some(&value) => Err(Error::Value {
            what,
            value,
            allowed,
        }),
        None => Ok(()),
    }
}

pub(crate) type Allowed = (std::ops::RangeInclusive<f64>, &'static str);
pub(crate) const FINITE: Allowed = (f64::MIN..=f64::MAX, "finite");
pub(crate) const NOT_NEGATIVE: Allowed = (0.0..=f64::MAX, "finite and not negative");
pub(crate) const SHARE: Allowed = (0.0..=1.0, "from 0 to 1");
