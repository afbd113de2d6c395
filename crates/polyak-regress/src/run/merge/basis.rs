//! One set of standardised columns for parts that each had their own.

use faer::{Mat, MatRef};

use crate::data::{Scaling, Shears, Standardised};
use crate::error::{Error, Result};
use crate::linalg::Square;

/// A column whose spread is below this share of the numbers that were summed for it is constant.
const ROUNDING: f64 = 1e-11;

/// Some rows, known by their XᵀX in their own standardised columns.
pub(crate) struct Part<'a> {
    pub(crate) scaling: &'a Scaling,
    pub(crate) gram: &'a Square,
    /// A, such that the part's coefficients are A times the whole's.
    pub(crate) embedding: MatRef<'a, f64>,
}

pub(crate) struct Basis {
    pub(crate) scaling: Scaling,
    pub(crate) gram: Square,
    /// For each part, the matrix M that turns its standardised rows into the whole's. Its
    /// standardised coefficients are Mᵀ times the whole's.
    pub(crate) maps: Vec<Mat<f64>>,
}

impl Basis {
    /// Shears, centres and scales the whole's `terms` columns over all the parts' rows, and drops those
    /// that are collinear even then.
    pub(crate) fn of(
        parts: &[Part<'_>],
        shears: &Shears,
        terms: usize,
        intercept: bool,
        rows: u64,
    ) -> Result<Self> {
        let to_terms = |part: &Part<'_>| {
            let mut matrix = part.embedding.transpose() * part.scaling.restoration();
            (0..matrix.ncols()).for_each(|j| shears.apply_to_row(matrix.col_as_slice_mut(j)));
            matrix
        };
        let mut to_whole: Vec<Mat<f64>> = parts.iter().map(to_terms).collect();
        let mut centre = vec![0.0; terms];
        let mut weight = rows as f64;
        if intercept {
            let sums = gram_of(parts, &to_whole, terms);
            weight = sums.get(0, 0);
            for j in 1..terms {
                centre[j] = sums.get(0, j) / weight;
                to_whole
                    .iter_mut()
                    .for_each(|to_terms| to_terms[(j, 0)] -= centre[j]);
            }
        }
        let gram = gram_of(parts, &to_whole, terms);
        if !gram.is_finite() {
            return Err(Error::overflow());
        }
        let noise = rounding_noise(parts, terms);
        let scale = |j: usize| match gram.get(j, j) {
            _ if intercept && j == 0 => 1.0,
            squares if squares > noise[j] => (squares / weight).sqrt(),
            _ => 0.0,
        };
        let scale: Vec<f64> = (0..terms).map(scale).collect();
        let factor = |j: usize| {
            if scale[j] > 0.0 {
                scale[j].recip()
            } else {
                0.0
            }
        };
        let gram = Square::from_fn(terms, |i, j| gram.get(i, j) * factor(i) * factor(j));
        let all = Standardised {
            centre,
            scale: scale.clone(),
            gram,
        };
        let Some(scaling) = all.scaling(shears, |j| noise[j]) else {
            return Self::of(parts, &Shears::default(), terms, intercept, rows);
        };

        let kept = &scaling.kept;
        let map = |to_terms: &Mat<f64>| {
            Mat::from_fn(kept.len(), to_terms.ncols(), |i, j| {
                to_terms[(kept[i], j)] * factor(kept[i])
            })
        };
        Ok(Self {
            maps: to_whole.iter().map(map).collect(),
            gram: all.gram.select(kept),
            scaling,
        })
    }
}

/// map·matrix·mapᵀ.
pub(crate) fn mapped(map: &Mat<f64>, matrix: &Square) -> Square {
    Square::from_mat((map * matrix.view() * map.transpose()).as_ref())
}

fn gram_of(parts: &[Part<'_>], to_whole: &[Mat<f64>], terms: usize) -> Square {
    let mut gram = Square::zeros(terms);
    for (part, to_terms) in parts.iter().zip(to_whole) {
        gram.add_scaled(1.0, &mapped(to_terms, part.gram));
    }
    gram
}

/// The sum of squares that rounding alone could give each of the whole's columns.
fn rounding_noise(parts: &[Part<'_>], terms: usize) -> Vec<f64> {
    let mut noise = vec![0.0; terms];
    for part in parts {
        let restoration = part.scaling.restoration();
        for own in 0..part.scaling.terms {
            let entries = part.gram.diagonal().enumerate();
            let squares: f64 = entries
                .map(|(j, sum)| (ROUNDING * restoration[(own, j)]).powi(2) * sum)
                .sum();
            for (term, noise) in noise.iter_mut().enumerate() {
                *noise += part.embedding[(own, term)].powi(2) * squares;
            }
        }
    }
    noise
}
