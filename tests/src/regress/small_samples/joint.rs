//! The size and the power of the joint test.

use polyak_rates::{Band, Stream};
use polyak_regress::{Fit, Options};
use statrs::distribution::{ChiSquared, ContinuousCDF, FisherSnedecor};

use super::trial::{fitted, row, share};
use crate::regress::sample::{Row, normal};
use crate::{Check, Claim, Context, Outcome, Result};

pub(super) fn claims() -> Vec<Claim> {
    vec![
        Claim::new(
            "regress/joint/levels",
            "The 5% test of a factor with 16 levels of 10 to 25 rows has its size, and most of the \
             power of the classical F, which is 0.99 here.",
            levels,
        ),
        Claim::new(
            "regress/joint/few-clusters",
            "Where five of 40 clusters decide five terms, the 5% test has its size, and finds an \
             effect of 15 standard errors in one of them.",
            few_clusters,
        ),
    ]
}

/// Whether three tests reject: ours, Wald's χ², and Hotelling's with the terms' mean degrees of freedom.
fn rejections(fit: &Fit, names: &[&str]) -> Result<[bool; 3]> {
    let test = fit.test(names)?;
    let (terms, covariance) = (fit.terms(), fit.covariance()?);
    let q = terms.len() - 1;
    let estimate = faer::Col::from_fn(q, |j| terms[j + 1].estimate.unwrap_or(0.0));
    let solver = covariance.get(1.., 1..).full_piv_lu();
    let wald = estimate.transpose() * faer::linalg::solvers::Solve::solve(&solver, &estimate);
    let scarcity: f64 = terms[1..]
        .iter()
        .flat_map(|it| it.degrees_of_freedom)
        .map(f64::recip)
        .sum();
    let (q, freedom) = (q as f64, q as f64 / scarcity);
    let law = FisherSnedecor::new(q, freedom - q + 1.0).ok();
    let hotelling = law.map_or(1.0, |law| {
        law.sf(wald * (freedom - q + 1.0) / (freedom * q))
    });
    Ok([test.p_value, ChiSquared::new(q)?.sf(wald), hotelling].map(|p| p < 0.05))
}

fn size_and_power(
    cx: &Context,
    effect: f64,
    run: impl Fn(&mut Stream, f64) -> Result<[bool; 3]> + Sync,
) -> Result<Outcome> {
    let runs = |label, count, effect| {
        cx.replications(label, cx.pick(count, count, 4 * count))
            .try_run(|rng| run(rng, effect))
    };
    let (null, alternative) = (
        runs("no effect", 800, 0.0)?,
        runs("an effect", 200, effect)?,
    );
    let size = Check::new("size", share(&null, |it| it[0]), Band::at_most(0.07))
        .control("Wald's χ²", share(&null, |it| it[1]));
    let power = Check::new(
        "power",
        share(&alternative, |it| it[0]),
        Band::at_least(0.9),
    )
    .control(
        "the terms' mean degrees of freedom",
        share(&alternative, |it| it[2]),
    );
    Ok(Outcome::from(size).check(power))
}

fn levels(cx: &Context) -> Result<Outcome> {
    size_and_power(cx, 0.8, |rng, effect| {
        let levels = (0..16).flat_map(|level| std::iter::repeat_n(level, 10 + level));
        let rows: Vec<Row> = levels
            .map(|it| row(it as f64, effect * f64::from(it % 2 == 0) + normal(rng)))
            .collect();
        rejections(
            &fitted(rng, &rows, &Options::builder("y ~ factor(x1)"))?,
            &["factor(x1)"],
        )
    })
}

fn few_clusters(cx: &Context) -> Result<Outcome> {
    // A period's effect has a standard error of about 1/√5.
    size_and_power(cx, 15.0 / 5.0_f64.sqrt(), |rng, effect| {
        let of_row = |i: usize| {
            let (cluster, period) = (i / 5, i % 5);
            let x = std::array::from_fn(|j| f64::from(cluster < 5 && period == j));
            Row {
                cluster: cluster as f64,
                ..Row::new(x, effect * x[0] + normal(rng))
            }
        };
        let rows: Vec<Row> = (0..200).map(of_row).collect();
        let model = Options::builder("y ~ x1 + x2 + x3 + x4 + x5").cluster("id");
        rejections(
            &fitted(rng, &rows, &model)?,
            &["x1", "x2", "x3", "x4", "x5"],
        )
    })
}
