use crate::error::require_size;
use crate::{HessianProduct, OracleError, Value};

/// The largest relative error that passes. Central differences of a smooth function reach 10⁻⁹.
const TOLERANCE: f64 = 1e-6;

/// Why a derivative did not pass its check.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum CheckError<E> {
    /// The oracle failed.
    #[error("the oracle failed: {0}")]
    Oracle(E),
    /// θ does not fit the oracle.
    #[error(transparent)]
    Input(OracleError),
    /// The derivative differs from the central difference.
    #[error(
        "the derivative of output {output} in coordinate {coordinate} is {given}, but finite differences give {measured}"
    )]
    #[non_exhaustive]
    Mismatch {
        /// Which output was differentiated: 0 for a value, or a coordinate of the gradient.
        output: usize,
        /// The coordinate of θ that moved.
        coordinate: usize,
        /// What the oracle gave.
        given: f64,
        /// The central difference.
        measured: f64,
    },
}

/// Compares the gradient at θ with central differences of the value, and returns the worst error.
///
/// Errors are relative to the derivative's largest entry, after allowing for rounding. The loss
/// must be smooth within 10⁻⁵·(1 + |θⱼ|) of θ.
///
/// # Errors
/// If the worst error exceeds 10⁻⁶, θ has the wrong length, or the oracle fails.
pub fn check_gradient<O: Value>(
    oracle: &O,
    theta: &[f64],
    sample: &O::Sample,
) -> Result<f64, CheckError<O::Error>> {
    require_size("theta", theta.len(), oracle.dim()).map_err(CheckError::Input)?;
    let mut gradient = vec![0.0; theta.len()];
    oracle
        .gradient(theta, sample, &mut gradient)
        .map_err(CheckError::Oracle)?;
    check_jacobian(theta, 1, &gradient, |at, out| {
        out[0] = oracle.value(at, sample)?;
        Ok(())
    })
}

/// Compares Hessian products at θ with central differences of the gradient, as [`check_gradient`]
/// does. It forms the whole Hessian, so check a small instance of a large problem.
///
/// # Errors
/// If the worst error exceeds 10⁻⁶, θ has the wrong length, or the oracle fails.
pub fn check_hessian<O: HessianProduct>(
    oracle: &O,
    theta: &[f64],
    sample: &O::Sample,
) -> Result<f64, CheckError<O::Error>> {
    let dim = oracle.dim();
    require_size("theta", theta.len(), dim).map_err(CheckError::Input)?;
    let mut hessian = vec![0.0; dim * dim];
    for (coordinate, column) in hessian.chunks_exact_mut(dim.max(1)).enumerate() {
        let axis: Vec<f64> = (0..dim).map(|j| f64::from(j == coordinate)).collect();
        oracle
            .hessian_product(theta, sample, &axis, column)
            .map_err(CheckError::Oracle)?;
    }
    check_jacobian(theta, dim, &hessian, |at, out| {
        oracle.gradient(at, sample, out)
    })
}

/// `jacobian` holds the derivatives of all outputs of `function`, one coordinate after another.
fn check_jacobian<E>(
    theta: &[f64],
    outputs: usize,
    jacobian: &[f64],
    function: impl Fn(&[f64], &mut [f64]) -> Result<(), E>,
) -> Result<f64, CheckError<E>> {
    let scale = jacobian
        .iter()
        .fold(f64::MIN_POSITIVE, |largest, entry| entry.abs().max(largest));
    let mut worst = 0.0_f64;
    for (coordinate, column) in jacobian.chunks_exact(outputs.max(1)).enumerate() {
        let step = f64::EPSILON.cbrt() * (1.0 + theta[coordinate].abs());
        let shifted = |shift: f64| {
            let (mut at, mut out) = (theta.to_vec(), vec![0.0; outputs]);
            at[coordinate] += shift;
            function(&at, &mut out)
                .map(|()| out)
                .map_err(CheckError::Oracle)
        };
        let (above, below) = (shifted(step)?, shifted(-step)?);
        let (far_above, far_below) = (shifted(2.0 * step)?, shifted(-2.0 * step)?);
        for (output, &given) in column.iter().enumerate() {
            let measured = (above[output] - below[output]) / (2.0 * step);
            // Where the derivative vanishes, the difference is all rounding and truncation.
            let coarse = (far_above[output] - far_below[output]) / (4.0 * step);
            let rounding = 4.0 * f64::EPSILON * (above[output].abs() + below[output].abs()) / step;
            let excess = (given - measured).abs() - rounding - (coarse - measured).abs();
            if excess.is_nan() || excess / scale > TOLERANCE || given.is_infinite() {
                return Err(CheckError::Mismatch {
                    output,
                    coordinate,
                    given,
                    measured,
                });
            }
            worst = worst.max(excess / scale);
        }
    }
    Ok(worst)
}
