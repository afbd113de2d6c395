//! What the families of an outcome with two values share.

use statrs::function::gamma::ln_gamma;

use crate::family::rules::Saturated;

/// For a `share` of successes among some `trials`.
pub(super) fn saturated(share: f64, trials: f64) -> Saturated {
    if share == 0.0 || share == 1.0 {
        return Saturated::default();
    }
    let loss = -share * share.ln() - (1.0 - share) * (-share).ln_1p();
    let ln_factorial = |part: f64| ln_gamma(part * trials + 1.0);
    let orders = ln_factorial(1.0) - ln_factorial(share) - ln_factorial(1.0 - share);
    Saturated {
        loss,
        log_likelihood: orders - trials * loss,
    }
}
