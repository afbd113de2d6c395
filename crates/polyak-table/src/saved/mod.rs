//! The forms in which models, designs, counts and streams are saved.
//!
//! They are apart from the working types, which may then change freely. Each converts to its
//! working type by `TryFrom`, which checks all that later code relies on.

mod convert;
mod migrate;
mod public;
pub mod v1;
pub mod v2;

/// Factor levels or cluster labels that are told apart by their spelling, as `042` from `42`.
pub(crate) const EXACT_CODES: &str = "exact-codes";

/// Every required feature that this release understands.
pub const FEATURES: &[&str] = &[EXACT_CODES];
