//! The corrected forms of false steps, on random cases.

use std::f64::consts::{E, SQRT_2};

use faer::Mat;
use polyak_oracle::KnownProblem;
use polyak_schedule::Schedule;
use polyak_theory::bounds::{Lemma6, Lemma7};
use polyak_theory::{Assumption, Bounds, LogValue, lemma18_bound};

use super::case::{Case, cases, corrected, extreme_eigenvalues, instance};
use super::inequality::{Inequalities, greatest, spread};
use crate::{Claim, Context, Outcome, Result};

const WEIGHTS: [f64; 2] = [0.5, 3.0];

pub(super) fn claims() -> Vec<Claim> {
    vec![
        Claim::new(
            "bootstrap/lemma-6/corrected",
            "With m = max(1, α₀L₂), R₃ = 1 + mC₂L₂ bounds 1 + C₂L₂²αₖ for every k. Random problems \
             under A8, with L₂ up to 100·L₁.",
            lemma6,
        ),
        Claim::new(
            "bootstrap/lemma-7/corrected",
            "With c₀² in its exponent, R₄,₁/64 bounds the product of (124) without its contraction, \
             and the corrected R₄,₃ bounds 1 + C₄,₂L₂⁴αₖ². Random problems under A8.",
            lemma7,
        ),
        Claim::new(
            "bootstrap/theorem-1/corrected",
            "ln 2dn ≤ (1 + ln 2d)·ln n for n ≥ e³, and (52) holds with C_Σ⁴. The schedule that the \
             report on the assumptions proposes meets A5 and A8, and gives the contraction (315).",
            theorem1,
        ),
        Claim::new(
            "bootstrap/theorem-3/corrected",
            "With e^(7/2+γ) and e^(5/2+γ/2), the terms of Theorem 3 bound those of (130) at \
             p = ln n − 1. Random problems, with n up to 10¹⁰⁰.",
            |cx| {
                let ratio = |(case, n): (Case, f64)| {
                    Ok(theorem3_ratio(&with_l2(&case, case.mu())?, case.gamma, n))
                };
                let strategy = (cases(2), spread(21.0, 1e100));
                Inequalities::new(cx, 500)
                    .add("(130) ≤ (131)", strategy, ratio)
                    .finish()
            },
        ),
    ]
}

fn with_l2(case: &Case, l2: f64) -> Result<Bounds> {
    let problem = case.builder().multiplicative_noise(l2).build()?;
    corrected(&instance(&problem, case.schedule()?.into(), WEIGHTS)?)
}

/// 1 + C₂L₂²α over R₃, as in (115).
pub(super) fn kick_ratio(bounds: &Bounds, l2: f64, step: f64) -> f64 {
    let Lemma6 { r3, .. } = bounds.lemma6();
    ((bounds.lemma12().c2 * (l2 * l2 * step) + 1.0) / r3).value()
}

fn lemma6(cx: &Context) -> Result<Outcome> {
    let ratio = |(case, share): (Case, f64)| {
        let l2 = share * case.mu();
        Ok(kick_ratio(&with_l2(&case, l2)?, l2, case.step(case.n - 2)))
    };
    let strategy = (cases(100), spread(0.01, 100.0));
    Inequalities::new(cx, 500)
        .add("1 + C₂L₂²αₖ ≤ R₃", strategy, ratio)
        .finish()
}

fn lemma7(cx: &Context) -> Result<Outcome> {
    let growth = |(case, share): (Case, f64)| {
        let (l2, l1) = (share * case.mu(), case.curvatures[case.dim() - 1]);
        let reach = (l1 + l2) * (1.0 + 3.0 * case.c0 * (l1 + l2));
        let ln: f64 = (1..case.n)
            .map(|k| (2.0 * case.step(k) * reach).powi(2).ln_1p())
            .sum();
        Ok((LogValue::from_ln(ln) * 64.0 / with_l2(&case, l2)?.lemma7().r41).value())
    };
    let kick = |(case, share): (Case, f64)| {
        let (l2, step) = (share * case.mu(), case.step(case.n - 2));
        let bounds = with_l2(&case, l2)?;
        let Lemma7 { r43, .. } = bounds.lemma7();
        Ok(((bounds.corollary4().c42 * (l2 * l2 * step).powi(2) + 1.0) / r43).value())
    };
    Inequalities::new(cx, 500)
        .add(
            "the product ≤ R₄,₁/64",
            (cases(30_000), spread(0.01, 100.0)),
            growth,
        )
        .add(
            "1 + C₄,₂L₂⁴αₖ² ≤ R₄,₃",
            (cases(100), spread(0.01, 20.0)),
            kick,
        )
        .finish()
}

/// ln 2dn over (`added` + ln 2d)·ln n.
pub(super) fn logarithm_ratio(added: f64, dim: f64, n: f64) -> f64 {
    (2.0 * dim * n).ln() / ((added + (2.0 * dim).ln()) * n.ln())
}

/// Tr(Σₙ^(−½)ΣₙᵇΣₙ^(−½) − I)² over d·C_Σ^`power`·‖Σₙᵇ − Σₙ‖², as in (52).
pub(super) fn trace_ratio(
    bounds: &Bounds,
    sigma: &Mat<f64>,
    other: &Mat<f64>,
    power: f64,
) -> Result<f64> {
    let trace = (lemma18_bound(other.as_ref(), sigma.as_ref())? / 1.5).powi(2);
    let gap = greatest(extreme_eigenvalues((other - sigma).as_ref())?.map(f64::abs));
    Ok(trace / (sigma.nrows() as f64 * bounds.lemma3().c_sigma.powf(power).value() * gap * gap))
}

fn theorem1(cx: &Context) -> Result<Outcome> {
    let logarithm = |(dim, n): (f64, f64)| Ok(logarithm_ratio(1.0, dim.floor(), n));
    let trace = |case: Case| {
        let linear = case.linear()?;
        trace_ratio(
            &case.bounds()?,
            &linear.sigma_n(case.n)?,
            &linear.sigma_infinity(),
            4.0,
        )
    };
    let contraction = |case: Case| {
        let problem = case.nonlinear()?;
        let report = instance(&problem, case.schedule()?.into(), WEIGHTS)?.assumptions(2.0);
        let schedule = report
            .admissible_schedule()
            .ok_or("no schedule is proposed")?;
        let report = instance(&problem, schedule.into(), WEIGHTS)?.assumptions(2.0);
        if !(report.holds(Assumption::A5) && report.holds(Assumption::A8)) {
            return Err(report.to_string().into());
        }
        let (constants, [min, max]) = (problem.constants(), WEIGHTS);
        let lipschitz = constants.l1.hypot(constants.l2);
        Ok(3.0 * schedule.step(1) * (max * lipschitz).powi(2) / (constants.mu * min))
    };
    Inequalities::new(cx, 500)
        .add(
            "ln 2dn ≤ (1 + ln 2d)·ln n",
            (spread(1.0, 1e6), spread(20.1, 1e100)),
            logarithm,
        )
        .add("the trace ≤ d·C_Σ⁴·‖Σ − Σₙ‖²", cases(3000), trace)
        .add("3αₖW_max²(L₁² + L₂²) ≤ μW_min", cases(2), contraction)
        .finish()
}

/// The greater ratio of a term of 2c_d·(130), at p = ln n − 1, to its term in Theorem 3.
pub(super) fn theorem3_ratio(bounds: &Bounds, gamma: f64, n: f64) -> f64 {
    let (moments, theorem) = (bounds.proposition2(), bounds.theorem3());
    let scale = bounds.proposition1().c_d * bounds.lemma3().c_sigma * 2.0 * SQRT_2;
    let (p, root) = (n.ln() - 1.0, n.powf(n.ln().recip()));
    let first = moments.m11 * E.sqrt() * p.powf(1.5) * root.powf(2.0 + gamma / 2.0);
    let second = moments.m21 * E * p * root.powf(3.0 + gamma - 0.5);
    let ratios = [
        first / (theorem.m33 * n.ln().powf(1.5)),
        second / (theorem.m32 * n.ln()),
    ];
    greatest(ratios.map(|ratio| (ratio * scale).value()))
}
