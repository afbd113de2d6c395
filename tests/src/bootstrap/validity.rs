//! The bootstrap's law against the real world's: Theorem 1.

use polyak_engine::{Settings, Sgd, WeightLaw};
use polyak_oracle::{Oracle, TestProblem};
use polyak_rates::{Band, Curve, Replications, Stream};
use polyak_schedule::Schedule;
use polyak_theory::kuiper;
use rand::Rng;

use super::setting::{Grid, N, STACK, Steps, plain, quarter_variance, read_along};
use crate::{Check, Claim, Context, Outcome, Result};

pub(super) fn claims() -> Vec<Claim> {
    vec![
        Claim::new(
            "bootstrap/theorem-1",
            "Given one data set, the law of √n(θ̄ₙᵇ − θ̄ₙ) nears that of √n(θ̄ₙ − θ*) in convex \
             distance, at least as fast as n^(1/2−γ). It is faster in fact, because the bootstrap \
             repeats the real world's bias. Problem N, γ = 0.6.",
            one_dimension,
        )
        .slow(),
    ]
}

/// Draws from both worlds, for each n of a grid.
pub(super) struct Worlds<'a> {
    pub(super) grid: Grid,
    pub(super) steps: Steps,
    pub(super) problem: &'a TestProblem,
    /// The problem itself, or independent copies of it as one.
    pub(super) stacked: &'a TestProblem,
}

impl Worlds<'_> {
    /// For each data set and n, `distance` between so many real errors and as many replicas' errors.
    /// Each data set has real runs of its own, so that the results are independent.
    pub(super) fn compare<T: Send>(
        &self,
        data_sets: Replications,
        draws: usize,
        weights: &WeightLaw,
        distance: impl Fn(&[f64], &[f64], u64) -> Result<T> + Sync,
    ) -> Result<Vec<Vec<T>>> {
        let schedule = self.steps.schedule(self.grid.largest())?;
        data_sets.try_run(|rng| {
            let real = self.real(&schedule, draws, rng)?;
            let settings = Settings::new(&schedule)
                .replicas(draws)
                .weights(weights.clone());
            let replicas = read_along(
                self.grid,
                self.problem,
                settings.seed(rng.next_u64()),
                centred_replicas,
            )?;
            let pairs = real.iter().zip(&replicas).zip(self.grid.sizes());
            pairs
                .map(|((real, replicas), n)| distance(real, replicas, n))
                .collect()
        })
    }

    fn real(
        &self,
        schedule: &impl Schedule,
        draws: usize,
        rng: &mut Stream,
    ) -> Result<Vec<Vec<f64>>> {
        let mut errors = vec![Vec::new(); self.grid.sizes().count()];
        while errors[0].len() < draws * self.problem.dim() {
            let run = read_along(self.grid, self.stacked, plain(schedule, rng), |sgd| {
                sgd.average()
            })?;
            errors
                .iter_mut()
                .zip(run)
                .for_each(|(errors, more)| errors.extend(more));
        }
        Ok(errors)
    }
}

pub(super) fn centred_replicas<S: Schedule>(sgd: &Sgd<&TestProblem, S>) -> Vec<f64> {
    let bootstrap = sgd.bootstrap();
    let centres = bootstrap.estimate().iter().cycle();
    bootstrap
        .replicas()
        .iter()
        .zip(centres)
        .map(|(replica, centre)| replica - centre)
        .collect()
}

pub(super) const FLOOR_NOTE: &str = "Two samples of one law lie the noise floor apart. The floor \
    adds to every point and flattens the slope, so it can only count against these one-sided checks.";

fn one_dimension(cx: &Context) -> Result<Outcome> {
    let grid = Grid::powers(5, cx.pick(10, 10, 12));
    let worlds = Worlds {
        grid,
        steps: N.steps,
        problem: &N.problem(1)?,
        stacked: &N.problem(STACK)?,
    };
    let measure = |label: &str, draws: usize, weights: WeightLaw| -> Result<(Curve, f64)> {
        let runs = worlds.compare(
            cx.replications(label, 80),
            draws,
            &weights,
            |real, replicas, _| Ok(kuiper(real, replicas)?),
        )?;
        let values: Vec<Vec<_>> = runs
            .iter()
            .map(|run| run.iter().map(|it| it.value()).collect())
            .collect();
        Ok((
            Curve::from_runs(&grid.points(), &values)?,
            runs[0][0].noise_floor(),
        ))
    };
    let (measured, floor) = measure("right", cx.pick(4096, 4096, 32_768), WeightLaw::default())?;
    let (control, _) = measure("narrow", 512, quarter_variance()?)?;
    let slope = Check::slope(
        "slope of the convex distance",
        &measured,
        Band::at_most(0.5 - N.steps.gamma).fixed(),
    )
    .control_curve("weights of variance ¼", &control)
    .predicted("noise floor", &grid.curve(&grid.map(|_| Ok(floor))?)?)
    .axes("n", "mean convex distance");
    // One data set gives Σₙᵇ and the bias each to within about 1/√n.
    let small = Band::at_most(floor + (grid.largest() as f64).powf(-0.5));
    let last = Check::new("the distance at the largest n", measured.last(), small)
        .control("weights of variance ¼", control.last());
    Ok(Outcome::from(slope).check(last).note(FLOOR_NOTE))
}
