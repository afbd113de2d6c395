//! Confidence sets from an estimate and its replicas.

use numpy::{PyArray1, PyReadonlyArray2};
use polyak_engine::{Interval, IntervalKind};
use pyo3::prelude::*;

use crate::arrays::{self, Matrix, Vector};
use crate::error::{Exception, Result};
use crate::oracle::Scalar;

pub(crate) const ONE_KIND: &str = "simultaneous intervals are of one kind: leave out `interval`";

#[pyclass(frozen, module = "polyak._polyak")]
pub(crate) struct Bootstrap(pub(crate) polyak_engine::Bootstrap);

#[pymethods]
impl Bootstrap {
    #[new]
    fn new(estimate: Vec<f64>, replicas: PyReadonlyArray2<f64>) -> Result<Self> {
        let replicas = replicas.as_array().iter().copied().collect();
        Ok(Self(polyak_engine::Bootstrap::new(estimate, replicas)?))
    }

    #[staticmethod]
    fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Ok(Self(polyak_engine::Bootstrap::from_bytes(bytes)?))
    }

    fn to_bytes(&self) -> Result<Vec<u8>> {
        Ok(self.0.to_bytes()?)
    }

    /// Each warning's message and code.
    fn warnings(&self, py: Python) -> Vec<(String, &'static str)> {
        let found = py.detach(|| self.0.warnings());
        found.iter().map(|it| (it.to_string(), it.code())).collect()
    }

    fn degrees_of_freedom(&self) -> f64 {
        self.0.degrees_of_freedom()
    }

    fn anytime_intervals<'py>(
        &self,
        py: Python<'py>,
        level: f64,
        tightest_at: f64,
    ) -> Result<Matrix<'py>> {
        ends(py, &self.0.anytime_intervals(level, tightest_at)?)
    }

    fn estimate<'py>(&self, py: Python<'py>) -> Vector<'py> {
        PyArray1::from_slice(py, self.0.estimate())
    }

    fn replicas<'py>(&self, py: Python<'py>) -> Result<Matrix<'py>> {
        Ok(arrays::rows(py, self.0.replicas(), self.0.dim())?)
    }

    fn std_errors<'py>(&self, py: Python<'py>) -> Result<Vector<'py>> {
        Ok(PyArray1::from_vec(py, self.0.std_errors()?))
    }

    fn covariance<'py>(&self, py: Python<'py>) -> Result<Matrix<'py>> {
        Ok(arrays::from_mat(py, &py.detach(|| self.0.covariance())?))
    }

    fn intervals<'py>(
        &self,
        py: Python<'py>,
        level: f64,
        kind: Option<&str>,
        simultaneous: bool,
    ) -> Result<Matrix<'py>> {
        let intervals = match (simultaneous, kind) {
            (true, None) => self.0.band(level)?,
            (true, Some(_)) => return Err(Exception::value(ONE_KIND)),
            (false, kind) => self.0.intervals(level, parse(kind.unwrap_or("normal"))?)?,
        };
        ends(py, &intervals)
    }

    fn map(&self, function: &Bound<PyAny>) -> Result<Self> {
        let mut callback = Scalar::new(function);
        let mapped = self.0.map(|theta| callback.at(theta));
        callback.finish()?;
        Ok(Self(mapped?))
    }

    fn ball(&self, level: f64) -> Result<Region> {
        Ok(Region(self.0.ball(level)?))
    }

    fn ellipsoid(&self, py: Python, level: f64) -> Result<Region> {
        Ok(Region(py.detach(|| self.0.ellipsoid(level))?))
    }
}

/// A row (lower, upper) for each interval.
pub(crate) fn ends<'py>(py: Python<'py>, intervals: &[Interval]) -> Result<Matrix<'py>> {
    let ends: Vec<[f64; 2]> = intervals.iter().map(|it| [it.lower, it.upper]).collect();
    Ok(arrays::rows(py, ends.as_flattened(), 2)?)
}

fn parse(kind: &str) -> Result<IntervalKind> {
    match kind {
        "normal" => Ok(IntervalKind::Normal),
        "basic" => Ok(IntervalKind::Basic),
        "percentile" => Ok(IntervalKind::Percentile),
        "anytime" => Ok(IntervalKind::Anytime),
        "random-scaling" => Ok(IntervalKind::RandomScaling),
        "batch-means" => Ok(IntervalKind::BatchMeans),
        "plug-in" => Ok(IntervalKind::PlugIn),
        _ => Err(Exception::value(format!(
            "interval is {kind:?}, but must be one of normal, basic, percentile, anytime, \
             random-scaling, batch-means, plug-in"
        ))),
    }
}

/// A confidence ball or ellipsoid about an estimate. `theta in region` tests a point.
#[pyclass(frozen, module = "polyak")]
pub(crate) struct Region(polyak_engine::Region);

#[pymethods]
impl Region {
    /// The greatest `distance` of a point in the region.
    #[getter]
    fn radius(&self) -> f64 {
        self.0.radius()
    }

    /// Euclid's distance from the estimate for a ball, and Mahalanobis's for an ellipsoid.
    fn distance(&self, theta: Vec<f64>) -> f64 {
        self.0.distance(&theta)
    }

    fn __contains__(&self, theta: Vec<f64>) -> bool {
        self.0.contains(&theta)
    }

    fn __repr__(&self) -> String {
        format!("<polyak.Region of radius {}>", self.radius())
    }
}

pub(crate) fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<Bootstrap>()?;
    module.add_class::<Region>()
}
