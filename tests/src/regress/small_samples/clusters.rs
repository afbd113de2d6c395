//! Few clusters, unequal clusters, and one cluster that decides a term among very many.

use polyak_rates::Stream;
use polyak_regress::Options;

use super::trial::{Trial, UNCORRECTED, coverage, length, row, share, trials};
use crate::regress::sample::{Row, normal};
use crate::{Check, Claim, Context, Outcome, Result};

pub(super) fn claims() -> Vec<Claim> {
    vec![
        Claim::new(
            "regress/clusters/unequal",
            "With few clusters that matter, intervals cover, and are not much longer than Student's \
             t must be with so few.",
            unequal,
        ),
        Claim::new(
            "regress/clusters/one-treated",
            "When one cluster of 10 000 is treated, the effect's interval is withheld.",
            one_treated,
        ),
    ]
}

/// Clusters of the given sizes, with a fifth of the noise shared within each. `column` gives the
/// value of x1 for a cluster and a row in it.
fn table(
    rng: &mut Stream,
    sizes: impl Iterator<Item = usize>,
    mut column: impl FnMut(&mut Stream, usize, usize) -> f64,
) -> Vec<Row> {
    let mut rows = Vec::new();
    for (cluster, size) in sizes.enumerate() {
        let shared = 0.5 * normal(rng);
        for i in 0..size {
            rows.push(Row {
                cluster: cluster as f64,
                ..row(column(rng, cluster, i), shared + normal(rng))
            });
        }
    }
    rows
}

type Design = (&'static str, &'static str, fn(&mut Stream) -> Vec<Row>);

fn unequal(cx: &Context) -> Result<Outcome> {
    let designs: [Design; 3] = [
        (
            "30 clusters with sizes as 1/rank, and a third treated",
            "y ~ x1",
            |rng| {
                table(rng, (1..=30).map(|rank| 150 / rank), |_, cluster, _| {
                    f64::from(cluster % 3 == 1)
                })
            },
        ),
        ("5 of 40 equal clusters treated", "y ~ x1", |rng| {
            table(rng, [12; 40].into_iter(), |_, cluster, _| {
                f64::from(cluster < 5)
            })
        }),
        (
            "12 growing clusters with their own effects, and a column that varies within",
            "y ~ x1 + factor(id)",
            |rng| {
                table(rng, (1..=12).map(|rank| 2 + rank * rank), |rng, _, _| {
                    normal(rng)
                })
            },
        ),
    ];
    let mut checks = Vec::new();
    for (label, formula, draw) in designs {
        let trials = trials(
            cx,
            label,
            1500,
            &Options::builder(formula).cluster("id"),
            ("x1", 0.0),
            draw,
        )?;
        checks.push(
            coverage(label, &trials)
                .control(UNCORRECTED, share(&trials, Trial::covers_uncorrected)),
        );
        // With three degrees of freedom, an exact t interval has a mean length of 1.5.
        checks.push(length(label, &trials, 1.5));
    }
    Ok(checks.into_iter().collect())
}

fn one_treated(cx: &Context) -> Result<Outcome> {
    let draw = |rng: &mut Stream| {
        let sizes = (0..10_000).map(|cluster| if cluster == 7777 { 40 } else { 1 });
        table(rng, sizes, |_, cluster, _| f64::from(cluster == 7777))
    };
    let model = Options::builder("y ~ x1").cluster("id");
    let trials = trials(cx, "tables", 20, &model, ("x1", 0.0), draw)?;
    Ok(Check::holds(
        "every interval is withheld",
        trials
            .iter()
            .all(|it| it.warned && it.half_width.is_infinite()),
    )
    .into())
}
