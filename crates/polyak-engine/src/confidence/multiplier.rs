//! The half-lengths of symmetric intervals, in standard errors.

use statrs::distribution::{ContinuousCDF, Normal, StudentsT};

use super::quantile::share_outside;
use crate::Error;
use crate::error::require;

/// The number of samples at which [`IntervalKind::Anytime`](crate::IntervalKind) is tightest.
pub const ANYTIME_SAMPLES: f64 = 10_000.0;

/// From here on a closed form for Student's t is right to seven digits, while the incomplete beta
/// function starts to lose them.
const MANY_DEGREES: f64 = 1000.0;

pub(crate) fn normal_multiplier(level: f64) -> Result<f64, Error> {
    Ok(-Normal::standard().inverse_cdf(0.5 * share_outside(level)?))
}

/// The degrees of freedom of a variance from so many replicas, of data with `data` degrees.
pub(crate) fn combined_freedom(replicas: usize, data: f64) -> f64 {
    let own = replicas.saturating_sub(1) as f64;
    own / (1.0 + own / data)
}

/// The quantile of Student's t with the same tail as the normal quantile `z` ≥ 0.
///
/// It is NaN unless `degrees_of_freedom` is positive. Infinitely many give `z`.
pub fn student_multiplier(z: f64, degrees_of_freedom: f64) -> f64 {
    let freedom = degrees_of_freedom;
    if freedom == f64::INFINITY {
        return z;
    }
    if freedom >= MANY_DEGREES {
        return (freedom * (z * z / (freedom - 0.5)).exp_m1()).sqrt();
    }
    match StudentsT::new(0.0, 1.0, freedom) {
        Ok(student) if z >= 0.0 => student.inverse_cdf(Normal::standard().sf(z)).abs(),
        _ => f64::NAN,
    }
}

/// What replaces z for intervals that hold at all numbers of samples at once, and so survive
/// peeking: Robbins's normal mixture, as in Waudby-Smith and others' asymptotic confidence sequences.
///
/// It is least when `samples` is `tightest_at`, which must be chosen before looking. At the level
/// 0.95 it is then 3.04, and it is 3.6 at a hundred times as many.
///
/// # Errors
/// Unless 0 < `level` < 1, and both numbers of samples are positive and finite.
pub fn anytime_multiplier(level: f64, samples: f64, tightest_at: f64) -> Result<f64, Error> {
    let penalty = -2.0 * share_outside(level)?.ln();
    for (name, value) in [
        ("the number of samples", samples),
        ("tightest_at", tightest_at),
    ] {
        let holds = value > 0.0 && value.is_finite();
        require(name, value, holds, "positive and finite")?;
    }
    // The best nρ² solves u − ln(1 + u) = penalty. Newton's method falls to it from above.
    let mut best = 2.0 * penalty + 2.0;
    for _ in 0..20 {
        best -= (best - best.ln_1p() - penalty) * (1.0 + best) / best;
    }
    let u = best * samples / tightest_at;
    Ok(((1.0 + u.recip()) * (u.ln_1p() + penalty)).sqrt())
}
