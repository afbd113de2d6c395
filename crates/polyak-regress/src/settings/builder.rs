//! Collects the settings of a fit and checks them.

use std::path::PathBuf;

use crate::error::Result;
use crate::family::{Family, Parameter};
use crate::settings::choices::IntervalKind;
use crate::settings::list::Settings;
use crate::settings::options::Options;

/// The settings of a fit, not yet checked. Made by [`Options::builder`].
#[derive(Debug, Clone)]
#[must_use]
pub struct OptionsBuilder {
    settings: Settings,
    /// The tau, threshold and power of earlier options, which lapse if the family changes.
    inherited: [Option<f64>; 3],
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
        let inherited = [
            settings.tau.take(),
            settings.threshold.take(),
            settings.power.take(),
        ];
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

    /// The power of the mean that the Tweedie family's variance goes as, between 1 and 2. The default is 1.5.
    pub fn power(mut self, power: f64) -> Self {
        self.settings.power = Some(power);
        self
    }

    /// The column whose equal values mark rows that may depend on one another. `a^b` stands for the
    /// combinations of two columns.
    pub fn cluster(mut self, column: impl Into<String>) -> Self {
        self.settings.cluster = Some(column.into());
        self
    }

    /// A second kind of clusters, which crosses the [first](Self::cluster), as years cross firms.
    pub fn second_cluster(mut self, column: impl Into<String>) -> Self {
        self.settings.second_cluster = Some(column.into());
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

    /// The column that says how many independent observations each row stands for. A binary outcome
    /// may then be the share of successes among them.
    pub fn frequency(mut self, column: impl Into<String>) -> Self {
        self.settings.frequency = Some(column.into());
        self
    }

    /// Fits only the rows that meet a condition, such as `age >= 18 & region != "north"`.
    pub fn filter(mut self, condition: impl Into<String>) -> Self {
        self.settings.filter = Some(condition.into());
        self
    }

    /// Makes `level` the baseline of a factor. The other levels keep their order.
    pub fn baseline(mut self, factor: impl Into<String>, level: impl Into<String>) -> Self {
        self.settings.baselines.insert(factor.into(), level.into());
        self
    }

    /// Also estimates the [average marginal effects](crate::Fit::margins).
    pub fn margins(mut self, margins: bool) -> Self {
        self.settings.margins = margins;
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
        let (mut settings, [tau, threshold, power]) = (self.settings, self.inherited);
        match settings.family.parameter() {
            Parameter::Tau => settings.tau = settings.tau.or(tau).or(Some(0.5)),
            Parameter::Threshold => settings.threshold = settings.threshold.or(threshold),
            Parameter::Power => settings.power = settings.power.or(power).or(Some(1.5)),
            Parameter::None | Parameter::Dispersion => {}
        }
        settings.check()
    }
}
