//! The remainders D and Dᵇ that linearisation leaves: Lemmas 4, 8 and 9.

use polyak_rates::Band;

use super::ensemble::{Reading, World};
use super::prediction::Rate;
use super::setting::N;
use crate::{Check, Claim, Context, Outcome, Result};

const GAMMA: f64 = N.steps.gamma;

pub(super) fn claims() -> Vec<Claim> {
    vec![
        Claim::new(
            "bootstrap/lemma-4",
            "The remainder D = √n(θ̄ₙ − θ*) − W falls in root mean square at least as fast as \
             n^(1/2−γ). Problem N, γ = 0.6.",
            whole_remainder,
        ),
        Claim::new(
            "bootstrap/lemma-4/bias",
            "The n^(1/2−γ) term is real: the nonlinearity H gives D the mean bₙ = −εΣQᵢVᵢ₋₁/√n, \
             where Vᵢ is the variance of θᵢ. Problem N, γ = 0.6.",
            |cx| bias(cx, World::Real, "D"),
        ),
        Claim::new(
            "bootstrap/lemma-4/noise",
            "The part of D that comes from the multiplicative noise g falls as n^(−γ/2), faster \
             than the part from H. Problem N, γ = 0.6.",
            part_from_g,
        ),
        Claim::new(
            "bootstrap/lemma-8",
            "Without nonlinearity the bootstrap's remainder Dᵇ = √n(θ̄ₙᵇ − θ̄ₙ) − Wᵇ is the \
             martingale of Lemma 8, and falls at least as fast as n^(−γ/2). Problem N with ε = 0, \
             γ = 0.6.",
            martingale_part,
        ),
        Claim::new(
            "bootstrap/lemma-9",
            "The rest of Dᵇ has a mean of order n^(1/2−γ). It is the real world's bₙ again, since a \
             replica varies twice as much as the run that it follows. Problem N, γ = 0.6.",
            |cx| bias(cx, World::Bootstrap, "Dᵇ"),
        ),
    ]
}

fn whole_remainder(cx: &Context) -> Result<Outcome> {
    let measured = World::Real.nonlinear(cx)?.rms(Reading::remainder)?;
    let control = World::Real.constant_step(cx)?.rms(Reading::remainder)?;
    let check = Check::slope("slope of rms D", &measured, Band::at_most(0.5 - GAMMA));
    Ok(check
        .control_curve("constant step", &control)
        .axes("n", "rms D")
        .into())
}

fn bias(cx: &Context, world: World, name: &str) -> Result<Outcome> {
    let ensemble = world.nonlinear(cx)?;
    let predicted = ensemble.grid.map(|n| Ok(-N.bias(n)?))?;
    let measured = ensemble.mean(|path| -path.remainder())?;
    let unbiased = world.unbiased(cx)?.mean(|path| -path.remainder())?;
    let quantity = &format!("−E {name}");
    let rate = Rate {
        quantity,
        exponent: 0.5 - GAMMA,
        tolerance: 0.005,
    };
    // bₙ leaves out H's term in x⁴, which takes off a share that falls as n^(γ−1).
    let size = Check::new(
        format!("E {name} over bₙ at the largest n"),
        measured.clone().over(&predicted).last(),
        Band::between(0.95, 1.0),
    );
    Ok(
        Outcome::from(rate.check(&measured, ensemble.grid, &predicted)?)
            .check(size.control("ε = 0", unbiased.over(&predicted).last())),
    )
}

fn part_from_g(cx: &Context) -> Result<Outcome> {
    let ensemble = World::Real.nonlinear(cx)?;
    let from_g = |path: &Reading| path.from_g.unwrap_or(f64::NAN);
    let from_h = ensemble.rms(|path| path.remainder() - from_g(path))?;
    let predicted = ensemble.grid.map(|n| N.rms_from_g(n))?;
    // The prediction takes x/(1 + x²) for x, which is 3% to 5% too much at the smallest n.
    let rate = Rate {
        quantity: "rms of D's part from g",
        exponent: -GAMMA / 2.0,
        tolerance: 0.01,
    };
    let check = rate.check(&ensemble.rms(from_g)?, ensemble.grid, &predicted)?;
    Ok(check.control_curve("the part from H", &from_h).into())
}

fn martingale_part(cx: &Context) -> Result<Outcome> {
    let ensemble = World::Bootstrap.unbiased(cx)?;
    let wrong_sign = ensemble.rms(|path| path.statistic + path.linear)?;
    let measured = ensemble.rms(Reading::remainder)?;
    let check = Check::slope("slope of rms Dᵇ", &measured, Band::at_most(-GAMMA / 2.0));
    Ok(check
        .control_curve("Wᵇ with the wrong sign", &wrong_sign)
        .axes("n", "rms Dᵇ")
        .into())
}
