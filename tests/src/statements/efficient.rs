//! The averaging weights that remove Lemma 1's term.

use faer::{Mat, mat};
use polyak_rates::Band;
use polyak_report::{Axis, Chart, Color, Figure, Series};
use polyak_schedule::{Averaging, Polynomial};
use polyak_theory::Linearisation;

use super::inequality::greatest;
use super::response;
use crate::{Check, Claim, Context, Outcome, Result};

const LAST_N: u64 = 1024;
/// The samples behind θ₀, as after a regression's pilot.
const PILOT: u64 = 200;

pub(super) fn claims() -> Vec<Claim> {
    vec![Claim::new(
        "bootstrap/efficient-average",
        "When the Hessian is the identity, as it is after preconditioning, the efficient weights \
         make Σₙ = Σ∞ at every n. The engine's exact variance shows it, from a fixed start and from \
         a pilot's estimate, and so does the theory's Σₙ in three dimensions. This goes beyond the paper.",
        efficient_average,
    )]
}

fn efficient_average(_: &Context) -> Result<Outcome> {
    let plain = Polynomial::new(0.5, 1.0, 0.75)?;
    let after_pilot = Polynomial::new((PILOT as f64).powf(-0.25), PILOT as f64, 0.75)?;
    let equal = Averaging::equal();
    let piloted = [Averaging::efficient(PILOT), equal].map(|rule| engine(after_pilot, rule, PILOT));
    let [efficient, control] = piloted;
    let (efficient, control) = (efficient?, control?);

    let exact = |name: &str, efficient: &[f64], equal: &[f64]| {
        let error = |ratios: &[f64]| greatest(ratios.iter().map(|ratio| (ratio - 1.0).abs()));
        Check::new(
            format!("greatest |Σₙ/Σ∞ − 1|, {name}"),
            error(efficient),
            Band::at_most(1e-10),
        )
        .control("equal weights", error(equal))
    };
    let unpiloted = Averaging::efficient(0);
    Ok(
        Outcome::from(exact("engine, after a pilot", &efficient, &control))
            .check(exact(
                "engine",
                &engine(plain, unpiloted, 0)?,
                &engine(plain, equal, 0)?,
            ))
            .check(exact(
                "theory, d = 3",
                &theory(plain, unpiloted)?,
                &theory(plain, equal)?,
            ))
            .figure(figure(&efficient, &control)),
    )
}

/// The variance of the engine's average times the number of samples, after each step.
/// A start that is the mean of `pilot` samples has the variance 1/`pilot`.
fn engine(schedule: Polynomial, averaging: Averaging, pilot: u64) -> Result<Vec<f64>> {
    let grid: Vec<u64> = (2..=LAST_N).collect();
    let noise = response::to_noise(schedule, averaging, LAST_N as usize)?;
    let start = response::to_start(schedule, averaging, &grid)?;
    let of_start = if pilot == 0 {
        0.0
    } else {
        (pilot as f64).recip()
    };
    let variances = noise
        .iter()
        .zip(start)
        .map(|(noise, start)| noise + of_start * start * start);
    Ok((pilot + 1..)
        .zip(variances)
        .map(|(samples, variance)| samples as f64 * variance)
        .collect())
}

/// Every entry of every Σₙ over that of Σ∞.
fn theory(schedule: Polynomial, averaging: Averaging) -> Result<Vec<f64>> {
    let noise = mat![[1.0, 0.3, -0.2], [0.3, 2.0, 0.4], [-0.2, 0.4, 0.5]];
    let linear = Linearisation::new(Mat::identity(3, 3).as_ref(), noise.as_ref(), schedule)?;
    let sigmas = linear
        .averaging(averaging)
        .sigma_at(&Vec::from_iter(2..=LAST_N))?;
    let ratios =
        |sigma: &Mat<f64>| [0, 1, 2].map(|a| [0, 1, 2].map(|b| sigma[(a, b)] / noise[(a, b)]));
    Ok(sigmas.iter().flat_map(ratios).flatten().collect())
}

fn figure(efficient: &[f64], equal: &[f64]) -> Figure {
    let line = |label, ratios: &[f64]| {
        Series::line(
            label,
            (PILOT + 1..)
                .map(|samples| samples as f64)
                .zip(ratios.to_vec()),
        )
    };
    let axes = (
        Axis::linear("samples, the pilot's 200 included"),
        Axis::linear("Σₙ / Σ∞"),
    );
    let chart = Chart::new("The variance of the engine's average", axes.0, axes.1)
        .with(line("efficient weights", efficient).color(Color::Blue))
        .with(line("control: equal weights", equal).color(Color::Orange));
    Figure::from(chart).caption("The values are exact. At 1, no sample is wasted.")
}
