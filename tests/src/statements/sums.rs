//! Lemmas 15 to 17: sums of steps, and the size of the nonlinearity.

use polyak_theory::Instance;
use proptest::collection::vec;
use proptest::prelude::*;

use super::case::{Case, cases, corrected, distance, norm};
use super::inequality::{Inequalities, spread};
use crate::{Claim, Context, Outcome, Result};

pub(super) fn claims() -> Vec<Claim> {
    vec![
        Claim::new(
            "bootstrap/lemma-15",
            "Under A8, Σαᵢᵖ ≤ c₀ᵖ/(pγ − 1) for p ≥ 2, and αₘ₊₁ + … + αₖ is at least half the \
             integral of the steps. Random schedules, with k ≤ 30 000.",
            lemma15,
        ),
        Claim::new(
            "bootstrap/lemma-16",
            "Σⱼ exp(−A(j^(1−γ) − i^(1−γ))) over j ≥ i obeys each of the three bounds of (334). \
             Random γ, A from 0.001 to 100, and up to 30 000 terms.",
            lemma16,
        ),
        Claim::new(
            "bootstrap/lemma-17",
            "What G leaves of the gradient is quadratic: ‖H(θ)‖ ≤ L_H‖θ − θ*‖². Random nonlinear \
             problems with d ≤ 3, at distances from 0.001 to 100.",
            lemma17,
        ),
        Claim::new(
            "bootstrap/lemma-5/corrected",
            "The step (105) holds as ‖H(θ) − H(θ′)‖ ≤ L_H·max(‖x‖, ‖x′‖)·‖θ − θ′‖ on random nonlinear \
             problems, where x = θ − θ*. The sum in (104) holds once it is given its √c₀.",
            lemma5_corrected,
        ),
    ]
}

fn lemma15(cx: &Context) -> Result<Outcome> {
    let powers = |(case, p): (Case, f64)| {
        let sum: f64 = (1..=case.n).map(|k| case.step(k).powf(p)).sum();
        Ok(sum / case.bounds()?.lemma15_upper_bound(p)?.value())
    };
    let steps = |(case, place): (Case, f64)| {
        let m = (place * case.n as f64) as u64;
        let sum: f64 = (m + 1..=case.n).map(|k| case.step(k)).sum();
        Ok(case.bounds()?.lemma15_lower_bound(m, case.n).value() / sum)
    };
    Inequalities::new(cx, 1000)
        .add("Σαᵢᵖ ≤ (330)", (cases(30_000), 2.0..6.0), powers)
        .add("(331) ≤ Σαᵢ", (cases(30_000), 0.0..1.0), steps)
        .finish()
}

fn lemma16(cx: &Context) -> Result<Outcome> {
    let ratio = |(case, rate, first): (Case, f64, f64)| {
        let (i, time) = (first as u64, |j: u64| (j as f64).powf(1.0 - case.gamma));
        let start = time(i);
        let sum: f64 = (i..i + case.n)
            .map(|j| (rate * (start - time(j))).exp())
            .sum();
        Ok(sum / case.bounds()?.lemma16_bound(rate, i)?.value())
    };
    let strategy = (cases(30_000), spread(1e-3, 100.0), spread(0.1, 1e4));
    Inequalities::new(cx, 1000)
        .add("the sum ≤ (334)", strategy, ratio)
        .finish()
}

/// Points of up to three coordinates, at scales from 0.001 to 100.
fn points() -> impl Strategy<Value = Vec<f64>> {
    let scaled = |(scale, signs): (f64, Vec<bool>)| {
        let coordinate =
            |(j, &up): (usize, &bool)| scale / (1 + j) as f64 * if up { 1.0 } else { -1.0 };
        signs.iter().enumerate().map(coordinate).collect()
    };
    (spread(1e-3, 100.0), vec(any::<bool>(), 3)).prop_map(scaled)
}

/// H at a point, and L_H.
fn nonlinearity(case: &Case, theta: &[f64]) -> Result<(Vec<f64>, f64)> {
    let (problem, mut h) = (case.nonlinear()?, vec![0.0; case.dim()]);
    problem.nonlinear_part(theta, &mut h);
    let bounds = corrected(&Instance::of(&problem, case.schedule()?)?)?;
    Ok((h, bounds.lemma17().l_h.value()))
}

fn lemma17(cx: &Context) -> Result<Outcome> {
    let ratio = |(case, point): (Case, Vec<f64>)| {
        let x = &point[..case.dim()];
        let (h, l_h) = nonlinearity(&case, x)?;
        Ok(norm(&h) / (l_h * norm(x).powi(2)))
    };
    Inequalities::new(cx, 2000)
        .add("‖H‖ ≤ L_H‖x‖²", (cases(2), points()), ratio)
        .finish()
}

fn lemma5_corrected(cx: &Context) -> Result<Outcome> {
    let lipschitz = |(case, point, shift): (Case, Vec<f64>, Vec<f64>)| {
        let x = &point[..case.dim()];
        let y: Vec<f64> = x.iter().zip(shift).map(|(x, shift)| x + shift).collect();
        let ((h_x, l_h), (h_y, _)) = (nonlinearity(&case, x)?, nonlinearity(&case, &y)?);
        Ok(distance(&h_x, &h_y) / (l_h * norm(x).max(norm(&y)) * distance(x, &y)))
    };
    let roots = |case: Case| Ok(root_sum(|k| case.step(k), case.gamma, case.n) / case.c0.sqrt());
    Inequalities::new(cx, 1000)
        .add(
            "‖H − H′‖ ≤ L_H·max(‖x‖, ‖x′‖)‖x − x′‖",
            (cases(2), points(), points()),
            lipschitz,
        )
        .add("Σ√αᵢ ≤ √c₀·n^(1−γ/2)/(1 − γ/2)", cases(30_000), roots)
        .finish()
}

/// Σ√αᵢ over n^(1−γ/2)/(1 − γ/2), which is what (104) puts in its place.
pub(super) fn root_sum(step: impl Fn(u64) -> f64, gamma: f64, n: u64) -> f64 {
    let (sum, power): (f64, _) = ((1..n).map(|k| step(k).sqrt()).sum(), 1.0 - gamma / 2.0);
    sum * power / (n as f64).powf(power)
}
