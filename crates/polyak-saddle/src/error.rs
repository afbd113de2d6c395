/// A setting that cannot be used, or a question that has no answer.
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
        /// The size that the problem calls for.
        expected: usize,
    },
    /// The step size breaks (34), so that c₁ is not positive.
    #[error("step is {step}, but must be below 2/(δ(1 + β²)) = {limit}")]
    #[non_exhaustive]
    StepTooLarge {
        /// The step size μ.
        step: f64,
        /// The limit (34).
        limit: f64,
    },
    /// σ = 0, for which (21) puts every point in G and (54) is infinite.
    #[error("the noise variance σ² is 0, but must be positive: without noise every point is in G")]
    NoNoise,
    /// Neither noise nor gradient acts along the descent direction of a saddle.
    #[error("neither noise nor gradient acts along the descent direction, so SGD never leaves")]
    Stuck,
    /// The oracle gave NaN, an infinity, or numbers too large to square.
    #[error("the {what} is not finite at this point: check the oracle for NaN and overflow")]
    #[non_exhaustive]
    NotFinite {
        /// What was being measured.
        what: &'static str,
    },
    /// The oracle gave two different gradients for one point and one sample.
    #[error(
        "the same point and sample gave two different gradients, so curvature cannot be measured: \
         put all randomness, dropout too, into the sample"
    )]
    NotRepeatable,
    /// A dense eigendecomposition failed.
    #[error("the eigenvalues of {name} did not converge")]
    #[non_exhaustive]
    NotConverged {
        /// The matrix.
        name: &'static str,
    },
    /// No basin was found in which to compute intervals.
    #[error(
        "SGD did not settle in a basin within {steps} steps (see `max_steps`), so there are no \
         intervals. Where it ended:\n{diagnosis}"
    )]
    #[non_exhaustive]
    NoBasin {
        /// The steps that were taken.
        steps: u64,
        /// The last diagnosis, in words.
        diagnosis: String,
    },
    /// The driver was given settings for momentum, Adam or scaled steps.
    #[error("the driver runs plain SGD: leave out momentum, Adam and `step_scales`")]
    NotPlain,
    /// An interval was asked for a quantity that the risk does not pin down.
    #[error(
        "this quantity changes along a flat direction of the risk, so the data do not determine \
         it: ask for one that is the same at all equivalent minimisers"
    )]
    FlatDirection,
    /// The engine refused a setting, or the run diverged.
    #[error(transparent)]
    Engine(#[from] polyak_engine::Error),
    /// The step sizes cannot be formed.
    #[error(transparent)]
    Schedule(#[from] polyak_schedule::ScheduleError),
}

/// The failure of work that calls an oracle, whose own errors are `E`.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum RunError<E> {
    /// The oracle's own error, unchanged.
    #[error("{0}")]
    Oracle(E),
    /// Any other failure.
    #[error(transparent)]
    Saddle(#[from] Error),
}

impl<E> From<polyak_engine::RunError<E>> for RunError<E> {
    fn from(error: polyak_engine::RunError<E>) -> Self {
        match error {
            polyak_engine::RunError::Oracle(error) => Self::Oracle(error),
            polyak_engine::RunError::Engine(error) => Self::Saddle(error.into()),
        }
    }
}

/// Passes `value` on if it is finite and `holds`.
pub(crate) fn require(
    name: &'static str,
    value: f64,
    holds: bool,
    allowed: &'static str,
) -> Result<f64, Error> {
    if holds && value.is_finite() {
        return Ok(value);
    }
    Err(Error::OutOfRange {
        name,
        value,
        allowed,
    })
}

pub(crate) fn finite(name: &'static str, value: f64) -> Result<f64, Error> {
    require(name, value, true, "finite")
}

pub(crate) fn positive(name: &'static str, value: f64) -> Result<f64, Error> {
    require(name, value, value > 0.0, "positive and finite")
}

pub(crate) fn non_negative(name: &'static str, value: f64) -> Result<f64, Error> {
    require(name, value, value >= 0.0, "at least 0 and finite")
}

pub(crate) fn probability(name: &'static str, value: f64) -> Result<f64, Error> {
    let inside = value > 0.0 && value < 1.0;
    require(name, value, inside, "strictly between 0 and 1")
}

pub(crate) fn at_least_one(name: &'static str, count: usize) -> Result<usize, Error> {
    require(name, count as f64, count >= 1, "at least 1").map(|_| count)
}

pub(crate) fn sized(name: &'static str, found: usize, expected: usize) -> Result<(), Error> {
    if found == expected {
        return Ok(());
    }
    Err(Error::WrongSize {
        name,
        found,
        expected,
    })
}

/// Checks that `values` holds `dim` finite numbers, and at least one.
pub(crate) fn vector(name: &'static str, values: &[f64], dim: usize) -> Result<(), Error> {
    sized(name, values.len(), at_least_one("dim", dim)?)?;
    let check = |&value| require(name, value, true, "finite in every entry").map(drop);
    values.iter().try_for_each(check)
}

/// Checks that what an oracle gave, or a sum of it, is finite.
pub(crate) fn measured(what: &'static str, value: f64) -> Result<f64, Error> {
    if value.is_finite() {
        return Ok(value);
    }
    Err(Error::NotFinite { what })
}
