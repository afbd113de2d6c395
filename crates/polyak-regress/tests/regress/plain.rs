//! The plain fit against the paper's (2), (3) and (6), written out.

use polyak_engine::{Multipliers, WeightLaw};
use polyak_regress::{ErrorKind, Family, IntervalKind};

use crate::exact::{Exact, ROWS, on_all_terms};
use crate::sample::{Table, assert_names, linear, model};

const STEPS: (f64, f64, f64) = (0.5, 50.0, 0.7);
const REPLICAS: usize = 70;
const SEED: u64 = 9;

/// The mean of θ₀ … θ_N on the rows (1, x, t), with the weight of step k given.
fn average(
    table: &Table,
    outcome: &str,
    slope: fn(f64, f64) -> f64,
    weight: impl Fn(u64) -> f64,
) -> [f64; 3] {
    let (mut theta, mut sum) = ([0.0; 3], [0.0; 3]);
    for i in 0..table.rows() {
        let (row, k) = (
            [1.0, table.column("x")[i], table.column("t")[i]],
            i as u64 + 1,
        );
        let z = (0..3).map(|j| row[j] * theta[j]).sum();
        let step = STEPS.0 / (STEPS.1 + k as f64).powf(STEPS.2);
        let length = step * weight(k) * slope(z, table.column(outcome)[i]);
        theta = std::array::from_fn(|j| theta[j] - length * row[j]);
        sum = std::array::from_fn(|j| sum[j] + theta[j]);
    }
    sum.map(|total| total / (table.rows() + 1) as f64)
}

#[test]
fn the_estimate_and_the_replicas_are_the_papers() {
    type Case = (Family, &'static str, fn(f64, f64) -> f64);
    let cases: [Case; 5] = [
        (Family::Linear, "y", |z, y| z - y),
        (Family::Logistic, "b", |z, y| 1.0 / (1.0 + (-z).exp()) - y),
        (Family::Poisson, "k", |z, y| z.exp() - y),
        (Family::Quantile, "y", |z, y| if y < z { 0.5 } else { -0.5 }),
        (Family::Huber, "wild", |z, y| (z - y).clamp(-1.345, 1.345)),
    ];
    let (table, multipliers) = (
        Table::sample(5003),
        Multipliers::new(WeightLaw::default(), SEED),
    );
    for (family, outcome, slope) in cases {
        let options = model(family, &format!("{outcome} ~ x + t")).plain(STEPS.0, STEPS.1, STEPS.2);
        let fit = table.fit(options.replicas(REPLICAS).seed(SEED));
        assert_eq!(
            (fit.options().interval(), fit.gap()),
            (IntervalKind::Basic, None)
        );
        let agree = |ours: &[f64], theirs: [f64; 3]| {
            assert!(
                ours.iter().zip(theirs).all(|(a, b)| (a - b).abs() < 1e-10),
                "{family}: {ours:?} {theirs:?}"
            );
        };
        let bootstrap = fit.bootstrap().unwrap();
        agree(
            bootstrap.estimate(),
            average(&table, outcome, slope, |_| 1.0),
        );
        for replica in [0, REPLICAS - 1] {
            let weight = |k| {
                let mut weights = [0.0; REPLICAS];
                multipliers.fill(k, &mut weights);
                weights[replica]
            };
            agree(
                &bootstrap.replicas()[3 * replica..][..3],
                average(&table, outcome, slope, weight),
            );
        }
    }
}

#[test]
fn clusters_and_the_sandwich_work_with_the_plain_estimate() {
    let table = Table::sample(ROWS);
    let plain = |outcome| on_all_terms(Family::Linear, outcome).plain(1.0, 100.0, 0.6);
    let sandwich = table.fit(plain("y").interval(IntervalKind::Sandwich));
    Exact::of("linear").compare(&sandwich, 1.5, 0.99..=1.01);
    Exact::of("linear clustered").compare(
        &table.fit(plain("shared").cluster("site")),
        1.5,
        0.8..=1.25,
    );
}

#[test]
fn divergence_is_an_error_that_says_what_to_change() {
    for rows in [100, 5000] {
        let error = Table::sample(rows)
            .try_fit(linear("y ~ x + t").plain(1e4, 0.0, 0.5))
            .unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Fit);
        assert_names(&error, &["diverged", "c0"]);
    }
}
