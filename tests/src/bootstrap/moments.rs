//! Moments of the last iterate: Lemma 12 and Proposition 3.

use polyak_oracle::TestProblem;
use polyak_rates::{Band, Curve, Guard, Judgement};
use proptest::prelude::{TestCaseError, prop, prop_assert};

use super::ensemble::World;
use super::prediction::{Rate, iterate_variances, under_bound};
use super::setting::{Grid, N, STACK, Steps, plain, read_along};
use crate::{Check, Claim, Context, Outcome, Result, property};

pub(super) fn claims() -> Vec<Claim> {
    vec![
        Claim::new(
            "bootstrap/lemma-12",
            "The last iterate's mean square error falls like the step size, as n^(−γ), and stays \
             under the bound (213). Problem N, γ = 0.6.",
            second_moment,
        ),
        Claim::new(
            "bootstrap/lemma-12/any-problem",
            "The slope is −γ whatever the problem. Each case draws γ from 0.55 to 0.72, d up to 4, \
             the eigenvalues of G and a c₀ that A8 allows, and runs SGD. Its slope must be that of \
             the exact finite-n variance, which must be within 0.1 of −γ.",
            any_problem,
        ),
        Claim::new(
            "bootstrap/proposition-3",
            "The last iterate's moment of order 2p falls as n^(−pγ), here for p = 2 and 3. \
             Problem N, γ = 0.6.",
            higher_moments,
        ),
    ]
}

/// The slope of E x²ᵖ, and its size against a Gaussian of the linearised variance.
fn moment(cx: &Context, p: i32, quantity: &str) -> Result<[Check; 2]> {
    let (ensemble, constant) = (World::Real.nonlinear(cx)?, World::Real.constant_step(cx)?);
    let measured = ensemble.mean(|path| path.error.powi(2 * p))?;
    let control = constant.mean(|path| path.error.powi(2 * p))?;
    let variances = iterate_variances(N.steps, 1.0, ensemble.grid.largest());
    let double_factorial = f64::from((1..2 * p).step_by(2).product::<i32>());
    let predicted = ensemble
        .grid
        .map(|n| Ok(double_factorial * variances[n as usize - 1].powi(p)))?;
    // The nonlinear terms change the moment by a share of about p²αₙ, and αₙ < 0.014 throughout.
    let slack = 0.005 * f64::from(p * p);
    let rate = Rate {
        quantity,
        exponent: -f64::from(p) * N.steps.gamma,
        tolerance: slack / 2.0,
    };
    let size = Check::new(
        format!("{quantity} over its prediction"),
        measured.clone().over(&predicted).level(),
        Band::equal(1.0)
            .tolerance(slack)
            .resolution(0.15 * f64::from(p)),
    );
    let slope = rate.check(&measured, ensemble.grid, &predicted)?;
    Ok([slope.control_curve("constant step", &control), size])
}

fn second_moment(cx: &Context) -> Result<Outcome> {
    let (ensemble, bounds) = (World::Real.nonlinear(cx)?, N.bounds()?);
    let bound = ensemble
        .grid
        .map(|n| Ok(bounds.lemma12_bound(n - 1).value()))?;
    let measured = ensemble.mean(|path| path.error.powi(2))?;
    let checks = Outcome::from_iter(moment(cx, 1, "E(θₙ − θ*)²")?);
    Ok(checks.check(under_bound(
        "every point is under the bound (213)",
        &measured,
        &bound,
    )))
}

fn higher_moments(cx: &Context) -> Result<Outcome> {
    let checks = [moment(cx, 2, "E(θₙ − θ*)⁴")?, moment(cx, 3, "E(θₙ − θ*)⁶")?];
    Ok(checks.into_iter().flatten().collect())
}

fn any_problem(cx: &Context) -> Result<Outcome> {
    let cases = cx.pick(3, 8, 48);
    let shape = prop::collection::vec(0.7..=1.0, 1..=4);
    let strategy = (
        0.55..0.72,
        0.35..=0.5,
        -2.0..2.0,
        shape,
        prop::num::u64::ANY,
    );
    let property = |(gamma, reach, log_scale, shape, seed): (f64, f64, f64, Vec<f64>, u64)| {
        // The eigenvalues are at most `scale`, so 2c₀L₁ ≤ 2·reach ≤ 1.
        let scale = 10.0_f64.powf(log_scale);
        let eigenvalues: Vec<_> = shape.iter().map(|share| share * scale).collect();
        let case = Case {
            steps: Steps::new(reach / scale, gamma),
            eigenvalues,
            seed,
        };
        let judgement = case.judge(cx, 5e-5 / f64::from(cases));
        let judgement = judgement.map_err(|error| TestCaseError::fail(error.to_string()))?;
        prop_assert!(judgement.passed(), "{judgement}");
        prop_assert!(
            (judgement.band().lower() + gamma).abs() < 0.1,
            "{judgement}"
        );
        Ok(())
    };
    Ok(property::proptest(
        cx,
        "the slope of E‖θₙ − θ*‖² is −γ",
        cases,
        strategy,
        property,
    )
    .into())
}

/// A quadratic problem, written in the eigenvectors of its G.
struct Case {
    steps: Steps,
    eigenvalues: Vec<f64>,
    seed: u64,
}

impl Case {
    fn judge(&self, cx: &Context, false_alarm: f64) -> Result<Judgement> {
        let grid = Grid::powers(9, 13);
        let stacked = self.eigenvalues.repeat(STACK / self.eigenvalues.len());
        let problem = TestProblem::builder(stacked.len())
            .diagonal_hessian(&stacked)
            .build()?;
        let schedule = self.steps.schedule(grid.largest())?;
        let runs = cx.replications(&self.seed.to_string(), 64).try_run(|rng| {
            let settings = plain(&schedule, rng);
            read_along(grid, &problem, settings, |sgd| {
                sgd.iterate().iter().map(|x| x * x).sum()
            })
        })?;
        let variances = |&curvature: &f64| iterate_variances(self.steps, curvature, grid.largest());
        let variances: Vec<_> = self.eigenvalues.iter().map(variances).collect();
        let exact = grid.map(|n| Ok(variances.iter().map(|of| of[n as usize - 1]).sum()))?;
        let band = Band::equal(grid.curve(&exact)?.slope().value()).resolution(0.07);
        let slope = Curve::from_runs(&grid.points(), &runs)?.slope();
        Ok(Guard::new(band).false_alarm(false_alarm).judge(slope)?)
    }
}
