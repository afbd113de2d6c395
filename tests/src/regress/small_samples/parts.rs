//! Streams and merges, held against the exact fit of the same rows.

use polyak_rates::rand::{Rng, RngExt};
use polyak_rates::{Band, Estimate};
use polyak_regress::{
    Family, Fit, IntervalKind, Options, OptionsBuilder, Stream, WarningCode, fit, merge,
};

use super::trial::{REPLICAS, row, share};
use crate::regress::sample::{FORMULA, Row, count, event, independent, normal, source};
use crate::{Check, Claim, Context, Outcome, Result};

pub(super) fn claims() -> Vec<Claim> {
    vec![
        Claim::new(
            "regress/streamed/strong-predictor",
            "A logistic stream with a slope of 9 ends near the exact fit, knows how near, and is quiet.",
            strong_predictor,
        ),
        Claim::new(
            "regress/streamed/refit",
            "A stream that meets a wild count, or whose slope drifts, warns wherever it is a standard \
             error from the exact fit. One that drifts is quiet while it is within a quarter of one.",
            refit,
        ),
        Claim::new(
            "regress/merged/many-shards",
            "Sixty Poisson shards with about 90 events each merge to the exact fit, without their bias.",
            many_shards,
        ),
    ]
}

/// The largest distance from the exact fit's terms, in the standard errors of `fitted`.
fn gap(fitted: &Fit, exact: &Fit) -> f64 {
    let pairs = fitted.terms().into_iter().zip(exact.terms());
    let distances = pairs.filter_map(|(ours, exact)| {
        Some((ours.estimate? - exact.estimate?).abs() / ours.std_error?)
    });
    distances.fold(0.0, f64::max)
}

fn exact(rows: &[Row], model: &OptionsBuilder) -> Result<Fit> {
    Ok(fit(
        source(rows),
        &model.clone().interval(IntervalKind::Sandwich).build()?,
    )?)
}

struct Streamed {
    gap: f64,
    estimated_gap: f64,
    pilot_gap: f64,
    warned: bool,
    /// Of anything but its own gap.
    warned_otherwise: bool,
}

fn streamed(
    rng: &mut polyak_rates::Stream,
    rows: &[Row],
    model: &OptionsBuilder,
) -> Result<Streamed> {
    let mut stream = Stream::new(
        &model
            .clone()
            .replicas(REPLICAS)
            .seed(rng.next_u64())
            .build()?,
    );
    stream.push(source(rows))?;
    let (fitted, whole) = (stream.result()?, exact(rows, model)?);
    Ok(Streamed {
        gap: gap(&fitted, &whole),
        estimated_gap: fitted.gap().ok_or("the stream has no gap")?,
        pilot_gap: gap(&whole, &exact(&rows[..Stream::PILOT_ROWS], model)?),
        warned: !fitted.warnings().is_empty(),
        warned_otherwise: fitted
            .warnings()
            .iter()
            .any(|it| it.code != WarningCode::NotConverged),
    })
}

fn mean(runs: &[Streamed], read: fn(&Streamed) -> f64) -> Estimate {
    Estimate::mean(&runs.iter().map(read).collect::<Vec<_>>())
}

fn strong_predictor(cx: &Context) -> Result<Outcome> {
    let runs = cx
        .replications("tables", cx.pick(48, 48, 200))
        .try_run(|rng| {
            let of_row = |_| {
                let x = normal(rng);
                row(x, event(rng, 9.0 * x - 9.0))
            };
            let rows: Vec<Row> = (0..50_000).map(of_row).collect();
            streamed(
                rng,
                &rows,
                &Options::builder("y ~ x1").family(Family::Logistic),
            )
        })?;
    let near = Check::new("mean gap", mean(&runs, |it| it.gap), Band::at_most(0.25))
        .control("the pilot alone", mean(&runs, |it| it.pilot_gap));
    let known = Check::new(
        "mean error of the estimated gap",
        mean(&runs, |it| (it.gap - it.estimated_gap).abs()),
        Band::at_most(0.1),
    )
    .control(
        "the pilot's gap as the estimate",
        mean(&runs, |it| (it.gap - it.pilot_gap).abs()),
    );
    let quiet = Check::new("warns", share(&runs, |it| it.warned), Band::at_most(0.05)).control(
        "a warning on the pilot's gap",
        share(&runs, |it| it.pilot_gap > 0.5),
    );
    Ok([near, known, quiet].into_iter().collect())
}

fn refit(cx: &Context) -> Result<Outcome> {
    let runs = cx
        .replications("tables", cx.pick(96, 96, 400))
        .try_run(|rng| {
            let (is_wild, size) = (rng.random_bool(0.5), rng.random::<f64>());
            let of_row = |i: i32| {
                let (x, drift) = (
                    normal(rng),
                    if is_wild {
                        0.0
                    } else {
                        size.powi(3) * f64::from(i) / 30_000.0
                    },
                );
                row(x, count(rng, (0.5 + (0.4 + drift) * x).exp()))
            };
            let mut rows: Vec<Row> = (0..30_000).map(of_row).collect();
            rows[22_000].y += if is_wild {
                (1000.0 * 100_f64.powf(size)).round()
            } else {
                0.0
            };
            let model = Options::builder("y ~ x1").family(Family::Poisson);
            streamed(rng, &rows, &model).map(|run| (is_wild, run))
        })?;
    let among = |keep: fn(bool, f64) -> bool| {
        let kept = runs.iter().filter(|(is_wild, run)| keep(*is_wild, run.gap));
        kept.map(|(_, run)| run).collect::<Vec<_>>()
    };
    let (far, near) = (
        among(|_, gap| gap > 1.0),
        among(|is_wild, gap| !is_wild && gap < 0.25),
    );
    let warns = Check::new(
        "far streams that warn",
        share(&far, |it| it.warned),
        Band::at_least(0.98),
    )
    .control(
        "the tests of order and leverage alone",
        share(&far, |it| it.warned_otherwise),
    );
    let quiet = Check::new(
        "near, drifting streams that warn",
        share(&near, |it| it.warned),
        Band::at_most(0.05),
    )
    .control(
        "a warning on any move from the pilot",
        share(&near, |it| it.pilot_gap > 0.5),
    );
    Ok(Outcome::from(warns).check(quiet))
}

fn many_shards(cx: &Context) -> Result<Outcome> {
    const TRUTH: [f64; 6] = [-1.9, 0.4, -0.4, 0.3, 0.3, -0.2];
    let runs = cx
        .replications("tables", cx.pick(48, 48, 200))
        .try_run(|rng| -> Result<_> {
            let rows = independent(rng, 60 * 450, &TRUTH, |rng, _, z| count(rng, z.exp()));
            let model = Options::builder(FORMULA).family(Family::Poisson);
            let shards = rows
                .chunks(450)
                .enumerate()
                .map(|(s, rows)| Ok((s.to_string(), exact(rows, &model)?)));
            let shards = shards.collect::<Result<Vec<_>>>()?;
            let intercept = |fit: &Fit| fit.terms()[0].estimate.unwrap_or(f64::NAN);
            let whole = exact(&rows, &model)?;
            let averaged =
                shards.iter().map(|(_, fit)| intercept(fit)).sum::<f64>() / shards.len() as f64;
            let error = whole.terms()[0].std_error.unwrap_or(f64::NAN);
            Ok([intercept(&merge(&shards)?), averaged].map(|it| (it - intercept(&whole)) / error))
        })?;
    let bias = |k: usize| Estimate::mean(&runs.iter().map(|it| it[k]).collect::<Vec<_>>());
    let check = Check::new(
        "the intercept's mean distance, in standard errors",
        bias(0),
        Band::between(-0.25, 0.25),
    );
    Ok(check.control("the shards' plain average", bias(1)).into())
}
