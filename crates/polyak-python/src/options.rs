//! The settings of a regression.

use polyak_regress::{Family, OptionsBuilder as Builder};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::error::Result;
use crate::keywords::{Clusters, Column, Keywords, argument};
use crate::pool;

#[pyfunction]
pub(crate) fn families() -> Vec<&'static str> {
    Family::ALL.iter().map(|family| family.as_str()).collect()
}

#[pyclass(frozen, module = "polyak._polyak")]
pub(crate) struct Options(pub(crate) polyak_regress::Options);

#[pymethods]
impl Options {
    #[new]
    fn new(formula: &Bound<PyAny>, settings: &Bound<PyDict>) -> Result<Self> {
        let formula: String = argument("formula", formula)?;
        Self::build(polyak_regress::Options::builder(formula), settings)
    }

    #[getter]
    fn formula(&self) -> String {
        self.0.formula().to_string()
    }

    #[getter]
    fn family(&self) -> &'static str {
        self.0.family().as_str()
    }

    /// The columns that the model names.
    #[getter]
    fn columns(&self) -> Vec<&str> {
        self.0.model().columns().collect()
    }

    /// Whether the model would read a column of this name.
    fn reads(&self, column: &str) -> bool {
        self.0.model().reads(column)
    }
}

impl Options {
    /// Applies the settings that were given.
    pub(crate) fn build(mut it: Builder, settings: &Bound<PyDict>) -> Result<Self> {
        let given = Keywords(settings);
        if let Some(family) = given.get::<String>("family")? {
            it = it.family(family.parse()?);
        }
        if let Some(kind) = given.get::<String>("interval")? {
            it = it.interval(kind.parse()?);
        }
        let levels: Option<Vec<(String, Vec<String>)>> = given.get("levels")?;
        for (column, levels) in levels.unwrap_or_default() {
            it = it.levels(column, levels);
        }
        let baselines: Option<Vec<(String, String)>> = given.get("baseline")?;
        for (column, level) in baselines.unwrap_or_default() {
            it = it.baseline(column, level);
        }
        it = given.apply(it, "tau", Builder::tau)?;
        it = given.apply(it, "threshold", Builder::threshold)?;
        it = given.apply(it, "power", Builder::power)?;
        it = given.apply::<_, String>(it, "where", Builder::filter)?;
        it = given.apply(it, "cluster", |it, clusters| match clusters {
            Clusters::One(name) | Clusters::Listed([name]) => it.cluster(name),
            Clusters::Two([first, second]) => it.cluster(first).second_cluster(second),
        })?;
        it = given.apply(it, "frequency", |it, Column(name)| it.frequency(name))?;
        it = given.apply(it, "margins", Builder::margins)?;
        it = given.apply(it, "weights", |it, Column(name)| it.weights(name))?;
        it = given.apply(it, "dependent", Builder::dependent)?;
        it = given.apply(it, "replicas", Builder::replicas)?;
        it = given.apply(it, "level", Builder::level)?;
        it = given.apply(it, "seed", Builder::seed)?;
        it = given.apply(it, "plain", |it, [c0, k0, gamma]: [f64; 3]| {
            it.plain(c0, k0, gamma)
        })?;
        it = given.apply(it, "memory", Builder::memory)?;
        it = given.apply::<_, std::path::PathBuf>(it, "temp_dir", Builder::temp_dir)?;
        if let Some(threads) = given.get("threads")?.or_else(pool::threads_after_fork) {
            it = it.threads(threads);
        }
        Ok(Self(it.build()?))
    }
}
