//! Each warning fires on its cause, names the right terms, and leaves the others whole.

use polyak_regress::{Family, Fit, Warning, WarningCode};

use crate::sample::{Table, linear, model, term};

#[track_caller]
fn assert_warns(fit: &Fit, code: WarningCode, terms: &[&str]) {
    let [warning] = fit.warnings() else {
        panic!("not one warning: {:#?}", fit.warnings());
    };
    assert_eq!(warning.code, code, "{warning}");
    assert_eq!(warning.terms, terms, "{warning}");
}

/// The term is as in a fit without the trouble, within a tenth of a standard error and 15%.
#[track_caller]
fn assert_unharmed(fit: &Fit, clean: &Fit, name: &str) {
    let (ours, theirs) = (term(fit, name), term(clean, name));
    let std_error = theirs.std_error.unwrap();
    assert!(
        (ours.estimate.unwrap() - theirs.estimate.unwrap()).abs() < 0.1 * std_error,
        "{ours:?} {theirs:?}"
    );
    assert!(
        (ours.std_error.unwrap() / std_error - 1.0).abs() < 0.15,
        "{ours:?} {theirs:?}"
    );
}

#[test]
fn the_later_of_collinear_terms_is_dropped_and_keeps_its_place() {
    let table = Table::sample(5000);
    let (x, t) = (table.column("x"), table.column("t"));
    let table = table
        .with("sum", |i| 3.0 + x[i] - 2.0 * t[i])
        .with("flat", |i| [0.3, 0.1 + 0.2][i % 2]);
    let fit = table.fit(linear("y ~ x + flat + t + sum + g"));
    assert_warns(&fit, WarningCode::Collinear, &["flat", "sum"]);
    assert_eq!(
        (fit.terms()[4].name.as_str(), fit.terms()[4].estimate),
        ("sum", None)
    );
    let clean = table.fit(linear("y ~ x + t + g"));
    for name in ["(Intercept)", "x", "t", "g"] {
        assert_unharmed(&fit, &clean, name);
    }
}

#[test]
fn a_level_without_events_is_separated() {
    for (rows, level_rows) in [(400, 3), (30_000, 1), (30_000, 40), (30_000, 5000)] {
        for (family, outcome) in [(Family::Logistic, "b"), (Family::Poisson, "k")] {
            let table = Table::sample(rows).with("rare", |i| f64::from(i < level_rows));
            let values = table.column(outcome);
            let table = table.with(outcome, |i| if i < level_rows { 0.0 } else { values[i] });
            let fit = table.fit(model(family, &format!("{outcome} ~ x + rare")));
            assert_warns(&fit, WarningCode::Separation, &["rare"]);
            assert_eq!(term(&fit, "rare").estimate, None);
            assert!(fit.gap() < Some(0.05));
            let clean = table
                .select(level_rows..rows)
                .fit(model(family, &format!("{outcome} ~ x")));
            assert_unharmed(&fit, &clean, "x");
            assert_unharmed(&fit, &clean, "(Intercept)");
        }
    }
}

#[test]
fn an_outcome_that_a_term_predicts_perfectly_is_separated() {
    for rows in [20, 500, 20_000] {
        let table = Table::sample(rows);
        let table = table.with("b", |i| f64::from(table.column("x")[i] > 0.3));
        let fit = table.fit(model(Family::Logistic, "b ~ x").replicas(100));
        assert_warns(&fit, WarningCode::Separation, &["(Intercept)", "x"]);
    }
}

#[test]
fn a_steep_but_finite_slope_is_not_separation() {
    let table = Table::sample(3000);
    let (x, noise) = (table.column("x"), table.column("o"));
    let fit = table
        .with("b", |i| f64::from(x[i] + 0.02 * noise[i] > 0.0))
        .fit(model(Family::Logistic, "b ~ x"));
    assert_eq!(fit.warnings(), []);
    assert!(term(&fit, "x").estimate > Some(50.0) && fit.gap() < Some(0.05));
}

#[test]
fn a_level_with_one_row_has_an_estimate_but_no_interval() {
    let table = Table::sample(8000).with("lone", |i| f64::from(i == 77));
    for family in [Family::Linear, Family::Huber, Family::Quantile] {
        let fit = table.fit(model(family, "y ~ x + lone"));
        assert_warns(&fit, WarningCode::SingleRow, &["lone"]);
        let lone = term(&fit, "lone");
        assert!(lone.estimate.is_some() && lone.std_error.is_none() && lone.upper.is_none());
        assert!(term(&fit, "x").upper.is_some());
    }
}

#[test]
fn a_baseline_with_one_row_spoils_every_contrast() {
    let table = Table::sample(8000);
    let table = table.with("g", |i| if i == 77 { -1.0 } else { table.column("g")[i] });
    let fit = table.fit(linear("y ~ x + factor(g)"));
    assert_warns(
        &fit,
        WarningCode::SingleRow,
        &["(Intercept)", "factor(g)0", "factor(g)1", "factor(g)2"],
    );
}

#[test]
fn a_level_within_one_cluster_has_no_interval() {
    let table = Table::sample(8000);
    let table = table.with("site", |i| table.column("site")[i] % 20.0);
    let table = table.with("treated", |i| f64::from(table.column("site")[i] == 3.0));
    let fit = table.fit(linear("shared ~ x + treated").cluster("site"));
    assert_warns(&fit, WarningCode::SingleCluster, &["treated"]);
    assert!(term(&fit, "treated").upper.is_none() && term(&fit, "x").upper.is_some());
    let fixed = table.fit(model(Family::Logistic, "b ~ x + factor(site)").cluster("site"));
    assert_eq!(
        fixed
            .terms()
            .iter()
            .filter(|term| term.upper.is_some())
            .count(),
        1
    );
}

#[test]
fn the_quantiles_of_counts_are_tied() {
    for (rows, tau) in [(1000, 0.5), (10_000, 0.5), (10_000, 0.9)] {
        let fit = Table::sample(rows).fit(
            model(Family::Quantile, "k ~ factor(g)")
                .tau(tau)
                .replicas(50),
        );
        assert!(
            fit.warnings()
                .iter()
                .any(|warning| warning.code == WarningCode::Ties),
            "{rows} {tau}: {:?}",
            fit.warnings()
        );
    }
}

#[test]
fn quantiles_of_a_smooth_outcome_warn_of_nothing() {
    let table = Table::sample(20_000);
    for rows in [60, 150, 400, 1500, 2500, 20_000] {
        for tau in [0.1, 0.5, 0.75] {
            let fit = table
                .select(0..rows)
                .fit(model(Family::Quantile, "y ~ x + g").tau(tau).replicas(50));
            // Six rows below a decile are too few for three terms.
            let is_thin =
                |it: &&Warning| rows == 60 && tau == 0.1 && it.code == WarningCode::FewRows;
            assert_eq!(
                fit.warnings().iter().find(|it| !is_thin(it)),
                None,
                "{rows} {tau}"
            );
        }
    }
}

#[test]
fn an_optimum_where_the_gradient_cannot_vanish_is_reached_and_called_tied() {
    // Four rows in five are 0, so the share below any point is far from a half.
    let table = Table::sample(10_000);
    let fit = table
        .with("y", |i| f64::from(i % 5 == 0))
        .fit(model(Family::Quantile, "y ~ 1"));
    assert_warns(&fit, WarningCode::Ties, &[]);
    assert!(fit.terms()[0].estimate.unwrap().abs() < 1e-9 && fit.gap() < Some(1e-3));
}

#[test]
fn a_perfect_fit_gives_its_coefficients_and_no_intervals() {
    for rows in [10, 6000] {
        let table = Table::sample(rows);
        let table = table.with("y", |i| 1.0 + 2.0 * table.column("x")[i]);
        for family in [Family::Linear, Family::Quantile] {
            let fit = table.fit(model(family, "y ~ x"));
            assert_warns(&fit, WarningCode::PerfectFit, &[]);
            let slope = term(&fit, "x");
            assert!((slope.estimate.unwrap() - 2.0).abs() < 1e-12 && slope.lower.is_none());
            assert!(fit.gap() < Some(0.05));
        }
    }
}

#[test]
fn warnings_serialise_with_their_codes() {
    let fit = Table::sample(100)
        .with("one", |_| 1.0)
        .fit(linear("y ~ one"));
    let json = serde_json::to_value(fit.warnings()).unwrap();
    assert_eq!(
        (&json[0]["code"], &json[0]["terms"][0]),
        (&"collinear".into(), &"one".into())
    );
    assert_eq!(
        serde_json::to_value(WarningCode::NotConverged).unwrap(),
        "not-converged"
    );
}
