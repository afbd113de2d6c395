//! Replicas that step in `f32` agree with those in `f64`, and fits that need `f64` get it.

use polyak_regress::{Family, Fit, OptionsBuilder, Stream};

use crate::exact::{ROWS, on_all_terms, with_offset};
use crate::sample::{Draws, Table, linear, model};

type Method = fn(&Table, OptionsBuilder) -> Fit;

fn streamed(table: &Table, options: OptionsBuilder) -> Fit {
    assert!(table.rows() > Stream::PILOT_ROWS);
    let mut stream = Stream::new(&options.build().unwrap());
    stream.push(table.source()).unwrap();
    stream.result().unwrap()
}

/// The most that a replica moves, in standard errors, when the fit is forced into `f64`.
///
/// Weights of 2⁴⁰ force it, since they are out of the range allowed, and change nothing else.
fn rounding_error(method: Method, table: &Table, options: &OptionsBuilder) -> f64 {
    let [free, forced] = [1.0, 2f64.powi(40)].map(|weight| {
        let fit = method(&table.with("w", |_| weight), options.clone().weights("w"));
        fit.bootstrap().unwrap()
    });
    let pairs = free.replicas().iter().zip(forced.replicas());
    let std_errors = forced.std_errors().unwrap();
    pairs
        .zip(std_errors.iter().cycle())
        .map(|((free, forced), std_error)| (free - forced).abs() / std_error)
        .fold(0.0, f64::max)
}

#[test]
fn single_precision_moves_no_replica_by_a_thousandth_of_a_standard_error() {
    let table = Table::sample(ROWS);
    let table = table.with("far", |row| 1e6 + table.column("y")[row]);
    for options in [
        on_all_terms(Family::Linear, "far"),
        on_all_terms(Family::Logistic, "b").cluster("site"),
        with_offset(Family::Poisson, "k"),
        on_all_terms(Family::Huber, "wild"),
    ] {
        for method in [Table::fit, streamed] {
            let error = rounding_error(method, &table, &options);
            assert!((1e-6..1e-3).contains(&error), "{error}");
        }
    }
}

#[test]
fn fits_that_seven_digits_would_spoil_stay_in_double_precision() {
    let (table, mut draws) = (Table::sample(ROWS), Draws(1));
    let (x, y, g) = (table.column("x"), table.column("y"), table.column("g"));
    let table = table
        .with("twin", |row| x[row] + 1e-3 * draws.normal())
        .with("tiny", |row| 1e-50 * y[row])
        .with("uneven", |row| {
            y[row] * if g[row] == 0.0 { 1.0 } else { 1e4 }
        })
        .with("count", |row| (1e8 + 1e4 * y[row]).round());
    for options in [
        linear("y ~ x + twin"),
        linear("tiny ~ x"),
        linear("uneven ~ factor(g)"),
        model(Family::Poisson, "count ~ x"),
        model(Family::Quantile, "y ~ x"),
    ] {
        for method in [Table::fit, streamed] {
            let error = rounding_error(method, &table, &options);
            assert!(error < 1e-6, "{error}");
        }
    }
}
