use faer::{Mat, MatRef};

/// A square matrix that costs O(d) to hold and apply when it is diagonal.
#[derive(Debug, Clone, PartialEq)]
pub(super) enum LinearMap {
    Diagonal(Vec<f64>),
    Dense(Mat<f64>),
}

impl LinearMap {
    pub(super) fn identity(dim: usize) -> Self {
        Self::Diagonal(vec![1.0; dim])
    }

    pub(super) fn dense(matrix: MatRef<'_, f64>) -> Self {
        Self::Dense(matrix.to_owned())
    }

    pub(super) fn shape(&self) -> [usize; 2] {
        match self {
            Self::Diagonal(diagonal) => [diagonal.len(); 2],
            Self::Dense(matrix) => [matrix.nrows(), matrix.ncols()],
        }
    }

    /// The first entry that is not finite.
    pub(super) fn non_finite_entry(&self) -> Option<f64> {
        match self {
            Self::Diagonal(diagonal) => diagonal.iter().copied().find(|entry| !entry.is_finite()),
            Self::Dense(matrix) => matrix
                .col_iter()
                .flat_map(|column| column.iter().copied())
                .find(|entry| !entry.is_finite()),
        }
    }

    pub(super) fn scaled(self, factor: f64) -> Self {
        match self {
            Self::Diagonal(diagonal) => {
                Self::Diagonal(diagonal.iter().map(|entry| factor * entry).collect())
            }
            Self::Dense(matrix) => Self::Dense(faer::Scale(factor) * matrix),
        }
    }

    pub(super) fn to_matrix(&self) -> Mat<f64> {
        match self {
            Self::Diagonal(diagonal) => Mat::from_fn(diagonal.len(), diagonal.len(), |i, j| {
                if i == j { diagonal[i] } else { 0.0 }
            }),
            Self::Dense(matrix) => matrix.clone(),
        }
    }

    /// MᵀM.
    pub(super) fn gram(&self) -> Self {
        match self {
            Self::Diagonal(diagonal) => {
                Self::Diagonal(diagonal.iter().map(|entry| entry * entry).collect())
            }
            Self::Dense(matrix) => Self::Dense(matrix.transpose() * matrix),
        }
    }

    pub(super) fn diagonal(&self) -> Vec<f64> {
        match self {
            Self::Diagonal(diagonal) => diagonal.clone(),
            Self::Dense(matrix) => (0..matrix.nrows()).map(|j| matrix[(j, j)]).collect(),
        }
    }

    /// ‖M − Mᵀ‖ over ‖M‖.
    pub(super) fn asymmetry(&self) -> f64 {
        match self {
            Self::Diagonal(_) => 0.0,
            Self::Dense(matrix) => {
                (matrix - matrix.transpose()).norm_max() / matrix.norm_max().max(f64::MIN_POSITIVE)
            }
        }
    }

    /// The eigenvalues of a symmetric map in increasing order, or NaN if they cannot be found.
    pub(super) fn eigenvalues(&self) -> Vec<f64> {
        let mut values = match self {
            Self::Diagonal(diagonal) => diagonal.clone(),
            Self::Dense(matrix) => matrix
                .self_adjoint_eigenvalues(faer::Side::Lower)
                .unwrap_or_else(|_| vec![f64::NAN; matrix.nrows()]),
        };
        values.sort_by(f64::total_cmp);
        values
    }

    /// Overwrites `out` with the image of `vector`, which is read once and in order.
    #[inline]
    pub(super) fn apply(&self, vector: impl Iterator<Item = f64>, out: &mut [f64]) {
        match self {
            Self::Diagonal(diagonal) => {
                out.iter_mut()
                    .zip(diagonal)
                    .zip(vector)
                    .for_each(|((out, entry), x)| *out = entry * x);
            }
            Self::Dense(matrix) => {
                out.fill(0.0);
                for (j, x) in (0..matrix.ncols()).zip(vector) {
                    out.iter_mut()
                        .zip(matrix.col_as_slice(j))
                        .for_each(|(out, entry)| *out += entry * x);
                }
            }
        }
    }
}
