//! A snapshot of every constant, and of every bound at one point.

use std::fmt::Write;

use polyak_oracle::{Constants, TestProblem};
use polyak_schedule::Polynomial;
use polyak_theory::{Bounds, Instance, LogValue, Reading};

use super::case::{corrected, instance, instance_n, instance_s};
use crate::{Check, Claim, Context, Outcome, Result, property};

pub(super) fn claims() -> Vec<Claim> {
    vec![Claim::new(
        "bootstrap/theorem-1/constants",
        "Every constant and bound of Theorems 1 to 5 and their lemmas is as recorded, in the printed \
         and the corrected reading, on four instances. None of the bounds on a distance reaches 1 \
         before n = 10¹⁹.",
        constants,
    )]
}

/// An instance in which no two inputs agree, and whose terms are near enough in size to show.
fn generic() -> Result<Instance> {
    let mut problem = Constants::new(1.2, 1.3);
    (problem.l2, problem.l3, problem.beta) = (0.15, 0.4, 3.0);
    (problem.c1_xi, problem.c2_xi) = (2.5, 0.3);
    (problem.sigma2, problem.sigma4) = (1.4, 1.6);
    Ok(
        Instance::new(2, problem, Polynomial::new(0.11, 1.7, 0.56)?)?
            .start_distance(9.0)?
            .noise_spectrum(0.5, 1.19)?
            .sigma_infinity_norm(0.7)?
            .weight_range(0.45, 2.8)?,
    )
}

fn constants(_: &Context) -> Result<Outcome> {
    let instances = [
        ("n", instance_n()?),
        ("s", instance_s()?),
        (
            "q",
            instance(&TestProblem::q(1), [0.5, 1.0, 0.75], [0.5, 3.0])?,
        ),
        ("generic", generic()?),
    ];
    let (mut outcome, mut least) = (Outcome::new(), f64::INFINITY);
    for (name, instance) in instances {
        let text = format!("{}\n{}", table(&instance)?, instance.assumptions(1e6));
        outcome = outcome.check(property::snapshot(
            &format!("bootstrap-constants-{name}"),
            &text,
        ));
        for (_, n) in informative_from(&corrected(&instance)?) {
            least = least.min(n.log10());
        }
    }
    Ok(outcome
        .check(Check::holds(
            "no bound on a distance reaches 1 before n = 10¹⁹",
            least > 19.0,
        ))
        .note(format!(
            "The first to reach 1 does so at n = 10^{least:.1}."
        )))
}

fn table(instance: &Instance) -> Result<String> {
    let printed = Bounds::new(instance, Reading::Printed).ok();
    let printed = printed
        .as_ref()
        .map(values)
        .transpose()?
        .unwrap_or_default();
    let mut text = format!(
        "{:<32}{:>18}{:>18}\n",
        "natural logarithm of", "corrected", "printed"
    );
    for (row, (name, value)) in values(&corrected(instance)?)?.into_iter().enumerate() {
        let printed = printed
            .get(row)
            .map_or("undefined".into(), |it| logarithm(it.1));
        writeln!(text, "{name:<32}{:>18}{printed:>18}", logarithm(value))?;
    }
    Ok(text)
}

/// Six decimals, and no sign on a zero, which rounding could flip.
fn logarithm(value: LogValue) -> String {
    format!("{:.6}", value.ln()).replace("-0.000000", "0.000000")
}

/// The n at which each bound on a distance reaches 1.
fn informative_from(bounds: &Bounds) -> [(&'static str, LogValue); 5] {
    [
        ("n where lemma1 is 1", bounds.lemma1_bound()),
        ("n where theorem1 is 1", bounds.theorem1_bound()),
        ("n where theorem2 is 1", bounds.theorem2_bound()),
        ("n where theorem3 is 1", bounds.theorem3_bound()),
        ("n where theorem4 is 1", bounds.theorem4_bound()),
    ]
    .map(|(name, bound)| (name, bound.reaches(1.0).unwrap_or(LogValue::INFINITY)))
}

fn values(bounds: &Bounds) -> Result<Vec<(String, LogValue)>> {
    let (i, k, n, p) = (30, 200, 1000, 3.0);
    let ([s, squares, sum], sixth) = (bounds.lemma11_bounds(i, n), bounds.proposition3(3)?);
    let at_one_point = [
        ("proposition3(3).c1", sixth.c1),
        ("proposition3(3).c2", sixth.c2),
        ("corollary3(3).d", bounds.corollary3(3)?.d),
        ("lemma2_bound", bounds.lemma2_bound(n)),
        ("lemma3_lower_bound", bounds.lemma3_lower_bound(i, n)),
        ("lemma4_bound", bounds.lemma4_bound().at(n as f64)),
        ("lemma5_bound", bounds.lemma5_bound().at(n as f64)),
        ("lemma6_bound", bounds.lemma6_bound(i, k)),
        ("lemma7_bound", bounds.lemma7_bound(i, k)),
        ("lemma8_bound", bounds.lemma8_bound(p, n)?),
        ("lemma9_bound", bounds.lemma9_bound(p, n)?),
        ("lemma11_bounds[0]", s),
        ("lemma11_bounds[1]", squares),
        ("lemma11_bounds[2]", sum),
        ("lemma12_bound", bounds.lemma12_bound(k)),
        ("lemma13_bound", bounds.lemma13_bound(k, n, 0.01)?),
        ("lemma14_bound", bounds.lemma14_bound(k, n, 0.01)?),
        (
            "lemma14_moment_bound",
            bounds.lemma14_moment_bound(p, k, n)?,
        ),
        ("lemma15_upper_bound", bounds.lemma15_upper_bound(p)?),
        ("lemma15_lower_bound", bounds.lemma15_lower_bound(i, k)),
        ("lemma16_bound, first case", bounds.lemma16_bound(0.1, i)?),
        ("lemma16_bound, second case", bounds.lemma16_bound(5.0, i)?),
        ("proposition1_bound", bounds.proposition1_bound(p, 0.01)?),
        ("proposition2_bound", bounds.proposition2_bound(p, n)?),
        ("proposition3_bound", bounds.proposition3_bound(3, 1.5, k)?),
        ("corollary1_bound", bounds.corollary1_bound()),
        ("corollary4_bound", bounds.corollary4_bound(k)),
        ("corollary5_bound", bounds.corollary5_bound(p, k, n)?),
        ("smallest_n", bounds.smallest_n()),
    ];
    let others = at_one_point.into_iter().chain(informative_from(bounds));
    let others = others.map(|(name, value)| (name.to_owned(), value));
    Ok(bounds.constants().into_iter().chain(others).collect())
}
