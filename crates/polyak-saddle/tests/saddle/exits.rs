//! The time to leave and the fall in loss, against closed forms and plain loops.

use polyak_saddle::landscape::Separable;
use polyak_saddle::methods::{Perturbation, Perturbed};
use polyak_saddle::oracle::from_fn;
use polyak_saddle::rand::RngExt;
use polyak_saddle::{Adam, Diagnoser, DiagnoserBuilder, Diagnosis, Driver, Error, ExitTimes};
use polyak_saddle::{Region, RunError};

use crate::{assert_near, cosine, noisy, pca};

/// −‖w‖²/2 in 16 dimensions, from its top, with noise of variance 0.01 in each.
fn tied(settings: DiagnoserBuilder) -> Diagnosis {
    let landscape = Separable::quadratic(16, 1.0).unwrap();
    let oracle = noisy(landscape.stiffness(&[-1.0; 15]).unwrap(), 0.1);
    let diagnoser = settings.radius(1.0).batch(4).build().unwrap();
    diagnoser.diagnose(&oracle, &[0.0; 16]).unwrap()
}

#[test]
fn tied_directions_are_left_sooner_than_one_is() {
    for (step, basis) in [(0.01, "99 trial runs"), (1e-4, "quadratic model")] {
        let found = tied(Diagnoser::builder(step));
        let exit = found.exit().unwrap();
        // The distance is e^(μt) times √(V·χ²), with 16 degrees of freedom and a median of 15.34.
        let median = -(0.01 * step / 2.0 * 15.34_f64).ln() / 2.0;
        // μT has a standard deviation of 0.18, so that of the median of 39 is 0.036.
        assert_near(step * exit.times().median(), median, 0.18);
        assert!(step * exit.law().unwrap().median() > median + 1.5);
        assert!(found.to_string().contains(basis), "{found}");
    }
    assert!(
        tied(Diagnoser::builder(0.01).runs(0))
            .to_string()
            .contains("No trial run")
    );
}

#[test]
fn a_small_batchs_error_in_the_curvature_does_not_reach_the_time_to_leave() {
    // As `tied`, but each sample's curvature is −0.5 or −1.5, so that of a batch is often 25% off.
    let landscape = from_fn(16, |w, scale: &f64, out| {
        out.iter_mut().zip(w).for_each(|(out, w)| *out = -scale * w);
    });
    let oracle = noisy(
        landscape.with_draw(|rng| if rng.random() { 0.5 } else { 1.5 }),
        0.1,
    );
    for seed in 0..4 {
        let diagnoser = Diagnoser::builder(1e-4)
            .radius(1.0)
            .batch(4)
            .seed(seed)
            .build();
        let found = diagnoser.unwrap().diagnose(&oracle, &[0.0; 16]).unwrap();
        // The curvature is known to its own limits, and the median of the runs to 3%.
        let curvature = found.lowest_curvature();
        let share = 0.03 + curvature.upper - curvature.estimate;
        assert!(share < 0.15, "{found}");
        assert_near(
            found.exit().unwrap().times().median() / 58_900.0,
            1.0,
            share,
        );
    }
}

#[test]
fn the_error_of_the_gradient_does_not_hasten_a_slow_exit() {
    // Over 2000 samples that error is ten times the noise's push in variance. Counted as a push
    // it would take ln(21)/2 = 1.5 off μT, whose true median is 5.89.
    let found = tied(Diagnoser::builder(1e-4).samples(2000));
    let [early, late] = [0.01, 0.99].map(|p| found.exit().unwrap().times().quantile(p).unwrap());
    assert!(early < 58_900.0 && 58_900.0 < late, "{found}");
}

/// The steps in which `update` takes u from 10⁻⁶ to 1 on −u²/2, and those predicted by the trial
/// runs and by the law.
fn steps_without_noise(settings: DiagnoserBuilder, mut update: impl FnMut(f64) -> f64) -> [f64; 3] {
    let (mut u, mut steps) = (1e-6, 0.0);
    while u - 1e-6 < 1.0 {
        (u, steps) = (u - update(-u), steps + 1.0);
    }
    let diagnoser = settings.radius(1.0).runs(3).build().unwrap();
    let found = diagnoser.diagnose(&Separable::quadratic(1, 1.0).unwrap(), &[1e-6]);
    let exit = found.unwrap().exit().unwrap().clone();
    [steps, exit.times().median(), exit.law().unwrap().median()]
}

#[test]
fn momentum_counts_in_the_runs_and_in_the_law() {
    for (nesterov, scale) in [(false, 1.0), (true, 1.0), (false, 0.25)] {
        let settings = Diagnoser::builder(0.02).momentum(0.9).nesterov(nesterov);
        let mut v = 0.0;
        let [steps, by_runs, by_law] = steps_without_noise(settings.step_scales(&[scale]), |g| {
            v = 0.9 * v + g;
            0.02 * scale * if nesterov { g + 0.9 * v } else { v }
        });
        assert_near(by_runs, steps, 1.0);
        assert_near(by_law, steps, 1.0);
    }
}

#[test]
fn adam_goes_on_from_its_state() {
    let (mut m, mut v, mut k) = (-0.001, 0.02, 50);
    let settings = Diagnoser::builder(0.01).adam(Adam::default().state(50, &[m], &[v]));
    let [steps, by_runs, _] = steps_without_noise(settings, |g| {
        (m, v, k) = (0.9 * m + 0.1 * g, 0.999 * v + 0.001 * g * g, k + 1);
        0.01 * m / (1.0 - 0.9_f64.powi(k)) / ((v / (1.0 - 0.999_f64.powi(k))).sqrt() + 1e-8)
    });
    assert_near(by_runs, steps, 0.5);
}

#[test]
fn adams_state_scales_the_curvature() {
    // H = diag(−0.5, 1), and the roots of the mean squares are 0.1 and 2.
    let noise = Perturbation::diagonal(&[0.1, 2.0]).unwrap();
    let oracle = Perturbed::new(cosine(), noise.signs()).unwrap();
    let settled = Adam::default().state(1_000_000, &[0.0; 2], &[0.01, 4.0]);
    for adam in [settled, Adam::default()] {
        let diagnoser = Diagnoser::builder(0.001).adam(adam).build().unwrap();
        let found = diagnoser.diagnose(&oracle, &[0.0; 2]).unwrap();
        assert!(found.is_in(Region::StrictSaddle), "{found}");
        assert_near(found.lowest_curvature().estimate, -5.0, 1e-5);
        assert_near(found.highest_curvature().estimate, 0.5, 1e-5);
    }
}

#[test]
fn momentum_raises_the_edge_of_stability() {
    let at_minimum = |step| {
        let diagnoser = Diagnoser::builder(step).momentum(0.5).build().unwrap();
        let found = diagnoser.diagnose(&noisy(cosine(), 1.0), &[std::f64::consts::PI, 0.0]);
        found.unwrap().next_step()
    };
    assert!(!at_minimum(2.9).contains("unstable"));
    assert!(at_minimum(3.1).contains("unstable from 3."));
    let driver = Driver::new(Diagnoser::builder(0.1).momentum(0.5).build().unwrap());
    let refusal = driver.escape(&cosine(), &[0.0; 2]).unwrap_err();
    assert_eq!(refusal, RunError::Saddle(Error::NotPlain));
}

#[test]
fn a_push_too_small_to_measure_is_not_called_stuck() {
    // The noise along u is 10⁻¹¹ of the whole.
    let oracle = Perturbed::new(cosine(), Perturbation::diagonal(&[1e-12, 0.1]).unwrap()).unwrap();
    let diagnoser = Diagnoser::builder(0.02).radius(0.5).build().unwrap();
    let found = diagnoser.diagnose(&oracle, &[0.0; 2]).unwrap();
    let exit = found.exit().unwrap();
    assert!(!exit.is_stuck() && !found.to_string().contains("stuck"));
    let median = (0.5 / (0.6745e-12 * (0.02_f64 / 1.005).sqrt())).ln() / 1.01_f64.ln();
    assert_near(exit.times().median(), median, 100.0);
}

#[test]
fn the_fall_is_the_depth_of_the_well_and_is_weighed_against_the_noise() {
    // u⁴/4 − τu²/2 has the depth τ²/4, and the noise adds μσ²/4 = 0.005.
    for (tau, is_worth_it) in [(1.0, true), (0.1, false)] {
        let oracle = noisy(Separable::double_well(2, tau).unwrap(), 1.0);
        let diagnoser = Diagnoser::new(0.01).unwrap();
        let found = diagnoser.diagnose(&oracle, &[0.0; 2]).unwrap();
        let exit = found.exit().unwrap();
        assert_near(exit.fall().estimate / (tau * tau / 4.0), 1.0, 0.05);
        assert_near(exit.noise_cost(), 0.005, 0.0006);
        assert_eq!(exit.is_worth_taking(), is_worth_it);
        assert_eq!(found.next_step().starts_with("keep running"), is_worth_it);
    }
}

#[test]
fn the_exit_direction_leads_to_the_deeper_well() {
    // The wells of u(u + 2)(u − 0.5) lie at −2 and 0.5, and the first is 2 deep.
    let oracle = from_fn(1, |w, sign: &f64, out| {
        out[0] = w[0] * (w[0] + 2.0) * (w[0] - 0.5) + sign;
    })
    .with_draw(|rng| if rng.random() { 1.0 } else { -1.0 });
    let found = Diagnoser::new(0.01).unwrap().diagnose(&oracle, &[0.0]);
    let exit = found.unwrap().exit().unwrap().clone();
    assert_eq!(exit.direction(), [-1.0]);
    assert_near(exit.fall().estimate, 2.0, 0.1);
}

#[test]
fn a_radius_beyond_the_basin_is_never_reached() {
    let oracle = noisy(Separable::double_well(2, 1.0).unwrap(), 0.1);
    let diagnoser = Diagnoser::builder(0.05).radius(3.0).build().unwrap();
    let found = diagnoser.diagnose(&oracle, &[0.0; 2]).unwrap();
    assert_eq!(found.exit().unwrap().times().median(), f64::INFINITY);
    assert!(found.to_string().contains("a basin lies nearer"), "{found}");
}

#[test]
fn on_a_slope_the_way_out_is_told_too() {
    let found = Diagnoser::new(0.01).unwrap();
    let found = found.diagnose(&noisy(cosine(), 0.1), &[0.0, 0.2]).unwrap();
    assert!(found.is_in(Region::LargeGradient));
    assert!(found.to_string().contains("in 8 runs of 10"), "{found}");
}

#[test]
fn the_highest_curvature_lies_within_its_limits_on_small_batches() {
    // At this minimum H = diag(8, 2, 3), and a batch of 8 is often a third off.
    let problem = pca(&[4.0, 2.0, 1.0]);
    for seed in 0..20 {
        let diagnoser = Diagnoser::builder(0.001).batch(8).seed(seed).build();
        let found = diagnoser.unwrap().diagnose(&problem, &[2.0, 0.0, 0.0]);
        let highest = found.unwrap().highest_curvature();
        assert!(highest.lower < 8.0 && 8.0 < highest.upper, "{highest:?}");
    }
}

#[test]
fn the_kth_of_n_runs_is_the_quantile_k_over_n_plus_one() {
    let times = ExitTimes::new(&[30.0, 10.0, 40.0, 20.0]).unwrap();
    assert_eq!(
        [0.2, 0.5, 0.8].map(|p| times.quantile(p).unwrap()),
        [10.0, 25.0, 40.0]
    );
    assert!(times.quantile(0.1).unwrap() < 10.0 && times.quantile(0.9).unwrap() > 40.0);
    assert_near(times.probability_by(24), 0.49, 1e-9);
    let alike = ExitTimes::new(&[7.0; 50]).unwrap();
    assert_eq!(
        (alike.probability_by(6), alike.probability_by(7)),
        (0.0, 1.0)
    );
    assert!(ExitTimes::new(&[]).is_err() && ExitTimes::new(&[f64::NAN]).is_err());
}
