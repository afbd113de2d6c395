//! A regression that takes its rows batch by batch.

use std::path::PathBuf;

use polyak_regress::{Error, StreamInput};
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

    /// Takes all the rows or none. With `once`, it gives the files that the stream had met.
    fn update(&mut self, py: Python, input: Input, once: bool) -> Result<Vec<PathBuf>> {
        // Rows go to a copy, which costs less than converting a frame of one row does.
        let (mut stream, mut repeats) = (self.0.clone(), Vec::new());
        let files = if once { input.files()? } else { Vec::new() };
        if files.is_empty() {
            input.read(|source, stop| drain(&mut stream, &mut source.into(), stop))?;
        }
        for (path, source) in files {
            job::run(py, |stop| {
                let mut file = stream.open(&path, |_| Ok::<_, Error>(source))?;
                repeats.extend(file.is_repeat().then_some(path));
                drain(&mut stream, &mut file, stop)
            })??;
        }
        self.0 = stream;
        Ok(repeats)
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

fn drain(
    stream: &mut polyak_regress::Stream,
    input: &mut StreamInput,
    stop: &job::Stop,
) -> std::result::Result<(), Error> {
    while stop.flow().is_continue() && stream.read_input(input, usize::MAX)? {}
    Ok(())
}
