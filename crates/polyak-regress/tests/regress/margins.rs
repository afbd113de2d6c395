//! Marginal effects, against differences of statsmodels' predictions.

use polyak_regress::{Family, IntervalKind, Stream, Term};

use crate::exact::{Exact, ROWS, WIDTH};
use crate::sample::{Table, assert_names, linear, model, reopened, term};

#[test]
fn a_column_is_followed_through_all_its_terms() {
    let (table, exact) = (Table::sample(ROWS), Exact::of("logistic margins"));
    let options = model(Family::Logistic, "b ~ x * factor(g) + I(x^2)").margins(true);
    let fit = table.fit(options.clone());
    let names: Vec<String> = fit.margins().into_iter().map(|it| it.name).collect();
    assert_eq!(names, ["x", "factor(g)1", "factor(g)2"]);
    exact.compare_rows(&fit.margins(), 0.01, WIDTH);
    assert_eq!(reopened(&fit).margins(), fit.margins());
    exact.compare_rows(
        &table
            .fit(options.interval(IntervalKind::Sandwich))
            .margins(),
        1e-3,
        0.998..=1.002,
    );
    let length = |it: &Term| it.upper.unwrap() - it.lower.unwrap();
    let ranked = fit.margins_at(0.95, IntervalKind::Percentile).unwrap();
    assert!(WIDTH.contains(&(length(&ranked[0]) / length(&fit.margins()[0]))));
}

#[test]
fn sparse_rows_give_them_too() {
    let options = model(Family::Poisson, "k ~ x + factor(g) + factor(site)").margins(true);
    let fit = Table::sample(ROWS).fit(options.interval(IntervalKind::Sandwich));
    Exact::of("wide margins").compare_rows(&fit.margins(), 1e-3, 0.99..=1.01);
    assert_eq!(fit.margins().len(), 1 + 2 + 299);
}

#[test]
fn absorbed_effects_add_their_noise() {
    let options = model(Family::Poisson, "k ~ x + factor(g) | site").margins(true);
    // The absorbed fit's errors are larger by the small-sample factor, 1.008. The buckets add a
    // Monte Carlo error of about 0.01, and leaving out the covariance with the effects gives 0.92.
    Exact::of("wide margins").compare_rows(
        &Table::sample(ROWS).fit(options).margins(),
        0.01,
        0.968..=1.048,
    );
}

#[test]
fn a_plain_slope_is_its_coefficient() {
    let fit = Table::sample(3000).fit(linear("y ~ x + t").weights("w").margins(true));
    let (margin, x) = (&fit.margins()[0], term(&fit, "x"));
    for (ours, theirs) in [
        (margin.estimate, x.estimate),
        (margin.std_error, x.std_error),
        (margin.upper, x.upper),
    ] {
        assert!(
            (ours.unwrap() / theirs.unwrap() - 1.0).abs() < 1e-9,
            "{margin:?} {x:?}"
        );
    }
}

#[test]
fn without_noise_in_the_outcome_the_error_is_that_of_the_rows_mean() {
    let table = Table::sample(ROWS);
    let (x, y) = (table.column("x"), table.column("y"));
    let fit = table
        .with("square", |row| x[row] * x[row] + 1e-4 * y[row])
        .fit(linear("square ~ x + I(x^2)").margins(true));
    // The slope is 2x, and 4096 buckets measure its spread within 1.1%.
    let width = fit.margins()[0].std_error.unwrap() / (2.0 / (ROWS as f64).sqrt());
    assert!(WIDTH.contains(&width), "{width}");
}

#[test]
fn a_margin_that_needs_a_withheld_term_is_withheld() {
    let table = Table::sample(3000);
    let (g, b) = (table.column("g"), table.column("b"));
    let table = table.with("b", |row| if g[row] == 2.0 { 0.0 } else { b[row] });
    let fit = table.fit(model(Family::Logistic, "b ~ x + factor(g)").margins(true));
    let shown: Vec<bool> = fit.margins().iter().map(|it| it.lower.is_some()).collect();
    assert_eq!(shown, [true, true, false]);
}

#[test]
fn a_stream_refuses() {
    let mut stream = Stream::new(&linear("y ~ x").margins(true).build().unwrap());
    assert_names(
        &stream.push(Table::sample(50).source()).unwrap_err(),
        &["a stream", "margins"],
    );
}
