//! What a fit finds wrong with itself.

mod diagnosis;
mod finding;
mod ties;
mod warning;
mod wording;

pub(crate) use diagnosis::{Diagnosis, Examiner, Withheld};
pub(crate) use finding::{Cause, Finding};
pub use warning::{Warning, WarningCode};
pub(crate) use wording::{Remedy, rounded};
