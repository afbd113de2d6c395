//! The map between the design's columns and the standardised ones that the fit works in.

use serde::{Deserialize, Serialize};

use crate::data::shear::Shears;
use crate::linalg::{Square, dot, vectorised};

const LOOP_VALUES: usize = 128;

/// x̃ = (x\[kept\] − centre)/scale, after any shears. Only a design with an intercept is centred, and not in its sparse columns. The intercept is
/// then the first column, with centre 0 and scale 1.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Scaling {
    /// The number of the design's columns.
    pub(crate) terms: usize,
    /// Those that are not collinear.
    pub(crate) kept: Vec<usize>,
    pub(crate) centre: Vec<f64>,
    pub(crate) scale: Vec<f64>,
    /// Among the kept columns.
    pub(crate) shears: Shears,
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
            shears: Shears::default(),
            aliases: Vec::new(),
        }
    }

    /// Changes the design's columns by these shears alone.
    pub(crate) fn shearing(terms: usize, shears: Shears) -> Self {
        Self {
            shears,
            ..Self::identity(terms)
        }
    }

    /// The shears, among the design's columns.
    pub(crate) fn shears_of_terms(&self) -> Shears {
        self.shears.renumbered(|place| Some(self.kept[place]))
    }

    /// The number of standardised columns.
    pub(crate) fn dim(&self) -> usize {
        self.kept.len()
    }

    /// Appends the standardised form of the design's rows `x`.
    pub(crate) fn standardise(&self, x: &[f64], out: &mut Vec<f64>) {
        let start = out.len();
        if self.dim() == self.terms {
            out.extend_from_slice(x);
        } else {
            let rows = x.chunks_exact(self.terms);
            out.extend(rows.flat_map(|row| self.kept.iter().map(|&j| row[j])));
        }
        self.standardise_kept(&mut out[start..]);
    }

    /// Standardises rows of the kept columns in place.
    pub(crate) fn standardise_kept(&self, x: &mut [f64]) {
        if !self.shears.is_empty() {
            x.chunks_exact_mut(self.dim())
                .for_each(|row| self.shears.apply_to_row(row));
        }
        if self.centre.iter().all(|&it| it == 0.0) && self.scale.iter().all(|&it| it == 1.0) {
            return;
        }
        // Several rows to a loop, which then runs on whole vectors however few the terms.
        let rows = if self.dim() < LOOP_VALUES { 8 } else { 1 };
        let (centres, factors) = (self.centre.repeat(rows), self.reciprocals().repeat(rows));
        vectorised(
            #[inline(always)]
            || {
                for values in x.chunks_mut(centres.len()) {
                    for ((value, centre), factor) in values.iter_mut().zip(&centres).zip(&factors) {
                        *value = (*value - centre) * factor;
                    }
                }
            },
        );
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
            self.shears.undo_in_coefficients(theta);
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
        let mut columns = Square::from_fn(self.dim(), |i, j| f64::from(i == j));
        self.unscale(&mut columns.values);
        Square::from_fn(self.dim(), |i, j| columns.get(j, i))
    }

    /// The kept terms' standard deviations in their own units, from a standardised covariance.
    pub(crate) fn std_errors(&self, covariance: &Square) -> Vec<f64> {
        let readout = self.readout();
        let variance = |j| match j {
            _ if j == 0 || !self.shears.is_empty() => {
                dot(readout.row(j), &covariance.apply(readout.row(j)))
            }
            _ => covariance.get(j, j) * readout.get(j, j).powi(2),
        };
        (0..self.dim())
            .map(|j| variance(j).max(0.0).sqrt())
            .collect()
    }

    /// The inverse of [`to_original`](Self::to_original).
    #[allow(clippy::wrong_self_convention)]
    pub(crate) fn from_original(&self, theta: &[f64]) -> Vec<f64> {
        let mut kept: Vec<f64> = self.kept.iter().map(|&j| theta[j]).collect();
        self.shears.apply_to_coefficients(&mut kept);
        let mut scaled: Vec<f64> = kept.iter().zip(&self.scale).map(|(t, s)| t * s).collect();
        scaled[0] += dot(&kept, &self.centre);
        scaled
    }
}
