//! Step sizes and averaging weights against closed forms.

use polyak_schedule::{Averaging, Constant, Polynomial, Schedule, Tabulated, from_fn};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use quickcheck::{Gen, QuickCheck};

#[test]
fn polynomial_steps_follow_the_formula() {
    let steps = Polynomial::new(3.0, 15.0, 0.75).unwrap();
    assert_eq!(steps.step(1), 3.0 / 8.0);
    assert_eq!(steps.step(66), 3.0 / 27.0);
}

#[test]
fn harmonic_steps_sum_to_eulers_expansion() {
    let n = 1e6_f64;
    let expected = n.ln() + 0.577_215_664_901_532_9 + 0.5 / n - 1.0 / (12.0 * n * n);
    let sum = Polynomial::new(1.0, 0.0, 1.0)
        .unwrap()
        .partial_sum(1, 1_000_000);
    assert!((sum - expected).abs() < 1e-14, "{sum} against {expected}");
}

#[test]
fn sums_include_both_ends_and_empty_ranges_give_zero() {
    let (constant, own) = (Constant::new(0.25).unwrap(), from_fn(|k| k as f64));
    assert_eq!(constant.partial_sum(3, 10), 2.0);
    assert_eq!(own.partial_sum(3, 10), 52.0);
    assert_eq!(constant.partial_sum(4, 3), 0.0);
    assert_eq!(own.partial_sum(4, 3), 0.0);
}

#[test]
fn a_table_gives_the_same_steps_inside_and_beyond_it() {
    let table = Tabulated::new(from_fn(|k| k as f64), 5);
    assert!((0..10).all(|k| table.step(k) == k as f64));
}

#[test]
fn burn_in_leaves_out_the_early_iterates() {
    let steps = Constant::new(0.1).unwrap();
    let weights: Vec<f64> = (0..4)
        .map(|k| Averaging::burn_in(2).weight(k, &steps))
        .collect();
    assert_eq!(weights, [0.0, 0.0, 1.0, 1.0]);
}

#[test]
fn an_error_names_the_parameter_its_value_and_its_range() {
    let error = Polynomial::new(1.0, 1.0, 1.5).unwrap_err();
    assert_eq!(error.to_string(), "gamma is 1.5, but must be from 0 to 1");
}

#[test]
fn accepted_parameters_never_give_a_nan_step() {
    fn property(c0: f64, k0: f64, gamma: u8, k: u32) -> bool {
        let usable = c0 > 0.0 && k0 >= 0.0 && c0.is_finite() && k0.is_finite() && gamma <= 200;
        match Polynomial::new(c0, k0, f64::from(gamma) / 200.0) {
            Ok(steps) => usable && (0.0..=c0).contains(&steps.step(u64::from(k) + 1)),
            Err(_) => !usable,
        }
    }
    let mut check = QuickCheck::new()
        .rng(Gen::from_size_and_seed(100, 1))
        .tests(2000);
    check.quickcheck(property as fn(f64, f64, u8, u32) -> bool);
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    /// On f = θ²/2 the efficient average is the running mean, whatever the steps.
    #[test]
    fn the_efficient_average_is_the_sample_mean(
        c0 in 0.05..1.0, gamma in 0.0..1.0, pilot in 0..50_u64, start in -1.0..1.0_f64,
        samples in prop::collection::vec(-1.0..1.0_f64, 1..200),
    ) {
        let steps = Polynomial::new(c0, pilot as f64, gamma).unwrap();
        let averaging = Averaging::efficient(pilot);
        let (mut theta, mut sum) = (start, 0.0);
        for (k, sample) in (0..).zip(&samples) {
            sum += averaging.weight(k, &steps) * theta;
            theta -= steps.step(k + 1) * (theta - sample);
        }
        sum += averaging.last_weight(samples.len() as u64, &steps) * theta;
        let expected = pilot as f64 * start + samples.iter().sum::<f64>();
        prop_assert!((sum - expected).abs() < 1e-9);
    }
}

#[test]
fn parameters_come_back_as_they_were_given() {
    let steps = Polynomial::try_from([3.0, 15.0, 0.6]).unwrap();
    assert_eq!([steps.c0(), steps.k0(), steps.gamma()], [3.0, 15.0, 0.6]);
    assert_eq!(<[f64; 3]>::from(steps), [3.0, 15.0, 0.6]);
    let constant = Constant::try_from(0.25).unwrap();
    assert_eq!([f64::from(constant), constant.step(7)], [0.25; 2]);
    assert!(Constant::new(0.0).is_err() && Polynomial::new(0.0, 1.0, 0.6).is_err());

    let read = |rule: Averaging| (rule.left_out(), rule.samples_before());
    assert_eq!(read(Averaging::default()), (0, None));
    assert_eq!(read(Averaging::burn_in(5)), (5, None));
    assert_eq!(read(Averaging::efficient(7)), (0, Some(7)));
}

#[test]
fn before_any_step_the_start_weighs_as_much_as_its_samples() {
    let steps = Constant::new(0.1).unwrap();
    let rules = [
        Averaging::equal(),
        Averaging::efficient(0),
        Averaging::efficient(7),
    ];
    assert_eq!(rules.map(|it| it.last_weight(0, &steps)), [1.0, 1.0, 7.0]);
}
