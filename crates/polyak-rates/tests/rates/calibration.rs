//! False alarms come at the stated rate, and a wrong rate is caught.

use polyak_rates::rand::{Rng, RngExt};
use polyak_rates::{Band, Curve, Estimate, Guard, Replications, Stream, Verdict};
use rand_distr::{Exp1, StandardNormal};

use crate::{GRID, assert_close};

const TRIALS: usize = 4000;
const FALSE_ALARM: f64 = 0.1;

/// Whether a measurement of `truth` raises an alarm as often as it should.
fn is_calibrated(truth: f64, measure: impl Fn(&mut Stream) -> Estimate + Sync) -> bool {
    let guard = Guard::new(Band::equal(truth)).false_alarm(FALSE_ALARM);
    let alarms = Replications::new(TRIALS, 1)
        .run(|rng| guard.judge(measure(rng)).unwrap().verdict() == Verdict::Fail);
    let rate = alarms.iter().filter(|&&alarm| alarm).count() as f64 / TRIALS as f64;
    (rate - FALSE_ALARM).abs() < 4.0 * (FALSE_ALARM * (1.0 - FALSE_ALARM) / TRIALS as f64).sqrt()
}

fn normals(count: usize, rng: &mut Stream) -> Vec<f64> {
    rng.sample_iter(StandardNormal).take(count).collect()
}

#[test]
fn a_mean_of_five_samples_needs_and_gets_students_law() {
    assert!(is_calibrated(0.0, |rng| Estimate::mean(&normals(5, rng))));
    assert!(!is_calibrated(0.0, |rng| {
        let mean = Estimate::mean(&normals(5, rng));
        Estimate::new(mean.value(), mean.std_error())
    }));
}

/// Runs that fall as 1/x, whose readings share most of their noise.
fn correlated_runs(rng: &mut Stream) -> Vec<[f64; 4]> {
    let mut run = || {
        let common: f64 = rng.sample(Exp1);
        GRID.map(|x| (common + 0.2 * rng.random::<f64>()) / x)
    };
    (0..100).map(|_| run()).collect()
}

#[test]
fn a_slope_from_shared_runs_allows_for_their_correlation() {
    let curve = |rng: &mut Stream| Curve::from_runs(&GRID, &correlated_runs(rng)).unwrap();
    assert!(is_calibrated(-1.0, |rng| curve(rng).slope()));
    assert!(is_calibrated(-0.5, |rng| curve(rng)
        .powf(0.5)
        .tail(3)
        .slope()));
    assert!(!is_calibrated(-1.0, |rng| Curve::independent(
        &GRID,
        &curve(rng).points()
    )
    .unwrap()
    .slope()));
}

#[test]
fn a_slope_from_fresh_runs_is_calibrated_and_a_wrong_one_is_not() {
    let slope = |rng: &mut Stream| {
        let runs = Replications::new(200, rng.next_u64());
        runs.curve(&GRID, |x, rng| rng.sample::<f64, _>(Exp1) / x)
            .unwrap()
            .slope()
    };
    assert!(is_calibrated(-1.0, slope));
    assert!(!is_calibrated(-0.97, slope));
}

#[test]
fn a_quantile_and_a_ratio_are_calibrated() {
    let quantile = |rng: &mut Stream| Estimate::quantile(&normals(1000, rng), 0.9);
    assert!(is_calibrated(1.281_551_565_5, quantile));
    let mean = |rng: &mut Stream| Estimate::mean(&normals(200, rng));
    assert!(is_calibrated(1.5, |rng| mean(rng)
        .shifted(3.0)
        .over(mean(rng).shifted(2.0))));
}

#[test]
fn limits_in_the_far_tail_match_scipy() {
    let limits = |band, estimate| Guard::new(band).judge(estimate).unwrap().limits();
    let unit = Estimate::new(0.0, 1.0);
    assert_close(limits(Band::equal(0.0), unit).1, 3.890592, 1e-6);
    assert_close(limits(Band::at_most(0.0), unit).1, 3.719016, 1e-6);
    for (count, quantile) in [(4, 28.000130), (32, 4.460989), (65_536, 3.890831)] {
        let mean = Estimate::mean(&normals(count, &mut Stream::new(1, 0)));
        assert_close(
            limits(Band::equal(0.0), mean).1 / mean.std_error(),
            quantile,
            1e-4,
        );
    }
    let (lower, upper) = limits(Band::equal(0.95), Estimate::proportion(1900, 2000));
    assert_close(lower * 2000.0, 1860.0 - 0.5, 1e-9);
    assert_close(upper * 2000.0, 1936.0 + 0.5, 1e-9);
}

#[test]
fn replications_give_the_same_bits_on_any_threads() {
    let expected: Vec<_> = (0..100)
        .map(|index| (index, Stream::new(3, index).next_u64()))
        .collect();
    let run = |seed| Replications::new(100, seed).run(|rng| (rng.index(), rng.next_u64()));
    for threads in [1, 2, 7] {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap();
        assert_eq!(pool.install(|| run(3)), expected);
    }
    assert!(
        run(4)
            .iter()
            .all(|(_, word)| expected.iter().all(|(_, other)| word != other))
    );
}

#[test]
fn the_first_failing_replication_gives_the_error() {
    let fail_late = |rng: &mut Stream| {
        if rng.index() < 40 {
            Ok(())
        } else {
            Err(rng.index())
        }
    };
    assert_eq!(Replications::new(100, 1).try_run(fail_late), Err(40));
}
