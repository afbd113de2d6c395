//! Untuned fits against the exact ones that `expected.py` computes with statsmodels and SciPy.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use polyak_regress::{Family, Fit, IntervalKind, OptionsBuilder, Term};
use serde::Deserialize;

use crate::sample::{Table, linear, model};

pub(crate) const ROWS: usize = 20_000;

/// A standard error from 1000 replicas has a Monte Carlo error of 2.2%, so this is six of those.
pub(crate) const WIDTH: RangeInclusive<f64> = 0.87..=1.13;

/// For plug-in errors, which differ from the exact ones only by where the passes stopped.
pub(crate) const EXACT_WIDTH: RangeInclusive<f64> = 0.9995..=1.0005;

#[derive(Deserialize)]
pub(crate) struct Exact {
    pub(crate) estimate: Vec<f64>,
    pub(crate) std_error: Vec<f64>,
}

impl Exact {
    pub(crate) fn of(name: &str) -> Self {
        let mut all: BTreeMap<String, Self> =
            serde_json::from_str(include_str!("expected.json")).unwrap();
        all.remove(name).expect(name)
    }

    /// The largest distance from the exact estimate, in exact standard errors.
    pub(crate) fn gap(&self, terms: &[Term]) -> f64 {
        assert_eq!(terms.len(), self.estimate.len());
        let gap =
            |j: usize| (terms[j].estimate.unwrap() - self.estimate[j]).abs() / self.std_error[j];
        (0..terms.len()).map(gap).fold(0.0, f64::max)
    }

    /// Our standard errors over the exact ones.
    pub(crate) fn widths(&self, terms: &[Term]) -> Vec<f64> {
        terms
            .iter()
            .zip(&self.std_error)
            .map(|(term, exact)| term.std_error.unwrap() / exact)
            .collect()
    }

    /// Compares the first rows of a table, as many as were recorded.
    #[track_caller]
    pub(crate) fn compare_rows(&self, rows: &[Term], most_gap: f64, width: RangeInclusive<f64>) {
        let rows = &rows[..self.estimate.len()];
        let (gap, widths) = (self.gap(rows), self.widths(rows));
        assert!(
            gap < most_gap && widths.iter().all(|w| width.contains(w)),
            "gap {gap}, widths {widths:?}"
        );
    }

    #[track_caller]
    pub(crate) fn compare(&self, fit: &Fit, most_gap: f64, width: RangeInclusive<f64>) {
        let (gap, widths) = (self.gap(&fit.terms()), self.widths(&fit.terms()));
        println!(
            "gap {gap:.1e}, widths {widths:.3?}, {:?}",
            fit.convergence()
        );
        assert!(
            gap < most_gap && widths.iter().all(|w| width.contains(w)),
            "gap {gap}, widths {widths:?}"
        );
        assert_eq!(fit.warnings(), []);
    }
}

pub(crate) fn on_all_terms(family: Family, outcome: &str) -> OptionsBuilder {
    model(family, &format!("{outcome} ~ x + t + factor(g)"))
}

pub(crate) fn with_offset(family: Family, outcome: &str) -> OptionsBuilder {
    model(
        family,
        &format!("{outcome} ~ x + t + factor(g) + offset(o)"),
    )
}

fn smooth_models() -> Vec<(&'static str, OptionsBuilder)> {
    vec![
        ("linear", on_all_terms(Family::Linear, "y")),
        (
            "linear weighted",
            on_all_terms(Family::Linear, "y").weights("w"),
        ),
        ("linear offset", with_offset(Family::Linear, "y")),
        ("logistic", on_all_terms(Family::Logistic, "b")),
        (
            "logistic weighted",
            on_all_terms(Family::Logistic, "b").weights("w"),
        ),
        ("logistic offset", with_offset(Family::Logistic, "b")),
        ("poisson offset", with_offset(Family::Poisson, "k")),
        (
            "poisson weighted",
            with_offset(Family::Poisson, "k").weights("w"),
        ),
        ("huber", on_all_terms(Family::Huber, "wild").threshold(1.5)),
    ]
}

#[test]
fn smooth_losses_give_the_exact_fit_and_its_robust_errors() {
    let table = Table::sample(ROWS);
    for (name, options) in smooth_models() {
        print!("{name}: ");
        let fit = table.fit(options);
        Exact::of(name).compare(&fit, 0.01, WIDTH);
        let convergence = fit.convergence().unwrap();
        assert!(
            convergence.pilot_rows < 3000 && convergence.gap < 0.05,
            "{convergence:?}"
        );
        assert!(
            convergence.gap_before_closing < 0.7,
            "SGD did not do the work: {convergence:?}"
        );
    }
}

#[test]
fn the_sandwich_interval_is_hc0_to_five_digits() {
    let table = Table::sample(ROWS);
    for (name, options) in smooth_models() {
        let fit = table.fit(options.interval(IntervalKind::Sandwich));
        // Huber's reference has no curvature at all beyond the threshold.
        let slack = if name == "huber" { 1e-3 } else { 1e-5 };
        Exact::of(name).compare(&fit, 1e-5, 1.0 - slack..=1.0 + slack);
        assert_eq!(fit.replica_count(), 0);
        assert!(fit.bootstrap().unwrap_err().is_usage());
        let std_error = fit.terms()[0].std_error.unwrap();
        assert!((fit.covariance().unwrap()[(0, 0)].sqrt() / std_error - 1.0).abs() < 1e-12);
    }
}

#[test]
fn clusters_give_the_clustered_errors_and_ignoring_them_does_not() {
    let (table, exact) = (Table::sample(ROWS), Exact::of("linear clustered"));
    let fit = table.fit(on_all_terms(Family::Linear, "shared").cluster("site"));
    exact.compare(&fit, 0.01, WIDTH);
    assert_eq!(
        fit.clusters()
            .map(|clusters| (clusters.count, clusters.exact)),
        Some((300, true))
    );
    let ignored = table.fit(on_all_terms(Family::Linear, "shared"));
    assert!(exact.widths(&ignored.terms())[0] < 0.5);
}

#[test]
fn a_quantile_fit_is_near_the_linear_programme() {
    let fit = Table::sample(ROWS).fit(on_all_terms(Family::Quantile, "y").tau(0.8));
    Exact::of("quantile").compare(&fit, 0.2, 0.8..=1.25);
}

#[test]
fn a_quantile_with_few_rows_beyond_it_is_fitted_exactly() {
    let fit = Table::sample(ROWS).fit(on_all_terms(Family::Quantile, "y").tau(0.995));
    assert!(Exact::of("quantile far").gap(&fit.terms()) < 0.02);
    assert_eq!(fit.warnings(), []);
}

#[test]
fn a_small_table_is_fitted_exactly() {
    let table = Table::sample(300);
    let fit = table.fit(on_all_terms(Family::Logistic, "b"));
    Exact::of("logistic small").compare(&fit, 1e-6, WIDTH);
    assert_eq!(fit.path().len(), 1);
    let median = table.fit(on_all_terms(Family::Quantile, "y"));
    assert!(Exact::of("median small").gap(&median.terms()) < 0.02);
    assert_eq!(median.warnings(), []);
}

#[test]
fn rows_sorted_by_their_outcome_fit_as_well() {
    let fit = Table::sample(ROWS)
        .sorted_by("b")
        .fit(on_all_terms(Family::Logistic, "b"));
    Exact::of("logistic").compare(&fit, 0.01, WIDTH);
}

#[test]
fn hubers_default_threshold_follows_the_residuals() {
    // Cauchy noise has quartiles ±1, and 20 000 rows find their distance to 1.1%.
    let fit = Table::sample(ROWS).fit(on_all_terms(Family::Huber, "wild"));
    assert!((fit.threshold().unwrap() / (1.345 * 2.0 / 1.35) - 1.0).abs() < 0.05);
}

#[test]
fn without_an_intercept_the_slope_is_the_ratio_of_sums() {
    let table = Table::sample(5000);
    let (t, y) = (table.column("t"), table.column("y"));
    let sum = |a: &[f64]| a.iter().zip(t).map(|(a, t)| a * t).sum::<f64>();
    let slope = table.fit(linear("y ~ t - 1")).terms()[0].estimate.unwrap();
    assert!((slope / (sum(y) / sum(t)) - 1.0).abs() < 1e-12);
}

#[test]
fn the_path_runs_from_the_pilot_to_the_estimate() {
    let fit = Table::sample(ROWS).fit(linear("y ~ x").replicas(200));
    let (first, last) = (&fit.path()[0], fit.path().last().unwrap());
    assert_eq!(
        (first.rows, last.rows),
        (fit.convergence().unwrap().pilot_rows, 20_000)
    );
    assert!(fit.path().len() > 5 && fit.path().is_sorted_by(|a, b| a.rows < b.rows));
    assert_eq!(Some(last.estimate[1]), fit.terms()[1].estimate);
    for point in fit.path() {
        assert!(
            (point.estimate[1] - 0.5).abs() < 4.5 * point.std_error[1],
            "{point:?}"
        );
    }
}
