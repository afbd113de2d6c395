//! Runs of the engine, split into the linear statistic and its remainder as in (21) and (30).

use std::sync::Arc;

use polyak_engine::{Multipliers, Settings, Sgd, WeightLaw};
use polyak_oracle::{Draw, TestProblem};
use polyak_rates::{Curve, Stream};
use polyak_schedule::{Polynomial, Tabulated};
use polyak_theory::Linearisation;
use rand::Rng;

use super::setting::{CONSTANT_STEP, Grid, N, STACK, Setting, Steps, UNBIASED, mean, plain};
use crate::{Context, Result};

/// One path at one n.
#[derive(Debug, Clone, Copy)]
pub(super) struct Reading {
    /// θₙ₋₁ − θ*.
    pub(super) error: f64,
    /// √n(θ̄ₙ − θ*) in the real world, √n(θ̄ₙᵇ − θ̄ₙ) in the bootstrap's.
    pub(super) statistic: f64,
    /// W or Wᵇ.
    pub(super) linear: f64,
    /// The part of the real world's remainder that comes from g.
    pub(super) from_g: Option<f64>,
}

impl Reading {
    /// D or Dᵇ.
    pub(super) fn remainder(&self) -> f64 {
        self.statistic - self.linear
    }
}

/// The readings of some paths at each n of a grid.
type Batch = Vec<Vec<Reading>>;

/// Independent batches of paths: stacked real runs, or the replicas of one data set.
pub(super) struct Ensemble {
    pub(super) grid: Grid,
    batches: Vec<Batch>,
}

impl Ensemble {
    /// The mean of a function of a reading and its place on the grid.
    pub(super) fn mean_at(&self, of: impl Fn(&Reading, usize) -> f64) -> Result<Curve> {
        let at = |(j, readings): (usize, &Vec<Reading>)| mean(readings.iter().map(|it| of(it, j)));
        let means = |batch: &Batch| batch.iter().enumerate().map(at).collect();
        let runs: Vec<Vec<f64>> = self.batches.iter().map(means).collect();
        Ok(Curve::from_runs(&self.grid.points(), &runs)?)
    }

    pub(super) fn mean(&self, of: impl Fn(&Reading) -> f64) -> Result<Curve> {
        self.mean_at(|reading, _| of(reading))
    }

    pub(super) fn rms(&self, of: impl Fn(&Reading) -> f64) -> Result<Curve> {
        Ok(self.mean(|reading| of(reading).powi(2))?.powf(0.5))
    }

    /// A number from every path at the largest n.
    pub(super) fn at_end(&self, of: impl Fn(&Reading) -> f64) -> Vec<f64> {
        self.batches
            .iter()
            .filter_map(|batch| batch.last())
            .flatten()
            .map(of)
            .collect()
    }
}

/// The real world, or the bootstrap's given the data.
#[derive(Debug, Clone, Copy)]
pub(super) enum World {
    Real,
    Bootstrap,
}

impl World {
    /// Problem N.
    pub(super) fn nonlinear(self, cx: &Context) -> Result<Arc<Ensemble>> {
        self.simulate(cx, N, cx.pick(128, 160, 256), 6)
    }

    /// Problem N with other steps. Its rate settles later, so its runs are longer.
    pub(super) fn with_steps(self, cx: &Context, steps: Steps) -> Result<Arc<Ensemble>> {
        self.simulate(cx, Setting { steps, ..N }, cx.pick(96, 96, 128), 8)
    }

    /// The control with ε = 0.
    pub(super) fn unbiased(self, cx: &Context) -> Result<Arc<Ensemble>> {
        self.simulate(cx, UNBIASED, 48, 6)
    }

    /// The control whose step never shrinks. Its sixth moment needs many runs, but not long ones.
    pub(super) fn constant_step(self, cx: &Context) -> Result<Arc<Ensemble>> {
        self.simulate(cx, CONSTANT_STEP, 96, 4)
    }

    fn simulate(
        self,
        cx: &Context,
        setting: Setting,
        batches: usize,
        points: u32,
    ) -> Result<Arc<Ensemble>> {
        cx.shared(&format!("bootstrap/{self:?}/{setting:?}"), |cx| {
            let first = cx.pick(8, 10, 12);
            let grid = Grid::powers(first, first + points - 1);
            let (stacked, single) = (setting.problem(STACK)?, setting.problem(1)?);
            let formula = Tabulated::new(setting.steps, grid.largest());
            let simulation = Simulation {
                grid,
                schedule: setting.steps.schedule(grid.largest())?,
                linearisation: Linearisation::of(&stacked, formula)?,
            };
            let batches = cx
                .replications("batches", batches)
                .try_run(|rng| match self {
                    Self::Real => simulation.real(&stacked, rng),
                    Self::Bootstrap => simulation.bootstrap(&single, rng),
                })?;
            Ok(Ensemble { grid, batches })
        })
    }
}

struct Simulation {
    grid: Grid,
    schedule: Tabulated<Polynomial>,
    /// Of a stack of paths, be they coordinates or replicas.
    linearisation: Linearisation<Tabulated<Steps>>,
}

impl Simulation {
    fn real(&self, problem: &TestProblem, rng: &mut Stream) -> Result<Batch> {
        let mut sgd = Sgd::new(problem, plain(&self.schedule, rng))?;
        let mut linear = self.linearisation.statistic();
        let (mut from_g, mut g) = (linear.clone(), [0.0; STACK]);
        let mut noise = problem.draw(rng)?;
        let advance = |n: u64| {
            for _ in sgd.steps() + 1..n {
                problem.redraw(rng, &mut noise)?;
                problem.multiplicative_part(sgd.iterate(), &noise, &mut g);
                linear.push(noise.additive())?;
                from_g.push(&g)?;
                sgd.push(&noise)?;
            }
            let (root, average) = ((n as f64).sqrt(), sgd.average());
            let (linear, from_g) = (linear.value()?, from_g.value()?);
            let read = |j: usize| Reading {
                error: sgd.iterate()[j],
                statistic: root * average[j],
                linear: linear[j],
                from_g: Some(from_g[j]),
            };
            Ok((0..STACK).map(read).collect())
        };
        self.grid.map(advance)
    }

    fn bootstrap(&self, problem: &TestProblem, rng: &mut Stream) -> Result<Batch> {
        let seed = rng.next_u64();
        let mut sgd = Sgd::new(
            problem,
            Settings::new(&self.schedule).replicas(STACK).seed(seed),
        )?;
        let multipliers = Multipliers::new(WeightLaw::default(), seed);
        let (mut linear, mut weights) = (self.linearisation.statistic(), [0.0; STACK]);
        let mut noise = problem.draw(rng)?;
        let advance = |n: u64| {
            for k in sgd.steps() + 1..n {
                problem.redraw(rng, &mut noise)?;
                multipliers.fill(k, &mut weights);
                weights.iter_mut().for_each(|weight| *weight -= 1.0);
                linear.push_scaled(noise.additive()[0], &weights)?;
                sgd.push(&noise)?;
            }
            let (root, bootstrap, linear) = ((n as f64).sqrt(), sgd.bootstrap(), linear.value()?);
            let read = |j: usize| Reading {
                error: sgd.replica_iterates()[j],
                statistic: root * (bootstrap.replicas()[j] - bootstrap.estimate()[0]),
                linear: linear[j],
                from_g: None,
            };
            Ok((0..STACK).map(read).collect())
        };
        self.grid.map(advance)
    }
}
