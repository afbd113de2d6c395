//! Samples that depend on their neighbours in time.

mod problems;

use std::convert::Infallible;

use polyak_oracle::Markov;
use polyak_rates::{Band, Estimate};
use polyak_report::{Axis, Chart, Color, Series, Table};

use crate::methods::rows::{LeastSquares, TRUTH};
use crate::methods::trial::{Plan, Trials, Z, nominal};
use crate::{Check, Claim, Context, Outcome, Result, figure};
use problems::{Logistic, Ring};

const LENGTH: u64 = 20_000;
const REPLICAS: usize = 20;
const LEAST_SQUARES_STEPS: [f64; 3] = [0.5, 100.0, 0.6];

pub(crate) fn claims() -> Vec<Claim> {
    vec![
        Claim::new(
            "dependent/autoregression",
            "Least squares on 20 000 rows whose columns and noise are autoregressions with ρ = 0.9. \
             Block multipliers cover 95% at close to the ideal length, and seldom warn. Independent \
             multipliers do not cover, and say so.",
            autoregression,
        )
        .main_result(
            "Time series",
            "With `dependent` on, intervals cover on rows that are strongly correlated in time.",
        ),
        Claim::new(
            "dependent/td",
            "The same for linear TD(0) along one trajectory of 20 000 steps, where the features \
             cannot fit the value function. The steps are short: thrice these leave the average \
             with a bias of 0.7 standard errors.",
            |cx| Ok(coverage(cx, (Ring, &Ring::solution()), [1.0, 100.0, 0.6], 2000)?.0),
        )
        .slow(),
        Claim::new(
            "dependent/logistic",
            "The same for a problem that is not linear: logistic regression on 20 000 rows whose \
             column and latent noise are autoregressions with ρ = 0.9.",
            |cx| Ok(coverage(cx, (Logistic, &Logistic::SOLUTION), [2.0, 100.0, 0.6], 200)?.0),
        )
        .slow(),
        Claim::new(
            "dependent/where-it-fails",
            "The blocks fail once the samples' correlation time nears their length, which is at \
             most 737 here. The run then warns, so that at every correlation time at most 20% of \
             intervals miss in silence. Least squares on 20 000 autoregressive rows.",
            failure,
        )
        .slow()
        .main_result(
            "Where the blocks fail",
            "When the dependence outlasts the blocks, the intervals miss, and the run says so.",
        ),
    ]
}

fn coverage<O: Markov<Error = Infallible> + Copy + Sync>(
    cx: &Context,
    problem: (O, &[f64]),
    steps: [f64; 3],
    control_runs: usize,
) -> Result<(Outcome, Trials)> {
    let plan = Plan::new(steps, LENGTH)?;
    let settings = plan.settings(REPLICAS);
    let independent = Trials::run(
        cx.replications("independent", control_runs),
        problem,
        settings.clone(),
        LENGTH,
    )?;
    let runs = cx.replications("blocks", cx.pick(500, 3000, 12_000));
    let blocks = Trials::run(runs, problem, settings.dependent(), LENGTH)?;
    let control = (0..problem.1.len()).map(|j| independent.coverage(j));
    let control = control
        .min_by(|a, b| a.value().total_cmp(&b.value()))
        .ok_or("no coordinates")?;
    let covers = (0..problem.1.len()).map(|j| {
        Check::new(
            format!("coverage of coordinate {j}"),
            blocks.coverage(j),
            nominal(),
        )
        .control("independent multipliers, at their worst", control)
    });
    let quiet = Check::new("runs that warn", blocks.warned(), Band::at_most(0.03))
        .control("independent multipliers", independent.warned());
    Ok((covers.chain([quiet]).collect(), blocks))
}

fn autoregression(cx: &Context) -> Result<Outcome> {
    const RHO: f64 = 0.9;
    let (outcome, blocks) = coverage(
        cx,
        (LeastSquares::series(RHO), &TRUTH),
        LEAST_SQUARES_STEPS,
        200,
    )?;
    let ideal = 2.0 * Z * ((1.0 + RHO) / (1.0 - RHO) / (0.9 * LENGTH as f64)).sqrt();
    // Student's t, with about 13 degrees of freedom, accounts for 1.08.
    let band = Band::between(1.0, 1.2).resolution(0.06);
    let length = blocks.length(0).scaled(ideal.recip());
    Ok(outcome.check(Check::new(
        "the intercept's length over the ideal",
        length,
        band,
    )))
}

fn failure(cx: &Context) -> Result<Outcome> {
    const TIMES: [f64; 7] = [10.0, 50.0, 100.0, 200.0, 400.0, 1000.0, 3000.0];
    let plan = Plan::new(LEAST_SQUARES_STEPS, LENGTH)?;
    let mut cells = Vec::new();
    for time in TIMES {
        let problem = (LeastSquares::series((-time.recip()).exp()), &TRUTH[..]);
        let runs = cx.replications(&time.to_string(), cx.pick(500, 500, 3000));
        cells.push(Trials::run(
            runs,
            problem,
            plan.settings(REPLICAS).dependent(),
            LENGTH,
        )?);
    }
    // The intercept's gradient keeps its correlation longest.
    let (shortest, longest) = (&cells[0], &cells[cells.len() - 1]);
    let fails = Check::new(
        "coverage at the longest time",
        longest.coverage(0),
        Band::at_most(0.8),
    );
    let mut outcome = Outcome::from(fails.control("the shortest time", shortest.coverage(0)));
    let mut table = Table::new([
        "Correlation time",
        "Coverage",
        "Runs that warn",
        "Silent misses",
    ]);
    let measures = |cell: &Trials| [cell.coverage(0), cell.warned(), cell.silent_misses(0)];
    for (time, cell) in TIMES.iter().zip(&cells) {
        let name = format!("silent misses at a correlation time of {time}");
        outcome = outcome.check(Check::new(
            name,
            cell.silent_misses(0),
            Band::at_most(0.2).resolution(0.1),
        ));
        let shown = measures(cell).map(|it| format!("{:.3}", it.value()));
        table.push([time.to_string()].into_iter().chain(shown));
    }
    let axes = (
        Axis::log("correlation time, in samples"),
        Axis::linear("share of runs"),
    );
    let mut chart = Chart::new("As the dependence outgrows the blocks", axes.0, axes.1);
    let lines = [
        ("cover", Color::Blue),
        ("warn", Color::Orange),
        ("miss in silence", Color::Red),
    ];
    for (index, (name, color)) in lines.into_iter().enumerate() {
        let shares: Vec<Estimate> = cells.iter().map(|cell| measures(cell)[index]).collect();
        let series = Series::points(
            name,
            TIMES.into_iter().zip(shares.iter().map(Estimate::value)),
        );
        chart = chart.with(
            series
                .errors(shares.iter().map(|it| 2.0 * it.std_error()))
                .joined()
                .color(color),
        );
    }
    Ok(outcome.figure(figure::with_bars(chart)).table(table))
}
