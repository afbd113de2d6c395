//! Estimates, errors, and what is dropped.

use super::data::{Data, FAMILIES, factors};
use super::exact::Exact;
use crate::{Absorbed, Family, fit};

/// Fits rows in chunks of 120, which cut no level of the usual panels.
fn checked(data: &Data, family: Family) -> Absorbed {
    let rows = data.cut(120);
    let absorbed = fit(&rows, family).unwrap();
    Exact::new(data, family).assert_matches(&absorbed, &rows);
    absorbed
}

fn usual(family: Family) -> Data {
    Data::draw(family, factors(600, 12, &[9]), true)
}

#[test]
fn one_two_and_three_factors_match_all_the_dummies() {
    for family in FAMILIES {
        for others in [&[][..], &[9], &[9, 4]] {
            for weighted in [false, true] {
                checked(
                    &Data::draw(family, factors(600, 12, others), weighted),
                    family,
                );
            }
        }
    }
}

#[test]
fn rows_and_factors_may_come_in_any_order() {
    for family in FAMILIES {
        let mut data = Data::draw(family, factors(600, 12, &[9, 4]), true);
        data.factors.swap(0, 1);
        let exact = Exact::new(&data, family);
        for size in [1, 50, 600] {
            let rows = data.cut(size);
            exact.assert_matches(&fit(&rows, family).unwrap(), &rows);
        }
        let shuffled = data.shuffled();
        checked(&shuffled, family);
        exact.assert_coefficients(&fit(&shuffled.slices(), family).unwrap());
    }
}

#[test]
fn effects_alone_are_a_model() {
    for family in FAMILIES {
        let data = Data {
            x: Vec::new(),
            ..usual(family)
        };
        let covariance = checked(&data, family)
            .covariance(&data.slices(), Some(0))
            .unwrap();
        assert_eq!(covariance.nrows(), 0);
    }
}

#[test]
fn singletons_are_dropped_along_a_whole_chain_in_one_more_pass() {
    let mut levels = factors(240, 12, &[5]);
    let plain = checked(
        &Data::draw(Family::Linear, levels.clone(), true),
        Family::Linear,
    );
    // Each new worker is at two firms, and only the last firm has a single row.
    for row in 0..60 {
        levels[0].push(20 + row / 2);
        levels[1].push(4 + row.div_ceil(2));
    }
    let chained = checked(&Data::draw(Family::Linear, levels, true), Family::Linear);
    assert_eq!(
        (
            chained.rows(),
            chained.singletons(),
            chained.without_variation()
        ),
        (240, 60, 0)
    );
    assert_eq!((chained.levels_used(0), chained.levels_used(1)), (20, 5));
    assert!(
        chained.effects(0)[20..]
            .iter()
            .all(|effect| effect.is_nan())
    );
    assert_eq!(chained.passes(), plain.passes() + 1);
}

#[test]
fn levels_without_variation_go_and_may_leave_singletons() {
    for (family, constant) in [
        (Family::Poisson, 0.0),
        (Family::Logistic, 0.0),
        (Family::Logistic, 1.0),
    ] {
        let mut data = usual(family);
        data.y[..12].fill(constant);
        // A firm with one row of that worker, and one of the next.
        (data.factors[1][0], data.factors[1][12], data.y[12]) = (9, 9, 1.0 - constant);
        let absorbed = checked(&data, family);
        assert_eq!(absorbed.singletons(), 1);
        assert_eq!(absorbed.rows() + absorbed.without_variation(), 599);
        assert!(absorbed.effects(0)[0].is_nan() && absorbed.effects(1)[9].is_nan());
    }
}

#[test]
fn rows_of_weight_zero_are_absent_and_only_ratios_of_weights_matter() {
    for family in FAMILIES {
        let mut data = usual(family);
        data.weights[..23].fill(0.0);
        assert_eq!(checked(&data, family).singletons(), 1);
        let exact = Exact::new(&data, family);
        for scale in [1e-30, 1e30] {
            let data = Data {
                weights: data.weights.iter().map(|w| w * scale).collect(),
                ..data.clone()
            };
            exact.assert_coefficients(&fit(&data.slices(), family).unwrap());
        }
    }
}

#[test]
fn columns_that_effects_or_earlier_columns_explain_are_collinear() {
    for family in FAMILIES {
        let mut data = usual(family);
        let level = |factor: usize, row: usize| f64::from(data.factors[factor][row]).sin();
        let column = |value: &dyn Fn(usize) -> f64| Vec::from_iter((0..600).map(value));
        data.x = vec![
            column(&|_| 0.1),
            column(&|row| level(0, row)),
            data.x[0].clone(),
            column(&|row| 1e3 * level(0, row) + level(1, row)),
            column(&|row| 3.0 * data.x[0][row] + level(1, row)),
            data.x[1].clone(),
        ];
        assert_eq!(
            checked(&data, family).collinear(),
            [true, true, false, true, true, false]
        );
        checked(&data.shuffled(), family);
    }
}

#[test]
fn each_connected_set_has_its_own_baseline() {
    for family in FAMILIES {
        let mut levels = factors(600, 12, &[4]);
        levels[1][300..].iter_mut().for_each(|firm| *firm += 4);
        // The last worker never leaves a firm that has no one else.
        levels[1][588..].fill(8);
        let absorbed = checked(&Data::draw(family, levels, true), family);
        assert_eq!(absorbed.components(1).unwrap(), [0, 0, 0, 0, 1, 1, 1, 1, 2]);
        assert_eq!([0, 4, 8].map(|firm| absorbed.effects(1)[firm]), [0.0; 3]);
        assert!(checked(&usual(family), family).components(1).is_none());
    }
}

#[test]
fn a_factor_nested_in_another_or_given_twice_changes_nothing() {
    for family in FAMILIES {
        let mut data = usual(family);
        data.factors
            .push(data.factors[0].iter().map(|worker| worker / 5).collect());
        data.factors.push(data.factors[1].clone());
        checked(&data, family);
    }
}

#[test]
fn columns_far_from_zero_or_in_odd_units_keep_their_digits() {
    for family in FAMILIES {
        let mut data = usual(family);
        let exact = Exact::new(&data, family);
        for (x, &worker) in data.x[0].iter_mut().zip(&data.factors[0]) {
            *x += 1e9 + 1e4 * f64::from(worker);
        }
        data.x[1].iter_mut().for_each(|x| *x *= 1e-40);
        match family {
            Family::Linear => data.y.iter_mut().for_each(|y| *y += 1e9),
            Family::Poisson => data.y.iter_mut().for_each(|y| *y *= 1e12),
            Family::Logistic => data.offsets.iter_mut().for_each(|offset| *offset += 800.0),
        }
        let absorbed = fit(&data.slices(), family).unwrap();
        assert!(absorbed.converged());
        for (j, unit) in [1.0, 1e-40].into_iter().enumerate() {
            let distance = absorbed.coefficients()[j] * unit - exact.coefficients[j].unwrap();
            assert!(
                distance.abs() < 1e-3 * exact.error(j),
                "{family:?}, column {j}: {distance}"
            );
        }
    }
}

#[test]
fn a_perfect_fit_converges() {
    for family in FAMILIES {
        let mut data = usual(family);
        for row in 0..600 {
            let z = data.x[0][row] + 0.1 * f64::from(data.factors[1][row]) + data.offsets[row];
            data.y[row] = match family {
                Family::Linear => z,
                Family::Poisson => z.exp(),
                Family::Logistic => 1.0 / (1.0 + (-z).exp()),
            };
        }
        let absorbed = fit(&data.slices(), family).unwrap();
        assert!(
            absorbed.converged() && !absorbed.separated().contains(&true),
            "{family:?}: {}",
            absorbed.gap()
        );
        assert!(
            (absorbed.coefficients()[0] - 1.0).abs() < 1e-6
                && absorbed.coefficients()[1].abs() < 1e-6
        );
    }
    let constant = Data {
        y: vec![3.0; 600],
        offsets: vec![0.0; 600],
        ..usual(Family::Linear)
    };
    for family in [Family::Linear, Family::Poisson] {
        let absorbed = fit(&constant.slices(), family).unwrap();
        assert!(absorbed.converged() && absorbed.coefficients().iter().all(|b| b.abs() < 1e-9));
    }
}

#[test]
fn a_separating_column_is_named_and_spoils_no_other() {
    for family in [Family::Poisson, Family::Logistic] {
        let mut data = usual(family);
        let separated = Vec::from_iter((0..600).map(|row| row % 7 == 0 && data.y[row] == 0.0));
        let rest = Vec::from_iter((0..600).filter(|&row| !separated[row]));
        let exact = Exact::new(&data.select(&rest), family);
        data.x.push(separated.into_iter().map(f64::from).collect());
        let absorbed = fit(&data.slices(), family).unwrap();
        assert_eq!(absorbed.separated(), [false, false, true]);
        exact.assert_coefficients(&absorbed);
    }
}

#[test]
fn separation_by_a_combination_of_effects_spoils_no_coefficient() {
    for family in [Family::Poisson, Family::Logistic] {
        let mut levels = factors(600, 12, &[4]);
        levels[1][300..].iter_mut().for_each(|firm| *firm += 4);
        let mut data = Data::draw(family, levels, true);
        let exact = Exact::new(&data.select(&Vec::from_iter(2..600)), family);
        // The only rows that join the two sets have the outcome 0.
        data.factors[1][..2].fill(5);
        data.y[..2].fill(0.0);
        let absorbed = fit(&data.slices(), family).unwrap();
        assert_eq!(absorbed.separated(), [false; 2]);
        exact.assert_coefficients(&absorbed);
    }
}

#[test]
fn covariances_are_sandwiches_with_small_sample_factors() {
    for family in FAMILIES {
        let data = usual(family);
        let (exact, absorbed) = (Exact::new(&data, family), checked(&data, family));
        let (n, workers) = (exact.kept.len() as f64, absorbed.levels_used(0) as f64);
        // Two columns, a constant, and the free levels of what is not nested in the clusters.
        for (cluster, clusters, k) in [
            (None, n, workers + 10.0),
            (Some(0), workers, 11.0),
            (Some(1), 9.0, workers + 2.0),
        ] {
            let mut sums = faer::Mat::<f64>::zeros(600, 2);
            for (i, &row) in exact.kept.iter().enumerate() {
                let mut sum = sums.row_mut(
                    cluster.map_or(row, |factor: usize| data.factors[factor][row] as usize),
                );
                sum += exact.influences.row(i);
            }
            let want = sums.transpose()
                * &sums
                * faer::Scale(clusters / (clusters - 1.0) * (n - 1.0) / (n - k));
            let got = absorbed.covariance(&data.cut(120), cluster).unwrap();
            assert!(
                (&got - &want).norm_max() < 1e-4 * want.norm_max(),
                "{got:?} against {want:?}"
            );
        }
    }
}

#[test]
fn the_correction_removes_the_bias_of_a_short_logistic_panel() {
    let data = Data::draw(Family::Logistic, factors(100_000, 10, &[50]), false);
    let rows = data.slices();
    let absorbed = fit(&rows, Family::Logistic).unwrap();
    let error = absorbed.covariance(&rows, Some(0)).unwrap()[(0, 0)].sqrt();
    let (plain, bias) = (absorbed.coefficients()[0], absorbed.bias().unwrap()[0]);
    assert!(
        (plain + bias - 0.5).abs() < 4.0 * error,
        "{plain} + {bias}, with an error of {error}"
    );
    assert!((plain - 0.5).abs() > 4.0 * error);
}

#[test]
fn corrected_effects_are_the_best_for_the_corrected_coefficients() {
    let data = usual(Family::Logistic);
    let absorbed = checked(&data, Family::Logistic);
    let mut held = Data {
        x: Vec::new(),
        ..data.clone()
    };
    for (j, x) in data.x.iter().enumerate() {
        let corrected = absorbed.coefficients()[j] + absorbed.bias().unwrap()[j];
        held.offsets
            .iter_mut()
            .zip(x)
            .for_each(|(offset, x)| *offset += corrected * x);
    }
    let exact = Exact::new(&held, Family::Logistic);
    for (i, &row) in exact.kept.iter().enumerate() {
        let effect =
            |f: usize| absorbed.corrected_effects(f).unwrap()[data.factors[f][row] as usize];
        assert!((held.offsets[row] + effect(0) + effect(1) - exact.predictors[i]).abs() < 1e-3);
    }
}

#[test]
fn counts_give_the_correction_of_repeated_rows() {
    let mut data = usual(Family::Logistic);
    let repeats = Vec::from_iter((0..600).flat_map(|row| std::iter::repeat_n(row, 1 + row % 3)));
    let repeated = Data {
        weights: Vec::new(),
        ..data.select(&repeats)
    };
    let want = fit(&repeated.cut(100), Family::Logistic)
        .unwrap()
        .bias()
        .unwrap()[0];
    data.weights = (0..600).map(|row| f64::from(1 + row % 3)).collect();
    let mut rows = data.cut(120);
    let as_ratios = fit(&rows, Family::Logistic).unwrap().bias().unwrap()[0];
    rows.counts = true;
    let as_counts = fit(&rows, Family::Logistic).unwrap().bias().unwrap()[0];
    assert!(
        (as_counts / want - 1.0).abs() < 1e-3 && as_ratios / want > 2.0,
        "{as_counts}, {as_ratios}, {want}"
    );
}
