//! Saving a stream or a fit, and going on.

use polyak_regress::table::Reader;
use polyak_regress::{
    ErrorKind, Family, Fit, IntervalKind, Options, OptionsBuilder, Stream, WarningCode, merge,
};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use super::tables::{Csv, POISSON, assert_near_fit, codes, visits};

const ROWS: usize = 23_000;

fn models() -> Vec<OptionsBuilder> {
    let models = [
        Options::builder("y ~ x + g").weights("w"),
        Options::builder("event ~ x + g")
            .family(Family::Logistic)
            .cluster("id"),
        Options::builder("count ~ x + offset(o)").family(Family::Poisson),
        Options::builder("y ~ x").family(Family::Quantile).tau(0.3),
        Options::builder("y ~ x")
            .family(Family::Huber)
            .interval(IntervalKind::Sandwich),
        Options::builder("y ~ x + g")
            .plain(0.5, 10.0, 0.75)
            .cluster("id"),
        // Holds rows a second time, from row 11 000 to 21 000.
        Options::builder("y ~ x + h").levels("h", ["early", "late"]),
    ];
    models.map(|model| model.replicas(40)).into()
}

#[test]
fn a_stream_saved_after_any_rows_goes_on_to_the_same_bits() {
    let (rows, models) = (Csv::simulated(ROWS, 11_000, 1), models());
    let unbroken: Vec<Fit> = models.iter().map(|model| rows.streamed(model)).collect();
    // The pilot ends at line 10 010, since ten of its rows are dropped.
    let cut = prop_oneof![
        0..5usize,
        0..10_010usize,
        10_005..10_015usize,
        10_010..=ROWS
    ];
    let cases = (
        0..models.len(),
        prop::collection::vec(
            (cut, 1..4usize, prop_oneof![50..130usize, 130..9000usize]),
            1..5,
        ),
    );
    let config = Config {
        cases: 48,
        rng_seed: RngSeed::Fixed(6),
        failure_persistence: None,
        ..Config::default()
    };
    let outcome = TestRunner::new(config).run(&cases, |(model, mut pieces)| {
        pieces.push((ROWS, 1, usize::MAX));
        pieces.sort_unstable();
        let options = |threads| models[model].clone().threads(threads).build().unwrap();
        let (mut state, mut done) = (Stream::new(&options(1)).to_bytes()?, 0);
        for (cut, threads, batch) in pieces {
            let mut stream = Stream::from_bytes(&state)?.with_options(&options(threads))?;
            let mut reader = Reader::new(rows.rows(done..cut).source());
            while stream.read(&mut reader, batch)? {}
            // Asking must disturb nothing, whether or not there is an answer yet.
            let _ = stream.result();
            (state, done) = (stream.to_bytes()?, cut);
        }
        prop_assert!(Fit::from_bytes(&state)?.to_bytes()? == unbroken[model].to_bytes()?);
        Ok(())
    });
    outcome.unwrap();
}

#[test]
fn spooled_streamed_and_merged_fits_all_go_on_to_the_exact_fit() {
    let (rows, options) = (Csv::randhie().shuffled(2), visits());
    let shards = [
        ("a", rows.rows(0..6000).fit(&options)),
        ("b", rows.rows(6000..12_000).fit(&options)),
    ];
    for earlier in [
        rows.rows(0..300).fit(&options),
        rows.rows(0..12_000).fit(&options),
        rows.rows(0..12_000).streamed(&options),
        merge(&shards).unwrap(),
    ] {
        let mut stream = Stream::from_bytes(&earlier.to_bytes().unwrap()).unwrap();
        stream
            .push(rows.rows(earlier.rows_used() as usize..20_190).source())
            .unwrap();
        let fit = stream.result().unwrap();
        POISSON.assert_near(&fit, 0.5);
        assert_eq!((fit.rows_used(), codes(&fit)), (20_190, vec![]));
    }
}

#[test]
fn a_fit_that_is_given_no_more_rows_keeps_its_table() {
    for rows in [100, 12_000] {
        let fit = Csv::simulated(rows, 0, 3).fit(&Options::builder("y ~ x + g").replicas(50));
        let resumed = Stream::try_from(fit.clone()).unwrap().result().unwrap();
        for (before, after) in fit.terms().iter().zip(resumed.terms()) {
            assert!((before.upper.unwrap() - after.upper.unwrap()).abs() < 1e-12);
        }
        assert_eq!(codes(&resumed), []);
    }
}

#[test]
fn a_small_least_squares_fit_goes_on_exactly() {
    let (rows, options) = (
        Csv::simulated(900, 0, 4),
        Options::builder("y ~ x * g").weights("w"),
    );
    let mut stream = Stream::try_from(rows.rows(0..40).fit(&options)).unwrap();
    stream.push(rows.rows(40..900).source()).unwrap();
    assert_near_fit(&stream.result().unwrap(), &rows.fit(&options), 1e-6);
}

#[test]
fn a_plain_fit_goes_on_to_the_plain_fit_of_all_the_rows() {
    let rows = Csv::simulated(1000, 0, 5);
    let options = Options::builder("y ~ x + g")
        .plain(0.5, 10.0, 0.75)
        .replicas(100);
    let mut stream =
        Stream::from_bytes(&rows.rows(0..402).fit(&options).to_bytes().unwrap()).unwrap();
    stream.push(rows.rows(402..1000).source()).unwrap();
    assert_eq!(stream.result().unwrap().terms(), rows.fit(&options).terms());
}

#[test]
fn new_rows_that_contradict_the_saved_fit_warn_once_a_refit_is_due() {
    // The file is sorted by site.
    let (rows, options) = (Csv::randhie(), visits().family(Family::Linear));
    let mut stream = Stream::try_from(rows.rows(0..10_000).fit(&options)).unwrap();
    let mut warned = Vec::new();
    for day in [10_000..10_100, 10_100..20_190] {
        stream.push(rows.rows(day.clone()).source()).unwrap();
        let (fit, exact) = (
            stream.result().unwrap(),
            rows.rows(0..day.end).fit(&options),
        );
        let pairs = fit.terms().into_iter().zip(exact.terms());
        let gaps = pairs.map(|(ours, exact)| {
            (ours.estimate.unwrap() - exact.estimate.unwrap()).abs() / ours.std_error.unwrap()
        });
        // For least squares the stream's own estimate is exact, but for its allowance for few rows.
        let gap = gaps.fold(0.0, f64::max);
        assert!((fit.gap().unwrap() / gap - 1.0).abs() < 0.02, "{gap}");
        warned.push(codes(&fit));
    }
    assert_eq!(warned, [vec![], vec![WarningCode::RowOrder]]);
    assert!(
        stream.result().unwrap().warnings()[0]
            .message
            .contains("a refit is due")
    );
}

#[test]
fn other_settings_are_refused_by_name() {
    let options = Options::builder("count ~ x + g").replicas(50).seed(7);
    let state = Csv::simulated(200, 0, 7).fit(&options).to_bytes().unwrap();
    let resume =
        |options: OptionsBuilder| Stream::from_bytes(&state)?.with_options(&options.build()?);
    let same = || options.clone();
    for (other, expected) in [
        (
            Options::builder("count ~ x"),
            "formula is 'count ~ x + g' in the state but 'count ~ x' in",
        ),
        (
            same().family(Family::Poisson),
            "family is linear in the state but poisson in",
        ),
        (same().seed(8), "seed is 7 in the state but 8 in"),
        (same().replicas(60), "replicas is 50 in the state but 60 in"),
        (
            same().cluster("id"),
            "cluster column is not given in the state but 'id' in",
        ),
        (same().weights("w"), "weights column"),
        (same().plain(1.0, 1.0, 0.75), "plain"),
        (
            same().levels("g", ["c", "b", "a"]),
            "levels of g are a,b,c in the state but c,b,a in",
        ),
    ] {
        let error = resume(other).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::State);
        assert!(error.to_string().contains(expected), "{error}");
    }
    let respelt = Options::builder("count~x+g")
        .replicas(50)
        .seed(7)
        .levels("g", ["a", "b", "c"]);
    assert_eq!(
        resume(respelt.level(0.5))
            .unwrap()
            .result()
            .unwrap()
            .options()
            .level(),
        0.5
    );
}

#[test]
fn a_stream_that_diverged_leaves_its_earlier_state_whole() {
    let rows = Csv::simulated(12_000, 0, 8);
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("state");
    let mut stream = rows
        .rows(0..20)
        .stream(&Options::builder("y ~ x").plain(50.0, 0.0, 0.0));
    stream.save(&path).unwrap();
    assert_eq!(
        stream.push(rows.source()).unwrap_err().kind(),
        ErrorKind::Fit
    );
    assert_eq!(stream.save(&path).unwrap_err().kind(), ErrorKind::Fit);
    assert_eq!(Stream::load(&path).unwrap().rows_used(), 19);
}
