//! Descent through a saddle, (52) and (53), and the bound (54) that follows.

use faer::Mat;
use polyak_rates::{Band, Estimate};
use polyak_saddle::landscape::{Landscape, Separable};
use polyak_saddle::{Region, SaddleGuarantees, ShortTermModel};

use super::runs::{FAILURE_PROB, dot, end_point, first_passage, guarantees, share, with_signs};
use crate::{Check, Claim, Context, Outcome, Result};

const TAU: f64 = 0.5;

pub(super) fn claims() -> Vec<Claim> {
    vec![
        Claim::new(
            "saddle/eq-52",
            "The descent horizon is long enough. After it, the exact expected descent from the \
             saddle of −u²/4 + ‖v‖²/2 is at least the sharp form of (53), for M from 2 to 100 and \
             for strong or weak noise along u.",
            horizon,
        ),
        Claim::new(
            "saddle/eq-53",
            "Over the horizon the expected risk falls by at least μMσ²/4, but not by the printed \
             μMσ²/2. The saddle is −u²/4 + v²/2, with noise variances 0.01 and 1, and μ = 0.01.",
            descent,
        )
        .main_result(
            "(53): noise carries SGD down from a strict saddle",
            "Within a horizon of order 1/μ steps the expected risk falls by an amount of order μ, \
             provided that the noise has a part along the direction of descent.",
        ),
        Claim::new(
            "saddle/eq-54",
            "With probability 1 − π = 0.9, M is visited within i° steps. Runs start on the saddle \
             of cos u + v²/2 with ±1 noise and τ = 0.5, and stop at 50/μ steps, far short of i°.",
            visit,
        )
        .main_result(
            "(54): SGD reaches a second-order stationary point",
            "With high probability, and within a bounded number of steps, it visits a point with a \
             small gradient and no strongly negative curvature.",
        ),
    ]
}

/// The guarantees and the exact model at the origin of −τu²/2 + ‖v‖²/2.
fn quadratic(step: f64, variances: &[f64]) -> Result<(SaddleGuarantees, ShortTermModel)> {
    let (dim, origin) = (variances.len(), vec![0.0; variances.len()]);
    let base = guarantees(step, 0.0, variances.iter().sum())?;
    let hessian = Separable::quadratic(dim, TAU)?.hessian(&origin);
    let noise = Mat::from_fn(dim, dim, |i, j| if i == j { variances[i] } else { 0.0 });
    Ok((
        SaddleGuarantees::new(base, dim, TAU, variances[0])?,
        ShortTermModel::new(step, hessian.as_ref(), &origin, noise.as_ref())?,
    ))
}

fn horizon(_: &Context) -> Result<Outcome> {
    let extreme = |share: f64, pick: fn(f64, f64) -> f64| {
        let mut extreme = f64::NAN;
        for (dim, along) in [2, 10, 100]
            .into_iter()
            .flat_map(|dim| [(dim, 1.0), (dim, 0.01)])
        {
            let variances = [vec![along], vec![1.0; dim - 1]].concat();
            let (promised, model) = quadratic(0.001, &variances)?;
            let change = model.risk_change((share * promised.horizon() as f64) as u64)?;
            extreme = pick(extreme, -change / promised.sharp_descent());
        }
        Result::Ok(extreme)
    };
    // The horizon is rounded up and leaves out terms of order μ, which add under 1%.
    let least = Check::new(
        "least descent over the sharp bound",
        extreme(1.0, f64::min)?,
        Band::at_least(1.0),
    )
    .control("nine tenths of the horizon", extreme(0.9, f64::min)?);
    let most = Check::new(
        "greatest descent over the sharp bound",
        extreme(1.0, f64::max)?,
        Band::at_most(1.01),
    )
    .control("eleven tenths of the horizon", extreme(1.1, f64::max)?);
    Ok(Outcome::from(least).check(most))
}

fn descent(cx: &Context) -> Result<Outcome> {
    const STEP: f64 = 0.01;
    const VARIANCES: [f64; 2] = [0.01, 1.0];
    let (promised, model) = quadratic(STEP, &VARIANCES)?;
    let (landscape, steps) = (Separable::quadratic(2, TAU)?, promised.horizon());
    let unit = STEP * 2.0 * (VARIANCES[0] + VARIANCES[1]);
    let measure = |label: &str, variances: [f64; 2], runs: usize| {
        let method = with_signs(&landscape, variances)?;
        let descents = cx.replications(label, runs).try_run(|rng| {
            Result::Ok(-landscape.risk(&end_point(&method, STEP, &[0.0; 2], steps, rng)?) / unit)
        })?;
        Result::Ok(Estimate::mean(&descents))
    };
    let measured = measure("paths", VARIANCES, cx.pick(20_000, 40_000, 400_000))?;
    let stuck = measure("control", [0.0, 1.0], 2000)?;
    let exact = Band::equal(-model.risk_change(steps)? / unit);
    let checks = [
        Check::new("descent over μMσ²", measured, exact)
            .control("(53) as printed", promised.printed_descent() / unit)
            .control("no noise along u", stuck),
        Check::new(
            "descent over μMσ², against the guarantee",
            measured,
            Band::at_least(promised.descent() / unit),
        )
        .control("no noise along u", stuck),
    ];
    Ok(checks.into_iter().collect())
}

fn visit(cx: &Context) -> Result<Outcome> {
    let landscape = Separable::cosine(2, 1.0, 0.0)?;
    let mut outcome = Outcome::new();
    for step in [0.01, 0.001] {
        let promised = SaddleGuarantees::new(guarantees(step, 0.0, 2.0)?, 2, TAU, 1.0)?;
        let bound = promised.iteration_bound(2.0)?;
        let in_m = |w: &[f64]| {
            let (sin, cos) = w[0].sin_cos();
            let gradient = [-sin, w[1]];
            matches!(
                promised.region(dot(&gradient, &gradient), -cos),
                Ok(Region::SecondOrder)
            )
        };
        let times = |variances: [f64; 2], runs: usize| {
            let method = with_signs(&landscape, variances)?;
            let runs = cx.replications(&format!("{step} {variances:?}"), runs);
            runs.try_run(|rng| first_passage(&method, step, &[0.0; 2], rng, in_m))
        };
        let (free, stuck) = (
            times([1.0, 1.0], cx.pick(200, 500, 5000))?,
            times([0.0, 1.0], 20)?,
        );
        let in_time = |times: &[f64]| share(times, |&time| time <= bound);
        let name = format!("share of runs that visit M in time, μ = {step}");
        let check = Check::new(name, in_time(&free), Band::at_least(1.0 - FAILURE_PROB));
        let needed = Estimate::quantile(&free, 1.0 - FAILURE_PROB).value();
        outcome = outcome.check(check.control("no noise along u", in_time(&stuck))).note(format!(
            "At μ = {step}, nine runs in ten need {needed} steps. The bound is {bound:.1e}, or \
             {:.0e} times that: too loose to expose a wrong constant, which (35), (36) and (64) do.",
            bound / needed
        ));
    }
    Ok(outcome)
}
