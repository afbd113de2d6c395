//! Corrections and warnings where few rows or clusters decide a term, against closed forms.

use polyak_regress::{Family, Fit, IntervalKind, TestKind, WarningCode};

use crate::sample::{Table, linear, model, term};

fn codes(fit: &Fit) -> Vec<WarningCode> {
    fit.warnings().iter().map(|it| it.code).collect()
}

#[test]
fn three_treated_clusters_of_twelve_get_welchs_degrees_of_freedom() {
    let table = Table::sample(600)
        .with("site", |i| (i % 12) as f64)
        .with("treated", |i| f64::from(i % 12 < 3));
    let effect = term(&table.fit(linear("y ~ treated").cluster("site")), "treated");
    // The variance is χ²(2)/3² + χ²(8)/9², in units where the true one is 1/3 + 1/9.
    let (mean, spread) = (2.0 / 9.0 + 8.0 / 81.0, 2.0 / 81.0 + 8.0 / 6561.0);
    let freedom: f64 = mean * mean / spread;
    assert!(
        (effect.degrees_of_freedom.unwrap() - freedom).abs() < 1e-8,
        "{effect:?}"
    );
    // scipy.stats.t.ppf(0.975, 3.976470588)
    let reach = 2.782_936 * (4.0 / 9.0 / mean).sqrt();
    let found = (effect.upper.unwrap() - effect.estimate.unwrap()) / effect.std_error.unwrap();
    assert!((found - reach).abs() < 1e-5, "{found}");
}

#[test]
fn a_factors_test_has_pustejovsky_and_tiptons_degrees_of_freedom_under_any_baseline() {
    let table = Table::sample(315).with("g", |i| (i % 21) as f64);
    let sandwich = || linear("y ~ factor(g)").interval(IntervalKind::Sandwich);
    let test = table.fit(sandwich()).test(&["g"]).unwrap();
    // Each of 21 means has a variance with 14 degrees of freedom, and the contrasts keep 20/21 of it.
    let freedom = 20.0 * 21.0 / (21.0 * 2.0 / 14.0 * (20.0_f64 / 21.0).powi(2));
    assert!(
        (test.denominator_degrees_of_freedom - (freedom - 19.0)).abs() < 1e-6,
        "{test:?}"
    );

    let unequal = table.with("g", |i| if i < 6 { 0.0 } else { (1 + i % 3) as f64 });
    let p_value = |levels: [&str; 4]| {
        unequal
            .fit(sandwich().levels("g", levels))
            .test(&["g"])
            .unwrap()
            .p_value
    };
    assert!((p_value(["0", "1", "2", "3"]) - p_value(["2", "1", "0", "3"])).abs() < 1e-9);
}

#[test]
fn with_too_few_clusters_for_f_the_largest_t_is_tested() {
    let table = Table::sample(400).with("site", |i| (i % 5) as f64);
    let fit = table.fit(linear("y ~ x + t + w + o").cluster("site"));
    let test = fit.test(&["x", "t", "w", "o"]).unwrap();
    let least = fit.terms()[1..]
        .iter()
        .map(|it| it.p_value.unwrap())
        .fold(1.0, f64::min);
    assert_eq!(test.kind, TestKind::MaxT);
    assert!((test.p_value / (4.0 * least) - 1.0).abs() < 1e-9 && test.p_value < 0.05);
}

#[test]
fn a_level_whose_outcomes_are_equal_has_no_interval() {
    let table = Table::sample(3000);
    let constant = table.with("k", |i| {
        if table.column("g")[i] == 0.0 {
            3.0
        } else {
            table.column("k")[i]
        }
    });
    for family in [Family::Linear, Family::Poisson] {
        let fit = constant.fit(model(family, "k ~ factor(g)"));
        assert_eq!(codes(&fit), [WarningCode::NoVariation], "{family}");
        assert!(
            term(&fit, "(Intercept)").lower.is_none() && term(&fit, "factor(g)1").lower.is_some()
        );
    }
    let heaped = table
        .with("y", |i| if i < 40 { 2.0 } else { table.column("y")[i] })
        .with("g", |i| f64::from(i < 40));
    assert_eq!(
        codes(&heaped.fit(model(Family::Quantile, "y ~ g"))),
        [WarningCode::Ties]
    );
}

#[test]
fn few_degrees_of_freedom_warn_where_the_interval_cannot_allow_for_them() {
    let table = Table::sample(300).with("b", |i| f64::from(i % 80 == 1));
    let with = |kind| codes(&table.fit(model(Family::Logistic, "b ~ x").interval(kind)));
    assert_eq!(with(IntervalKind::Normal), []);
    for kind in [
        IntervalKind::Basic,
        IntervalKind::Percentile,
        IntervalKind::Sandwich,
    ] {
        assert_eq!(with(kind), [WarningCode::FewRows]);
    }
    let level = table.fit(linear("y ~ b"));
    let said = |kind| level.facts(kind).pop().unwrap().1;
    assert!(
        said(IntervalKind::Normal).starts_with("t, ")
            && said(IntervalKind::Basic).contains("too short")
    );
    let quantile = |tau| codes(&table.fit(model(Family::Quantile, "y ~ x").tau(tau)));
    assert_eq!(
        (quantile(0.5), quantile(0.99)),
        (vec![], vec![WarningCode::FewRows])
    );
}

#[test]
fn the_sandwich_counts_rare_events_beyond_its_pilot() {
    let table = Table::sample(30_000).with("b", |i| f64::from(i % 7000 == 1));
    let fit = table.fit(model(Family::Logistic, "b ~ x").interval(IntervalKind::Sandwich));
    assert_eq!(codes(&fit), [WarningCode::FewRows]);
}

#[test]
fn one_treated_cluster_is_found_among_any_number() {
    let table = Table::sample(30_000)
        .with("site", |i| i.max(50) as f64)
        .with("treated", |i| f64::from(i <= 50));
    let fit = table.fit(linear("y ~ x + treated").cluster("site").replicas(50));
    assert_eq!(codes(&fit), [WarningCode::SingleCluster]);
    assert_eq!(fit.warnings()[0].terms, ["treated"]);
}

#[test]
fn each_groups_quantile_is_its_order_statistic() {
    // 0.3 of each group's size is not whole, so the optimum is unique.
    let table = Table::sample(30_003).with("g", |i| (i % 3) as f64);
    for rounding in [1e-9, 0.05, 0.5] {
        let table = table.with("y", |i| {
            (table.column("y")[i] / rounding).round() * rounding
        });
        let fit = table.fit(
            model(Family::Quantile, "y ~ 0 + factor(g)")
                .tau(0.3)
                .replicas(50),
        );
        for (group, term) in fit.terms().iter().enumerate() {
            let mut own: Vec<f64> = table.column("y")[group..]
                .iter()
                .step_by(3)
                .copied()
                .collect();
            own.sort_by(f64::total_cmp);
            assert!(
                (term.estimate.unwrap() - own[3000]).abs() < 1e-6,
                "{rounding}: {term:?}"
            );
        }
        assert!(fit.gap() < Some(1e-3) && !codes(&fit).contains(&WarningCode::NotConverged));
    }
}

#[test]
fn hubers_threshold_comes_from_the_quartiles_of_all_the_residuals() {
    let table = Table::sample(150_000);
    let table = table.with("y", |i| table.column("w")[i] * table.column("t")[i]);
    let fit = table.fit(model(Family::Huber, "y ~ t").interval(IntervalKind::Sandwich));
    let [intercept, slope] = ["(Intercept)", "t"].map(|name| term(&fit, name).estimate.unwrap());
    let pairs = table.column("y").iter().zip(table.column("t"));
    let mut residuals: Vec<f64> = pairs.map(|(y, t)| y - intercept - slope * t).collect();
    residuals.sort_by(f64::total_cmp);
    let threshold = 1.345 / 1.35 * (residuals[112_499] - residuals[37_500]);
    // A sample of a tenth would be off by about 1%.
    assert!((fit.threshold().unwrap() / threshold - 1.0).abs() < 2e-4);
}
