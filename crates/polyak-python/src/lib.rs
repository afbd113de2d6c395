//! The compiled half of the Python package: `polyak._polyak`.
//!
//! It converts arguments, results and errors, and holds no arithmetic. Users see only the Python
//! half, in `python/polyak`, where `_polyak.pyi` and `_stubs` declare what this module exports.

mod arrays;
mod bootstrap;
mod error;
mod estimate;
mod fit;
mod input;
mod job;
mod keywords;
mod options;
mod oracle;
mod partition;
mod pool;
mod prediction;
mod saddle;
mod sgd;
mod stream;
mod table;
mod theory;

use pyo3::prelude::*;

#[pymodule]
mod _polyak {
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::{
        fit::{Fit, fit, merge},
        options::{Options, families},
        partition::{Driver, combine_summaries, run_partition, stash_partition},
        stream::Stream,
        table::table,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pymodule_init]
    fn register(module: &Bound<PyModule>) -> PyResult<()> {
        crate::bootstrap::register(module)?;
        crate::estimate::register(module)?;
        crate::saddle::register(module)?;
        crate::sgd::register(module)?;
        crate::theory::register(module)
    }
}
