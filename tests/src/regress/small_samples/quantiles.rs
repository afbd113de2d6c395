//! Quantiles in thin tails, under unequal spreads, and of heaped or discrete outcomes.

use std::collections::BTreeMap;

use polyak_rates::Stream;
use polyak_rates::rand::RngExt;
use polyak_regress::{Family, Options, OptionsBuilder};

use super::trial::{
    Trial, coverage, covers_or_warns, fitted, length, quiet, row, share, term, trials,
};
use crate::regress::sample::{Row, exponential, normal};
use crate::{Check, Claim, Context, Outcome, Result};

pub(super) fn claims() -> Vec<Claim> {
    vec![
        Claim::new(
            "regress/quantile/thin-tail",
            "With 3 to 15 rows beyond a quantile of logistic noise, whose spread grows with a \
             lognormal column, the slope's interval covers or the fit warns.",
            thin_tail,
        ),
        Claim::new(
            "regress/quantile/unequal-spread",
            "The lower quartile's interval covers, quietly, when a fifth of 1500 rows have 30 times \
             the spread of the others.",
            unequal_spread,
        ),
        Claim::new(
            "regress/quantile/discrete",
            "For the median of scores from 0 to 60, the difference between two groups is covered, \
             or the fit warns.",
            discrete,
        ),
        Claim::new(
            "regress/quantile/heaped",
            "On 20 001 journeys timed to five minutes, the estimate is the exact optimum, which a \
             search along the slope finds too, and the fit does not call itself unconverged.",
            heaped,
        ),
    ]
}

fn model(formula: &str, tau: f64) -> OptionsBuilder {
    Options::builder(formula).family(Family::Quantile).tau(tau)
}

/// Logistic noise whose quantile `tau` is zero.
fn noise(rng: &mut Stream, tau: f64) -> f64 {
    (exponential(rng) / exponential(rng)).ln() - (tau / (1.0 - tau)).ln()
}

fn thin_tail(cx: &Context) -> Result<Outcome> {
    let check = |(tau, rows): (f64, usize)| {
        let draw = |rng: &mut Stream| {
            let x = (0.5 * normal(rng)).exp();
            row(x, x + x * noise(rng, tau))
        };
        let label = format!("τ = {tau} on {rows} rows");
        let table = |rng: &mut Stream| (0..rows).map(|_| draw(rng)).collect();
        Ok(covers_or_warns(
            &label,
            &trials(cx, &label, 1000, &model("y ~ x1", tau), ("x1", 1.0), table)?,
        ))
    };
    [(0.98, 150), (0.04, 200), (0.95, 300)]
        .into_iter()
        .map(check)
        .collect()
}

fn unequal_spread(cx: &Context) -> Result<Outcome> {
    let draw = |rng: &mut Stream| {
        let of_row = |i| match i % 5 {
            0 => row(1.0, 30.0 * noise(rng, 0.25)),
            _ => row(0.0, noise(rng, 0.25)),
        };
        (0..1500).map(of_row).collect()
    };
    let trials = trials(cx, "tables", 600, &model("y ~ x1", 0.25), ("x1", 0.0), draw)?;
    // The sandwich of a fit that gave every row the narrow rows' density.
    let pooled = (1.0_f64 / 300.0 + 1.0 / 1200.0).sqrt() / (0.25_f64 * 0.75).sqrt();
    let one_density = share(&trials, |it| it.error.abs() <= 1.96 * pooled);
    let label = "the wide group";
    let covered = coverage(label, &trials).control("one density for all rows", one_density);
    Ok(
        [covered, length(label, &trials, 1.25), quiet(label, &trials)]
            .into_iter()
            .collect(),
    )
}

fn discrete(cx: &Context) -> Result<Outcome> {
    let draw = |rng: &mut Stream| {
        let of_row = |i| {
            let (group, chance) = if i % 2 == 0 { (0.0, 0.34) } else { (1.0, 0.41) };
            let score = (0..60).filter(|_| rng.random_bool(chance)).count();
            Row::new([group, normal(rng), 0.0, 0.0, 0.0], score as f64)
        };
        (0..400).map(of_row).collect()
    };
    // The binomial laws' medians are 20 and 25.
    let trials: Vec<Trial> = trials(
        cx,
        "tables",
        1000,
        &model("y ~ x1 + x2", 0.5),
        ("x1", 5.0),
        draw,
    )?;
    Ok(covers_or_warns("the difference", &trials).into())
}

fn heaped(cx: &Context) -> Result<Outcome> {
    const TAU: f64 = 0.7;
    let runs = cx
        .replications("tables", cx.pick(30, 30, 200))
        .try_run(|rng| -> Result<_> {
            let journey = |_| {
                let miles = f64::from(rng.random_range(1..=12));
                row(
                    miles,
                    5.0 * ((6.0 + 2.3 * miles) * (0.35 * normal(rng)).exp() / 5.0).round(),
                )
            };
            let rows: Vec<Row> = (0..20_001).map(journey).collect();
            let fit = fitted(rng, &rows, &model("y ~ x1", TAU))?;
            let slope = term(&fit, "x1")?;
            let (estimate, error) = slope
                .estimate
                .zip(slope.std_error)
                .ok_or("the slope was withheld")?;
            let is_unconverged = fit
                .warnings()
                .iter()
                .any(|it| it.code.as_str() == "not-converged");
            let distance = |exact: f64| (estimate - exact).abs() / error;
            Ok((
                distance(exact_slope(&rows, TAU)),
                distance(exact_slope(&rows[..2000], TAU)),
                is_unconverged,
            ))
        })?;
    let exact = Check::never(
        "tables over 0.01 standard errors from the optimum",
        share(&runs, |it| it.0 > 0.01),
    )
    .control("the optimum of 2000 rows", share(&runs, |it| it.1 > 0.01));
    let converged = Check::holds("no fit is called unconverged", runs.iter().all(|it| !it.2));
    let largest = runs.iter().map(|it| it.0).fold(0.0, f64::max);
    let note = format!("The largest distance is {largest:.0e} standard errors.");
    Ok(Outcome::from(exact).check(converged).note(note))
}

/// For a given slope the best intercept is a quantile, and the loss there is convex in the slope.
fn exact_slope(rows: &[Row], tau: f64) -> f64 {
    let mut counts = BTreeMap::new();
    rows.iter()
        .for_each(|it| *counts.entry((it.x[0] as i32, it.y as i32)).or_insert(0.0) += 1.0);
    let loss = |slope: f64| {
        let residual =
            |(&(x, y), &count): (&(i32, i32), &f64)| (f64::from(y) - slope * f64::from(x), count);
        let mut residuals: Vec<(f64, f64)> = counts.iter().map(residual).collect();
        residuals.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut left = tau * rows.len() as f64;
        let reached = residuals.iter().find(|(_, count)| {
            left -= count;
            left <= 0.0
        });
        let intercept = reached.map_or(0.0, |it| it.0);
        let parts = residuals
            .iter()
            .map(|(r, count)| count * (r - intercept) * (tau - f64::from(*r < intercept)));
        parts.sum::<f64>()
    };
    let (mut low, mut high) = (0.0, 10.0);
    for _ in 0..60 {
        let third = (high - low) / 3.0;
        match loss(low + third) < loss(high - third) {
            true => high -= third,
            false => low += third,
        }
    }
    low
}
