//! The crate as its users call it.

mod baselines;
mod calibration;
mod estimates;
#[cfg(feature = "figure")]
mod figures;
mod verdicts;

const GRID: [f64; 4] = [1.0, 4.0, 16.0, 64.0];

#[track_caller]
fn assert_close(found: f64, expected: f64, tolerance: f64) {
    assert!(
        (found - expected).abs() <= tolerance,
        "found {found}, expected {expected}"
    );
}
