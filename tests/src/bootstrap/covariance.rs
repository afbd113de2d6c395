//! The bootstrap's covariance against the real world's: Lemma 2.

use polyak_oracle::{Draw, TestProblem};
use polyak_rates::{Band, Curve};
use polyak_schedule::Tabulated;
use polyak_theory::Linearisation;

use super::prediction::{Rate, q_weights, sigma_n};
use super::setting::{Grid, Steps};
use crate::{Check, Claim, Context, Outcome, Result};

pub(super) fn claims() -> Vec<Claim> {
    vec![Claim::new(
        "bootstrap/lemma-2",
        "The bootstrap's covariance Σₙᵇ gathers around Σₙ, not Σ∞, as n^(−1/2). With uniform noise \
         their root mean square gap is exactly √(0.8ΣQᵢ⁴)/n. Problem Q, γ = 0.6.",
        concentration,
    )]
}

fn concentration(cx: &Context) -> Result<Outcome> {
    let (problem, steps) = (TestProblem::q(1), Steps::new(0.5, 0.6));
    let grid = Grid::powers(8, cx.pick(12, 14, 17));
    let linearisation = Linearisation::of(&problem, Tabulated::new(steps, grid.largest()))?;
    let runs = cx.replications("data sets", 2000).try_run(|rng| {
        let mut covariance = linearisation.bootstrap_covariance();
        let mut noise = problem.draw(rng)?;
        grid.map(|n| {
            while covariance.n() < n {
                problem.redraw(rng, &mut noise)?;
                covariance.push(noise.additive())?;
            }
            Ok(covariance.covariance()?[(0, 0)])
        })
    })?;
    let rms_about = |centres: Vec<f64>| -> Result<Curve> {
        let squares = |run: &Vec<f64>| {
            run.iter()
                .zip(&centres)
                .map(|(x, c)| (x - c).powi(2))
                .collect()
        };
        let squares: Vec<Vec<f64>> = runs.iter().map(squares).collect();
        Ok(Curve::from_runs(&grid.points(), &squares)?.powf(0.5))
    };
    let measured = rms_about(grid.map(|n| sigma_n(steps, n))?)?;
    let about_limit = rms_about(grid.map(|_| Ok(linearisation.sigma_infinity()[(0, 0)]))?)?;
    let exact = grid.map(|n| {
        let fourth_powers: f64 = q_weights(steps, n)?[1..].iter().map(|q| q.powi(4)).sum();
        Ok((0.8 * fourth_powers).sqrt() / n as f64)
    })?;
    let rate = Rate {
        quantity: "rms(Σₙᵇ − Σₙ)",
        exponent: -0.5,
        tolerance: 0.0,
    };
    let size = Check::new(
        "the gap over its exact value, at the largest n",
        measured.clone().over(&exact).last(),
        Band::equal(1.0),
    );
    Ok(Outcome::from(rate.check(&measured, grid, &exact)?)
        .check(size.control("centred on Σ∞", about_limit.over(&exact).last())))
}
