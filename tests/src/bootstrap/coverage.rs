//! How often nominal 95% intervals hold θ*, on problem Q.

use polyak_engine::{IntervalKind, Settings, Sgd};
use polyak_oracle::TestProblem;
use polyak_rates::{Band, Estimate};
use polyak_report::{Axis, Color, IntervalPlot};
use polyak_theory::normal_cdf;
use rand::Rng;

use super::prediction::{sigma_n, unit_problem};
use super::setting::Steps;
use crate::{Check, Claim, Context, Outcome, Result, figure};

pub(super) const LEVEL: f64 = 0.95;
/// The normal quantile of that level.
const Z: f64 = 1.959_963_984_540_054;
const SIZE: u64 = 4096;

pub(super) fn claims() -> Vec<Claim> {
    vec![
        Claim::new(
            "bootstrap/coverage",
            "The paper's point. At γ = 0.9 and n = 4096, Σₙ is still twice Σ∞. The bootstrap's 95% \
             interval follows Σₙ and covers, while an interval built on the true Σ∞, which no \
             plug-in estimate can better, does not. Problem Q, started at θ*.",
            papers_point,
        )
        .main_result(
            "What it means for an interval",
            "After 4096 steps with γ = 0.9 the bootstrap's 95% interval covers 95% of the time, \
             and one built on the true Σ∞ does not.",
        ),
        Claim::new(
            "bootstrap/coverage/other-runs",
            "The bootstrap also covers where Σ∞ overcovers (k₀ = 1000) and where Σ∞ is right \
             (γ = 0.6). From a far start every interval undercovers, because the replicas share θ₀ \
             and so miss its bias. Σ∞'s coverage is the one that theory gives. Problem Q, n = 4096.",
            other_runs,
        )
        .slow(),
    ]
}

/// The share of runs in which something happened.
pub(super) fn share<T>(runs: &[T], happened: impl Fn(&T) -> bool) -> Estimate {
    Estimate::proportion(
        runs.iter().filter(|run| happened(run)).count() as u64,
        runs.len() as u64,
    )
}

struct Coverage {
    bootstrap: Estimate,
    halved: Estimate,
    sigma_infinity: Estimate,
    sigma_n: Estimate,
}

impl Coverage {
    /// `replicas` + 1 is a multiple of 40, so that the interval's ends are whole ranks.
    fn measure(
        cx: &Context,
        steps: Steps,
        start: f64,
        data_sets: usize,
        replicas: usize,
    ) -> Result<Self> {
        let (problem, schedule) = (TestProblem::q(1), steps.schedule(SIZE)?);
        let runs = cx
            .replications(&format!("{steps:?} {start}"), data_sets)
            .try_run(|rng| {
                let settings = Settings::new(&schedule)
                    .replicas(replicas)
                    .seed(rng.next_u64());
                let mut sgd = Sgd::new(&problem, settings.start(&[start]))?;
                sgd.run(SIZE - 1)?;
                let interval = sgd.bootstrap().intervals(LEVEL, IntervalKind::Basic)?[0];
                Result::Ok((sgd.average()[0], interval))
            })?;
        let gaussian = |variance: f64| {
            share(&runs, |(estimate, _)| {
                estimate.abs() <= Z * (variance / SIZE as f64).sqrt()
            })
        };
        Ok(Self {
            bootstrap: share(&runs, |(_, interval)| interval.contains(0.0)),
            // Halved about the estimate, it holds 0 if the whole one holds −estimate.
            halved: share(&runs, |(estimate, interval)| interval.contains(-estimate)),
            sigma_infinity: gaussian(unit_problem(steps)?.sigma_infinity()[(0, 0)]),
            sigma_n: gaussian(sigma_n(steps, SIZE)?),
        })
    }
}

fn papers_point(cx: &Context) -> Result<Outcome> {
    let (data_sets, replicas) = cx.pick((5000, 39), (5000, 119), (20_000, 399));
    let coverage = Coverage::measure(cx, Steps::new(0.5, 0.9), 0.0, data_sets, replicas)?;
    let bootstrap = Check::new(
        "coverage of the bootstrap",
        coverage.bootstrap,
        Band::between(0.93, 0.97).fixed(),
    )
    .control("the interval halved", coverage.halved)
    .control("the true Σ∞", coverage.sigma_infinity);
    let limit = Check::new(
        "coverage of the true Σ∞",
        coverage.sigma_infinity,
        Band::at_most(0.87).fixed(),
    )
    .control("the true Σₙ", coverage.sigma_n);
    let exact = Check::new(
        "coverage of the true Σₙ",
        coverage.sigma_n,
        Band::equal(LEVEL).resolution(0.02),
    );
    Ok([bootstrap, limit, exact].into_iter().collect())
}

/// The coverage of θ̄ₙ ± z/√n if √n(θ̄ₙ − θ*) is Gaussian with its exact mean and variance.
fn predicted_for_limit(steps: Steps, start: f64) -> Result<f64> {
    let mean = unit_problem(steps)?.start(&[start])?.mean(SIZE)?[0];
    let deviation = sigma_n(steps, SIZE)?.sqrt();
    Ok(normal_cdf((Z - mean) / deviation) - normal_cdf((-Z - mean) / deviation))
}

fn other_runs(cx: &Context) -> Result<Outcome> {
    let slow = Steps::new(0.5, 0.9);
    let nominal = Band::equal(LEVEL).tolerance(0.005);
    let rows = [
        ("k₀ = 1000", Steps { k0: 1000.0, ..slow }, 0.0, nominal),
        ("γ = 0.6", Steps::new(0.5, 0.6), 0.0, nominal),
        ("start 1 away", slow, 1.0, Band::between(0.93, LEVEL)),
        ("start 5 away", slow, 5.0, Band::at_most(0.87)),
    ];
    let mut outcome = Outcome::new();
    let mut plot = IntervalPlot::new(
        "Coverage of 95% intervals",
        Axis::linear("coverage (the dashed line is 0.95)"),
    )
    .reference(LEVEL);
    for (index, (name, steps, start, band)) in rows.into_iter().enumerate() {
        let coverage = Coverage::measure(cx, steps, start, cx.pick(1000, 1000, 10_000), 79)?;
        let (bootstrap, limit) = (format!("{name}: bootstrap"), format!("{name}: true Σ∞"));
        plot = figure::row(plot, &bootstrap, coverage.bootstrap).color(Color::Blue);
        plot = figure::row(plot, &limit, coverage.sigma_infinity).color(Color::Green);
        let mut check = Check::new(bootstrap, coverage.bootstrap, band.resolution(0.06));
        if index == 0 {
            check = check.control("the interval halved", coverage.halved);
        }
        let predicted = Band::equal(predicted_for_limit(steps, start)?).tolerance(0.002);
        outcome = outcome.check(check).check(Check::new(
            limit,
            coverage.sigma_infinity,
            predicted.resolution(0.07),
        ));
    }
    Ok(outcome.figure(figure::with_bars(plot)))
}
