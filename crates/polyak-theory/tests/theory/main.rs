//! Expected values are closed forms, the paper's definitions computed plainly, or quadrature in SciPy.

mod bounds;
mod distances;
mod formulas;
mod linear;

#[track_caller]
fn assert_near(actual: f64, expected: f64, tolerance: f64) {
    let error = (actual - expected).abs();
    assert!(
        error <= tolerance,
        "{actual} is not {expected} ± {tolerance}"
    );
}

#[track_caller]
fn assert_refused<T>(result: Result<T, polyak_theory::Error>, message: &str) {
    assert_eq!(
        result.err().map(|error| error.to_string()).as_deref(),
        Some(message)
    );
}
