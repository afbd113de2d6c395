//! Printed statements and steps that are false, each on one case that shows it.

use polyak_oracle::{Constants, TestProblem};
use polyak_rates::{Band, Curve};
use polyak_schedule::{Polynomial, Schedule};
use polyak_theory::{Assumption, Instance, Linearisation};

use super::case::{STEPS_OF_S, corrected, instance, instance_n, instance_s, readings};
use super::inequality::counterexample;
use super::repairs::{kick_ratio, logarithm_ratio, theorem3_ratio, trace_ratio};
use super::sums::root_sum;
use crate::{Check, Claim, Context, Outcome, Result};

pub(super) fn claims() -> Vec<Claim> {
    vec![
        Claim::new(
            "bootstrap/lemma-3/counterexample",
            "(344) is false for μ > 1: with μ = L₁ = 100, c₀ = 0.005, k₀ = n = 10 and γ = 0.75, \
             ‖Σₙ^(−½)‖ is 308 and the printed bound 158. And (343) is no constant: λ_min(Qₙ₋₁) tends to 0.",
            lemma3,
        ),
        Claim::new(
            "bootstrap/lemma-5/counterexample",
            "(105) takes ‖H(θ) − H(θ′)‖ ≤ L_H‖θ − θ′‖², which fails for any two close points away from \
             θ*: here 0.5 and 0.501 on problem N. And (104) drops a √c₀, which fails on problem S.",
            lemma5,
        ),
        Claim::new(
            "bootstrap/lemma-6/counterexample",
            "(115) uses αₖL₂ ≤ 1, which A8 does not give. With L₁ = 1, L₂ = 20 and c₀ = ½, A8 holds, \
             and 1 + C₂L₂²α₀ exceeds the printed R₃.",
            lemma6,
        ),
        Claim::new(
            "bootstrap/lemma-7/counterexample",
            "(121), (247) and (304) bound Σαₖ² by 1/(2γ − 1), without the c₀² of Lemma 15. On problem S, \
             where c₀ = 30, the first 10⁵ terms exceed that.",
            lemma7,
        ),
        Claim::new(
            "bootstrap/theorem-1/counterexample",
            "Three steps towards Theorem 1 fail: (54) takes ln 2dn ≤ ln 2d·ln n, false for d = 1; (52) \
             has C_Σ² for C_Σ⁴, false for faint noise; and A5 does not imply A8 when L₁ = L₂ = 0.01.",
            theorem1,
        ),
        Claim::new(
            "bootstrap/theorem-3/counterexample",
            "From (130) to (131), n^(3/(p+1)) = e³ and n^(2/(p+1)) = e² at p = ln n − 1 are each taken \
             for e. The printed terms then fall short of those they replace. Problem S, with n = 10⁶¹.",
            |_| {
                let [printed, corrected] =
                    readings(&instance_s()?)?.map(|it| theorem3_ratio(&it, 0.75, 1e61));
                Ok(counterexample("(131)", printed, corrected).into())
            },
        ),
    ]
}

/// A problem with G = μ = L₁ and unit noise, known only by its constants.
fn isotropic(l1: f64, l2: f64, steps: [f64; 3]) -> Result<Instance> {
    let mut constants = Constants::new(l1, l1);
    constants.l2 = l2;
    Ok(Instance::new(1, constants, steps.try_into()?)?.noise_spectrum(1.0, 1.0)?)
}

fn lemma3(_: &Context) -> Result<Outcome> {
    let steps = [0.005, 10.0, 0.75];
    let linear = Linearisation::scalar(100.0, 1.0, Polynomial::try_from(steps)?)?;
    let (truth, instance) = (
        linear.sigma_n(10)?[(0, 0)].powf(-0.5),
        isotropic(100.0, 1.0, steps)?,
    );
    let [printed, corrected] = readings(&instance)?.map(|it| truth / it.lemma3().c_sigma.value());

    let grid = [1e3, 4e3, 16e3, 64e3, 256e3];
    let shares = |index: fn(u64) -> u64| -> Result<Curve> {
        let share = |&n: &f64| Ok(linear.q(index(n as u64), n as u64)?[(0, 0)]);
        Ok(Curve::exact(
            &grid,
            &grid.iter().map(share).collect::<Result<Vec<_>>>()?,
        )?)
    };
    let band = Band::equal(-0.75).tolerance(0.01);
    let vanishing = Check::slope("slope of λ_min(Qᵢ) at i = n − 1", &shares(|n| n - 1)?, band)
        .control_curve("i = n/2", &shares(|n| n / 2)?)
        .axes("n", "Qᵢ");
    Ok(Outcome::from(counterexample("(344)", printed, corrected))
        .check(Check::holds(
            "A8 holds",
            instance.assumptions(10.0).holds(Assumption::A8),
        ))
        .check(vanishing))
}

fn lemma5(_: &Context) -> Result<Outcome> {
    let (near, far) = (0.5, 0.501);
    let [h_near, h_far] = [near, far].map(|x| {
        let mut h = [0.0];
        TestProblem::n(1).nonlinear_part(&[x], &mut h);
        h[0]
    });
    let l_h = corrected(&instance_n()?)?.lemma17().l_h.value();
    let slope = (h_far - h_near).abs() / (l_h * (far - near));

    let schedule = Polynomial::try_from(STEPS_OF_S)?;
    let roots = root_sum(|k| schedule.step(k), schedule.gamma(), 100_000);
    Ok(
        Outcome::from(counterexample("(105)", slope / (far - near), slope / far))
            .check(counterexample("(104)", roots, roots / schedule.c0().sqrt())),
    )
}

fn lemma6(_: &Context) -> Result<Outcome> {
    let instance = isotropic(1.0, 20.0, [0.5, 1.0, 0.75])?;
    let [printed, corrected] = readings(&instance)?.map(|bounds| kick_ratio(&bounds, 20.0, 0.5));
    Ok(
        Outcome::from(counterexample("(115)", printed, corrected)).check(Check::holds(
            "A8 holds",
            instance.assumptions(2.0).holds(Assumption::A8),
        )),
    )
}

fn lemma7(_: &Context) -> Result<Outcome> {
    let schedule = Polynomial::try_from(STEPS_OF_S)?;
    let sum: f64 = (1..=100_000).map(|k| schedule.step(k).powi(2)).sum();
    let bound = corrected(&instance_s()?)?.lemma15_upper_bound(2.0)?.value();
    Ok(counterexample("(125)", sum * (2.0 * schedule.gamma() - 1.0), sum / bound).into())
}

fn theorem1(_: &Context) -> Result<Outcome> {
    let [printed, repaired] = [0.0, 1.0].map(|added| logarithm_ratio(added, 1.0, 1e6));
    let logarithm = counterexample("(54)", printed, repaired);

    let faint = TestProblem::builder(1)
        .noise_factor(faer::mat![[1e-3]].as_ref())
        .build()?;
    let steps = [0.5, 1.0, 0.75];
    let sigma = Linearisation::of(&faint, Polynomial::try_from(steps)?)?.sigma_n(1000)?;
    let bounds = corrected(&instance(&faint, steps, [0.5, 3.0])?)?;
    let [printed, repaired] =
        [2.0, 4.0].map(|power| trace_ratio(&bounds, &sigma, &(1.1 * &sigma), power));

    let gentle = isotropic(0.01, 0.01, [185.0, 1e4, 0.75])?.weight_range(0.5, 3.0)?;
    let report = gentle.assumptions(2.0);
    let apart = report.holds(Assumption::A5) && !report.holds(Assumption::A8);
    Ok(Outcome::from(logarithm)
        .check(counterexample("(52)", printed?, repaired?))
        .check(Check::holds(
            "A5 holds and A8 fails at c₀ = 185, k₀ = 10⁴",
            apart,
        )))
}
