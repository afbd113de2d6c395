//! Confidence sets from an estimate and its replicas.

mod interval;
mod quantile;
mod region;

use faer::Mat;
use polyak_schedule::Schedule;

pub use interval::{Interval, IntervalKind};
pub use region::Region;

use crate::Error;
use crate::clock::Clock;
use crate::error::{require, require_bounded, require_length};
use crate::paths::Paths;

/// An estimate with its bootstrap replicas.
///
/// By the paper's Theorem 1, the replicas scatter about the estimate as the estimate does about θ*,
/// on every convex set. They share the start θ₀, so no set here allows for the bias of a distant one.
#[derive(Debug, Clone, PartialEq)]
pub struct Bootstrap {
    estimate: Vec<f64>,
    replicas: Vec<f64>,
}

impl Bootstrap {
    /// From an estimate, and its replicas one after another.
    ///
    /// # Errors
    /// If the estimate is empty, the replicas are not a whole number of its length, or a number is
    /// not finite.
    pub fn new(estimate: Vec<f64>, replicas: Vec<f64>) -> Result<Self, Error> {
        require(
            "the dimension",
            estimate.len() as f64,
            !estimate.is_empty(),
            "at least 1",
        )?;
        require_length(
            "the list of replicas",
            replicas.len(),
            replicas.len().next_multiple_of(estimate.len()),
        )?;
        require_bounded("the estimate", &estimate)?;
        require_bounded("a replica", &replicas)?;
        Ok(Self { estimate, replicas })
    }

    pub(crate) fn of_paths<S: Schedule>(clock: &Clock<S>, paths: &Paths) -> Self {
        let mut estimate = clock.averages(&paths.iterates, &paths.sums);
        let replicas = estimate.split_off(paths.dim);
        Self { estimate, replicas }
    }

    /// The estimate θ̄.
    pub fn estimate(&self) -> &[f64] {
        &self.estimate
    }

    /// The number of coordinates.
    pub fn dim(&self) -> usize {
        self.estimate.len()
    }

    /// The number B of replicas.
    pub fn replica_count(&self) -> usize {
        self.replicas.len() / self.dim()
    }

    /// The replicas θ̄ᵇ, one after another.
    pub fn replicas(&self) -> &[f64] {
        &self.replicas
    }

    /// The estimate and replicas of any function of θ.
    ///
    /// # Errors
    /// If the function is not finite at one of them.
    pub fn map(&self, mut function: impl FnMut(&[f64]) -> f64) -> Result<Self, Error> {
        Self::new(
            vec![function(&self.estimate)],
            self.each_replica().map(function).collect(),
        )
    }

    /// The replicas' standard deviation in each coordinate.
    ///
    /// # Errors
    /// With fewer than two replicas.
    pub fn std_errors(&self) -> Result<Vec<f64>, Error> {
        let centred = self.centred()?;
        let root = (self.replica_count() as f64 - 1.0).sqrt();
        Ok(centred
            .col_iter()
            .map(|column| column.norm_l2() / root)
            .collect())
    }

    /// The replicas' covariance, which estimates that of θ̄, or Σₙ/n.
    ///
    /// # Errors
    /// With fewer than two replicas.
    pub fn covariance(&self) -> Result<Mat<f64>, Error> {
        let centred = self.centred()?;
        Ok(centred.transpose() * &centred / (self.replica_count() as f64 - 1.0))
    }

    fn each_replica(&self) -> impl Iterator<Item = &[f64]> {
        self.replicas.chunks_exact(self.dim())
    }

    /// θ̄ᵇ − θ̄, with a row for each replica.
    fn deviations(&self) -> Mat<f64> {
        Mat::from_fn(self.replica_count(), self.dim(), |b, j| {
            self.replicas[b * self.dim() + j] - self.estimate[j]
        })
    }

    /// The replicas less their mean.
    fn centred(&self) -> Result<Mat<f64>, Error> {
        self.require_replicas(2)?;
        let mut deviations = self.deviations();
        for column in deviations.col_iter_mut() {
            let mean = column.sum() / column.nrows() as f64;
            column.iter_mut().for_each(|deviation| *deviation -= mean);
        }
        Ok(deviations)
    }

    fn require_replicas(&self, needed: usize) -> Result<(), Error> {
        let found = self.replica_count();
        (found >= needed)
            .then_some(())
            .ok_or(Error::TooFewReplicas { found, needed })
    }
}
