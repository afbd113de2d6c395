//! Decides which columns earlier ones explain, by a Cholesky factorisation that leaves those out.

use crate::data::scaling::Scaling;
use crate::data::shear::{Shear, Shears};
use crate::linalg::{Square, add_scaled, dot};

/// A column is collinear if the earlier ones leave less than this share of it unexplained.
const LEAST_PIVOT: f64 = 1e-10;

/// With less than this share, a product or power is sheared.
const SHEARED_PIVOT: f64 = 1e-7;

/// A standardised coefficient below this plays no part in explaining a column.
const NEGLIGIBLE: f64 = 1e-3;

/// The columns' centres and scales, and the XᵀX of all of them once standardised. A constant
/// column has scale 0.
pub(crate) struct Standardised {
    pub(crate) centre: Vec<f64>,
    pub(crate) scale: Vec<f64>,
    pub(crate) gram: Square,
}

/// The kept columns, and their rows of the Cholesky factor.
#[derive(Default)]
struct Factor {
    kept: Vec<usize>,
    rows: Vec<Vec<f64>>,
}

impl Factor {
    /// Column j's row of the factor, and the sum of squares that the kept columns leave of it.
    fn row(&self, gram: &Square, j: usize) -> (Vec<f64>, f64) {
        let mut row = Vec::with_capacity(self.kept.len() + 1);
        for (place, (&i, earlier)) in self.kept.iter().zip(&self.rows).enumerate() {
            row.push((gram.get(j, i) - dot(&row, &earlier[..place])) / earlier[place]);
        }
        let pivot = gram.get(j, j) - dot(&row, &row);
        (row, pivot)
    }

    fn keep(&mut self, j: usize, mut row: Vec<f64>, pivot: f64) {
        row.push(pivot.sqrt());
        self.rows.push(row);
        self.kept.push(j);
    }

    /// The coefficients of a column on the kept ones before it, from its row.
    fn regression(&self, mut row: Vec<f64>) -> Vec<f64> {
        for place in (0..row.len()).rev() {
            row[place] /= self.rows[place][place];
            let coefficient = row[place];
            add_scaled(&mut row[..place], -coefficient, &self.rows[place]);
        }
        row
    }
}

impl Standardised {
    /// The shears that nearly collinear columns need, where a `computed` one is among them. Other
    /// columns were rounded before they came, so their last digits mean nothing.
    pub(crate) fn shears(&self, computed: &[bool]) -> Shears {
        let (mut factor, mut shears) = (Factor::default(), Vec::new());
        for j in (0..self.scale.len()).filter(|&j| self.scale[j] > 0.0) {
            let (row, pivot) = factor.row(&self.gram, j);
            let share = pivot / self.gram.get(j, j);
            if share < SHEARED_PIVOT {
                let parts = || {
                    factor
                        .kept
                        .iter()
                        .copied()
                        .zip(factor.regression(row.clone()))
                };
                if computed[j] || parts().any(|(k, it)| computed[k] && it.abs() > NEGLIGIBLE) {
                    let parts = parts().map(|(k, it)| (k, it * self.scale[j] / self.scale[k]));
                    shears.push(Shear {
                        column: j,
                        parts: parts.collect(),
                    });
                }
            }
            if share > LEAST_PIVOT {
                factor.keep(j, row, pivot);
            }
        }
        Shears(shears)
    }

    /// Drops each column that is collinear with earlier ones, or of which they leave no more than
    /// `noise(j)`, a sum of squares in its own units. The columns were measured after `shears`.
    /// None if one of those needs a column that is dropped.
    pub(crate) fn scaling(&self, shears: &Shears, noise: impl Fn(usize) -> f64) -> Option<Scaling> {
        let Self {
            centre,
            scale,
            gram,
        } = self;
        let (mut factor, mut dropped) = (Factor::default(), Vec::new());
        for (j, &spread) in scale.iter().enumerate() {
            let (row, pivot) = factor.row(gram, j);
            let is_noise = shears.of_column(j).is_some() && pivot * spread * spread <= noise(j);
            if spread > 0.0 && pivot > LEAST_PIVOT * gram.get(j, j) && !is_noise {
                factor.keep(j, row, pivot);
            } else {
                dropped.push((j, factor.regression(row)));
            }
        }
        let kept = factor.kept;
        let place = |term: usize| kept.binary_search(&term).ok();
        if shears
            .0
            .iter()
            .flat_map(|it| &it.parts)
            .any(|&(k, _)| place(k).is_none())
        {
            return None;
        }
        let mut scaling = Scaling {
            terms: gram.dim(),
            centre: kept.iter().map(|&j| centre[j]).collect(),
            scale: kept.iter().map(|&j| scale[j]).collect(),
            shears: shears.renumbered(place),
            kept,
            aliases: Vec::new(),
        };
        let restoration = (!shears.is_empty()).then(|| scaling.restoration());
        for (j, mut alias) in dropped {
            alias
                .iter_mut()
                .for_each(|coefficient| *coefficient *= scale[j]);
            alias.resize(scaling.dim(), 0.0);
            alias
                .iter_mut()
                .take(1)
                .for_each(|intercept| *intercept += centre[j]);
            if let Some((shear, restoration)) = shears.of_column(j).zip(restoration.as_ref()) {
                for (place, value) in alias.iter_mut().enumerate() {
                    *value += shear
                        .parts
                        .iter()
                        .map(|&(k, it)| it * restoration[(k, place)])
                        .sum::<f64>();
                }
            }
            scaling.aliases.extend(alias);
        }
        Some(scaling)
    }
}
