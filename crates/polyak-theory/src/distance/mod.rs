//! The convex distance (5): between Gaussians, and from samples.

mod comparison;
mod gaussian;
mod kuiper;
mod sets;

pub use comparison::{Bracket, lemma18_bound};
pub use gaussian::Gaussian;
pub use kuiper::{SampleDistance, kuiper, kuiper_to_gaussian};
pub use sets::{Sets, convex_lower_bound};
