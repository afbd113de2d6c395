//! The intervals other than the default one, and their p-values.

use std::sync::Arc;

use polyak_rates::rand::Rng;
use polyak_rates::{Band, Estimate, Stream};
use polyak_regress::{Family, Fit, IntervalKind, Options, Term, fit};

use super::experiment::LEVEL;
use super::judge::SHRUNK;
use super::measures::mean_share;
use super::sample::{FORMULA, Row, event, independent, predictor, source};
use crate::{Check, Claim, Context, Outcome, Result};

/// Three slopes are 0, so that their p-values spread from 0 to 1.
const TRUTH: [f64; 6] = [0.2, 0.5, -0.4, 0.0, 0.0, 0.0];
/// Twice the pilot, so that half of a replica's spread comes from SGD.
const ROWS: usize = 4000;
/// With 199, the ends of a 95% interval are whole ranks.
const REPLICAS: usize = 199;
const KINDS: [IntervalKind; 3] = [
    IntervalKind::Normal,
    IntervalKind::Basic,
    IntervalKind::Percentile,
];
/// Allows for the replicas' own noise, and for terms of order 1/n.
const TOLERANCE: f64 = 0.004;

pub(super) fn claims() -> Vec<Claim> {
    let claim = |name: &str, statement: &str, experiment: fn(&[Run]) -> Outcome| {
        let statement = format!("{statement} Logistic regression, 4000 rows and 199 replicas.");
        let id = format!("regress/intervals/{name}");
        Claim::new(id, statement, move |cx| Ok(experiment(&runs(cx)?))).slow()
    };
    vec![
        claim(
            "kinds",
            "The normal, basic and percentile 95% intervals cover the truth. Each kind's p-value \
             is one minus the level at which its interval reaches 0.",
            kinds,
        ),
        claim(
            "prediction",
            "The 95% intervals of each kind for a new row's probability cover the true one.",
            prediction,
        ),
        claim(
            "simultaneous",
            "The simultaneous 95% intervals cover all six coefficients at once, and their p-values \
             match them.",
            simultaneous,
        ),
    ]
}

/// An estimate and its interval's ends, each less the truth.
#[derive(Clone, Copy)]
struct Interval([f64; 3]);

impl Interval {
    fn new(numbers: [Option<f64>; 3], truth: f64) -> Result<Self> {
        match numbers {
            [Some(estimate), Some(lower), Some(upper)] => {
                Ok(Self([estimate, lower, upper].map(|x| x - truth)))
            }
            _ => Err("an interval was withheld".into()),
        }
    }

    /// Whether it holds the truth once stretched about the estimate.
    fn covers(&self, factor: f64) -> bool {
        let [estimate, lower, upper] = self.0;
        let stretched = |end: f64| estimate + factor * (end - estimate);
        stretched(lower) <= 0.0 && 0.0 <= stretched(upper)
    }
}

/// One table of coefficients.
struct Coefficients {
    intervals: Vec<Interval>,
    /// Whether the p-values agree with the intervals at every level tried.
    consistent: bool,
}

impl Coefficients {
    fn read(table: impl Fn(f64) -> Result<Vec<Term>>) -> Result<Self> {
        // A p-value from ranks moves in steps of 2/(B + 1).
        let step = 2.0 / (REPLICAS + 1) as f64;
        let mut consistent = true;
        for level in [0.5, 0.8, LEVEL] {
            for term in table(level)? {
                let p_value = term.p_value.ok_or("a p-value was withheld")?;
                let holds_zero = interval(&term, 0.0)?.covers(1.0);
                let excess = p_value - (1.0 - level);
                consistent &= if holds_zero {
                    excess > -step
                } else {
                    excess < step
                };
            }
        }
        let terms = table(LEVEL)?;
        let intervals = terms
            .iter()
            .zip(TRUTH)
            .map(|(term, truth)| interval(term, truth));
        Ok(Self {
            intervals: intervals.collect::<Result<_>>()?,
            consistent,
        })
    }
}

fn interval(term: &Term, truth: f64) -> Result<Interval> {
    Interval::new([term.estimate, term.lower, term.upper], truth)
}

/// What is kept of one fit. The lists have an entry for each of `KINDS`.
struct Run {
    pointwise: Vec<Coefficients>,
    predictions: Vec<Vec<Interval>>,
    simultaneous: Coefficients,
}

fn runs(cx: &Context) -> Result<Arc<Vec<Run>>> {
    cx.shared("regress/intervals", |cx| {
        let count = cx.pick(2400, 2400, 9600);
        cx.replications("tables", count).try_run(run)
    })
}

fn run(rng: &mut Stream) -> Result<Run> {
    let rows = independent(rng, ROWS, &TRUTH, |rng, _, z| event(rng, z));
    let options = Options::builder(FORMULA).family(Family::Logistic);
    let options = options.replicas(REPLICAS).seed(rng.next_u64()).build()?;
    let fitted = fit(source(&rows), &options)?;
    let pointwise = |kind| Coefficients::read(|level| Ok(fitted.terms_at(level, kind)?));
    let predictions = KINDS.map(|kind| predict(&fitted, kind));
    Ok(Run {
        pointwise: KINDS.map(pointwise).into_iter().collect::<Result<_>>()?,
        predictions: predictions.into_iter().collect::<Result<_>>()?,
        simultaneous: Coefficients::read(|level| Ok(fitted.simultaneous(level)?))?,
    })
}

/// The intervals of five new rows, each three deviations out along one column.
fn predict(fitted: &Fit, kind: IntervalKind) -> Result<Vec<Interval>> {
    let far_out = |i| Row::new(std::array::from_fn(|j| 3.0 * f64::from(i == j)), 0.0);
    let rows: [Row; 5] = std::array::from_fn(far_out);
    let mut predictions = Vec::new();
    for batch in fitted.predict(source(&rows), LEVEL, kind)? {
        predictions.extend(batch?);
    }
    let intervals = predictions.iter().zip(&rows).map(|(it, row)| {
        let truth = (1.0 + (-predictor(&TRUTH, &row.x)).exp()).recip();
        Interval::new([it.estimate, it.lower, it.upper], truth)
    });
    intervals.collect()
}

fn coverage<'a>(kind: IntervalKind, runs: impl Iterator<Item = &'a [Interval]>) -> Check {
    let runs: Vec<&[Interval]> = runs.collect();
    let share = |factor| mean_share(&runs, |interval| interval.covers(factor));
    let band = Band::equal(LEVEL).tolerance(TOLERANCE);
    Check::new(format!("coverage of {kind} intervals"), share(1.0), band)
        .control("10% too short", share(SHRUNK))
}

fn kinds(runs: &[Run]) -> Outcome {
    let checks = KINDS.into_iter().enumerate().flat_map(|(j, kind)| {
        let tables = || runs.iter().map(move |run| &run.pointwise[j]);
        let consistent = tables().all(|table| table.consistent);
        [
            coverage(kind, tables().map(|table| &table.intervals[..])),
            Check::holds(format!("{kind} p-values match the intervals"), consistent),
        ]
    });
    checks.collect()
}

fn prediction(runs: &[Run]) -> Outcome {
    let check =
        |(j, kind): (usize, _)| coverage(kind, runs.iter().map(|run| &run.predictions[j][..]));
    KINDS.into_iter().enumerate().map(check).collect()
}

fn simultaneous(runs: &[Run]) -> Outcome {
    let all_cover = |table: fn(&Run) -> &Coefficients, factor| {
        let covers = |run: &&Run| table(run).intervals.iter().all(|it| it.covers(factor));
        Estimate::proportion(runs.iter().filter(covers).count() as u64, runs.len() as u64)
    };
    // The level comes from the ten furthest replicas. Bonferroni's caps it on one side only, which
    // costs 0.006 of coverage with so few, and the noise of their standard errors costs 0.005.
    let band = Band::between(LEVEL - 0.011, LEVEL).tolerance(TOLERANCE);
    let covered = Check::new(
        "coverage of all six",
        all_cover(|run| &run.simultaneous, 1.0),
        band,
    )
    .control("15% too short", all_cover(|run| &run.simultaneous, 0.85))
    .control(
        "pointwise intervals",
        all_cover(|run| &run.pointwise[0], 1.0),
    );
    let consistent = runs.iter().all(|run| run.simultaneous.consistent);
    Outcome::from(covered).check(Check::holds("the p-values match the intervals", consistent))
}
