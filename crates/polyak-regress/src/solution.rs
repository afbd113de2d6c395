//! From the end of the closing passes to a [`Fit`], on one machine or many.

use polyak_table::{Counts, Design};

use crate::closing::{Closed, Closing};
use crate::diagnose::{Diagnosis, Lone};
use crate::error::Result;
use crate::moments::Columns;
use crate::options::Options;
use crate::pilot::Pilot;
use crate::precision::single_is_enough;
use crate::replicas::{Plan, Spread};
use crate::result::{Fit, Information};
use crate::term::Trail;
use crate::view::View;

/// What is known of a fit once its columns are measured.
pub(crate) struct Problem {
    pub(crate) options: Options,
    pub(crate) design: Design,
    pub(crate) counts: Counts,
    pub(crate) columns: Columns,
}

/// An estimate that only lacks its replicas.
pub(crate) struct Solution {
    pub(crate) closed: Closed,
    pub(crate) plan: Plan,
}

impl Problem {
    /// The closing passes from `point`. The first rows of `sample` must be random ones.
    pub(crate) fn closing(
        &self,
        pilot: &Pilot,
        point: Vec<f64>,
        sample: &View<'_>,
    ) -> Result<Closing> {
        let first = pilot.closing_probe(point, sample, &self.columns, &self.options)?;
        let exact = pilot.rows == self.columns.rows || self.options.replicas == 0;
        Ok(Closing::new(first, &pilot.probe.point, exact))
    }

    pub(crate) fn solution(&self, pilot: &Pilot, closed: Closed) -> Solution {
        let plan = Plan {
            criterion: closed.last.probe.criterion,
            estimate: closed.estimate.clone(),
            hessian: closed.last.sums.hessian.clone(),
            inverse: closed.last.inverse.clone(),
            rows: self.columns.rows,
            pilot_rows: pilot.rows,
            replicas: self.options.replicas,
            seed: self.options.seed,
            clustered: self.options.cluster().is_some(),
            fingerprint: self.columns.fingerprint,
            single_precision: single_is_enough(&closed.last, self.columns.rows),
        };
        Solution { closed, plan }
    }

    pub(crate) fn finish(
        &self,
        solution: &Solution,
        mut spread: Spread,
        trail: &Trail,
    ) -> Result<Fit> {
        let Solution { closed, plan } = solution;
        let lone_clusters = spread
            .cluster_means
            .lone_shares(&plan.inverse, &self.columns.scaling);
        let means = &spread.cluster_means;
        let leverages = means.leverages(&plan.inverse, &self.columns.scaling, plan.rows);
        spread.shares.allow_for(&leverages);
        let lone = Lone {
            rows: &spread.lone_shares,
            clusters: &lone_clusters,
        };
        let diagnosis = Diagnosis::new(self.design.names(), &self.columns, closed, lone);
        let fit = Fit {
            options: self.options.clone(),
            design: self.design.clone(),
            counts: self.counts.clone(),
            scaling: self.columns.scaling.clone(),
            criterion: plan.criterion,
            estimate: plan.estimate.clone(),
            replicas: plan.replicas(&spread),
            information: Some(Information {
                hessian: plan.hessian.clone(),
                gram: self.columns.gram.clone(),
            }),
            recursion: None,
            shares: spread.shares,
            sandwich: (!plan.clustered).then(|| closed.last.sandwich.clone()),
            convergence: Some(diagnosis.convergence(closed, plan.pilot_rows)),
            withheld: diagnosis.withheld,
            warnings: diagnosis.warnings,
            path: Vec::new(),
            fingerprints: vec![plan.fingerprint],
        };
        fit.finish(&trail.points)
    }
}
