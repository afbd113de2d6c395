//! Section IV's network: which methods leave the line to the saddle, and its figures.

use std::f64::consts::SQRT_2;
use std::ops::ControlFlow;

use polyak_rates::{Band, Curve, Estimate};
use polyak_report::{Axis, Chart, Color, Field, Series};
use polyak_saddle::landscape::{Landscape, Network};
use polyak_saddle::methods::{Exact, MiniBatch, Perturbation, Perturbed};
use polyak_saddle::{ExitLaw, Guarantees, NoiseBound, SaddleGuarantees, Smoothness};

use super::runs::{FAILURE_PROB, Method, end_point, first_passage, sgd, share};
use crate::{Check, Claim, Context, Outcome, Result};

const STEP: f64 = 0.01;
/// 50/μ. Much later, rounding alone could leave the line.
const RUN: u64 = 5000;
const STEPS: [f64; 3] = [0.001, 0.003, 0.01];
const RADIUS: f64 = 0.5;

pub(super) fn claims() -> Vec<Claim> {
    vec![
        Claim::new(
            "saddle/section-iv",
            "From (−0.5, 0.5), gradient descent and SGD stay on the line w₁ = −W₂ to the saddle, \
             while (57), which adds noise along (1, 1), escapes to both basins. Here z ~ N(1, 1), \
             the regulariser is 0.1 and μ = 0.01.",
            escapes,
        )
        .main_result(
            "Section IV: a network of two weights",
            "Gradient descent and plain SGD run into the saddle and stay there. Noise along the \
             direction of descent takes SGD on to either minimum.",
        ),
        Claim::new(
            "saddle/section-iv/time",
            "The median time in which (57) gets 0.5 from the line follows the exit law, and grows \
             faster than the 1/μ of (52).",
            time,
        ),
    ]
}

/// The signed distance from the line w₁ = −W₂.
fn off_line(w: &[f64]) -> f64 {
    (w[0] + w[1]) / SQRT_2
}

fn directed<O: Method>(method: O, direction: [f64; 2]) -> Result<Perturbed<O>> {
    Ok(Perturbed::new(
        method,
        Perturbation::directed(&direction, 1.0)?,
    )?)
}

fn isotropic<O: Method>(method: O) -> Result<Perturbed<O>> {
    Ok(Perturbed::new(method, Perturbation::isotropic(1.0)?)?)
}

fn ends(
    cx: &Context,
    label: &str,
    method: &impl Method,
    start: [f64; 2],
    runs: usize,
) -> Result<Vec<Vec<f64>>> {
    cx.replications(label, runs)
        .try_run(|rng| end_point(method, STEP, &start, RUN, rng))
}

fn escapes(cx: &Context) -> Result<Outcome> {
    let (network, start) = (Network::default(), Network::START);
    let guided = ends(
        cx,
        "(57)",
        &directed(network, [1.0, 1.0])?,
        start,
        cx.pick(400, 1000, 10_000),
    )?;
    let left = |ends: &[Vec<f64>]| share(ends, |w| off_line(w).abs() > RADIUS);
    let mut escaping = Check::new(
        "share of runs of (57) that end in a basin",
        left(&guided),
        Band::at_least(0.99),
    );
    let mut facts = Vec::new();
    for (name, ends) in [
        (
            "gradient descent",
            ends(cx, "exact", &Exact::new(network), start, 10)?,
        ),
        ("SGD", ends(cx, "plain", &network, start, 40)?),
        (
            "SGD on batches of 8",
            ends(cx, "batches", &MiniBatch::new(network, 8)?, start, 20)?,
        ),
        (
            "SGD with noise along (1, −1)",
            ends(cx, "across", &directed(network, [1.0, -1.0])?, start, 40)?,
        ),
    ] {
        escaping = escaping.control(name, left(&ends));
        // Noise along the line keeps a run about 0.1 from the saddle.
        let at_saddle = ends.iter().all(|w| off_line(w) == 0.0 && w[0].abs() < 0.6);
        facts.push(Check::holds(
            format!("{name} stays exactly on the line"),
            at_saddle,
        ));
    }
    let nudged = ends(cx, "nudged", &network, [start[0], start[1] + 1e-6], 100)?;
    let positive = |ends: &[Vec<f64>]| share(ends, |w| off_line(w) > RADIUS);
    let even = Check::new(
        "share that end in the positive basin",
        positive(&guided),
        Band::equal(0.5),
    )
    .control("SGD from a start moved by 10⁻⁶", positive(&nudged));
    let outcome: Outcome = [escaping, even].into_iter().chain(facts).collect();
    Ok(outcome
        .figure(landscape(cx)?)
        .figure(risk_over_time(cx)?)
        .note(format!(
            "Moved by 10⁻⁶, plain SGD escapes too, in {:.0}% of runs. So the experiment shows an \
         invariant line, and not that (31) is necessary.",
            100.0 * left(&nudged).value()
        )))
}

fn median_time(
    cx: &Context,
    label: &str,
    method: &impl Method,
    step: f64,
    runs: usize,
) -> Result<Estimate> {
    let left = |w: &[f64]| off_line(w).abs() >= RADIUS;
    let runs = cx.replications(&format!("{label} {step}"), runs);
    let times = runs.try_run(|rng| first_passage(method, step, &Network::START, rng, left))?;
    Ok(Estimate::quantile(&times, 0.5))
}

fn time(cx: &Context) -> Result<Outcome> {
    let (network, runs) = (Network::default(), cx.pick(500, 1000, 10_000));
    let rate = -network.stationary_points()[0].lowest_curvature;
    let (mut medians, mut laws, mut horizons) = (Vec::new(), Vec::new(), Vec::new());
    for step in STEPS {
        medians.push(median_time(
            cx,
            "(57)",
            &directed(network, [1.0, 1.0])?,
            step,
            runs,
        )?);
        laws.push(ExitLaw::new(step, rate, 2.0, RADIUS)?.median());
        // δ on the disc of radius 2 does not enter (52).
        let base = Guarantees::new(
            Smoothness::new(2.24, 0.0)?,
            NoiseBound::new(0.0, 2.0)?,
            step,
            FAILURE_PROB,
        )?;
        horizons.push(SaddleGuarantees::new(base, 2, rate, 2.0)?.unrounded_horizon());
    }
    let measured = Curve::independent(&STEPS, &medians)?;
    let over = |predicted: &[f64]| measured.clone().over(predicted).level();
    // The curvature on the way to the saddle is not yet the saddle's.
    let level = Check::new(
        "measured over predicted median",
        over(&laws),
        Band::equal(1.0).tolerance(0.04),
    )
    .control("the horizon (52)", over(&horizons));
    let slope = Check::slope("log-log slope in μ", &measured, Band::at_most(-1.2))
        .control_curve("the horizon (52)", &Curve::exact(&STEPS, &horizons)?)
        .predicted("the exit law", &Curve::exact(&STEPS, &laws)?)
        .axes("μ", "median steps to leave");
    let exact = median_time(cx, "(6)", &isotropic(Exact::new(network))?, STEP, runs)?;
    let stochastic = median_time(cx, "(7)", &isotropic(network)?, STEP, runs)?;
    let batched = median_time(
        cx,
        "batches",
        &isotropic(MiniBatch::new(network, 8)?)?,
        STEP,
        runs,
    )?;
    Ok(Outcome::from(level).check(slope).note(format!(
        "Median steps at μ = {STEP}: {} for (57). With isotropic noise of unit variance, {exact} \
         for gradient descent (6), {stochastic} for SGD (7) and {batched} for batches of 8.",
        medians[STEPS.len() - 1]
    )))
}

/// A run from the start, at up to 400 evenly spaced steps.
fn trace(method: &impl Method, step: f64, steps: u64, seed: u64) -> Result<Vec<(f64, [f64; 2])>> {
    let mut sgd = sgd(method, step, &Network::START, seed)?;
    let mut points = vec![(0.0, Network::START)];
    sgd.run_observed(steps, |sgd| {
        if sgd.steps().is_multiple_of(steps / 400) {
            points.push((sgd.steps() as f64, [sgd.iterate()[0], sgd.iterate()[1]]));
        }
        ControlFlow::Continue(())
    })?;
    Ok(points)
}

/// Figure 1, with the first run of (57) to reach each basin.
fn landscape(cx: &Context) -> Result<Chart> {
    let (network, step) = (Network::default(), 0.002);
    let path = |trace: Vec<(f64, [f64; 2])>| trace.into_iter().map(|(_, [a, b])| (a, b));
    let field = Field::sample("ln J", (-1.6, 1.6), (-1.6, 1.6), |a, b| {
        network.risk(&[a, b]).ln()
    });
    let mut chart = Chart::new(
        "The risk, and paths at μ = 0.002",
        Axis::linear("w₁"),
        Axis::linear("W₂"),
    );
    chart = chart.field(field).size(520, 440);
    let mut wanted = vec![
        (1.0, "(57), to one basin", Color::Orange),
        (-1.0, "(57), to the other", Color::Purple),
    ];
    for attempt in 0..64 {
        let run = trace(
            &directed(network, [1.0, 1.0])?,
            step,
            20_000,
            cx.seed_for(&format!("path {attempt}")),
        )?;
        let side = run.last().map_or(0.0, |(_, w)| off_line(w).signum());
        if let Some(found) = wanted.iter().position(|wanted| wanted.0 == side) {
            let (_, label, color) = wanted.remove(found);
            chart = chart.with(Series::line(label, path(run)).color(color));
        }
        if wanted.is_empty() {
            break;
        }
    }
    let plain = trace(&network, step, 20_000, cx.seed_for("plain path"))?;
    let stationary = network
        .stationary_points()
        .into_iter()
        .map(|it| (it.point[0], it.point[1]));
    let chart = chart.with(Series::line("SGD", path(plain)).color(Color::Black));
    Ok(chart.with(
        Series::points("stationary points", stationary)
            .color(Color::Black)
            .hollow(),
    ))
}

/// Figure 2.
fn risk_over_time(cx: &Context) -> Result<Chart> {
    const LENGTH: u64 = 20_000;
    let network = Network::default();
    let risks =
        |trace: Vec<(f64, [f64; 2])>| trace.into_iter().map(move |(k, w)| (k, network.risk(&w)));
    let mut chart = Chart::new(
        "The risk over time",
        Axis::linear("step"),
        Axis::linear("J(w)"),
    );
    for step in STEPS {
        let run = trace(
            &directed(network, [1.0, 1.0])?,
            step,
            LENGTH,
            cx.seed_for(&format!("risk {step}")),
        )?;
        chart = chart.with(Series::line(format!("(57), μ = {step}"), risks(run)).thin());
    }
    let plain = trace(&network, STEPS[0], LENGTH, cx.seed_for("plain risk"))?;
    let least = network.stationary_points()[1].risk;
    let chart = chart
        .with(Series::line(format!("SGD, μ = {}", STEPS[0]), risks(plain)).color(Color::Black));
    Ok(chart.with(
        Series::horizontal("the minimum", least)
            .color(Color::Grey)
            .dashed(),
    ))
}
