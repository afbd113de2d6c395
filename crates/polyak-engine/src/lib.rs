#![doc = include_str!("../README.md")]

mod checkpoint;
mod checks;
mod clock;
mod confidence;
mod dependent;
mod error;
mod kernel;
#[cfg(feature = "serde")]
mod named;
mod optimizer;
mod paths;
mod rivals;
mod run;
#[cfg(feature = "save")]
pub mod save;
mod settings;
mod sgd;
#[cfg(feature = "threads")]
mod threaded;
mod weights;

pub use checkpoint::Checkpoint;
pub use checks::{Cause, Warning};
pub use confidence::{
    ANYTIME_SAMPLES, Bootstrap, Interval, IntervalKind, Region, anytime_multiplier,
    student_multiplier,
};
pub use dependent::Block;
pub use error::{Error, RunError};
pub use kernel::{InstructionSet, LinearSgd, Rows};
pub use optimizer::{Optimizer, StepRule};
pub use rivals::{BatchMeans, Batches, RandomScaling};
pub use settings::{MAX_REPLICAS, Settings};
pub use sgd::Sgd;
#[cfg(feature = "threads")]
pub use threaded::Threaded;
pub use weights::{Multipliers, WeightLaw};
pub use {faer, polyak_oracle as oracle, polyak_schedule as schedule, rand};
