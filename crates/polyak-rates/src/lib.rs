#![doc = include_str!("../README.md")]

mod band;
mod curve;
mod error;
mod estimate;
mod guard;
mod jackknife;
mod replications;

pub use band::Band;
pub use curve::Curve;
pub use error::Error;
pub use estimate::Estimate;
pub use guard::{Control, Guard, Judgement, Verdict};
pub use rand;
pub use replications::{Replications, Stream};
