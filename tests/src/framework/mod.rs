//! What a claim is, and how one is run and judged.

mod check;
mod claim;
mod context;
pub(crate) mod figure;
mod outcome;
pub mod property;

pub use check::{Check, Finding};
pub use claim::{Claim, Topic};
pub use context::{Context, Effort, Run};
pub use outcome::{Outcome, Report};

/// An error fails the claim that met it.
pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;
