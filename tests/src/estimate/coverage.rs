//! The coverage of fits that tune themselves, against plain SGD on the same models.

use polyak_engine::{Interval, IntervalKind, Settings, Sgd};
use polyak_estimate::{Estimator, Samples, Solution, Stream, StreamSettings};
use polyak_rates::{Band, Estimate};
use polyak_report::Table;
use polyak_schedule::{Averaging, Polynomial};
use rand::Rng;

use super::models::{DECAY, INSTRUMENTED, MULTINOMIAL, Model, QUANTILE, Row, WEIBULL};
use crate::{Check, Claim, Context, Outcome, Result};

const LEVEL: f64 = 0.95;
/// The normal quantile of that level.
const Z: f64 = 1.959_963_984_540_054;
const REPLICAS: usize = 30;

#[derive(Clone, Copy, PartialEq)]
enum Reading {
    Rows,
    Stream,
}

pub(super) fn claims() -> Vec<Claim> {
    let models = [&MULTINOMIAL, &DECAY, &WEIBULL, &QUANTILE];
    let rows = models.map(|model| claim(model, Reading::Rows, 1000));
    let streams = models.map(|model| claim(model, Reading::Stream, 4000));
    let series = claim(&INSTRUMENTED, Reading::Stream, 10_000);
    rows.into_iter().chain(streams).chain([series]).collect()
}

fn claim(model: &'static Model, reading: Reading, count: usize) -> Claim {
    let (folder, source) = match reading {
        Reading::Rows => ("rows", format!("{count} rows that can be read again")),
        Reading::Stream => (
            "stream",
            format!("a stream of {count} samples, with {REPLICAS} replicas"),
        ),
    };
    let claim = Claim::new(
        format!("estimate/{folder}/{}", model.name),
        format!(
            "{}. On {source}, and with nothing tuned, the 95% intervals cover, are no longer than \
             the estimates' scatter asks, and seldom come with a warning. Plain SGD does not cover \
             at any of twelve step sizes. An interval over three times too long counts as a miss.",
            model.about
        ),
        move |cx| coverage(cx, model, reading, count),
    );
    match (model.name == WEIBULL.name, reading) {
        (true, Reading::Stream) => claim.main_result(
            "Nothing to tune",
            "A stream finds its own steps for a censored likelihood on raw columns, and covers \
             where plain SGD does not.",
        ),
        (true, Reading::Rows) => claim,
        (false, _) => claim.slow(),
    }
}

fn fit(model: &Model, reading: Reading, rows: Vec<Row>, seed: u64) -> Result<Solution> {
    if reading == Reading::Rows {
        // The intervals do not depend on the replicas.
        let estimator = Estimator::new().replicas(2).seed(seed);
        return Ok(estimator.fit(&Samples::new(model.oracle(), &rows), model.start)?);
    }
    let mut settings = StreamSettings::new().replicas(REPLICAS).seed(seed);
    if model.dependent {
        settings = settings.dependent();
    }
    let mut stream = Stream::new(model.oracle(), model.start, settings)?;
    rows.into_iter().try_for_each(|row| stream.push(row))?;
    Ok(stream.solution()?)
}

/// Replicas that fly apart cover anything, so an interval over thrice the `ideal` length is a miss.
fn share_covered(model: &Model, intervals: &[Interval], ideal: &[f64]) -> f64 {
    let covers = |&j: &usize| {
        intervals[j].contains(model.truth[j]) && intervals[j].width() <= 3.0 * ideal[j]
    };
    (0..ideal.len()).filter(covers).count() as f64 / ideal.len() as f64
}

/// Its best coverage over c₀ = 1, 0.1, …, 10⁻¹¹. A run that diverges covers nothing.
fn plain_sgd(cx: &Context, model: &Model, count: usize, ideal: &[f64]) -> Result<Estimate> {
    let mut best = Estimate::exact(f64::NEG_INFINITY);
    for power in 0..12 {
        let settings = Settings::new(Polynomial::new(0.1_f64.powi(power), 50.0, 0.6)?)
            .averaging(Averaging::burn_in(count as u64 / 10))
            .replicas(REPLICAS)
            .start(model.start);
        let shares = cx.replications("plain", 20).try_run(|rng| {
            let mut sgd = Sgd::new(model.oracle(), settings.clone().seed(rng.next_u64()))?;
            let rows = (model.draw)(model.truth, count, rng);
            if rows.iter().any(|row| sgd.push(row).is_err()) {
                return Result::Ok(0.0);
            }
            let intervals = sgd.bootstrap().intervals(LEVEL, IntervalKind::Normal)?;
            Ok(share_covered(model, &intervals, ideal))
        })?;
        best = std::cmp::max_by(best, Estimate::mean(&shares), |a, b| {
            a.value().total_cmp(&b.value())
        });
    }
    Ok(best)
}

struct Trial {
    estimate: Vec<f64>,
    intervals: Vec<Interval>,
    warned: bool,
}

fn coverage(cx: &Context, model: &Model, reading: Reading, count: usize) -> Result<Outcome> {
    let runs = match reading {
        Reading::Rows => cx.pick(300, 800, 8000),
        Reading::Stream => cx.pick(150, 400, 4000),
    };
    let trials = cx.replications("tuned", runs).try_run(|rng| {
        let rows = (model.draw)(model.truth, count, rng);
        let solution = fit(model, reading, rows, rng.next_u64())?;
        let intervals = solution
            .intervals(LEVEL)?
            .into_iter()
            .collect::<Option<_>>();
        Result::Ok(Trial {
            estimate: solution.estimate().to_vec(),
            intervals: intervals.ok_or("an interval was withheld")?,
            warned: !solution.warnings().is_empty(),
        })
    })?;
    let each = |measure: &dyn Fn(&Trial) -> f64| Vec::from_iter(trials.iter().map(measure));
    let share = |holds: &dyn Fn(&Trial) -> bool| {
        Estimate::proportion(
            trials.iter().filter(|it| holds(it)).count() as u64,
            runs as u64,
        )
    };

    let mut table = Table::new(["Coordinate", "Truth", "Coverage", "Length over the ideal"]);
    let (mut lengths, mut ideal) = (Vec::new(), Vec::new());
    for (j, &truth) in model.truth.iter().enumerate() {
        let scatter = Estimate::rms(&each(&|it| it.estimate[j] - truth));
        let length =
            Estimate::mean(&each(&|it| it.intervals[j].width())).over(scatter.scaled(2.0 * Z));
        let covers = share(&|it| it.intervals[j].contains(truth));
        let shown = [covers, length].map(|it| format!("{:.3}", it.value()));
        table.push([j.to_string(), truth.to_string()].into_iter().chain(shown));
        lengths.push(length);
        ideal.push(2.0 * Z * scatter.value());
    }

    let covers = Estimate::mean(&each(&|it| share_covered(model, &it.intervals, &ideal)));
    let covers = Check::new(
        "coverage, over all coordinates",
        covers,
        Band::equal(LEVEL).tolerance(0.015),
    )
    .control(
        "plain SGD at its best step",
        plain_sgd(cx, model, count, &ideal)?,
    );
    // Student's t for the replicas, and for the blocks, accounts for up to 1.09.
    let short = Band::at_most(1.15).resolution(0.35);
    Ok(Outcome::from(covers)
        .check(Check::new(
            "coordinate 1's length over the ideal",
            lengths[1],
            short,
        ))
        .check(Check::new(
            "runs that warn",
            share(&|it| it.warned),
            Band::at_most(0.03).resolution(0.1),
        ))
        .table(table))
}
