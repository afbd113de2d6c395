//! The paper's assumptions, constants and bounds.

mod assumptions;
mod descent;
mod growth;
mod saddle;

pub use assumptions::{CovarianceSmoothness, NoiseBound, Smoothness};
pub(crate) use descent::gradient_threshold;
pub use descent::{Guarantees, Region};
pub use growth::GrowthFactor;
pub use saddle::SaddleGuarantees;
