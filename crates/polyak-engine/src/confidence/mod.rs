//! Confidence sets from an estimate and its replicas.

mod interval;
mod multiplier;
mod quantile;
mod region;

use std::sync::Arc;

use faer::Mat;
use polyak_schedule::Schedule;

pub use interval::{Interval, IntervalKind};
pub use multiplier::{ANYTIME_SAMPLES, anytime_multiplier, student_multiplier};
pub(crate) use multiplier::{combined_freedom, normal_multiplier};
pub(crate) use quantile::share_outside;
pub use region::Region;

use crate::checks::Evidence;
use crate::dependent::sample_number;
use crate::error::{require, require_bounded, require_length};
use crate::paths::Paths;
use crate::rivals::Scaled;
use crate::run::Run;
use crate::sgd::OracleState;
use crate::{Error, Warning};

/// An estimate with its bootstrap replicas.
///
/// By the paper's Theorem 1, the replicas scatter about the estimate as the estimate does about θ*,
/// on every convex set. They share the start θ₀, so no set here allows for the bias of a distant one:
/// see the [`warnings`](Self::warnings). Two results are equal if their estimates and replicas are.
#[derive(Debug, Clone)]
pub struct Bootstrap {
    estimate: Vec<f64>,
    replicas: Vec<f64>,
    /// The degrees of freedom that the replicas' variance would have if they were endless.
    pub(crate) data_freedom: f64,
    /// The number of samples in the average, if a run made it.
    pub(crate) samples: Option<f64>,
    pub(crate) rivals: Vec<(IntervalKind, Result<Scaled, Error>)>,
    evidence: Option<Arc<Evidence>>,
}

impl PartialEq for Bootstrap {
    fn eq(&self, other: &Self) -> bool {
        self.estimate == other.estimate && self.replicas == other.replicas
    }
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
        Ok(Self::bare(estimate, replicas))
    }

    fn bare(estimate: Vec<f64>, replicas: Vec<f64>) -> Self {
        Self {
            estimate,
            replicas,
            data_freedom: f64::INFINITY,
            samples: None,
            rivals: Vec::new(),
            evidence: None,
        }
    }

    /// The result of a `run` whose main path and replicas are `paths`.
    pub(crate) fn of_run<S: Schedule>(
        run: &Run<S>,
        paths: &Paths,
        state: Option<&OracleState>,
    ) -> Self {
        let Run { clock, checks, .. } = run;
        let mut estimate = clock.averages(&paths.iterates, &paths.sums);
        let replicas = estimate.split_off(paths.dim);
        let evidence = checks.as_ref().map(|it| it.evidence(clock, paths, state));
        Self {
            samples: Some(sample_number(clock.averaging, clock.kept()).max(1) as f64),
            evidence: evidence.map(Arc::new),
            ..Self::bare(estimate, replicas)
        }
    }

    /// Allows for replicas whose spread rests on few clusters or blocks. Every set is then widened
    /// by the ratio of Student's t, with these degrees of freedom, to the normal quantile.
    ///
    /// # Errors
    /// Unless they are at least 1.
    pub fn with_data_degrees_of_freedom(self, freedom: f64) -> Result<Self, Error> {
        let data_freedom = require(
            "the degrees of freedom",
            freedom,
            freedom >= 1.0,
            "at least 1",
        )?;
        Ok(Self {
            data_freedom,
            ..self
        })
    }

    /// The ν of the [normal](IntervalKind::Normal) interval's t: B − 1, and fewer for dependent
    /// samples, where 1/ν = 1/(B − 1) + 1/ν′ with ν′ from [the blocks](crate::Block::degrees_of_freedom).
    pub fn degrees_of_freedom(&self) -> f64 {
        combined_freedom(self.replica_count(), self.data_freedom)
    }

    /// What the run's checks of itself found, at most one of each code. A sound run has none, and
    /// nor has a result that no run made. They are worked out on each call, in O(Bd²) at most.
    pub fn warnings(&self) -> Vec<Warning> {
        self.evidence
            .as_ref()
            .map_or(Vec::new(), |it| it.warnings())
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

    /// The estimate and replicas of any function of θ. It keeps the run's warnings.
    ///
    /// # Errors
    /// If the function is not finite at one of them.
    pub fn map(&self, mut function: impl FnMut(&[f64]) -> f64) -> Result<Self, Error> {
        let estimate = vec![function(&self.estimate)];
        let why = "it follows the coordinates of θ, and no function of them";
        let rivals = self
            .rivals
            .iter()
            .map(|&(kind, _)| (kind, Err(kind.unavailable(why))));
        Ok(Self {
            data_freedom: self.data_freedom,
            samples: self.samples,
            rivals: rivals.collect(),
            evidence: self.evidence.clone(),
            ..Self::new(estimate, self.each_replica().map(function).collect())?
        })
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

    /// The factor by which few degrees of freedom in the data widen a set made from quantiles.
    fn widening(&self, level: f64) -> Result<f64, Error> {
        // A level so low that z is 0 must not give 0/0.
        let z = normal_multiplier(level)?.max(1e-3);
        Ok(student_multiplier(z, self.data_freedom) / z)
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
