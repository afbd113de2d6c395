//! What a fit finds wrong with itself.

mod diagnosis;
mod finding;
mod ties;
mod warning;

pub(crate) use diagnosis::{Diagnosis, Examiner, Withheld};
pub(crate) use finding::{Cause, Finding, Remedy, rounded};
pub use warning::{Warning, WarningCode};
