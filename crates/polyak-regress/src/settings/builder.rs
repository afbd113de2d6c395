//! Collects the settings of a fit and checks them.

use std::path::PathBuf;

use polyak_table::{Formula, Model};

use crate::error::{Error, Result};
use crate::family::{Family, Shape};
use crate::settings::choices::IntervalKind;
use crate::settings::list::Settings;
use crate::settings::options::{MAX_REPLICAS, Options};

const MAX_THREADS: usize = 1024;

/// The settings of a fit, not yet checked. Made by [`Options::builder`].
#[derive(Debug, Clone)]
#[must_use]
pub struct OptionsBuilder {
    settings: Settings,
    /// The tau and threshold of earlier options, which lapse if the family changes.
    inherited: (Option<f64>, Option<f64>),
}

impl Options {
    /// Starts from a formula such as `y ~ x + g`, with every other setting at its default.
    pub fn builder(formula: impl Into<String>) -> OptionsBuilder {
        let (settings, inherited) = Default::default();
        OptionsBuilder {
            settings,
            inherited,
        }
        .formula(formula)
    }

    /// These settings, to be changed.
    pub fn to_builder(&self) -> OptionsBuilder {
        let mut settings = self.settings.clone();
        if self.interval().of_replicas().is_none() {
            settings.replicas = Settings::default().replicas;
        }
        let inherited = (settings.tau.take(), settings.threshold.take());
        OptionsBuilder {
            settings,
            inherited,
        }
    }
}

impl OptionsBuilder {
    /// Replaces the formula.
    pub fn formula(mut self, formula: impl Into<String>) -> Self {
        self.settings.formula = formula.into();
        self
    }

    /// The kind of regression. The default is linear.
    pub fn family(mut self, family: Family) -> Self {
        self.settings.family = family;
        self
    }

    /// The quantile that the quantile family fits. The default is 0.5.
    pub fn tau(mut self, tau: f64) -> Self {
        self.settings.tau = Some(tau);
        self
    }

    /// The residual at which Huber's loss turns linear. The default is 1.345·IQR/1.35 of the
    /// residuals, or 1.345 in a plain fit.
    pub fn threshold(mut self, threshold: f64) -> Self {
        self.settings.threshold = Some(threshold);
        self
    }

    /// The column whose equal values mark rows that may depend on one another.
    pub fn cluster(mut self, column: impl Into<String>) -> Self {
        self.settings.cluster = Some(column.into());
        self
    }

    /// Takes the rows as a series in time order, in which each may depend on those before it.
    pub fn dependent(mut self, dependent: bool) -> Self {
        self.settings.dependent = dependent;
        self
    }

    /// The column of analytic weights. Scaling them all changes nothing.
    pub fn weights(mut self, column: impl Into<String>) -> Self {
        self.settings.weights = Some(column.into());
        self
    }

    /// Declares a factor's levels and their order. The first is the baseline.
    pub fn levels(
        mut self,
        factor: impl Into<String>,
        levels: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        self.settings
            .levels
            .insert(factor.into(), levels.into_iter().map(Into::into).collect());
        self
    }

    /// The number of bootstrap replicas. The default is 1000.
    pub fn replicas(mut self, replicas: usize) -> Self {
        self.settings.replicas = replicas;
        self
    }

    /// The confidence level. The default is 0.95.
    pub fn level(mut self, level: f64) -> Self {
        self.settings.level = level;
        self
    }

    /// The seed of the shuffle and of the bootstrap weights. The default is [`DEFAULT_SEED`](crate::DEFAULT_SEED).
    pub fn seed(mut self, seed: u64) -> Self {
        self.settings.seed = seed;
        self
    }

    /// The kind of interval. The default is normal, or basic in a plain fit.
    pub fn interval(mut self, interval: IntervalKind) -> Self {
        self.settings.interval = Some(interval);
        self
    }

    /// Runs the bootstrap paper's algorithm and nothing else: θ₀ = 0, raw columns, rows in their
    /// given order, steps c₀/(k₀ + k)^γ, and the equal-weight mean (3) of the iterates.
    pub fn plain(mut self, c0: f64, k0: f64, gamma: f64) -> Self {
        self.settings.plain = Some((c0, k0, gamma));
        self
    }

    /// The bytes of rows to hold before they spill to a temporary file. The default is 256 MiB.
    pub fn memory(mut self, bytes: usize) -> Self {
        self.settings.memory = bytes;
        self
    }

    /// Where rows spill. The default is the system's temporary folder.
    pub fn temp_dir(mut self, folder: impl Into<PathBuf>) -> Self {
        self.settings.temp_dir = Some(folder.into());
        self
    }

    /// The number of threads, which never changes the result. The default is rayon's current pool.
    pub fn threads(mut self, threads: usize) -> Self {
        self.settings.threads = Some(threads);
        self
    }

    /// Checks the settings.
    ///
    /// # Errors
    /// Of kind [`Usage`](crate::ErrorKind::Usage), for a formula that cannot be parsed, a value
    /// out of range, or two settings that do not go together.
    pub fn build(self) -> Result<Options> {
        let (mut settings, (tau, threshold)) = (self.settings, self.inherited);
        match settings.family.shape() {
            Shape::Kinked => settings.tau = settings.tau.or(tau).or(Some(0.5)),
            Shape::Clipped => settings.threshold = settings.threshold.or(threshold),
            Shape::Quadratic | Shape::Linked => {}
        }
        settings.check()
    }
}

impl Settings {
    pub(crate) fn check(mut self) -> Result<Options> {
        let interval = self.interval();
        self.check_combinations(interval)?;
        self.check_counts()?;
        interval.check(self.level, self.replicas)?;
        let model = self.model()?;
        self.formula = model.formula().to_string();
        self.interval = Some(interval);
        self.replicas = interval.of_replicas().map_or(0, |_| self.replicas);
        let options = Options {
            settings: self,
            model,
        };
        options.schedule()?;
        options.objective()?;
        Ok(options)
    }

    fn model(&self) -> Result<Model> {
        let outcome = self.family.rules().properties().outcome;
        let mut model = Model::new(Formula::parse(&self.formula)?).outcome(outcome);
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
        let message = if self.tau.is_some() && family.shape() != Shape::Kinked {
            format!("tau belongs to the quantile family, but the family is {family}")
        } else if self.threshold.is_some() && family.shape() != Shape::Clipped {
            format!("threshold belongs to the huber family, but the family is {family}")
        } else if self.dependent && (self.cluster.is_some() || self.plain.is_some()) {
            let other = if self.plain.is_some() {
                "plain"
            } else {
                "cluster"
            };
            format!("dependent and {other} do not go together; leave out one of the two")
        } else if (self.cluster.is_some() || self.dependent) && interval == IntervalKind::Sandwich {
            format!(
                "the sandwich interval takes rows as independent, so it cannot be used with {}; \
                 use the normal, basic or percentile interval",
                if self.dependent {
                    "dependent"
                } else {
                    "cluster"
                }
            )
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
