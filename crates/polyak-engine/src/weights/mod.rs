//! The bootstrap's random weights.

mod law;
mod multipliers;

pub use law::WeightLaw;
pub use multipliers::Multipliers;
pub(crate) use multipliers::{SampleSeed, WORD};
