//! The largest error along a whole run: Lemma 13 for a replica, Lemma 14 for the run itself.

use std::f64::consts::E;
use std::sync::Arc;

use polyak_engine::{Settings, Sgd, WeightLaw};
use polyak_oracle::TestProblem;
use polyak_rates::{Band, Curve, Estimate, Replications};
use polyak_schedule::{Schedule, Tabulated};
use polyak_theory::{Bounds, Instance, Reading};
use rand::Rng;

use super::ensemble::World;
use super::prediction::under_bound;
use super::setting::{CONSTANT_STEP, Grid, N, Steps};
use crate::{Check, Claim, Context, Outcome, Result};

/// The lemmas' δ.
const FAILURE: f64 = 0.01;
/// With these, and the weights that go with them, problem S meets A1 to A5.
const S_STEPS: Steps = Steps {
    c0: 30.0,
    k0: 400.0,
    gamma: 0.75,
};

pub(super) fn claims() -> Vec<Claim> {
    vec![
        Claim::new(
            "bootstrap/lemma-13",
            "With probability 99%, a replica's |θₖᵇ − θ*|²/αₖ stays under K₁·ln(100en) for all k up \
             to n. The constant is checked on problem S, which meets A1 to A5; it is loose, so \
             problem N checks that the maximum grows no faster than the logarithm.",
            |cx| largest_error(cx, World::Bootstrap),
        )
        .slow(),
        Claim::new(
            "bootstrap/lemma-14",
            "With probability 99%, the run's own |θₖ − θ*|²/αₖ stays under K₂·ln(100en) for all k up \
             to n. As for Lemma 13, problem S checks the constant and problem N the growth.",
            |cx| largest_error(cx, World::Real),
        )
        .slow(),
    ]
}

/// Runs with one replica each.
struct Experiment {
    problem: TestProblem,
    /// The steps taken.
    steps: Steps,
    /// The αₖ that divides the squared error.
    scale: Steps,
    weights: WeightLaw,
    start: f64,
}

/// The quantile of max x²/α over ln(en/δ), for the run and for its replica.
type Quantiles = [Curve; 2];

impl Experiment {
    fn quantiles(&self, grid: Grid, runs: Replications) -> Result<Quantiles> {
        let schedule = self.steps.schedule(grid.largest())?;
        let scale = Tabulated::new(self.scale, grid.largest());
        let runs: Vec<Vec<[f64; 2]>> = runs.try_run(|rng| {
            let settings = Settings::new(&schedule).replicas(1).seed(rng.next_u64());
            let settings = settings.weights(self.weights.clone()).start(&[self.start]);
            let (mut sgd, mut largest) = (Sgd::new(&self.problem, settings)?, [0.0_f64; 2]);
            grid.map(|n| {
                sgd.run_observed(n - sgd.steps(), |sgd| {
                    let errors = [sgd.iterate()[0], sgd.replica_iterates()[0]];
                    for (largest, error) in largest.iter_mut().zip(errors) {
                        *largest = largest.max(error * error / scale.step(sgd.steps()));
                    }
                    std::ops::ControlFlow::Continue(())
                })?;
                Ok(largest.map(|largest| largest / (E * n as f64 / FAILURE).ln()))
            })
        })?;
        // Running maxima move together, so taking them as independent overstates the slope's error.
        let curve = |path: usize| {
            let column = |j: usize| runs.iter().map(|run| run[j][path]).collect::<Vec<_>>();
            let quantile = |j| Estimate::quantile(&column(j), 1.0 - FAILURE);
            Curve::independent(
                &grid.points(),
                &(0..grid.sizes().count()).map(quantile).collect::<Vec<_>>(),
            )
        };
        Ok([curve(0)?, curve(1)?])
    }
}

/// The quantiles on N, on N with a constant step, and on S.
fn quantiles(cx: &Context) -> Result<Arc<[Quantiles; 3]>> {
    cx.shared("bootstrap/maxima", |cx| {
        let grid = Grid::powers(7, cx.pick(12, 12, 15));
        let on_n = |steps| -> Result<Experiment> {
            let weights = WeightLaw::two_point(0.2)?;
            Ok(Experiment {
                problem: TestProblem::n(1),
                steps,
                scale: N.steps,
                weights,
                start: 0.0,
            })
        };
        let on_s = Experiment {
            problem: TestProblem::s(1),
            steps: S_STEPS,
            scale: S_STEPS,
            weights: WeightLaw::two_point(1.0 / 26.0)?,
            start: 1.0,
        };
        Ok([
            on_n(N.steps)?.quantiles(grid, cx.replications("N", 8192))?,
            on_n(CONSTANT_STEP.steps)?.quantiles(grid, cx.replications("constant", 4096))?,
            on_s.quantiles(grid, cx.replications("S", 1024))?,
        ])
    })
}

fn largest_error(cx: &Context, world: World) -> Result<Outcome> {
    let instance = Instance::of(&TestProblem::s(1), S_STEPS.polynomial()?)?.start_distance(1.0)?;
    let bounds = Bounds::new(&instance.weight_range(0.8, 6.0)?, Reading::Corrected)?;
    let (path, constant) = match world {
        World::Real => (0, bounds.lemma14().k2.value()),
        World::Bootstrap => (1, bounds.lemma13().k1.value()),
    };
    let quantiles = quantiles(cx)?;
    let [on_n, constant_step, on_s] = quantiles.each_ref().map(|curves| &curves[path]);
    let shape = Check::slope(
        "slope of the 99% quantile over ln(100en)",
        on_n,
        Band::at_most(0.0),
    )
    .control_curve("constant step", constant_step)
    .axes("n", "quantile of max |θₖ − θ*|²/αₖ, over ln(100en)");
    let bound = vec![constant; on_s.grid().len()];
    let share = on_s.clone().over(&bound).last();
    Ok(Outcome::from(shape)
        .check(under_bound(
            "on S, the quantile is under the bound at every n",
            on_s,
            &bound,
        ))
        .note(format!(
            "On S at the largest n, the quantile is {share} of the bound."
        )))
}
