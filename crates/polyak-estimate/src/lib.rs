#![doc = include_str!("../README.md")]

#[doc(hidden)]
pub mod common;
mod curvature;
mod deciding;
mod differences;
mod error;
mod estimator;
mod gradients;
mod influence;
mod linalg;
mod matrix_free;
mod refinement;
mod samples;
mod sandwich;
mod sanity;
#[cfg(feature = "save")]
mod saved;
mod search;
mod solution;
mod stream;
mod subset;
mod undetermined;
mod warning;
mod whitening;
mod widening;

pub use error::{Error, Obstacle, RunError};
pub use estimator::{Estimator, MAX_DENSE, estimate, gap};
pub use gradients::Gradients;
pub use matrix_free::differentiate;
pub use polyak_engine::{self as engine, oracle};
pub use samples::Samples;
pub use solution::Solution;
pub use stream::{Stream, StreamSettings};
pub use warning::Warning;
