//! The settings of a fit, once checked.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::path::PathBuf;

use polyak_oracle::Loss;
use polyak_schedule::Polynomial;
use polyak_table::{Formula, Model, SpoolOptions};
use rayon::{ThreadPool, ThreadPoolBuilder};
use serde::{Deserialize, Serialize};

use crate::builder::OptionsBuilder;
use crate::choice::{Family, IntervalKind};
use crate::error::{Error, Result};

/// The seed of a fit that names none.
pub const DEFAULT_SEED: u64 = 1;

/// The most replicas that a fit takes. Their number times the number of terms is limited too,
/// to twenty million.
pub const MAX_REPLICAS: usize = 100_000;

const MAX_REPLICA_VALUES: usize = 20_000_000;

/// Huber's threshold in standard deviations: 95% efficient under normal noise.
pub(crate) const HUBER_TUNING: f64 = 1.345;

thread_local! {
    /// Kept for the calling thread's next call, since a stream makes many.
    static LAST_POOL: Cell<Option<ThreadPool>> = const { Cell::new(None) };
}

/// The checked settings of a fit. Made by [`Options::builder`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Options {
    pub(crate) model: Model,
    /// The levels that `model` declares.
    pub(crate) levels: BTreeMap<String, Vec<String>>,
    pub(crate) family: Family,
    pub(crate) tau: Option<f64>,
    pub(crate) threshold: Option<f64>,
    pub(crate) replicas: usize,
    pub(crate) level: f64,
    pub(crate) seed: u64,
    pub(crate) interval: IntervalKind,
    pub(crate) plain: Option<Polynomial>,
    pub(crate) memory: usize,
    #[serde(skip)]
    pub(crate) temp_dir: Option<PathBuf>,
    #[serde(skip)]
    pub(crate) threads: Option<usize>,
}

impl Options {
    /// Starts from a formula such as `y ~ x + g`, with every other setting at its default.
    pub fn builder(formula: impl Into<String>) -> OptionsBuilder {
        OptionsBuilder::new(formula.into())
    }

    /// These settings, to be changed.
    pub fn to_builder(&self) -> OptionsBuilder {
        OptionsBuilder::from_options(self)
    }

    /// The formula.
    pub fn formula(&self) -> &Formula {
        self.model.formula()
    }

    /// What is read from the rows.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// The family.
    pub fn family(&self) -> Family {
        self.family
    }

    /// The quantile, in the quantile family.
    pub fn tau(&self) -> Option<f64> {
        self.tau
    }

    /// Huber's threshold, if one was given.
    pub fn threshold(&self) -> Option<f64> {
        self.threshold
    }

    /// The column that names each row's cluster.
    pub fn cluster(&self) -> Option<&str> {
        self.model.cluster_column()
    }

    /// The column of analytic weights.
    pub fn weights(&self) -> Option<&str> {
        self.model.weights_column()
    }

    /// The number of bootstrap replicas: none for the sandwich interval.
    pub fn replicas(&self) -> usize {
        self.replicas
    }

    /// The confidence level.
    pub fn level(&self) -> f64 {
        self.level
    }

    /// The seed of the shuffle and of the bootstrap weights.
    pub fn seed(&self) -> u64 {
        self.seed
    }

    /// The kind of interval.
    pub fn interval(&self) -> IntervalKind {
        self.interval
    }

    /// (c₀, k₀, γ), if the fit is the paper's plain algorithm.
    pub fn plain(&self) -> Option<(f64, f64, f64)> {
        self.plain
            .map(|steps| (steps.c0(), steps.k0(), steps.gamma()))
    }

    /// The bytes of rows that are held before they spill to a temporary file.
    pub fn memory(&self) -> usize {
        self.memory
    }

    /// The number of threads, if the fit has a pool of its own.
    pub fn threads(&self) -> Option<usize> {
        self.threads
    }

    /// Runs `work` so that its parallel parts use [`threads`](Self::threads) threads.
    ///
    /// # Errors
    /// If the threads cannot be started.
    pub fn install<T: Send>(&self, work: impl FnOnce() -> T + Send) -> Result<T> {
        let Some(threads) = self.threads else {
            return Ok(work());
        };
        let pool = match LAST_POOL.take() {
            Some(pool) if pool.current_num_threads() == threads => pool,
            _ => ThreadPoolBuilder::new()
                .num_threads(threads)
                .build()
                .map_err(|e| Error::io(format!("cannot start {threads} threads: {e}")))?,
        };
        let result = pool.install(work);
        LAST_POOL.set(Some(pool));
        Ok(result)
    }

    /// The family's loss. A Huber threshold that was not given is the one for unit noise.
    pub(crate) fn loss(&self) -> Result<Loss> {
        Ok(match self.family {
            Family::Linear => Loss::Squared,
            Family::Logistic => Loss::Logistic,
            Family::Poisson => Loss::Poisson,
            Family::Quantile => Loss::quantile(self.tau.unwrap_or(0.5))?,
            Family::Huber => Loss::huber(self.threshold.unwrap_or(HUBER_TUNING))?,
        })
    }

    pub(crate) fn spool(&self) -> SpoolOptions {
        let spool = SpoolOptions::new().seed(self.seed).memory(self.memory);
        match &self.temp_dir {
            Some(folder) => spool.temp_dir(folder),
            None => spool,
        }
    }

    /// Refuses replicas that would not fit in memory, once the number of terms is known.
    pub(crate) fn check_size(&self, terms: usize) -> Result<()> {
        if self.replicas.saturating_mul(terms) <= MAX_REPLICA_VALUES {
            return Ok(());
        }
        Err(Error::usage(format!(
            "replicas is {}, but with {terms} terms it must be at most {}",
            self.replicas,
            MAX_REPLICA_VALUES / terms
        )))
    }
}
