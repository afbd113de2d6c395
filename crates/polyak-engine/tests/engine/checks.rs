//! Each warning on a run with its fault. How often they fire is measured by the claims.

use polyak_engine::oracle::{Loss, from_fn};
use polyak_engine::schedule::{Averaging, Polynomial};
use polyak_engine::*;

use crate::line::{Line, Row, codes, settings};

fn result(settings: Settings<Polynomial>, rows: &[Row]) -> Bootstrap {
    let mut sgd = Sgd::new(Line(0.0), settings).unwrap();
    rows.iter().for_each(|row| sgd.push(row).unwrap());
    sgd.bootstrap()
}

/// Steps under which the start pulls the average by many standard errors.
fn shorter_steps() -> Settings<Polynomial> {
    Settings::new(Polynomial::new(0.2, 50.0, 0.6).unwrap()).replicas(60)
}

fn causes(result: &Bootstrap) -> Vec<Cause> {
    result.warnings().iter().map(|it| it.cause).collect()
}

#[test]
fn a_distant_start_is_named_and_a_burn_in_mends_it() {
    let (rows, start) = (Line(0.0).rows(6000), [0.0, 10.0, 0.0]);
    let settings = |burn_in| shorter_steps().averaging(Averaging::burn_in(burn_in));
    let drifting = result(settings(0).start(&start), &rows);
    let [warning] = drifting.warnings()[..] else {
        panic!("{:?}", drifting.warnings())
    };
    assert_eq!((warning.cause, warning.coordinate), (Cause::Start, 1));
    assert!(
        warning.to_string().contains("standard errors") && warning.remedy().contains("burn-in")
    );
    assert_eq!(
        drifting.map(|theta| theta[0]).unwrap().warnings(),
        [warning]
    );
    assert_eq!(causes(&result(settings(3000).start(&start), &rows)), []);
    assert_eq!(
        causes(&result(settings(0).start(&start).unchecked(), &rows)),
        []
    );
}

#[test]
fn a_slow_direction_is_found_whether_or_not_it_is_a_coordinate() {
    let with_column = |column: fn(&Row) -> f64| {
        let rows = Line(0.0).rows(6000).into_iter();
        let rows: Vec<Row> = rows
            .map(|row| [1.0, row[1], column(&row), row[3]])
            .collect();
        codes(&result(settings(600), &rows))
    };
    assert_eq!(with_column(|row| 1e-3 * row[2]), ["not-mixed"]);
    assert_eq!(with_column(|row| row[1] + 1e-3 * row[2]), ["not-mixed"]);
    // A direction that the data say nothing of is flat, and not slow.
    assert_eq!(with_column(|row| row[1]), [""; 0]);
    assert_eq!(with_column(|_| 0.0), [""; 0]);
}

#[test]
fn a_run_without_replicas_still_checks_its_gradients() {
    let slow = Settings::new(Polynomial::new(1e-3, 1.0, 0.6).unwrap()).replicas(0);
    let far = result(slow.start(&[1.0; 3]), &Line(0.0).rows(3000));
    assert_eq!(causes(&far), [Cause::MeanGradient]);
    let series = result(settings(300).replicas(0), &Line(0.6).rows(3000));
    assert_eq!(causes(&series), [Cause::Correlation]);
    assert_eq!(
        causes(&result(settings(300).replicas(0), &Line(0.0).rows(3000))),
        []
    );
}

#[test]
fn a_run_that_is_barely_past_its_burn_in_says_so() {
    assert_eq!(
        causes(&result(settings(600), &Line(0.0).rows(610))),
        [Cause::TooFewSteps]
    );
}

#[test]
fn adams_bias_is_named_under_skewed_noise_and_a_short_memory_only() {
    let found = |decay, noise: fn(&Row) -> f64| {
        let rows = Line(0.0).rows(8000).into_iter();
        let rows: Vec<Row> = rows.map(|row| [1.0, row[1], row[2], noise(&row)]).collect();
        let adam = Optimizer::adam(0.9, decay).unwrap();
        causes(&result(settings(800).optimizer(adam), &rows)).contains(&Cause::AdamBias)
    };
    let skewed = |row: &Row| f64::from(row[3] > 1.2816) * 3.0 - 0.3;
    assert!(found(0.95, skewed) && !found(0.999, skewed) && !found(0.95, |row| row[3]));
}

#[test]
fn a_run_with_no_noise_is_quiet() {
    let oracle = from_fn(1, |theta, _: &(), out| out[0] = theta[0] - 0.3);
    let mut sgd = Sgd::new(oracle, settings(0).start(&[0.3])).unwrap();
    (0..500).for_each(|_| sgd.push(&()).unwrap());
    assert_eq!(causes(&sgd.bootstrap()), []);
}

#[test]
fn keys_excuse_dependence_within_short_clusters_but_not_within_long_ones() {
    let clustered = |rows: &[Row], size: usize| {
        let mut sgd = Sgd::new(Line(0.0), settings(2000)).unwrap();
        for (index, row) in rows.iter().enumerate() {
            sgd.push_keyed(row, (index / size) as u64).unwrap();
        }
        causes(&sgd.bootstrap())
    };
    let repeated: Vec<Row> = Line(0.0)
        .rows(4000)
        .iter()
        .flat_map(|&row| [row; 5])
        .collect();
    assert_eq!(clustered(&repeated, 5), []);
    assert_eq!(clustered(&repeated, 1), [Cause::Correlation]);
    assert!(clustered(&Line(0.9).rows(20_000), 1000).contains(&Cause::LongClusters));
}

#[test]
fn few_clusters_are_counted_however_they_are_arranged() {
    let count = |key: fn(u64) -> u64| {
        let mut sgd = Sgd::new(Line(0.0), settings(100)).unwrap();
        for (index, row) in (0..).zip(&Line(0.0).rows(1000)) {
            sgd.push_keyed(row, key(index)).unwrap();
        }
        let mut warnings = sgd.bootstrap().warnings().into_iter();
        warnings.find_map(|it| (it.cause == Cause::FewClusters).then_some(it.measured))
    };
    assert_eq!(count(|index| index % 3), Some(3.0));
    assert_eq!(count(|index| index / 100), Some(10.0));
    assert_eq!(count(|index| index % 2 * index), None);
}

#[test]
fn epochs_keep_the_datas_standard_error_and_are_quiet() {
    let rows = Line(0.0).rows(1000);
    let settings = settings(1000).replicas(400);
    let mut sgd = Sgd::new(Line(0.0), settings.clone().random_scaling()).unwrap();
    sgd.run_epochs(&rows, 10).unwrap();
    assert_eq!((sgd.steps(), causes(&sgd.bootstrap())), (10_000, vec![]));
    // The replicas and the sample leave an error of 5%, and fresh weights give a third.
    let near =
        |result: &Bootstrap| (result.std_errors().unwrap()[0] * 1000_f64.sqrt() - 1.0).abs() < 0.2;
    assert!(near(&sgd.bootstrap()) && !near(&result(settings, &rows.repeat(10))));
    let refusal = sgd.bootstrap().intervals(0.95, IntervalKind::RandomScaling);
    assert!(refusal.unwrap_err().to_string().contains("as in epochs"));
}

#[test]
fn keys_that_are_out_of_order_are_not_taken_for_epochs() {
    let mut sgd = Sgd::new(Line(0.0), settings(100).random_scaling()).unwrap();
    let rows = Line(0.0).rows(1000);
    let available = [(); 2].map(|()| {
        sgd.run_epochs(&rows, 1).unwrap();
        let result = sgd.bootstrap();
        result.intervals(0.95, IntervalKind::RandomScaling).is_ok()
    });
    assert_eq!(available, [true, false]);
}

#[test]
fn the_kernel_gives_the_generic_paths_warnings_in_any_batches() {
    let rows = Line(0.5).rows(5000);
    let settings = shorter_steps()
        .start(&[8.0, 0.0, 0.0])
        .averaging(Averaging::burn_in(3));
    let expected = result(settings.clone(), &rows).warnings();
    assert_eq!(
        codes(&result(settings.clone(), &rows)),
        ["drifting", "dependent"]
    );
    let in_batches = |size: usize| {
        let mut sgd = LinearSgd::new(Loss::Squared, 3, settings.clone()).unwrap();
        for batch in rows.chunks(size) {
            let x: Vec<f64> = batch.iter().flat_map(|row| row[..3].to_vec()).collect();
            let y: Vec<f64> = batch.iter().map(|row| row[3]).collect();
            sgd.push(Rows::new(&x, &y)).unwrap();
        }
        sgd.bootstrap().unwrap().warnings()
    };
    assert_eq!(in_batches(7), in_batches(5000));
    assert_eq!(in_batches(7).len(), 2);
    for (found, expected) in in_batches(7).iter().zip(expected) {
        assert!((found.measured / expected.measured - 1.0).abs() < 1e-9);
    }
}
