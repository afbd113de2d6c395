//! The bootstrap's random weights.

mod law;
mod multipliers;

#[cfg(feature = "serde")]
pub(crate) use law::Shape;
pub use law::WeightLaw;
pub use multipliers::Multipliers;
pub(crate) use multipliers::{SampleSeed, WORD};
