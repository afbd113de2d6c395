//! When a guard passes, fails, or cannot tell.

use polyak_rates::Verdict::{self, Fail, Inconclusive, Pass};
use polyak_rates::{Band, Curve, Estimate, Guard};
use quickcheck::{Gen, QuickCheck};

use crate::GRID;

fn verdict(guard: &Guard, value: f64, std_error: f64) -> Verdict {
    guard
        .judge(Estimate::new(value, std_error))
        .unwrap()
        .verdict()
}

#[test]
fn a_one_sided_band_is_open_on_its_other_side() {
    let guard = |band: Band| Guard::new(band.resolution(0.1));
    assert_eq!(verdict(&guard(Band::at_most(-0.5)), -2.0, 0.01), Pass);
    assert_eq!(verdict(&guard(Band::at_most(-0.5)), -0.45, 0.01), Fail);
    assert_eq!(verdict(&guard(Band::at_least(-0.5)), -2.0, 0.01), Fail);
    assert_eq!(verdict(&guard(Band::equal(-0.5)), -2.0, 0.01), Fail);
    assert_eq!(
        verdict(&guard(Band::equal(-0.5).tolerance(0.02)), -0.45, 0.01),
        Pass
    );
}

#[test]
fn a_band_too_wide_to_fail_never_passes() {
    let band = Band::equal(-0.5);
    assert_eq!(verdict(&Guard::new(band), -0.5, 0.01), Inconclusive);
    assert_eq!(
        verdict(&Guard::new(band.resolution(0.1)), -0.5, 0.05),
        Inconclusive
    );
    let controlled = Guard::new(band).control("a quarter", -0.25);
    assert_eq!(verdict(&controlled, -0.5, 0.01), Pass);
    assert_eq!(verdict(&controlled, -0.5, 0.1), Inconclusive);
    assert_eq!(verdict(&controlled, 0.5, 0.1), Fail);
}

#[test]
fn a_control_must_be_measured_well_enough_to_be_rejected() {
    let with = |control| {
        verdict(
            &Guard::new(Band::equal(0.0)).control("wrong", control),
            0.0,
            0.01,
        )
    };
    assert_eq!(with(Estimate::new(1.0, 0.1)), Pass);
    assert_eq!(with(Estimate::new(1.0, 0.5)), Inconclusive);
    assert_eq!(with(Estimate::exact(f64::NAN)), Inconclusive);
    assert_eq!(with(Estimate::exact(f64::INFINITY)), Pass);
}

#[test]
fn fixed_limits_are_not_widened_and_need_room_for_the_error() {
    let guard = Guard::new(Band::between(0.93, 0.97).fixed()).control("halved", 0.69);
    let judge = |hits, trials| {
        guard
            .judge(Estimate::proportion(hits, trials))
            .unwrap()
            .verdict()
    };
    assert_eq!(judge(3800, 4000), Pass);
    assert_eq!(judge(3719, 4000), Fail);
    assert_eq!(judge(95, 100), Inconclusive);
}

#[test]
fn a_slope_near_the_noise_floor_or_zero_is_inconclusive() {
    let guard = Guard::new(Band::at_most(-0.5).resolution(10.0));
    let judge = |curve: Curve| guard.judge(curve.slope()).unwrap().verdict();
    let curve = Curve::exact(&GRID, &GRID.map(f64::recip)).unwrap();
    assert_eq!(judge(curve.clone().noise_floor(0.005)), Pass);
    assert_eq!(judge(curve.clone().noise_floor(0.01)), Inconclusive);
    assert_eq!(
        judge(curve.noise_floor(0.01).over(&[0.01; 4])),
        Inconclusive
    );
    let noisy = GRID.map(|x| Estimate::new(1.0 / x, 0.01));
    assert_eq!(
        judge(Curve::independent(&GRID, &noisy).unwrap()),
        Inconclusive
    );
}

#[test]
fn too_little_data_never_passes() {
    let guard = Guard::new(Band::at_most(10.0).resolution(1e9));
    for estimate in [
        Estimate::mean(&[]),
        Estimate::mean(&[1.0]),
        Estimate::mean(&[1.0, f64::NAN]),
        Estimate::proportion(0, 0),
        Estimate::proportion(2, 1),
        Estimate::quantile(&[1.0, 2.0, 3.0], 0.99),
        Estimate::jackknife(&[1.0], |_| 1.0),
    ] {
        assert!(!guard.judge(estimate).unwrap().passed(), "{estimate:?}");
    }
}

#[test]
fn a_judgement_prints_its_grounds() {
    let guard = Guard::new(Band::equal(-0.5).tolerance(0.01));
    assert_eq!(
        guard.judge(Estimate::new(-0.25, 0.01)).unwrap().to_string(),
        "fail: measured -0.25 ± 0.01, expected -0.5 within 0.01, accepted -0.5489 to -0.4511 \
         (the measurement is outside the band)"
    );
}

#[test]
fn no_input_panics_and_a_pass_lies_within_its_limits() {
    fn property(numbers: (f64, f64, f64), samples: Vec<f64>, counts: (u16, u16)) -> bool {
        let (a, b, c) = numbers;
        let bands = [
            Band::between(a, b),
            Band::at_most(a).tolerance(c),
            Band::equal(0.5).fixed(),
        ];
        let curve = Curve::exact(&samples, &samples).map(|it| it.powf(a).tail(counts.0.into()));
        let estimates = [
            Estimate::new(b, c),
            Estimate::rms(&samples),
            Estimate::quantile(&samples, c.fract()),
            Estimate::proportion(counts.0.into(), counts.1.into()),
            curve.map_or(Estimate::exact(c), |curve| curve.slope()),
        ];
        let judged = |band: Band| estimates.map(|it| Guard::new(band.resolution(c)).judge(it));
        bands
            .into_iter()
            .flat_map(judged)
            .flatten()
            .all(|judgement| {
                let (lower, upper) = judgement.limits();
                !judgement.passed() || (lower..=upper).contains(&judgement.estimate().value())
            })
    }
    QuickCheck::new()
        .rng(Gen::from_size_and_seed(5, 1))
        .tests(2000)
        .quickcheck(property as fn(_, _, _) -> bool);
}
