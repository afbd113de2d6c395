//! (34) to (36) and (64), on the bowl that makes each of them an equality.

use std::ops::ControlFlow;

use polyak_rates::{Band, Estimate};
use polyak_saddle::NoiseBound;
use polyak_saddle::landscape::{Bowl, Landscape};
use rand::Rng;

use super::runs::{guarantees, sgd};
use crate::{Check, Claim, Context, Outcome, Result};

const STEP: f64 = 0.1;
const RELATIVE: f64 = 2.0;
const ROUNDING: f64 = 1e-12;

pub(super) fn claims() -> Vec<Claim> {
    vec![
        Claim::new(
            "saddle/eq-34",
            "On J = w²/2 with the noise ±2w, one step multiplies E w² by less than 1 below the \
             limit 2/(δ(1 + β²)), by exactly 1 at it, and by more above it.",
            step_limit,
        ),
        Claim::new(
            "saddle/eq-35",
            "One step from G lowers the expected risk by at least μ²c₂/π. On J = w²/2 with the \
             noise ±√(4w² + 1) and μ = π = 0.1, that is exact on the edge of G.",
            descent_in_g,
        ),
        Claim::new(
            "saddle/eq-36",
            "One step from M raises the expected risk by at most μ²c₂. On J = w²/2 with the noise \
             ±√(4w² + 1) and μ = 0.1, that is exact at the minimum.",
            ascent_in_m,
        ),
        Claim::new(
            "saddle/eq-64",
            "Descent and ascent balance at ‖∇J‖² = μc₂/c₁. On J = w²/2 with the noise ±1 and \
             μ = 0.01, that is the stationary mean of ‖∇J‖².",
            balance,
        ),
    ]
}

/// The exact expected change of the risk in one step of the engine: the noise has two values.
fn change(variance: f64, step: f64, w: f64) -> Result<f64> {
    let bowl = Bowl::new(NoiseBound::new(RELATIVE, variance)?);
    let after = |upward: bool| {
        let mut sgd = sgd(bowl, step, &[w], 0)?;
        sgd.push(&upward)?;
        Result::Ok(bowl.risk(sgd.iterate()))
    };
    Ok(after(true)?.midpoint(after(false)?) - bowl.risk(&[w]))
}

fn step_limit(_: &Context) -> Result<Outcome> {
    let limit = guarantees(STEP, RELATIVE, 1.0)?.step_limit();
    let factor = |step: f64| Result::Ok(1.0 + 2.0 * change(0.0, step, 1.0)?);
    let check = |(share, expected): (f64, f64)| {
        let band = Band::equal(expected).tolerance(ROUNDING);
        let check = Check::new(
            format!("factor at {share} × the limit"),
            factor(share * limit)?,
            band,
        );
        Ok(check.control("the limit 2/δ, which ignores β", factor(share * 2.0)?))
    };
    // 1 − 2μ + 5μ², at μ = 0.4, 0.36 and 0.44.
    [(1.0, 1.0), (0.9, 0.928), (1.1, 1.088)]
        .into_iter()
        .map(check)
        .collect()
}

fn descent_in_g(_: &Context) -> Result<Outcome> {
    let promised = guarantees(STEP, RELATIVE, 1.0)?;
    let at = |gradient_squared: f64| change(1.0, STEP, gradient_squared.sqrt());
    let edge = promised.gradient_threshold();
    let band = Band::equal(-promised.least_descent()).tolerance(ROUNDING);
    let without_relative = guarantees(STEP, 0.0, 1.0)?.gradient_threshold();
    let on_edge = Check::new("change of the risk on the edge of G", at(edge)?, band)
        .control("the threshold with β = 0", at(without_relative)?);
    let inside = Check::new(
        "change well inside G",
        at(4.0 * edge)?,
        Band::at_most(-promised.least_descent()),
    )
    .control("a point outside G", at(edge / 2.0)?);
    Ok(Outcome::from(on_edge).check(inside))
}

fn ascent_in_m(_: &Context) -> Result<Outcome> {
    let promised = guarantees(STEP, RELATIVE, 1.0)?;
    let ratio = change(1.0, STEP, 0.0)? / promised.greatest_ascent();
    let halved = guarantees(STEP, RELATIVE, 0.5)?.greatest_ascent();
    let at_minimum = Check::new(
        "ascent at the minimum over μ²c₂",
        ratio,
        Band::equal(1.0).tolerance(ROUNDING),
    )
    .control("c₂ halved", change(1.0, STEP, 0.0)? / halved);
    let mut sharp = true;
    for tenths in 0..10 {
        let squared = promised.gradient_threshold() * f64::from(tenths) / 10.0;
        sharp &=
            (change(1.0, STEP, squared.sqrt())? - promised.change_at(squared)).abs() < ROUNDING;
    }
    Ok(Outcome::from(at_minimum)
        .check(Check::holds("across M the change is the bound (64)", sharp)))
}

fn balance(cx: &Context) -> Result<Outcome> {
    const STEP: f64 = 0.01;
    const STEPS: u64 = 50_000;
    let bowl = Bowl::new(NoiseBound::new(0.0, 1.0)?);
    let means = cx
        .replications("runs", cx.pick(50, 200, 1000))
        .try_run(|rng| {
            let mut sgd = sgd(bowl, STEP, &[0.0], rng.next_u64())?;
            sgd.run(1000)?;
            let mut sum = 0.0;
            sgd.run_observed(STEPS, |sgd| {
                sum += sgd.iterate()[0].powi(2);
                ControlFlow::Continue(())
            })?;
            Result::Ok(sum / STEPS as f64)
        })?;
    let ratio = |variance: f64| {
        let promised = guarantees(STEP, 0.0, variance)?;
        Result::Ok(Estimate::mean(&means).scaled(promised.c1() / (STEP * promised.c2())))
    };
    let check = Check::new("E‖∇J‖² over μc₂/c₁", ratio(1.0)?, Band::equal(1.0));
    Ok(check.control("c₂ doubled", ratio(2.0)?).into())
}
