//! The mean and the degrees of freedom of a clustered variance.
//!
//! As in Imbens and Kolesár (2016), they are worked out for normal errors with one effect a
//! cluster. The score of cluster g then has covariance V_g = σ²H_g + ρ·m_g·m_gᵀ, where H_g is its
//! Hessian and m_g its sum of rows. In the direction u the variance is Σq_g², where q_g is what the
//! fit leaves of the cluster's score. If the q_g have covariance C, its mean is tr C, and its
//! degrees of freedom are (tr C)²/tr C².

use faer::{Mat, MatRef, Side};

use crate::linalg::{Square, add_scaled, dot};
use crate::variance::clusters::{Cluster, ClusterSums};
use crate::variance::correction::Correction;

pub(super) struct WorkingModel<'a> {
    clusters: Vec<&'a Cluster>,
    inverse: &'a Square,
    /// σ² and ρ, scaled to add up to 1 in an average cluster.
    own: f64,
    shared: f64,
    /// ΣV_g.
    covariance: Square,
}

/// One row a cluster, for a direction u.
struct Parts {
    /// V_g·u, and uᵀV_g·u.
    spreads: Mat<f64>,
    variances: Vec<f64>,
    /// C is the diagonal of `variances` + BZᵀ + ZBᵀ.
    b: Mat<f64>,
    z: Mat<f64>,
}

impl<'a> WorkingModel<'a> {
    /// None unless the clusters' Hessians were kept.
    pub(super) fn new(
        sums: &'a ClusterSums,
        hessian: &Square,
        inverse: &'a Square,
    ) -> Option<Self> {
        let clusters: Vec<&Cluster> = sums.clusters.values().collect();
        let total = |value: fn(&Cluster) -> f64| clusters.iter().copied().map(value).sum::<f64>();
        let ([slopes, curvatures], mass) = (sums.squares, total(|it| it.curvature));
        let pairs = total(|it| it.curvature.powi(2)) - curvatures;
        let shared = match pairs > 1e-9 * curvatures {
            true => ((total(|it| it.slope.powi(2)) - slopes) / pairs).max(0.0),
            false => 0.0,
        };
        let own = ((slopes - shared * curvatures) / mass).max(1e-3 * slopes / mass);
        let size = own + shared * mass / clusters.len() as f64;
        if sums.lacks_hessians || !size.is_normal() {
            return None;
        }
        let (own, shared) = (own / size, shared / size);
        let mut covariance = hessian.scaled(own);
        let rows: Vec<f64> = clusters.iter().flat_map(|it| &it.row).copied().collect();
        covariance.add_outer(&rows, &vec![shared; clusters.len()]);
        Some(Self {
            clusters,
            inverse,
            own,
            shared,
            covariance,
        })
    }

    fn parts(&self, direction: &[f64]) -> Parts {
        let (count, dim) = (self.clusters.len(), direction.len());
        let mut curved = vec![0.0; count * dim];
        let mut spreads = curved.clone();
        let rows = curved
            .chunks_exact_mut(dim)
            .zip(spreads.chunks_exact_mut(dim));
        for (cluster, (curved, spread)) in self.clusters.iter().zip(rows) {
            cluster.apply_hessian(direction, curved);
            add_scaled(spread, self.own, curved);
            add_scaled(
                spread,
                self.shared * dot(&cluster.row, direction),
                &cluster.row,
            );
        }
        let variances = spreads
            .chunks_exact(dim)
            .map(|it| dot(it, direction))
            .collect();
        let spreads = MatRef::from_row_major_slice(&spreads, count, dim).to_owned();
        let b = MatRef::from_row_major_slice(&curved, count, dim) * self.inverse.view();
        let z = &b * self.covariance.view() * faer::Scale(0.5) - &spreads;
        Parts {
            spreads,
            variances,
            b,
            z,
        }
    }

    /// For the term on which a row x has the effect x·direction.
    pub(super) fn correction(&self, direction: &[f64]) -> Correction {
        let parts = self.parts(direction);
        let (b, z) = (parts.b.as_ref(), parts.z.as_ref());
        let (lost, mean) = (parts.lost(), parts.mean());
        let diagonal = parts
            .variances
            .iter()
            .zip(&lost)
            .map(|(v, lost)| v * (v + 2.0 * lost));
        let cross = z.transpose() * b;
        let square = diagonal.sum::<f64>()
            + 2.0 * inner(cross.as_ref(), cross.transpose())
            + 2.0 * inner((b.transpose() * b).as_ref(), (z.transpose() * z).as_ref());
        Correction {
            freedom: (mean * mean / square)
                .max(1.0)
                .min(self.clusters.len() as f64),
            shortfall: (1.0 - mean / parts.variances.iter().sum::<f64>()).max(0.0),
        }
    }

    /// For several terms together, with one column of `directions` each: the shortfall of their
    /// covariance, and the sum of its entries' variances, where the true one is the identity.
    pub(super) fn joint(&self, directions: MatRef<'_, f64>) -> Option<(f64, f64)> {
        let covariance = directions.transpose() * self.covariance.view() * directions;
        let mut whitened = directions.transpose().to_owned();
        covariance
            .llt(Side::Lower)
            .ok()?
            .L()
            .solve_lower_triangular_in_place(whitened.as_mut());
        let whitened = whitened.transpose().to_owned();
        let (mut mean, mut variance, mut traces) = (0.0, 0.0, vec![0.0; self.clusters.len()]);
        for j in 0..whitened.ncols() {
            let parts = self.parts(whitened.col_as_slice(j));
            mean += parts.mean() / whitened.ncols() as f64;
            variance += (&parts.spreads * &whitened).squared_norm_l2();
            add_scaled(&mut traces, 1.0, &parts.variances);
        }
        (mean > 0.0).then(|| {
            (
                (1.0 - mean).max(0.0),
                (variance + dot(&traces, &traces)) / mean,
            )
        })
    }
}

impl Parts {
    /// The diagonal of BZᵀ + ZBᵀ.
    fn lost(&self) -> Vec<f64> {
        (0..self.b.nrows())
            .map(|g| 2.0 * (self.b.row(g) * self.z.row(g).transpose()))
            .collect()
    }

    /// tr C.
    fn mean(&self) -> f64 {
        self.variances.iter().chain(&self.lost()).sum()
    }
}

/// The sum of the products of two matrices' entries.
fn inner(a: MatRef<'_, f64>, b: MatRef<'_, f64>) -> f64 {
    (0..a.ncols())
        .map(|j| a.col(j).transpose() * b.col(j))
        .sum()
}
