//! Theorem 1 at large γ and n, where a sample of replicas would be too noisy to show the distance.
//!
//! On problem Q with Gaussian noise the real world's law is exactly N(0, Σₙ). Given the data, the
//! replicas have mean 0 and a variance that a recursion gives exactly.

use std::f64::consts::TAU;

use polyak_engine::{Settings, Sgd};
use polyak_oracle::{Draw, TestProblem};
use polyak_rates::{Band, Curve, Estimate, Stream};
use polyak_report::{Axis, Chart, Color, Figure};
use polyak_schedule::{Schedule, Tabulated};
use polyak_theory::{Gaussian, normal_cdf};
use rand::Rng;

use super::prediction::{Rate, iterate_variances, q_weights, sigma_n};
use super::setting::{Grid, Steps, mean, plain};
use crate::{Check, Claim, Context, Outcome, Result, figure};

const GAMMAS: [f64; 3] = [0.6, 0.75, 0.9];
/// The data sets that one run of the engine stacks.
const STACK: usize = 32;

pub(super) fn claims() -> Vec<Claim> {
    let rate = Claim::new(
        "bootstrap/theorem-1/rate",
        "For γ = 0.6, 0.75 and 0.9 the bootstrap's law nears the true one as 1/√n. That is within \
         Theorem 1's n^(1/2−γ), and beats the n^(γ−1) of N(0, Σ∞). Problem Q with Gaussian noise, \
         which has no bias to slow it.",
        rates,
    );
    vec![rate.main_result(
        "Theorem 1: the bootstrap beats the limit",
        "The bootstrap's law nears the true one as fast as 1/√n, while the Gaussian limit, which \
         is the best that a plug-in estimate can hope for, falls ever further behind as γ nears 1.",
    )]
}

fn problem(dim: usize) -> Result<TestProblem> {
    Ok(TestProblem::builder(dim).gaussian_noise().build()?)
}

/// The second moments, given the data, of δₖ = θₖᵇ − θₖ and of their sum S. With Fₖ the run's own
/// gradient, δₖ = (1 − αₖ)δₖ₋₁ − αₖ(wₖ − 1)(δₖ₋₁ + Fₖ).
#[derive(Clone, Copy, Default)]
struct Spread {
    last: f64,
    /// E Sδ.
    cross: f64,
    /// E S², which is n² times the variance of θ̄ₙᵇ.
    sum: f64,
}

impl Spread {
    fn push(&mut self, step: f64, squared_gradient: f64) {
        let carried = (1.0 - step) * self.cross;
        self.last = (1.0 - step).powi(2) * self.last + step * step * (self.last + squared_gradient);
        self.sum += 2.0 * carried + self.last;
        self.cross = carried + self.last;
    }
}

/// The convex distance between N(0, `ratio`) and N(0, 1).
fn distance(ratio: f64) -> Result<f64> {
    let law = Gaussian::scalar(0.0, ratio.sqrt())?;
    Ok(law.convex_distance(&Gaussian::scalar(0.0, 1.0)?)?.upper())
}

/// The mean over data sets of the distance between the two worlds.
fn measure(cx: &Context, steps: Steps, grid: Grid, truth: &[f64]) -> Result<Curve> {
    let (problem, schedule) = (problem(STACK)?, steps.schedule(grid.largest())?);
    let formula = Tabulated::new(steps, grid.largest());
    let batches = cx.replications(&format!("{steps:?}"), cx.pick(32, 48, 64));
    let runs = batches.try_run(|rng| {
        let mut sgd = Sgd::new(&problem, plain(&schedule, rng))?;
        let (mut noise, mut spreads) = (problem.draw(rng)?, [Spread::default(); STACK]);
        let advance = |(n, truth): (u64, &f64)| {
            for k in sgd.steps() + 1..n {
                problem.redraw(rng, &mut noise)?;
                let (step, parts) = (formula.step(k), sgd.iterate().iter().zip(noise.additive()));
                for (spread, (x, eta)) in spreads.iter_mut().zip(parts) {
                    spread.push(step, (x + eta).powi(2));
                }
                sgd.push(&noise)?;
            }
            let distances = spreads.iter().map(|it| distance(it.sum / n as f64 / truth));
            Ok(mean(distances.collect::<Result<Vec<_>>>()?))
        };
        grid.sizes()
            .zip(truth)
            .map(advance)
            .collect::<Result<Vec<f64>>>()
    })?;
    Ok(Curve::from_runs(&grid.points(), &runs)?)
}

/// To first order the distance is φ(1) times the relative error of the replicas' variance. That
/// error is about Gaussian, with the variance 2ΣQᵢ⁴/n²Σₙ² and a mean that E Fₖ² = 1 + Vₖ₋₁ gives.
fn predicted(steps: Steps, n: u64, truth: f64) -> Result<f64> {
    let mut spread = Spread::default();
    for (k, variance) in (1..n).zip(iterate_variances(steps, 1.0, n)) {
        spread.push(steps.step(k), 1.0 + variance);
    }
    let excess = spread.sum / n as f64 / truth - 1.0;
    let fourth_powers: f64 = q_weights(steps, n)?[1..].iter().map(|q| q.powi(4)).sum();
    let deviation = (2.0 * fourth_powers).sqrt() / n as f64 / truth;
    let (z, density) = (excess / deviation, |x: f64| {
        (-x * x / 2.0).exp() / TAU.sqrt()
    });
    let mean_size = 2.0 * deviation * density(z) + excess * (2.0 * normal_cdf(z) - 1.0);
    Ok(density(1.0) * mean_size)
}

fn rates(cx: &Context) -> Result<Outcome> {
    let grid = Grid::powers(11, cx.pick(15, 17, 20));
    let title = "Distance from the true law of √n(θ̄ₙ − θ*)";
    let mut chart = Chart::new(title, Axis::log("n"), Axis::log("convex distance"));
    let mut outcome = Outcome::new();
    for (gamma, color) in GAMMAS
        .into_iter()
        .zip([Color::Green, Color::Blue, Color::Red])
    {
        let steps = Steps::new(0.5, gamma);
        let truth = grid.map(|n| sigma_n(steps, n))?;
        let measured = measure(cx, steps, grid, &truth)?;
        let limit = grid.curve(
            &truth
                .iter()
                .map(|&it| distance(it))
                .collect::<Result<Vec<_>>>()?,
        )?;
        let predicted = grid
            .sizes()
            .zip(&truth)
            .map(|(n, &truth)| predicted(steps, n, truth));
        let predicted = predicted.collect::<Result<Vec<_>>>()?;
        // The prediction's variance takes Fₖ for the noise alone, which errs by a share of about αₖ.
        let rate = Rate {
            quantity: &format!("the distance, γ = {gamma}"),
            exponent: -0.5,
            tolerance: 0.02,
        };
        let mut slope = rate.check(&measured, grid, &predicted)?;
        // At γ = 0.6 the limit's n^(−0.4) is too near to be a control.
        if gamma > 0.7 {
            slope = slope.control_curve("N(0, Σ∞)", &limit);
        }
        let size = Check::new(
            format!("the distance over its prediction at the largest n, γ = {gamma}"),
            measured.clone().over(&predicted).last(),
            Band::equal(1.0).tolerance(0.08),
        );
        let size = size.control("N(0, Σ∞)", limit.clone().over(&predicted).last());
        outcome = outcome
            .check(slope)
            .check(size)
            .check(on_replicas(cx, steps)?);
        let label = |name: &str, curve: &Curve| {
            format!("{name}, γ = {gamma}: slope {:.2}", curve.slope().value())
        };
        let bootstrap = figure::measured(&label("bootstrap", &measured), &measured);
        chart = chart.with(bootstrap.joined().color(color)).with(
            figure::line(&label("N(0, Σ∞)", &limit), &limit)
                .dashed()
                .color(color),
        );
    }
    let caption = "The bootstrap's distance is a mean over data sets, with bars of ±2 standard \
        errors. That of N(0, Σ∞) is exact.";
    Ok(outcome.figure(Figure::from(chart).caption(caption)).note(
        "The replicas' law is taken to be Gaussian with its exact variance. Its skewness and \
         kurtosis are of order 1/n, and the engine's own replicas confirm the distance at n = 512.",
    ))
}

/// What the engine's replicas make of the computed distance, on the interval that attains it.
fn on_replicas(cx: &Context, steps: Steps) -> Result<Check> {
    const SIZE: u64 = 512;
    let (problem, schedule) = (problem(1)?, steps.schedule(SIZE)?);
    let (truth, replicas) = (
        sigma_n(steps, SIZE)? * SIZE as f64,
        cx.pick(2048, 4096, 16_384),
    );
    let gaps = |rng: &mut Stream| -> Result<[f64; 2]> {
        let settings = Settings::new(&schedule).replicas(replicas);
        let mut sgd = Sgd::new(&problem, settings.seed(rng.next_u64()))?;
        let mut spread = Spread::default();
        for k in 1..SIZE {
            let noise = problem.draw(rng)?;
            spread.push(
                steps.step(k),
                (sgd.iterate()[0] + noise.additive()[0]).powi(2),
            );
            sgd.push(&noise)?;
        }
        // The two densities cross this many true deviations out.
        let (ratio, bootstrap) = (spread.sum / truth, sgd.bootstrap());
        let crossing = (ratio * ratio.ln() / (ratio - 1.0)).sqrt();
        let reach = crossing * truth.sqrt() / SIZE as f64;
        let inside = |replica: &f64| f64::from((replica - bootstrap.estimate()[0]).abs() <= reach);
        let gap = 2.0 * normal_cdf(crossing) - 1.0 - mean(bootstrap.replicas().iter().map(inside));
        Ok([gap * (ratio - 1.0).signum(), distance(ratio)?])
    };
    let runs = cx
        .replications(&format!("replicas {steps:?}"), 64)
        .try_run(gaps)?;
    let ratio = Estimate::jackknife(&runs, |runs| {
        mean(runs.iter().map(|run| run[0])) / mean(runs.iter().map(|run| run[1]))
    });
    // The kurtosis is what the tolerance allows for.
    let band = Band::equal(1.0).tolerance(0.1).resolution(0.6);
    let name = format!(
        "the engine's replicas over the computed distance, γ = {}",
        steps.gamma
    );
    Ok(Check::new(name, ratio, band))
}
