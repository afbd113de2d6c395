//! The coordinates that a pilot fixes for the rest of its stream.

use faer::Mat;

use crate::common::moved;
use crate::differences::first_step;
use crate::error::{Obstacle, Result};
use crate::linalg::{columns, inverse, norm, zip_with};
use crate::search::Minimum;
use crate::undetermined::Undetermined;

/// θ = centre + Bu. A gradient g is seen as its *pull* Bᵀg, which in the pilot has the covariance I.
pub(crate) struct Frame {
    pub(crate) centre: Vec<f64>,
    /// B. It leaves out flat directions, so no path moves along them.
    pub(crate) basis: Mat<f64>,
    /// Its transpose gives u.
    pub(crate) dual: Mat<f64>,
    /// The number of leading columns along which the gradients have noise.
    pub(crate) noisy: usize,
    /// The step of a difference along each column.
    pub(crate) steps: Vec<f64>,
    pub(crate) undetermined: Option<Undetermined>,
    /// The coordinates whose standard errors in the pilot depended on single precision's rounding.
    pub(crate) imprecise: Vec<usize>,
    /// The number of samples in the pilot.
    pub(crate) pilot: u64,
}

impl Frame {
    pub(super) fn new(minimum: &Minimum, pilot: u64) -> Result<Self> {
        let (theta, basis) = (&minimum.theta, &minimum.curvature.basis);
        let (noisy, units) = (minimum.whitening.rank(), minimum.whitening.units());
        let step = |(k, direction)| match k < noisy {
            true => minimum.stencil.step(theta, direction),
            false => 10.0 * first_step(theta, direction),
        };
        // In these units the columns are nearly orthogonal, so least squares loses no digits.
        let length = |column| norm(&zip_with(column, &units, |b, unit| b * unit));
        let lengths = Vec::from_iter(columns(basis).map(length));
        let (dim, rank) = basis.shape();
        let unit_columns = Mat::from_fn(dim, rank, |j, k| basis[(j, k)] * units[j] / lengths[k]);
        let gram = unit_columns.transpose() * &unit_columns;
        let dual = &unit_columns * inverse(&gram).ok_or(Obstacle::Saddle)?;
        Ok(Self {
            centre: theta.clone(),
            basis: basis.clone(),
            dual: Mat::from_fn(dim, rank, |j, k| dual[(j, k)] * units[j] / lengths[k]),
            noisy,
            steps: columns(basis).enumerate().map(step).collect(),
            undetermined: minimum.undetermined.clone(),
            imprecise: Vec::new(),
            pilot,
        })
    }

    pub(crate) fn dim(&self) -> usize {
        self.basis.nrows()
    }

    pub(crate) fn rank(&self) -> usize {
        self.basis.ncols()
    }

    /// The engine's paths are offsets from the centre, so that their long sums keep their digits.
    pub(super) fn theta(&self, offset: &[f64]) -> Vec<f64> {
        moved(&self.centre, 1.0, offset)
    }
}
