//! A regression that takes its rows batch by batch.

use std::path::PathBuf;

use polyak_table::Reader;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::error::Result;
use crate::fit::Fit;
use crate::input::Input;
use crate::job;
use crate::options::Options;

#[pyclass(module = "polyak._polyak")]
pub(crate) struct Stream(polyak_regress::Stream);

#[pymethods]
impl Stream {
    #[new]
    fn new(options: &Options) -> Self {
        Self(polyak_regress::Stream::new(&options.0))
    }

    /// Goes on from a saved state, with `settings` on top of its options.
    #[staticmethod]
    fn load(py: Python, path: PathBuf, settings: &Bound<PyDict>) -> Result<Self> {
        let stream = job::run(py, |_| polyak_regress::Stream::load(path))??;
        let options = Options::build(stream.options().to_builder(), settings)?;
        Ok(Self(stream.with_options(&options.0)?))
    }

    #[staticmethod]
    fn from_bytes(py: Python, bytes: &[u8]) -> Result<Self> {
        Ok(Self(job::run(py, |_| {
            polyak_regress::Stream::from_bytes(bytes)
        })??))
    }

    fn save(&self, py: Python, path: PathBuf) -> Result<()> {
        Ok(job::run(py, |_| self.0.save(path))??)
    }

    fn to_bytes(&self, py: Python) -> Result<Vec<u8>> {
        Ok(job::run(py, |_| self.0.to_bytes())??)
    }

    fn update(&mut self, input: Input) -> Result<()> {
        input.read(|source, stop| {
            let mut reader = Reader::new(source);
            while stop.flow().is_continue() && self.0.read(&mut reader, usize::MAX)? {}
            Ok(())
        })
    }

    fn result(&self, py: Python) -> Result<Fit> {
        Ok(Fit(job::run(py, |_| self.0.result())??))
    }

    #[getter]
    fn options(&self) -> Options {
        Options(self.0.options().clone())
    }

    #[getter]
    fn rows_used(&self) -> u64 {
        self.0.rows_used()
    }

    #[getter]
    fn rows_dropped(&self) -> u64 {
        self.0.rows_dropped()
    }
}
