//! Collects the settings of a fit and checks them.

use std::collections::BTreeMap;
use std::path::PathBuf;

use polyak_schedule::Polynomial;
use polyak_table::{Formula, Model, Outcome};

use crate::choice::{Family, IntervalKind};
use crate::error::{Error, Result};
use crate::interval;
use crate::options::{DEFAULT_SEED, MAX_REPLICAS, Options};

const MAX_THREADS: usize = 1024;

/// The settings of a fit, not yet checked. Made by [`Options::builder`].
#[derive(Debug, Clone)]
#[must_use]
pub struct OptionsBuilder {
    formula: String,
    family: Family,
    tau: Option<f64>,
    threshold: Option<f64>,
    /// The tau and threshold of earlier options, which lapse if the family changes.
    inherited: (Option<f64>, Option<f64>),
    cluster: Option<String>,
    weights: Option<String>,
    levels: BTreeMap<String, Vec<String>>,
    replicas: usize,
    level: f64,
    seed: u64,
    interval: Option<IntervalKind>,
    plain: Option<(f64, f64, f64)>,
    memory: usize,
    temp_dir: Option<PathBuf>,
    threads: Option<usize>,
}

impl OptionsBuilder {
    pub(crate) fn new(formula: String) -> Self {
        Self {
            formula,
            family: Family::default(),
            tau: None,
            threshold: None,
            inherited: (None, None),
            cluster: None,
            weights: None,
            levels: BTreeMap::new(),
            replicas: 1000,
            level: 0.95,
            seed: DEFAULT_SEED,
            interval: None,
            plain: None,
            memory: 256 << 20,
            temp_dir: None,
            threads: None,
        }
    }

    pub(crate) fn from_options(options: &Options) -> Self {
        let defaults = Self::new(options.formula().to_string());
        Self {
            family: options.family,
            inherited: (options.tau, options.threshold),
            cluster: options.cluster().map(Into::into),
            weights: options.weights().map(Into::into),
            levels: options.levels.clone(),
            replicas: options
                .interval
                .of_replicas()
                .map_or(defaults.replicas, |_| options.replicas),
            level: options.level,
            seed: options.seed,
            interval: Some(options.interval),
            plain: options.plain(),
            memory: options.memory,
            temp_dir: options.temp_dir.clone(),
            threads: options.threads,
            ..defaults
        }
    }

    /// Replaces the formula.
    pub fn formula(mut self, formula: impl Into<String>) -> Self {
        self.formula = formula.into();
        self
    }

    /// The kind of regression. The default is linear.
    pub fn family(mut self, family: Family) -> Self {
        self.family = family;
        self
    }

    /// The quantile that the quantile family fits. The default is 0.5.
    pub fn tau(mut self, tau: f64) -> Self {
        self.tau = Some(tau);
        self
    }

    /// The residual at which Huber's loss turns linear. The default is 1.345·IQR/1.35 of the
    /// residuals, or 1.345 in a plain fit.
    pub fn threshold(mut self, threshold: f64) -> Self {
        self.threshold = Some(threshold);
        self
    }

    /// The column whose equal values mark rows that may depend on one another.
    pub fn cluster(mut self, column: impl Into<String>) -> Self {
        self.cluster = Some(column.into());
        self
    }

    /// The column of analytic weights. Scaling them all changes nothing.
    pub fn weights(mut self, column: impl Into<String>) -> Self {
        self.weights = Some(column.into());
        self
    }

    /// Declares a factor's levels and their order. The first is the baseline.
    pub fn levels(
        mut self,
        factor: impl Into<String>,
        levels: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        self.levels
            .insert(factor.into(), levels.into_iter().map(Into::into).collect());
        self
    }

    /// The number of bootstrap replicas. The default is 1000.
    pub fn replicas(mut self, replicas: usize) -> Self {
        self.replicas = replicas;
        self
    }

    /// The confidence level. The default is 0.95.
    pub fn level(mut self, level: f64) -> Self {
        self.level = level;
        self
    }

    /// The seed of the shuffle and of the bootstrap weights. The default is [`DEFAULT_SEED`].
    pub fn seed(mut self, seed: u64) -> Self {
        self.seed = seed;
        self
    }

    /// The kind of interval. The default is normal, or basic in a plain fit.
    pub fn interval(mut self, interval: IntervalKind) -> Self {
        self.interval = Some(interval);
        self
    }

    /// Runs the bootstrap paper's algorithm and nothing else: θ₀ = 0, raw columns, rows in their
    /// given order, steps c₀/(k₀ + k)^γ, and the equal-weight mean (3) of the iterates.
    pub fn plain(mut self, c0: f64, k0: f64, gamma: f64) -> Self {
        self.plain = Some((c0, k0, gamma));
        self
    }

    /// The bytes of rows to hold before they spill to a temporary file. The default is 256 MiB.
    pub fn memory(mut self, bytes: usize) -> Self {
        self.memory = bytes;
        self
    }

    /// Where rows spill. The default is the system's temporary folder.
    pub fn temp_dir(mut self, folder: impl Into<PathBuf>) -> Self {
        self.temp_dir = Some(folder.into());
        self
    }

    /// The number of threads, which never changes the result. The default is rayon's current pool.
    pub fn threads(mut self, threads: usize) -> Self {
        self.threads = Some(threads);
        self
    }

    /// Checks the settings.
    ///
    /// # Errors
    /// Of kind [`Usage`](crate::ErrorKind::Usage), for a formula that cannot be parsed, a value
    /// out of range, or two settings that do not go together.
    pub fn build(self) -> Result<Options> {
        let interval = self.interval.unwrap_or(match self.plain {
            Some(_) => IntervalKind::Basic,
            None => IntervalKind::Normal,
        });
        self.check_combinations(interval)?;
        self.check_counts()?;
        interval::check(self.level, interval, self.replicas)?;
        let plain = self
            .plain
            .map(|(c0, k0, gamma)| Polynomial::new(c0, k0, gamma));
        let options = Options {
            model: self.model()?,
            levels: self.levels,
            family: self.family,
            tau: (self.family == Family::Quantile)
                .then(|| self.tau.or(self.inherited.0).unwrap_or(0.5)),
            threshold: self
                .threshold
                .or(self.inherited.1.filter(|_| self.family == Family::Huber)),
            replicas: interval.of_replicas().map_or(0, |_| self.replicas),
            level: self.level,
            seed: self.seed,
            interval,
            plain: plain.transpose()?,
            memory: self.memory,
            temp_dir: self.temp_dir,
            threads: self.threads,
        };
        options.loss()?;
        Ok(options)
    }

    fn model(&self) -> Result<Model> {
        let mut model = Model::new(Formula::parse(&self.formula)?).outcome(match self.family {
            Family::Logistic => Outcome::Binary,
            Family::Poisson => Outcome::Count,
            _ => Outcome::Real,
        });
        if let Some(column) = &self.cluster {
            model = model.cluster(column);
        }
        if let Some(column) = &self.weights {
            model = model.weights(column);
        }
        for (factor, levels) in &self.levels {
            model = model.levels(factor, levels);
        }
        Ok(model)
    }

    fn check_combinations(&self, interval: IntervalKind) -> Result<()> {
        let family = self.family;
        let message = if self.tau.is_some() && family != Family::Quantile {
            format!("tau belongs to the quantile family, but the family is {family}")
        } else if self.threshold.is_some() && family != Family::Huber {
            format!("threshold belongs to the huber family, but the family is {family}")
        } else if self.cluster.is_some() && interval == IntervalKind::Sandwich {
            "the sandwich interval takes rows as independent, so it cannot be used with cluster; \
             use the normal, basic or percentile interval"
                .into()
        } else if self.weights.is_some() && self.plain.is_some() {
            "plain is the paper's algorithm, which has no weights; leave out one of the two".into()
        } else {
            return Ok(());
        };
        Err(Error::usage(message))
    }

    fn check_counts(&self) -> Result<()> {
        if self.replicas > MAX_REPLICAS {
            return Err(Error::usage(format!(
                "replicas is {}, but must be at most {MAX_REPLICAS}",
                self.replicas
            )));
        }
        match self.threads {
            Some(threads) if !(1..=MAX_THREADS).contains(&threads) => Err(Error::usage(format!(
                "threads is {threads}, but must be from 1 to {MAX_THREADS}"
            ))),
            _ => Ok(()),
        }
    }
}
