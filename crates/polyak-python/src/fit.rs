//! A finished regression, and the questions that it answers.

use std::path::PathBuf;

use numpy::{IntoPyArray, PyArray1};
use polyak_engine::save::publish_atomically;
use polyak_present::{Origin, View};
use polyak_regress::{IntervalKind, Notation, Term, TestKind};
use pyo3::prelude::*;

use crate::arrays::{self, Matrix};
use crate::error::{Exception, Result};
use crate::input::Input;
use crate::job;
use crate::options::Options;
use crate::prediction::{Columns, Gathered};

#[pyclass(frozen, module = "polyak._polyak")]
pub(crate) struct Fit(pub(crate) polyak_regress::Fit);

#[pyfunction]
pub(crate) fn fit(options: &Options, input: Input) -> Result<Fit> {
    let fit = |source, stop: &job::Stop| {
        polyak_regress::fit_observed(source, &options.0, |_| stop.flow())
    };
    input.read(fit).map(Fit)
}

#[pyfunction]
pub(crate) fn merge(py: Python, fits: Vec<PyRef<Fit>>) -> Result<Fit> {
    let name = |(i, fit): (usize, &PyRef<Fit>)| (format!("fits[{i}]"), fit.0.clone());
    let shards: Vec<_> = fits.iter().enumerate().map(name).collect();
    Ok(Fit(job::run(py, |_| polyak_regress::merge(&shards))??))
}

/// The fields of `polyak._options.Intervals`: how to make intervals, where not as the fit did.
#[derive(FromPyObject)]
pub(crate) struct Intervals {
    level: Option<f64>,
    interval: Option<String>,
    simultaneous: bool,
}

/// A term's estimate, standard error, interval and p-value.
type Numbers = [Option<f64>; 5];

fn numbers(term: &Term) -> Numbers {
    [
        term.estimate,
        term.std_error,
        term.lower,
        term.upper,
        term.p_value,
    ]
}

fn named(term: &Term) -> (String, Numbers) {
    (term.name.clone(), numbers(term))
}

type Absorbed<'a> = (Vec<(&'a str, usize)>, u64, u64, bool);
type Effects<'py> = (
    Vec<String>,
    Bound<'py, PyArray1<f64>>,
    Bound<'py, PyArray1<i64>>,
);

#[pymethods]
impl Fit {
    #[staticmethod]
    fn load(py: Python, path: PathBuf) -> Result<Self> {
        Ok(Self(job::run(py, |_| polyak_regress::Fit::load(path))??))
    }

    #[staticmethod]
    fn from_bytes(py: Python, bytes: &[u8]) -> Result<Self> {
        Ok(Self(py.detach(|| polyak_regress::Fit::from_bytes(bytes))?))
    }

    fn save(&self, py: Python, path: PathBuf) -> Result<()> {
        Ok(py.detach(|| self.0.save(path))?)
    }

    /// The same fit, with the checksums of the files that gave its rows.
    fn remembering(&self, py: Python, paths: Vec<PathBuf>) -> Result<Self> {
        Ok(Self(py.detach(|| self.0.clone().remembering(&paths))?))
    }

    fn to_bytes(&self) -> Result<Vec<u8>> {
        Ok(self.0.to_bytes()?)
    }

    #[getter]
    fn options(&self) -> Options {
        Options(self.0.options().clone())
    }

    #[getter]
    fn names(&self) -> Vec<String> {
        self.0.names().to_vec()
    }

    #[getter]
    fn event(&self) -> Option<&str> {
        self.0.event()
    }

    #[getter]
    fn rows_used(&self) -> u64 {
        self.0.rows_used()
    }

    #[getter]
    fn rows_dropped(&self) -> u64 {
        self.0.rows_dropped()
    }

    #[getter]
    fn rows_filtered(&self) -> u64 {
        self.0.rows_filtered()
    }

    #[getter]
    fn gap(&self) -> Option<f64> {
        self.0.gap()
    }

    /// Each warning's message, code and terms.
    #[getter]
    fn warnings(&self) -> Vec<(String, &'static str, Vec<String>)> {
        let warnings = self.0.warnings_in(Notation::Keywords).into_iter();
        warnings
            .map(|it| (it.message, it.code.as_str(), it.terms))
            .collect()
    }

    /// R², the log-likelihood, the deviance and the outcome's mean.
    #[getter]
    fn statistics(&self) -> [Option<f64>; 4] {
        let it = self.0.statistics();
        [
            it.r_squared,
            it.log_likelihood,
            it.deviance,
            it.outcome_mean,
        ]
    }

    /// Each factor with its levels in use, the singletons, the rows without variation, and whether
    /// the bias is corrected.
    #[getter]
    fn absorbed(&self) -> Option<Absorbed<'_>> {
        let it = self.0.absorbed()?;
        let factors = it.factors().iter().map(|it| (it.name(), it.levels_used()));
        Some((
            factors.collect(),
            it.singletons(),
            it.without_variation(),
            it.is_bias_corrected(),
        ))
    }

    /// The absorbed factors' levels, one factor after another, with their effects and components.
    fn effects<'py>(&self, py: Python<'py>) -> Effects<'py> {
        let factors = self.0.absorbed().into_iter().flat_map(|it| it.factors());
        let (levels, effects, components): (_, Vec<_>, Vec<_>) = factors
            .flat_map(|factor| factor.effects())
            .map(|it| (it.level, it.estimate, i64::from(it.component)))
            .collect();
        (
            levels,
            effects.into_pyarray(py),
            components.into_pyarray(py),
        )
    }

    /// The terms, and then any dispersion.
    fn terms(&self, intervals: Intervals) -> Result<Vec<(String, Numbers)>> {
        let view = self.view(&intervals, false)?;
        Ok(view
            .terms()
            .iter()
            .chain(view.dispersion())
            .map(named)
            .collect())
    }

    fn margins(&self, intervals: Intervals) -> Result<Vec<(String, Numbers)>> {
        let view = self.view(&intervals, false)?;
        Ok(view.margins()?.iter().map(named).collect())
    }

    fn degrees_of_freedom(&self) -> Vec<Option<f64>> {
        self.0
            .terms()
            .iter()
            .map(|term| term.degrees_of_freedom)
            .collect()
    }

    /// The table as text and as HTML.
    fn summary(&self, intervals: Intervals, ratios: bool) -> Result<(String, String)> {
        let table = self.view(&intervals, ratios)?.summary();
        Ok((table.to_text(), table.to_html()))
    }

    /// Writes the HTML report, which names these files and saved fits.
    fn report(
        &self,
        path: PathBuf,
        intervals: Intervals,
        ratios: bool,
        files: Vec<String>,
        states: Vec<String>,
    ) -> Result<()> {
        let origin = Origin::default().files(files).states(states);
        let page = self.view(&intervals, ratios)?.to_page(&origin);
        Ok(publish_atomically(path, page.as_bytes())?)
    }

    fn covariance<'py>(&self, py: Python<'py>) -> Result<Matrix<'py>> {
        Ok(arrays::from_mat(py, &py.detach(|| self.0.covariance())?))
    }

    fn replicas<'py>(&self, py: Python<'py>) -> Result<Matrix<'py>> {
        let bootstrap = self.0.bootstrap()?;
        Ok(arrays::rows(py, bootstrap.replicas(), bootstrap.dim())?)
    }

    fn estimate(&self, expression: &str, intervals: Intervals) -> Result<Numbers> {
        let (level, kind) = self.resolve(&intervals)?;
        Ok(numbers(&self.0.estimate(expression, level, kind)?))
    }

    fn estimate_with(&self, function: &Bound<PyAny>, intervals: Intervals) -> Result<Numbers> {
        let (level, kind) = self.resolve(&intervals)?;
        let mut callback = crate::oracle::Scalar::new(function);
        let term = self
            .0
            .estimate_with("the function", |theta| callback.at(theta), level, kind);
        callback.finish()?;
        Ok(numbers(&term?))
    }

    fn test(&self, terms: Vec<String>) -> Result<(Vec<String>, f64, usize, f64, f64, bool)> {
        let test = self.0.test(&terms)?;
        Ok((
            test.terms,
            test.statistic,
            test.degrees_of_freedom,
            test.denominator_degrees_of_freedom,
            test.p_value,
            test.kind == TestKind::MaxT,
        ))
    }

    fn predict<'py>(
        &self,
        py: Python<'py>,
        input: Input,
        intervals: Intervals,
        residuals: bool,
        keep: Vec<String>,
    ) -> Result<Columns<'py>> {
        let (level, kind) = self.resolve(&intervals)?;
        let mut rows = Gathered::keeping(keep.len());
        input.read(|source, stop| {
            let mut batches = self.0.predict(source, level, kind)?.carrying(keep);
            if residuals {
                batches = batches.with_residuals();
            }
            for batch in batches.take_while(|_| stop.flow().is_continue()) {
                batch?.into_iter().for_each(|row| rows.push(row));
            }
            Ok(())
        })?;
        Ok(rows.into_columns(py)?)
    }
}

impl Fit {
    fn resolve(&self, intervals: &Intervals) -> Result<(f64, IntervalKind)> {
        let options = self.0.options();
        let kind = intervals.interval.as_deref().map(str::parse).transpose()?;
        Ok((
            intervals.level.unwrap_or(options.level()),
            kind.unwrap_or(options.interval()),
        ))
    }

    fn view(&self, intervals: &Intervals, ratios: bool) -> Result<View<'_>> {
        if intervals.simultaneous && intervals.interval.is_some() {
            return Err(Exception::value(crate::bootstrap::ONE_KIND));
        }
        let (level, kind) = self.resolve(intervals)?;
        let mut view = View::at(&self.0, Notation::Keywords, level, kind)?;
        if intervals.simultaneous {
            view.make_simultaneous()?;
        }
        if ratios {
            view.show_ratios()?;
        }
        Ok(view)
    }
}
