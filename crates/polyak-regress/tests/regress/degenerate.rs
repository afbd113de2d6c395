//! Inputs at the edge give the right answer or a clear error.

use polyak_regress::{ErrorKind, Family, Fit, OptionsBuilder};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::sample::{Table, assert_names, linear, model, term};

#[track_caller]
fn assert_refused(table: &Table, options: OptionsBuilder, words: &[&str]) {
    let error = table.try_fit(options).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Data, "{error}");
    assert_names(&error, words);
}

/// The slope of `x` is `factor` times as large in `fit`, and so is its standard error.
#[track_caller]
fn assert_scaled(fit: &Fit, clean: &Fit, factor: f64) {
    let (ours, theirs) = (term(fit, "x"), term(clean, "x"));
    let std_error = theirs.std_error.unwrap();
    let gap = (ours.estimate.unwrap() / factor - theirs.estimate.unwrap()).abs() / std_error;
    let width = ours.std_error.unwrap() / factor / std_error;
    assert!(
        gap < 0.15 && (0.85..1.15).contains(&width),
        "gap {gap}, width {width}"
    );
    assert!((ours.effective_rows.unwrap() / theirs.effective_rows.unwrap() - 1.0).abs() < 0.05);
    assert_eq!(fit.warnings(), []);
}

#[test]
fn too_few_rows_are_refused() {
    assert_refused(&Table::sample(1), linear("y ~ x"), &["y"]);
    assert_refused(&Table::sample(2), linear("y ~ x"), &["2 rows", "2 terms"]);
    assert_refused(
        &Table::sample(3),
        linear("y ~ x + t + w + o"),
        &["3 rows", "5 terms"],
    );
}

#[test]
fn two_rows_give_their_mean() {
    let fit = Table::of(&[("y", &[1.0, 4.0])]).fit(linear("y ~ 1"));
    let mean = term(&fit, "(Intercept)");
    assert!((mean.estimate.unwrap() - 2.5).abs() < 1e-14);
    // Student's interval is ±12.706·1.5. The replicas' 2.2% error is allowed four times over.
    assert!(
        ((mean.upper.unwrap() - 2.5) / 19.06 - 1.0).abs() < 0.09,
        "{mean:?}"
    );
}

#[test]
fn terms_that_are_all_zero_are_refused() {
    assert_refused(
        &Table::sample(50).with("x", |_| 0.0),
        linear("y ~ x - 1"),
        &["every term is zero"],
    );
}

#[test]
fn units_change_nothing() {
    let table = Table::sample(6000);
    let (x, y) = (table.column("x"), table.column("y"));
    for family in [Family::Linear, Family::Quantile, Family::Huber] {
        let fit = |table: Table| table.fit(model(family, "y ~ x + t"));
        let clean = fit(table.clone());
        assert_scaled(&fit(table.with("x", |i| 1e14 + 1e3 * x[i])), &clean, 1e-3);
        assert_scaled(&fit(table.with("y", |i| 1e10 + y[i])), &clean, 1.0);
        assert_scaled(
            &fit(table.with("x", |i| 1e55 * x[i]).with("y", |i| 1e-55 * y[i])),
            &clean,
            1e-110,
        );
        assert_scaled(
            &fit(table.with("x", |i| 1e-55 * x[i]).with("y", |i| 1e55 * y[i])),
            &clean,
            1e110,
        );
    }
}

#[test]
fn a_signal_far_above_the_noise_is_fitted() {
    let table = Table::sample(6000);
    let (t, y) = (table.column("t"), table.column("y"));
    for family in [Family::Linear, Family::Quantile, Family::Huber] {
        let steep = table
            .with("y", |i| y[i] + 1e8 * t[i])
            .fit(model(family, "y ~ x + t"));
        assert_scaled(&steep, &table.fit(model(family, "y ~ x + t")), 1.0);
    }
}

#[test]
fn one_wild_outcome_does_not_move_a_robust_fit() {
    for rows in [1000, 6000] {
        let table = Table::sample(rows);
        let spoilt =
            |size: f64| table.with("y", |i| if i == 5 { size } else { table.column("y")[i] });
        for family in [Family::Quantile, Family::Huber] {
            assert_scaled(
                &spoilt(1e17).fit(model(family, "y ~ x")),
                &spoilt(20.0).fit(model(family, "y ~ x")),
                1.0,
            );
        }
    }
}

#[test]
fn huge_counts_are_fitted() {
    let table = Table::sample(6000);
    let fit = |table: &Table| table.fit(model(Family::Poisson, "k ~ x"));
    assert_scaled(
        &fit(&table.with("k", |i| 1e12 * table.column("k")[i])),
        &fit(&table),
        1.0,
    );
}

#[test]
fn sizes_that_would_overflow_are_refused() {
    let table = Table::sample(100);
    let x = table.column("x");
    assert_refused(
        &table.with("x", |i| 1e200 * x[i]),
        linear("y ~ x"),
        &["x", "1e60"],
    );
    assert_refused(
        &table.with("y", |i| 1e-200 * x[i]),
        linear("y ~ t"),
        &["y", "1e-60"],
    );
    assert_refused(
        &table.with("o", |_| 5e4),
        model(Family::Poisson, "k ~ x + offset(o)"),
        &["offset(log("],
    );
}

#[test]
fn scaling_the_weights_changes_nothing() {
    let table = Table::sample(6000);
    for (family, formula) in [
        (Family::Linear, "y ~ x"),
        (Family::Logistic, "b ~ x"),
        (Family::Quantile, "y ~ x"),
    ] {
        let fit = |factor: f64| {
            table
                .with("w", |i| factor * table.column("w")[i])
                .fit(model(family, formula).weights("w"))
        };
        let clean = term(&fit(1.0), "x");
        for factor in [1e-30, 7.0, 1e30] {
            let scaled = term(&fit(factor), "x");
            assert!(
                (scaled.upper.unwrap() / clean.upper.unwrap() - 1.0).abs() < 1e-8,
                "{family} {factor}"
            );
        }
    }
}

#[test]
fn a_zero_weight_drops_its_row_and_a_negative_one_is_refused() {
    let table = Table::sample(500);
    let fit = table
        .with("w", |i| f64::from(i < 400))
        .fit(linear("y ~ x").weights("w"));
    assert_eq!((fit.rows_used(), fit.rows_dropped()), (400, 100));
    assert_scaled(&fit, &table.select(0..400).fit(linear("y ~ x")), 1.0);
    assert_refused(
        &table.with("w", |i| if i == 9 { -2.5 } else { 1.0 }),
        linear("y ~ x").weights("w"),
        &["w", "-2.5"],
    );
    assert!(
        table
            .with("w", |_| 0.0)
            .try_fit(linear("y ~ x").weights("w"))
            .is_err()
    );
}

#[test]
fn a_negative_count_is_refused() {
    let table = Table::sample(100).with("k", |i| i as f64 - 3.0);
    assert_refused(&table, model(Family::Poisson, "k ~ x"), &["k", "-3"]);
}

#[test]
fn one_cluster_is_refused() {
    assert_refused(
        &Table::sample(100).with("site", |_| 7.0),
        linear("y ~ x").cluster("site"),
        &["site", "one value"],
    );
}

#[test]
fn hubers_threshold_needs_a_spread() {
    let table = Table::sample(500).with("y", |i| f64::from(i % 10 == 0));
    assert_refused(
        &table,
        model(Family::Huber, "y ~ x"),
        &["interquartile range is 0", "threshold"],
    );
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 400,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_small_table_gives_finite_numbers_or_an_error(
        rows in prop::collection::vec(prop::array::uniform3(prop::sample::select(&[0.0, 0.0, 1.0, 1.0, 2.0, -1.0, 0.3, 1e-9, 1e9, 1e40])), 1..12),
        family in prop::sample::select(Family::ALL),
        formula in prop::sample::select(&[" ~ x", " ~ x * t", " ~ x - 1", " ~ x + offset(t)", " ~ factor(t)"]),
    ) {
        let column = |j: usize| rows.iter().map(|row| row[j]).collect::<Vec<f64>>();
        let table = Table::of(&[("y", &column(0)), ("x", &column(1)), ("t", &column(2))]);
        let outcome = if family == Family::Logistic { "I(y > 0)" } else { "abs(y)" };
        if let Ok(fit) = table.try_fit(model(family, &format!("{outcome}{formula}")).replicas(20)) {
            prop_assert!(fit.gap().unwrap().is_finite());
            for term in fit.terms() {
                let numbers = [term.estimate, term.std_error, term.lower, term.upper, term.p_value];
                prop_assert!(numbers.into_iter().flatten().all(f64::is_finite), "{term:?}");
                prop_assert!(term.upper.is_some() || !fit.warnings().is_empty());
            }
        }
    }
}
