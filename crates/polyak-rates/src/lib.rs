#![doc = include_str!("../README.md")]

mod band;
mod baseline;
mod curve;
mod error;
mod estimate;
#[cfg(feature = "figure")]
mod figure;
mod guard;
mod jackknife;
mod replications;

pub use band::Band;
pub use baseline::{Baseline, Change, Comparison, Shift, Update};
pub use curve::Curve;
pub use error::{BaselineFault, Error};
pub use estimate::Estimate;
pub use guard::{Control, Guard, Judgement, Verdict};
#[cfg(feature = "figure")]
pub use polyak_report as report;
pub use rand;
pub use replications::{Replications, Stream};
