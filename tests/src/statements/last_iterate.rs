//! Corollaries 2 to 5, and Lemma 12's bound: moments of the last iterate.

use faer::ColRef;
use polyak_engine::{Settings, Sgd, WeightLaw};
use polyak_oracle::{KnownProblem, TestProblem};
use polyak_rates::{Band, Curve};
use polyak_schedule::{Averaging, Polynomial, Tabulated};
use polyak_theory::{Bounds, Instance, Linearisation, LogValue};
use proptest::prelude::*;

use super::case::{Case, STEPS_OF_S, cases, corrected, instance_n, instance_s, norm, readings};
use super::inequality::{Inequalities, counterexample, spread};
use crate::{Check, Claim, Context, Outcome, Result};

pub(super) fn claims() -> Vec<Claim> {
    vec![
        Claim::new(
            "bootstrap/lemma-12/bound",
            "E‖θₖ − θ*‖² lies below the bound (213). The moment is exact, on random quadratic \
             problems under A8 with d ≤ 3, k < 30 000 and random starts.",
            |cx| {
                on_exact_moments(cx, "E‖x‖² ≤ (213)", |it| {
                    Ok(it.second / it.bounds.lemma12_bound(it.k))
                })
            },
        ),
        Claim::new(
            "bootstrap/corollary-2",
            "E‖θₖ − θ*‖² ≤ D₁(‖θ₀ − θ*‖² + σ₂²)αₖ. The moment is exact, on random quadratic problems \
             under A8.",
            |cx| {
                on_exact_moments(cx, "E‖x‖² ≤ (243)", |it| {
                    Ok(it.second / (it.bounds.corollary2().d1 * it.scales[0]))
                })
            },
        ),
        Claim::new(
            "bootstrap/corollary-3",
            "Without the extra p in its base, C₅ is exactly the maximum of t^(pγ)·exp(−pμc₀t^(1−γ)/4), \
             and the exact fourth moment on random quadratic problems obeys (299).",
            corollary3,
        ),
        Claim::new(
            "bootstrap/corollary-3/counterexample",
            "The C₅ of (300) has a p too many, and does not bound t^(pγ)·exp(−pμc₀t^(1−γ)/4). \
             Problem N, with γ = 0.75 and p = 2.",
            |_| {
                let mixing = 0.375 * TestProblem::n(1).constants().mu;
                let [printed, corrected] = readings(&instance_n()?)?.map(|bounds| {
                    Ok::<_, polyak_theory::Error>(
                        peak(2, mixing, 0.75, 1.0) / bounds.corollary3(2)?.c5,
                    )
                });
                Ok(counterexample("(300)", printed?.value(), corrected?.value()).into())
            },
        ),
        Claim::new(
            "bootstrap/corollary-4",
            "E‖θₖ − θ*‖⁴ lies below the bound (301). The moment is exact, on random quadratic problems \
             with Gaussian noise under A8.",
            |cx| {
                on_exact_moments(cx, "E‖x‖⁴ ≤ (301)", |it| {
                    Ok(it.fourth / it.bounds.corollary4_bound(it.k))
                })
            },
        ),
        Claim::new(
            "bootstrap/corollary-5",
            "The replicas' moments follow the step: √(E(θₖᵇ − θ*)⁴) falls as k^(−γ) on f = θ²/2 with \
             γ = 0.6. On problem S, which satisfies A1 to A5, it lies below the bound (323).",
            corollary5,
        ),
    ]
}

/// The exact moments of xₖ = θₖ − θ* on a quadratic problem with Gaussian noise.
struct Moments {
    k: u64,
    second: LogValue,
    fourth: LogValue,
    /// (δ²ᵖ + σ₂ₚ²ᵖ)αₖᵖ for p = 1 and 2.
    scales: [f64; 2],
    bounds: Bounds,
}

impl Moments {
    fn new((case, offset): (Case, f64)) -> Result<Self> {
        let (problem, start) = (
            case.builder().gaussian_noise().build()?,
            vec![offset; case.dim()],
        );
        // During a burn-in the average is the last iterate.
        let linear = Linearisation::of(&problem, case.schedule()?)?.start(&start)?;
        let linear = linear.averaging(Averaging::burn_in(u64::MAX));
        let (mean, covariance) = (linear.mean(case.n)?, linear.sigma_n(case.n)?);
        let mean = ColRef::from_slice(&mean);
        let second = mean.squared_norm_l2() + covariance.diagonal().column_vector().sum();
        let variance =
            2.0 * covariance.squared_norm_l2() + 4.0 * (mean.transpose() * &covariance * mean);

        let (k, delta, noise) = (case.n - 1, norm(&start), problem.constants());
        let scale =
            |p: i32, sigma: f64| (delta.powi(2 * p) + sigma.powi(2 * p)) * case.step(k).powi(p);
        Ok(Self {
            k,
            second: second.into(),
            fourth: (second * second + variance).into(),
            scales: [scale(1, noise.sigma2), scale(2, noise.sigma4)],
            bounds: corrected(&Instance::of(&problem, case.schedule()?)?.start_distance(delta)?)?,
        })
    }
}

fn with_moments<'a>(
    list: Inequalities<'a>,
    name: &str,
    ratio: fn(&Moments) -> Result<LogValue>,
) -> Inequalities<'a> {
    let strategy = (cases(30_000), spread(0.01, 100.0));
    list.add(name, strategy, |value| {
        Ok(ratio(&Moments::new(value)?)?.value())
    })
}

fn on_exact_moments(
    cx: &Context,
    name: &str,
    ratio: fn(&Moments) -> Result<LogValue>,
) -> Result<Outcome> {
    with_moments(Inequalities::new(cx, 500), name, ratio).finish()
}

/// t^(pγ)·exp(−pμc₀t^(1−γ)/4), where t^(1−γ) is `stretch` times its value at the maximum.
fn peak(p: u32, mixing: f64, gamma: f64, stretch: f64) -> LogValue {
    let time = stretch * 4.0 * gamma / ((1.0 - gamma) * mixing);
    LogValue::from_ln(f64::from(p) * (gamma / (1.0 - gamma) * time.ln() - mixing * time / 4.0))
}

fn corollary3(cx: &Context) -> Result<Outcome> {
    let ratio = |case: Case, p, stretch| -> Result<f64> {
        let constant = case.bounds()?.corollary3(p)?.c5;
        Ok((peak(p, case.mu() * case.c0, case.gamma, stretch) / constant).value())
    };
    let anywhere = (cases(2), 2..9_u32, spread(0.1, 10.0));
    let list = Inequalities::new(cx, 500)
        .add("the function ≤ C₅", anywhere, |(case, p, stretch)| {
            ratio(case, p, stretch)
        })
        .add("C₅ ≤ its maximum", (cases(2), 2..9_u32), |(case, p)| {
            Ok(ratio(case, p, 1.0)?.recip())
        });
    let moment = |it: &Moments| Ok(it.fourth / (it.bounds.corollary3(2)?.d * it.scales[1]));
    with_moments(list, "E‖x‖⁴ ≤ (299)", moment).finish()
}

const STEPS: [u64; 5] = [256, 512, 1024, 2048, 4096];

fn corollary5(cx: &Context) -> Result<Outcome> {
    let moments = |label, problem: TestProblem, steps: [f64; 3], weights, start| -> Result<Curve> {
        let schedule = Tabulated::new(Polynomial::try_from(steps)?, STEPS[4]);
        let settings = Settings::new(&schedule)
            .replicas(8)
            .weights(weights)
            .start(&[start]);
        let runs = cx
            .replications(label, cx.pick(200, 400, 3200))
            .try_run(|rng| {
                let mut sgd = Sgd::new(&problem, settings.clone().seed(rng.next_u64()))?;
                let fourth = |k: u64| {
                    sgd.run(k - sgd.steps())?;
                    Ok(sgd
                        .replica_iterates()
                        .iter()
                        .map(|x| x.powi(4))
                        .sum::<f64>()
                        / 8.0)
                };
                STEPS.into_iter().map(fourth).collect::<Result<Vec<f64>>>()
            })?;
        Ok(Curve::from_runs(&STEPS.map(|k| k as f64), &runs)?.powf(0.5))
    };
    let quadratic =
        |label, steps| moments(label, TestProblem::q(1), steps, WeightLaw::default(), 0.0);
    let (falling, constant) = (
        quadratic("Q", [0.5, 1.0, 0.6])?,
        quadratic("constant", [0.05, 1.0, 0.0])?,
    );
    // The moment is αₖ(1 + O(1/(k·αₖ))), which steepens the slope by under 0.03 on this grid.
    let slope = Check::slope(
        "slope of the replicas' moment",
        &falling,
        Band::equal(-0.6).tolerance(0.04),
    )
    .control_curve("constant step", &constant)
    .axes("step k", "√E(θᵇ − θ*)⁴");

    let on_s = moments(
        "S",
        TestProblem::s(1),
        STEPS_OF_S,
        WeightLaw::two_point(1.0 / 26.0)?,
        1.0,
    )?;
    let (bounds, mut below) = (corrected(&instance_s()?)?, true);
    for (k, point) in STEPS.into_iter().zip(on_s.points()) {
        below &= point.value() <= bounds.corollary5_bound(4.0, k, STEPS[4])?.value();
    }
    Ok(Outcome::from(slope).check(Check::holds("on S the moment lies below (323)", below)))
}
