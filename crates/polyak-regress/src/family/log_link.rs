//! What the families with a log link share.

use statrs::function::{factorial, gamma::ln_gamma};

use crate::family::rules::Totals;

/// The Taylor coefficients of size·exp(rate·δ).
pub(super) fn exponential_series(size: f64, rate: f64) -> [f64; 6] {
    let mut series = [size; 6];
    for k in 1..6 {
        series[k] = series[k - 1] * rate / k as f64;
    }
    series
}

/// A start for the intercept, which is the fit itself if there is no offset.
pub(super) fn intercept(totals: &Totals) -> f64 {
    (totals.outcome / totals.weight).ln() - totals.offset / totals.weight
}

/// ln y!, from a table where y is a small whole number.
pub(super) fn ln_factorial(y: f64) -> f64 {
    match y.fract() == 0.0 && y < 170.0 {
        true => factorial::ln_factorial(y as u64),
        false => ln_gamma(y + 1.0),
    }
}

/// y·ln y, which tends to 0 with y.
pub(super) fn y_ln_y(y: f64) -> f64 {
    if y == 0.0 { 0.0 } else { y * y.ln() }
}
