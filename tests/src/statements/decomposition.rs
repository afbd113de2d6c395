//! The remainders D and Dᵇ, path by path.

use polyak_engine::{Multipliers, Settings, Sgd, WeightLaw};
use polyak_oracle::{Draw, Noise, Oracle, TestProblem};
use polyak_rates::Stream;
use polyak_schedule::Polynomial;
use polyak_theory::Linearisation;
use proptest::prelude::*;

use super::case::{Case, cases, corrected, distance, instance_s, norm};
use super::inequality::Inequalities;
use crate::{Claim, Context, Outcome, Result};

pub(super) fn claims() -> Vec<Claim> {
    vec![
        Claim::new(
            "bootstrap/theorem-2/decomposition",
            "On every path of the engine, √n(θ̄ₙ − θ*) − W is the remainder (67): the start's share, \
             and the shares of H and of g. Random nonlinear problems with d ≤ 3 and n ≤ 2000.",
            |cx| identity(cx, "error in (67) ≤ 10⁻⁹", 0).finish(),
        ),
        Claim::new(
            "bootstrap/proposition-2",
            "On every replica of the engine, √n(θ̄ₙᵇ − θ̄ₙ) − Wᵇ is the remainder Dᵇ of (139). \
             Lemmas 8 and 9 have the rates.",
            proposition2,
        ),
    ]
}

fn identity<'a>(cx: &'a Context, name: &str, world: usize) -> Inequalities<'a> {
    let error = |(case, seed): (Case, u64)| {
        let remainders = remainders(
            &case.nonlinear()?,
            case.schedule()?,
            WeightLaw::default(),
            case.n,
            seed,
        )?;
        let Remainder { left_over, formula } = &remainders[world];
        Ok(distance(left_over, formula) / (1e-9 * norm(formula).max(1.0)))
    };
    Inequalities::new(cx, 200).add(name, (cases(2000), any::<u64>()), error)
}

fn proposition2(cx: &Context) -> Result<Outcome> {
    let bound = corrected(&instance_s()?)?.proposition2_bound(2.0, 2000)?;
    let outcome = identity(cx, "error in (139) ≤ 10⁻⁹", 1).finish()?;
    Ok(outcome.note(format!(
        "On problem S at n = 2000, the bound (140) on the root mean square of Dᵇ is 10^{:.0}, so it \
         is not checked.",
        bound.log10()
    )))
}

/// A remainder as what the linear statistic leaves of the engine's average, and by its formula.
struct Remainder {
    left_over: Vec<f64>,
    formula: Vec<f64>,
}

/// D and Dᵇ of one run with one replica, from θ₀ − θ* = (1, …, 1).
fn remainders(
    problem: &TestProblem,
    schedule: Polynomial,
    law: WeightLaw,
    n: u64,
    seed: u64,
) -> Result<[Remainder; 2]> {
    let (dim, mut rng) = (problem.dim(), Stream::new(seed, 0));
    let (start, weights) = (vec![1.0; dim], Multipliers::new(law.clone(), seed));
    let settings = Settings::new(schedule).replicas(1).weights(law).seed(seed);
    let mut sgd = Sgd::new(problem, settings.start(&start))?;
    let linear = Linearisation::of(problem, schedule)?.start(&start)?;
    let [mut w, mut d, mut w_b, mut d_b] = [(); 4].map(|()| linear.statistic());

    let (mut weight, mut gradient) = ([0.0], vec![0.0; dim]);
    for k in 1..n {
        let noise = problem.draw(&mut rng)?;
        weights.fill(k, &mut weight);
        problem.gradient(sgd.replica_iterates(), &noise, &mut gradient)?;
        let real = beyond_linear(problem, sgd.iterate(), &noise);
        let replica = beyond_linear(problem, sgd.replica_iterates(), &noise);
        let (eta, excess) = (noise.additive(), weight[0] - 1.0);
        let term = |j: usize| excess * (gradient[j] - eta[j]) + replica[j] - real[j];
        w.push(eta)?;
        d.push(&real)?;
        w_b.push_scaled(excess, eta)?;
        d_b.push(&Vec::from_iter((0..dim).map(term)))?;
        sgd.push(&noise)?;
    }
    let (average, bootstrap) = (sgd.average(), sgd.bootstrap());
    let with_start = d
        .value()?
        .into_iter()
        .zip(linear.mean(n)?)
        .map(|(x, y)| x + y);
    let real = Remainder {
        left_over: w.remainder(&average, &vec![0.0; dim])?,
        formula: with_start.collect(),
    };
    let replica = Remainder {
        left_over: w_b.remainder(bootstrap.replicas(), &average)?,
        formula: d_b.value()?,
    };
    Ok([real, replica])
}

/// H(θ) + g(θ, ξ).
fn beyond_linear(problem: &TestProblem, theta: &[f64], noise: &Noise) -> Vec<f64> {
    let (mut h, mut g) = (vec![0.0; theta.len()], vec![0.0; theta.len()]);
    problem.nonlinear_part(theta, &mut h);
    problem.multiplicative_part(theta, noise, &mut g);
    h.iter().zip(g).map(|(h, g)| h + g).collect()
}
