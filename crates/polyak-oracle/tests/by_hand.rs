//! Adapters, problems and losses at points where the answers can be worked by hand.

use polyak_oracle::faer::mat;
use polyak_oracle::*;
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64Dxsm;

#[track_caller]
fn assert_near(found: &[f64], expected: &[f64]) {
    let near = |(found, expected): (&f64, &f64)| (found - expected).abs() < 1e-12;
    assert!(
        found.len() == expected.len() && found.iter().zip(expected).all(near),
        "{found:?}"
    );
}

fn rng() -> Pcg64Dxsm {
    Pcg64Dxsm::seed_from_u64(1)
}

#[test]
fn a_ridge_adds_its_penalty_to_the_mean_of_a_batch() {
    // A sample s has the gradient sθ, and the batch's mean is 3.
    let scaled = from_fn(2, |theta, s: &f64, out| {
        out.copy_from_slice(&[s * theta[0], s * theta[1]]);
    });
    let scaled = scaled.with_draw(|_| 0.0);
    let oracle = Ridge::new(MiniBatch::new(&scaled, 3).unwrap(), 0.5).unwrap();
    let (batch, mut out) = (vec![1.0, 2.0, 6.0], [9.0; 4]);
    let Ok(()) = oracle.gradient(&[2.0, -4.0], &batch, &mut out[..2]);
    assert_near(&out[..2], &[7.0, -14.0]);
    let Ok(()) = oracle.gradients(&[4.0, 6.0, -2.0, 8.0], &batch, &mut out);
    assert_near(&out, &[14.0, 21.0, -7.0, 28.0]);
    assert_eq!(oracle.dim(), 2);

    let problem = TestProblem::q(2);
    let oracle = Ridge::new(MiniBatch::new(&problem, 3).unwrap(), 0.5).unwrap();
    let Ok(()) = oracle.exact_gradient(&[2.0, -4.0], &mut out[..2]);
    assert_near(&out[..2], &[3.0, -6.0]);
}

#[test]
fn redrawing_through_adapters_continues_the_stream() {
    let source = from_fn(1, |_, _: &u64, _| ()).with_draw(|rng| rng.next_u64());
    let oracle = Ridge::new(MiniBatch::new(&source, 2).unwrap(), 0.0).unwrap();
    let (mut ours, mut plain, mut batch) = (rng(), rng(), Vec::new());
    for _ in 0..3 {
        let Ok(()) = oracle.redraw(&mut ours, &mut batch);
        assert_eq!(batch, [plain.next_u64(), plain.next_u64()]);
    }
}

#[test]
fn a_scaled_problem_knows_its_truth() {
    let problem = TestProblem::builder(2)
        .hessian(mat![[4.0, 1.0], [1.0, 4.0]].as_ref())
        .noise_factor(mat![[0.0, 3.0], [0.5, 0.0]].as_ref())
        .nonlinearity(0.8)
        .multiplicative_noise(0.3)
        .minimiser(&[1.0, -2.0])
        .scale(3.0);
    let problem = problem.build().unwrap();
    fn truth(problem: impl KnownProblem) -> (Vec<f64>, [faer::Mat<f64>; 2], Constants) {
        let matrices = [problem.hessian(), problem.noise_covariance()];
        (problem.minimiser(), matrices, problem.constants())
    }
    let (minimiser, matrices, c) = truth(&problem);
    assert_eq!(minimiser, [1.0, -2.0]);
    assert_eq!(
        matrices,
        [
            mat![[12.0, 3.0], [3.0, 12.0]],
            mat![[81.0, 0.0], [0.0, 2.25]]
        ]
    );
    // G has the eigenvalues 9 and 15, and ε = 2.4 bends them by 3√3/8 of itself.
    let bend = 0.9 * 3_f64.sqrt();
    assert_near(
        &[c.mu, c.l1, c.l2, c.l3, c.c1_xi, c.c2_xi],
        &[
            9.0 - bend,
            15.0 + bend,
            0.9,
            4.8,
            9.0 * 6_f64.sqrt(),
            0.45 * 2_f64.sqrt(),
        ],
    );

    // At x = (2, 3), x/(1 + x²) is (0.4, 0.3).
    let (theta, Ok(noise)) = ([3.0, 1.0], problem.draw(&mut rng()));
    let [mut mean, mut bent, mut g] = [[0.0; 2]; 3];
    let Ok(()) = problem.exact_gradient(&theta, &mut mean);
    problem.nonlinear_part(&theta, &mut bent);
    problem.multiplicative_part(&theta, &noise, &mut g);
    assert_near(
        &[mean, bent, g.map(f64::abs)].concat(),
        &[34.92, 44.16, 1.92, 2.16, 0.36, 0.27],
    );
}

#[test]
fn either_nonlinear_part_alone_reaches_every_gradient() {
    for (epsilon, rho) in [(0.0, 0.0), (0.5, 0.0), (0.0, 0.5)] {
        let problem = TestProblem::builder(1)
            .diagonal_hessian(&[3.0])
            .minimiser(&[1.5]);
        let problem = problem.nonlinearity(epsilon).multiplicative_noise(rho);
        let problem = problem.build().unwrap();
        let (Ok(noise), [mut g, mut one, mut many]) = (problem.draw(&mut rng()), [[0.0]; 3]);
        problem.multiplicative_part(&[3.5], &noise, &mut g);
        let Ok(()) = problem.gradient(&[3.5], &noise, &mut one);
        let Ok(()) = problem.gradients(&[3.5], &noise, &mut many);
        let expected = 6.0 + 0.8 * epsilon + g[0] + noise.additive()[0];
        assert_near(
            &[one[0], many[0], problem.hessian()[(0, 0)]],
            &[expected, expected, 3.0],
        );
    }
}

#[test]
fn stiffness_is_the_larger_of_curvature_and_slope_for_the_exponential_families() {
    let z = 3_f64.ln();
    for (loss, y, expected) in [
        (Loss::Poisson, 2.0, 3.0),
        (Loss::Poisson, 10.0, 7.0),
        (Loss::Logistic, 0.0, 0.75),
        (Loss::Logistic, 0.7, 0.1875),
        (Loss::Squared, 10.0, 1.0),
        (Loss::quantile(0.3).unwrap(), 10.0, 0.0),
    ] {
        assert_near(&[loss.stiffness(z, y)], &[expected]);
        assert_eq!(loss.built_in(), Some(loss));
    }
    assert!(Loss::quantile(0.0).is_err());
}

/// `offset` + θ², with a gradient that is too large by the sample's share.
struct Parabola {
    offset: f64,
}

impl Oracle for Parabola {
    type Sample = f64;
    type Error = ();

    fn dim(&self) -> usize {
        1
    }

    fn gradient(&self, theta: &[f64], excess: &f64, out: &mut [f64]) -> Result<(), ()> {
        out[0] = 2.0 * theta[0] * (1.0 + excess);
        Ok(())
    }
}

impl Value for Parabola {
    fn value(&self, theta: &[f64], _: &f64) -> Result<f64, ()> {
        Ok(self.offset + theta[0] * theta[0])
    }
}

#[test]
fn the_gradient_check_measures_a_relative_error_at_any_scale() {
    for theta in [1.0, -40.0, 3e9] {
        let check = |excess| check_gradient(&Parabola { offset: 0.0 }, &[theta], &excess);
        assert!((check(5e-7).unwrap() / 5e-7 - 1.0).abs() < 0.01, "{theta}");
        assert!(check(2e-6).is_err(), "{theta}");
    }
    // A large value leaves the differences few digits, which is no fault of the gradient.
    let raised = |excess| check_gradient(&Parabola { offset: 1e8 }, &[1.0], &excess);
    assert!(raised(0.0).is_ok() && raised(0.1).is_err());
}

#[test]
fn a_chain_keeps_its_state_through_adapters() {
    let counter = from_fn(1, |_, _: &f64, _| ()).with_chain(&[5.0], |_, state| {
        state[0] += 1.0;
        state[0]
    });
    let oracle = Ridge::new(MiniBatch::new(&counter, 2).unwrap(), 0.0).unwrap();
    let Ok(mut state) = oracle.initial_state(&mut rng());
    let batch = oracle.transition(&mut rng(), &mut state);
    assert_eq!((batch, state), (Ok(vec![6.0, 7.0]), vec![7.0]));
}

#[test]
fn a_slopes_series_is_taylors() {
    // At z = ln 3 the logistic mean is 3/4. These are its derivatives there, over their factorials.
    let derivatives = [
        0.75 - 1.0,
        3.0 / 16.0,
        -3.0 / 32.0,
        -3.0 / 128.0,
        15.0 / 128.0,
        -39.0 / 512.0,
    ];
    let over_factorials = |derivatives: [f64; 6]| {
        let factorials = [1.0, 1.0, 2.0, 6.0, 24.0, 120.0];
        [0, 1, 2, 3, 4, 5].map(|k| derivatives[k] / factorials[k])
    };
    let (z, expected) = (3_f64.ln(), over_factorials(derivatives));
    assert_near(&Loss::Logistic.slope_series(z, 1.0).unwrap(), &expected);
    // The slope at −z for the other outcome is this one's mirror image.
    let mirrored = [0, 1, 2, 3, 4, 5].map(|k| expected[k] * [-1.0, 1.0][k % 2]);
    assert_near(&Loss::Logistic.slope_series(-z, 0.0).unwrap(), &mirrored);
    let expected = over_factorials([1.0, 3.0, 3.0, 3.0, 3.0, 3.0]);
    assert_near(&Loss::Poisson.slope_series(z, 2.0).unwrap(), &expected);
    assert_eq!(Loss::Squared.slope_series(z, 2.0), None);
}

#[test]
fn a_loss_of_ones_own_promises_nothing_beyond_its_derivatives() {
    struct Quartic;
    impl LinearLoss for Quartic {
        fn value(&self, z: f64, y: f64) -> f64 {
            (z - y).powi(4) / 4.0
        }
        fn slope(&self, z: f64, y: f64) -> f64 {
            (z - y).powi(3)
        }
        fn curvature(&self, z: f64, y: f64) -> f64 {
            3.0 * (z - y).powi(2)
        }
    }
    assert_eq!(Quartic.stiffness(3.0, 1.0), 12.0);
    assert_eq!(
        (Quartic.slope_series(3.0, 1.0), Quartic.built_in()),
        (None, None)
    );
}
