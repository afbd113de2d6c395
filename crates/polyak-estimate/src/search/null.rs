//! Directions along which no row has a gradient, at a point where the others are at their best.
//!
//! | Curvature along one | Meaning |
//! |---|---|
//! | none | it is flat, or θ has run off along it |
//! | negative | a saddle, such as a mixture's equal components |
//! | positive, the same for all rows | a penalty settles it |
//! | positive otherwise | a row or a few are fitted exactly, and their noise cannot be seen |

use faer::Mat;

use super::fading::changes;
use crate::common::{dot, moved};
use crate::curvature::Curvature;
use crate::differences::{self, Difference, SMOOTH, first_step};
use crate::error::{Obstacle, Result};
use crate::linalg::{
    Eigen, columns, from_columns, largest, norm, ratio, rescaled, scaled, symmetrised, times,
    transposed_times, zip_with,
};
use crate::subset::Subset;
use crate::undetermined::{Lack, Undetermined};
use crate::whitening::Whitening;

/// Most of these directions are flat, and for them every trial of a step is in vain.
const RUNGS: usize = 3;

pub(super) enum Finding {
    Saddle(Vec<f64>),
    Minimum {
        curvature: Box<Curvature>,
        undetermined: Option<Undetermined>,
    },
}

/// The part of the way from the start that lies along the null directions.
pub(super) fn drift(whitening: &Whitening, theta: &[f64], start: &[f64]) -> Vec<f64> {
    let weighted = zip_with(&moved(theta, -1.0, start), &whitening.units(), |x, unit| {
        x * unit * unit
    });
    times(
        &whitening.null,
        &transposed_times(&whitening.null, &weighted),
    )
}

/// Whether going back along that part changes the gradients, and going on does not.
fn has_run_off(rows: &Subset, theta: &[f64], drift: &[f64]) -> Result<bool> {
    let sums = changes(
        rows,
        theta,
        &[moved(theta, -1.0, drift), moved(theta, 0.25, drift)],
    )?;
    let total = |k: usize| {
        (0..rows.dim)
            .map(|j| ratio(sums[k][j], sums[0][j] + sums[1][j]))
            .sum::<f64>()
    };
    Ok(total(1) > 1e-3 && total(2) < 1e-3 * total(1))
}

/// The curvature along the null directions.
struct Bends {
    /// Directions that span them, with a difference and a product with H for each.
    basis: Mat<f64>,
    found: Vec<Difference>,
    products: Mat<f64>,
    /// As [`remaining_curvature`] gives them. The first `flat` values could be error.
    values: Vec<f64>,
    mixtures: Mat<f64>,
    flat: usize,
}

impl Bends {
    /// A strong curvature's error hides a weak one that is mixed with it, as under a penalty on
    /// columns of unlike sizes. So they are measured again, apart, for as long as that finds more.
    fn new(
        basis: Mat<f64>,
        rows: &Subset,
        theta: &[f64],
        whitening: &Whitening,
        curvature: &Curvature,
    ) -> Result<Self> {
        let along = |basis| Self::along(basis, rows, theta, whitening, curvature);
        let (mut bends, units) = (along(basis)?, whitening.units());
        while (1..bends.values.len()).contains(&bends.flat) && bends.values[0] >= -1.0 {
            let unit =
                |v: &[f64]| scaled(norm(&zip_with(v, &units, |v, unit| v * unit)).recip(), v);
            let apart = Vec::from_iter(columns(&(&bends.basis * &bends.mixtures)).map(unit));
            let again = along(from_columns(rows.dim, &apart))?;
            if again.flat >= bends.flat || again.values[0] < -1.0 {
                break;
            }
            bends = again;
        }
        Ok(bends)
    }

    fn along(
        basis: Mat<f64>,
        rows: &Subset,
        theta: &[f64],
        whitening: &Whitening,
        curvature: &Curvature,
    ) -> Result<Self> {
        let steps =
            Vec::from_iter(columns(&basis).map(|direction| 10.0 * first_step(theta, direction)));
        let enough = whitening.precision.pick(10.0 * SMOOTH, 100.0 * SMOOTH);
        let found = differences::search(rows, theta, &basis, &steps, enough, RUNGS)?;
        let products = from_columns(rows.dim, &Vec::from_iter(found.iter().map(|it| &it.slope)));
        let (values, mixtures) =
            remaining_curvature(rows, whitening, curvature, &basis, &products, &found)?;
        let flat = values.partition_point(|&value| value <= 1.0);
        Ok(Self {
            basis,
            found,
            products,
            values,
            mixtures,
            flat,
        })
    }

    /// The mixtures that curve upwards.
    fn curved(&self) -> Mat<f64> {
        self.mixtures
            .subcols(self.flat, self.values.len() - self.flat)
            .to_owned()
    }

    /// `curvature` with those added, unless there are none or it is then not regular.
    fn extend(&self, curvature: &Curvature) -> Result<Option<Curvature>> {
        let curved = self.curved();
        if curved.ncols() == 0 {
            return Ok(None);
        }
        let whole = curvature.extended(&(&self.basis * &curved), &(&self.products * &curved))?;
        Ok(whole.is_regular().then_some(whole))
    }
}

/// The curvature together with that of the null directions that curve upwards, if any do.
pub(super) fn extend(
    rows: &Subset,
    theta: &[f64],
    whitening: &Whitening,
    curvature: &Curvature,
) -> Result<Option<Curvature>> {
    // A strong curvature along the gradient itself would hide theirs, so it is taken out first.
    let mixed = Bends::along(whitening.null.clone(), rows, theta, whitening, curvature)?;
    let basis = adjusted(&mixed.basis, &mixed.products, curvature);
    Bends::new(basis, rows, theta, whitening, curvature)?.extend(curvature)
}

pub(super) fn examine(
    rows: &Subset,
    theta: &[f64],
    start: &[f64],
    whitening: &Whitening,
    curvature: Curvature,
) -> Result<Finding> {
    let null = &whitening.null;
    let minimum = |curvature, lack, directions: &Mat<f64>| {
        let undetermined =
            (directions.ncols() > 0).then(|| Undetermined::new(lack, directions, whitening));
        Ok(Finding::Minimum {
            curvature: Box::new(curvature),
            undetermined,
        })
    };
    if null.ncols() == 0 {
        return minimum(curvature, Lack::Flat, null);
    }
    if has_run_off(rows, theta, &drift(whitening, theta, start))? {
        return match whitening.rank() {
            0 => Err(Obstacle::Separation.into()),
            _ => minimum(curvature, Lack::Separation, null),
        };
    }

    let bends = Bends::new(null.clone(), rows, theta, whitening, &curvature)?;
    let (values, flat) = (&bends.values, bends.flat);
    let directions = &bends.basis * &bends.mixtures;
    if values[0] < -1.0 {
        let down = directions.col_as_slice(0);
        let pull = times(&bends.products, bends.mixtures.col_as_slice(0));
        return Ok(Finding::Saddle(moved(
            down,
            1.0,
            &curvature.newton_step(&pull),
        )));
    }
    if flat == values.len() {
        return match whitening.rank() {
            0 => Err(Obstacle::Saddle.into()),
            _ => minimum(curvature, Lack::Flat, null),
        };
    }

    let curved = bends.curved();
    let more = &bends.basis * &curved;
    let whole = bends.extend(&curvature)?.unwrap_or(curvature);
    let reach = |mixture: &[f64]| {
        largest(
            mixture
                .iter()
                .zip(&bends.found)
                .map(|(share, it)| share / it.step),
        )
        .recip()
    };
    let trials = Vec::from_iter(columns(&more).zip(columns(&curved).map(reach)));
    let alike = differences::secants(rows, theta, &trials)?
        .iter()
        .all(|it| it.changed_rows > 0.9 * rows.count());
    match (whitening.rank(), alike) {
        (0, _) => minimum(whole, Lack::PerfectFit, null),
        (_, true) => minimum(whole, Lack::Flat, &directions.subcols(0, flat).to_owned()),
        (_, false) => minimum(whole, Lack::ExactRows, null),
    }
}

/// Directions whose `products` with H are known, each with the move of the others that it calls for.
fn adjusted(directions: &Mat<f64>, products: &Mat<f64>, curvature: &Curvature) -> Mat<f64> {
    let moves = Vec::from_iter(columns(products).map(|product| curvature.newton_step(product)));
    directions + from_columns(directions.nrows(), &moves)
}

/// The eigenvalues of the curvature along the null directions, once the others have adjusted, in
/// units of what could be error. With them, each eigenvector as a mixture of those directions.
fn remaining_curvature(
    rows: &Subset,
    whitening: &Whitening,
    curvature: &Curvature,
    basis: &Mat<f64>,
    products: &Mat<f64>,
    found: &[Difference],
) -> Result<(Vec<f64>, Mat<f64>)> {
    let Whitening {
        null,
        sizes,
        spreads,
        precision,
        ..
    } = whitening;
    let remaining = symmetrised(&(products.transpose() * adjusted(basis, products, curvature)));

    let strongest = largest(
        spreads
            .iter()
            .enumerate()
            .map(|(k, s)| s * s * curvature.jacobian[(k, k)]),
    );
    let extents = Vec::from_iter(null.row_iter().map(|row| row.norm_max()));
    let factor = |(k, direction): (usize, &[f64])| {
        // The direction is itself inexact; and on a curved valley floor, θ is slightly off it.
        let length: f64 = direction
            .iter()
            .zip(sizes)
            .map(|(v, size)| (v * size).powi(2))
            .sum();
        let inexact = 100.0 * precision.resolution().powi(2) * strongest * length;
        let off = 0.2 * dot(&found[k].magnitudes, &extents) / rows.count().sqrt();
        Some(inexact + off)
            .filter(|&error| error > 0.0)
            .map_or(1.0, |error| error.sqrt().recip())
    };
    let factors = Vec::from_iter(columns(basis).enumerate().map(factor));
    let Eigen { values, vectors } = Eigen::new(&rescaled(&remaining, &factors))?;
    Ok((
        values,
        Mat::from_fn(factors.len(), factors.len(), |k, l| {
            factors[k] * vectors[(k, l)]
        }),
    ))
}
