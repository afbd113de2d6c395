use polyak_saddle::NoiseBound;
use polyak_saddle::engine::{Settings, Sgd};
use polyak_saddle::faer::{Side, mat};
use polyak_saddle::landscape::{
    Bowl, Landscape, Network, Octopus, Pca, PhaseRetrieval, Separable, Tensor,
};
use polyak_saddle::oracle::{Draw, check_hessian};
use polyak_saddle::rand::{RngExt, SeedableRng};
use polyak_saddle::schedule::Constant;
use rand_pcg::Pcg64Dxsm;

use crate::{assert_near, noisy, pca};

fn check(landscape: &impl Landscape) {
    let mut rng = Pcg64Dxsm::seed_from_u64(1);
    let point: Vec<f64> = (0..landscape.dim())
        .map(|_| rng.random_range(-0.9..0.9))
        .collect();
    check_at(landscape, &point);
    check_stationary_points(landscape);
}

/// The risk, its derivatives and the samples agree with one another.
fn check_at(landscape: &impl Landscape, point: &[f64]) {
    const H: f64 = 1e-5;
    let (gradient, hessian) = (landscape.risk_gradient(point), landscape.hessian(point));
    for j in 0..point.len() {
        let [ahead, behind] = [H, -H].map(|h| {
            let mut moved = point.to_vec();
            moved[j] += h;
            (landscape.risk(&moved), landscape.risk_gradient(&moved))
        });
        assert_near((ahead.0 - behind.0) / (2.0 * H), gradient[j], 1e-6);
        for i in 0..point.len() {
            assert_near(
                (ahead.1[i] - behind.1[i]) / (2.0 * H),
                hessian[(i, j)],
                1e-6,
            );
        }
    }
    let samples = sample_gradients(landscape, point);
    for (j, exact) in gradient.iter().enumerate() {
        let (mean, error) = mean_and_error(samples.iter().map(|sample| sample[j]));
        assert_near(mean, *exact, 5.0 * error + 1e-9);
    }
    let Ok(sample) = landscape.draw(&mut Pcg64Dxsm::seed_from_u64(2));
    assert!(check_hessian(landscape, point, &sample).unwrap() < 1e-5);
}

fn sample_gradients(landscape: &impl Landscape, point: &[f64]) -> Vec<Vec<f64>> {
    let mut rng = Pcg64Dxsm::seed_from_u64(3);
    let draw = |_| {
        let (Ok(sample), mut gradient) = (landscape.draw(&mut rng), point.to_vec());
        let Ok(()) = landscape.gradient(point, &sample, &mut gradient);
        gradient
    };
    (0..40_000).map(draw).collect()
}

fn mean_and_error(values: impl ExactSizeIterator<Item = f64> + Clone) -> (f64, f64) {
    let count = values.len() as f64;
    let mean = values.clone().sum::<f64>() / count;
    (
        mean,
        values
            .map(|value| (value - mean).powi(2))
            .sum::<f64>()
            .sqrt()
            / count,
    )
}

fn check_stationary_points(landscape: &impl Landscape) {
    for known in landscape.stationary_points() {
        for slope in landscape.risk_gradient(&known.point) {
            assert_near(slope, 0.0, 1e-10);
        }
        assert_near(landscape.risk(&known.point), known.risk, 1e-10);
        let values = landscape
            .hessian(&known.point)
            .self_adjoint_eigenvalues(Side::Lower);
        assert_near(values.unwrap()[0], known.lowest_curvature, 1e-10);
    }
}

fn rows() -> Pca {
    Pca::from_rows(
        vec![
            2.0, 0.5, -1.0, 0.0, 1.0, 0.3, -1.5, 0.2, 0.4, 0.1, -2.0, 1.0,
        ],
        3,
    )
    .unwrap()
}

#[test]
fn derivatives_samples_and_stationary_points_agree() {
    check(&Bowl::new(NoiseBound::new(2.0, 1.0).unwrap()));
    check(
        &Separable::quadratic(3, 0.5)
            .unwrap()
            .stiffness(&[2.0, -1.0])
            .unwrap(),
    );
    check(&Separable::double_well(2, 0.3).unwrap());
    check(&Separable::cosine(2, 0.5, 0.3).unwrap());
    check(&Separable::cosine(1, 0.2, -1.0).unwrap());
    check(&Network::default());
    check(&Network::new(-2.0, 0.5, 0.05).unwrap());
    check(&Network::new(0.1, 1.0, 0.1).unwrap());
    check(&Pca::gaussian(mat![[3.0, 0.5], [0.5, 2.0]].as_ref()).unwrap());
    check(&pca(&[2.0]));
    check(&pca(&[4.0, 3.0, 1.0, 0.5]).rank(2).unwrap());
    check(&rows());
    check(&PhaseRetrieval::new(3).unwrap());
    check(&Tensor::new(4).unwrap());
    check(&Octopus::new(3, 2.0, 1.0, 1.5).unwrap());
}

#[test]
fn the_cosine_has_its_minima_at_pi() {
    let points = crate::cosine().stationary_points();
    assert_eq!(points.len(), 3);
    assert_near(points[1].point[0], std::f64::consts::PI, 1e-12);
    assert_near(points[2].risk, -1.0, 1e-12);
}

#[test]
fn the_octopus_is_smooth_across_its_joints() {
    let octopus = Octopus::new(4, 2.0, 1.0, 1.5).unwrap();
    for moving in [2.0, -2.7] {
        check_at(&octopus, &[-5.0, moving, 0.4, -0.2]);
        check_at(&octopus, &[-5.0, 6.5, 4.0, moving]);
    }
    for joint in [1.5, 3.0, -3.0] {
        let [inner, outer] = [1.0 - 1e-9, 1.0 + 1e-9].map(|side| [-5.0, side * joint, 0.4, -0.2]);
        assert_near(octopus.risk(&inner), octopus.risk(&outer), 1e-6);
        assert!((octopus.hessian(&inner) - octopus.hessian(&outer)).norm_max() < 1e-6);
    }
}

#[test]
fn noise_covariances_match_the_samples() {
    for problem in [
        rows().rank(2).unwrap(),
        pca(&[3.0, 1.0, 0.5]).rank(2).unwrap(),
    ] {
        let point = [0.5, -0.3, 0.8, 0.1, 0.9, -0.4];
        let (exact, mean) = (
            problem.noise_covariance(&point),
            problem.risk_gradient(&point),
        );
        let samples = sample_gradients(&problem, &point);
        for (i, j) in (0..6).flat_map(|i| (0..6).map(move |j| (i, j))) {
            let products = samples
                .iter()
                .map(|it| (it[i] - mean[i]) * (it[j] - mean[j]));
            let (found, error) = mean_and_error(products);
            assert_near(found, exact[(i, j)], 5.0 * error);
        }
    }
}

/// The steps spent on each saddle of the octopus.
fn steps_per_saddle(
    octopus: &Octopus,
    method: impl Draw<Error = std::convert::Infallible>,
) -> [u64; 4] {
    let settings = Settings::new(Constant::new(0.25 / std::f64::consts::E).unwrap()).replicas(0);
    let mut sgd = Sgd::new(method, settings.start(&[0.5; 4])).unwrap();
    [1, 2, 3, 4].map(|passed| {
        let before = sgd.steps();
        while octopus.saddles_passed(sgd.iterate()) < passed && sgd.steps() < 100_000 {
            sgd.run(1).unwrap();
        }
        sgd.steps() - before
    })
}

#[test]
fn on_the_octopus_only_exact_descent_slows_from_saddle_to_saddle() {
    let octopus = Octopus::new(4, std::f64::consts::E, 1.0, std::f64::consts::E).unwrap();
    let exact = steps_per_saddle(&octopus, octopus);
    assert!(
        exact.windows(2).all(|pair| pair[1] > 3 * pair[0]) && exact[3] < 10_000,
        "{exact:?}"
    );
    let perturbed = steps_per_saddle(&octopus, noisy(octopus, 0.1));
    assert!(perturbed.iter().all(|&steps| steps < 120), "{perturbed:?}");
}
