//! Every oracle against finite differences, closed forms and its own simulated noise.

use std::fmt::Debug;

use polyak_oracle::faer::mat;
use polyak_oracle::*;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Dxsm;

fn losses() -> [Loss; 5] {
    [
        Loss::Squared,
        Loss::Logistic,
        Loss::Poisson,
        Loss::quantile(0.3).unwrap(),
        Loss::huber(0.7).unwrap(),
    ]
}

fn dense_problem() -> TestProblemBuilder {
    TestProblem::builder(2)
        .hessian(mat![[2.0, 0.5], [0.5, 1.0]].as_ref())
        .noise_factor(mat![[1.0, 0.0], [0.7, 0.4]].as_ref())
        .nonlinearity(0.4)
        .multiplicative_noise(0.3)
        .minimiser(&[1.0, -2.0])
}

fn assert_derivatives<O: Draw + Value + HessianProduct<Error: Debug>>(oracle: O) {
    let mut rng = Pcg64Dxsm::seed_from_u64(1);
    for _ in 0..50 {
        let theta: Vec<f64> = (0..oracle.dim())
            .map(|_| rng.random_range(-2.0..2.0))
            .collect();
        let sample = oracle.draw(&mut rng).unwrap();
        check_gradient(&oracle, &theta, &sample).unwrap();
        check_hessian(&oracle, &theta, &sample).unwrap();
    }
}

#[test]
fn every_derivative_matches_finite_differences() {
    for loss in losses() {
        let model = WithDraw::new(LinearModel::new(loss, 3), |rng| {
            (
                (0..3).map(|_| rng.random_range(-1.0..1.0)).collect(),
                f64::from(rng.random::<bool>()),
            )
        });
        assert_derivatives(&model);
        assert_derivatives(MiniBatch::new(Ridge::new(&model, 0.2).unwrap(), 3).unwrap());
    }
    for problem in [
        TestProblem::n(3),
        TestProblem::q(1),
        TestProblem::s(2),
        dense_problem().build().unwrap(),
    ] {
        assert_derivatives(problem);
    }
}

/// z⁴/4, with its derivatives multiplied by the two factors.
struct Quartic(f64, f64);

impl LinearLoss for Quartic {
    fn value(&self, z: f64, _: f64) -> f64 {
        z.powi(4) / 4.0
    }
    fn slope(&self, z: f64, _: f64) -> f64 {
        self.0 * z.powi(3)
    }
    fn curvature(&self, z: f64, _: f64) -> f64 {
        self.1 * 3.0 * z * z
    }
}

#[test]
fn the_check_rejects_wrong_derivatives_and_accepts_a_flat_point() {
    let sample = (vec![1.0], 0.0);
    let model = |slope, curvature| LinearModel::new(Quartic(slope, curvature), 1);
    for factor in [1.0001, 0.0, f64::NAN, f64::INFINITY] {
        assert!(matches!(
            check_gradient(&model(factor, 1.0), &[1.0], &sample),
            Err(CheckError::Mismatch { .. })
        ));
        assert!(matches!(
            check_hessian(&model(1.0, factor), &[1.0], &sample),
            Err(CheckError::Mismatch { .. })
        ));
    }
    assert!(check_hessian(&model(1.0, 1.0), &[0.0], &sample).is_ok());
    assert!(matches!(
        check_gradient(&model(1.0, 1.0), &[], &sample),
        Err(CheckError::Input(_))
    ));
}

#[test]
fn losses_have_their_textbook_values() {
    let expected = [
        0.5,
        1.0_f64.exp().ln_1p(),
        1.0_f64.exp(),
        0.7,
        0.7 * (1.0 - 0.35),
    ];
    for (loss, expected) in losses().into_iter().zip(expected) {
        assert!((loss.value(1.0, 0.0) - expected).abs() < 1e-15, "{loss:?}");
    }
}

#[test]
fn logistic_loss_keeps_its_digits_in_the_tails() {
    let tail = (-50.0_f64).exp();
    assert!((Loss::Logistic.slope(50.0, 1.0) / -tail - 1.0).abs() < 1e-14);
    assert!((Loss::Logistic.value(50.0, 1.0) / tail - 1.0).abs() < 1e-14);
    assert_eq!(Loss::Logistic.value(-1e4, 1.0), 1e4);
}

#[test]
fn many_points_at_once_equal_one_at_a_time() {
    for problem in [TestProblem::n(1), TestProblem::q(1), TestProblem::s(2)] {
        let noise = problem.draw(&mut Pcg64Dxsm::seed_from_u64(2)).unwrap();
        let thetas = [0.3, -1.0, 2.0, 0.1];
        let (mut together, mut apart) = ([0.0; 4], [0.0; 4]);
        problem.gradients(&thetas, &noise, &mut together).unwrap();
        for (theta, out) in thetas
            .chunks(problem.dim())
            .zip(apart.chunks_mut(problem.dim()))
        {
            problem.gradient(theta, &noise, out).unwrap();
        }
        assert_eq!(together, apart);
    }
}

#[test]
fn the_gradient_is_its_mean_plus_both_noises() {
    let problem = dense_problem().build().unwrap();
    let noise = problem.draw(&mut Pcg64Dxsm::seed_from_u64(3)).unwrap();
    let [mut whole, mut mean, mut bend, mut g] = [[0.0; 2]; 4];
    let theta = [2.0, -2.0];
    problem.gradient(&theta, &noise, &mut whole).unwrap();
    problem.exact_gradient(&theta, &mut mean).unwrap();
    problem.nonlinear_part(&theta, &mut bend);
    problem.multiplicative_part(&theta, &noise, &mut g);
    assert_eq!(
        (mean, bend, g.map(f64::abs)),
        ([2.2, 0.5], [0.2, 0.0], [0.15, 0.0])
    );
    assert!((0..2).all(|j| (whole[j] - mean[j] - g[j] - noise.additive()[j]).abs() < 1e-15));
}

#[test]
fn s_has_the_constants_worked_out_by_hand() {
    let c = TestProblem::s(1).constants();
    let found =
        [c.mu, c.l1, c.l2, c.l3, c.c1_xi, c.c2_xi, c.sigma2, c.sigma4].map(|value| 64.0 * value);
    let expected = [
        0.935_048_094_7,
        1.064_951_905_3,
        0.25,
        0.2,
        1.732_050_807_6,
        0.125,
        1.0,
        1.158_292_185_3,
    ];
    assert!(
        found
            .iter()
            .zip(expected)
            .all(|(found, expected)| (found - expected).abs() < 1e-9),
        "{found:?}"
    );
}

#[test]
fn simulated_noise_has_the_stated_moments() {
    const DRAWS: usize = 400_000;
    for builder in [dense_problem(), dense_problem().gaussian_noise()] {
        let problem = builder.build().unwrap();
        let mut rng = Pcg64Dxsm::seed_from_u64(4);
        let draws: Vec<Noise> = (0..DRAWS)
            .map(|_| problem.draw(&mut rng).unwrap())
            .collect();
        let assert_mean = |expected: f64, statistic: fn(&[f64]) -> f64| {
            let values: Vec<f64> = draws
                .iter()
                .map(|noise| statistic(noise.additive()))
                .collect();
            let mean = values.iter().sum::<f64>() / DRAWS as f64;
            let error = values
                .iter()
                .map(|v| (v - mean).powi(2))
                .sum::<f64>()
                .sqrt()
                / DRAWS as f64;
            let agrees = |value: f64| (mean - value).abs() < 4.5 * error;
            assert!(
                agrees(expected) && !agrees(1.1 * expected + 0.02),
                "{mean} ± {error}, not {expected}"
            );
        };
        let constants = problem.constants();
        assert_mean(0.0, |eta| eta[0]);
        assert_mean(problem.noise_covariance()[(0, 1)], |eta| eta[0] * eta[1]);
        assert_mean(constants.sigma2.powi(2), |eta| eta[0].hypot(eta[1]).powi(2));
        assert_mean(constants.sigma4.powi(4), |eta| eta[0].hypot(eta[1]).powi(4));
        assert!(
            draws
                .iter()
                .all(|noise| noise.additive()[0].hypot(noise.additive()[1]) <= constants.c1_xi)
        );
    }
}

#[test]
fn bad_settings_name_their_cause() {
    let message = |builder: TestProblemBuilder| builder.build().unwrap_err().to_string();
    assert!(message(dense_problem().minimiser(&[0.0])).contains("the minimiser has size 1"));
    assert!(message(dense_problem().nonlinearity(5.0)).contains("least curvature"));
    assert!(
        message(dense_problem().hessian(mat![[1.0, 1.0], [0.0, 1.0]].as_ref()))
            .contains("asymmetry")
    );
    assert!(message(dense_problem().diagonal_hessian(&[1.0, f64::NAN])).contains("NaN"));
    assert_eq!(
        Loss::quantile(1.0).unwrap_err().to_string(),
        "tau is 1, but must be above 0 and below 1"
    );
    assert!(
        Loss::huber(0.0).is_err()
            && Ridge::new((), -1.0).is_err()
            && MiniBatch::new((), 0).is_err()
    );
    assert!(
        LinearModel::new(Loss::Squared, 2)
            .gradient(&[0.0; 2], &(vec![1.0], 0.0), &mut [0.0; 2])
            .is_err()
    );
}
