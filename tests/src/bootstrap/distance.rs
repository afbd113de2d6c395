//! Distances to a Gaussian: Theorems 2 and 3, and the rate (39).
//!
//! An empirical convex distance has a noise floor that hides these signals. So each slope is
//! measured on the one interval that theory names as the worst, where the estimate is unbiased.

use polyak_rates::{Band, Curve, Estimate};
use polyak_theory::{Gaussian, kuiper, kuiper_to_gaussian, normal_cdf};

use super::ensemble::{Ensemble, World};
use super::prediction::{Rate, sigma_n};
use super::setting::{Grid, N, STACK, Setting, Steps, mean, plain, read_along};
use crate::{Check, Claim, Context, Outcome, Result};

pub(super) fn claims() -> Vec<Claim> {
    vec![
        Claim::new(
            "bootstrap/theorem-2/bias",
            "The C₅ term is sharp: √n(θ̄ₙ − θ*) stays a convex distance of order n^(1/2−γ) from its \
             Gaussian part W, namely 2Φ(|bₙ|/2σₙ) − 1 for the bias bₙ. Problem N, γ = 0.6.",
            |cx| distance_from_linear(cx, World::Real),
        ),
        Claim::new(
            "bootstrap/theorem-3",
            "Given the data, √n(θ̄ₙᵇ − θ̄ₙ) nears its Gaussian part Wᵇ as n^(1/2−γ) and no faster, \
             at the same distance as in the real world. Problem N, γ = 0.6.",
            |cx| distance_from_linear(cx, World::Bootstrap),
        ),
        Claim::new(
            "bootstrap/theorem-4/quarter-rate",
            "Equation (39): at γ = ¾ the bias and the gap between Σₙ and Σ∞ balance, and \
             √n(θ̄ₙ − θ*) nears N(0, Σ∞) as n^(−1/4). Problem N.",
            quarter_rate,
        )
        .slow(),
    ]
}

/// P(W + D ≤ bₙ/2) − P(W ≤ bₙ/2), from paired runs.
fn half_line_gap(ensemble: &Ensemble, biases: &[f64]) -> Result<Curve> {
    ensemble.mean_at(|path, j| {
        let below = |x: f64| f64::from(x <= biases[j] / 2.0);
        below(path.statistic) - below(path.linear)
    })
}

fn distance_from_linear(cx: &Context, world: World) -> Result<Outcome> {
    let (ensemble, unbiased) = (world.nonlinear(cx)?, world.unbiased(cx)?);
    let biases = ensemble.grid.map(|n| N.bias(n))?;
    let predicted = ensemble
        .grid
        .map(|n| N.distance_to(sigma_n(N.steps, n)?, n))?;
    let measured = half_line_gap(&ensemble, &biases)?;
    let exponent = 0.5 - N.steps.gamma;
    let rate = Rate {
        quantity: "the distance on the worst half-line",
        exponent,
        tolerance: 0.04,
    };

    let over_all_intervals = |ensemble: &Ensemble| -> Result<Estimate> {
        let (whole, linear) = (
            ensemble.at_end(|it| it.statistic),
            ensemble.at_end(|it| it.linear),
        );
        let on_half_line = half_line_gap(ensemble, &biases)?.last();
        // The supremum varies about as much as the distance on the set that attains it.
        let distance =
            on_half_line.shifted(kuiper(&whole, &linear)?.value() - on_half_line.value());
        Ok(distance.scaled(1.0 / predicted[predicted.len() - 1]))
    };
    let size = Check::new(
        "the distance over all intervals, over its prediction, at the largest n",
        over_all_intervals(&ensemble)?,
        Band::equal(1.0).tolerance(0.15),
    );
    Ok(
        Outcome::from(rate.check(&measured, ensemble.grid, &predicted)?)
            .check(size.control("ε = 0", over_all_intervals(&unbiased)?)),
    )
}

/// The interval on which N(0, 1) has more density than a wider N(bias, variance).
fn worst_interval(bias: f64, variance: f64) -> (f64, f64) {
    let reach = (variance * (bias * bias + (variance - 1.0) * variance.ln())).sqrt();
    (
        (-bias - reach) / (variance - 1.0),
        (-bias + reach) / (variance - 1.0),
    )
}

/// The distance to N(0, Σ∞) on the worst interval, and the values of √n(θ̄ₙ − θ*) at the last n.
fn distance_to_limit(
    cx: &Context,
    setting: Setting,
    grid: Grid,
    batches: usize,
) -> Result<(Curve, Vec<f64>)> {
    let (problem, schedule) = (
        setting.problem(STACK)?,
        setting.steps.schedule(grid.largest())?,
    );
    let intervals =
        grid.map(|n| Ok(worst_interval(setting.bias(n)?, sigma_n(setting.steps, n)?)))?;
    let mut runs = cx
        .replications(&format!("{setting:?}"), batches)
        .try_run(|rng| {
            read_along(grid, &problem, plain(&schedule, rng), |sgd| {
                let root = (sgd.steps() as f64 + 1.0).sqrt();
                sgd.average().iter().map(|x| root * x).collect::<Vec<_>>()
            })
        })?;
    let gap = |(values, &(low, high)): (&Vec<f64>, &(f64, f64))| {
        let inside = mean(values.iter().map(|x| f64::from((low..high).contains(x))));
        normal_cdf(high) - normal_cdf(low) - inside
    };
    let gaps: Vec<Vec<_>> = runs
        .iter()
        .map(|run| run.iter().zip(&intervals).map(gap).collect())
        .collect();
    let last = runs.iter_mut().filter_map(Vec::pop).flatten().collect();
    Ok((Curve::from_runs(&grid.points(), &gaps)?, last))
}

fn quarter_rate(cx: &Context) -> Result<Outcome> {
    let at = |gamma| Setting {
        steps: Steps::new(N.steps.c0, gamma),
        ..N
    };
    let grid = Grid::powers(9, cx.pick(14, 14, 17));
    let (measured, last) = distance_to_limit(cx, at(0.75), grid, cx.pick(768, 768, 2048))?;
    let (control, _) = distance_to_limit(cx, at(0.9), grid, 128)?;
    let predicted = grid.map(|n| at(0.75).distance_to(1.0, n))?;
    let rate = Rate {
        quantity: "the distance to N(0, Σ∞)",
        exponent: -0.25,
        tolerance: 0.01,
    };
    let supremum = kuiper_to_gaussian(&last, &Gaussian::scalar(0.0, 1.0)?)?;
    // The excess is at most the empirical law's own distance, which passes 2.4 floors once in 10⁶.
    let no_worse = supremum.value() - measured.last().value() < 2.4 * supremum.noise_floor();
    Ok(Outcome::from(
        rate.check(&measured, grid, &predicted)?
            .control_curve("γ = 0.9", &control),
    )
    .check(Check::holds(
        "no other interval is worse by more than noise",
        no_worse,
    )))
}
