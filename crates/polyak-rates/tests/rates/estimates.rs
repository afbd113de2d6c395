//! Estimates and curves against values worked by hand.

use polyak_rates::{Band, Curve, Estimate, Guard, Verdict};

use crate::{GRID, assert_close};

#[test]
fn the_jackknife_of_a_mean_is_its_usual_error() {
    let samples = [1.0, 2.0, 6.0, 7.0];
    let mean = |subset: &[&f64]| subset.iter().copied().sum::<f64>() / subset.len() as f64;
    let curve = Curve::jackknife(&[1.0, 2.0], &samples, |subset| vec![1.0, mean(subset)]).unwrap();
    for estimate in [
        Estimate::mean(&samples),
        Estimate::jackknife(&samples, mean),
        curve.last(),
    ] {
        assert_close(estimate.value(), 4.0, 1e-15);
        assert_close(estimate.std_error(), (26.0_f64 / 12.0).sqrt(), 1e-14);
        assert_eq!(estimate.degrees_of_freedom(), 3.0);
    }
}

#[test]
fn errors_propagate_to_first_order() {
    let (nine, four) = (Estimate::new(9.0, 0.3), Estimate::new(4.0, 0.4));
    assert_eq!(nine.minus(four).to_string(), "5 ± 0.5");
    assert_eq!(nine.powf(0.5).to_string(), "3 ± 0.05");
    assert_eq!(nine.scaled(-2.0).shifted(1.0).to_string(), "-17 ± 0.6");
    assert_eq!(Estimate::rms(&[1.0, 7.0]).to_string(), "5 ± 2.4");
    assert_eq!(Estimate::exact(0.0).powf(0.5), Estimate::exact(0.0));
}

#[test]
fn an_exact_power_law_has_its_slope_on_a_rising_or_falling_grid() {
    for grid in [GRID, GRID.map(f64::recip)] {
        let slope = Curve::exact(&grid, &grid.map(|x| 3.0 * x.powf(-0.25)))
            .unwrap()
            .slope();
        assert_close(slope.value(), -0.25, 1e-14);
        assert_eq!(slope.std_error(), 0.0);
    }
}

#[test]
fn a_curve_over_its_prediction_is_level() {
    let points = GRID.map(|x| Estimate::new(2.0 * x, 0.2 * x));
    let level = Curve::independent(&GRID, &points)
        .unwrap()
        .over(&GRID)
        .level();
    assert_eq!(level.to_string(), "2 ± 0.1");
}

#[test]
fn a_bad_grid_is_refused_with_the_value_met() {
    let message = |grid: &[f64], count| {
        Curve::exact(grid, &vec![1.0; count])
            .unwrap_err()
            .to_string()
    };
    assert_eq!(
        message(&[1.0], 1),
        "the grid's length is 1, but must be at least 2"
    );
    assert_eq!(
        message(&[0.0, 1.0], 2),
        "a grid point is 0, but must be positive and finite"
    );
    assert!(message(&[1.0, 3.0, 2.0], 3).starts_with("a grid point is 2,"));
    assert_eq!(
        message(&GRID, 3),
        "the grid has 4 points, but 3 values were given for it"
    );
    assert!(Curve::from_runs(&GRID, &[GRID]).is_err());
}

#[test]
fn a_jackknifed_curve_is_the_statistic_of_all_the_batches() {
    let squared_mean = |subset: &[&f64]| {
        vec![
            1.0,
            (subset.iter().copied().sum::<f64>() / subset.len() as f64).powi(2),
        ]
    };
    let curve = Curve::jackknife(&[1.0, 2.0], &[1.0, 2.0, 6.0], squared_mean).unwrap();
    assert_eq!(curve.last().value(), 9.0);
}

#[test]
fn a_proportion_has_the_error_of_two_more_of_each_outcome() {
    // 6 of 20, and 18 of 20.
    for (hits, value, error) in [(4, 0.25, 0.21_f64.sqrt() / 4.0), (16, 1.0, 0.075)] {
        let share = Estimate::proportion(hits, 16);
        assert_eq!(share.value(), value);
        assert_close(share.std_error(), error, 1e-15);
    }
    for (hits, trials) in [(0, 0), (3, 2)] {
        assert!(Estimate::proportion(hits, trials).value().is_nan());
    }
}

#[test]
fn a_quantile_has_the_error_of_its_rank() {
    // Rank 90 of 100 has the deviation 3, and the samples are 2 apart.
    let samples: Vec<f64> = (1..=100).rev().map(|rank| f64::from(2 * rank)).collect();
    let decile = Estimate::quantile(&samples, 0.9);
    assert_eq!(decile.to_string(), "180 ± 6");
    assert_close(decile.degrees_of_freedom(), 6.0, 1e-14);
    for (samples, p) in [
        (&samples[..], 0.0),
        (&samples, 1.0),
        (&[], 0.5),
        (&[1.0, f64::NAN], 0.5),
    ] {
        assert!(Estimate::quantile(samples, p).value().is_nan());
    }
}

#[test]
fn a_ratio_adds_the_relative_errors_in_squares() {
    let ratio = Estimate::new(10.0, 0.3).over(Estimate::new(4.0, 0.16));
    assert_eq!(ratio.to_string(), "2.5 ± 0.12");
    assert_close(ratio.std_error(), 0.125, 1e-15);
}

#[test]
fn doubts_and_noise_floors_follow_a_curve() {
    let verdict = |estimate| {
        let guard = Guard::new(Band::between(-1e9, 1e9).resolution(1e9));
        guard.judge(estimate).unwrap().verdict()
    };
    // The lowest point is 4, and one under twice the floor is doubtful.
    let curve = Curve::exact(&GRID, &GRID.map(|x| 256.0 / x)).unwrap();
    for (floor, expected) in [(1.9, Verdict::Pass), (2.1, Verdict::Inconclusive)] {
        let curve = || curve.clone().noise_floor(floor);
        for changed in [
            curve(),
            curve().tail(2),
            curve().over(&[8.0; 4]),
            curve().over(&[0.1; 4]),
        ] {
            assert_eq!(verdict(changed.slope()), expected);
        }
    }
    for (floor, expected) in [(0.9, Verdict::Pass), (1.1, Verdict::Inconclusive)] {
        assert_eq!(
            verdict(curve.clone().noise_floor(floor).powf(0.5).slope()),
            expected
        );
    }
    let samples: Vec<f64> = (1001..=1100).map(f64::from).collect();
    for (p, expected) in [
        (0.5, Verdict::Pass),
        (0.01, Verdict::Inconclusive),
        (0.99, Verdict::Inconclusive),
    ] {
        let point = Estimate::quantile(&samples, p);
        let curve = Curve::independent(&[1.0, 2.0], &[1000.0.into(), point]).unwrap();
        for estimate in [
            point,
            Estimate::exact(1.0).minus(point),
            curve.slope(),
            curve.level(),
        ] {
            assert_eq!(verdict(estimate), expected, "{p}");
        }
    }
}
