//! The intervals that need no replicas, against their formulas in two passes.

use polyak_engine::faer::Mat;
use polyak_engine::faer::linalg::solvers::DenseSolveCore;
use polyak_engine::oracle::from_fn;
use polyak_engine::*;

use crate::line::{Line, settings};

const Z: f64 = 1.959_963_984_540_054;

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

fn assert_is(interval: Interval, centre: f64, half: f64) {
    let errors = [
        interval.lower.midpoint(interval.upper) - centre,
        interval.width() / 2.0 - half,
    ];
    assert!(
        errors.iter().all(|it| it.abs() < 1e-4 * half),
        "{interval:?} is not {centre} ± {half}"
    );
}

/// The result, and the first coordinate's iterates from θ₅₀ on.
fn run(batches: Batches) -> (Bootstrap, Vec<f64>) {
    let settings = settings(50)
        .replicas(0)
        .random_scaling()
        .batch_means(batches);
    let (mut sgd, mut iterates) = (Sgd::new(Line(0.0), settings).unwrap(), vec![0.0]);
    for row in Line(0.0).rows(1500) {
        sgd.push(&row).unwrap();
        iterates.push(sgd.iterate()[0]);
    }
    (sgd.bootstrap(), iterates.split_off(50))
}

#[test]
fn the_critical_values_are_abadir_and_paruolos() {
    for (level, published) in [(0.8, 3.875), (0.9, 5.323), (0.95, 6.747), (0.98, 8.613)] {
        let found = RandomScaling::critical_value(level).unwrap();
        assert!((found - published).abs() < 1e-3, "{level}: {found}");
    }
    let levels = [1e-9, 0.01, 0.5, 0.999, 1.0 - 1e-15];
    assert!(
        levels
            .map(|it| RandomScaling::critical_value(it).unwrap())
            .is_sorted_by(|a, b| a < b)
    );
    assert!(RandomScaling::critical_value(1.0).is_err());
}

#[test]
fn random_scaling_is_its_formula_even_far_from_zero() {
    let (result, kept) = run(Batches::equal(10).unwrap());
    let (centre, n) = (mean(&kept), kept.len());
    let squares = (1..=n).map(|s| (s as f64 * (mean(&kept[..s]) - centre)).powi(2));
    let half = 6.7473 * (squares.sum::<f64>() / (n as f64).powi(3)).sqrt();
    assert_is(
        result.intervals(0.95, IntervalKind::RandomScaling).unwrap()[0],
        centre,
        half,
    );

    let mut outside = RandomScaling::new(1);
    assert!(outside.intervals(0.95).is_err());
    kept.iter()
        .for_each(|it| outside.push(&[it + 1e7]).unwrap());
    assert!(outside.push(&[f64::NAN]).is_err() && outside.push(&[]).is_err());
    assert_is(outside.intervals(0.95).unwrap()[0], centre + 1e7, half);
}

#[test]
fn batch_means_are_their_formulas() {
    let assert_of = |result: Bootstrap, kept: &[f64], batches: Vec<&[f64]>| {
        let square = |batch: &&[f64]| (batch.len() as f64 * (mean(batch) - mean(kept))).powi(2);
        let lengths: usize = batches.iter().map(|batch| batch.len()).sum();
        let variance = batches.iter().map(square).sum::<f64>() / (lengths * kept.len()) as f64;
        let found = result.intervals(0.95, IntervalKind::BatchMeans).unwrap()[0];
        assert_is(found, mean(kept), Z * variance.sqrt());
    };
    let (result, kept) = run(Batches::equal(40).unwrap());
    assert_of(result, &kept, kept.chunks_exact(40).collect());
    let (result, kept) = run(Batches::growing(0.6).unwrap());
    let start = |i: usize| {
        (1_usize..)
            .map(|m| m.pow(5))
            .take_while(|&it| it <= i)
            .last()
            .unwrap()
    };
    assert_of(
        result,
        &kept,
        (1..=kept.len()).map(|i| &kept[start(i) - 1..i]).collect(),
    );

    let (result, _) = run(Batches::growing(0.9).unwrap());
    let refusal = result
        .intervals(0.95, IntervalKind::BatchMeans)
        .unwrap_err();
    assert!(refusal.to_string().contains("two whole batches"));
}

#[test]
fn the_plug_in_is_the_sandwich_of_a_jacobian_that_is_not_symmetric() {
    let jacobian = Mat::from_fn(2, 2, |i, j| [[2.0, 1.0], [-0.5, 1.0]][i][j]);
    let at = |theta: &[f64], row: &[f64; 4], i| {
        jacobian[(i, 0)] * theta[0] + jacobian[(i, 1)] * theta[1] + row[i + 1]
    };
    let oracle = from_fn(2, |theta, row: &[f64; 4], out| {
        (0..2).for_each(|i| out[i] = at(theta, row, i))
    });
    let mut sgd = Sgd::new(oracle, settings(100).replicas(0).plug_in()).unwrap();
    let mut products = Mat::<f64>::zeros(2, 2);
    for row in &Line(0.0).rows(500) {
        if sgd.steps() >= 100 {
            products += Mat::from_fn(2, 2, |i, j| {
                at(sgd.iterate(), row, i) * at(sgd.iterate(), row, j)
            });
        }
        sgd.push(row).unwrap();
    }
    let inverse = jacobian.partial_piv_lu().inverse();
    let covariance = &inverse * products * inverse.transpose() / 400_f64.powi(2);
    let intervals = sgd
        .bootstrap()
        .intervals(0.95, IntervalKind::PlugIn)
        .unwrap();
    for j in 0..2 {
        assert_is(
            intervals[j],
            sgd.average()[j],
            Z * covariance[(j, j)].sqrt(),
        );
    }
}

#[test]
fn an_interval_that_cannot_be_given_says_why() {
    let median = from_fn(1, |theta, y: &f64, out| out[0] = (theta[0] - y).signum());
    let mut sgd = Sgd::new(median, settings(0).plug_in().random_scaling()).unwrap();
    Line(0.0)
        .rows(100)
        .iter()
        .for_each(|row| sgd.push(&row[3]).unwrap());
    let (result, bare) = (
        sgd.bootstrap(),
        Bootstrap::new(vec![0.0], vec![1.0, 2.0]).unwrap(),
    );
    for (result, kind, cause) in [
        (&result, IntervalKind::PlugIn, "singular"),
        (&result, IntervalKind::BatchMeans, "did not follow"),
        (
            &result.map(|it| it[0].exp()).unwrap(),
            IntervalKind::RandomScaling,
            "no function",
        ),
        (&bare, IntervalKind::Anytime, "number of samples"),
    ] {
        let message = result.intervals(0.95, kind).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}
