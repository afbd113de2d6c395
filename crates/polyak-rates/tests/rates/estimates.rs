//! Estimates and curves against values worked by hand.

use polyak_rates::{Curve, Estimate};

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
