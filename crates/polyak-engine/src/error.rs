/// Why the engine could not start, go on, or give a confidence set.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A number lies outside its range.
    #[error("{name} is {value}, but must be {allowed}")]
    #[non_exhaustive]
    OutOfRange {
        /// The setting or input.
        name: &'static str,
        /// The value that was met.
        value: f64,
        /// The values that are allowed, in words.
        allowed: &'static str,
    },
    /// A slice has the wrong length.
    #[error("{name} has length {found}, but must have length {expected}")]
    #[non_exhaustive]
    WrongLength {
        /// The setting or input.
        name: &'static str,
        /// Its length.
        found: usize,
        /// The length that it must have.
        expected: usize,
    },
    /// An iterate, of the main path or of a replica, is NaN or beyond 10¹⁵⁰.
    #[error("SGD had diverged by step {step}: take smaller steps, or rescale the problem")]
    #[non_exhaustive]
    Diverged {
        /// The step at which it was noticed.
        step: u64,
    },
    /// There are too few replicas for what was asked.
    #[error("this needs at least {needed} replicas, but there are {found}")]
    #[non_exhaustive]
    TooFewReplicas {
        /// The number of replicas.
        found: usize,
        /// The fewest that will do.
        needed: usize,
    },
    /// The replicas do not vary in every direction, so they define no ellipsoid.
    #[error(
        "the replicas do not vary in every direction, so they define no ellipsoid: use a ball or a band"
    )]
    SingularCovariance,
    /// A checkpoint does not belong to the run that it should resume.
    #[error("cannot resume from this checkpoint: {0}")]
    Checkpoint(&'static str),
    /// What was asked for does not go with the run's settings or its samples.
    #[error("{what} is not available: {why}")]
    #[non_exhaustive]
    Unavailable {
        /// The setting, call or kind of interval.
        what: &'static str,
        /// The reason.
        why: &'static str,
    },
}

/// Why a step of [`Sgd`](crate::Sgd) failed.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum RunError<E> {
    /// The oracle's own error, unchanged.
    #[error("{0}")]
    Oracle(E),
    /// The engine's.
    #[error(transparent)]
    Engine(#[from] Error),
}

/// Passes `value` on if it `holds`.
#[inline]
pub(crate) fn require(
    name: &'static str,
    value: f64,
    holds: bool,
    allowed: &'static str,
) -> Result<f64, Error> {
    if holds {
        Ok(value)
    } else {
        Err(Error::OutOfRange {
            name,
            value,
            allowed,
        })
    }
}

pub(crate) fn require_length(
    name: &'static str,
    found: usize,
    expected: usize,
) -> Result<(), Error> {
    (found == expected).then_some(()).ok_or(Error::WrongLength {
        name,
        found,
        expected,
    })
}

/// Beyond this a square overflows, and with it a standard error.
const LARGEST: f64 = 1e150;

#[inline(always)]
pub(crate) fn is_bounded(value: f64) -> bool {
    value.abs() <= LARGEST
}

/// Whether no value is NaN or too large to square.
#[inline(always)]
pub(crate) fn all_bounded(values: &[f64]) -> bool {
    // Without an early exit the loop is vectorised.
    let mut unbounded = 0_u64;
    for &value in values {
        unbounded |= u64::from(!is_bounded(value));
    }
    unbounded == 0
}

/// [`all_bounded`] on the widest vectors, since every row of every batch passes through it.
struct Scan<'a>(&'a [f64]);

impl pulp::WithSimd for Scan<'_> {
    type Output = bool;

    #[inline(always)]
    fn with_simd<S: pulp::Simd>(self, _: S) -> bool {
        all_bounded(self.0)
    }
}

pub(crate) fn require_bounded(name: &'static str, values: &[f64]) -> Result<(), Error> {
    if pulp::Arch::new().dispatch(Scan(values)) {
        return Ok(());
    }
    let check =
        |&value: &f64| require(name, value, is_bounded(value), "a number within ±1e150").map(drop);
    values.iter().try_for_each(check)
}

pub(crate) fn require_iterate(iterate: &[f64], dim: usize) -> Result<(), Error> {
    require_length("the iterate", iterate.len(), dim)?;
    require_bounded("a coordinate of the iterate", iterate)
}
