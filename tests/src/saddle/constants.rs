//! (33), and a snapshot of the paper's constants.

use polyak_rates::Band;
use polyak_saddle::{ExitLaw, GrowthFactor, Guarantees, NoiseBound, SaddleGuarantees, Smoothness};

use crate::{Check, Claim, Context, Outcome, Result, property};

pub(super) fn claims() -> Vec<Claim> {
    vec![
        Claim::new(
            "saddle/eq-33",
            "(((1 + μδ)ᵏ + Cμ²)/(1 − μδ)ᵏ⁻¹)^(T/μ) tends to e^((2k − 1)Tδ), and the logarithm of \
             its ratio to that limit is μT(C − δ²/2). Here δ = T = 1, C = 2 and μ = 10⁻⁴.",
            growth,
        ),
        Claim::new(
            "saddle/eq-54/constants",
            "The constants (21), (25), (26), (34) to (36) and (52) to (54), and the exit law, are \
             unchanged for three sets of assumptions.",
            |_: &Context| Ok(property::snapshot("saddle-constants", &table()?).into()),
        ),
    ]
}

fn growth(_: &Context) -> Result<Outcome> {
    const STEP: f64 = 1e-4;
    let check = |power: usize| {
        let rate = |constant| {
            let factor = GrowthFactor::new(STEP, 1.0, 1.0, power, constant)?;
            Result::Ok((factor.value() / factor.limit()).ln() / STEP)
        };
        // The next term is of order μkC.
        let band = Band::equal(1.5).tolerance(1e-3);
        let check = Check::new(
            format!("ln(value/limit)/μ for k = {power}"),
            rate(2.0)?,
            band,
        );
        Ok(check.control("Cμ in place of Cμ²", rate(2.0 / STEP)?))
    };
    [2, 4].into_iter().map(check).collect()
}

fn table() -> Result<String> {
    let cases = [
        (2, [0.01, 2.24, 0.0, 2.0, 2.0, 0.2, 0.1]),
        (13, [0.001, 9.5, 1.5, 132.0, 24.0, 2.0, 0.05]),
        (10_000, [1e-6, 1.0, 0.5, 1.0, 1e-4, 0.05, 0.2]),
    ];
    let mut text = String::new();
    for (dim, [step, delta, relative, variance, escape, tau, prob]) in cases {
        text += &format!(
            "M = {dim}, μ = {step}, δ = {delta}, β = {relative}, σ² = {variance}, \
             σ_ℓ² = {escape}, τ = {tau}, π = {prob}\n"
        );
        let noise = NoiseBound::new(relative, variance)?;
        let base = Guarantees::new(Smoothness::new(delta, 0.0)?, noise, step, prob)?;
        let saddle = SaddleGuarantees::new(base, dim, tau, escape)?;
        for (name, value) in [
            ("threshold (21)", base.gradient_threshold()),
            ("c₁ (25)", base.c1()),
            ("c₂ (26)", base.c2()),
            ("step limit (34)", base.step_limit()),
            ("descent (35)", base.least_descent()),
            ("ascent (36)", base.greatest_ascent()),
            ("horizon (52)", saddle.horizon() as f64),
            ("descent (53)", saddle.descent()),
            ("descent (53), printed", saddle.printed_descent()),
            ("descent (53), sharp", saddle.sharp_descent()),
            ("steps (54), gap 1", saddle.iteration_bound(1.0)?),
            ("step limit (132)", saddle.step_limit()),
            ("step limit (148)", saddle.visit_step_limit()),
            (
                "median exit, r = 1",
                ExitLaw::new(step, tau, escape, 1.0)?.median(),
            ),
        ] {
            text += &format!("  {name:<22}{value:.5e}\n");
        }
    }
    Ok(text)
}
