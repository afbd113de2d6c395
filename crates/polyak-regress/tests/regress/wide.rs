//! A factor of 300 levels kept as terms, against fits of all its dummies.

use polyak_regress::{Family, IntervalKind, Stream, WarningCode, merge};

use crate::exact::{EXACT_WIDTH, Exact, ROWS, WIDTH};
use crate::sample::{Table, codes, linear, model, reopened, term};

#[test]
fn sparse_rows_give_the_dense_fit() {
    let table = Table::extended(ROWS);
    for (name, options) in [
        (
            "wide linear",
            linear("shared ~ x + t + factor(site)").weights("w"),
        ),
        (
            "wide poisson",
            model(Family::Poisson, "k ~ x + t + factor(site) + offset(o)"),
        ),
    ] {
        let fit = reopened(&table.fit(options.clone()));
        Exact::of(name).compare_rows(&fit.terms(), 0.01, 0.99..=1.01);
        assert_eq!(fit.warnings(), []);
        assert!(
            fit.facts(IntervalKind::Normal)
                .iter()
                .any(|(_, fact)| fact.contains("linearised"))
        );
        let exact = table.fit(options.interval(IntervalKind::Sandwich));
        Exact::of(name).compare_rows(&exact.terms(), 1e-3, EXACT_WIDTH);
    }
}

#[test]
fn shards_that_share_clusters_merge_to_the_clustered_errors() {
    let (table, exact) = (Table::extended(ROWS), Exact::of("wide clustered"));
    let options = linear("crossed ~ x + t + factor(site)").cluster("day");
    exact.compare_rows(&table.fit(options.clone()).terms(), 0.01, WIDTH);
    let halves = [0, ROWS / 2].map(|first| {
        (
            "half",
            table.select(first..first + ROWS / 2).fit(options.clone()),
        )
    });
    // The days move the slope of x, which independent replicas would give an error √2 too small.
    let width = merge(&halves).unwrap().terms()[1].std_error.unwrap() / exact.std_error[1];
    assert!(WIDTH.contains(&width), "{width}");
}

#[test]
fn a_wide_fit_goes_on_as_a_stream() {
    let table = Table::extended(ROWS);
    let options = linear("shared ~ x + t + factor(site)")
        .weights("w")
        .replicas(50);
    let mut stream = Stream::try_from(table.select(0..19_000).fit(options)).unwrap();
    stream.push(table.select(19_000..ROWS).source()).unwrap();
    let terms = stream.result().unwrap().terms();
    assert!(Exact::of("wide linear").gap(&terms[..12]) < 0.3);
}

#[test]
fn its_findings_are_those_of_a_dense_fit() {
    let table = Table::sample(ROWS);
    let (site, k) = (table.column("site"), table.column("k"));
    let table = table
        .with("k", |row| if site[row] == 7.0 { 0.0 } else { k[row] })
        .with("region", |row| (site[row] / 100.0).floor());
    let fit = table.fit(model(
        Family::Poisson,
        "k ~ x + factor(site) + region + offset(o)",
    ));
    assert_eq!(
        codes(&fit),
        [WarningCode::Collinear, WarningCode::Separation]
    );
    assert_eq!(
        [&fit.warnings()[0].terms[..], &fit.warnings()[1].terms].concat(),
        ["region", "factor(site)7"]
    );
}

#[test]
fn columns_far_from_zero_and_their_powers_keep_their_digits() {
    let table = Table::extended(ROWS);
    let (day, x) = (table.column("day"), table.column("x"));
    let table = table
        .with("year", |row| 1980.0 + day[row])
        .with("far", |row| 1e7 + x[row]);
    let of = |formula: &str, name: &str| {
        let it = term(
            &table.fit(linear(formula).interval(IntervalKind::Sandwich)),
            name,
        );
        [it.estimate.unwrap(), it.std_error.unwrap()]
    };
    for (far, near) in [
        (
            of("y ~ far + factor(site)", "far"),
            of("y ~ x + factor(site)", "x"),
        ),
        (
            of(
                "y ~ year + I(year^2) + I(year^3) + factor(site)",
                "I(year^3)",
            ),
            of("y ~ day + I(day^2) + I(day^3) + factor(site)", "I(day^3)"),
        ),
    ] {
        assert!(
            (far[0] - near[0]).abs() < 1e-4 * near[1] && (far[1] / near[1] - 1.0).abs() < 1e-4,
            "{far:?} {near:?}"
        );
    }
}
