//! One term of many small fits, and the checks of its interval.

use polyak_rates::rand::Rng;
use polyak_rates::{Band, Estimate, Stream};
use polyak_regress::{Fit, OptionsBuilder, Term, fit};

use crate::regress::sample::{Row, source};
use crate::{Check, Context, Result};

/// The 0.975 quantile of the normal law.
pub(super) const Z: f64 = 1.96;
pub(super) const REPLICAS: usize = 200;
pub(super) const UNCORRECTED: &str = "1.96 standard errors, and no warning";

/// An interval, measured from the truth. One that was withheld is infinite.
#[derive(Debug, Clone, Copy)]
pub(super) struct Trial {
    pub(super) error: f64,
    pub(super) half_width: f64,
    pub(super) std_error: f64,
    pub(super) warned: bool,
}

pub(super) fn fitted(rng: &mut Stream, rows: &[Row], model: &OptionsBuilder) -> Result<Fit> {
    Ok(fit(
        source(rows),
        &model
            .clone()
            .replicas(REPLICAS)
            .seed(rng.next_u64())
            .build()?,
    )?)
}

pub(super) fn term(fit: &Fit, name: &str) -> Result<Term> {
    let term = fit.terms().into_iter().find(|term| term.name == name);
    Ok(term.ok_or_else(|| format!("the fit has no term {name}"))?)
}

impl Trial {
    pub(super) fn of(fit: &Fit, name: &str, truth: f64) -> Result<Self> {
        let term = term(fit, name)?;
        let ends = term.lower.zip(term.upper);
        Ok(Self {
            error: term.estimate.map_or(0.0, |estimate| estimate - truth),
            half_width: ends.map_or(f64::INFINITY, |(lower, upper)| 0.5 * (upper - lower)),
            std_error: term.std_error.unwrap_or(f64::INFINITY),
            warned: !fit.warnings().is_empty(),
        })
    }

    pub(super) fn covers(&self) -> bool {
        self.error.abs() <= self.half_width
    }

    pub(super) fn covers_uncorrected(&self) -> bool {
        self.error.abs() <= Z * self.std_error
    }
}

/// Fits `runs` tables, or four times as many at the full effort, and judges one term of each.
pub(super) fn trials(
    cx: &Context,
    label: &str,
    runs: usize,
    model: &OptionsBuilder,
    (name, truth): (&str, f64),
    draw: impl Fn(&mut Stream) -> Vec<Row> + Sync,
) -> Result<Vec<Trial>> {
    cx.replications(label, cx.pick(runs, runs, 4 * runs))
        .try_run(|rng| {
            let rows = draw(rng);
            Trial::of(&fitted(rng, &rows, model)?, name, truth)
        })
}

pub(super) fn share<T>(runs: &[T], holds: impl Fn(&T) -> bool) -> Estimate {
    Estimate::proportion(
        runs.iter().filter(|it| holds(it)).count() as u64,
        runs.len() as u64,
    )
}

pub(super) fn coverage(label: &str, trials: &[Trial]) -> Check {
    Check::new(
        format!("{label}: coverage"),
        share(trials, Trial::covers),
        Band::at_least(0.93),
    )
}

pub(super) fn covers_or_warns(label: &str, trials: &[Trial]) -> Check {
    let honest = share(trials, |it| it.covers() || it.warned);
    Check::new(
        format!("{label}: covers or warns"),
        honest,
        Band::at_least(0.93),
    )
    .control(UNCORRECTED, share(trials, Trial::covers_uncorrected))
}

/// The control warns wherever the error is large, as no real warning could.
pub(super) fn quiet(label: &str, trials: &[Trial]) -> Check {
    Check::new(
        format!("{label}: warns"),
        share(trials, |it| it.warned),
        Band::at_most(0.05),
    )
    .control(
        "a warning past one standard error",
        share(trials, |it| it.error.abs() > it.std_error),
    )
}

/// The mean half-width over the one that the errors call for.
pub(super) fn length(label: &str, trials: &[Trial], longest: f64) -> Check {
    let batches: Vec<&[Trial]> = trials.chunks(trials.len().div_ceil(50)).collect();
    let length = Estimate::jackknife(&batches, |batches| {
        let shown = || {
            batches
                .iter()
                .flat_map(|it| it.iter())
                .filter(|it| it.half_width.is_finite())
        };
        let squares: f64 = shown().map(|it| it.error * it.error).sum();
        shown().map(|it| it.half_width).sum::<f64>()
            / (Z * (squares * shown().count() as f64).sqrt())
    });
    Check::new(format!("{label}: length"), length, Band::at_most(longest))
        .control("twice as long", length.scaled(2.0))
}

/// A row with only an outcome and the first column.
pub(super) fn row(x: f64, y: f64) -> Row {
    Row::new([x, 0.0, 0.0, 0.0, 0.0], y)
}
