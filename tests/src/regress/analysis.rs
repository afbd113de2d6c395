//! Marginal effects, and rows that stand for many.

use std::collections::BTreeMap;

use polyak_rates::Stream;
use polyak_rates::rand::RngExt;
use polyak_regress::{Family, IntervalKind, Options};

use super::contrast::{Contrast, claim, fitted, misses, of_models};
use super::experiment::{LEVEL, Miss};
use super::sample::{Row, count, event, normal};
use crate::{Claim, Result};

pub(super) fn claims() -> Vec<Claim> {
    vec![
        claim(
            "margins/logistic",
            "The intervals of a logistic fit's margins cover the population's: for a column with \
             a square, and for a treatment that interacts with it.",
            "the effects at the columns' means",
            logistic_margins,
        ),
        claim(
            "margins/sampled-rows",
            "A margin's interval covers when most of its error comes from which rows were drawn.",
            "the rows held fixed",
            sampled_rows,
        ),
        claim(
            "margins/absorbed",
            "A Poisson fit's margin covers with 200 units absorbed.",
            "the effects left out",
            absorbed_margin,
        ),
        claim(
            "frequencies",
            "Intervals cover when 5000 events and non-events come as 12 rows with frequencies.",
            "the counts as weights",
            frequencies,
        ),
    ]
}

fn row(x1: f64, x2: f64, y: f64) -> Row {
    Row::new([x1, x2, 0.0, 0.0, 0.0], y)
}

fn log_odds(x: f64, treated: f64) -> f64 {
    -0.5 + 1.5 * x - 0.3 * x * x + treated * (0.8 + 0.5 * x)
}

/// The effects of x and of the treatment on the chance, at one x, with half the rows treated.
fn effects_at(x: f64) -> [f64; 2] {
    const STEP: f64 = 1e-5;
    let chance = |x, treated| (1.0 + (-log_odds(x, treated)).exp()).recip();
    let mixed = |x| (chance(x, 0.0) + chance(x, 1.0)) / 2.0;
    let slope = (mixed(x + STEP) - mixed(x - STEP)) / (2.0 * STEP);
    [slope, chance(x, 1.0) - chance(x, 0.0)]
}

fn logistic_margins(rng: &mut Stream) -> Result<Contrast> {
    let draw = |_| {
        let (x, treated) = (rng.random_range(-2.0..2.0), f64::from(rng.random::<bool>()));
        row(x, treated, event(rng, log_odds(x, treated)))
    };
    let rows = Vec::from_iter((0..2000).map(draw));
    let model = Options::builder("y ~ x1 * factor(x2) + I(x1^2)").family(Family::Logistic);
    let fit = fitted(rng, &rows, &model.margins(true))?;
    // The midpoint rule, over the uniform law of x.
    let points = (0..400).map(|k| effects_at((f64::from(k) + 0.5) / 100.0 - 2.0));
    let truth = [0, 1].map(|j| points.clone().map(|it| it[j]).sum::<f64>() / 400.0);
    let named = |values: [f64; 2]| [("x1", values[0]), ("factor(x2)1", values[1])];
    Ok(Contrast {
        right: misses(&fit.margins(), &named(truth))?,
        wrong: misses(&fit.margins(), &named(effects_at(0.0)))?,
        warned: !fit.warnings().is_empty(),
    })
}

fn sampled_rows(rng: &mut Stream) -> Result<Contrast> {
    let draw = |_| {
        let (x1, x2) = (normal(rng), normal(rng));
        row(x1, x2, x1 * (1.0 + 2.0 * x2) + normal(rng))
    };
    let rows = Vec::from_iter((0..1000).map(draw));
    let fit = fitted(
        rng,
        &rows,
        &Options::builder("y ~ x1 + x2 + I(x1 * x2)").margins(true),
    )?;
    let mean = rows.iter().map(|it| it.x[1]).sum::<f64>() / rows.len() as f64;
    let expression = format!("x1 + ({mean}) * `I(x1 * x2)`");
    let fixed = fit.estimate(&expression, LEVEL, IntervalKind::Normal)?;
    Ok(Contrast {
        right: misses(&fit.margins(), &[("x1", 1.0), ("x2", 0.0)])?,
        wrong: vec![Miss::of(&fixed, 1.0)?],
        warned: !fit.warnings().is_empty(),
    })
}

fn absorbed_margin(rng: &mut Stream) -> Result<Contrast> {
    const SLOPE: f64 = 0.4;
    let mut rows = Vec::new();
    for unit in 0..200 {
        let effect = 0.5 * normal(rng);
        rows.extend((0..8).map(|_| {
            let x = effect + normal(rng);
            Row {
                cluster: f64::from(unit),
                ..row(x, 0.0, count(rng, (1.0 + effect + SLOPE * x).exp()))
            }
        }));
    }
    // The slope times the mean of a lognormal.
    let variance = (0.5 * (1.0 + SLOPE)).powi(2) + SLOPE * SLOPE;
    let truth = [("x1", SLOPE * (1.0 + variance / 2.0).exp())];
    let model = Options::builder("y ~ x1 | id").family(Family::Poisson);
    let model = model.cluster("id").margins(true);
    let fit = fitted(rng, &rows, &model)?;
    let without = fitted(rng, &rows, &model.formula("y ~ x1"))?;
    Ok(Contrast {
        right: misses(&fit.margins(), &truth)?,
        wrong: misses(&without.margins(), &truth)?,
        warned: !fit.warnings().is_empty(),
    })
}

fn frequencies(rng: &mut Stream) -> Result<Contrast> {
    let truth = [("(Intercept)", -1.0), ("x1", 0.4), ("x2", -0.3)];
    let mut cells = BTreeMap::<[u8; 3], f64>::new();
    for _ in 0..5000 {
        let (x1, x2) = (rng.random_range(0..3), rng.random_range(0..2));
        let z = truth[0].1 + truth[1].1 * f64::from(x1) + truth[2].1 * f64::from(x2);
        *cells.entry([x1, x2, event(rng, z) as u8]).or_default() += 1.0;
    }
    let model = Options::builder("y ~ x1 + x2").family(Family::Logistic);
    let rows = Vec::from_iter(cells.iter().map(|(&[x1, x2, y], &weight)| Row {
        weight,
        ..row(x1.into(), x2.into(), y.into())
    }));
    of_models(
        rng,
        &rows,
        [model.clone().frequency("w"), model.weights("w")],
        &truth,
    )
}
