//! Directions that the rows do not determine, and what is withheld because of them.

use faer::Mat;

use crate::common::moved;
use crate::linalg::{columns, from_columns, norm, normals, scaled, times, zip_with};
use crate::whitening::{Precision, Whitening};

/// Why they do not.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Lack {
    Flat,
    Separation,
    ExactRows,
    PerfectFit,
}

#[derive(Debug, Clone)]
pub(crate) struct Undetermined {
    pub(crate) lack: Lack,
    /// Each has length 1 once it is multiplied by `units`.
    pub(crate) directions: Mat<f64>,
    pub(crate) units: Vec<f64>,
    pub(crate) precision: Precision,
}

impl Undetermined {
    pub(crate) fn new(lack: Lack, directions: &Mat<f64>, whitening: &Whitening) -> Self {
        let units = whitening.units();
        let unit = |v: &[f64]| scaled(norm(&zip_with(v, &units, |v, unit| v * unit)).recip(), v);
        Self {
            lack,
            directions: from_columns(units.len(), &Vec::from_iter(columns(directions).map(unit))),
            units,
            precision: whitening.precision,
        }
    }

    /// The axes of the `withheld` coordinates, if there are any.
    pub(crate) fn of_coordinates(
        lack: Lack,
        withheld: &[bool],
        std_errors: &[f64],
    ) -> Option<Self> {
        let units = Vec::from_iter(
            std_errors
                .iter()
                .map(|it| if it.is_normal() { it.recip() } else { 1.0 }),
        );
        let axes = Vec::from_iter((0..units.len()).filter(|&j| withheld[j]));
        let directions = Mat::from_fn(units.len(), axes.len(), |j, k| {
            f64::from(j == axes[k]) / units[j]
        });
        (!axes.is_empty()).then_some(Self {
            lack,
            directions,
            units,
            precision: Precision::Double,
        })
    }

    /// For each coordinate, whether it changes along one of the directions.
    pub(crate) fn coordinates(&self) -> Vec<bool> {
        let least = self.precision.pick(1e-5, 1e-3);
        let rows = self.directions.row_iter().zip(&self.units);
        rows.map(|(row, unit)| row.norm_max() * unit > least)
            .collect()
    }

    /// For each value of `function`, whether it does. Its change along the directions is set against
    /// its change along any, over a step as long as the least standard error.
    pub(crate) fn changes<E>(
        &self,
        theta: &[f64],
        std_errors: &[f64],
        mut function: impl FnMut(&[f64]) -> Result<Vec<f64>, E>,
    ) -> Result<Vec<bool>, E> {
        const PROBES: u64 = 4;
        let centre = function(theta)?;
        let errors = zip_with(std_errors, &self.units, |error, unit| error * unit);
        let least = errors
            .into_iter()
            .filter(|error| error.is_normal())
            .reduce(f64::min)
            .unwrap_or(1e-3);
        // A short step keeps a curved direction straight, but single precision would not see it.
        let (length, share) = match (self.precision, Precision::of(&centre)) {
            (Precision::Double, Precision::Double) => (0.01 * least, 1e-5),
            _ => (least, 1e-2),
        };
        let mut squares = [(); 2].map(|()| vec![0.0; centre.len()]);
        for probe in 0..PROBES {
            let along = times(&self.directions, &normals(probe, self.directions.ncols()));
            let any = zip_with(
                &normals(PROBES + probe, theta.len()),
                &self.units,
                |z, unit| z / unit,
            );
            for (direction, squares) in [along, any].iter().zip(&mut squares) {
                let ahead = function(&moved(theta, length, direction))?;
                let behind = function(&moved(theta, -length, direction))?;
                for ((square, a), b) in squares.iter_mut().zip(ahead).zip(behind) {
                    *square += (a - b).powi(2);
                }
            }
        }
        let [along, any] = squares;
        Ok(along
            .iter()
            .zip(any)
            .map(|(along, any)| along.is_nan() || *along > share * share * any)
            .collect())
    }
}
