//! One simulated table, fitted by one route, and what is recorded of the fit.

use polyak_rates::rand::Rng;
use polyak_regress::partition::{self, Driver};
use polyak_regress::{Fit, IntervalKind, Options, OptionsBuilder, Stream, Term, fit, merge};

use super::sample::{Row, source};
use super::sandwich::{self, Score};
use crate::Result;

pub(super) const LEVEL: f64 = 0.95;
/// Fewer than the default, for speed. Their noise costs a 95% interval 0.0014 of coverage.
const REPLICAS: usize = 200;
pub(super) const SHARDS: usize = 4;
/// The rows in the pilot of a spooled fit of 20 000 rows.
const SPOOLED_PILOT: usize = 2000;

/// How the rows become a fit.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Route {
    Spooled,
    Streamed,
    /// Row i goes to shard i mod 4.
    Merged,
    /// The rows are sorted by their outcome, and cut into four partitions.
    Partitioned,
}

/// A model, the law of its data and the true values of what it estimates.
#[derive(Clone)]
pub(super) struct Experiment {
    pub(super) model: OptionsBuilder,
    pub(super) clustered: bool,
    pub(super) route: Route,
    pub(super) rows: usize,
    pub(super) draw: fn(&mut polyak_rates::Stream, usize) -> Vec<Row>,
    /// The loss at the truth, where the coefficients' standard errors are judged against its own.
    pub(super) score: Option<fn(&Row) -> Score>,
    /// Expressions of the coefficients to judge. If there are none, the coefficients are judged.
    pub(super) expressions: &'static [&'static str],
    pub(super) truth: Vec<f64>,
}

/// An interval, measured from the truth.
#[derive(Debug, Clone, Copy)]
pub(super) struct Miss {
    pub(super) error: f64,
    pub(super) half_width: f64,
    pub(super) std_error: f64,
}

impl Miss {
    pub(super) fn of(term: &Term, truth: f64) -> Result<Self> {
        match [term.estimate, term.std_error, term.lower, term.upper] {
            [Some(estimate), Some(std_error), Some(lower), Some(upper)] => Ok(Self {
                error: estimate - truth,
                half_width: (upper - lower) / 2.0,
                std_error,
            }),
            _ => Err(format!("the interval of {} was withheld", term.name).into()),
        }
    }
}

pub(super) struct Run {
    pub(super) intervals: Vec<Miss>,
    /// Each term's standard error over the true one. Empty without a score.
    pub(super) calibration: Vec<f64>,
    pub(super) comparison: Option<Comparison>,
}

/// What takes further fits of the same rows, and so is measured on only some of the runs.
pub(super) struct Comparison {
    /// The distance of the SGD estimate from the exact fit, in standard errors, at the worst term.
    pub(super) gap: f64,
    /// The same for the rows that the route starts from: its pilot, or its first shard.
    pub(super) starting_gap: f64,
    /// The intervals of a fit that takes all rows as independent.
    pub(super) unclustered: Vec<Miss>,
}

impl Experiment {
    pub(super) fn run(&self, rng: &mut polyak_rates::Stream, compare: bool) -> Result<Run> {
        let rows = (self.draw)(rng, self.rows);
        let mut options = self.model.clone().replicas(REPLICAS).seed(rng.next_u64());
        if self.clustered {
            options = options.cluster("id");
        }
        let fitted = self.fit(&rows, &options.build()?)?;
        let intervals = self.misses(&fitted)?;
        let truth = self
            .score
            .map(|score| sandwich::std_errors(&rows, score, self.clustered));
        let truth = truth.transpose()?.unwrap_or_default();
        let ratios = intervals.iter().zip(truth);
        Ok(Run {
            calibration: ratios.map(|(ours, truth)| ours.std_error / truth).collect(),
            intervals,
            comparison: compare.then(|| self.compare(&rows, &fitted)).transpose()?,
        })
    }

    fn fit(&self, rows: &[Row], options: &Options) -> Result<Fit> {
        Ok(match self.route {
            Route::Spooled => fit(source(rows), options)?,
            Route::Streamed => {
                let mut stream = Stream::new(options);
                stream.push(source(rows))?;
                stream.result()?
            }
            Route::Merged => {
                let fit_shard =
                    |s| Ok((format!("shard {s}"), fit(source(&shard(rows, s)), options)?));
                merge(&(0..SHARDS).map(fit_shard).collect::<Result<Vec<_>>>()?)?
            }
            Route::Partitioned => fit_sorted_partitions(rows, options)?,
        })
    }

    fn misses(&self, fitted: &Fit) -> Result<Vec<Miss>> {
        let kind = fitted.options().interval();
        let estimate = |expression: &&str| Ok(fitted.estimate(expression, LEVEL, kind)?);
        let terms = match self.expressions {
            [] => fitted.terms_at(LEVEL, kind)?,
            expressions => expressions.iter().map(estimate).collect::<Result<_>>()?,
        };
        let miss = |(term, &truth)| Miss::of(term, truth);
        terms.iter().zip(&self.truth).map(miss).collect()
    }

    fn compare(&self, rows: &[Row], fitted: &Fit) -> Result<Comparison> {
        let sandwich = self
            .model
            .clone()
            .interval(IntervalKind::Sandwich)
            .build()?;
        let exact = fit(source(rows), &sandwich)?;
        let start = match self.route {
            Route::Spooled | Route::Partitioned => rows[..SPOOLED_PILOT.min(rows.len())].to_vec(),
            Route::Streamed => rows[..Stream::PILOT_ROWS].to_vec(),
            // The last shard has every level.
            Route::Merged => shard(rows, SHARDS - 1),
        };
        Ok(Comparison {
            gap: match fitted.convergence() {
                Some(convergence) if convergence.passes > 0 => convergence.gap_before_closing,
                _ => gap(fitted, &exact),
            },
            starting_gap: gap(&fit(source(&start), &sandwich)?, &exact),
            unclustered: self.misses(&exact)?,
        })
    }
}

fn fit_sorted_partitions(rows: &[Row], options: &Options) -> Result<Fit> {
    let mut sorted = rows.to_vec();
    sorted.sort_by(|left, right| left.y.total_cmp(&right.y));
    let mut driver = Driver::new(options, SHARDS)?;
    loop {
        let task = driver.task()?;
        let summarise = |(index, part)| Ok(partition::run(&task, index, source(part))?);
        let parts = sorted.chunks(rows.len().div_ceil(SHARDS)).enumerate();
        if let Some(fitted) = driver.advance(&parts.map(summarise).collect::<Result<Vec<_>>>()?)? {
            return Ok(fitted);
        }
    }
}

fn shard(rows: &[Row], index: usize) -> Vec<Row> {
    rows[index..].iter().step_by(SHARDS).copied().collect()
}

fn gap(fitted: &Fit, exact: &Fit) -> f64 {
    let distance = |(ours, exact): (Term, Term)| {
        Some((ours.estimate? - exact.estimate?).abs() / exact.std_error?)
    };
    let terms = fitted.terms().into_iter().zip(exact.terms());
    terms.filter_map(distance).fold(0.0, f64::max)
}
