//! The kinds of interval, their correction and their p-values.

use polyak_regress::{Fit, IntervalKind};

use crate::sample::{Table, assert_names, linear, term};

/// Half the interval's length in standard errors.
fn reach(fit: &Fit, name: &str) -> f64 {
    let term = term(fit, name);
    (term.upper.unwrap() - term.estimate.unwrap()) / term.std_error.unwrap()
}

#[test]
fn a_mean_of_equal_clusters_gets_students_interval() {
    let table = Table::sample(8000).with("site", |i| (i % 8) as f64);
    let fit = table.fit(linear("y ~ 1").cluster("site"));
    // scipy.stats.t.ppf(0.975, 7) times √(8/7).
    assert!((reach(&fit, "(Intercept)") - 2.527_889_65).abs() < 1e-6);
    assert!((reach(&table.fit(linear("y ~ 1")), "(Intercept)") - 1.96).abs() < 1e-3);
}

#[test]
fn few_replicas_widen_the_interval_as_few_clusters_do() {
    let fit = Table::sample(1000).fit(linear("y ~ x").replicas(8));
    assert!((reach(&fit, "x") - 2.527_889_65).abs() < 1e-6);
}

#[test]
fn a_level_with_five_rows_counts_as_five() {
    let fit = Table::sample(20_000)
        .with("rare", |i| f64::from(i < 5))
        .fit(linear("y ~ rare"));
    assert!((term(&fit, "rare").effective_rows.unwrap() - 5.0).abs() < 0.01);
}

#[test]
fn more_clusters_than_buckets_are_still_counted_and_need_no_correction() {
    let fit = Table::sample(20_000)
        .with("site", |i| (i / 2) as f64)
        .fit(linear("y ~ x").cluster("site").replicas(100));
    assert_eq!(fit.clusters().unwrap().count, 10_000);
    assert!((1.96..1.965).contains(&reach(&fit, "x")));
}

#[test]
fn an_interval_just_reaches_zero_at_its_p_value() {
    for &kind in IntervalKind::ALL {
        // The anytime interval is so long that only a clear effect has a p-value under 1.
        let (rows, formula) = if kind == IntervalKind::Anytime {
            (400, "y ~ g")
        } else {
            (40, "y ~ w")
        };
        let fit = Table::sample(rows).fit(linear(formula).replicas(4000));
        let slope = |level: f64| fit.terms_at(level, kind).unwrap().remove(1);
        let p_value = slope(0.95).p_value.unwrap();
        assert!((0.01..0.99).contains(&p_value), "{kind}: {p_value}");
        let holds_zero =
            |level: f64| slope(level).lower.unwrap() < 0.0 && 0.0 < slope(level).upper.unwrap();
        assert!(
            holds_zero(1.0 - p_value + 0.002) && !holds_zero(1.0 - p_value - 0.002),
            "{kind}"
        );
    }
}

#[test]
fn the_basic_interval_reflects_the_percentile_one() {
    let fit = Table::sample(100).fit(linear("y ~ t"));
    let slope = |kind| fit.terms_at(0.9, kind).unwrap().remove(1);
    let (basic, percentile) = (slope(IntervalKind::Basic), slope(IntervalKind::Percentile));
    assert!(
        (basic.lower.unwrap() + percentile.upper.unwrap() - 2.0 * basic.estimate.unwrap()).abs()
            < 1e-12
    );
    assert_ne!(basic.lower, percentile.lower);
}

#[test]
fn an_interval_that_the_fit_cannot_give_is_refused() {
    let fit = Table::sample(100).fit(linear("y ~ x").cluster("site").replicas(50));
    assert_names(
        &fit.terms_at(0.999, IntervalKind::Basic).unwrap_err(),
        &["replicas is 50", "at least"],
    );
    assert_names(
        &fit.terms_at(0.95, IntervalKind::Sandwich).unwrap_err(),
        &["when fitting"],
    );
}
