//! Absorbed effects, against fits of all their dummies.

use polyak_regress::partition::Driver;
use polyak_regress::{Family, Fit, IntervalKind, Prediction, Stream, WarningCode, merge};

use crate::exact::{EXACT_WIDTH, Exact, ROWS};
use crate::sample::{Table, assert_names, codes, linear, model, reopened, term};

fn predictions(fit: &Fit, rows: &Table) -> Vec<Prediction> {
    let batches = fit
        .predict(rows.source(), 0.95, IntervalKind::Normal)
        .unwrap();
    batches.flat_map(Result::unwrap).collect()
}

#[test]
fn estimates_and_errors_are_those_with_all_the_dummies() {
    let table = Table::extended(ROWS);
    for (name, options) in [
        (
            "absorbed linear",
            linear("crossed ~ x + t | site + day").weights("w"),
        ),
        (
            "absorbed clustered",
            linear("crossed ~ x + t | site + day").cluster("site"),
        ),
        (
            "absorbed poisson",
            model(Family::Poisson, "k ~ x + t + offset(o) | day + site").cluster("site"),
        ),
    ] {
        let fit = table.fit(options.clone());
        Exact::of(name).compare(&fit, 0.01, EXACT_WIDTH);
        assert!(fit.gap().unwrap() < 0.05);
        assert_eq!(reopened(&fit).terms(), fit.terms());
        assert_eq!(table.fit(options.clone().threads(3)).terms(), fit.terms());
        Exact::of(name).compare(
            &table.fit(options.interval(IntervalKind::Sandwich).memory(64 << 10)),
            0.01,
            EXACT_WIDTH,
        );
    }
}

#[test]
fn a_saved_fit_predicts_as_the_dummies_do_and_names_an_unseen_level() {
    let table = Table::extended(3000);
    let absorbed = reopened(&table.fit(model(Family::Poisson, "k ~ x + offset(o) | day + g")));
    let dummies = table.fit(model(
        Family::Poisson,
        "k ~ x + offset(o) + factor(day) + factor(g)",
    ));
    let rows = table.select(0..50);
    for (ours, theirs) in predictions(&absorbed, &rows)
        .iter()
        .zip(predictions(&dummies, &rows))
    {
        assert!((ours.estimate.unwrap() / theirs.estimate.unwrap() - 1.0).abs() < 1e-4);
        assert_eq!(ours.lower, None);
    }
    let [ours, theirs] = [&absorbed, &dummies].map(|it| it.statistics().log_likelihood.unwrap());
    assert!((ours - theirs).abs() < 1e-3);
    let unseen = &predictions(&absorbed, &rows.with("day", |_| 77.0))[0];
    assert_eq!(unseen.estimate, None);
    assert!(
        unseen
            .problem
            .as_ref()
            .is_some_and(|it| it.contains("77") && it.contains("day")),
        "{unseen:?}"
    );
}

#[test]
fn singletons_and_levels_without_variation_are_counted() {
    let table = Table::sample(2000);
    let (g, k) = (table.column("g"), table.column("k"));
    let table = table
        .with(
            "unit",
            |row| if row < 3 { 10.0 + row as f64 } else { g[row] },
        )
        .with("k", |row| {
            if row < 3 {
                1.0
            } else {
                k[row] * f64::from(g[row] > 0.0)
            }
        });
    let fit = reopened(&table.fit(model(Family::Poisson, "k ~ x | unit")));
    let (absorbed, zeros) = (
        fit.absorbed().unwrap(),
        g[3..].iter().filter(|&&it| it == 0.0).count() as u64,
    );
    assert_eq!(
        (
            absorbed.singletons(),
            absorbed.without_variation(),
            fit.rows_used()
        ),
        (3, zeros, 1997 - zeros)
    );
    let mut levels: Vec<String> = absorbed.factors()[0].effects().map(|it| it.level).collect();
    levels.sort();
    assert_eq!(levels, ["1", "2"]);
    assert!(
        predictions(&fit, &table.select(0..1))[0]
            .problem
            .as_ref()
            .unwrap()
            .contains("left out")
    );
}

#[test]
fn a_column_that_the_effects_explain_is_collinear() {
    let table = Table::extended(3000);
    let table = table.with("size", |row| table.column("site")[row].sqrt());
    let fit = table.fit(linear("y ~ size + x | site"));
    assert_eq!(codes(&fit), [WarningCode::Collinear]);
    assert!(
        term(&fit, "size").estimate.is_none() && fit.warnings()[0].message.contains("absorbed")
    );
    assert_names(
        &table.try_fit(linear("y ~ size | site")).unwrap_err(),
        &["explain every term"],
    );
}

#[test]
fn a_difference_in_differences_is_quiet_unless_one_unit_is_treated() {
    let table = Table::sample(1000)
        .with("unit", |row| (row / 10) as f64)
        .with("year", |row| (row % 10) as f64);
    let fit = |units: usize| {
        let table = table.with("treated", |row| {
            f64::from(row / 10 < units && row % 10 >= 5)
        });
        table.fit(linear("y ~ treated | unit + year").cluster("unit"))
    };
    assert_eq!(codes(&fit(40)), []);
    assert!(term(&fit(3), "treated").degrees_of_freedom.unwrap() < 3.0);
    assert_eq!(codes(&fit(1)), [WarningCode::SingleCluster]);
    assert_eq!(term(&fit(1), "treated").lower, None);
}

#[test]
fn what_cannot_absorb_says_what_to_do() {
    let (table, options) = (Table::sample(500), linear("y ~ x | g").build().unwrap());
    let words = ["absorb", "one machine"];
    assert_names(
        &Stream::new(&options).push(table.source()).unwrap_err(),
        &words,
    );
    assert_names(&Driver::new(&options, 2).unwrap_err(), &words);
    assert_names(
        &merge(&[("a", table.fit(options.to_builder()))]).unwrap_err(),
        &words,
    );
    assert_names(
        &model(Family::Quantile, "y ~ x | g").build().unwrap_err(),
        &["quantile", "before the bar"],
    );
}
