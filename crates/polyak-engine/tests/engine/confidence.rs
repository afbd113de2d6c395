use polyak_engine::{
    Bootstrap, Error, Interval, IntervalKind, anytime_multiplier, student_multiplier,
};
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_pcg::Pcg64Dxsm;

/// The estimate 40, with the replicas 1, 2, …, `count`.
fn counting(count: u32) -> Bootstrap {
    Bootstrap::new(vec![40.0], (1..=count).rev().map(f64::from).collect()).unwrap()
}

fn assert_ends(interval: Interval, lower: f64, upper: f64) {
    assert!(
        (interval.lower - lower).abs() < 1e-8 && (interval.upper - upper).abs() < 1e-8,
        "{interval:?}"
    );
}

#[test]
fn intervals_follow_their_definitions() {
    let interval = |kind| counting(99).intervals(0.9, kind).unwrap()[0];
    assert_ends(interval(IntervalKind::Percentile), 5.0, 95.0);
    assert_ends(interval(IntervalKind::Basic), -15.0, 75.0);
    // scipy.stats.t.ppf(0.95, 98)
    let half = 1.660_551_217_065_733 * (99.0_f64 * 100.0 / 12.0).sqrt();
    assert_ends(interval(IntervalKind::Normal), 40.0 - half, 40.0 + half);
    assert_ends(
        counting(99)
            .interval_of(|theta| theta[0] * theta[0], 0.9, IntervalKind::Percentile)
            .unwrap(),
        25.0,
        9025.0,
    );
    assert!((counting(99).covariance().unwrap()[(0, 0)] - 825.0).abs() < 1e-9);
}

#[test]
fn too_few_replicas_is_an_error_that_says_how_many_are_needed() {
    let error = counting(38)
        .intervals(0.95, IntervalKind::Basic)
        .unwrap_err();
    assert_eq!(
        error.to_string(),
        "this needs at least 39 replicas, but there are 38"
    );
    assert!(
        counting(39).intervals(0.95, IntervalKind::Basic).is_ok()
            && counting(19).ball(0.95).is_ok()
    );
    assert!(matches!(
        counting(18).band(0.95),
        Err(Error::TooFewReplicas { needed: 19, .. })
    ));
    assert!(matches!(
        counting(0).std_errors(),
        Err(Error::TooFewReplicas { needed: 2, .. })
    ));
}

#[test]
fn bad_levels_functions_and_shapes_are_errors() {
    for level in [0.0, 1.0, 95.0, f64::NAN] {
        assert!(
            counting(99).intervals(level, IntervalKind::Normal).is_err()
                && counting(99).ellipsoid(level).is_err()
        );
    }
    assert!(counting(99).map(|theta| (theta[0] - 5.0).ln()).is_err());
    assert!(
        Bootstrap::new(vec![0.0; 2], vec![0.0; 3]).is_err()
            && Bootstrap::new(vec![], vec![]).is_err()
    );
    let on_a_line = Bootstrap::new(
        vec![0.0; 2],
        (0..50)
            .flat_map(|b| [f64::from(b), 0.3 * f64::from(b)])
            .collect(),
    );
    assert_eq!(
        on_a_line.unwrap().ellipsoid(0.9),
        Err(Error::SingularCovariance)
    );
}

/// With replicas that are exactly like the estimate's error, only the sets' own rules can be wrong.
#[test]
fn joint_sets_cover_at_their_level_and_separate_intervals_do_not() {
    const RUNS: u32 = 2000;
    const DIM: usize = 6;
    let mut rng = Pcg64Dxsm::seed_from_u64(1);
    let mut error = || {
        let shared: f64 = rng.sample(StandardNormal);
        std::array::from_fn::<f64, DIM, _>(|j| {
            shared + (j + 1) as f64 * rng.sample::<f64, _>(StandardNormal)
        })
    };
    let mut covered = [0_u32; 4];
    for _ in 0..RUNS {
        let estimate = error();
        let replicas = (0..399).flat_map(|_| {
            error()
                .into_iter()
                .zip(estimate)
                .map(|(error, centre)| centre + error)
        });
        let bootstrap = Bootstrap::new(estimate.to_vec(), replicas.collect()).unwrap();
        // The ellipsoid gets few replicas, which is where its shape would flatter them.
        let few =
            Bootstrap::new(estimate.to_vec(), bootstrap.replicas()[..29 * DIM].to_vec()).unwrap();
        let all =
            |intervals: Vec<Interval>| intervals.iter().all(|interval| interval.contains(0.0));
        let hits = [
            bootstrap.ball(0.9).unwrap().contains(&[0.0; DIM]),
            few.ellipsoid(0.9).unwrap().contains(&[0.0; DIM]),
            all(bootstrap.band(0.9).unwrap()),
            all(bootstrap.intervals(0.9, IntervalKind::Basic).unwrap()),
        ];
        covered
            .iter_mut()
            .zip(hits)
            .for_each(|(count, hit)| *count += u32::from(hit));
    }
    let runs = f64::from(RUNS);
    let in_band =
        covered.map(|count| (f64::from(count) / runs - 0.9).abs() < 4.0 * (0.09 / runs).sqrt());
    assert_eq!(in_band, [true, true, true, false], "{covered:?}");
}

#[test]
fn the_multipliers_are_scipys() {
    // scipy.stats.t.ppf(0.975, freedom)
    for (freedom, t) in [
        (1.0, 12.706_204_7),
        (4.0, 2.776_445_1),
        (999.0, 1.962_341_5),
        (1000.0, 1.962_339_1),
    ] {
        assert!((student_multiplier(1.959_963_984_540_054, freedom) / t - 1.0).abs() < 3e-7);
    }
    for z in [0.0, 8.0, 40.0, f64::INFINITY] {
        assert!(
            [1.0, 7.5, 999.0]
                .iter()
                .all(|&freedom| student_multiplier(z, freedom) >= z),
            "{z}"
        );
    }
    assert!(student_multiplier(2.0, 0.0).is_nan() && student_multiplier(f64::NAN, 3.0).is_nan());
    // With the root from scipy.optimize.brentq.
    for (samples, expected) in [
        (500.0, 3.035_122_4),
        (50_000.0, 3.566_358_6),
        (50.0, 3.823_218_3),
    ] {
        assert!((anytime_multiplier(0.95, samples, 500.0).unwrap() - expected).abs() < 1e-7);
    }
    assert!(
        anytime_multiplier(0.95, 0.0, 1.0).is_err() && anytime_multiplier(1.0, 1.0, 1.0).is_err()
    );
}

#[test]
fn few_degrees_of_freedom_in_the_data_widen_every_set() {
    let few = counting(99).with_data_degrees_of_freedom(5.0).unwrap();
    // SciPy's t at 0.95, with 1/ν = 1/98 + 1/5; and with ν = 5, over the normal quantile.
    let (half, factor) = (
        2.037_982_333_083_235 * 825_f64.sqrt(),
        1.225_062_425_200_509,
    );
    assert_ends(
        few.intervals(0.9, IntervalKind::Normal).unwrap()[0],
        40.0 - half,
        40.0 + half,
    );
    let percentile = few.interval_of(|theta| theta[0], 0.9, IntervalKind::Percentile);
    assert_ends(
        percentile.unwrap(),
        40.0 - 35.0 * factor,
        40.0 + 55.0 * factor,
    );
    let sizes = |it: &Bootstrap| {
        [
            it.band_multiplier(0.9).unwrap(),
            it.ball(0.9).unwrap().radius(),
            it.ellipsoid(0.9).unwrap().radius(),
        ]
    };
    assert!(
        crate::largest_difference(&sizes(&few), &sizes(&counting(99)).map(|it| it * factor)) < 1e-7
    );
    assert!(counting(99).with_data_degrees_of_freedom(0.0).is_err());
}
