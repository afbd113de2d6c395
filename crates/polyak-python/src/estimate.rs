//! Fits of any gradient, with nothing to tune.

use pyo3::prelude::*;

pub(crate) fn register(_module: &Bound<PyModule>) -> PyResult<()> {
    Ok(())
}
