/// Why there is no estimate, or no answer to a question about one.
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
    /// A gradient at the given θ, or at a stream's estimate, is NaN or beyond 10¹⁵⁰.
    #[error(
        "the gradient of row {row} is {value:e} in coordinate {coordinate}, but must be finite and \
         within ±1e150: look for a missing value in that row, or for a θ outside the model's domain"
    )]
    #[non_exhaustive]
    NotFinite {
        /// The row, from 0.
        row: usize,
        /// The coordinate, from 0.
        coordinate: usize,
        /// The gradient there.
        value: f64,
    },
    /// The same rows at the same θ gave two answers.
    #[error(
        "the gradient is random: the same rows at the same θ gave two answers. Switch off dropout, \
         keep any random draws among the rows' data, and do not change the rows"
    )]
    Random,
    /// A row's gradient changes with the other rows of its batch.
    #[error(
        "a row's gradient depends on the other rows of its batch: do not divide by their number, \
         and do not centre or scale by their statistics"
    )]
    DependsOnBatch,
    /// The Hessian products are not the gradients' derivative.
    #[error(
        "the Hessian products differ from the gradients' own differences by {percent:.0}%: \
         check them, and that they are summed over the rows and not averaged"
    )]
    #[non_exhaustive]
    WrongProduct {
        /// The size of the mismatch.
        percent: f64,
    },
    /// A stream of dependent samples was given a cluster.
    #[error(
        "`dependent` is on, so the samples take their weights from blocks in time, and can have no \
         clusters: choose one of the two"
    )]
    DependentClusters,
    /// The search ended at no minimum.
    #[error("no minimum was found: {0}")]
    NoMinimum(Obstacle),
    /// What was asked for changes along a direction that the rows do not determine.
    #[error(
        "the rows do not determine every coordinate, so this has no confidence set: see the warnings"
    )]
    Undetermined,
    /// The engine's error.
    #[error(transparent)]
    Engine(#[from] polyak_engine::Error),
}

/// What kept a search from a minimum.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Obstacle {
    /// The gradients fade as θ grows.
    #[error(
        "the gradients vanish only as θ runs off to infinity. The rows are separated, the optimum \
         is on a boundary, or the start leads to a plateau: add a penalty, or try another start"
    )]
    Separation,
    /// The loss falls for ever.
    #[error(
        "the loss falls without bound. If this is the gradient of a log-likelihood, change its sign; \
         if not, try another start"
    )]
    Unbounded,
    /// The gradients sum to zero where the curvature is not positive.
    #[error(
        "the search ended at a saddle, or where the loss has no curvature, and found no way down: \
         try another start"
    )]
    Saddle,
    /// No step lowers the loss, or the steps lead nowhere.
    #[error(
        "the search stalled away from any point where the gradients sum to zero. Try another start, \
         and give a parameter that has a bound by its logarithm"
    )]
    Stalled,
    /// The gradients jump, and their mean has no steady slope.
    #[error(
        "the gradient has kinks, and its mean has no steady slope, as when many rows are tied at a \
         kink: smooth the loss, or jitter the outcomes"
    )]
    Ties,
    /// Conjugate gradients need a smooth loss.
    #[error(
        "the gradient has kinks, or a Jacobian that is not symmetric, which conjugate gradients \
         cannot take: smooth the loss, or fit at most 1000 parameters"
    )]
    NeedsDense,
}

/// Why a fit failed.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum RunError<E> {
    /// The gradient's own error, unchanged.
    #[error("{0}")]
    Oracle(E),
    /// This crate's.
    #[error(transparent)]
    Estimate(#[from] Error),
}

/// A [`RunError`] whose oracle's error waits elsewhere, so that the method is compiled only once.
pub(crate) type Halt = RunError<()>;
pub(crate) type Result<T, E = Halt> = std::result::Result<T, E>;

impl From<Obstacle> for Halt {
    fn from(obstacle: Obstacle) -> Self {
        Error::NoMinimum(obstacle).into()
    }
}

pub(crate) fn require(
    name: &'static str,
    value: f64,
    holds: bool,
    allowed: &'static str,
) -> Result<(), Error> {
    let refusal = Error::OutOfRange {
        name,
        value,
        allowed,
    };
    if holds { Ok(()) } else { Err(refusal) }
}

pub(crate) fn require_length(
    name: &'static str,
    found: usize,
    expected: usize,
) -> Result<(), Error> {
    let refusal = Error::WrongLength {
        name,
        found,
        expected,
    };
    if found == expected {
        Ok(())
    } else {
        Err(refusal)
    }
}

/// Beyond this a square overflows.
pub(crate) const LARGEST: f64 = 1e150;

/// Checks a θ, or a function's slope, that the user gave.
pub(crate) fn require_vector(name: &'static str, values: &[f64], dim: usize) -> Result<(), Error> {
    require("the dimension", dim as f64, dim > 0, "at least 1")?;
    require_length(name, values.len(), dim)?;
    let check = |&value: &f64| require(name, value, value.abs() <= LARGEST, "within ±1e150");
    values.iter().try_for_each(check)
}
