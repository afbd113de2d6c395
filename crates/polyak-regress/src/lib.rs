#![doc = include_str!("../README.md")]

mod data;
mod diagnose;
mod error;
mod family;
mod fit;
mod linalg;
mod progress;
mod run;
mod settings;
mod solve;
mod state;
mod variance;

pub use diagnose::{Warning, WarningCode};
pub use error::{Error, ErrorKind};
pub use faer;
pub use family::Family;
pub use fit::{
    AbsorbedFactor, Absorption, Convergence, Effect, Fit, JointTest, PathPoint, Prediction,
    Predictions, Statistics, Term, TestKind,
};
pub use polyak_engine::Bootstrap;
pub use polyak_table::{self as table, Notation, Source};
pub use progress::{Progress, Stage};
pub use run::local::{fit, fit_observed};
pub use run::{merge::merge, partition, stream::Stream, stream::input::StreamInput};
pub use settings::{DEFAULT_SEED, IntervalKind, MAX_REPLICAS, Options, OptionsBuilder};
pub use variance::ClusterCount;
