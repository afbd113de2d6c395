//! The families whose Hessian depends on the outcome, against statsmodels.

use polyak_regress::{Family, Fit, IntervalKind, OptionsBuilder, Stream, Term, merge};

use crate::exact::{EXACT_WIDTH, Exact, ROWS, WIDTH, on_all_terms, with_offset};
use crate::sample::{Table, assert_names, model, reopened};

fn models() -> [(&'static str, OptionsBuilder); 3] {
    [
        ("gamma", on_all_terms(Family::Gamma, "amount")),
        ("tweedie", with_offset(Family::Tweedie, "cost").power(1.3)),
        ("probit", on_all_terms(Family::Probit, "b")),
    ]
}

fn negbin() -> OptionsBuilder {
    with_offset(Family::NegativeBinomial, "bursts")
}

fn with_dispersion(fit: &Fit) -> Vec<Term> {
    fit.terms().into_iter().chain(fit.dispersion()).collect()
}

#[test]
fn replicas_and_sandwiches_agree_with_the_observed_hessian() {
    let table = Table::extended(ROWS);
    for (name, options) in models() {
        let fit = table.fit(options.clone());
        Exact::of(name).compare(&fit, 0.01, WIDTH);
        assert_eq!(reopened(&fit).terms(), fit.terms());
        Exact::of(name).compare(
            &table.fit(options.interval(IntervalKind::Sandwich)),
            1e-3,
            EXACT_WIDTH,
        );
    }
}

#[test]
fn they_stream_and_merge() {
    let table = Table::extended(ROWS);
    for (name, options) in models() {
        let mut stream = Stream::new(&options.clone().build().unwrap());
        stream.push(table.source()).unwrap();
        Exact::of(name).compare(&stream.result().unwrap(), 0.5, WIDTH);
        let half = |first: usize| table.select((first..ROWS).step_by(2)).fit(options.clone());
        Exact::of(name).compare(
            &merge(&[("even", half(0)), ("odd", half(1))]).unwrap(),
            0.2,
            WIDTH,
        );
    }
}

#[test]
fn a_dispersion_is_estimated_with_its_error() {
    let table = Table::extended(ROWS);
    let fit = table.fit(negbin());
    Exact::of("negbin").compare_rows(&with_dispersion(&fit), 0.01, WIDTH);
    assert_eq!(fit.warnings(), []);
    assert_eq!(with_dispersion(&reopened(&fit)), with_dispersion(&fit));
    let exact = table.fit(negbin().interval(IntervalKind::Sandwich));
    Exact::of("negbin").compare_rows(&with_dispersion(&exact), 1e-3, EXACT_WIDTH);
}

#[test]
fn a_dispersions_error_allows_for_clusters() {
    let (table, exact) = (Table::extended(ROWS), Exact::of("negbin clustered"));
    exact.compare_rows(
        &with_dispersion(&table.fit(negbin().cluster("site"))),
        0.01,
        WIDTH,
    );
    let options = negbin().cluster("site").interval(IntervalKind::Sandwich);
    exact.compare_rows(&with_dispersion(&table.fit(options)), 1e-3, EXACT_WIDTH);
}

#[test]
fn counts_that_vary_less_than_poissons_give_its_fit_and_a_dispersion_of_zero() {
    let table = Table::sample(5000);
    let fit = |family| table.fit(model(family, "b ~ x").interval(IntervalKind::Sandwich));
    let (ours, poisson) = (fit(Family::NegativeBinomial), fit(Family::Poisson));
    let dispersion = reopened(&ours).dispersion().unwrap();
    assert_eq!(
        (dispersion.estimate, dispersion.std_error),
        (Some(0.0), None)
    );
    assert!(
        (ours.terms()[1].estimate.unwrap() - poisson.terms()[1].estimate.unwrap()).abs() < 1e-6
    );
    assert_eq!(ours.warnings(), []);
}

#[test]
fn a_level_with_no_events_is_separated_under_every_link() {
    let table = Table::extended(3000);
    for (family, outcome) in [
        (Family::Probit, "b"),
        (Family::Tweedie, "cost"),
        (Family::NegativeBinomial, "bursts"),
    ] {
        let (g, y) = (table.column("g"), table.column(outcome));
        let fit = table
            .with("none", |i| if g[i] == 2.0 { 0.0 } else { y[i] })
            .fit(on_all_terms(family, "none"));
        let withheld: Vec<bool> = fit.terms().iter().map(|it| it.estimate.is_none()).collect();
        assert_eq!(withheld, [false, false, false, false, true], "{family}");
    }
}

#[test]
fn what_a_family_cannot_do_is_refused_with_the_reason() {
    let table = Table::extended(100);
    let stream = Stream::new(&negbin().build().unwrap()).push(table.source());
    assert_names(&stream.unwrap_err(), &["a stream", "negbin", "poisson"]);
    assert_names(
        &table
            .try_fit(on_all_terms(Family::Gamma, "cost"))
            .unwrap_err(),
        &["cost"],
    );
    assert_names(
        &model(Family::Tweedie, "y ~ x")
            .power(2.0)
            .build()
            .unwrap_err(),
        &["power is 2", "gamma"],
    );
    assert_names(
        &model(Family::Gamma, "y ~ x")
            .power(1.5)
            .build()
            .unwrap_err(),
        &["power", "tweedie"],
    );
    assert_names(
        &model(Family::Gamma, "y ~ x | g").build().unwrap_err(),
        &["gamma", "poisson"],
    );
}

#[test]
fn other_programs_names_are_read() {
    for (name, family) in [
        ("binomial", Family::Logistic),
        ("Logit", Family::Logistic),
        ("gaussian", Family::Linear),
    ] {
        assert_eq!(name.parse(), Ok(family));
    }
}
