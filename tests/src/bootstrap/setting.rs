//! The problems, step sizes and grids that the simulations share.

use polyak_engine::{Settings, Sgd, WeightLaw};
use polyak_oracle::TestProblem;
use polyak_rates::{Curve, Stream};
use polyak_schedule::{Polynomial, Schedule, Tabulated};
use rand::{Rng, RngExt};

use crate::Result;

/// Independent one-dimensional runs are stacked this many at a time, as one diagonal problem.
pub(super) const STACK: usize = 128;

/// α_k = c₀/(k₀ + k)^γ.
///
/// Runs take their steps from [`Steps::schedule`], as users do. Predictions take them from this
/// type's own formula, so that a fault in the library's schedule cannot move both alike.
#[derive(Debug, Clone, Copy)]
pub(super) struct Steps {
    pub(super) c0: f64,
    pub(super) k0: f64,
    pub(super) gamma: f64,
}

impl Schedule for Steps {
    fn step(&self, k: u64) -> f64 {
        self.c0 / (self.k0 + k as f64).powf(self.gamma)
    }
}

impl Steps {
    pub(super) const fn new(c0: f64, gamma: f64) -> Self {
        Self { c0, k0: 1.0, gamma }
    }

    pub(super) fn polynomial(self) -> Result<Polynomial> {
        Ok(Polynomial::new(self.c0, self.k0, self.gamma)?)
    }

    /// The library's schedule, tabulated for runs of up to `n` steps.
    pub(super) fn schedule(self, n: u64) -> Result<Tabulated<Polynomial>> {
        Ok(Tabulated::new(self.polynomial()?, n))
    }
}

/// A one-dimensional test problem with G = Σ_ξ = 1, started at θ* = 0, and its steps.
#[derive(Debug, Clone, Copy)]
pub(super) struct Setting {
    pub(super) epsilon: f64,
    pub(super) rho: f64,
    pub(super) steps: Steps,
}

/// Problem N. A run forgets its start like exp(−n^(1−γ)), so slopes settle early only for small γ.
pub(super) const N: Setting = Setting {
    epsilon: 0.5,
    rho: 0.5,
    steps: Steps::new(0.375, 0.6),
};
/// N without its nonlinearity, and so without bias.
pub(super) const UNBIASED: Setting = Setting { epsilon: 0.0, ..N };
/// N with a step that never shrinks.
pub(super) const CONSTANT_STEP: Setting = Setting {
    steps: Steps::new(0.05, 0.0),
    ..N
};

impl Setting {
    pub(super) fn problem(self, dim: usize) -> Result<TestProblem> {
        let builder = TestProblem::builder(dim).nonlinearity(self.epsilon);
        Ok(builder.multiplicative_noise(self.rho).build()?)
    }
}

/// Sample sizes n that double. As in the paper, the average at n follows n − 1 steps.
#[derive(Debug, Clone, Copy)]
pub(super) struct Grid {
    first: u32,
    last: u32,
}

impl Grid {
    /// From 2^`first` to 2^`last`.
    pub(super) fn powers(first: u32, last: u32) -> Self {
        Self { first, last }
    }

    pub(super) fn sizes(self) -> impl Iterator<Item = u64> {
        (self.first..=self.last).map(|power| 1 << power)
    }

    /// The last `count` sizes.
    pub(super) fn tail(self, count: usize) -> Self {
        Self::powers(self.last + 1 - count as u32, self.last)
    }

    pub(super) fn largest(self) -> u64 {
        1 << self.last
    }

    pub(super) fn points(self) -> Vec<f64> {
        self.sizes().map(|n| n as f64).collect()
    }

    pub(super) fn map<T>(self, value: impl FnMut(u64) -> Result<T>) -> Result<Vec<T>> {
        self.sizes().map(value).collect()
    }

    pub(super) fn curve(self, values: &[f64]) -> Result<Curve> {
        Ok(Curve::exact(&self.points(), values)?)
    }
}

/// Settings for a run with no replicas.
pub(super) fn plain<S: Schedule>(schedule: S, rng: &mut Stream) -> Settings<S> {
    Settings::new(schedule).replicas(0).seed(rng.next_u64())
}

/// Runs on to each n of a grid, and reads the run there.
pub(super) fn read_along<S: Schedule, T>(
    grid: Grid,
    problem: &TestProblem,
    settings: Settings<S>,
    read: impl Fn(&Sgd<&TestProblem, S>) -> T,
) -> Result<Vec<T>> {
    let mut sgd = Sgd::new(problem, settings)?;
    let advance = |n: u64| {
        sgd.run(n - 1 - sgd.steps())?;
        Ok(read(&sgd))
    };
    grid.map(advance)
}

/// Weights of mean 1 whose variance is ¼ in place of 1: a wrong bootstrap.
pub(super) fn quarter_variance() -> Result<WeightLaw> {
    Ok(WeightLaw::custom(0.5, 1.5, |rng: &mut dyn Rng| {
        if rng.random() { 0.5 } else { 1.5 }
    })?)
}

pub(super) fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let (sum, count) = values
        .into_iter()
        .fold((0.0, 0.0), |(sum, count), x| (sum + x, count + 1.0));
    sum / count
}
