//! Lemma 1, Theorem 4 and the first term of Theorem 2, where the laws are exactly Gaussian.

use std::sync::Arc;

use polyak_oracle::TestProblem;
use polyak_rates::{Band, Curve};
use polyak_schedule::{Averaging, Polynomial};
use polyak_theory::{Gaussian, Instance, Linearisation};
use rayon::prelude::*;

use super::case::{Case, cases, conditioned, corrected, extreme_eigenvalues};
use super::inequality::{Inequalities, greatest};
use super::response;
use crate::{Check, Claim, Context, Outcome, Result};

const DISTANCE: &str = "convex distance";

pub(super) fn claims() -> Vec<Claim> {
    vec![
        Claim::new(
            "bootstrap/lemma-1",
            "The convex distance between N(0, Σₙ) and N(0, Σ∞) falls as n^(γ−1). It is computed \
             exactly for G = Σ_ξ = 1 and steps 0.5/(1 + k)^γ, with n from 2¹⁴ to 2²².",
            lemma1,
        ),
        Claim::new(
            "bootstrap/lemma-1/bound",
            "‖Σₙ − Σ∞‖ ≤ C′∞·n^(γ−1). Random problems under A8, with d ≤ 3 and n ≤ 30 000.",
            lemma1_bound,
        ),
        Claim::new(
            "bootstrap/lemma-1/any-problem",
            "For random γ in [0.55, 0.85], c₀, G, Σ_ξ and d ≤ 4, the exact slope of ‖Σₙ − Σ∞‖ from \
             n = 2¹⁸ to 2²⁰ is within 0.03 of γ − 1. Here μc₀ is from 1 to 2, above what A8 allows, \
             so that the limit is in sight at such n.",
            lemma1_slope,
        ),
        Claim::new(
            "bootstrap/theorem-2/start",
            "The start leaves a term C₄/√n in the distance to N(0, Σₙ). On f = θ²/2 with Gaussian \
             noise and θ₀ = 1 it is the only term, and the engine's noise-free run gives it exactly.",
            theorem2,
        ),
        Claim::new(
            "bootstrap/theorem-4",
            "On f = θ²/2 with Gaussian noise and θ₀ = 1, the engine's average has exactly the law \
             N(bias, Σₙ). Its convex distance to N(0, Σ∞) falls at least as n^(γ−1).",
            theorem4,
        ),
    ]
}

/// The exact law of √n·θ̄ₙ on f = θ²/2 from θ₀ = 1, along a grid of n.
struct Laws {
    gamma: f64,
    schedule: Polynomial,
    grid: Vec<f64>,
    bias: Vec<f64>,
    variance: Vec<f64>,
}

impl Laws {
    fn new(gamma: f64) -> Result<Self> {
        let sizes: Vec<u64> = (14..=22).map(|power| 1 << power).collect();
        let grid: Vec<f64> = sizes.iter().map(|&n| n as f64).collect();
        let schedule = Polynomial::new(0.5, 1.0, gamma)?;
        let averages = response::to_start(schedule, Averaging::equal(), &sizes)?;
        let sigmas = Linearisation::scalar(1.0, 1.0, schedule)?.sigma_at(&sizes)?;
        Ok(Self {
            gamma,
            schedule,
            bias: grid
                .iter()
                .zip(averages)
                .map(|(n, x)| n.sqrt() * x)
                .collect(),
            variance: sigmas.iter().map(|sigma| sigma[(0, 0)]).collect(),
            grid,
        })
    }

    fn shared(cx: &Context) -> Result<Arc<Vec<Self>>> {
        cx.shared("bootstrap/exact-laws", |_| {
            [0.6, 0.75, 0.9].into_par_iter().map(Self::new).collect()
        })
    }

    /// The distance from N(`start`·bias, Σₙ) to the centred law of variance `target`(Σₙ).
    fn distance(&self, start: f64, target: fn(f64) -> f64) -> Result<Curve> {
        let distances = self
            .bias
            .iter()
            .zip(&self.variance)
            .map(|(bias, &variance)| {
                let law = Gaussian::scalar(start * bias, variance.sqrt())?;
                Ok(law
                    .convex_distance(&Gaussian::scalar(0.0, target(variance).sqrt())?)?
                    .upper())
            });
        Ok(Curve::exact(
            &self.grid,
            &distances.collect::<Result<Vec<_>>>()?,
        )?)
    }

    fn slope(&self, target: &str, curve: &Curve, band: Band) -> Check {
        let name = format!("slope of the distance to {target}, γ = {}", self.gamma);
        Check::slope(name, curve, band).axes("n", DISTANCE)
    }
}

fn lemma1(cx: &Context) -> Result<Outcome> {
    // The next term is n^(γ−1)/c₀ of the first, which steepens the slope by 0.04 at γ = 0.9.
    let check = |laws: &Laws| {
        let band = Band::equal(laws.gamma - 1.0).tolerance(0.05);
        let check = laws.slope("N(0, Σ∞)", &laws.distance(0.0, |_| 1.0)?, band);
        Ok(check.control_curve(
            "the start's n^(−½) term",
            &laws.distance(1.0, |sigma_n| sigma_n)?,
        ))
    };
    Laws::shared(cx)?.iter().map(check).collect()
}

fn theorem2(cx: &Context) -> Result<Outcome> {
    // At γ = 0.9, Σₙ still shrinks and the start's share still grows, which costs 0.06 in slope.
    let check = |laws: &Laws| {
        let (curve, band) = (laws.distance(1.0, |sigma_n| sigma_n)?, Band::equal(-0.5));
        let tolerance = if laws.gamma > 0.8 { 0.07 } else { 0.01 };
        let check = laws.slope("N(0, Σₙ)", &curve, band.tolerance(tolerance));
        // At γ = 0.6 the start's term hides the gap to Σ∞ at these n, so the control leaves it out.
        let (name, start) = if laws.gamma > 0.7 {
            ("Σ∞ in place of Σₙ", 1.0)
        } else {
            ("Σ∞ in place of Σₙ, from θ*", 0.0)
        };
        Ok(check.control_curve(name, &laws.distance(start, |_| 1.0)?))
    };
    Laws::shared(cx)?.iter().map(check).collect()
}

fn theorem4(cx: &Context) -> Result<Outcome> {
    let (all, problem) = (
        Laws::shared(cx)?,
        TestProblem::builder(1).gaussian_noise().build()?,
    );
    let (mut outcome, mut errors, mut least) = (Outcome::new(), vec![], f64::MAX);
    for laws in all.iter() {
        let curve = laws.distance(1.0, |_| 1.0)?;
        let check = laws.slope("N(0, Σ∞)", &curve, Band::at_most(laws.gamma - 1.0));
        outcome =
            outcome.check(check.control_curve("2Σ∞ in place of Σ∞", &laws.distance(1.0, |_| 2.0)?));

        let instance = Instance::of(&problem, laws.schedule)?.start_distance(1.0)?;
        let bound = corrected(&instance)?.theorem4_bound();
        for &n in &laws.grid {
            least = least.min(bound.at(n).log10());
        }
        errors.push(engine_against_theory(laws)?);
    }
    let error = |which: usize| greatest(errors.iter().map(|errors| errors[which]));
    let exact = Check::new(
        "relative error of the engine's law",
        error(0),
        Band::at_most(1e-9),
    );
    Ok(outcome
        .check(exact.control("Σ∞ in place of Σₙ", error(1)))
        .note(format!(
            "The bound (38) is never under 10^{} here. A distance is at most 1, so it is not checked.",
            least.floor()
        )))
}

/// How far the engine's bias and variance are from the theory's, and its variance from Σ∞.
fn engine_against_theory(laws: &Laws) -> Result<[f64; 2]> {
    const LAST_N: u64 = 512;
    let linear = Linearisation::scalar(1.0, 1.0, laws.schedule)?.start(&[1.0])?;
    let variances = response::to_noise(laws.schedule, Averaging::equal(), LAST_N as usize)?;
    let variance = LAST_N as f64 * variances[variances.len() - 1];
    let errors = [
        variance / linear.sigma_n(LAST_N)?[(0, 0)],
        laws.bias[0] / linear.mean(laws.grid[0] as u64)?[0],
        variance / linear.sigma_infinity()[(0, 0)],
    ]
    .map(|ratio| (ratio - 1.0).abs());
    Ok([greatest([errors[0], errors[1]]), errors[2]])
}

fn lemma1_bound(cx: &Context) -> Result<Outcome> {
    let covariances = |case: Case| {
        let linear = case.linear()?;
        let gap = linear.sigma_n(case.n)? - linear.sigma_infinity();
        let norm = greatest(extreme_eigenvalues(gap.as_ref())?.map(f64::abs));
        let constant = case.bounds()?.lemma1().c_infinity_prime.value();
        Ok(norm / (constant * (case.n as f64).powf(case.gamma - 1.0)))
    };
    let outcome = Inequalities::new(cx, 1000)
        .add("‖Σₙ − Σ∞‖ ≤ (201)", cases(30_000), covariances)
        .finish()?;
    Ok(outcome.note(
        "The bound (37) on the convex distance exceeds 1 at any such n, so it is not checked.",
    ))
}

fn lemma1_slope(cx: &Context) -> Result<Outcome> {
    let error = |(mut case, gamma, mixing): (Case, f64, f64)| {
        (case.gamma, case.c0) = (gamma, mixing / case.mu());
        // The least k₀ at which no step overshoots.
        case.k0 = (case.c0 * case.curvatures[case.dim() - 1]).powf(gamma.recip());
        let linear = case.linear()?;
        let sigmas = linear.sigma_at(&[1 << 18, 1 << 20])?;
        let [early, late] = [0, 1].map(|at| (&sigmas[at] - linear.sigma_infinity()).norm_l2());
        Ok(((late / early).log(4.0) - (gamma - 1.0)).abs() / 0.03)
    };
    let strategy = (conditioned(4, 3.0, 2), 0.55..0.85, 1.0..2.0);
    Inequalities::new(cx, 32)
        .add("|slope − (γ − 1)| ≤ 0.03", strategy, error)
        .finish()
}
