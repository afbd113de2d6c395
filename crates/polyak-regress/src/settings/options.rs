//! The settings of a fit, once checked.

use std::cell::Cell;
use std::collections::BTreeMap;

use polyak_schedule::Polynomial;
use polyak_table::{Formula, Model, SpoolOptions};
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::error::{Error, Result};
use crate::family::{Family, HUBER_TUNING, Loss, Objective, Parameter};
use crate::settings::choices::IntervalKind;
use crate::settings::list::Settings;

/// The most replicas that a fit takes. Their number times the number of terms is limited too,
/// to twenty million.
pub const MAX_REPLICAS: usize = 100_000;

const MAX_REPLICA_VALUES: usize = 20_000_000;

thread_local! {
    /// Kept for the calling thread's next call, since a stream makes many, with its process.
    static LAST_POOL: Cell<Option<(ThreadPool, u32)>> = const { Cell::new(None) };
}

/// The checked settings of a fit. Made by [`Options::builder`].
#[derive(Debug, Clone, PartialEq)]
pub struct Options {
    pub(crate) settings: Settings,
    pub(crate) model: Model,
}

impl Options {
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
        self.settings.family
    }

    /// The quantile, in the quantile family.
    pub fn tau(&self) -> Option<f64> {
        self.settings.tau
    }

    /// Huber's threshold, if one was given.
    pub fn threshold(&self) -> Option<f64> {
        self.settings.threshold
    }

    /// The power, in the Tweedie family.
    pub fn power(&self) -> Option<f64> {
        self.settings.power
    }

    /// The column of a second kind of clusters.
    pub fn second_cluster(&self) -> Option<&str> {
        self.model.second_cluster_column()
    }

    /// The column that says how many observations each row stands for.
    pub fn frequency(&self) -> Option<&str> {
        self.model.frequency_column()
    }

    /// The condition that rows must meet.
    pub fn filter(&self) -> Option<&str> {
        self.model.filter_expression()
    }

    /// The baselines that were chosen, by factor.
    pub fn baselines(&self) -> &BTreeMap<String, String> {
        &self.settings.baselines
    }

    /// Whether the fit estimates marginal effects.
    pub fn margins(&self) -> bool {
        self.settings.margins
    }

    /// The column that names each row's cluster.
    pub fn cluster(&self) -> Option<&str> {
        self.model.cluster_column()
    }

    /// Whether the rows are a series in time order.
    pub fn dependent(&self) -> bool {
        self.settings.dependent
    }

    /// The column of analytic weights.
    pub fn weights(&self) -> Option<&str> {
        self.model.weights_column()
    }

    /// The number of bootstrap replicas: none for the sandwich interval.
    pub fn replicas(&self) -> usize {
        self.settings.replicas
    }

    /// The confidence level.
    pub fn level(&self) -> f64 {
        self.settings.level
    }

    /// The seed of the shuffle and of the bootstrap weights.
    pub fn seed(&self) -> u64 {
        self.settings.seed
    }

    /// The kind of interval.
    pub fn interval(&self) -> IntervalKind {
        self.settings.interval()
    }

    /// (c₀, k₀, γ), if the fit is the paper's plain algorithm.
    pub fn plain(&self) -> Option<(f64, f64, f64)> {
        self.settings.plain
    }

    /// The bytes of rows that are held before they spill to a temporary file.
    pub fn memory(&self) -> usize {
        self.settings.memory
    }

    /// The number of threads, if the fit has a pool of its own.
    pub fn threads(&self) -> Option<usize> {
        self.settings.threads
    }

    /// Runs `work` so that its parallel parts use [`threads`](Self::threads) threads.
    ///
    /// # Errors
    /// If the threads cannot be started.
    pub fn install<T: Send>(&self, work: impl FnOnce() -> T + Send) -> Result<T> {
        let Some(threads) = self.settings.threads else {
            return Ok(work());
        };
        let kept = LAST_POOL.take().and_then(|(pool, process)| {
            if process == std::process::id() {
                return Some(pool);
            }
            // A forked child has the pool but not its threads, so it can neither use nor stop it.
            std::mem::forget(pool);
            None
        });
        let pool = match kept {
            Some(pool) if pool.current_num_threads() == threads => pool,
            _ => ThreadPoolBuilder::new()
                .num_threads(threads)
                .build()
                .map_err(|e| Error::io(format!("cannot start {threads} threads: {e}")))?,
        };
        let result = pool.install(work);
        LAST_POOL.set(Some((pool, std::process::id())));
        Ok(result)
    }

    /// A parameter that is to be estimated starts at its value for unit noise.
    pub(crate) fn objective(&self) -> Result<Objective> {
        let parameter = match self.family().parameter() {
            Parameter::None => None,
            Parameter::Tau => self.tau().or(Some(0.5)),
            Parameter::Threshold => self.threshold().or(Some(HUBER_TUNING)),
            Parameter::Power => self.power(),
            Parameter::Dispersion => Some(1.0),
        };
        Ok(Objective::new(Loss::new(
            self.family(),
            parameter.unwrap_or(0.0),
        )?))
    }

    pub(crate) fn absorbs(&self) -> bool {
        !self.formula().absorbed().is_empty()
    }

    /// Whether no weights on rows could give the replicas, so that they come from the errors' covariance.
    pub(crate) fn needs_covariance(&self) -> bool {
        self.absorbs()
            || self.second_cluster().is_some()
            || (self.model.has_frequencies() && self.cluster().is_none())
    }

    /// The steps of a plain fit.
    pub(crate) fn schedule(&self) -> Result<Option<Polynomial>> {
        let steps = self
            .plain()
            .map(|(c0, k0, gamma)| Polynomial::new(c0, k0, gamma));
        Ok(steps.transpose()?)
    }

    /// Whether the rows stay in their own order, and so take no step of SGD. A series must. A smooth
    /// loss whose replicas take none may, since Newton's passes finish it as soon from the pilot.
    pub(crate) fn keeps_order(&self) -> bool {
        let takes_steps = self.replicas() > 0 && !self.needs_covariance();
        self.dependent() || (self.family().shape().is_smooth() && !takes_steps)
    }

    pub(crate) fn spool(&self) -> SpoolOptions {
        match self.keeps_order() {
            true => self.shuffled_spool().file_order(),
            false => self.shuffled_spool(),
        }
    }

    pub(crate) fn shuffled_spool(&self) -> SpoolOptions {
        let spool = SpoolOptions::new()
            .seed(self.settings.seed)
            .memory(self.settings.memory);
        match &self.settings.temp_dir {
            Some(folder) => spool.temp_dir(folder),
            None => spool,
        }
    }

    /// Refuses replicas that would not fit in memory, once the number of terms is known.
    pub(crate) fn check_size(&self, terms: usize) -> Result<()> {
        if self.settings.replicas.saturating_mul(terms) <= MAX_REPLICA_VALUES {
            return Ok(());
        }
        Err(Error::usage(format!(
            "replicas is {}, but with {terms} terms it must be at most {}",
            self.settings.replicas,
            MAX_REPLICA_VALUES / terms
        )))
    }
}
