//! The steps of a fit over partitions, for Dask to schedule. Everything crosses as bytes.

use polyak_regress::partition;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use crate::error::Result;
use crate::fit::Fit;
use crate::input::Input;
use crate::job;
use crate::options::Options;

#[pyclass(module = "polyak._polyak")]
pub(crate) struct Driver(partition::Driver);

#[pymethods]
impl Driver {
    #[new]
    fn new(options: &Options, partitions: usize) -> Result<Self> {
        Ok(Self(partition::Driver::new(&options.0, partitions)?))
    }

    #[getter]
    fn stage(&self) -> String {
        self.0.stage().to_string()
    }

    fn task(&self) -> Result<Vec<u8>> {
        Ok(self.0.task()?)
    }

    fn advance(&mut self, py: Python, summaries: Vec<PyBackedBytes>) -> Result<Option<Fit>> {
        Ok(py.detach(|| self.0.advance(&summaries))?.map(Fit))
    }
}

#[pyfunction]
pub(crate) fn stash_partition(task: &[u8], input: Input) -> Result<Vec<u8>> {
    input.read(|source, _| partition::stash(task, source))
}

#[pyfunction]
pub(crate) fn run_partition(
    py: Python,
    task: &[u8],
    index: usize,
    stash: &[u8],
) -> Result<Vec<u8>> {
    Ok(job::run(py, |_| {
        partition::run_stashed(task, index, stash)
    })??)
}

#[pyfunction]
pub(crate) fn combine_summaries(py: Python, summaries: Vec<PyBackedBytes>) -> Result<Vec<u8>> {
    Ok(py.detach(|| partition::combine(&summaries))?)
}
