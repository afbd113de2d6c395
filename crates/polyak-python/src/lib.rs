//! The compiled half of the Python package: `polyak._polyak`.
//!
//! It converts arguments, results and errors, and holds no arithmetic. Users see only the Python
//! half, in `python/polyak`, where `_polyak.pyi` declares what this module exports.

mod arrays;
mod bootstrap;
mod error;
mod fit;
mod input;
mod job;
mod keywords;
mod options;
mod oracle;
mod partition;
mod pool;
mod saddle;
mod sgd;
mod stream;
mod summary;
mod theory;

use pyo3::prelude::*;

#[pymodule]
mod _polyak {
    #[pymodule_export]
    use crate::{
        bootstrap::{Bootstrap, Region},
        fit::{Fit, fit, merge},
        options::Options,
        partition::{Driver, combine_summaries, run_partition},
        saddle::{Exit, diagnose, escape},
        sgd::Sgd,
        stream::Stream,
        theory::{sigma_infinity, sigma_n},
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
