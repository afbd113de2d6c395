//! Rows in time order. Their coverage is among the claims.

use polyak_regress::partition::Driver;
use polyak_regress::{Family, IntervalKind, Stream, WarningCode};

use crate::sample::{Table, assert_names, linear, model, term};

#[test]
fn a_series_has_the_estimate_of_independent_rows_and_a_wider_error_where_they_persist() {
    let table = Table::sample(30_000).sorted_by("t");
    // Each row repeats twenty times, so the mean's variance is twenty times as large.
    let repeated = table.select((0..30_000).map(|i| i / 20 * 20));
    let [series, rows] =
        [true, false].map(|it| term(&repeated.fit(linear("o ~ 1").dependent(it)), "(Intercept)"));
    assert!((series.estimate.unwrap() - rows.estimate.unwrap()).abs() < 1e-12);
    // About 60 degrees of freedom leave a standard error uncertain by 9%.
    let ratio = series.std_error.unwrap() / rows.std_error.unwrap() / 20_f64.sqrt();
    assert!((0.7..1.3).contains(&ratio), "{ratio}");

    for family in [Family::Logistic, Family::Quantile, Family::Huber] {
        let formula = if family == Family::Logistic {
            "b ~ x + t"
        } else {
            "y ~ x + t"
        };
        let [series, rows] = [true, false].map(|it| {
            term(
                &table.fit(model(family, formula).dependent(it).replicas(50)),
                "t",
            )
        });
        assert!(
            (series.estimate.unwrap() - rows.estimate.unwrap()).abs()
                < 0.01 * rows.std_error.unwrap(),
            "{family}"
        );
    }
}

#[test]
fn a_trend_that_the_model_leaves_out_warns() {
    let table = Table::sample(5000);
    let trending = table.with("y", |i| table.column("y")[i] + i as f64 / 1000.0);
    assert_eq!(table.fit(linear("y ~ x").dependent(true)).warnings(), []);
    let fit = trending.fit(linear("y ~ x").dependent(true));
    assert_eq!(
        (fit.warnings()[0].code, &fit.warnings()[0].terms[..]),
        (WarningCode::ShortBlocks, &["(Intercept)".to_owned()][..])
    );
}

#[test]
fn a_streamed_series_resumes_to_the_same_bits() {
    let (table, options) = (
        Table::sample(13_000),
        linear("y ~ x")
            .dependent(true)
            .replicas(20)
            .build()
            .unwrap(),
    );
    let result = |cut: usize| {
        let mut stream = Stream::new(&options);
        stream.push(table.select(0..cut).source()).unwrap();
        let mut stream = Stream::from_bytes(&stream.to_bytes().unwrap()).unwrap();
        stream.push(table.select(cut..13_000).source()).unwrap();
        stream.result().unwrap().to_bytes().unwrap()
    };
    assert!(result(500) == result(11_111));
}

#[test]
fn what_needs_another_order_is_refused() {
    let series = || linear("y ~ x").dependent(true);
    assert_names(
        &series().cluster("site").build().unwrap_err(),
        &["dependent", "cluster"],
    );
    assert_names(
        &series()
            .interval(IntervalKind::Sandwich)
            .build()
            .unwrap_err(),
        &["dependent", "sandwich"],
    );
    assert_names(
        &Driver::new(&series().build().unwrap(), 2).unwrap_err(),
        &["dependent", "partitions"],
    );
}
