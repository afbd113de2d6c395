//! What a claim is, and how one is run and judged.

mod check;
mod claim;
mod context;
pub(crate) mod figure;
mod outcome;
pub(crate) mod property;
#[cfg(test)]
mod tests;

pub(crate) use check::Check;
pub use check::Finding;
pub use claim::{Claim, Topic};
pub(crate) use context::Context;
pub use context::{Effort, Run};
pub(crate) use outcome::Outcome;
pub use outcome::Report;

/// An error fails the claim that met it.
pub(crate) type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;
