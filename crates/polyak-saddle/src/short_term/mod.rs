//! The short-term model (44).

mod coupled;
mod model;

pub use coupled::Coupled;
pub use model::{ShortTermModel, ShortTermMoments};
