//! Faults of a gradient that would otherwise pass for a hard problem.

use crate::differences::{self, USABLE};
use crate::error::{Error, LARGEST, Result};
use crate::linalg::{
    from_columns, largest, norm, normals, ratio, times, transposed_times, zip_with,
};
use crate::subset::Subset;
use crate::whitening::{Moments, Whitening};

/// What single precision, summed in another order, may change of a coordinate's largest gradient.
const REPEATABLE: f64 = 1e-3;

/// How far exact products may be from differences, which are themselves good to a few per cent.
const MISMATCH: f64 = 0.2;

/// Refuses the first number of these rows' gradients that cannot be squared.
pub(crate) fn require_bounded(gradients: &[f64], rows: &[usize]) -> Result<(), Error> {
    let dim = gradients.len() / rows.len();
    let unbounded = gradients
        .iter()
        .position(|value| value.is_nan() || value.abs() > LARGEST);
    unbounded.map_or(Ok(()), |at| {
        Err(Error::NotFinite {
            row: rows[at / dim],
            coordinate: at % dim,
            value: gradients[at],
        })
    })
}

pub(crate) fn require_finite(rows: &Subset, theta: &[f64]) -> Result<()> {
    (rows.batches())
        .try_for_each(|batch| Ok(require_bounded(&rows.collect(theta, &batch)?, &batch)?))
}

/// Asks for the first batch twice, and then for half of it.
pub(crate) fn require_repeatable(rows: &Subset, theta: &[f64]) -> Result<()> {
    let (dim, batch) = (rows.dim, rows.batches().next().unwrap_or_default());
    let first = rows.collect(theta, &batch)?;
    let sizes = Vec::from_iter((0..dim).map(|j| largest(first[j..].iter().step_by(dim).copied())));
    let differs = |batch: &[usize]| -> Result<bool> {
        let again = rows.collect(theta, batch)?;
        let mut entries = again.iter().zip(&first).zip(sizes.iter().cycle());
        Ok(entries.any(|((a, b), size)| (a - b).abs() > REPEATABLE * size))
    };
    if differs(&batch)? {
        return Err(Error::Random.into());
    }
    match differs(&batch[..batch.len().div_ceil(2)])? {
        true => Err(Error::DependsOnBatch.into()),
        false => Ok(()),
    }
}

/// Compares one exact product, if the user has them, with a difference.
pub(crate) fn require_true_products(
    rows: &Subset,
    theta: &[f64],
    whitening: &Whitening,
) -> Result<()> {
    let direction = times(&whitening.basis, &normals(0, whitening.rank()));
    compare_product(rows, theta, &direction, |x| {
        norm(&transposed_times(&whitening.basis, x))
    })
}

/// The same where the gradients have yet to be whitened.
pub(crate) fn require_true_products_at(rows: &Subset, theta: &[f64]) -> Result<()> {
    match Moments::new(rows, theta)? {
        Some(moments) => require_true_products(
            rows,
            theta,
            &Whitening::new(rows, theta, &moments, moments.sizes())?,
        ),
        None => Ok(()),
    }
}

/// The same along any direction, and in any norm.
pub(crate) fn compare_product(
    rows: &Subset,
    theta: &[f64],
    direction: &[f64],
    length: impl Fn(&[f64]) -> f64,
) -> Result<()> {
    let Some(exact) = rows.products(theta, &from_columns(rows.dim, &[direction]))? else {
        return Ok(());
    };
    let measured = differences::along(
        rows,
        theta,
        direction,
        differences::first_step(theta, direction),
    )?;
    let error = zip_with(exact.col_as_slice(0), &measured.slope, |a, b| a - b);
    let mismatch = ratio(length(&error), length(&measured.slope));
    match measured.roughness < 0.1 * USABLE && (mismatch > MISMATCH || mismatch.is_nan()) {
        true => Err(Error::WrongProduct {
            percent: 100.0 * mismatch,
        }
        .into()),
        false => Ok(()),
    }
}
