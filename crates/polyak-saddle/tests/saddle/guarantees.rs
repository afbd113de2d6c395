use polyak_saddle::{
    CovarianceSmoothness, Error, ExitLaw, Guarantees, NoiseBound, SaddleGuarantees,
};
use polyak_saddle::{ShortTermModel, Smoothness};

use crate::{assert_near, diagonal};

fn base(step: f64, variance: f64) -> Result<Guarantees, Error> {
    Guarantees::new(
        Smoothness::new(1.0, 3.0)?,
        NoiseBound::new(2.0, variance)?,
        step,
        0.1,
    )
}

#[test]
fn the_limit_of_34_and_zero_noise_are_refused_by_name() {
    assert!(base(0.399, 1.0).is_ok());
    let message = base(0.4, 1.0).unwrap_err().to_string();
    assert_eq!(
        message,
        "step is 0.4, but must be below 2/(δ(1 + β²)) = 0.4"
    );
    assert_eq!(base(0.1, 0.0), Err(Error::NoNoise));
}

#[test]
fn conditions_of_the_saddle_results_are_reported() {
    let unmet = |step, tau| {
        SaddleGuarantees::new(base(step, 1.0).unwrap(), 2, tau, 0.5)
            .unwrap()
            .unmet_conditions()
    };
    assert!(unmet(0.1, 0.5).is_empty());
    assert_eq!(
        unmet(0.11, 2.0),
        ["μ ≤ Mπ/(2δ), for (148)", "τ ≤ δ, or H is empty"]
    );
}

#[test]
fn a_descent_larger_than_the_whole_gap_is_withheld() {
    let promised = SaddleGuarantees::new(base(0.001, 100.0).unwrap(), 100, 0.5, 1.0).unwrap();
    assert_eq!(promised.descent_within(1.0), None);
    assert_eq!(promised.descent_within(3.0), Some(2.5));
}

#[test]
fn assumptions_evaluate_their_bounds() {
    assert_near(
        Smoothness::new(1.0, 3.0).unwrap().cubic_remainder(2.0),
        4.0,
        1e-12,
    );
    assert_near(
        NoiseBound::new(2.0, 3.0).unwrap().fourth_moment_at(0.5),
        13.0,
        1e-12,
    );
    let covariance = CovarianceSmoothness::new(3.0, 0.5).unwrap();
    assert_eq!(
        (covariance.change_over(4.0), covariance.remainder_order()),
        (6.0, 1.25)
    );
    assert!(CovarianceSmoothness::new(3.0, 2.0).is_err());
}

#[test]
fn the_exit_law_inverts_itself_and_reduces_to_plain_growth() {
    let law = ExitLaw::with_slope(0.001, 0.4, 2.0, 1.0, 0.02).unwrap();
    for probability in [0.01, 0.5, 0.9] {
        assert_near(
            law.probability_by(law.quantile(probability).unwrap() as u64),
            probability,
            1e-3,
        );
    }
    // 0.001 doubles ten times on its way to 1.024.
    let noiseless = ExitLaw::with_slope(1.0, 1.0, 0.0, 1.024, -0.001).unwrap();
    assert_near(noiseless.quantile(0.9).unwrap(), 10.0, 1e-9);
    assert_eq!(ExitLaw::new(0.01, 1.0, 0.0, 1.0), Err(Error::Stuck));
}

#[test]
fn short_term_moments_reach_the_stationary_law_or_report_overflow() {
    let model = |curvature: f64| {
        ShortTermModel::new(
            0.1,
            diagonal(&[curvature]).as_ref(),
            &[3.0],
            diagonal(&[1.0]).as_ref(),
        )
        .unwrap()
    };
    let settled = model(2.0).moments(u64::MAX).unwrap();
    assert_near(settled.mean()[0], 1.5, 1e-12);
    assert_near(settled.covariance()[(0, 0)], 0.01 / 0.36, 1e-12);
    assert_eq!(model(2.0).moments(0).unwrap().mean_square(), 0.0);
    assert!(model(-2.0).moments(100_000).is_err());
}
