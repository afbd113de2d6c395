//! One pass: its accuracy, its warnings and its errors.

use polyak_regress::{ErrorKind, Family, IntervalKind, Options, Stream, WarningCode};

use super::tables::{Csv, POISSON, POISSON_BY_PERSON, assert_near_fit, codes, visits};

const NEVER: usize = usize::MAX;

#[test]
fn shuffled_randhie_streams_to_the_exact_fit_without_a_warning() {
    let rows = Csv::randhie().shuffled(1);
    for (options, exact) in [
        (visits(), POISSON),
        (visits().interval(IntervalKind::Sandwich), POISSON),
        (visits().cluster("zper"), POISSON_BY_PERSON),
    ] {
        let fit = rows.streamed(&options);
        exact.assert_near(&fit, 0.5);
        assert_eq!((fit.rows_used(), codes(&fit)), (20_190, vec![]));
        assert!(fit.gap().unwrap() < 0.5);
    }
}

#[test]
fn every_family_streams_to_the_spooled_fit_with_weights_and_offsets() {
    let rows = Csv::simulated(30_000, NEVER, 2);
    for (family, outcome) in [
        (Family::Linear, "y"),
        (Family::Logistic, "event"),
        (Family::Poisson, "count"),
        (Family::Quantile, "y"),
        (Family::Huber, "y"),
    ] {
        let options = Options::builder(format!("{outcome} ~ x + g + offset(o)"))
            .family(family)
            .weights("w");
        let (streamed, spooled) = (rows.streamed(&options), rows.fit(&options));
        assert_near_fit(&streamed, &spooled, 0.5);
        assert_eq!(streamed.dropped_by(), [("x".into(), 30)]);
        for (ours, exact) in streamed.terms().iter().zip(spooled.terms()) {
            let ratio = ours.effective_rows.unwrap() / exact.effective_rows.unwrap();
            // A streamed quantile keeps its pilot's kernel, which is wider by 3^0.3 and sees more rows.
            let most = if family == Family::Quantile {
                1.39 * 1.25
            } else {
                1.25
            };
            assert!(
                (0.8..most).contains(&ratio),
                "{family} {}: {ratio}",
                ours.name
            );
        }
    }
}

#[test]
fn a_plain_stream_is_the_plain_fit() {
    let rows = Csv::simulated(12_001, NEVER, 3);
    let options = Options::builder("y ~ x + g")
        .plain(0.5, 10.0, 0.75)
        .replicas(100);
    for rows in [rows.rows(0..500), rows] {
        assert_eq!(rows.streamed(&options).terms(), rows.fit(&options).terms());
    }
}

#[test]
fn inside_its_pilot_a_stream_is_exact() {
    let (rows, options) = (Csv::randhie().rows(0..3000), visits());
    let stream = rows.stream(&options);
    assert!(stream.in_pilot());
    assert_near_fit(&stream.result().unwrap(), &rows.fit(&options), 0.01);
}

#[test]
fn randhie_in_file_order_is_called_sorted() {
    let fit = Csv::randhie().streamed(&visits().replicas(50));
    let warning = fit
        .warnings()
        .iter()
        .find(|w| w.code == WarningCode::RowOrder)
        .unwrap();
    assert!(warning.terms.contains(&"disea".into()), "{warning:?}");
}

#[test]
fn a_drift_after_the_last_doubling_is_noticed_at_the_end() {
    let mut rows = Csv::simulated(39_000, NEVER, 4);
    rows.lines[38_500..].sort();
    let options = Options::builder("y ~ x").replicas(50);
    assert_eq!(codes(&rows.streamed(&options)), []);
    let rising = rows.select(|row, cells| row < 20_500 || !cells[0].starts_with('-'));
    assert_eq!(codes(&rising.streamed(&options)), [WarningCode::RowOrder]);
}

#[test]
fn a_row_far_outside_the_pilot_is_named() {
    let mut rows = Csv::simulated(11_000, NEVER, 5).select(|_, cells| cells[3] != "NA");
    rows.lines[10_800] = "1,yes,1,500,a,early,0,1,1".into();
    let fit = rows.streamed(&Options::builder("y ~ g + x").replicas(50));
    let [warning] = fit.warnings() else {
        panic!("{:?}", fit.warnings())
    };
    assert_eq!(
        (warning.code, &warning.terms[..]),
        (WarningCode::Outlier, &["x".into()][..])
    );
    assert!(warning.message.contains("row 10801"), "{warning}");
}

#[test]
fn an_undeclared_level_is_named_and_the_rows_before_it_are_kept() {
    let mut rows = Csv::simulated(11_000, NEVER, 6);
    rows.lines[10_500] = "1,yes,1,0,zebra,early,0,1,1".into();
    let options = Options::builder("y ~ x + g")
        .levels("g", ["a", "b", "c"])
        .replicas(50);
    let mut stream = Stream::new(&options.clone().build().unwrap());
    let error = stream.push(rows.source()).unwrap_err();
    let message = error.to_string();
    assert!(
        message.contains("zebra") && message.contains("10502") && message.contains("--levels"),
        "{message}"
    );
    assert_eq!(
        stream.result().unwrap().terms(),
        rows.rows(0..10_500).streamed(&options).terms()
    );
}

#[test]
fn a_new_level_is_added_as_if_it_had_been_declared() {
    let rows =
        Csv::simulated(30_000, NEVER, 7).select(|row, cells| row >= 18_000 || cells[4] != "b");
    for family in [Family::Linear, Family::Quantile] {
        let options = Options::builder("y ~ x * g").family(family);
        let mut stream = rows.rows(0..11_000).stream(&options);
        stream = Stream::from_bytes(&stream.to_bytes().unwrap()).unwrap();
        stream
            .push(rows.rows(11_000..rows.lines.len()).source())
            .unwrap();
        let declared = rows.streamed(&options.levels("g", ["a", "b", "c"]));
        assert_near_fit(&stream.result().unwrap(), &declared, 0.05);
    }
}

#[test]
fn a_declared_level_that_first_comes_after_the_pilot_is_estimated() {
    let rows = Csv::simulated(40_000, 15_000, 7);
    for levels in [["early", "late"], ["late", "early"]] {
        for (family, formula) in [
            (Family::Linear, "y ~ x * h"),
            (Family::Logistic, "event ~ x + h"),
            (Family::Quantile, "y ~ x + h - 1"),
        ] {
            let options = Options::builder(formula).family(family).levels("h", levels);
            assert!(
                codes(&rows.rows(0..15_000).streamed(&options)).contains(&WarningCode::Collinear)
            );
            for rows in [&rows.rows(0..18_000), &rows] {
                let fit = rows.streamed(&options);
                assert_near_fit(&fit, &rows.fit(&options), 1.0);
                assert!(!codes(&fit).contains(&WarningCode::Collinear));
            }
        }
    }
}

#[test]
fn one_row_of_a_new_level_gives_no_interval() {
    let mut rows = Csv::simulated(11_000, NEVER, 8);
    rows.lines[10_500] = "1,yes,1,0,a,late,0,1,1".into();
    for (family, formula, code) in [
        (Family::Linear, "y ~ x + h", WarningCode::SingleRow),
        (Family::Logistic, "event ~ x + h", WarningCode::Separation),
    ] {
        let options = Options::builder(formula)
            .family(family)
            .levels("h", ["early", "late"]);
        let fit = rows.streamed(&options.replicas(50));
        let intervals: Vec<bool> = fit
            .terms()
            .iter()
            .map(|term| term.lower.is_some())
            .collect();
        assert_eq!(
            (intervals, codes(&fit)),
            (vec![true, true, false], vec![code])
        );
    }
}

#[test]
fn a_column_that_stays_collinear_stays_dropped() {
    let options = Options::builder("y ~ x + o + I(x / 3 - 7 * o + 1000)").replicas(50);
    let stream = Csv::simulated(12_000, NEVER, 9).stream(&options);
    let fit = stream.result().unwrap();
    assert!(!stream.in_pilot());
    assert_eq!(
        (fit.terms()[3].estimate, codes(&fit)),
        (None, vec![WarningCode::Collinear])
    );
}

#[test]
fn a_pilot_that_cannot_be_fitted_ends_the_stream() {
    let rows = Csv::new(
        "y,x",
        (0..10_500).map(|row| format!("{},{}", row / 10_200, row % 7)),
    );
    let mut stream = Stream::new(&Options::builder("y ~ x").build().unwrap());
    assert!(stream.result().is_err());
    assert_eq!(
        stream.push(rows.source()).unwrap_err().kind(),
        ErrorKind::Data
    );
    assert!(stream.result().is_err());
}

#[test]
fn the_path_ends_at_the_result_and_its_errors_shrink() {
    let fit = Csv::simulated(60_000, NEVER, 10).streamed(&Options::builder("y ~ x").replicas(400));
    let (first, last) = (&fit.path()[0], fit.path().last().unwrap());
    assert!(fit.path().len() > 10 && fit.path().is_sorted_by(|a, b| a.rows < b.rows));
    assert_eq!((first.rows, last.rows), (10_000, fit.rows_used()));
    assert_eq!(Some(last.estimate[1]), fit.terms()[1].estimate);
    let shrinkage = last.std_error[1] / first.std_error[1] * 6.0_f64.sqrt();
    assert!((0.8..1.2).contains(&shrinkage), "{shrinkage}");
}
