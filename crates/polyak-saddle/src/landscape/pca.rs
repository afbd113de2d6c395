use faer::{Mat, MatRef};
use rand::{Rng, RngExt};

use super::{Landscape, StationaryPoint, matrix_of, oracle};
use crate::error::{self, Error};
use crate::linalg::{Eigen, add_scaled, assign, dot, normal};

/// Streaming principal components: J(w) = ‖w‖⁴/4 − wᵀCw/2, for C = E xxᵀ.
///
/// A sample is x, and its gradient is ‖w‖²w − x(xᵀw). Each eigenpair (λ, v) of C gives the
/// stationary points ±√λ·v. The leading pair gives the minima, and all others are saddles.
///
/// With a [`rank`](Self::rank) r, w holds the r columns of a matrix U one after another, and
/// J = (‖UUᵀ − C‖² − ‖C‖²)/4. Rotating the columns changes nothing, so r(r − 1)/2 directions
/// are flat.
#[derive(Debug, Clone)]
pub struct Pca {
    covariance: Mat<f64>,
    eigen: Eigen,
    /// The rows to draw from, or none for Gaussian samples.
    rows: Vec<f64>,
    rank: usize,
}

impl Pca {
    /// Draws x ~ N(0, C).
    ///
    /// # Errors
    /// If `covariance` is not a covariance matrix.
    pub fn gaussian(covariance: MatRef<'_, f64>) -> Result<Self, Error> {
        Ok(Self {
            eigen: Eigen::of_covariance("covariance", covariance)?,
            covariance: covariance.to_owned(),
            rows: Vec::new(),
            rank: 1,
        })
    }

    /// Draws with replacement from `rows`, which lie one after another. Centre them first.
    ///
    /// # Errors
    /// Unless there are one or more whole rows of `columns` finite numbers.
    pub fn from_rows(rows: Vec<f64>, columns: usize) -> Result<Self, Error> {
        let count = rows
            .len()
            .div_ceil(error::at_least_one("columns", columns)?)
            .max(1);
        error::vector("rows", &rows, count * columns)?;
        let data = MatRef::from_row_major_slice(&rows, count, columns);
        let covariance = data.transpose() * data / count as f64;
        Ok(Self {
            rows,
            ..Self::gaussian(covariance.as_ref())?
        })
    }

    /// Seeks the `rank` leading components at once.
    ///
    /// # Errors
    /// Unless `rank` is between 1 and the number of columns.
    pub fn rank(mut self, rank: usize) -> Result<Self, Error> {
        let fits = (1..=self.columns()).contains(&rank);
        error::require(
            "rank",
            rank as f64,
            fits,
            "between 1 and the number of columns",
        )?;
        self.rank = rank;
        Ok(self)
    }

    /// R_s(w) (18), the covariance of one sample's gradient.
    pub fn noise_covariance(&self, w: &[f64]) -> Mat<f64> {
        let (d, dim) = (self.columns(), self.size());
        let u = Mat::from_fn(d, self.rank, |i, a| super::entry(w, a * d + i));
        let cu = &self.covariance * &u;
        if self.rows.is_empty() {
            let ucu = u.transpose() * &cu;
            return Mat::from_fn(dim, dim, |row, column| {
                let (a, i, b, j) = (row / d, row % d, column / d, column % d);
                ucu[(a, b)] * self.covariance[(i, j)] + cu[(i, b)] * cu[(j, a)]
            });
        }
        let data = MatRef::from_row_major_slice(&self.rows, self.rows.len() / d, d);
        let scores = data * &u;
        let noise = Mat::from_fn(data.nrows(), dim, |n, k| {
            data[(n, k % d)] * scores[(n, k / d)] - cu[(k % d, k / d)]
        });
        noise.transpose() * &noise / data.nrows() as f64
    }

    fn columns(&self) -> usize {
        self.eigen.values.len()
    }

    fn size(&self) -> usize {
        self.columns() * self.rank
    }

    #[inline]
    fn draw_sample<R: Rng + ?Sized>(&self, rng: &mut R, x: &mut Vec<f64>) {
        let d = self.columns();
        x.clear();
        if self.rows.is_empty() {
            x.resize(d, 0.0);
            for (k, variance) in self.eigen.values.iter().enumerate() {
                add_scaled(x, variance.sqrt() * normal(rng), self.eigen.vector(k));
            }
        } else {
            let row = rng.random_range(0..self.rows.len() / d);
            x.extend_from_slice(&self.rows[row * d..][..d]);
        }
    }

    /// Adds `factor`·ABᵀC to `out`, for matrices held as their columns.
    #[inline]
    fn add_triple(&self, factor: f64, [a, b, c]: [&[f64]; 3], out: &mut [f64]) {
        let d = self.columns();
        for (out, c) in out.chunks_mut(d).zip(c.chunks(d)) {
            for (a, b) in a.chunks(d).zip(b.chunks(d)) {
                add_scaled(out, factor * dot(b, c), a);
            }
        }
    }

    /// Subtracts CV from `out`.
    fn subtract_covariance(&self, v: &[f64], out: &mut [f64]) {
        let d = self.columns();
        for (out, v) in out.chunks_mut(d).zip(v.chunks(d)) {
            for (j, value) in v.iter().enumerate() {
                add_scaled(out, -value, self.covariance.col_as_slice(j));
            }
        }
    }

    /// Writes the gradient of ‖UᵀU‖²/4.
    #[inline]
    fn write_quartic(&self, w: &[f64], out: &mut [f64]) {
        out.fill(0.0);
        self.add_triple(1.0, [w, w, w], out);
    }

    /// Writes the derivative of that gradient along `v`.
    fn write_quartic_product(&self, w: &[f64], v: &[f64], out: &mut [f64]) {
        out.fill(0.0);
        for factors in [[v, w, w], [w, v, w], [w, w, v]] {
            self.add_triple(1.0, factors, out);
        }
    }

    #[inline]
    fn sample_gradient(&self, w: &[f64], x: &[f64], out: &mut [f64]) {
        if self.rank == 1 {
            // The common case, without the loops over columns.
            let (square, score) = (dot(w, w), dot(x, w));
            return assign(out, w.iter().zip(x).map(|(w, x)| square * w - score * x));
        }
        self.write_quartic(w, out);
        self.add_triple(-1.0, [x, x, w], out);
    }

    fn sample_product(&self, w: &[f64], x: &[f64], direction: &[f64], out: &mut [f64]) {
        self.write_quartic_product(w, direction, out);
        self.add_triple(-1.0, [x, x, direction], out);
    }

    fn mean_gradient(&self, w: &[f64], out: &mut [f64]) {
        self.write_quartic(w, out);
        self.subtract_covariance(w, out);
    }

    /// The stationary point with the r − 1 leading components and component `last`, from 0.
    fn keeping(&self, last: usize) -> StationaryPoint {
        let index = |k: usize| self.columns() - 1 - k;
        let value = |k: usize| self.eigen.values[index(k)];
        let kept = || (0..self.rank - 1).chain([last]);
        let column = |k: usize| {
            self.eigen
                .vector(index(k))
                .iter()
                .map(move |v| v * value(k).sqrt())
        };
        let lowest = if last >= self.rank {
            value(last) - value(self.rank - 1)
        } else if self.rank > 1 {
            0.0
        } else if self.columns() > 1 {
            value(0) - value(1)
        } else {
            2.0 * value(0)
        };
        let risk = -kept().map(|k| value(k).powi(2)).sum::<f64>() / 4.0;
        StationaryPoint::new(self.size(), kept().flat_map(column), risk, lowest)
    }
}

oracle!(Pca, Vec<f64>);

impl Landscape for Pca {
    fn risk(&self, w: &[f64]) -> f64 {
        let mut pull = vec![0.0; self.size()];
        self.add_triple(0.5, [w, w, w], &mut pull);
        self.subtract_covariance(w, &mut pull);
        dot(w, &pull) / 2.0
    }

    fn hessian(&self, w: &[f64]) -> Mat<f64> {
        matrix_of(self.size(), |direction, out| {
            self.write_quartic_product(w, direction, out);
            self.subtract_covariance(direction, out);
        })
    }

    /// A minimum first, and then the saddles that swap its last component for each later one.
    /// At rank 1, these are √λ·v for the eigenvalues from the largest down.
    fn stationary_points(&self) -> Vec<StationaryPoint> {
        (self.rank - 1..self.columns())
            .map(|last| self.keeping(last))
            .collect()
    }
}
