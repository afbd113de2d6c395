//! A run's checks of itself, on good and bad settings alike.

use polyak_rates::{Band, Estimate};
use polyak_report::Table;
use polyak_theory::normal_cdf;

use super::rows::{AXES, DIM, LeastSquares, TRUTH};
use super::trial::{Plan, Trial, Trials, Z, share};
use crate::{Check, Claim, Context, Outcome, Result};

const LENGTH: u64 = 4000;
const REPLICAS: usize = 50;
const SCALES: [f64; 3] = [0.02, 0.2, 1.0];
const GAMMAS: [f64; 3] = [0.55, 0.7, 0.85];
/// Along each of the Hessian's axes, in the standard errors of an exact fit.
const DISTANCES: [f64; 3] = [1.0, 10.0, 100.0];
const CONDITIONS: [f64; 3] = [1.0, 10.0, 1000.0];
/// The least predicted coverage that counts as right.
const RIGHT: f64 = 0.93;
/// Nearer than this, a run that forgets nothing may cover, and no check could tell.
const LUCKY: f64 = 10.0;
/// The rows of each kind in the table.
const SHOWN: usize = 5;

pub(super) fn claims() -> Vec<Claim> {
    vec![
        Claim::new(
            "estimate/checks/grid",
            "On 81 combinations of schedule, start and condition number, most of them bad, at most \
             20% of a coordinate's intervals miss with no warning. Where the linear theory says \
             that they cover, and not by a lucky start, at most 3% of runs warn. \
             Least squares, 4000 steps, 50 replicas.",
            grid,
        )
        .slow(),
    ]
}

struct Cell {
    name: String,
    /// The least coverage of a coordinate, by the linear theory.
    predicted: f64,
    /// Whether it is right, and would be from a start that is not `LUCKY`.
    sound: bool,
    trials: Trials,
}

impl Cell {
    fn run(cx: &Context, steps: [f64; 3], distance: f64, condition: f64) -> Result<Self> {
        let [c0, _, gamma] = steps;
        let name = format!("c₀ {c0}, γ {gamma}, start {distance}, condition {condition}");
        let (plan, curvatures) = (Plan::new(steps, LENGTH)?, [1.0, 1.0, condition.recip()]);
        let offsets = curvatures.map(|curvature| distance / (curvature * LENGTH as f64).sqrt());
        let predicted = predicted_coverage(&plan, curvatures, offsets);
        let unlucky = offsets.map(|offset| offset * (LUCKY / distance).max(1.0));
        let sound = predicted_coverage(&plan, curvatures, unlucky) >= RIGHT;
        // A rate of 3% needs more runs than one of 20%.
        let count = cx.pick(1, 1, 4) * if sound { 1000 } else { 200 };
        let start: [f64; DIM] =
            std::array::from_fn(|j| (0..DIM).map(|i| offsets[i] * AXES[i][j]).sum());
        let trials = Trials::run(
            cx.replications(&name, count),
            (
                LeastSquares {
                    rho: 0.0,
                    condition,
                },
                &TRUTH,
            ),
            plan.settings(REPLICAS).start(&start),
            LENGTH,
        )?;
        Ok(Self {
            name,
            predicted,
            sound,
            trials,
        })
    }

    fn greatest(&self, measure: fn(&Trials, usize) -> Estimate) -> Estimate {
        let all = (0..DIM).map(|j| measure(&self.trials, j));
        all.max_by(|a, b| a.value().total_cmp(&b.value()))
            .expect("there are coordinates")
    }

    fn row(&self) -> [String; 5] {
        let shares = [
            self.predicted,
            1.0 - self.greatest(Trials::misses).value(),
            self.greatest(Trials::silent_misses).value(),
            self.trials.warned().value(),
        ];
        let [predicted, coverage, silent, warned] = shares.map(|it| format!("{it:.3}"));
        [self.name.clone(), predicted, coverage, silent, warned]
    }
}

/// The least coverage of an interval that knows the average's variance, but not its bias.
fn predicted_coverage(plan: &Plan, curvatures: [f64; DIM], offsets: [f64; DIM]) -> f64 {
    let kept = |k: u64| f64::from(k >= plan.burn_in()) / (plan.length + 1 - plan.burn_in()) as f64;
    let (mut biases, mut variances) = ([0.0; DIM], [0.0; DIM]);
    for axis in 0..DIM {
        // How far the average moves when iterate k does, from the last k back to the start.
        let mut response = kept(plan.length);
        for k in (1..=plan.length).rev() {
            variances[axis] += curvatures[axis] * (plan.step(k) * response).powi(2);
            response = kept(k - 1) + (1.0 - plan.step(k) * curvatures[axis]) * response;
        }
        biases[axis] = response * offsets[axis];
    }
    let coverage = |j: usize| {
        let bias: f64 = (0..DIM).map(|i| biases[i] * AXES[i][j]).sum();
        let variance: f64 = (0..DIM).map(|i| variances[i] * AXES[i][j].powi(2)).sum();
        normal_cdf(Z - bias / variance.sqrt()) - normal_cdf(-Z - bias / variance.sqrt())
    };
    (0..DIM).map(coverage).fold(1.0, f64::min)
}

fn grid(cx: &Context) -> Result<Outcome> {
    let mut cells = Vec::new();
    for steps in SCALES
        .into_iter()
        .flat_map(|c0| GAMMAS.map(|gamma| [c0, 50.0, gamma]))
    {
        for (distance, condition) in DISTANCES
            .into_iter()
            .flat_map(|it| CONDITIONS.map(|other| (it, other)))
        {
            cells.push(Cell::run(cx, steps, distance, condition)?);
        }
    }
    let by_falling = |measure: &dyn Fn(&Cell) -> Estimate, wanted: fn(&Cell) -> bool| {
        let mut chosen: Vec<&Cell> = cells.iter().filter(|it| wanted(it)).collect();
        chosen.sort_by(|a, b| measure(b).value().total_cmp(&measure(a).value()));
        chosen
    };
    let silent = by_falling(&|cell| cell.greatest(Trials::silent_misses), |_| true);
    let missing = by_falling(&|cell| cell.greatest(Trials::misses), |_| true);
    let right = by_falling(&|cell| cell.trials.warned(), |cell| cell.sound);
    let lucky = by_falling(&|cell| cell.trials.warned(), |cell| {
        cell.predicted >= RIGHT && !cell.sound
    });
    let right_runs: Vec<&Trial> = right.iter().flat_map(|cell| &cell.trials.runs).collect();

    let mut table = Table::new([
        "Cell",
        "Predicted coverage",
        "Coverage",
        "Silent misses",
        "Runs that warn",
    ]);
    for cell in [&silent, &right, &lucky]
        .into_iter()
        .flat_map(|it| it.iter().take(SHOWN))
    {
        table.push(cell.row());
    }
    let quiet = Band::at_most(0.03);
    let checks = [
        Check::new(
            "silent misses in the worst cell",
            silent[0].greatest(Trials::silent_misses),
            Band::at_most(0.2),
        )
        .control("no checks", missing[0].greatest(Trials::misses)),
        Check::new(
            "runs that warn in the worst cell that covers",
            right[0].trials.warned(),
            quiet,
        )
        .control("the cell that covers least", missing[0].trials.warned()),
        Check::new(
            "runs that warn in all cells that cover",
            share(&right_runs, |run| run.warned),
            quiet.resolution(0.02),
        ),
    ];
    Ok(Outcome::from_iter(checks).table(table).note(format!(
        "The table has the {SHOWN} cells with the most silent misses, and then, of the {} that \
         cover, the {SHOWN} that warn most. Last come any that cover only by a start near \
         the answer. The steps are c₀/(50 + k)^γ. The start is in standard \
         errors of an exact fit, along each axis of the Hessian.",
        right.len()
    )))
}
