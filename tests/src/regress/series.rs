//! Rows in time order, and the interval that survives peeking.

use polyak_rates::rand::Rng;
use polyak_rates::{Band, Estimate};
use polyak_regress::{Fit, IntervalKind, Options, OptionsBuilder, Stream, fit};

use super::sample::{Row, normal, source};
use crate::{Check, Claim, Context, Outcome, Result};

const SLOPE: f64 = 0.5;

pub(super) fn claims() -> Vec<Claim> {
    let claims = [
        Claim::new(
            "dependent/regression/coverage",
            "With `dependent`, a slope's 95% interval covers, quietly, on 15 000 rows whose column \
             and noise are AR(1) with ρ = 0.9, spooled or streamed. At ρ = 0.998 it warns.",
            coverage,
        ),
        Claim::new(
            "dependent/regression/newey-west",
            "On 200 000 such rows, its standard error is Newey and West's with 400 lags.",
            newey_west,
        ),
        Claim::new(
            "regress/intervals/anytime",
            "A stream's anytime interval holds the truth at all of 40 looks, from 100 rows to 20 000.",
            anytime,
        ),
    ];
    claims.map(Claim::slow).into()
}

fn series(rng: &mut polyak_rates::Stream, rows: usize, rho: f64) -> Vec<Row> {
    let mut state = [normal(rng), normal(rng)];
    let row = |_| {
        state = state.map(|it| rho * it + (1.0 - rho * rho).sqrt() * normal(rng));
        Row::new([state[0], 0.0, 0.0, 0.0, 0.0], SLOPE * state[0] + state[1])
    };
    (0..rows).map(row).collect()
}

fn model(rng: &mut polyak_rates::Stream) -> OptionsBuilder {
    Options::builder("y ~ x1")
        .replicas(200)
        .seed(rng.next_u64())
}

fn covers(fit: &Fit, kind: IntervalKind) -> Result<bool> {
    let slope = &fit.terms_at(0.95, kind)?[1];
    Ok(slope.lower <= Some(SLOPE) && Some(SLOPE) <= slope.upper)
}

fn share<const N: usize>(runs: &[[bool; N]], k: usize) -> Estimate {
    Estimate::proportion(
        runs.iter().filter(|it| it[k]).count() as u64,
        runs.len() as u64,
    )
}

fn coverage(cx: &Context) -> Result<Outcome> {
    let run = |rng: &mut polyak_rates::Stream, rho, streamed| -> Result<[bool; 3]> {
        let (rows, options) = (
            series(rng, 15_000, rho),
            model(rng).dependent(true).build()?,
        );
        let fitted = match streamed {
            true => {
                let mut stream = Stream::new(&options);
                stream.push(source(&rows))?;
                stream.result()?
            }
            false => fit(source(&rows), &options)?,
        };
        let independent = fit(
            source(&rows),
            &model(rng).interval(IntervalKind::Sandwich).build()?,
        )?;
        let warned = !fitted.warnings().is_empty();
        Ok([
            covers(&fitted, IntervalKind::Normal)?,
            covers(&independent, IntervalKind::Sandwich)?,
            warned,
        ])
    };
    let runs = |label, count, rho, streamed| {
        cx.replications(label, cx.pick(count, count, 5 * count))
            .try_run(|rng| run(rng, rho, streamed))
    };
    let persistent = runs("persistent", 60, 0.998, false)?;
    let mut outcome = Vec::new();
    for (label, streamed) in [("spooled", false), ("streamed", true)] {
        let runs = runs(label, 400, 0.9, streamed)?;
        outcome.extend([
            Check::new(
                format!("{label}: coverage"),
                share(&runs, 0),
                Band::between(0.93, 0.97),
            )
            .control("independent rows", share(&runs, 1)),
            Check::new(
                format!("{label}: warns"),
                share(&runs, 2),
                Band::at_most(0.03),
            )
            .control("ρ = 0.998", share(&persistent, 2)),
        ]);
        if streamed {
            let warns = Check::new(
                "ρ = 0.998: warns",
                share(&persistent, 2),
                Band::at_least(0.9),
            );
            outcome.push(warns.control("ρ = 0.9", share(&runs, 2)));
        }
    }
    Ok(outcome.into_iter().collect())
}

/// The slope's standard error with Bartlett's weights, from the sums of a moving window of scores.
fn bartlett(rows: &[Row], lags: usize) -> f64 {
    let mean = |read: fn(&Row) -> f64| rows.iter().map(read).sum::<f64>() / rows.len() as f64;
    let (x, y) = (mean(|it| it.x[0]), mean(|it| it.y));
    let squares: f64 = rows.iter().map(|it| (it.x[0] - x).powi(2)).sum();
    let slope = rows.iter().map(|it| (it.x[0] - x) * it.y).sum::<f64>() / squares;
    let score = |i: usize| {
        rows.get(i)
            .map_or(0.0, |it| (it.x[0] - x) * (it.y - y - slope * (it.x[0] - x)))
    };
    let (mut window, mut total) = (0.0, 0.0);
    for i in 0..rows.len() + lags {
        window += score(i) - i.checked_sub(lags + 1).map_or(0.0, score);
        total += window * window;
    }
    (total / (lags + 1) as f64).sqrt() / squares
}

fn newey_west(cx: &Context) -> Result<Outcome> {
    let ratios = cx
        .replications("series", cx.pick(32, 32, 200))
        .try_run(|rng| -> Result<_> {
            let rows = series(rng, 200_000, 0.9);
            let ours =
                fit(source(&rows), &model(rng).dependent(true).build()?)?.terms()[1].std_error;
            let reference = bartlett(&rows, 400);
            Ok([
                ours.unwrap_or(f64::NAN) / reference,
                bartlett(&rows, 0) / reference,
            ])
        })?;
    let mean = |k: usize| Estimate::mean(&ratios.iter().map(|it| it[k]).collect::<Vec<_>>());
    let check = Check::new(
        "standard error over Newey and West's",
        mean(0),
        Band::between(0.97, 1.03),
    );
    Ok(check.control("independent rows", mean(1)).into())
}

fn anytime(cx: &Context) -> Result<Outcome> {
    let runs = cx
        .replications("streams", cx.pick(100, 100, 1000))
        .try_run(|rng| -> Result<_> {
            let (rows, mut stream) = (series(rng, 20_000, 0.0), Stream::new(&model(rng).build()?));
            let (mut held, mut done) = ([true; 2], 0);
            for look in 0..40 {
                let until = (100.0 * 200_f64.powf(f64::from(look) / 39.0)).round() as usize;
                stream.push(source(&rows[std::mem::replace(&mut done, until)..until]))?;
                let fitted = stream.result()?;
                held = [
                    held[0] && covers(&fitted, IntervalKind::Anytime)?,
                    held[1] && covers(&fitted, IntervalKind::Normal)?,
                ];
            }
            Ok(held)
        })?;
    let check = Check::new(
        "covers at every look",
        share(&runs, 0),
        Band::at_least(0.95),
    );
    Ok(check.control("the normal interval", share(&runs, 1)).into())
}
