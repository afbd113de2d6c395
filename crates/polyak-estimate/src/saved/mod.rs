//! What is saved, in types of its own with named fields, so that the others are free to change.

mod solution;
mod stream;

use faer::Mat;
use polyak_engine::save::{Floats, SaveError};
use serde::{Deserialize, Serialize};

use crate::linalg::columns;
use crate::undetermined::{Lack, Undetermined};
use crate::whitening::Precision;

fn malformed(cause: impl ToString) -> SaveError {
    SaveError::Encoding(cause.to_string())
}

fn check(holds: bool) -> Result<(), SaveError> {
    holds
        .then_some(())
        .ok_or_else(|| malformed("its parts do not fit together"))
}

fn vector(Floats(values): Floats, length: usize) -> Result<Vec<f64>, SaveError> {
    check(values.len() == length).map(|()| values)
}

/// A matrix is saved column after column.
fn entries(matrix: &Mat<f64>) -> Floats {
    Floats(columns(matrix).flatten().copied().collect())
}

fn matrix(saved: Floats, rows: usize, columns: usize) -> Result<Mat<f64>, SaveError> {
    let values = vector(saved, rows.saturating_mul(columns))?;
    Ok(Mat::from_fn(rows, columns, |j, k| values[k * rows + j]))
}

const LACKS: [(Lack, &str); 4] = [
    (Lack::Flat, "flat"),
    (Lack::Separation, "separation"),
    (Lack::ExactRows, "single-row"),
    (Lack::PerfectFit, "perfect-fit"),
];

#[derive(Serialize, Deserialize)]
struct SavedUndetermined {
    lack: String,
    directions: Floats,
    units: Floats,
    single_precision: bool,
}

impl SavedUndetermined {
    fn new(it: &Undetermined) -> Self {
        let names = LACKS.iter().filter(|(lack, _)| *lack == it.lack);
        Self {
            lack: names.map(|(_, name)| *name).collect(),
            directions: entries(&it.directions),
            units: it.units.clone().into(),
            single_precision: it.precision == Precision::Single,
        }
    }

    fn open(self, dim: usize) -> Result<Undetermined, SaveError> {
        let known = LACKS.iter().find(|(_, name)| *name == self.lack);
        let count = self.directions.0.len() / dim;
        Ok(Undetermined {
            lack: known.map_or(Lack::Flat, |(lack, _)| *lack),
            directions: matrix(self.directions, dim, count)?,
            units: vector(self.units, dim)?,
            precision: match self.single_precision {
                true => Precision::Single,
                false => Precision::Double,
            },
        })
    }
}
