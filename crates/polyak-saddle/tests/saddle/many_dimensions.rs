use polyak_saddle::landscape::Separable;
use polyak_saddle::methods::{Perturbation, Perturbed};
use polyak_saddle::{Diagnoser, Doubt, Region, Verdict};

use crate::{assert_near, noisy};

#[test]
fn the_defaults_find_one_weak_descent_among_ten_thousand_directions() {
    let stiffness: Vec<f64> = (1..10_000).map(|j| f64::from(j) / 1000.0).collect();
    let landscape = Separable::quadratic(10_000, 0.1)
        .unwrap()
        .stiffness(&stiffness)
        .unwrap();
    let diagnoser = Diagnoser::builder(0.01).tau(0.05).build().unwrap();
    let found = diagnoser
        .diagnose(&noisy(landscape, 0.1), &[0.0; 10_000])
        .unwrap();
    assert!(found.is_in(Region::StrictSaddle), "{found}");
    assert_near(found.lowest_curvature().estimate, -0.1, 1e-6);
}

#[test]
fn a_stuck_saddle_is_seen_in_many_dimensions() {
    let stiffness: Vec<f64> = (1..500).map(|j| f64::from(j) / 100.0).collect();
    let landscape = Separable::quadratic(500, 0.1)
        .unwrap()
        .stiffness(&stiffness)
        .unwrap();
    for (along, stuck) in [(0.0, true), (0.01, false)] {
        let noise = Perturbation::diagonal(&[vec![along], vec![1.0; 499]].concat()).unwrap();
        let diagnoser = Diagnoser::builder(0.01)
            .batch(4)
            .samples(200)
            .build()
            .unwrap();
        let found = diagnoser.diagnose(&Perturbed::new(&landscape, noise).unwrap(), &[0.0; 500]);
        assert_eq!(found.unwrap().exit().unwrap().is_stuck(), stuck);
    }
}

#[test]
fn limits_on_the_gradient_hold_in_few_and_in_many_dimensions() {
    for (dim, length) in [(1, 0.0), (1, 0.5), (300, 0.0), (300, 0.7)] {
        let oracle = noisy(Separable::quadratic(dim, 1.0).unwrap(), 1.0);
        let point = [vec![length], vec![0.0; dim - 1]].concat();
        let misses = (0..200).filter(|&seed| {
            let settings = Diagnoser::builder(0.01)
                .level(0.95)
                .batch(2)
                .samples(100)
                .runs(0)
                .seed(seed);
            let found = settings
                .build()
                .unwrap()
                .diagnose(&oracle, &point)
                .unwrap()
                .gradient_squared();
            // Limits from the trace alone would reach 21 in 300 dimensions.
            assert!(found.upper < 7.0, "{found:?}");
            !(found.lower..=found.upper).contains(&(length * length))
        });
        // Two limits at 95% may miss 20 times in 200, with a standard deviation of 4.2.
        assert!(misses.count() <= 37);
    }
}

#[test]
fn a_hidden_negative_curvature_is_never_called_m() {
    let stiffness: Vec<f64> = (1..400).map(|j| 0.05 + f64::from(j) / 10.0).collect();
    let oracle = noisy(
        Separable::quadratic(400, 0.1)
            .unwrap()
            .stiffness(&stiffness)
            .unwrap(),
        0.1,
    );
    let verdicts: Vec<Verdict> = (0..=150)
        .step_by(5)
        .skip(1)
        .map(|steps| {
            let settings = Diagnoser::builder(0.01)
                .tau(0.05)
                .batch(2)
                .samples(100)
                .runs(0)
                .seed(steps as u64);
            settings
                .lanczos_steps(steps)
                .build()
                .unwrap()
                .diagnose(&oracle, &[0.0; 400])
                .unwrap()
                .verdict()
        })
        .collect();
    let (unsure, saddle) = (
        Verdict::Undecided(Doubt::NotConverged),
        Verdict::Decided(Region::StrictSaddle),
    );
    assert!(
        verdicts
            .iter()
            .all(|verdict| [unsure, saddle].contains(verdict)),
        "{verdicts:?}"
    );
    assert_eq!((verdicts[1], verdicts[29]), (unsure, saddle));
}
