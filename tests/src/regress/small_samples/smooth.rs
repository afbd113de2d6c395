//! Huber's estimated threshold, and rare events.

use polyak_rates::{Band, Estimate, Stream};
use polyak_regress::{Family, Options};

use super::trial::{Trial, UNCORRECTED, coverage, fitted, length, quiet, row, share, trials};
use crate::regress::sample::{Row, count, exponential, normal};
use crate::{Check, Claim, Context, Outcome, Result};

pub(super) fn claims() -> Vec<Claim> {
    vec![
        Claim::new(
            "regress/huber/skewed",
            "Under exponential noise Huber's intercept moves with the threshold. Its standard \
             error allows for that, and another seed gives the same estimate.",
            huber,
        ),
        Claim::new(
            "regress/rare-events/six",
            "A Poisson slope's interval covers, quietly, when 600 rows hold about six events.",
            six_events,
        ),
    ]
}

/// The μ at which exponential noise has a mean slope of zero: 1 − μ = exp(−μ − c), where the
/// threshold c comes from the law's interquartile range, ln 3.
fn huber_location() -> f64 {
    let threshold = 1.345 / 1.35 * 3.0_f64.ln();
    (0..50).fold(1.0, |location: f64, _| 1.0 - (-location - threshold).exp())
}

fn huber(cx: &Context) -> Result<Outcome> {
    let model = Options::builder("y ~ x1").family(Family::Huber);
    let table = |rng: &mut Stream, rows: usize| -> Vec<Row> {
        (0..rows)
            .map(|_| row(normal(rng), exponential(rng)))
            .collect()
    };
    let intercept = |fit: &_| Trial::of(fit, "(Intercept)", huber_location());
    let runs = cx
        .replications("tables", cx.pick(2000, 2000, 8000))
        .try_run(|rng| -> Result<_> {
            let rows = table(rng, 500);
            let fit = fitted(rng, &rows, &model)?;
            let given = model.clone().threshold(fit.threshold().unwrap_or(1.0));
            Ok([intercept(&fit)?, intercept(&fitted(rng, &rows, &given)?)?])
        })?;
    let ratios = |k: usize| {
        Estimate::rms(
            &runs
                .iter()
                .map(|it| it[k].error / it[k].std_error)
                .collect::<Vec<_>>(),
        )
    };
    let spread = Check::new(
        "root mean square of error over standard error",
        ratios(0),
        Band::between(0.96, 1.04),
    )
    .control("the threshold taken as known", ratios(1));

    let moves = cx.replications("seeds", 4).try_run(|rng| -> Result<_> {
        let rows = table(rng, 200_000);
        let sandwich = model
            .clone()
            .interval(polyak_regress::IntervalKind::Sandwich);
        let [first, second] = [(); 2].map(|()| intercept(&fitted(rng, &rows, &sandwich)?));
        let sampled = fitted(rng, &rows[..20_000], &sandwich)?
            .threshold()
            .unwrap_or(1.0);
        let third = intercept(&fitted(rng, &rows, &sandwich.threshold(sampled))?);
        let first = first?;
        Ok([second?, third?].map(|it| (it.error - first.error).abs() / first.std_error))
    })?;
    let moved = |k: usize| share(&moves, |it| it[k] > 0.01);
    let still = Check::never(
        "tables of 200 000 rows that move 0.01 standard errors with the seed",
        moved(0),
    )
    .control("a threshold from a tenth of the rows", moved(1));
    let largest = moves.iter().map(|it| it[0]).fold(0.0, f64::max);
    let note = format!("The largest move is {largest:.0e} standard errors.");
    Ok(Outcome::from(spread).check(still).note(note))
}

fn six_events(cx: &Context) -> Result<Outcome> {
    let draw = |rng: &mut Stream| loop {
        let of_row = |_| {
            let x = normal(rng);
            row(x, count(rng, (-4.65 - 0.3 * x).exp()))
        };
        let rows: Vec<Row> = (0..600).map(of_row).collect();
        // With no event there is nothing to fit.
        if rows.iter().any(|it| it.y > 0.0) {
            return rows;
        }
    };
    let model = Options::builder("y ~ x1").family(Family::Poisson);
    let (label, trials) = (
        "the slope",
        trials(cx, "tables", 1500, &model, ("x1", -0.3), draw)?,
    );
    let covered =
        coverage(label, &trials).control(UNCORRECTED, share(&trials, Trial::covers_uncorrected));
    Ok(
        [covered, length(label, &trials, 2.0), quiet(label, &trials)]
            .into_iter()
            .collect(),
    )
}
