//! The noise that landscapes have, and that methods add to them.

use polyak_saddle::faer::mat;
use polyak_saddle::landscape::{Bowl, Landscape, Network, Separable};
use polyak_saddle::methods::{Exact, Perturbation, Perturbed, RelativeNoise};
use polyak_saddle::oracle::{Draw, ExactGradient, HessianProduct, Oracle};
use polyak_saddle::rand::SeedableRng;
use polyak_saddle::{Coupled, NoiseBound};
use rand_pcg::Pcg64Dxsm;

use crate::assert_near;

const POINT: [f64; 2] = [0.8, -1.5];

/// −u²/4 + v²/2, whose gradient at `POINT` is (−0.4, −1.5).
fn saddle() -> Separable {
    Separable::quadratic(2, 0.5).unwrap()
}

fn gradient<O: Oracle>(oracle: &O, point: &[f64], sample: &O::Sample) -> Vec<f64> {
    let mut out = vec![0.0; oracle.dim()];
    assert!(oracle.gradient(point, sample, &mut out).is_ok());
    out
}

/// Asserts that a function of the noise has this mean, to five standard errors.
#[track_caller]
fn assert_mean<O: Draw + ExactGradient>(oracle: &O, of: impl Fn(&[f64]) -> f64, expected: f64) {
    const DRAWS: usize = 20_000;
    let (mut rng, point) = (Pcg64Dxsm::seed_from_u64(1), &POINT[..oracle.dim()]);
    let (mut exact, mut sample) = (point.to_vec(), oracle.draw(&mut rng).ok().unwrap());
    assert!(oracle.exact_gradient(point, &mut exact).is_ok());
    let (mut sum, mut squares) = (0.0, 0.0);
    for _ in 0..DRAWS {
        assert!(oracle.redraw(&mut rng, &mut sample).is_ok());
        let mut noise = gradient(oracle, point, &sample);
        noise.iter_mut().zip(&exact).for_each(|(s, g)| *s -= g);
        let error = of(&noise) - expected;
        (sum, squares) = (sum + error, squares + error * error);
    }
    let spread = (squares - sum * sum / DRAWS as f64).abs().sqrt();
    assert_near(sum, 0.0, 5.0 * spread + 1e-8);
}

#[track_caller]
fn assert_covariance<O: Draw + ExactGradient>(oracle: &O, [first, cross, second]: [f64; 3]) {
    assert_mean(oracle, |s| s[0] + s[1], 0.0);
    assert_mean(oracle, |s| s[0] * s[0], first);
    assert_mean(oracle, |s| s[0] * s[1], cross);
    assert_mean(oracle, |s| s[1] * s[1], second);
}

#[test]
fn added_noise_has_the_covariance_that_was_asked_for() {
    for (perturbation, covariance) in [
        (Perturbation::isotropic(3.0), [9.0, 0.0, 9.0]),
        (Perturbation::diagonal(&[3.0, 0.5]), [9.0, 0.0, 0.25]),
        (
            Perturbation::directed(&[0.5, -2.0], 3.0),
            [2.25, -9.0, 36.0],
        ),
    ] {
        let gaussian = perturbation.unwrap();
        for (perturbation, kurtosis) in [(gaussian.clone(), 3.0), (gaussian.signs(), 1.0)] {
            let oracle = Perturbed::new(saddle(), perturbation).unwrap();
            assert_covariance(&oracle, covariance);
            assert_mean(&oracle, |s| s[0].powi(4), kurtosis * covariance[0].powi(2));
        }
    }
    let relative = RelativeNoise::new(saddle(), 3.0).unwrap();
    assert_covariance(&relative, [1.44, 5.4, 20.25]);
    assert_covariance(&Exact::new(relative), [0.0; 3]);
}

#[test]
fn added_noise_is_the_same_for_every_replica_and_bends_nothing() {
    let oracle = Perturbed::new(saddle(), Perturbation::isotropic(1.0).unwrap()).unwrap();
    let (sample, mut out) = (((), vec![0.25, 3.0]), [0.0; 4]);
    let Ok(()) = oracle.gradients(&[1.0, 2.0, -4.0, 0.5], &sample, &mut out);
    assert_eq!(out, [-0.25, 5.0, 2.25, 3.5]);
    let Ok(()) = oracle.hessian_product(&POINT, &sample, &[4.0, 3.0], &mut out[..2]);
    assert_eq!(out[..2], [-2.0, 3.0]);
}

#[test]
fn the_bowl_attains_its_noise_bound() {
    let bowl = Bowl::new(NoiseBound::new(3.0, 0.5).unwrap());
    assert_mean(&bowl, |s| s[0] * s[0], 9.0 * 0.64 + 0.5);
    assert!(gradient(&bowl, &[0.0], &true)[0] > 0.0);
}

#[test]
fn the_network_knows_the_moments_of_its_noise() {
    let network = Network::new(0.7, 1.6, 0.3).unwrap();
    let exact = network.noise_covariance(&POINT);
    assert_covariance(&network, [exact[(0, 0)], exact[(0, 1)], exact[(1, 1)]]);
    let fourth = network.noise_fourth_moment(&POINT);
    assert_mean(&network, |s| (s[0] * s[0] + s[1] * s[1]).powi(2), fourth);

    // The loss's slope at the origin is −E z/2, so it is a saddle once that outweighs the regulariser.
    let count = |mean| {
        Network::new(mean, 1.6, 0.3)
            .unwrap()
            .stationary_points()
            .len()
    };
    assert_eq!([0.59, 0.61, -0.61].map(count), [1, 3, 3]);
    let points = network.stationary_points();
    assert!(points[1].point[0] > 0.0 && points[1].lowest_curvature > 0.0);
    assert_eq!(points[2].point, [-points[1].point[0], -points[1].point[1]]);
}

#[test]
fn the_short_term_model_takes_the_real_paths_noise() {
    let hessian = mat![[3.0, 0.5], [0.5, -2.0]];
    let oracle = RelativeNoise::new(saddle(), 0.5).unwrap();
    let coupled = Coupled::new(&oracle, &[2.0, 3.0], hessian.as_ref()).unwrap();
    assert_eq!(coupled.start(), [2.0, 3.0, 2.0, 3.0]);
    // The real gradient (−2, 5) gains half of itself. The model has that noise, the anchor's
    // gradient (−1, 3), and the Hessian times (4, −2).
    let found = gradient(&coupled, &[4.0, 5.0, 6.0, 1.0], &((), 1.0));
    assert_eq!(found, [-3.0, 7.5, 9.0, 11.5]);

    let mut rngs = [1, 1].map(Pcg64Dxsm::seed_from_u64);
    let Ok(mut sample) = coupled.draw(&mut rngs[0]);
    let Ok(()) = coupled.redraw(&mut rngs[0], &mut sample);
    assert_eq!(
        Ok(sample),
        oracle.draw(&mut rngs[1]).and(oracle.draw(&mut rngs[1]))
    );
}
