//! The time to leave a saddle: its law, and how it grows with 1/μ, 1/τ and the dimension.

use polyak_rates::{Band, Curve, Estimate};
use polyak_saddle::landscape::{Landscape, Separable};
use polyak_saddle::methods::{Perturbation, Perturbed};
use polyak_saddle::{Diagnoser, ExitLaw, SaddleGuarantees};
use rand::Rng;

use super::runs::{first_passage, guarantees, pca};
use crate::{Check, Claim, Context, Outcome, Result};

const RADIUS: f64 = 0.5;
const STEPS: [f64; 4] = [0.0003, 0.001, 0.003, 0.01];
/// The law leaves out the cosine's cubic term, and a path's jitter about its exponential.
const LAW_ERROR: f64 = 0.015;

pub(super) fn claims() -> Vec<Claim> {
    vec![
        Claim::new(
            "saddle/exit-time",
            "The exit law gives the quantiles of the time to reach |u| = 0.5 on \
             0.5(cos u − 1) + v²/2, with noise of variance 0.1, from the crest and from beside it.",
            law,
        ),
        Claim::new(
            "saddle/exit-time/step",
            "The median exit time T is ln(1/μ)/(2μτ) to leading order: longer than the O(1/μ) of \
             the descent horizon (52). Here τ = 0.5.",
            against_step,
        ),
        Claim::new(
            "saddle/exit-time/curvature",
            "With σ_ℓ² = 0.2τ, the median exit time is proportional to 1/τ.",
            against_curvature,
        ),
        Claim::new(
            "saddle/exit-time/dimension",
            "With a total noise variance of 0.2 spread over M coordinates, the median exit time T \
             grows as ln M/(2μτ).",
            against_dimension,
        ),
        Claim::new(
            "saddle/exit-time/diagnosed",
            "From sample gradients alone, a diagnosis predicts the median time in which streaming \
             PCA leaves its second eigenvector.",
            diagnosed,
        ),
    ]
}

/// τ(cos u − 1) + ‖v‖²/2 with isotropic noise, from u = `offset`.
#[derive(Debug, Clone, Copy)]
struct Exit {
    dim: usize,
    step: f64,
    tau: f64,
    variance: f64,
    offset: f64,
}

impl Exit {
    fn at(step: f64) -> Self {
        Self {
            dim: 2,
            step,
            tau: 0.5,
            variance: 0.1,
            offset: 0.0,
        }
    }

    fn times(self, cx: &Context, runs: usize) -> Result<Vec<f64>> {
        let noise = Perturbation::isotropic(self.variance.sqrt())?;
        let method = Perturbed::new(Separable::cosine(self.dim, self.tau, 0.0)?, noise)?;
        let start = [vec![self.offset], vec![0.0; self.dim - 1]].concat();
        let runs = cx.replications(&format!("{self:?}"), runs);
        runs.try_run(|rng| first_passage(&method, self.step, &start, rng, |w| w[0].abs() >= RADIUS))
    }

    fn median(self, cx: &Context, runs: usize) -> Result<Estimate> {
        Ok(Estimate::quantile(&self.times(cx, runs)?, 0.5))
    }

    fn law(self) -> Result<ExitLaw> {
        let slope = self.tau * self.offset;
        Ok(ExitLaw::with_slope(
            self.step,
            self.tau,
            self.variance,
            RADIUS,
            slope,
        )?)
    }

    fn horizon(self) -> Result<f64> {
        let base = guarantees(self.step, 0.0, self.dim as f64 * self.variance)?;
        Ok(SaddleGuarantees::new(base, self.dim, self.tau, self.variance)?.unrounded_horizon())
    }
}

fn each<T>(grid: &[f64], value: impl Fn(f64) -> Result<T>) -> Result<Vec<T>> {
    grid.iter().map(|&x| value(x)).collect()
}

/// The least-squares slope of independent estimates against the logarithm of `grid`.
fn slope_in_ln(grid: &[f64], points: &[Estimate]) -> Estimate {
    let centre = grid.iter().map(|x| x.ln()).sum::<f64>() / grid.len() as f64;
    let scatter: f64 = grid.iter().map(|x| (x.ln() - centre).powi(2)).sum();
    let terms = grid
        .iter()
        .zip(points)
        .map(|(x, point)| point.scaled((centre - x.ln()) / scatter));
    terms.fold(Estimate::exact(0.0), Estimate::minus)
}

fn law(cx: &Context) -> Result<Outcome> {
    let runs = cx.pick(4000, 6000, 40_000);
    let crest = Exit::at(0.003);
    let (law, times) = (crest.law()?, crest.times(cx, runs)?);
    let band = Band::equal(1.0).tolerance(LAW_ERROR);
    // The time at which E u² = r², which is where |Z| = 1.
    let by_mean_square = (RADIUS / law.spread()).ln() / (crest.step * crest.tau).ln_1p();
    let mut outcome = Outcome::new();
    for p in [0.5, 0.1, 0.9] {
        let measured = Estimate::quantile(&times, p);
        let name = format!("measured over predicted {:.0}% quantile", 100.0 * p);
        let check = Check::new(name, measured.scaled(law.quantile(p)?.recip()), band)
            .control(
                "the time at which E u² = r²",
                measured.scaled(by_mean_square.recip()),
            )
            .control(
                "the horizon (52)",
                measured.scaled(crest.horizon()?.recip()),
            );
        outcome = outcome.check(check);
    }
    let beside = Exit {
        offset: 1.5 * law.spread(),
        ..crest
    };
    let measured = beside.median(cx, runs / 3)?;
    let name = "measured over predicted median, from 1.5√V beside the crest";
    let check = Check::new(name, measured.scaled(beside.law()?.median().recip()), band);
    Ok(outcome.check(check.control(
        "the law from the crest",
        measured.scaled(law.median().recip()),
    )))
}

fn against_step(cx: &Context) -> Result<Outcome> {
    let medians = each(&STEPS, |step| {
        Exit::at(step).median(cx, cx.pick(400, 1000, 10_000))
    })?;
    let horizons = each(&STEPS, |step| Exit::at(step).horizon().map(Estimate::exact))?;
    let growth = |times: &[Estimate]| {
        let scaled: Vec<_> = times
            .iter()
            .zip(STEPS)
            .map(|(time, step)| time.scaled(step))
            .collect();
        slope_in_ln(&STEPS.map(f64::recip), &scaled)
    };
    let law = Curve::exact(
        &STEPS,
        &each(&STEPS, |step| Ok(Exit::at(step).law()?.median()))?,
    )?;
    let band = Band::equal(law.slope().value()).tolerance(0.01);
    let checks = [
        Check::new(
            "slope of μT in ln(1/μ)",
            growth(&medians),
            Band::equal(1.0).tolerance(0.02),
        )
        .control("the horizon (52)", growth(&horizons)),
        Check::slope(
            "log-log slope of T in μ",
            &Curve::independent(&STEPS, &medians)?,
            band,
        )
        .control_curve("the horizon (52)", &Curve::independent(&STEPS, &horizons)?)
        .predicted("the exit law", &law)
        .axes("μ", "median steps to leave"),
    ];
    Ok(checks.into_iter().collect())
}

fn against_curvature(cx: &Context) -> Result<Outcome> {
    const TAUS: [f64; 4] = [0.125, 0.25, 0.5, 1.0];
    let curve = |variance: fn(f64) -> f64| {
        let exit = |tau| Exit {
            tau,
            variance: variance(tau),
            ..Exit::at(0.003)
        };
        let medians = each(&TAUS, |tau| {
            exit(tau).median(cx, cx.pick(600, 1000, 10_000))
        })?;
        Result::Ok(Curve::independent(&TAUS, &medians)?)
    };
    let check = Check::slope(
        "slope of T in τ",
        &curve(|tau| 0.2 * tau)?,
        Band::equal(-1.0).tolerance(0.01),
    );
    let check = check.control_curve("σ_ℓ² fixed", &curve(|_| 0.1)?);
    Ok(check.axes("τ", "median steps to leave").into())
}

fn against_dimension(cx: &Context) -> Result<Outcome> {
    const DIMS: [f64; 5] = [2.0, 8.0, 32.0, 128.0, 512.0];
    let slope = |variance: fn(f64) -> f64, runs: usize| {
        let scaled_median = |dim: f64| {
            let exit = Exit {
                dim: dim as usize,
                variance: variance(dim),
                ..Exit::at(0.01)
            };
            Ok(exit.median(cx, runs)?.scaled(2.0 * exit.step * exit.tau))
        };
        Result::Ok(slope_in_ln(&DIMS, &each(&DIMS, scaled_median)?))
    };
    let measured = slope(|dim| 0.2 / dim, cx.pick(150, 400, 4000))?;
    let check = Check::new(
        "slope of 2μτT in ln M",
        measured,
        Band::equal(1.0).tolerance(0.02),
    );
    Ok(check.control("σ_ℓ² fixed", slope(|_| 0.1, 150)?).into())
}

fn diagnosed(cx: &Context) -> Result<Outcome> {
    const STEP: f64 = 0.001;
    let problem = pca(&[4.0, 2.0, 1.8, 1.6, 1.4])?;
    let saddle = problem.stationary_points().swap_remove(1).point;
    let settings = Diagnoser::builder(STEP)
        .radius(RADIUS)
        .batch(4096)
        .samples(20_000)
        .runs(0);
    let predictions = cx.replications("diagnoses", 40).try_run(|rng| {
        let diagnosis = settings
            .clone()
            .seed(rng.next_u64())
            .build()?
            .diagnose(&problem, &saddle)?;
        let law = diagnosis
            .exit()
            .and_then(|exit| exit.law())
            .ok_or("no exit law")?;
        let rate = -diagnosis.lowest_curvature().estimate;
        let by_total = ExitLaw::new(STEP, rate, diagnosis.noise_variance(), RADIUS)?;
        Result::Ok([law.median(), by_total.median()])
    })?;
    let runs = cx.replications("runs", cx.pick(3000, 4000, 20_000));
    let left = |w: &[f64]| w[0].abs() >= RADIUS;
    let times = runs.try_run(|rng| first_passage(&problem, STEP, &saddle, rng, left))?;
    let [ratio, by_total] = [0, 1].map(|i| {
        let predicted: Vec<f64> = predictions.iter().map(|pair| pair[i]).collect();
        Estimate::quantile(&times, 0.5).over(Estimate::mean(&predicted))
    });
    // The quartic term slows the last stretch to the radius.
    let check = Check::new(
        "measured over predicted median",
        ratio,
        Band::equal(1.0).tolerance(0.04),
    );
    Ok(check
        .control("all noise counted, not only that along the exit", by_total)
        .into())
}
