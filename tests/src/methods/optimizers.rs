//! Coverage under other step rules, and Adam's bias.

use std::convert::Infallible;
use std::sync::Mutex;

use polyak_engine::{Optimizer, Sgd};
use polyak_oracle::{Markov, Oracle, from_fn};
use polyak_rates::{Band, Estimate};
use rand::{Rng, RngExt};
use rand_distr::Exp1;

use super::rows::{LeastSquares, TRUTH};
use super::trial::{Plan, Trials, nominal, share};
use crate::{Check, Claim, Context, Outcome, Result};

const PROBLEM: LeastSquares = LeastSquares::INDEPENDENT;
const LENGTH: u64 = 4000;
const REPLICAS: usize = 20;
const MOMENTUM: f64 = 0.9;

pub(super) fn claims() -> Vec<Claim> {
    vec![
        Claim::new(
            "methods/optimizers",
            "Under momentum 0.9, Adam and AdaGrad, intervals cover 95% and seldom warn, when each \
             replica feeds its own state with the weighted gradient. Momentum hidden inside the \
             oracle does not cover. Least squares, 4000 steps. No theorem says so.",
            coverage,
        )
        .main_result(
            "Momentum and Adam",
            "The error bars stay right under the optimisers that people use.",
        ),
        Claim::new(
            "methods/optimizers/adam-bias",
            "Under skewed noise Adam's average settles away from the minimiser, by about \
             (1 − β₂)·E g³/(2·E g²), because a large gradient inflates its own divisor. The mean \
             of exponential samples, with β₂ = 0.99. The run warns of it, and \
             under plain steps it does not.",
            adam_bias,
        )
        .slow(),
    ]
}

/// An oracle that returns each path's momentum, so that the weight multiplies the whole buffer.
#[derive(Default)]
struct HiddenMomentum(Mutex<Vec<f64>>);

/// Each run gets empty buffers.
impl Clone for HiddenMomentum {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl Oracle for HiddenMomentum {
    type Sample = <LeastSquares as Oracle>::Sample;
    type Error = Infallible;

    fn dim(&self) -> usize {
        PROBLEM.dim()
    }

    fn gradient(&self, theta: &[f64], row: &Self::Sample, out: &mut [f64]) -> Infallibly<()> {
        self.gradients(theta, row, out)
    }

    fn gradients(&self, thetas: &[f64], row: &Self::Sample, out: &mut [f64]) -> Infallibly<()> {
        PROBLEM.gradients(thetas, row, out)?;
        let mut buffers = self.0.lock().expect("one thread has the run");
        buffers.resize(out.len(), 0.0);
        for (buffer, gradient) in buffers.iter_mut().zip(out) {
            *buffer = MOMENTUM * *buffer + *gradient;
            *gradient = *buffer;
        }
        Ok(())
    }
}

type Infallibly<T> = std::result::Result<T, Infallible>;

impl Markov for HiddenMomentum {
    fn initial_state<R: Rng + ?Sized>(&self, rng: &mut R) -> Infallibly<Vec<f64>> {
        PROBLEM.initial_state(rng)
    }

    fn transition<R: Rng + ?Sized>(
        &self,
        rng: &mut R,
        state: &mut [f64],
    ) -> Infallibly<Self::Sample> {
        PROBLEM.transition(rng, state)
    }
}

fn coverage(cx: &Context) -> Result<Outcome> {
    let (start, slow) = ([1.0, 0.5, -0.5], [0.05, 50.0, 0.6]);
    let plan = Plan::new(slow, LENGTH)?;
    let hidden = Trials::run(
        cx.replications("hidden", 200),
        (HiddenMomentum::default(), &TRUTH),
        plan.settings(REPLICAS).start(&start),
        LENGTH,
    )?;
    let mut outcome = Outcome::new();
    for (name, optimizer, steps) in [
        ("momentum", Optimizer::momentum(MOMENTUM)?, slow),
        ("Adam", Optimizer::adam(0.9, 0.999)?, [1.0, 50.0, 0.6]),
        ("AdaGrad", Optimizer::adagrad(), [0.8, 0.0, 0.1]),
    ] {
        let plan = Plan::new(steps, LENGTH)?;
        let settings = plan.settings(REPLICAS).start(&start).optimizer(optimizer);
        let runs = cx.replications(name, cx.pick(500, 4000, 16_000));
        let trials = Trials::run(runs, (PROBLEM, &TRUTH), settings, LENGTH)?;
        let covers = Check::new(
            format!("coverage under {name}"),
            trials.coverage(1),
            nominal(),
        );
        let quiet = Band::at_most(0.03).resolution(0.06);
        outcome = outcome
            .check(covers.control("momentum inside the oracle", hidden.coverage(1)))
            .check(Check::new(
                format!("runs that warn under {name}"),
                trials.warned(),
                quiet,
            ));
    }
    Ok(outcome)
}

fn adam_bias(cx: &Context) -> Result<Outcome> {
    const BETAS: [f64; 2] = [0.9, 0.99];
    let plan = Plan::new([0.2, 50.0, 0.6], 20_000)?;
    let bias = |name: &str, optimizer: Optimizer| {
        let runs = cx
            .replications(name, cx.pick(600, 600, 4000))
            .try_run(|rng| {
                let oracle = from_fn(1, |theta, y: &f64, out| out[0] = theta[0] - y);
                let settings = plan.settings(0).start(&[1.0]).optimizer(optimizer.clone());
                let mut sgd = Sgd::new(oracle, settings)?;
                (0..plan.length).try_for_each(|_| sgd.push(&rng.sample(Exp1)))?;
                Result::Ok((
                    sgd.average()[0] - 1.0,
                    !sgd.bootstrap().warnings().is_empty(),
                ))
            })?;
        let errors: Vec<f64> = runs.iter().map(|run| run.0).collect();
        Result::Ok([Estimate::mean(&errors), share(&runs, |run| run.1)])
    };
    // E g³ = −2. The first moment meets each gradient again in the second, at a discount.
    let predicted = -(1.0 - BETAS[1]) * (1.0 - BETAS[0]) / (1.0 - BETAS[0] * BETAS[1]);
    // The next term is ¾(1 − β₂)·E g⁵/E g³ = 17% of this one.
    let band = Band::equal(predicted).tolerance(0.2 * predicted.abs());
    let adam = bias("Adam", Optimizer::adam(BETAS[0], BETAS[1])?)?;
    let plain = bias("plain", Optimizer::plain())?;
    Ok(Outcome::new()
        .check(Check::new("bias", adam[0], band).control("plain steps", plain[0]))
        .check(
            Check::new("runs that warn", adam[1], Band::at_least(0.8))
                .control("plain steps", plain[1]),
        ))
}
