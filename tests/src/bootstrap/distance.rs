//! Distances to a Gaussian: Theorems 2 and 3, and the rate (39).
//!
//! An empirical convex distance has a noise floor that hides these signals. So each slope is
//! measured on the one interval that theory names as the worst, where the estimate is unbiased.

use polyak_rates::{Band, Curve, Estimate};
use polyak_report::{Axis, Chart, Color, Figure};
use polyak_theory::{Gaussian, kuiper, kuiper_to_gaussian, normal_cdf};

use super::ensemble::{Ensemble, World};
use super::prediction::{Law, Rate};
use super::setting::{Grid, N, STACK, Setting, Steps, mean, plain, read_along};
use crate::{Check, Claim, Context, Outcome, Result, figure};

/// The tolerance of a slope. Its prediction leaves out the spread of D given W, which lowers the
/// first points.
const SPREAD_OF_D: f64 = 0.025;

pub(super) fn claims() -> Vec<Claim> {
    vec![
        Claim::new(
            "bootstrap/theorem-2/bias",
            "The C₅ term is sharp: √n(θ̄ₙ − θ*) stays a convex distance of order n^(1/2−γ) from its \
             Gaussian part W, about 2Φ(|bₙ|/2√Σₙ) − 1 for the bias bₙ = E D. The worst set is the \
             half-line below bₙ/2. Problem N, γ = 0.6.",
            |cx| distance_from_linear(cx, World::Real),
        )
        .slow(),
        Claim::new(
            "bootstrap/theorem-3",
            "Given the data, √n(θ̄ₙᵇ − θ̄ₙ) nears its Gaussian part Wᵇ as n^(1/2−γ) and no faster. \
             The distance is the real world's, and so is the worst set, the half-line below half \
             the bias. Problem N, γ = 0.6.",
            |cx| distance_from_linear(cx, World::Bootstrap),
        )
        .slow(),
        Claim::new(
            "bootstrap/theorem-3/rate",
            "The replicas near their Gaussian part faster as γ grows, as n^(1/2−γ) says. Problem N \
             with γ = 0.6 and 0.75, and with γ = 0.9 and steps 1/(4 + k)^γ. That c₀ is above what \
             A8 allows, where the distance has hardly begun to fall at such n.",
            faster_with_gamma,
        )
        .slow()
        .main_result(
            "Theorems 2 and 3: the average and its replicas become Gaussian",
            "Where the loss is not quadratic, a bias keeps both worlds a distance of order \
             n^(1/2−γ) from a Gaussian, so steps that fall faster close the gap sooner.",
        ),
        Claim::new(
            "bootstrap/theorem-4/quarter-rate",
            "Equation (39): at γ = ¾ the bias and the gap between Σₙ and Σ∞ balance, and \
             √n(θ̄ₙ − θ*) nears N(0, Σ∞) as n^(−1/4). Problem N.",
            quarter_rate,
        )
        .slow()
        .main_result(
            "Theorem 4: the limit is reached at best as n^(−¼)",
            "Larger γ shrinks the bias but widens the gap to Σ∞. They balance at γ = ¾, which gives \
             the best rate that the classical limit allows.",
        ),
    ]
}

/// P(W + D ≤ bₙ/2) − P(W ≤ bₙ/2), from paired runs.
fn half_line_gap(ensemble: &Ensemble, laws: &[Law]) -> Result<Curve> {
    ensemble.mean_at(|path, j| {
        let below = |x: f64| f64::from(x <= laws[j].bias / 2.0);
        below(path.statistic) - below(path.linear)
    })
}

fn distance_from_linear(cx: &Context, world: World) -> Result<Outcome> {
    let (ensemble, unbiased) = (world.nonlinear(cx)?, world.unbiased(cx)?);
    let laws = ensemble.grid.map(|n| N.law(n))?;
    let gap = |law: &Law| law.cdf(law.bias / 2.0) - law.linear_cdf(law.bias / 2.0);
    let predicted: Vec<_> = laws.iter().map(gap).collect();
    let measured = half_line_gap(&ensemble, &laws)?;
    let rate = Rate {
        quantity: "the half-line distance",
        exponent: 0.5 - N.steps.gamma,
        tolerance: SPREAD_OF_D,
    };

    let over_all_intervals = |ensemble: &Ensemble| -> Result<Estimate> {
        let (whole, linear) = (
            ensemble.at_end(|it| it.statistic),
            ensemble.at_end(|it| it.linear),
        );
        let on_half_line = half_line_gap(ensemble, &laws)?.last();
        // The supremum varies about as much as the distance on the set that attains it.
        let distance =
            on_half_line.shifted(kuiper(&whole, &linear)?.value() - on_half_line.value());
        Ok(distance.scaled(1.0 / predicted[predicted.len() - 1]))
    };
    let size = Check::new(
        "the convex distance over its prediction, at the largest n",
        over_all_intervals(&ensemble)?,
        Band::equal(1.0).tolerance(0.15),
    );
    Ok(
        Outcome::from(rate.check(&measured, ensemble.grid, &predicted)?)
            .check(size.control("ε = 0", over_all_intervals(&unbiased)?)),
    )
}

/// The gap averaged over the half-lines that end within ½ of the worst, and its prediction. It is 4%
/// less than the worst's, and has a third of the noise.
fn smoothed_gap(setting: Setting, ensemble: &Ensemble) -> Result<(Curve, Vec<f64>)> {
    let laws = ensemble.grid.map(|n| setting.law(n))?;
    let measured = ensemble.mean_at(|path, j| {
        let below = |x: f64| (laws[j].bias / 2.0 - x).clamp(-0.5, 0.5);
        below(path.statistic) - below(path.linear)
    })?;
    let predicted = |law: &Law| {
        let ends = (0..20).map(|i| law.bias / 2.0 + (f64::from(i) - 9.5) / 20.0);
        mean(ends.map(|end| law.cdf(end) - law.linear_cdf(end)))
    };
    Ok((measured, laws.iter().map(predicted).collect()))
}

fn faster_with_gamma(cx: &Context) -> Result<Outcome> {
    /// The slopes are fitted to this many points, the last.
    const FITTED: usize = 5;
    let title = "The replicas' distance from their Gaussian part";
    let mut chart = Chart::new(title, Axis::log("n"), Axis::log("distance on half-lines"));
    let late = Steps {
        k0: 4.0,
        ..Steps::new(1.0, 0.9)
    };
    let (mut outcome, mut slowest): (_, Option<(f64, Curve)>) = (Outcome::new(), None);
    for (steps, color) in [
        (N.steps, Color::Green),
        (Steps::new(N.steps.c0, 0.75), Color::Blue),
        (late, Color::Red),
    ] {
        let (gamma, ensemble) = (steps.gamma, World::Bootstrap.with_steps(cx, steps)?);
        let (measured, predicted) = smoothed_gap(Setting { steps, ..N }, &ensemble)?;
        let fitted = measured.clone().tail(FITTED);
        let slope = fitted.slope().value();
        let label = format!("γ = {gamma}: slope {slope:.2}, limit {:.2}", 0.5 - gamma);
        let line = figure::line("", &ensemble.grid.curve(&predicted)?).thin();
        chart = chart.with(line.color(color));
        chart = chart.with(figure::measured(&label, &measured).color(color));

        let rate = Rate {
            quantity: &format!("the distance, γ = {gamma}"),
            exponent: 0.5 - gamma,
            tolerance: SPREAD_OF_D,
        };
        let last = &predicted[predicted.len() - FITTED..];
        let mut check = rate.check(&fitted, ensemble.grid.tail(FITTED), last)?;
        if let Some((gamma, curve)) = &slowest {
            check = check.control_curve(format!("γ = {gamma}"), curve);
        }
        let size = Check::new(
            format!("the distance over its prediction, γ = {gamma}"),
            fitted.clone().over(last).level(),
            Band::equal(1.0).tolerance(0.15).resolution(0.2),
        );
        outcome = outcome.check(check).check(size);
        slowest.get_or_insert((gamma, fitted));
    }
    let caption = "The lines are the finite-n predictions, and the slopes are of the last five \
        points. Bars are ±2 standard errors.";
    Ok(outcome.figure(Figure::from(chart).caption(caption)))
}

/// The interval on which N(0, 1) has more density than a wider N(bₙ, Σₙ).
fn worst_interval(&Law { bias, variance, .. }: &Law) -> (f64, f64) {
    let reach = (variance * (bias * bias + (variance - 1.0) * variance.ln())).sqrt();
    (
        (-bias - reach) / (variance - 1.0),
        (-bias + reach) / (variance - 1.0),
    )
}

/// The distance from √n(θ̄ₙ − θ*) to N(0, Σ∞), on the worst interval.
struct DistanceToLimit {
    measured: Curve,
    predicted: Vec<f64>,
    /// Every run's statistic at the largest n.
    last: Vec<f64>,
}

impl DistanceToLimit {
    fn measure(cx: &Context, gamma: f64, grid: Grid, batches: usize) -> Result<Self> {
        let setting = Setting {
            steps: Steps { gamma, ..N.steps },
            ..N
        };
        let (problem, schedule) = (
            setting.problem(STACK)?,
            setting.steps.schedule(grid.largest())?,
        );
        let mut runs = cx
            .replications(&gamma.to_string(), batches)
            .try_run(|rng| {
                read_along(grid, &problem, plain(&schedule, rng), |sgd| {
                    let root = (sgd.steps() as f64 + 1.0).sqrt();
                    sgd.average().iter().map(|x| root * x).collect::<Vec<_>>()
                })
            })?;
        let laws = grid.map(|n| setting.law(n))?;
        let gap = |law: &Law, cdf: &dyn Fn(f64) -> f64| {
            let (low, high) = worst_interval(law);
            normal_cdf(high) - normal_cdf(low) - (cdf(high) - cdf(low))
        };
        let empirical = |(law, values): (&Law, &Vec<f64>)| {
            gap(law, &|end| {
                mean(values.iter().map(|&x| f64::from(x <= end)))
            })
        };
        let gaps: Vec<Vec<_>> = runs
            .iter()
            .map(|run| laws.iter().zip(run).map(empirical).collect())
            .collect();
        Ok(Self {
            measured: Curve::from_runs(&grid.points(), &gaps)?,
            predicted: laws.iter().map(|law| gap(law, &|x| law.cdf(x))).collect(),
            last: runs.iter_mut().filter_map(Vec::pop).flatten().collect(),
        })
    }
}

fn quarter_rate(cx: &Context) -> Result<Outcome> {
    let grid = Grid::powers(9, cx.pick(13, 13, 16));
    let distance = DistanceToLimit::measure(cx, 0.75, grid, cx.pick(640, 640, 2048))?;
    let control = DistanceToLimit::measure(cx, 0.9, grid, 128)?;
    let rate = Rate {
        quantity: "the distance to N(0, Σ∞)",
        exponent: -0.25,
        tolerance: 0.01,
    };
    let slope = rate.check(&distance.measured, grid, &distance.predicted)?;
    let supremum = kuiper_to_gaussian(&distance.last, &Gaussian::scalar(0.0, 1.0)?)?;
    // The excess is at most the empirical law's own distance, which passes 2.4 floors once in 10⁶.
    let excess = supremum.value() - distance.measured.last().value();
    let no_worse = Check::holds(
        "no other interval is worse by more than noise",
        excess < 2.4 * supremum.noise_floor(),
    );
    Ok(Outcome::from(slope.control_curve("γ = 0.9", &control.measured)).check(no_worse))
}
