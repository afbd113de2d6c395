//! What replacing one sample does to a run: Lemmas 5, 6 and 7.

use std::sync::Arc;

use polyak_engine::Sgd;
use polyak_oracle::{Draw, TestProblem};
use polyak_rates::{Band, Curve, Stream};
use polyak_schedule::{Polynomial, Schedule, Tabulated};

use super::prediction::{Rate, q_weights, sigma_n};
use super::setting::{Grid, N, STACK, Setting, mean, plain};
use crate::{Check, Claim, Context, Outcome, Result};

pub(super) fn claims() -> Vec<Claim> {
    vec![
        Claim::new(
            "bootstrap/lemma-5",
            "Corrected form. Replace each sample in turn, and add up the root mean square changes in \
             D: the sum grows as n^((1−γ)/2), which leaves Theorem 2's rate intact. Without \
             multiplicative noise the printed bound (94) would have it fall as n^(1/2−γ). Problem N \
             with ρ = 0, γ = 0.6.",
            summed_changes,
        ),
        Claim::new(
            "bootstrap/lemma-6",
            "Replace sample i = n/2. One relaxation time 1/αᵢ later, the two runs differ by \
             αᵢ∏(1 − αⱼ) times the change in noise, so the gap's mean square falls as n^(−2γ). \
             Problem N, γ = 0.6.",
            |cx| gap_moment(cx, 2),
        ),
        Claim::new(
            "bootstrap/lemma-7",
            "The fourth moment of the gap of Lemma 6 falls as n^(−4γ). Problem N, γ = 0.6.",
            |cx| gap_moment(cx, 4),
        ),
    ]
}

type Run<'a> = Sgd<&'a TestProblem, &'a Tabulated<Polynomial>>;

/// Two runs that share every sample but the i-th.
struct Pair<'a> {
    runs: [Run<'a>; 2],
    /// η(ξᵢ) − η(ξᵢ′).
    change: Vec<f64>,
}

impl<'a> Pair<'a> {
    fn split_at(
        i: u64,
        problem: &'a TestProblem,
        schedule: &'a Tabulated<Polynomial>,
        rng: &mut Stream,
    ) -> Result<Self> {
        let mut run = Sgd::new(problem, plain(schedule, rng))?;
        run.run(i - 1)?;
        let (mut runs, samples) = ([run.clone(), run], [problem.draw(rng)?, problem.draw(rng)?]);
        runs.iter_mut()
            .zip(&samples)
            .try_for_each(|(run, sample)| run.push(sample))?;
        let change = difference(samples[0].additive(), samples[1].additive());
        Ok(Self { runs, change })
    }

    /// Both runs carry one generator's state, so they draw the same samples from here on.
    fn run_to(&mut self, k: u64) -> Result<()> {
        Ok(self
            .runs
            .iter_mut()
            .try_for_each(|run| run.run(k - run.steps()))?)
    }
}

fn difference(left: &[f64], right: &[f64]) -> Vec<f64> {
    left.iter()
        .zip(right)
        .map(|(left, right)| left - right)
        .collect()
}

fn summed_changes(cx: &Context) -> Result<Outcome> {
    const INDICES: u64 = 16;
    let setting = Setting { rho: 0.0, ..N };
    let grid = Grid::powers(9, cx.pick(11, 13, 16));
    let (problem, schedule) = (
        setting.problem(16)?,
        setting.steps.schedule(grid.largest())?,
    );
    let q = grid.map(|n| q_weights(setting.steps, n))?;
    // For each n, the mean square change at the middle of each sixteenth of the run.
    let batches = cx.replications("pairs", 32).try_run(|rng| {
        let mut mean_square = |n: u64, q: &[f64], i: u64| -> Result<f64> {
            let mut pair = Pair::split_at(i, &problem, &schedule, rng)?;
            pair.run_to(n - 1)?;
            let averages = difference(&pair.runs[0].average(), &pair.runs[1].average());
            let root = (n as f64).sqrt();
            let in_remainder = |(gap, eta): (&f64, &f64)| root * gap + q[i as usize] * eta / root;
            Ok(mean(
                averages
                    .iter()
                    .zip(&pair.change)
                    .map(in_remainder)
                    .map(|x| x * x),
            ))
        };
        let at_size = |(n, q): (u64, &Vec<f64>)| {
            (0..INDICES)
                .map(|j| mean_square(n, q, (2 * j + 1) * n / (2 * INDICES)))
                .collect()
        };
        grid.sizes()
            .zip(&q)
            .map(at_size)
            .collect::<Result<Vec<Vec<f64>>>>()
    })?;
    let sums = Curve::jackknife(&grid.points(), &batches, |batches| {
        let rms = |at: usize, j: usize| mean(batches.iter().map(|batch| batch[at][j])).sqrt();
        let sum = |(at, n)| n as f64 * mean((0..INDICES as usize).map(|j| rms(at, j)));
        grid.sizes().enumerate().map(sum).collect()
    })?;
    // The lemma's D is normalised by Σₙ.
    let measured = sums.over(&grid.map(|n| Ok(sigma_n(setting.steps, n)?.sqrt()))?);

    let gamma = setting.steps.gamma;
    let start = measured.point(0).value() / grid.points()[0].powf(0.5 - gamma);
    let printed = grid.curve(&grid.map(|n| Ok(start * (n as f64).powf(0.5 - gamma)))?)?;
    let band = Band::equal((1.0 - gamma) / 2.0).tolerance(0.03);
    let check = Check::slope("slope of the summed changes in D", &measured, band);
    Ok(check
        .control_curve("the printed rate", &printed)
        .axes("n", "Σᵢ rms(D − D⁽ⁱ⁾)")
        .into())
}

/// The step at which the gap is read, and αᵢ∏(1 − αⱼ) there.
fn relaxation(i: u64) -> (u64, f64) {
    let k = i + N.steps.step(i).recip().round() as u64;
    (
        k,
        N.steps.step(i) * (i + 1..=k).map(|j| 1.0 - N.steps.step(j)).product::<f64>(),
    )
}

/// For each batch and n, the gaps of coupled runs, and of runs whose later samples differ too.
struct Gaps {
    grid: Grid,
    batches: Vec<Vec<[Vec<f64>; 2]>>,
}

impl Gaps {
    fn shared(cx: &Context) -> Result<Arc<Self>> {
        cx.shared("bootstrap/gaps", |cx| {
            let grid = Grid::powers(9, cx.pick(12, 14, 17));
            let (problem, schedule) = (N.problem(STACK)?, N.steps.schedule(grid.largest())?);
            let gaps = |n: u64, rng: &mut Stream| {
                let (k, _) = relaxation(n / 2);
                let mut pair = Pair::split_at(n / 2, &problem, &schedule, rng)?;
                let mut apart = pair.runs[1].clone();
                while apart.steps() < k {
                    apart.push(&problem.draw(rng)?)?;
                }
                pair.run_to(k)?;
                let [first, second] = &pair.runs;
                Ok([second, &apart].map(|other| difference(first.iterate(), other.iterate())))
            };
            let batches = cx
                .replications("pairs", 64)
                .try_run(|rng| grid.map(|n| gaps(n, rng)))?;
            Ok(Self { grid, batches })
        })
    }

    fn moments(&self, power: i32) -> [Result<Curve>; 2] {
        [0, 1].map(|kind| {
            let moment = |gaps: &[Vec<f64>; 2]| mean(gaps[kind].iter().map(|x| x.powi(power)));
            let runs: Vec<Vec<_>> = self
                .batches
                .iter()
                .map(|it| it.iter().map(moment).collect())
                .collect();
            Ok(Curve::from_runs(&self.grid.points(), &runs)?)
        })
    }
}

fn gap_moment(cx: &Context, power: i32) -> Result<Outcome> {
    let (gaps, bounds) = (Gaps::shared(cx)?, N.bounds()?);
    let [coupled, apart] = gaps.moments(power);
    let (coupled, apart) = (coupled?, apart?);
    // The moments of the difference of two uniforms of variance 1.
    let (quantity, of_noise) = if power == 2 {
        ("E gap²", 2.0)
    } else {
        ("E gap⁴", 9.6)
    };
    let scales = gaps.grid.map(|n| Ok(relaxation(n / 2).1.powi(power)))?;
    let predicted: Vec<_> = scales.iter().map(|scale| of_noise * scale).collect();
    let bound = gaps.grid.map(|n| {
        let (i, k) = (n / 2, relaxation(n / 2).0);
        Ok(if power == 2 {
            bounds.lemma6_bound(i, k)
        } else {
            bounds.lemma7_bound(i, k)
        }
        .log10())
    })?;
    let least = bound.into_iter().fold(f64::INFINITY, f64::min).floor();
    // The curvature and g vary along the run, which adds a share of about power²·αᵢ/2.
    let slack = 0.007 * f64::from(power * power);
    let rate = Rate {
        quantity,
        exponent: -f64::from(power) * N.steps.gamma,
        tolerance: slack / 2.0,
    };
    let size = Check::new(
        format!("{quantity} in units of αᵢ∏(1 − αⱼ)"),
        coupled.clone().over(&scales).level(),
        Band::between(of_noise, of_noise * (1.0 + slack)).resolution(0.1 * of_noise),
    );
    let slope = rate.check(&coupled, gaps.grid, &predicted)?;
    Ok(
        Outcome::from(slope.control_curve("later samples differ too", &apart))
            .check(size)
            .note(format!(
                "The explicit bound is never under 10^{least} here, so it is not checked."
            )),
    )
}
