//! The guarantees, the exit law and the short-term model, against values worked by hand and plain
//! recursions.

use polyak_saddle::faer::{Col, Mat, mat};
use polyak_saddle::{ExitLaw, GrowthFactor, Guarantees, NoiseBound, Region, SaddleGuarantees};
use polyak_saddle::{ShortTermModel, Smoothness};

use crate::assert_near;

/// δ = 5, β = 3, σ² = 6, μ = 0.01 and π = 0.2.
fn base() -> Guarantees {
    let (smoothness, noise) = (Smoothness::new(5.0, 7.0), NoiseBound::new(3.0, 6.0));
    Guarantees::new(smoothness.unwrap(), noise.unwrap(), 0.01, 0.2).unwrap()
}

#[test]
fn the_one_step_constants_are_those_worked_by_hand() {
    let (base, noise) = (base(), NoiseBound::new(3.0, 6.0).unwrap());
    for (found, expected) in [
        (Smoothness::new(5.0, 7.0).unwrap().hessian_lipschitz(), 7.0),
        (noise.variance_at(0.5), 10.5),
        (noise.fourth_moment_at(0.5), 56.25),
        (base.step_limit(), 0.04),
        (base.c1(), 0.75),
        (base.c2(), 15.0),
        (base.gradient_threshold(), 1.2),
        (base.greatest_ascent(), 0.0015),
        (base.least_descent(), 0.0075),
        (base.change_at(4.0), -0.0285),
    ] {
        assert_near(found, expected, 1e-14);
    }
}

#[test]
fn the_saddle_constants_are_those_worked_by_hand() {
    let saddle = SaddleGuarantees::new(base(), 3, 0.4, 1.5).unwrap();
    // ln(2·3·6/1.5 + 1)/ln(1 + 2·0.01·0.4) = 403.97.
    assert_eq!(saddle.horizon(), 404);
    for (found, expected) in [
        (saddle.unrounded_horizon(), 25_f64.ln() / 1.008_f64.ln()),
        (saddle.step_limit(), 0.1),
        (saddle.visit_step_limit(), 0.06),
        (saddle.descent(), 0.045),
        (saddle.printed_descent(), 0.09),
        (saddle.sharp_descent(), 0.01 * (5.0 * 6.0 + 1.5) / 4.0),
        (saddle.round_bound(0.6).unwrap(), 2000.0),
        (saddle.iteration_bound(0.6).unwrap(), 2000.0 * 404.0),
    ] {
        assert_near(found / expected, 1.0, 1e-12);
    }
    for (gradient_squared, curvature, region, letter) in [
        (1.21, -9.0, Region::LargeGradient, "G"),
        (1.19, -0.4, Region::StrictSaddle, "H"),
        (1.19, -0.39, Region::SecondOrder, "M"),
    ] {
        assert_eq!(saddle.region(gradient_squared, curvature), Ok(region));
        assert_eq!(region.to_string(), letter);
    }
}

#[test]
fn the_growth_factor_is_the_power_that_33_writes() {
    let (delta, time, constant) = (1.5, 0.7, 5.0);
    // One step is above the switch to a series, and one below it.
    for step in [0.1, 0.005] {
        let factor = GrowthFactor::new(step, delta, time, 3, constant).unwrap();
        let base = (1.0 + step * delta).powi(3) + constant * step * step;
        let value = (base / (1.0 - step * delta).powi(2)).powf(time / step);
        let limit = (5.0 * time * delta).exp();
        assert_near(factor.value() / value, 1.0, 1e-12);
        assert_near(factor.limit() / limit, 1.0, 1e-14);
        assert_near(factor.ln_ratio(), (value / limit).ln(), 1e-12);
    }
    let fine = GrowthFactor::new(1e-12, delta, time, 3, constant).unwrap();
    assert_near(fine.ln_ratio() / fine.first_order_ln_ratio(), 1.0, 1e-9);
    assert!(GrowthFactor::new(0.5, 2.0, time, 3, constant).is_err());
    assert!(GrowthFactor::new(0.1, delta, time, 3, -153.0).is_err());
}

#[test]
fn the_exit_law_is_that_of_a_growing_gaussian() {
    let (step, rate, variance, radius) = (0.01, 0.4, 3.0, 5.0);
    // The variance of Σ μs/(1 + μλ)ʲ, over j ≥ 1.
    let growth: f64 = 1.0 + step * rate;
    let spread = step * (variance / (growth * growth - 1.0)).sqrt();
    let steps_from = |distance: f64| (radius / distance).ln() / growth.ln();
    let law = ExitLaw::new(step, rate, variance, radius).unwrap();
    assert_near(law.spread(), spread, 1e-13);
    assert_near(law.median(), steps_from(0.674_489_750_196 * spread), 1e-6);
    // From two spreads beside the crest, P(|2 + Z| ≥ 1) = Φ(1) + Φ(−3).
    let beside = ExitLaw::with_slope(step, rate, variance, radius, -2.0 * spread * rate).unwrap();
    let steps = beside.quantile(0.841_344_746_069 + 0.001_349_898_032);
    assert_near(steps.unwrap(), steps_from(spread), 1e-6);
}

#[test]
fn the_short_term_moments_follow_their_recursion() {
    let (step, relative, gradient) = (0.1, 0.7, [0.3, -0.8, 0.5]);
    let hessian = mat![[1.5, 0.4, -0.2], [0.4, -0.6, 0.3], [-0.2, 0.3, 0.9]];
    let noise = mat![[2.0, 0.5, 0.1], [0.5, 0.7, -0.2], [0.1, -0.2, 1.1]];
    let model = ShortTermModel::new(step, hessian.as_ref(), &gradient, noise.as_ref());
    let model = model.unwrap().relative_noise(relative).unwrap();

    let gradient = Col::from_fn(3, |i| gradient[i]);
    let shrink = Mat::<f64>::identity(3, 3) - step * &hessian;
    let (mut mean, mut covariance) = (Col::<f64>::zeros(3), Mat::<f64>::zeros(3, 3));
    let trace = |matrix: &Mat<f64>| matrix.diagonal().column_vector().sum();
    for steps in 1..=13 {
        let slope = &gradient - &hessian * &mean;
        let slopes = &slope * slope.transpose() + &hessian * &covariance * &hessian;
        let kick = step * step * (&noise + relative * relative * slopes);
        covariance = &shrink * &covariance * &shrink + kick;
        mean += step * slope;

        let moments = model.moments(steps).unwrap();
        (0..3).for_each(|i| assert_near(moments.mean()[i], mean[i], 1e-13));
        assert_near((moments.covariance() - &covariance).norm_max(), 0.0, 1e-13);
        let square = &covariance + &mean * mean.transpose();
        assert_near(moments.mean_square(), trace(&square), 1e-13);
        let change = trace(&(&hessian * &square)) / 2.0 - gradient.transpose() * &mean;
        assert_near(model.risk_change(steps).unwrap(), change, 1e-13);
        // Isserlis: E xᵢ²xⱼ² = E xᵢ²·E xⱼ² + 2(E xᵢxⱼ)² − 2mᵢ²mⱼ².
        let fourth = trace(&square).powi(2) + 2.0 * square.squared_norm_l2()
            - 2.0 * mean.squared_norm_l2().powi(2);
        assert_near(moments.gaussian_fourth_moment(), fourth, 1e-12);
    }
}
