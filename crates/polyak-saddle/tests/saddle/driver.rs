use polyak_saddle::engine::IntervalKind;
use polyak_saddle::landscape::{Network, Octopus, PhaseRetrieval, Separable};
use polyak_saddle::methods::Exact;
use polyak_saddle::{Diagnoser, Driver, Error, Region, RunError};

use crate::{assert_near, cosine, noisy, pca};

fn driver(step: f64) -> Driver {
    Driver::new(Diagnoser::new(step).unwrap())
}

#[test]
fn own_noise_carries_a_run_through_h_and_g_to_m() {
    let driver = driver(0.01).check_every(50).unwrap();
    let escape = driver.escape(&noisy(cosine(), 0.3), &[0.0, 0.0]).unwrap();
    assert!(escape.is_certified() && escape.injections() == 0);
    assert_near(escape.point()[0].abs(), std::f64::consts::PI, 0.3);
    let [slope, saddle] =
        [Region::LargeGradient, Region::StrictSaddle].map(|it| escape.steps_in(it));
    assert!(slope > 0 && saddle > 0);
    assert_eq!(slope + saddle + escape.steps_undecided(), escape.steps());
}

#[test]
fn section_iv_is_freed_by_injection_into_either_basin() {
    let sides = (0..12).map(|seed| {
        let driver = Driver::new(Diagnoser::builder(0.01).seed(seed).build().unwrap());
        let escape = driver.escape(&Network::default(), &Network::START).unwrap();
        assert!(
            escape.is_certified() && escape.injections() == 1,
            "{escape}"
        );
        assert_near(escape.point()[0].abs(), 1.061, 0.25);
        escape.point()[0].signum()
    });
    assert!(sides.sum::<f64>().abs() < 12.0);
}

#[test]
fn exact_descent_passes_a_chain_of_saddles_given_a_threshold() {
    let octopus = Octopus::new(5, 2.0, 1.0, 1.5).unwrap();
    let diagnoser = Diagnoser::builder(0.05)
        .gradient_threshold(1e-6)
        .batch(2)
        .samples(4);
    let escape = Driver::new(diagnoser.build().unwrap())
        .escape(&Exact::new(octopus), &[0.0; 5])
        .unwrap();
    assert!(
        escape.is_certified() && escape.injections() >= 1 && escape.steps() < 2000,
        "{escape}"
    );
    escape
        .point()
        .iter()
        .for_each(|entry| assert_near(entry.abs(), 6.0, 1e-3));
}

#[test]
fn a_run_that_cannot_be_certified_says_why() {
    let driver = driver(0.0002).max_steps(1500);
    let escape = driver
        .escape(&PhaseRetrieval::new(3).unwrap(), &[0.9, 0.05, 0.0])
        .unwrap();
    assert!(!escape.is_certified() && escape.steps() == 1500);
    assert!(
        escape.to_string().contains("`gradient_threshold`"),
        "{escape}"
    );
    let unbounded = noisy(Separable::quadratic(2, 0.5).unwrap(), 1.0);
    let failure = driver.infer(&unbounded, &[0.0; 2], 100, 10).unwrap_err();
    assert!(
        matches!(
            failure,
            RunError::Saddle(Error::NoBasin { steps: 1500, .. })
        ),
        "{failure}"
    );
}

#[test]
fn intervals_from_section_iv_surround_the_minimiser() {
    let inference = driver(0.01)
        .infer(&Network::default(), &Network::START, 30_000, 50)
        .unwrap();
    let truth = 1.061_454_330_4 * inference.estimate()[0].signum();
    for interval in inference.intervals(0.9999, IntervalKind::Normal).unwrap() {
        assert!(
            interval.is_some_and(|it| it.contains(truth) && it.width() < 0.06),
            "{interval:?}"
        );
    }
    assert_eq!(
        (inference.strays(), inference.flat_directions().len()),
        (0, 0)
    );
}

#[test]
fn a_flat_direction_withholds_coordinates_but_not_invariants() {
    let problem = pca(&[4.0, 3.0, 1.0]).rank(2).unwrap();
    let diagnoser = Diagnoser::builder(0.003).tau(0.4).build().unwrap();
    let start = [1.0, 1.0, 0.1, -1.0, 1.0, 0.1];
    let inference = Driver::new(diagnoser)
        .infer(&problem, &start, 20_000, 40)
        .unwrap();
    assert_eq!(
        (inference.flat_directions().len(), inference.strays()),
        (1, 0)
    );
    // The third row of U is zero at every minimiser, so rotation leaves it alone.
    let intervals = inference.intervals(0.95, IntervalKind::Normal).unwrap();
    assert_eq!(
        intervals.iter().map(Option::is_some).collect::<Vec<_>>(),
        [false, false, true].repeat(2)
    );
    let refused = inference.interval_of(|u| u[0], 0.95, IntervalKind::Normal);
    assert_eq!(refused, Err(Error::FlatDirection));
    let gram = inference.interval_of(|u| u[0] * u[0] + u[3] * u[3], 0.9999, IntervalKind::Normal);
    assert!(
        gram.as_ref()
            .is_ok_and(|it| it.contains(4.0) && it.width() < 0.6),
        "{gram:?}"
    );
}

#[test]
fn strays_are_counted_in_a_shallow_basin() {
    let oracle = noisy(Separable::double_well(1, 1.0).unwrap(), 3.0);
    let (mut crossed, mut strays) = (0, 0);
    for seed in 0..20 {
        let diagnoser = Diagnoser::builder(0.03).gradient_threshold(1.0).seed(seed);
        let inference = Driver::new(diagnoser.build().unwrap())
            .infer(&oracle, &[1.0], 3000, 200)
            .unwrap();
        let (side, replicas) = (
            inference.estimate()[0].signum(),
            inference.bootstrap().replicas(),
        );
        crossed += replicas.iter().filter(|w| w.signum() != side).count();
        strays += inference.strays();
        assert_eq!(
            inference.to_string().contains("strayed"),
            inference.strays() > 0
        );
    }
    // A replica that crosses late is a stray, although its average has not changed sign.
    assert!(
        crossed > 0 && (crossed..=2 * crossed).contains(&strays),
        "{crossed} crossed, {strays} strays"
    );
}

#[test]
fn a_short_run_is_reported() {
    let inference = driver(0.01)
        .infer(&noisy(cosine(), 0.3), &[3.0, 0.0], 100, 10)
        .unwrap();
    assert_near(inference.recommended_steps() as f64, 10_000.0, 50.0);
    assert!(inference.to_string().contains("too short"));
}
