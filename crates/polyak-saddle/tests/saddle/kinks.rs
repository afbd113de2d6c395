//! Jumps of the gradient are named, and never pass for curvature.

use polyak_saddle::oracle::{Draw, from_fn};
use polyak_saddle::rand::RngExt;
use polyak_saddle::{Diagnoser, Diagnosis, Doubt, Region, Verdict};

use crate::{assert_near, cosine, noisy, pca};

/// `curvature`·w²/2, plus `weight` times the mean of |w − x| over 20 places x within `width` of 0.
/// The kinks add `weight`/`width` to the curvature of the risk.
fn among_kinks(curvature: f64, weight: f64, width: f64) -> Diagnosis {
    let oracle = from_fn(1, move |w, places: &[f64; 20], out| {
        let signs: f64 = places.iter().map(|x| (w[0] - x).signum()).sum();
        out[0] = curvature * w[0] + weight * signs / 20.0;
    })
    .with_draw(move |rng| [(); 20].map(|()| width * rng.random_range(-1.0..1.0)));
    diagnosed(&oracle, &[0.0])
}

fn diagnosed(oracle: &impl Draw<Error: std::fmt::Debug>, point: &[f64]) -> Diagnosis {
    let diagnoser = Diagnoser::new(0.01).unwrap();
    diagnoser.diagnose(oracle, point).unwrap()
}

#[test]
fn concave_kinks_do_not_make_a_saddle_of_a_convex_piece() {
    let found = among_kinks(1.0, -0.001, 0.01);
    assert_near(found.lowest_curvature().estimate, 1.0, 1e-6);
    assert!(found.has_kinks() && found.to_string().contains("kinks"));
}

#[test]
fn a_negative_curvature_counts_only_if_it_holds_across_the_kinks() {
    let (weak, strong) = (among_kinks(-1.0, 0.5, 10.0), among_kinks(-1.0, 20.0, 10.0));
    assert!(
        weak.is_in(Region::StrictSaddle) && weak.has_kinks(),
        "{weak}"
    );
    assert_eq!(strong.verdict(), Verdict::Undecided(Doubt::Kinks));
    assert!(strong.exit().is_none());
}

#[test]
fn a_loss_that_is_linear_between_kinks_has_them_named() {
    assert!(among_kinks(0.0, 1.0, 100.0).has_kinks());
}

#[test]
fn on_a_kink_no_curvature_is_claimed() {
    let found = among_kinks(1.0, 1.0, 0.0);
    assert_eq!(found.verdict(), Verdict::Undecided(Doubt::Kinks));
    assert_eq!(found.lowest_curvature().lower, f64::NEG_INFINITY);
    assert!(found.to_string().contains("was not measured"), "{found}");
}

#[test]
fn continuous_gradients_have_none() {
    let cubic = from_fn(1, |w, sign: &f64, out| out[0] = w[0] * w[0] + sign)
        .with_draw(|rng| if rng.random() { 1.0 } else { -1.0 });
    let single = from_fn(2, |w, noise: &f32, out| {
        let [u, v] = [w[0] as f32, w[1] as f32];
        out.copy_from_slice(&[-u.sin() + noise, v.tanh() - noise].map(f64::from));
    })
    .with_draw(|rng| rng.random_range(-1.0..1.0));
    let huber = from_fn(1, |w, places: &[f64; 20], out| {
        out[0] = places.iter().map(|x| (w[0] - x).clamp(-0.01, 0.01)).sum();
    })
    .with_draw(|rng| [(); 20].map(|()| rng.random_range(-0.02..0.02)));
    for found in [
        diagnosed(&huber, &[0.0]),
        diagnosed(&noisy(cosine(), 1.0), &[0.3, 0.1]),
        diagnosed(&pca(&[4.0, 2.0, 1.0]), &[2.0, 0.0, 0.0]),
        diagnosed(&cubic, &[0.0]),
        diagnosed(&single, &[0.3, 0.5]),
        diagnosed(&single, &[3.0, 0.5]),
    ] {
        assert!(!found.has_kinks(), "{found}");
    }
}
