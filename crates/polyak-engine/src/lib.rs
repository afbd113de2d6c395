#![doc = include_str!("../README.md")]

mod checkpoint;
mod clock;
mod confidence;
mod error;
mod kernel;
#[cfg(feature = "serde")]
mod named;
mod paths;
#[cfg(feature = "save")]
pub mod save;
mod settings;
mod sgd;
#[cfg(feature = "threads")]
mod threaded;
mod weights;

pub use checkpoint::Checkpoint;
pub use confidence::{Bootstrap, Interval, IntervalKind, Region};
pub use error::{Error, RunError};
pub use kernel::{InstructionSet, LinearSgd, Rows};
pub use settings::{MAX_REPLICAS, Settings};
pub use sgd::Sgd;
#[cfg(feature = "threads")]
pub use threaded::Threaded;
pub use weights::{Multipliers, WeightLaw};
pub use {faer, polyak_oracle as oracle, polyak_schedule as schedule, rand};
