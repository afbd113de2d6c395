//! Flags that become the library's options.

use std::path::PathBuf;

use clap::Args;
use polyak_regress::{Family, Options, OptionsBuilder};

use super::IntervalArgs;
use super::values::{self, List};
use crate::failure::{Failure, Result};

const METHOD: &str = "Method";

/// No flag has a default here, so that a resumed fit can tell which ones were given.
#[derive(Args)]
#[command(next_help_heading = "Model")]
pub(crate) struct ModelArgs {
    /// The model as R writes it, such as 'log(y) ~ x + I(x^2) + factor(year) + a:b'. The effects
    /// of factors after a bar are absorbed, as in 'y ~ x | worker + firm^year'
    #[arg(long, required_unless_present = "resume")]
    formula: Option<String>,

    /// The kind of regression [default: linear]
    #[arg(long, value_parser = values::Choice(Family::ALL))]
    family: Option<Family>,

    /// The quantile of --family quantile [default: 0.5]
    #[arg(long, value_name = "T")]
    tau: Option<f64>,

    /// The residual at which --family huber turns linear [default: 1.345 robust deviations]
    #[arg(long, value_name = "C")]
    threshold: Option<f64>,

    /// The power of the mean in the variance of --family tweedie [default: 1.5]
    #[arg(long, value_name = "P")]
    power: Option<f64>,

    /// Use only the rows where this holds, such as 'age >= 18 & region != "north"'
    #[arg(long = "where", value_name = "EXPR", allow_hyphen_values = true)]
    filter: Option<String>,

    /// Let rows that share this column's value, or those of a^b, be dependent; twice for two-way clusters
    #[arg(long, value_name = "COLUMN")]
    cluster: Vec<String>,

    /// The rows are a series in time order, and may depend on those before them
    #[arg(long)]
    dependent: bool,

    /// Analytic weights: scaling them all changes nothing
    #[arg(long, value_name = "COLUMN")]
    weights: Option<String>,

    /// The number of observations that each row stands for
    #[arg(long, value_name = "COLUMN")]
    frequency: Option<String>,

    /// Also estimate each column's average effect on the outcome's own scale
    #[arg(long)]
    margins: bool,

    /// The level that a factor's others are compared with; repeat for other columns
    #[arg(long, value_name = "COLUMN=LEVEL", value_parser = values::baseline)]
    baseline: Vec<(String, String)>,

    /// Declare a factor's levels, the baseline first; repeat for other columns
    #[arg(long, value_name = "COLUMN=LEVEL,...", value_parser = values::levels)]
    levels: Vec<(String, List)>,

    /// Bootstrap replicas [default: 1000]
    #[arg(long, value_name = "B", help_heading = METHOD)]
    replicas: Option<usize>,

    /// The seed of the shuffle and the replicas [default: 1]
    #[arg(long, value_name = "S", help_heading = METHOD)]
    seed: Option<u64>,

    /// Run untuned averaged SGD, in file order and on raw columns, with steps C0/(K0+k)^GAMMA
    #[arg(long, value_name = "C0,K0,GAMMA", value_parser = values::schedule)]
    #[arg(allow_hyphen_values = true, help_heading = METHOD)]
    plain: Option<[f64; 3]>,

    /// Memory for the rows; the rest go to a temporary file [default: 256M]
    #[arg(long, value_name = "SIZE", value_parser = values::size, help_heading = METHOD)]
    memory: Option<usize>,

    /// The folder of that temporary file [default: the system's]
    #[arg(long, value_name = "DIR", help_heading = METHOD)]
    pub(crate) temp_dir: Option<PathBuf>,

    /// Threads; their number never changes the result [default: one for each core]
    #[arg(long, value_name = "N", help_heading = METHOD)]
    threads: Option<usize>,
}

impl ModelArgs {
    /// The options that the flags give, on top of those of a `saved` fit if there is one.
    pub(crate) fn options(
        &self,
        intervals: &IntervalArgs,
        saved: Option<&Options>,
    ) -> Result<Options> {
        if self.cluster.len() > 2 {
            return Err(Failure::Usage(format!(
                "--cluster is given {} times, but errors are clustered in at most two ways",
                self.cluster.len()
            )));
        }
        let formula = self.formula.as_deref();
        let builder = match saved {
            Some(saved) => saved.to_builder().given(formula, OptionsBuilder::formula),
            None => Options::builder(formula.unwrap_or_default()),
        };
        let builder = builder
            .given(self.family, OptionsBuilder::family)
            .given(self.tau, OptionsBuilder::tau)
            .given(self.threshold, OptionsBuilder::threshold)
            .given(self.power, OptionsBuilder::power)
            .given(self.filter.as_deref(), OptionsBuilder::filter)
            .given(self.cluster.first(), OptionsBuilder::cluster)
            .given(self.cluster.get(1), OptionsBuilder::second_cluster)
            .given(self.dependent.then_some(true), OptionsBuilder::dependent)
            .given(self.weights.as_deref(), OptionsBuilder::weights)
            .given(self.frequency.as_deref(), OptionsBuilder::frequency)
            .given(self.margins.then_some(true), OptionsBuilder::margins)
            .given(&self.baseline, |builder, (column, level)| {
                builder.baseline(column, level)
            })
            .given(&self.levels, |builder, (column, levels)| {
                builder.levels(column, levels.0.clone())
            })
            .given(self.replicas, OptionsBuilder::replicas)
            .given(self.seed, OptionsBuilder::seed)
            .given(self.plain, |builder, [c0, k0, gamma]| {
                builder.plain(c0, k0, gamma)
            })
            .given(self.memory, OptionsBuilder::memory)
            .given(self.temp_dir.clone(), OptionsBuilder::temp_dir)
            .given(self.threads, OptionsBuilder::threads)
            .given(intervals.level, OptionsBuilder::level)
            .given(intervals.interval, OptionsBuilder::interval);
        Ok(builder.build()?)
    }
}

trait Given: Sized {
    /// Applies a setter to each value that a flag was given, which may be none.
    fn given<T>(
        self,
        values: impl IntoIterator<Item = T>,
        set: impl FnMut(Self, T) -> Self,
    ) -> Self {
        values.into_iter().fold(self, set)
    }
}

impl Given for OptionsBuilder {}
