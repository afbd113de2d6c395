//! Lemmas 3, 10 and 11 and Corollary 1: the matrices Qᵢ, and the covariances made of them.

use faer::Mat;
use faer::linalg::solvers::DenseSolveCore;
use polyak_oracle::Draw;
use polyak_rates::Stream;
use proptest::prelude::*;

use super::case::{Case, cases, extreme_eigenvalues};
use super::inequality::{Inequalities, greatest};
use crate::{Claim, Context, Outcome, Result};

const LARGEST_N: u64 = 30_000;

pub(super) fn claims() -> Vec<Claim> {
    vec![
        Claim::new(
            "bootstrap/lemma-3",
            "Under A1 and A8, the eigenvalues of Qᵢ lie between (343) and C_Q, and ‖Σₙ^(−½)‖ ≤ C_Σ \
             once μ is dropped from (344). Random quadratic problems with d ≤ 3 and n ≤ 30 000.",
            lemma3,
        ),
        Claim::new(
            "bootstrap/lemma-10",
            "Qᵢ − G⁻¹ and its sum over i satisfy the identities (164) and (165). The right sides \
             are plain products of matrices, on random problems with d ≤ 3 and n ≤ 200.",
            lemma10,
        ),
        Claim::new(
            "bootstrap/lemma-11",
            "‖Sᵢ‖ ≤ C_S(i + k₀)^(γ−1) for every i, and the products Gᵢ = ∏(I − αₖG) over k ≥ i obey \
             (172) and (173). Random problems under A8, with d ≤ 3 and n ≤ 30 000.",
            lemma11,
        ),
        Claim::new(
            "bootstrap/corollary-1",
            "The bootstrap's covariance stays away from singular: λ_min(Σₙᵇ) ≥ 1/(2C_Σ²). Random \
             problems and data with n from 256 up, far below the n that A6 asks for.",
            corollary1,
        ),
    ]
}

fn lemma3(cx: &Context) -> Result<Outcome> {
    let smallest_sigma = |case: Case| {
        let [smallest, _] = extreme_eigenvalues(case.linear()?.sigma_n(case.n)?.as_ref())?;
        Ok(smallest.powf(-0.5) / case.bounds()?.lemma3().c_sigma.value())
    };
    let largest_share = |case: Case| {
        let shares = case.linear()?.q_sequence(case.n)?;
        Ok(greatest(shares.eigenvalues().iter().copied()) / case.bounds()?.lemma3().c_q.value())
    };
    let smallest_share = |case: Case| {
        let (shares, bounds) = (case.linear()?.q_sequence(case.n)?, case.bounds()?);
        let rows = (0..).zip(shares.eigenvalues().chunks(case.dim()));
        Ok(greatest(rows.map(|(i, row)| {
            let bound = bounds.lemma3_lower_bound(i, case.n).value();
            greatest(row.iter().map(|share| bound / share))
        })))
    };
    Inequalities::new(cx, 1000)
        .add("‖Σₙ^(−½)‖ ≤ C_Σ", cases(LARGEST_N), smallest_sigma)
        .add("λ_max(Qᵢ) ≤ C_Q", cases(LARGEST_N), largest_share)
        .add("(343) ≤ λ_min(Qᵢ)", cases(LARGEST_N), smallest_share)
        .finish()
}

fn lemma10(cx: &Context) -> Result<Outcome> {
    let one = |(case, place): (Case, f64)| {
        let (i, inverse) = ((place * case.n as f64) as u64, inverse_hessian(&case));
        let (mut s, mut product) = (Mat::zeros(case.dim(), case.dim()), identity(&case));
        for j in i + 1..case.n {
            s += (case.step(i) - case.step(j)) * &product;
            product = product * contraction(&case, j);
        }
        let right = s - &inverse * contraction(&case, i) * product;
        let left = case.linear()?.q(i, case.n)? - &inverse;
        Ok((left - right).norm_max() / (1e-10 * inverse.norm_max()))
    };
    let sum = |case: Case| {
        let (shares, inverse) = (case.linear()?.q_sequence(case.n)?, inverse_hessian(&case));
        let (mut error, mut product) = (Mat::zeros(case.dim(), case.dim()), identity(&case));
        for j in 1..case.n {
            product = product * contraction(&case, j);
            error += shares.matrix(j)? - &inverse + &inverse * &product;
        }
        Ok(error.norm_max() / (1e-10 * inverse.norm_max()))
    };
    Inequalities::new(cx, 500)
        .add("error in (164) ≤ 10⁻¹⁰‖G⁻¹‖", (cases(200), 0.0..1.0), one)
        .add("error in (165) ≤ 10⁻¹⁰‖G⁻¹‖", cases(200), sum)
        .finish()
}

fn identity(case: &Case) -> Mat<f64> {
    Mat::identity(case.dim(), case.dim())
}

fn contraction(case: &Case, k: u64) -> Mat<f64> {
    identity(case) - case.step(k) * case.hessian()
}

fn inverse_hessian(case: &Case) -> Mat<f64> {
    case.hessian().partial_piv_lu().inverse()
}

fn lemma11(cx: &Context) -> Result<Outcome> {
    // Sᵢ comes from the library's Qᵢ by (164), one eigenvalue at a time.
    let excess = |case: Case| {
        let (shares, bounds) = (case.linear()?.q_sequence(case.n)?, case.bounds()?);
        let (mut tails, mut worst) = (vec![1.0; case.dim()], 0.0);
        for (i, row) in shares.eigenvalues().chunks(case.dim()).enumerate().rev() {
            let (step, bound) = (
                case.step(i as u64),
                bounds.lemma11_bounds(i as u64, case.n)[0],
            );
            for ((tail, curvature), share) in tails.iter_mut().zip(&case.curvatures).zip(row) {
                *tail *= 1.0 - step * curvature;
                let s = share - (1.0 - *tail) / curvature;
                worst = greatest([worst, s.abs() / bound.value()]);
            }
        }
        Ok(worst)
    };
    // The norms of the products are those along μ's eigenvector.
    let products = |item: usize, power: i32| {
        move |case: Case| {
            let tails = (1..case.n).rev().scan(1.0, |tail: &mut f64, k| {
                *tail *= 1.0 - case.step(k) * case.mu();
                Some(tail.powi(power))
            });
            Ok(tails.sum::<f64>() / case.bounds()?.lemma11_bounds(0, case.n)[item].value())
        }
    };
    Inequalities::new(cx, 600)
        .add("‖Sᵢ‖ ≤ (171)", cases(LARGEST_N), excess)
        .add("Σ‖Gᵢ‖² ≤ (172)", cases(LARGEST_N), products(1, 2))
        .add("‖ΣGᵢ‖ ≤ (173)", cases(LARGEST_N), products(2, 1))
        .finish()
}

fn corollary1(cx: &Context) -> Result<Outcome> {
    let ratio = |(case, seed): (Case, u64)| {
        let (problem, linear, mut rng) = (case.problem()?, case.linear()?, Stream::new(seed, 0));
        let mut covariance = linear.bootstrap_covariance();
        while covariance.n() < case.n + 254 {
            covariance.push(problem.draw(&mut rng)?.additive())?;
        }
        let [smallest, _] = extreme_eigenvalues(covariance.covariance()?.as_ref())?;
        Ok(case.bounds()?.corollary1_bound().value() / smallest)
    };
    Inequalities::new(cx, 400)
        .add("1/(2C_Σ²) ≤ λ_min(Σₙᵇ)", (cases(4000), any::<u64>()), ratio)
        .finish()
}
