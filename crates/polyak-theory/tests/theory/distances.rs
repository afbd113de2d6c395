use polyak_theory::faer::{Mat, mat};
use polyak_theory::{Gaussian, Sets, convex_lower_bound, kuiper, kuiper_to_gaussian};
use polyak_theory::{lemma18_bound, normal_cdf};
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_pcg::Pcg64Dxsm;

use crate::{assert_near, assert_refused};

fn diagonal(variances: &[f64]) -> Gaussian {
    let dim = variances.len();
    Gaussian::centred(Mat::from_fn(dim, dim, |a, b| f64::from(a == b) * variances[a]).as_ref())
        .unwrap()
}

fn normals(rng: &mut Pcg64Dxsm, count: usize) -> Vec<f64> {
    (0..count).map(|_| rng.sample(StandardNormal)).collect()
}

#[test]
fn ordered_covariances_have_an_exact_distance() {
    let cases = [
        (vec![2.0; 2], 0.25),
        (vec![1.3; 5], 0.15895674461297915),
        (vec![1.1; 200], 0.36601391240920006),
        (vec![1e4; 3], 0.9999570620399382),
        (vec![1.5, 1.0, 9.0], 0.4943573471731241),
    ];
    for (variances, expected) in cases {
        let (wide, standard) = (diagonal(&variances), diagonal(&vec![1.0; variances.len()]));
        for bracket in [
            wide.convex_distance(&standard),
            standard.convex_distance(&wide),
        ] {
            assert_near(bracket.unwrap().exact().unwrap(), expected, 2e-9);
        }
    }
}

#[test]
fn a_shift_has_an_exact_distance_whatever_the_units() {
    // The Mahalanobis distance is 1, and 2Φ(½) − 1 = 0.38292….
    let covariance = mat![[1e-20, 0.6], [0.6, 1e20]];
    let moved = Gaussian::new(&[0.8e-10, 0.0], covariance.as_ref()).unwrap();
    let bracket = moved.convex_distance(&Gaussian::centred(covariance.as_ref()).unwrap());
    assert_near(bracket.unwrap().exact().unwrap(), 0.3829249225480262, 1e-12);
}

#[test]
fn other_brackets_hold_the_total_variation_distance() {
    let tilted = Gaussian::new(&[0.4, -0.3], mat![[1.5, 0.4], [0.4, 0.8]].as_ref()).unwrap();
    for (law, variation) in [(diagonal(&[2.0, 0.5]), 0.21635), (tilted, 0.24714)] {
        let bracket = law.convex_distance(&diagonal(&[1.0, 1.0])).unwrap();
        assert!(
            0.7 * variation < bracket.lower() && bracket.lower() < variation,
            "{bracket}"
        );
        assert!(
            variation < bracket.upper() && bracket.upper() < 1.6 * variation,
            "{bracket}"
        );
        assert_eq!(bracket.exact(), None);
    }
}

#[test]
fn kuipers_statistic_is_the_greatest_gap_on_an_interval() {
    let value = |x: &[f64], y: &[f64]| kuiper(x, y).unwrap().value();
    assert_eq!(value(&[2.0, 3.0], &[1.0, 4.0]), 1.0);
    assert_eq!(value(&[1.0, 1.0, 2.0, 2.0], &[2.0, 1.0]), 0.0);
    assert_eq!(value(&[0.0, 1.0, 1.0, 5.0], &[1.0, -0.0]), 0.25);
    let standard = Gaussian::scalar(0.0, 1.0).unwrap();
    assert_eq!(kuiper_to_gaussian(&[0.0], &standard).unwrap().value(), 1.0);
}

#[test]
fn equal_laws_measure_their_noise_floor_on_average() {
    const RUNS: usize = 400;
    let (mut rng, law) = (
        Pcg64Dxsm::seed_from_u64(1),
        Gaussian::scalar(0.0, 1.0).unwrap(),
    );
    let mut ratios = [0.0; 3];
    for _ in 0..RUNS {
        let (x, y) = (normals(&mut rng, 2000), normals(&mut rng, 3000));
        let found = [
            kuiper(&x, &y),
            kuiper_to_gaussian(&x, &law),
            convex_lower_bound(&x, &y, 2, Sets::Slabs),
        ];
        for (ratio, found) in ratios.iter_mut().zip(found.map(Result::unwrap)) {
            *ratio += found.value() / found.noise_floor() / RUNS as f64;
        }
    }
    // Four standard errors, and 3% for the finite samples.
    for (ratio, relative_sd) in ratios.into_iter().zip([0.22, 0.22, 0.76]) {
        assert_near(ratio, 1.0, 4.0 * relative_sd / (RUNS as f64).sqrt() + 0.03);
    }
}

#[test]
fn each_family_finds_the_gap_that_its_best_set_has() {
    let mut rng = Pcg64Dxsm::seed_from_u64(2);
    let (x, y) = (normals(&mut rng, 160_000), normals(&mut rng, 160_000));
    let wider: Vec<f64> = y.iter().map(|y| y * 2_f64.sqrt()).collect();
    let moved: Vec<f64> = y.iter().map(|y| y + 0.5_f64.sqrt()).collect();
    let cases = [
        (&wider, Sets::Balls, 0.25),
        (&wider, Sets::Ellipsoids, 0.25),
        (&wider, Sets::Boxes, 0.2425),
        (&wider, Sets::Slabs, 0.1661),
        (&moved, Sets::Slabs, 0.3829),
    ];
    // 40 000 points a side give a standard error of at most 0.0036.
    for (other, sets, expected) in cases {
        assert_near(
            convex_lower_bound(&x, other, 2, sets).unwrap().value(),
            expected,
            0.015,
        );
    }
}

#[test]
fn bad_samples_and_laws_are_named() {
    assert_refused(
        kuiper(&[], &[1.0]),
        "a sample's size is 0, but must be at least 1",
    );
    assert_refused(
        kuiper(&[1.0], &[f64::NAN]),
        "a value of the sample is NaN, but must be finite",
    );
    let ragged = convex_lower_bound(&[0.0; 13], &[0.0; 12], 2, Sets::Balls);
    assert_refused(
        ragged,
        "a sample's length is 13, but must be a multiple of d",
    );
    let points = [0.0, 0.0, 1.0, 0.0, 0.0, 1.0].repeat(2);
    assert!(convex_lower_bound(&points, &points, 2, Sets::Balls).is_ok());
    assert_refused(
        convex_lower_bound(&points[..10], &points, 2, Sets::Balls),
        "a sample's size is 5, but must be at least 2(d + 1)",
    );
    let mixed = diagonal(&[1.0]).convex_distance(&diagonal(&[1.0, 1.0]));
    assert_refused(
        mixed,
        "the second Gaussian has size 2, but must have size 1",
    );
    let singular = Gaussian::centred(mat![[1.0, 0.0], [0.0, 0.0]].as_ref());
    assert_refused(
        singular,
        "the covariance has the eigenvalue 0e0, but must be positive definite",
    );
}

/// The least and the greatest difference of the two distribution functions, on a fine grid.
fn gaps_on_a_grid(mean: f64, sd: f64) -> (f64, f64) {
    let grid = (-40_000..=40_000).map(|i| f64::from(i) / 4000.0);
    let gaps = grid.map(|x| normal_cdf(x) - normal_cdf((x - mean) / sd));
    gaps.fold((0.0, 0.0), |(low, high), gap| (gap.min(low), gap.max(high)))
}

#[test]
fn distances_on_the_line_are_those_of_a_search_over_intervals() {
    let standard = Gaussian::scalar(0.0, 1.0).unwrap();
    for (mean, sd) in [
        (0.7, 1.6),
        (-1.3, 0.4),
        (0.0, 0.8),
        (2.0, 1.0),
        (0.0, 1.0),
        (150.0, 0.9),
    ] {
        let (law, (low, high)) = (
            Gaussian::scalar(mean, sd).unwrap(),
            gaps_on_a_grid(mean, sd),
        );
        let convex = law.convex_distance(&standard).unwrap();
        assert_near(convex.exact().unwrap(), high - low, 1e-7);
        assert_near(
            law.kolmogorov_distance(&standard).unwrap(),
            high.max(-low),
            1e-7,
        );
        assert_eq!(format!("{convex:.3}"), format!("{:.3}", high - low));
    }
}

#[test]
fn lemma_18_is_half_as_much_again_as_the_relative_error() {
    // The ratios less 1 are 3 and −0.4 along the axes.
    let (first, second) = (mat![[8.0, 0.0], [0.0, 3.0]], mat![[2.0, 0.0], [0.0, 5.0]]);
    let bound = lemma18_bound(first.as_ref(), second.as_ref()).unwrap();
    assert_near(bound, 1.5 * 3_f64.hypot(0.4), 1e-12);
}

#[test]
fn a_bracket_is_no_wider_than_its_slabs_and_the_triangle_inequality_make_it() {
    let on_line = |mean, variance: f64| {
        let (low, high) = gaps_on_a_grid(mean, variance.sqrt());
        high - low
    };
    // Along the shift (0.6, 0.8), the variance is 0.36·1.2 + 0.64·0.9.
    let law = Gaussian::new(&[0.6, 0.8], mat![[1.2, 0.0], [0.0, 0.9]].as_ref()).unwrap();
    let bracket = law.convex_distance(&diagonal(&[1.0, 1.0])).unwrap();
    let (lower, upper) = (
        on_line(1.0, 1.008),
        on_line(1.0, 1.0) + on_line(0.0, 1.2) + on_line(0.0, 0.9),
    );
    assert_near(bracket.lower(), lower, 1e-7);
    assert_near(bracket.upper(), upper, 1e-7);
    assert_eq!(format!("{bracket:.3}"), format!("{lower:.3} to {upper:.3}"));
}

#[test]
fn distances_from_samples_do_not_depend_on_the_origin_or_the_units() {
    let mut rng = Pcg64Dxsm::seed_from_u64(3);
    let (x, y) = (normals(&mut rng, 1200), normals(&mut rng, 800));
    let y: Vec<f64> = y.iter().map(|y| 0.3 + 1.5 * y).collect();
    let moved = |sample: &[f64], scales: [f64; 2]| -> Vec<f64> {
        let point = |p: &[f64]| [5.0 + scales[0] * p[0], -3.0 + scales[1] * p[1]];
        sample.chunks(2).flat_map(point).collect()
    };
    for sets in [Sets::Slabs, Sets::Balls, Sets::Ellipsoids, Sets::Boxes] {
        let scales = if sets == Sets::Balls {
            [7.0, 7.0]
        } else {
            [7.0, 0.1]
        };
        let after = convex_lower_bound(&moved(&x, scales), &moved(&y, scales), 2, sets);
        assert_eq!(after, convex_lower_bound(&x, &y, 2, sets), "{sets:?}");
    }
    let to_gaussian = |mean, sd| {
        let sample: Vec<f64> = y.iter().map(|y| mean + sd * y).collect();
        kuiper_to_gaussian(&sample, &Gaussian::scalar(mean, sd).unwrap())
            .unwrap()
            .value()
    };
    assert_near(to_gaussian(5.0, 7.0), to_gaussian(0.0, 1.0), 1e-12);
}

#[test]
fn asymmetry_is_judged_against_the_diagonal() {
    for (diagonal, is_rounding) in [(1e6, true), (1.0, false)] {
        let matrix = mat![[diagonal, 1e-7], [0.0, diagonal]];
        assert_eq!(Gaussian::centred(matrix.as_ref()).is_ok(), is_rounding);
    }
}
