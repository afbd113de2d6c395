/// A schedule's parameter lies outside its range.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[error("{name} is {value}, but must be {allowed}")]
#[non_exhaustive]
pub struct ScheduleError {
    /// The parameter.
    pub name: &'static str,
    /// The value that was given.
    pub value: f64,
    /// The values that are allowed, in words.
    pub allowed: &'static str,
}

/// Passes `value` on if it is finite and `holds`.
pub(crate) fn require(
    name: &'static str,
    value: f64,
    holds: bool,
    allowed: &'static str,
) -> Result<f64, ScheduleError> {
    if holds && value.is_finite() {
        Ok(value)
    } else {
        Err(ScheduleError {
            name,
            value,
            allowed,
        })
    }
}
