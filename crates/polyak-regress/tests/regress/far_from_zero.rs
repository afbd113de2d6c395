//! Products and powers of columns far from zero, against the same model in centred columns.

use polyak_regress::{Family, Fit, Stream, WarningCode, merge};

use crate::sample::{Table, linear, model, term};

const CUBIC: &str = "y ~ year + I(year^2) + I(year^3)";
const CENTRED: &str = "y ~ I(year - 2005) + I((year - 2005)^2) + I((year - 2005)^3)";

fn years(rows: usize) -> Table {
    Table::sample(rows).with("year", |i| (1995 + i % 21) as f64)
}

/// The highest term means the same about any centre.
#[track_caller]
fn assert_same_last_term(fit: &Fit, centred: &Fit, most_gap: f64) {
    let [ours, theirs] = [fit, centred].map(|it| it.terms().pop().unwrap());
    let error = theirs.std_error.unwrap();
    assert_eq!(fit.warnings(), []);
    assert!(
        (ours.estimate.unwrap() - theirs.estimate.unwrap()).abs() < most_gap * error,
        "{ours:?} {theirs:?}"
    );
    assert!(
        (ours.std_error.unwrap() / error - 1.0).abs() < 0.15,
        "{ours:?} {theirs:?}"
    );
}

#[test]
fn a_cubic_in_the_year_is_fitted_saved_and_predicted() {
    let table = years(3000);
    let (fit, centred) = (table.fit(linear(CUBIC)), table.fit(linear(CENTRED)));
    assert_same_last_term(&fit, &centred, 1e-4);
    let predict = |fit: &Fit| {
        let mut batches = fit
            .predict(years(21).source(), 0.95, fit.options().interval())
            .unwrap();
        batches.next().unwrap().unwrap()
    };
    let opened = Fit::from_bytes(&fit.to_bytes().unwrap()).unwrap();
    for (ours, theirs) in predict(&opened).iter().zip(predict(&centred)) {
        assert!((ours.estimate.unwrap() - theirs.estimate.unwrap()).abs() < 1e-5);
    }
}

#[test]
fn it_survives_merges_and_later_rows() {
    let table = years(14_000);
    let centred = table.fit(linear(CENTRED));
    let [first, second] = [0..4000, 4000..14_000].map(|rows| table.select(rows));
    let shards = [
        ("a", first.fit(linear(CUBIC))),
        ("b", second.fit(linear(CUBIC))),
    ];
    assert_same_last_term(&merge(&shards).unwrap(), &centred, 1e-3);
    let mut stream = Stream::try_from(shards[0].1.clone()).unwrap();
    stream.push(second.source()).unwrap();
    assert_same_last_term(&stream.result().unwrap(), &centred, 0.2);
}

#[test]
fn seconds_since_1970_may_have_a_slope_for_each_group() {
    let table = Table::sample(3000).with("time", |i| 1.7e9 + 3.0 * i as f64);
    let fit = |formula| table.fit(model(Family::Logistic, formula));
    assert_same_last_term(
        &fit("b ~ time * factor(g)"),
        &fit("b ~ I(time - 1.7e9) * factor(g)"),
        0.01,
    );
}

#[test]
fn what_is_truly_collinear_is_still_dropped() {
    // Three years have no cubic, and a total that was rounded says nothing new.
    let table = years(2000).with("year", |i| (2001 + i % 3) as f64);
    let table = table.with("total", |i| {
        ((table.column("x")[i] + table.column("t")[i]) * 1e6).round() / 1e6
    });
    for (formula, dropped) in [
        (CUBIC, "I(year^3)"),
        ("y ~ log(w) + x + t + total", "total"),
        ("y ~ x + t + I(x/3 + t)", "I(x/3 + t)"),
    ] {
        let fit = table.fit(linear(formula));
        assert!(term(&fit, dropped).estimate.is_none(), "{formula}");
        assert_eq!(
            (fit.warnings().len(), fit.warnings()[0].code),
            (1, WarningCode::Collinear)
        );
        let rows = fit
            .predict(table.source(), 0.95, fit.options().interval())
            .unwrap();
        assert!(
            rows.flat_map(Result::unwrap).all(|it| it.problem.is_none()),
            "{formula}"
        );
    }
}
