use std::f64::consts::{FRAC_1_SQRT_2, PI};

use polyak_saddle::landscape::{Landscape, Network, PhaseRetrieval, Separable, Tensor};
use polyak_saddle::methods::{Perturbation, Perturbed};
use polyak_saddle::oracle::from_fn;
use polyak_saddle::rand::RngExt;
use polyak_saddle::{Diagnoser, Doubt, Region, Verdict};

use crate::{assert_near, cosine, noisy, pca};

fn diagnoser() -> Diagnoser {
    Diagnoser::new(0.01).unwrap()
}

#[test]
fn each_set_is_recognised_with_margins_of_the_right_sign() {
    let oracle = noisy(cosine(), 1.0);
    for (point, region, signs, words) in [
        (
            [0.0, 0.0],
            Region::StrictSaddle,
            [-1.0, -1.0],
            "at a saddle",
        ),
        (
            [PI, 0.0],
            Region::SecondOrder,
            [-1.0, 1.0],
            "near a local minimum",
        ),
        (
            [PI, 1.0],
            Region::LargeGradient,
            [1.0, 1.0],
            "still descending",
        ),
    ] {
        let found = diagnoser().diagnose(&oracle, &point).unwrap();
        assert_eq!(found.verdict(), Verdict::Decided(region));
        assert!(
            found.gradient_margin() * signs[0] > 0.0 && found.curvature_margin() * signs[1] > 0.0
        );
        let text = found.to_string();
        assert!(
            text.contains(words) && text.contains("\nNext step: "),
            "{text}"
        );
    }
}

#[test]
fn the_readme_shows_what_its_example_prints() {
    let oracle = from_fn(2, |w, noise: &[f64; 2], out| {
        out.copy_from_slice(&[w[0].powi(3) - w[0] + noise[0], w[1] + noise[1]]);
    })
    .with_draw(|rng| [(); 2].map(|()| if rng.random() { 1.0 } else { -1.0 }));
    let text = Diagnoser::new(0.001)
        .unwrap()
        .diagnose(&oracle, &[0.0, 0.0])
        .unwrap()
        .to_string();
    assert!(include_str!("../../README.md").contains(&text), "{text}");
}

#[test]
fn local_constants_match_those_of_streaming_pca() {
    let problem = pca(&[4.0, 2.0, 1.0]);
    let saddle = [0.0, 2f64.sqrt(), 0.0];
    let diagnoser = Diagnoser::builder(0.001)
        .batch(20_000)
        .samples(100_000)
        .build()
        .unwrap();
    let by_differences = diagnoser.diagnose(&problem, &saddle).unwrap();
    let by_products = diagnoser.diagnose_with_hessian(&problem, &saddle).unwrap();
    assert_near(
        by_differences.lowest_curvature().estimate,
        by_products.lowest_curvature().estimate,
        1e-8,
    );
    // H = diag(−2, 4, 1) and R = diag(16, 16, 4). The tolerances are five standard errors.
    assert!(by_products.is_in(Region::StrictSaddle));
    assert_near(by_products.lowest_curvature().estimate, -2.0, 0.09);
    assert_near(by_products.gradient_lipschitz(), 4.0, 0.1);
    assert_near(by_products.noise_variance(), 36.0, 1.6);
    assert_near(by_products.escape_variance().unwrap(), 16.0, 0.75);
    assert_near(by_products.direction()[0], 1.0, 1e-3);
}

#[test]
fn section_iv_is_stuck_along_one_one() {
    for (point, verdict) in [
        ([0.0, 0.0], Verdict::Undecided(Doubt::NoNoise)),
        (Network::START, Verdict::Decided(Region::LargeGradient)),
    ] {
        let found = diagnoser().diagnose(&Network::default(), &point).unwrap();
        let exit = found.exit().unwrap();
        assert_eq!((found.verdict(), exit.is_stuck()), (verdict, true));
        exit.direction()
            .iter()
            .for_each(|entry| assert_near(*entry, FRAC_1_SQRT_2, 1e-8));
        assert!(found.next_step().starts_with("add noise"));
    }
}

#[test]
fn noise_along_any_descent_direction_is_a_way_out() {
    let landscape = Separable::quadratic(3, 1.0)
        .unwrap()
        .stiffness(&[-0.5, 1.0])
        .unwrap();
    let diagnose = |direction: [f64; 3]| {
        let oracle = Perturbed::new(&landscape, Perturbation::directed(&direction, 1.0).unwrap());
        diagnoser().diagnose(&oracle.unwrap(), &[0.0; 3]).unwrap()
    };
    let second = diagnose([0.0, 1.0, 0.0]);
    assert!(!second.exit().unwrap().is_stuck());
    assert_near(second.exit().unwrap().direction()[1], 1.0, 1e-9);
    // Noise of rank one at a saddle of index two breaks (31), although the proof goes through.
    let both = diagnose([1.0, 1.0, 0.0]);
    assert_near(both.escape_variance().unwrap(), 0.0, 1e-9);
    assert_near(both.noise_along_direction(), 1.0, 0.16);
    let neither = diagnose([0.0, 0.0, 1.0]);
    assert!(neither.is_in(Region::StrictSaddle) && neither.exit().unwrap().is_stuck());
}

#[test]
fn without_noise_a_small_slope_gives_the_exact_exit_time() {
    let diagnoser = Diagnoser::builder(0.01)
        .gradient_threshold(1e-4)
        .radius(1.0)
        .build()
        .unwrap();
    let found = diagnoser
        .diagnose(&Separable::quadratic(2, 0.5).unwrap(), &[1e-6, 0.0])
        .unwrap();
    assert!(found.is_in(Region::StrictSaddle));
    assert_near(
        found.exit().unwrap().law().unwrap().median(),
        1e6f64.ln() / 1.005f64.ln(),
        1e-3,
    );
}

#[test]
fn the_exit_direction_points_downhill() {
    for side in [-1.0, 1.0] {
        let found = diagnoser()
            .diagnose(&noisy(cosine(), 1.0), &[0.3 * side, 0.0])
            .unwrap();
        assert_near(found.exit().unwrap().direction()[0], side, 1e-9);
    }
}

#[test]
fn the_default_radius_is_where_the_slope_has_lost_a_fifth() {
    // u³ − τu = −0.8τu at u = √(τ/5).
    for tau in [0.01, 1.0] {
        let oracle = noisy(Separable::double_well(2, tau).unwrap(), 0.01);
        let radius = diagnoser()
            .diagnose(&oracle, &[0.0; 2])
            .unwrap()
            .exit()
            .unwrap()
            .radius();
        assert_near(radius / (tau / 5.0).sqrt(), 0.955, 0.046);
    }
}

#[test]
fn a_degenerate_point_is_in_m_but_is_not_called_a_minimum() {
    let diagnoser = Diagnoser::builder(0.01)
        .gradient_threshold(0.1)
        .build()
        .unwrap();
    let found = diagnoser
        .diagnose(&noisy(Tensor::new(3).unwrap(), 0.1), &[0.0; 3])
        .unwrap();
    assert!(found.is_in(Region::SecondOrder) && found.exit().is_none());
    assert!(found.to_string().contains("plateau"), "{found}");
}

#[test]
fn phase_retrieval_has_its_known_noise_along_the_signal() {
    let problem = PhaseRetrieval::new(4).unwrap();
    let diagnoser = Diagnoser::builder(0.001)
        .batch(20_000)
        .samples(400_000)
        .build()
        .unwrap();
    let found = diagnoser
        .diagnose(&problem, &problem.stationary_points()[0].point)
        .unwrap();
    assert!(found.is_in(Region::StrictSaddle));
    assert_near(found.noise_along_direction(), 32.0 / 9.0, 0.35);
}

#[test]
fn the_noise_fit_separates_beta_from_sigma() {
    for (relative, variance) in [(2.0, 1.0), (0.0, 4.0), (1.5, 0.0)] {
        // The size of the noise makes (16) an equality.
        let oracle = from_fn(1, move |w, sign: &f64, out| {
            out[0] = w[0] + sign * ((relative * w[0]).powi(4) + variance * variance).powf(0.25);
        })
        .with_draw(|rng| if rng.random() { 1.0 } else { -1.0 });
        let diagnoser = Diagnoser::builder(0.01).samples(50_000).build().unwrap();
        let fit = diagnoser.fit_noise(&oracle, &[0.0], 3.0).unwrap();
        // A fourth root magnifies the error of a β near zero.
        assert_near(
            fit.relative(),
            relative,
            if relative > 0.0 { 0.1 } else { 0.3 },
        );
        assert_near(fit.variance(), variance, 0.1);
    }
}
