//! Symmetric matrices: their validation and their eigenvectors.

use faer::{Mat, MatRef, Side};

use crate::error::{Error, Result, require, require_finite, require_size};

/// What rounding may leave of asymmetry, or of a negative eigenvalue, relative to the matrix.
const ROUNDING: f64 = 1e-9;

/// A copy of `matrix`, which must be square, finite and symmetric up to rounding.
pub(crate) fn symmetric(name: &'static str, matrix: MatRef<'_, f64>) -> Result<Mat<f64>> {
    let dim = matrix.nrows();
    require("the dimension", dim as f64, dim > 0, "at least 1")?;
    require_size(name, matrix.ncols(), dim)?;
    for row in 0..dim {
        for column in row..dim {
            let pair = [matrix[(row, column)], matrix[(column, row)]];
            require_finite(name, &pair)?;
            let scale = matrix[(row, row)].abs().sqrt() * matrix[(column, column)].abs().sqrt();
            if (pair[0] - pair[1]).abs() > ROUNDING * scale.max(pair[0].abs()) {
                return Err(Error::NotSymmetric { name, row, column });
            }
        }
    }
    Ok(mirrored(matrix))
}

/// The symmetric matrix with the upper triangle of `matrix`.
pub(crate) fn mirrored(matrix: MatRef<'_, f64>) -> Mat<f64> {
    let dim = matrix.nrows();
    Mat::from_fn(dim, dim, |a, b| matrix[(a.min(b), a.max(b))])
}

pub(crate) fn dot(x: &[f64], y: &[f64]) -> f64 {
    x.iter().zip(y).map(|(x, y)| x * y).sum()
}

/// Writes `matrix`ᵀ·`x` into `out`.
fn transposed_product(matrix: MatRef<'_, f64>, x: &[f64], out: &mut [f64]) {
    for (out, column) in out.iter_mut().zip(matrix.col_iter()) {
        *out = column.iter().zip(x).map(|(entry, x)| entry * x).sum();
    }
}

/// `matrix`·`x`.
pub(crate) fn product(matrix: MatRef<'_, f64>, x: &[f64]) -> Vec<f64> {
    let mut out = vec![0.0; matrix.nrows()];
    transposed_product(matrix.transpose(), x, &mut out);
    out
}

/// E·diag(λ)·Eᵀ. A diagonal matrix keeps its order and has no E, so rotations cost O(d).
#[derive(Debug, Clone)]
pub(crate) struct Spectrum {
    pub(crate) values: Vec<f64>,
    vectors: Option<Mat<f64>>,
}

impl Spectrum {
    pub(crate) fn new(name: &'static str, matrix: MatRef<'_, f64>) -> Result<Self> {
        let dim = matrix.nrows();
        let failed = || Error::BadlyScaled { name };
        if !matrix.is_all_finite() {
            return Err(failed());
        }
        if (0..dim).all(|a| (0..a).all(|b| matrix[(a, b)] == 0.0)) {
            let values = (0..dim).map(|a| matrix[(a, a)]).collect();
            let vectors = None;
            return Ok(Self { values, vectors });
        }
        // The solver squares the entries, so it is given entries of at most 1.
        let scale = matrix.norm_max();
        let scaled = Mat::from_fn(dim, dim, |a, b| matrix[(a, b)] / scale);
        let eigen = scaled
            .self_adjoint_eigen(Side::Lower)
            .map_err(|_| failed())?;
        let values: Vec<f64> = (0..dim).map(|a| scale * eigen.S()[a]).collect();
        require_finite(name, &values).map_err(|_| failed())?;
        let vectors = Some(eigen.U().to_owned());
        Ok(Self { values, vectors })
    }

    pub(crate) fn min(&self) -> f64 {
        self.values.iter().copied().fold(f64::INFINITY, f64::min)
    }

    pub(crate) fn max(&self) -> f64 {
        self.values.iter().copied().fold(f64::MIN, f64::max)
    }

    pub(crate) fn definite(self, name: &'static str) -> Result<Self> {
        let holds = self.min() > 0.0;
        self.require(name, holds, "positive definite")
    }

    pub(crate) fn semidefinite(self, name: &'static str) -> Result<Self> {
        let holds = self.min() >= -ROUNDING * self.max();
        self.require(name, holds, "positive semidefinite")
    }

    fn require(self, name: &'static str, holds: bool, allowed: &'static str) -> Result<Self> {
        let eigenvalue = self.min();
        holds.then_some(self).ok_or(Error::NotPositive {
            name,
            eigenvalue,
            allowed,
        })
    }

    /// Writes Eᵀx into `out`.
    #[inline]
    pub(crate) fn rotate_into(&self, x: &[f64], out: &mut [f64]) {
        match &self.vectors {
            Some(vectors) => transposed_product(vectors.as_ref(), x, out),
            None => out.copy_from_slice(x),
        }
    }

    /// Eᵀx.
    pub(crate) fn rotate(&self, x: &[f64]) -> Vec<f64> {
        let mut out = vec![0.0; x.len()];
        self.rotate_into(x, &mut out);
        out
    }

    /// Ex.
    pub(crate) fn restore(&self, x: &[f64]) -> Vec<f64> {
        match &self.vectors {
            Some(vectors) => product(vectors.as_ref(), x),
            None => x.to_vec(),
        }
    }

    /// EᵀME, for a symmetric M.
    pub(crate) fn rotate_matrix(&self, matrix: Mat<f64>) -> Mat<f64> {
        match &self.vectors {
            Some(vectors) => mirrored((vectors.transpose() * matrix * vectors).as_ref()),
            None => matrix,
        }
    }

    /// EMEᵀ, for a symmetric M.
    pub(crate) fn restore_matrix(&self, matrix: Mat<f64>) -> Mat<f64> {
        match &self.vectors {
            Some(vectors) => mirrored((vectors * matrix * vectors.transpose()).as_ref()),
            None => matrix,
        }
    }

    /// E·diag(`values`)·Eᵀ.
    pub(crate) fn with_values(&self, values: &[f64]) -> Mat<f64> {
        let diagonal = |a, b| if a == b { values[a] } else { 0.0 };
        self.restore_matrix(Mat::from_fn(values.len(), values.len(), diagonal))
    }
}
