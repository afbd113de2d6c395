//! The page that compares the bootstrap with its rivals, on the same runs.

use std::ops::ControlFlow;
use std::time::Instant;

use polyak_engine::{BatchMeans, Batches, Interval, IntervalKind, Settings, Sgd};
use polyak_oracle::TestProblem;
use polyak_rates::Estimate;
use polyak_report::{Axis, Chart, Color, Series, Table};
use polyak_schedule::{Polynomial, Tabulated};
use rand::Rng;

use super::trial::{LEVEL, Z, nominal, share};
use crate::{Check, Claim, Context, Outcome, Result, Topic, figure};

const PAGE: Topic = Topic {
    name: "methods",
    title: "Error bars for SGD, compared",
    introduction: &[
        "Five 95% intervals are read from the same runs of averaged SGD, with steps ½/(1 + k)^γ. \
         The problem is the mean of noise with variance 1, and each run starts at the answer, so \
         that no method is troubled by bias. At a finite n the average has the variance Σₙ/n, and \
         Σₙ nears its limit Σ∞ only like n^(γ−1). An interval that aims at Σ∞ is then too short.",
        "The multiplier bootstrap is Fang, Xu and Yang's (2018). Sheshukova, Samsonov, Belomestny, \
         Moulines, Shao, Zhang and Naumov prove that it follows Σₙ, with a bound at every n. The \
         plug-in is Chen, Lee, Tong and Zhang's (2020), online batch means are Zhu, Chen and Wu's \
         (2023), and random scaling is Lee, Liao, Seo and Shin's (2022). Those three have theorems \
         for the limit of large n. Equal batches of √n iterates are the classical batch means.",
        "All of these theorems are for plain steps. We know of none for the bootstrap under \
         momentum, AdaGrad or Adam, and polyak's block scheme for dependent samples has none.",
    ],
};

const METHODS: [(&str, Color); 5] = [
    ("bootstrap", Color::Blue),
    ("random scaling", Color::Green),
    ("plug-in", Color::Orange),
    ("online batch means", Color::Purple),
    ("√n equal batches", Color::Red),
];
const BOOTSTRAP: usize = 0;
const PLUG_IN: usize = 2;
const REPLICAS: usize = 50;
/// At n = 16 384 and γ = 0.85, Σₙ is 1.386·Σ∞, so the plug-in covers 0.904. With this many runs
/// that is 8.5 standard errors from 0.93. At n = 4096 and γ = 0.9 it covers 0.83, and needs few.
const RUNS_TO_REJECT_AT_LARGEST_N: usize = 9400;

pub(super) fn claims() -> Vec<Claim> {
    vec![
        Claim::new(
            "methods/comparison/against-gamma",
            "At n = 4096 the bootstrap covers 95% at every γ from 0.55 to 0.9. The plug-in falls \
             behind as γ grows.",
            |cx| {
                compare(
                    cx,
                    "γ",
                    [0.55, 0.65, 0.75, 0.85, 0.9].map(|it| (it, (4096, it))),
                    0,
                )
            },
        )
        .shown_on(&PAGE, "Against γ")
        .main_result(
            "The bootstrap against its rivals",
            "When the steps fall fast, only the bootstrap's intervals keep their level.",
        ),
        Claim::new(
            "methods/comparison/against-n",
            "At γ = 0.85 the bootstrap covers 95% at every n from 64 to 16 384, and the plug-in \
             has not caught up by the last.",
            |cx| {
                compare(
                    cx,
                    "n",
                    [64, 256, 1024, 4096, 16_384].map(|it| (it as f64, (it, 0.85))),
                    RUNS_TO_REJECT_AT_LARGEST_N,
                )
            },
        )
        .slow()
        .shown_on(&PAGE, "Against n"),
        Claim::new(
            "methods/comparison/cost",
            "No method changes the estimate, so all can be read from one run. Their times are \
             those of this machine, with d = 5.",
            cost,
        )
        .shown_on(&PAGE, "Cost"),
    ]
}

fn schedule(n: u64, gamma: f64) -> Result<Tabulated<Polynomial>> {
    Ok(Tabulated::new(Polynomial::new(0.5, 1.0, gamma)?, n))
}

/// Each run's interval by each method. Online batch means give none until two batches are whole.
struct Runs(Vec<[Option<Interval>; 5]>);

impl Runs {
    fn new(cx: &Context, (n, gamma): (u64, f64), count: usize) -> Result<Self> {
        let (problem, schedule) = (TestProblem::q(1), schedule(n, gamma)?);
        let settings = Settings::new(&schedule).replicas(REPLICAS).unchecked();
        let settings = settings
            .random_scaling()
            .plug_in()
            .batch_means(Batches::growing(gamma)?);
        let replications = cx.replications(&format!("{n} {gamma}"), count);
        let runs = replications.try_run(|rng| {
            let mut sgd = Sgd::new(&problem, settings.clone().seed(rng.next_u64()))?;
            let mut equal = BatchMeans::new(1, Batches::equal(n.isqrt())?);
            equal.push(sgd.iterate())?;
            sgd.run_observed(n - 1, |sgd| match equal.push(sgd.iterate()) {
                Ok(()) => ControlFlow::Continue(()),
                Err(_) => ControlFlow::Break(()),
            })?;
            let result = sgd.bootstrap();
            let of = |kind| result.intervals(LEVEL, kind).map(|intervals| intervals[0]);
            Result::Ok([
                Some(of(IntervalKind::Normal)?),
                Some(of(IntervalKind::RandomScaling)?),
                Some(of(IntervalKind::PlugIn)?),
                of(IntervalKind::BatchMeans).ok(),
                Some(equal.intervals(LEVEL)?[0]),
            ])
        })?;
        Ok(Self(runs))
    }

    /// The coverage, and the mean length as a multiple of 2z·√(Σ∞/n).
    fn measure(&self, method: usize, n: u64) -> Option<[Estimate; 2]> {
        let intervals: Vec<Interval> = self
            .0
            .iter()
            .map(|run| run[method])
            .collect::<Option<_>>()?;
        let widths: Vec<f64> = intervals.iter().map(Interval::width).collect();
        let length = Estimate::mean(&widths).scaled((n as f64).sqrt() / (2.0 * Z));
        Some([share(&intervals, |it| it.contains(0.0)), length])
    }
}

/// The last cell holds the control, and has at least `last_runs`.
fn compare(
    cx: &Context,
    axis: &str,
    cells: [(f64, (u64, f64)); 5],
    last_runs: usize,
) -> Result<Outcome> {
    let mut measured = Vec::new();
    for ((place, (n, gamma)), least) in cells.into_iter().zip([0, 0, 0, 0, last_runs]) {
        let runs = Runs::new(cx, (n, gamma), cx.pick(1200, 2500, 10_000).max(least))?;
        measured.push((place, [0, 1, 2, 3, 4].map(|method| runs.measure(method, n))));
    }
    let mut outcome = Outcome::new();
    let panels = [
        ("Coverage", "coverage", LEVEL),
        ("Length", "multiple of the length under Σ∞", 1.0),
    ];
    for (panel, (title, label, reference)) in panels.into_iter().enumerate() {
        let x = if axis == "n" {
            Axis::log(axis)
        } else {
            Axis::linear(axis)
        };
        let mut chart = Chart::new(
            format!("{title} of 95% intervals against {axis}"),
            x,
            Axis::linear(label),
        );
        for (method, (name, color)) in METHODS.into_iter().enumerate() {
            let points = measured
                .iter()
                .filter_map(|(x, cell)| Some((*x, cell[method]?[panel])));
            let (points, bars): (Vec<_>, Vec<_>) = points
                .map(|(x, y)| ((x, y.value()), 2.0 * y.std_error()))
                .unzip();
            if !points.is_empty() {
                chart = chart.with(
                    Series::points(name, points)
                        .errors(bars)
                        .joined()
                        .color(color),
                );
            }
        }
        let reference = Series::horizontal("", reference)
            .dashed()
            .thin()
            .color(Color::Black);
        outcome = outcome.figure(figure::with_bars(chart.with(reference)));
    }
    let mut table = Table::new([axis].into_iter().chain(METHODS.map(|method| method.0)));
    let coverage = |cell: &[Option<[Estimate; 2]>; 5], method: usize| {
        cell[method]
            .map(|it| it[0])
            .ok_or("a method gave no interval")
    };
    let plug_in = coverage(&measured[measured.len() - 1].1, PLUG_IN)?;
    for (index, (place, cell)) in measured.iter().enumerate().rev() {
        let name = format!("the bootstrap's coverage at {axis} = {place}");
        let check = Check::new(name, coverage(cell, BOOTSTRAP)?, nominal().resolution(0.05));
        outcome = outcome.check(match index + 1 == measured.len() {
            true => check.control("the plug-in", plug_in),
            false => check,
        });
    }
    for (place, cell) in &measured {
        let shown = |[coverage, length]: [Estimate; 2]| {
            format!("{:.3}, {:.2}", coverage.value(), length.value())
        };
        table.push(
            [place.to_string()]
                .into_iter()
                .chain(cell.map(|it| it.map_or("none".to_owned(), shown))),
        );
    }
    Ok(outcome.table(table).note(
        "The table gives coverage, then length. Online batch means begin batch m at m^(2/(1−γ)), \
         and give no interval until two batches are whole.",
    ))
}

fn cost(cx: &Context) -> Result<Outcome> {
    const SIZES: [u64; 4] = [256, 1024, 4096, 16_384];
    let (problem, schedule) = (TestProblem::q(5), schedule(SIZES[3], 0.75)?);
    let bare = Settings::new(&schedule).replicas(0).seed(cx.seed());
    let variants = [
        bare.clone().replicas(REPLICAS),
        bare.clone().random_scaling(),
        bare.clone().plug_in(),
        bare.clone().batch_means(Batches::growing(0.75)?),
        bare.clone().batch_means(Batches::equal(64)?),
        bare,
    ];
    let labels = METHODS.into_iter().chain([("no interval", Color::Grey)]);
    let mut chart = Chart::new("Time of a run", Axis::log("n"), Axis::log("milliseconds"));
    let mut estimates = Vec::new();
    for (settings, (name, color)) in variants.iter().zip(labels) {
        let mut best = [f64::INFINITY; SIZES.len()];
        for _ in 0..5 {
            let (mut sgd, start) = (Sgd::new(&problem, settings.clone())?, Instant::now());
            for (best, n) in best.iter_mut().zip(SIZES) {
                sgd.run(n - sgd.steps())?;
                *best = best.min(1e3 * start.elapsed().as_secs_f64());
            }
            estimates.push(sgd.average());
        }
        let points = SIZES.map(|n| n as f64).into_iter().zip(best);
        chart = chart.with(Series::points(name, points).joined().color(color));
    }
    let same = estimates.iter().all(|estimate| *estimate == estimates[0]);
    Ok(Outcome::from(Check::holds(
        "every method's run has the same estimate",
        same,
    ))
    .figure(chart)
    .note(format!(
        "No cost depends on γ. A step takes B + 1 gradients under the bootstrap, here with \
             B = {REPLICAS}; d + 1 under the plug-in; and one under the others."
    )))
}
