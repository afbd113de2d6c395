//! The map between the design's columns and the standardised ones that the fit works in.

use serde::{Deserialize, Serialize};

use crate::linalg::{Square, add_scaled, dot};

/// A column is collinear if the earlier ones leave less than this share of it unexplained.
const LEAST_PIVOT: f64 = 1e-10;

const LOOP_VALUES: usize = 128;

/// x̃ = (x\[kept\] − centre)/scale. Only a design with an intercept is centred. The intercept is
/// then the first column, with centre 0 and scale 1.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Scaling {
    /// The number of the design's columns.
    pub(crate) terms: usize,
    /// Those that are not collinear.
    pub(crate) kept: Vec<usize>,
    pub(crate) centre: Vec<f64>,
    pub(crate) scale: Vec<f64>,
    /// A row for each dropped column, whose product with x̃ is that column's original value.
    pub(crate) aliases: Vec<f64>,
}

impl Scaling {
    pub(crate) fn identity(terms: usize) -> Self {
        Self {
            terms,
            kept: (0..terms).collect(),
            centre: vec![0.0; terms],
            scale: vec![1.0; terms],
            aliases: Vec::new(),
        }
    }

    /// Drops each column that is collinear with earlier ones, given the XᵀX of all the
    /// standardised columns. A constant column has scale 0.
    pub(crate) fn from_gram(centre: &[f64], scale: &[f64], gram: &Square) -> Self {
        // The rows of the kept columns' Cholesky factor.
        let mut factor: Vec<Vec<f64>> = Vec::new();
        let (mut kept, mut dropped) = (Vec::new(), Vec::new());
        for (j, &spread) in scale.iter().enumerate() {
            let mut row = Vec::with_capacity(kept.len() + 1);
            for (place, (&i, earlier)) in kept.iter().zip(&factor).enumerate() {
                row.push((gram.get(j, i) - dot(&row, &earlier[..place])) / earlier[place]);
            }
            let pivot = gram.get(j, j) - dot(&row, &row);
            if spread > 0.0 && pivot > LEAST_PIVOT * gram.get(j, j) {
                row.push(pivot.sqrt());
                factor.push(row);
                kept.push(j);
            } else {
                dropped.push((j, row));
            }
        }
        let mut aliases = Vec::new();
        for (j, mut alias) in dropped {
            for place in (0..alias.len()).rev() {
                let coefficient = alias[place] / factor[place][place];
                add_scaled(&mut alias[..place], -coefficient, &factor[place]);
                alias[place] = coefficient * scale[j];
            }
            alias.resize(kept.len(), 0.0);
            alias
                .iter_mut()
                .take(1)
                .for_each(|intercept| *intercept += centre[j]);
            aliases.extend(alias);
        }
        Self {
            terms: gram.dim(),
            centre: kept.iter().map(|&j| centre[j]).collect(),
            scale: kept.iter().map(|&j| scale[j]).collect(),
            kept,
            aliases,
        }
    }

    /// The number of standardised columns.
    pub(crate) fn dim(&self) -> usize {
        self.kept.len()
    }

    /// Appends the standardised form of the design's rows `x`.
    pub(crate) fn standardise(&self, x: &[f64], out: &mut Vec<f64>) {
        let gathered: Vec<f64>;
        let x = if self.dim() == self.terms {
            x
        } else {
            let rows = x.chunks_exact(self.terms);
            gathered = rows
                .flat_map(|row| self.kept.iter().map(|&j| row[j]))
                .collect();
            &gathered
        };
        // Several rows to a loop, which then runs on whole vectors however few the terms.
        let rows = (LOOP_VALUES / self.dim()).max(1);
        let (centres, factors) = (self.centre.repeat(rows), self.reciprocals().repeat(rows));
        for values in x.chunks(centres.len()) {
            let columns = values.iter().zip(&centres).zip(&factors);
            out.extend(columns.map(|((value, centre), factor)| (value - centre) * factor));
        }
    }

    fn reciprocals(&self) -> Vec<f64> {
        self.scale.iter().map(|scale| scale.recip()).collect()
    }

    /// Turns each row of `thetas` into the kept columns' own units.
    pub(crate) fn unscale(&self, thetas: &mut [f64]) {
        let factors = self.reciprocals();
        for theta in thetas.chunks_exact_mut(self.dim()) {
            theta
                .iter_mut()
                .zip(&factors)
                .for_each(|(value, factor)| *value *= factor);
            theta[0] -= dot(theta, &self.centre);
        }
    }

    /// One value a term from one a kept column.
    pub(crate) fn spread<T: Copy>(&self, kept: &[T], dropped: T) -> Vec<T> {
        let mut all = vec![dropped; self.terms];
        self.kept
            .iter()
            .zip(kept)
            .for_each(|(&j, &value)| all[j] = value);
        all
    }

    /// The design's coefficients, with 0 for a dropped term.
    pub(crate) fn to_original(&self, theta: &[f64]) -> Vec<f64> {
        let mut kept = theta.to_vec();
        self.unscale(&mut kept);
        self.spread(&kept, 0.0)
    }

    /// The matrix that [`unscale`](Self::unscale) applies.
    pub(crate) fn readout(&self) -> Square {
        Square::from_fn(self.dim(), |i, j| match i {
            _ if i == j => self.scale[j].recip(),
            0 => -self.centre[j] / self.scale[j],
            _ => 0.0,
        })
    }

    /// The kept terms' standard deviations in their own units, from a standardised covariance.
    pub(crate) fn std_errors(&self, covariance: &Square) -> Vec<f64> {
        let readout = self.readout();
        let variance = |j| match j {
            0 => dot(readout.row(0), &covariance.apply(readout.row(0))),
            _ => covariance.get(j, j) * readout.get(j, j).powi(2),
        };
        (0..self.dim())
            .map(|j| variance(j).max(0.0).sqrt())
            .collect()
    }

    /// The inverse of [`to_original`](Self::to_original).
    #[allow(clippy::wrong_self_convention)]
    pub(crate) fn from_original(&self, theta: &[f64]) -> Vec<f64> {
        let kept: Vec<f64> = self.kept.iter().map(|&j| theta[j]).collect();
        let mut scaled: Vec<f64> = kept.iter().zip(&self.scale).map(|(t, s)| t * s).collect();
        scaled[0] += dot(&kept, &self.centre);
        scaled
    }
}
