use faer::{Col, Mat, Side};

use super::quantile::{Sorted, replicas_for_tail, share_outside};
use crate::{Bootstrap, Error};

/// A confidence ball or ellipsoid about the estimate.
#[derive(Debug, Clone, PartialEq)]
pub struct Region {
    centre: Vec<f64>,
    /// The map that turns an ellipsoid into a ball.
    whitening: Option<Mat<f64>>,
    radius: f64,
}

impl Region {
    /// Whether θ lies in the region. A point of another dimension does not.
    pub fn contains(&self, theta: &[f64]) -> bool {
        self.distance(theta) <= self.radius
    }

    /// The greatest [`distance`](Self::distance) of a point in the region.
    pub fn radius(&self) -> f64 {
        self.radius
    }

    /// How far θ is from the estimate: Euclid's distance for a ball, and Mahalanobis's for an
    /// ellipsoid. A point of another dimension is infinitely far.
    pub fn distance(&self, theta: &[f64]) -> f64 {
        if theta.len() != self.centre.len() {
            return f64::INFINITY;
        }
        let offset = Col::from_fn(theta.len(), |j| theta[j] - self.centre[j]);
        match &self.whitening {
            Some(whitening) => (whitening * offset).norm_l2(),
            None => offset.norm_l2(),
        }
    }
}

impl Bootstrap {
    /// The ball about the estimate that covers θ* with probability `level`.
    ///
    /// # Errors
    /// Unless 0 < `level` < 1, or if there are too few replicas for it.
    pub fn ball(&self, level: f64) -> Result<Region, Error> {
        self.require_replicas(replicas_for_tail(share_outside(level)?))?;
        let radius = Sorted::new(self.deviations().row_iter().map(|row| row.norm_l2()))
            .quantile(level)
            * self.widening(level)?;
        Ok(Region {
            centre: self.estimate.clone(),
            whitening: None,
            radius,
        })
    }

    /// The ellipsoid, shaped like the replicas' scatter, that covers θ* with probability `level`.
    ///
    /// # Errors
    /// Unless 0 < `level` < 1; if there are too few replicas for it or fewer than d + 2; or if they
    /// do not vary in every direction.
    pub fn ellipsoid(&self, level: f64) -> Result<Region, Error> {
        self.require_replicas(replicas_for_tail(share_outside(level)?).max(self.dim() + 2))?;
        let count = self.replica_count() as f64;
        let deviations = self.deviations();
        let scatter = deviations.transpose() * &deviations / count;
        let factor = scatter
            .llt(Side::Lower)
            .map_err(|_| Error::SingularCovariance)?;
        if (0..self.dim()).any(|j| factor.L()[(j, j)].powi(2) < 1e-13 * scatter[(j, j)]) {
            return Err(Error::SingularCovariance);
        }
        let mut whitening = Mat::identity(self.dim(), self.dim());
        factor.L().solve_lower_triangular_in_place(&mut whitening);

        // θ* had no say in the shape, so each replica is measured against the shape of the others.
        let whitened = &whitening * deviations.transpose();
        let left_out = whitened.col_iter().map(|replica| {
            let leverage = replica.squared_norm_l2() / count;
            ((count - 1.0) * leverage / (1.0 - leverage).max(f64::EPSILON)).sqrt()
        });
        let radius = Sorted::new(left_out).quantile(level) * self.widening(level)?;
        Ok(Region {
            centre: self.estimate.clone(),
            whitening: Some(whitening),
            radius,
        })
    }
}
