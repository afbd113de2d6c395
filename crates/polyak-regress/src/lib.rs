#![doc = include_str!("../README.md")]

// Settings and results.
mod builder;
mod choice;
mod description;
mod error;
mod interval;
mod options;
mod progress;
mod result;
mod term;
mod warning;

// Rows, and passes over them.
mod batch;
mod criterion;
mod matrix;
mod scaling;
mod sums;
mod view;

// The steps of a fit.
mod closing;
mod clusters;
mod descent;
mod diagnose;
mod lone;
mod moments;
mod newton;
mod pilot;
mod replicas;
mod residuals;
mod shares;
mod solution;
mod split;
mod ties;

// The ways to run them.
pub mod partition;
mod plain;
mod precision;
mod spooled;

// Fits that last.
mod difference;
mod merge;
mod questions;
mod span;
mod state;
mod stream;

pub use builder::OptionsBuilder;
pub use choice::{Family, IntervalKind};
pub use clusters::ClusterCount;
pub use error::{Error, ErrorKind};
pub use faer;
pub use merge::merge;
pub use options::{DEFAULT_SEED, MAX_REPLICAS, Options};
pub use polyak_engine::Bootstrap;
pub use polyak_table::{self as table, Source};
pub use progress::{Progress, Stage};
pub use questions::{JointTest, Prediction, Predictions};
pub use result::Fit;
pub use spooled::{fit, fit_observed};
pub use stream::Stream;
pub use term::{Convergence, PathPoint, Term};
pub use warning::{Warning, WarningCode};
