/// A setting that cannot be used.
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
