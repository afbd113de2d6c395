//! Lemma 18 and Proposition 1: distances between Gaussians.

use faer::{Mat, Side};
use polyak_oracle::{Draw, KnownProblem, TestProblem};
use polyak_rates::Stream;
use polyak_theory::{Gaussian, lemma18_bound};
use proptest::prelude::*;

use super::case::{Case, cases, conditioned, norm};
use super::inequality::{Inequalities, spread};
use crate::{Claim, Context, Outcome, Result};

pub(super) fn claims() -> Vec<Claim> {
    vec![
        Claim::new(
            "bootstrap/lemma-18",
            "The total variation distance between N(0, Σ₁) and N(0, Σ₂) is at most \
             3/2·‖Σ₂^(−½)Σ₁Σ₂^(−½) − I‖_F. It is exact for d = 1, and simulated from the densities \
             for d ≤ 8.",
            lemma18,
        ),
        Claim::new(
            "bootstrap/proposition-1",
            "Adding Y to a standard Gaussian moves it by at most 2c_d^(p/(p+1))·(E‖Y‖ᵖ)^(1/(p+1)) in \
             convex distance. The distances are exact, for a constant Y and for a Gaussian one.",
            proposition1,
        ),
    ]
}

fn lemma18(cx: &Context) -> Result<Outcome> {
    let on_line = |(sd, excess, wider): (f64, f64, bool)| {
        let ratio = if wider {
            1.0 + excess
        } else {
            (1.0 + excess).recip()
        };
        let (first, second) = (
            Gaussian::scalar(0.0, sd * ratio)?,
            Gaussian::scalar(0.0, sd)?,
        );
        let bound = lemma18_bound(first.covariance(), second.covariance())?;
        Ok(first.convex_distance(&second)?.upper() / bound)
    };
    let simulated = |(case, size, seed): (Case, f64, u64)| {
        let second = case.problem()?.noise_covariance();
        let first = &second + size / case.mu() * case.hessian();
        let mut worst = 0.0_f64;
        let distance = total_variation(&first, &second, seed)?;
        for [a, b] in [[&first, &second], [&second, &first]] {
            worst = worst.max(distance / lemma18_bound(a.as_ref(), b.as_ref())?);
        }
        Ok(worst)
    };
    let line = (spread(0.01, 100.0), spread(1e-4, 100.0), any::<bool>());
    let space = (conditioned(8, 10.0, 2), spread(1e-4, 1.0), any::<u64>());
    Inequalities::new(cx, 300)
        .add("exact distance ≤ (353), d = 1", line, on_line)
        .add("simulated distance ≤ (353), d ≤ 8", space, simulated)
        .finish()
}

/// The mean of max(0, 1 − p₂/p₁) over 2000 draws from the first law.
fn total_variation(first: &Mat<f64>, second: &Mat<f64>, seed: u64) -> Result<f64> {
    const DRAWS: usize = 2000;
    let (dim, mut rng) = (first.nrows(), Stream::new(seed, 0));
    let source = TestProblem::builder(dim * DRAWS).gaussian_noise().build()?;
    let noise = source.draw(&mut rng)?;
    let normal = Mat::from_fn(dim, DRAWS, |a, draw| noise.additive()[draw * dim + a]);

    let [first, second] = [first, second].map(|sigma| sigma.llt(Side::Lower));
    let (first, second) = (first?, second?);
    let mut seen_by_second = first.L() * &normal;
    second
        .L()
        .solve_lower_triangular_in_place(&mut seen_by_second);
    let volume: f64 = (0..dim)
        .map(|a| (first.L()[(a, a)] / second.L()[(a, a)]).ln())
        .sum();
    let pairs = normal.col_iter().zip(seen_by_second.col_iter());
    let log_ratios = pairs.map(|(z, y)| volume + (z.squared_norm_l2() - y.squared_norm_l2()) / 2.0);
    Ok(log_ratios
        .map(|ratio| (-ratio.exp_m1()).max(0.0))
        .sum::<f64>()
        / DRAWS as f64)
}

fn proposition1(cx: &Context) -> Result<Outcome> {
    let ratio = |case: &Case, mean: &[f64], variance: f64, p: f64, moment: f64| {
        let identity = Mat::<f64>::identity(case.dim(), case.dim());
        let moved = Gaussian::new(mean, (variance * &identity).as_ref())?;
        let distance = moved.convex_distance(&Gaussian::centred(identity.as_ref())?)?;
        Ok(distance.upper() / case.bounds()?.proposition1_bound(p, moment)?.value())
    };
    let constant = |(case, size, p): (Case, f64, f64)| {
        let shift = vec![size; case.dim()];
        ratio(&case, &shift, 1.0, p, norm(&shift).powf(p))
    };
    let gaussian = |(case, variance): (Case, f64)| {
        let moment = case.dim() as f64 * variance;
        ratio(&case, &vec![0.0; case.dim()], 1.0 + variance, 2.0, moment)
    };
    Inequalities::new(cx, 500)
        .add(
            "distance ≤ (135), Y constant",
            (cases(2), spread(1e-4, 10.0), 1.0..50.0),
            constant,
        )
        .add(
            "distance ≤ (135), Y Gaussian",
            (cases(2), spread(1e-4, 10.0)),
            gaussian,
        )
        .finish()
}
