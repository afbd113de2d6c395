use polyak_theory::faer::{Col, Mat, mat};
use polyak_theory::schedule::{Averaging, Constant, Polynomial, Schedule, from_fn};
use polyak_theory::{Linearisation, normal_cdf};

use crate::{assert_near, assert_refused};

fn hessian() -> Mat<f64> {
    mat![[2.0, 0.5, 0.25], [0.5, 1.5, -0.3], [0.25, -0.3, 1.0]]
}

/// It has a pair of complex eigenvalues.
fn rotating() -> Mat<f64> {
    mat![[1.0, -1.5, 0.25], [1.2, 0.8, -0.3], [0.0, 0.6, 1.0]]
}

/// It has one eigenvector only.
fn defective() -> Mat<f64> {
    mat![[1.0, 3.0, 0.0], [0.0, 1.0, 1.0], [0.0, 0.0, 1.0]]
}

fn noise() -> Mat<f64> {
    mat![[1.0, 0.3, -0.2], [0.3, 2.0, 0.4], [-0.2, 0.4, 0.5]]
}

fn steps(k0: f64, gamma: f64) -> Polynomial {
    Polynomial::new(0.5, k0, gamma).unwrap()
}

/// (20) as it is written, with the iterates weighed by `weights`.
fn share(jacobian: &Mat<f64>, i: usize, weights: &[f64], schedule: &impl Schedule) -> Mat<f64> {
    let identity = Mat::<f64>::identity(3, 3);
    let (mut product, mut sum) = (identity.clone(), weights[i] * &identity);
    for (j, weight) in weights.iter().enumerate().skip(i + 1) {
        product = product * (&identity - schedule.step(j as u64) * jacobian);
        sum += *weight * &product;
    }
    schedule.step(i as u64) * sum
}

#[test]
fn the_recursions_match_the_definitions_for_any_schedule_and_averaging() {
    for jacobian in [hessian(), rotating(), defective()] {
        match_the_definitions(&jacobian);
    }
}

fn match_the_definitions(jacobian: &Mat<f64>) {
    const N: u64 = 25;
    let schedule = from_fn(|k| 0.3 / (2.0 + (k as f64).sin()));
    let vector = |i: u64| Col::from_fn(3, |a| (1.7 * i as f64 + a as f64).cos());
    let slice = |column: &Col<f64>| Vec::from_iter(column.iter().copied());
    let rules = [0, 7, 100].map(Averaging::burn_in);
    for averaging in rules.into_iter().chain([Averaging::efficient(5)]) {
        let mut weights = Vec::from_iter((0..N - 1).map(|k| averaging.weight(k, &schedule)));
        weights.push(averaging.last_weight(N - 1, &schedule));
        let total: f64 = weights.iter().sum();
        let linear = Linearisation::new(jacobian.as_ref(), noise().as_ref(), schedule).unwrap();
        let linear = linear
            .averaging(averaging)
            .start(&slice(&vector(0)))
            .unwrap();

        let (mut statistic, mut bootstrap) = (linear.statistic(), linear.bootstrap_covariance());
        let (mut sigma, mut sigma_b, mut w) = (Mat::zeros(3, 3), Mat::zeros(3, 3), Col::zeros(3));
        for i in 1..N {
            let q = share(jacobian, i as usize, &weights, &schedule);
            assert_near((linear.q(i, N).unwrap() - &q).norm_max(), 0.0, 1e-13);
            if *jacobian == hessian() {
                let listed = linear.q_sequence(N).unwrap().matrix(i).unwrap();
                assert_near((listed - &q).norm_max(), 0.0, 1e-13);
            }
            let kick = &q * vector(i) / total.sqrt();
            sigma += &q * noise() * q.transpose() / total;
            sigma_b += &kick * kick.transpose();
            w -= 3.0 * kick;
            statistic.push_scaled(3.0, &slice(&vector(i))).unwrap();
            bootstrap.push(&slice(&vector(i))).unwrap();
        }
        let mean =
            share(jacobian, 0, &weights, &schedule) * vector(0) / (schedule.step(0) * total.sqrt());
        assert_near((linear.sigma_n(N).unwrap() - sigma).norm_max(), 0.0, 1e-12);
        assert_near(
            (bootstrap.covariance().unwrap() - sigma_b).norm_max(),
            0.0,
            1e-12,
        );
        for a in 0..3 {
            assert_near(statistic.value().unwrap()[a], w[a], 1e-13);
            assert_near(linear.mean(N).unwrap()[a], mean[a], 1e-13);
        }
    }
}

#[test]
fn sigma_infinity_solves_its_equation() {
    for jacobian in [hessian(), rotating(), defective()] {
        let linear = Linearisation::new(jacobian.as_ref(), noise().as_ref(), steps(1.0, 0.75));
        let back = &jacobian * linear.unwrap().sigma_infinity() * jacobian.transpose();
        assert_near((back - noise()).norm_max(), 0.0, 1e-14);
    }
}

#[test]
fn intervals_built_on_the_limit_cover_as_scipy_says() {
    let rows = [
        (1.0, 0.0, 0.8316420735364316),
        (1.0, 1.0, 0.7885707842604797),
        (1.0, 5.0, 0.18562332334758536),
        (1000.0, 0.0, 0.9909457846369847),
    ];
    for (k0, start, expected) in rows {
        let linear = Linearisation::scalar(1.0, 1.0, steps(k0, 0.9)).unwrap();
        let linear = linear.start(&[start]).unwrap();
        assert_near(
            linear.interval_coverage(&[-3.0], 4096, 0.95).unwrap(),
            expected,
            1e-11,
        );
        assert_near(
            linear.ellipsoid_coverage(4096, 0.95).unwrap(),
            expected,
            1e-8,
        );
    }
    let (hessian, noise) = (mat![[1.0, 0.2], [0.2, 0.8]], mat![[1.0, 0.0], [0.0, 2.0]]);
    let plane = Linearisation::new(hessian.as_ref(), noise.as_ref(), steps(1.0, 0.9)).unwrap();
    let coverage = plane
        .start(&[1.0, -2.0])
        .unwrap()
        .ellipsoid_coverage(4096, 0.95);
    assert_near(coverage.unwrap(), 0.32927509597004173, 1e-8);
}

#[test]
fn the_lasting_approach_to_the_limit_is_told_from_a_passing_one() {
    // Looking at every n finds the distance under 0.015 first at 758, and last above it at 87644.
    let linear = Linearisation::scalar(1.0, 1.0, steps(100.0, 0.75)).unwrap();
    let within = |last_n| linear.n_within(0.015, last_n).unwrap();
    assert_near(within(1000).unwrap() as f64 / 758.0, 1.005, 0.007);
    assert_eq!(within(20_000), None);
    assert_near(within(500_000).unwrap() as f64 / 87644.0, 1.005, 0.006);
}

#[test]
fn a_distant_start_delays_the_approach_to_the_limit() {
    let centred = Linearisation::scalar(1.0, 1.0, steps(1.0, 0.6)).unwrap();
    let distant = centred.clone().start(&[20.0]).unwrap();
    let [early, late] =
        [&centred, &distant].map(|it| it.n_within(0.05, 1_000_000).unwrap().unwrap());
    assert!(distant.interval_coverage(&[1.0], early, 0.95).unwrap() < 0.5);
    // The mean is by a backward recursion here, and by a forward one there.
    let distance = |n| {
        let limit = distant.limit_law().unwrap();
        distant
            .law(n)
            .unwrap()
            .convex_distance(&limit)
            .unwrap()
            .upper()
    };
    assert!(distance(late) <= 0.05 && distance(late - late / 50) > 0.05);
}

#[test]
fn the_samples_for_a_width_follow_the_closed_form() {
    // Steps of 1 forget all at once: x₀ = 30, and xₖ = −ηₖ, so θ̄ₙ is N(30/n, 4(n − 1)/n²).
    let linear = Linearisation::scalar(1.0, 4.0, Constant::new(1.0).unwrap()).unwrap();
    let linear = linear.start(&[30.0]).unwrap();
    // (2·1.96·2/0.2)² = 1536.6
    assert_eq!(linear.limit_n_for_width(&[1.0], 0.2, 0.95), Ok(1537));
    let covered = |n: f64| {
        let below = |end: f64| normal_cdf((end * n - 30.0) / (4.0 * (n - 1.0)).sqrt());
        below(0.1) - below(-0.1)
    };
    let n = linear
        .n_for_width(&[1.0], 0.2, 0.95, 10_000)
        .unwrap()
        .unwrap() as f64;
    assert!(covered(n) >= 0.95 && covered(0.989 * n) < 0.95, "{n}");
    assert_eq!(linear.n_for_width(&[1.0], 0.2, 0.95, 1600), Ok(None));
    assert_refused(
        linear.limit_n_for_width(&[1.0], 0.0, 0.95),
        "the width is 0, but must be positive and finite",
    );
}

#[test]
fn an_infinite_first_step_spoils_only_its_own_share() {
    let linear = Linearisation::scalar(1.0, 1.0, steps(0.0, 0.75)).unwrap();
    let linear = linear.start(&[1.0]).unwrap();
    assert_near(linear.mean(2).unwrap()[0], 1.5 / 2_f64.sqrt(), 1e-15);
    assert_eq!(linear.q_sequence(2).unwrap().eigenvalues(), [0.0, 0.5]);
    assert_refused(linear.q(0, 2), "the step size is inf, but must be finite");
}

#[test]
fn bad_input_is_named() {
    let new =
        |g: Mat<f64>, s: Mat<f64>| Linearisation::new(g.as_ref(), s.as_ref(), steps(1.0, 0.6));
    let identity = || Mat::identity(2, 2);
    for unstable in [
        mat![[1.0, 0.5], [0.0, -1e-3]],
        mat![[0.0, 1.0], [-1.0, 0.0]],
        mat![[1.0, 2.0], [0.5, 1.0]],
        mat![[1.0, 2.0], [0.5, f64::NAN]],
    ] {
        assert_refused(
            new(unstable, identity()),
            "the Jacobian must be finite, and each of its eigenvalues must have a positive real part",
        );
    }
    assert_refused(
        new(mat![[1.0, 0.5], [0.0, 1e-9]], identity()).and_then(|it| it.q_sequence(5)),
        "the Hessian must be symmetric, but differs from its transpose at (0, 1)",
    );
    assert_refused(
        new(mat![[1.0, 0.0], [0.0, -2.0]], identity()),
        "the Hessian has the eigenvalue -2e0, but must be positive definite",
    );
    assert_refused(
        new(identity(), noise()),
        "the noise covariance has size 3, but must have size 2",
    );
    assert_refused(
        new(identity(), f64::NAN * identity()),
        "the noise covariance is NaN, but must be finite",
    );

    let linear = new(identity(), identity()).unwrap();
    assert_refused(linear.sigma_n(1), "n is 1, but must be at least 2");
    assert_refused(linear.q(5, 5), "the index i is 5, but must be less than n");
    assert_refused(
        linear.q_sequence(1 << 30),
        "n·d is 2147483648, but must be at most 2^28",
    );
    assert_refused(
        linear.sigma_at(&[9, 8]),
        "n is 8, but must be at least 1, and at least the n before it",
    );
    assert_refused(
        linear.statistic().push(&[1.0]),
        "the vector has size 1, but must have size 2",
    );
}

#[test]
fn a_vanishing_level_has_vanishing_coverage() {
    let identity = Mat::identity(2, 2);
    let linear = Linearisation::new(identity.as_ref(), identity.as_ref(), steps(1.0, 0.6)).unwrap();
    let linear = linear.start(&[0.5, 1.0]).unwrap();
    for level in [1e-15, 1e-153, 1e-256] {
        assert_near(linear.ellipsoid_coverage(2, level).unwrap(), 0.0, 1e-9);
    }
}

#[test]
fn divergence_is_an_error() {
    let linear = Linearisation::scalar(1.0, 1.0, Constant::new(5.0).unwrap()).unwrap();
    for error in [
        linear.sigma_n(1000).unwrap_err(),
        linear.q(0, 1000).unwrap_err(),
    ] {
        assert!(matches!(
            error,
            polyak_theory::Error::Diverged { n: 1000, .. }
        ));
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_million_steps_in_ten_dimensions_take_under_fifty_megabytes() {
    let hessian = Mat::from_fn(10, 10, |a, b| 0.3_f64.powi(a.abs_diff(b) as i32));
    let linear = Linearisation::new(
        hessian.as_ref(),
        Mat::identity(10, 10).as_ref(),
        steps(1.0, 0.6),
    )
    .unwrap();
    let (sigma, limit) = (linear.sigma_n(1_000_000).unwrap(), linear.sigma_infinity());
    assert_near((sigma - &limit).norm_l2() / limit.norm_l2(), 0.0, 0.02);

    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let peak = status
        .lines()
        .find_map(|line| line.strip_prefix("VmHWM:"))
        .unwrap();
    let kilobytes: u64 = peak.trim_end_matches("kB").trim().parse().unwrap();
    println!("the peak was {kilobytes} kB");
    assert!(kilobytes < 50_000, "the peak was {kilobytes} kB");
}
