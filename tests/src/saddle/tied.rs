//! The predicted range of the time to leave, where several descent directions are tied.

use std::convert::Infallible;

use polyak_engine::{Optimizer, Settings, Sgd};
use polyak_oracle::{Draw, Oracle};
use polyak_rates::{Band, Estimate};
use polyak_saddle::landscape::Separable;
use polyak_saddle::methods::{Perturbation, Perturbed};
use polyak_saddle::{Adam, Diagnoser, DiagnoserBuilder};
use polyak_schedule::Constant;
use rand::{Rng, RngExt};

use super::runs::{Method, steps_until};
use crate::{Check, Claim, Context, Outcome, Result};

const INPUTS: usize = 3;
const UNITS: usize = 8;
const DIM: usize = UNITS * (INPUTS + 1);
const ROWS: usize = 4;

pub(super) fn claims() -> Vec<Claim> {
    let slow = Claim::new(
        "saddle/exit-time/tied/slow",
        "At the top of a quadratic with 8 tied descent directions, an exit takes too long for \
         trial runs. The quadratic model's 10% to 90% range holds 70% to 90% of the exits.",
        too_slow_to_try,
    );
    let network = Claim::new(
        "saddle/exit-time/tied",
        "A tanh network starts near zero, where its 8 hidden units tie the lowest eigenvalue. The \
         diagnosis's 10% to 90% range holds 70% to 90% of the exits, under plain SGD, momentum \
         and Adam.",
        network,
    );
    vec![network, slow.slow()]
}

/// Σ aⱼ·tanh(wⱼ·x) under the squared loss, on batches of uniform x with y = 2x₁ + uniform noise.
struct Network;

impl Oracle for Network {
    /// Each row holds x, and then y.
    type Sample = [[f64; INPUTS + 1]; ROWS];
    type Error = Infallible;

    fn dim(&self) -> usize {
        DIM
    }

    fn gradient(
        &self,
        theta: &[f64],
        rows: &Self::Sample,
        out: &mut [f64],
    ) -> std::result::Result<(), Infallible> {
        let (units, out) = (theta.as_chunks::<4>().0, out.as_chunks_mut::<4>().0);
        out.fill([0.0; 4]);
        for [x @ .., y] in rows {
            let hidden: [f64; UNITS] = std::array::from_fn(|j| {
                let input: f64 = x.iter().zip(units[j]).map(|(x, w)| x * w).sum();
                input.tanh()
            });
            let output: f64 = units.iter().zip(hidden).map(|([.., a], h)| a * h).sum();
            let error = (output - y) / ROWS as f64;
            for (([by_w @ .., by_a], [.., a]), h) in out.iter_mut().zip(units).zip(hidden) {
                *by_a += error * h;
                for (by_w, x) in by_w.iter_mut().zip(x) {
                    *by_w += error * a * (1.0 - h * h) * x;
                }
            }
        }
        Ok(())
    }
}

impl Draw for Network {
    fn draw<R: Rng + ?Sized>(&self, rng: &mut R) -> std::result::Result<Self::Sample, Infallible> {
        Ok([(); ROWS].map(|()| {
            let [first, second, third, noise] = [(); 4].map(|()| rng.random_range(-1.0..1.0));
            [first, second, third, 2.0 * first + noise]
        }))
    }
}

/// One optimiser, as the diagnosis is told of it and as the engine runs it.
struct Setting {
    name: &'static str,
    step: f64,
    diagnoser: DiagnoserBuilder,
    optimizer: Optimizer,
}

impl Setting {
    fn new(
        name: &'static str,
        step: f64,
        optimizer: Optimizer,
        tell: impl Fn(DiagnoserBuilder) -> DiagnoserBuilder,
    ) -> Self {
        let diagnoser = tell(Diagnoser::builder(step).batch(32).samples(200));
        Self {
            name,
            step,
            diagnoser,
            optimizer,
        }
    }

    /// Each of `count` diagnoses is of a start within `scale` of 0, and meets `runs` exits.
    fn check(
        &self,
        cx: &Context,
        method: &impl Method,
        scale: f64,
        (count, runs): (usize, usize),
    ) -> Result<Check> {
        let shares = cx.replications(self.name, count).try_run(|rng| {
            let draw = |_| scale * rng.random_range(-1.0..1.0);
            let start: Vec<f64> = (0..method.dim()).map(draw).collect();
            let diagnoser = self.diagnoser.clone().seed(rng.next_u64()).build()?;
            let diagnosis = diagnoser.diagnose(method, &start)?;
            let exit = diagnosis.exit().ok_or("no exit")?;
            let (times, law) = (exit.times(), exit.law().ok_or("no exit law")?);
            let ranges = [
                times.quantile(0.1)?..=times.quantile(0.9)?,
                law.quantile(0.1)?..=law.quantile(0.9)?,
            ];
            let mut shares = [0.0; 2];
            for _ in 0..runs {
                let steps = self.steps_to_leave(method, &start, exit.radius(), rng)?;
                for (share, range) in shares.iter_mut().zip(&ranges) {
                    *share += f64::from(range.contains(&steps)) / runs as f64;
                }
            }
            Result::Ok(shares)
        })?;
        let [held, by_law] =
            [0, 1].map(|i| Estimate::mean(&shares.iter().map(|it| it[i]).collect::<Vec<_>>()));
        let name = format!("share of exits within the range, {}", self.name);
        let check = Check::new(name, held, Band::between(0.7, 0.9).fixed());
        Ok(check.control("the law along one direction", by_law))
    }

    fn steps_to_leave(
        &self,
        method: &impl Method,
        start: &[f64],
        radius: f64,
        rng: &mut impl Rng,
    ) -> Result<f64> {
        let settings = Settings::new(Constant::new(self.step)?).replicas(0);
        let settings = settings.optimizer(self.optimizer.clone()).unchecked();
        let sgd = Sgd::new(method, settings.seed(rng.next_u64()).start(start))?;
        steps_until(sgd, (50.0 / self.step) as u64, |theta| {
            let squares = theta.iter().zip(start).map(|(a, b)| (a - b).powi(2));
            squares.sum::<f64>() >= radius * radius
        })
    }
}

fn network(cx: &Context) -> Result<Outcome> {
    let settings = [
        Setting::new("plain SGD", 0.1, Optimizer::plain(), |it| it),
        Setting::new("momentum", 0.02, Optimizer::momentum(0.9)?, |it| {
            it.momentum(0.9)
        }),
        Setting::new("Adam", 0.003, Optimizer::adam(0.9, 0.999)?, |it| {
            it.adam(Adam::default())
        }),
    ];
    let sizes = (cx.pick(40, 150, 1000), 40);
    let checks = settings
        .iter()
        .map(|it| it.check(cx, &Network, 0.01, sizes));
    checks.collect()
}

fn too_slow_to_try(cx: &Context) -> Result<Outcome> {
    let stiffness = [[-1.0; 7].as_slice(), &[-0.5, 2.0]].concat();
    let landscape = Separable::quadratic(10, 1.0)?.stiffness(&stiffness)?;
    let method = Perturbed::new(landscape, Perturbation::isotropic(1.0)?.signs())?;
    let setting = Setting::new("small steps", 2e-4, Optimizer::plain(), |it| {
        it.samples(20_000).radius(1.0)
    });
    let sizes = (cx.pick(100, 100, 1000), 20);
    Ok(setting.check(cx, &method, 0.0, sizes)?.into())
}
