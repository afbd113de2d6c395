//! The fit of the model, against statsmodels.

use polyak_regress::{Family, IntervalKind, Statistics, Stream};

use crate::exact::{Exact, ROWS, on_all_terms, with_offset};
use crate::frequencies::cells;
use crate::sample::{Table, linear, model, reopened};

#[track_caller]
fn agree(name: &str, ours: &[Option<f64>]) {
    let exact = Exact::of(name).estimate;
    assert_eq!(ours.len(), exact.len());
    for (ours, exact) in ours.iter().zip(exact) {
        assert!(
            (ours.unwrap() / exact - 1.0).abs() < 1e-8,
            "{name}: {ours:?}, not {exact}"
        );
    }
}

#[test]
fn they_are_those_of_the_exact_fit() {
    let table = Table::extended(ROWS);
    let of = |options| reopened(&table.fit(options)).statistics();
    let it = of(on_all_terms(Family::Linear, "y").replicas(50));
    agree(
        "linear: r2, likelihood, deviance",
        &[it.r_squared, it.log_likelihood, it.deviance],
    );
    assert!(
        (it.outcome_mean.unwrap() - table.column("y").iter().sum::<f64>() / ROWS as f64).abs()
            < 1e-12
    );
    let it = of(on_all_terms(Family::Linear, "y").weights("w").replicas(50));
    agree("weighted: r2", &[it.r_squared]);
    assert_eq!(it.log_likelihood, None);
    agree(
        "no intercept: r2",
        &[of(linear("y ~ x - 1").replicas(50)).r_squared],
    );
    let it = of(with_offset(Family::Poisson, "k").replicas(50));
    agree(
        "poisson: likelihood, deviance",
        &[it.log_likelihood, it.deviance],
    );
    assert_eq!(it.r_squared, None);
    let it = of(on_all_terms(Family::Gamma, "amount").replicas(50));
    agree(
        "gamma: likelihood, deviance",
        &[it.log_likelihood, it.deviance],
    );
    agree(
        "negbin: likelihood",
        &[of(with_offset(Family::NegativeBinomial, "bursts").replicas(50)).log_likelihood],
    );
    let it = cells(&table, &["site", "g"])
        .fit(model(Family::Logistic, "cbind(wins, n - wins) ~ g"))
        .statistics();
    agree(
        "binomial: likelihood, deviance",
        &[it.log_likelihood, it.deviance],
    );
}

#[test]
fn a_stream_does_not_pass_off_its_pilots_as_its_own() {
    let mut stream = Stream::new(&linear("y ~ x").replicas(50).build().unwrap());
    stream.push(Table::sample(ROWS).source()).unwrap();
    assert_eq!(stream.result().unwrap().statistics(), Statistics::default());
}

#[test]
fn residuals_and_chosen_columns_come_with_the_predictions() {
    let table = Table::sample(500);
    let fit = table.fit(linear("y ~ x"));
    let rows = table.with("y", |row| {
        if row == 0 {
            f64::NAN
        } else {
            table.column("y")[row]
        }
    });
    let batches = fit
        .predict(rows.source(), 0.95, IntervalKind::Normal)
        .unwrap()
        .with_residuals()
        .carrying(["g"]);
    let all: Vec<_> = batches.flat_map(Result::unwrap).collect();
    assert!(all[0].estimate.is_some() && all[0].residual.is_none());
    for (row, it) in all.iter().enumerate().skip(1) {
        assert_eq!(
            it.residual,
            Some(table.column("y")[row] - it.estimate.unwrap())
        );
        assert_eq!(it.carried, [table.column("g")[row].to_string()]);
    }
}
