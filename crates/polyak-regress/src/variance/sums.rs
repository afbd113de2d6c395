//! What the replica pass finds, and the corrections that follow from it.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::data::Scaling;
use crate::error::Result;
use crate::linalg::add_scaled;
use crate::variance::clusters::ClusterSums;
use crate::variance::deviations::Deviations;
use crate::variance::effective_rows::EffectiveRows;
use crate::variance::influence::Frame;
use crate::variance::joint::JointNoise;
use crate::variance::noise::{Excess, RowSums};
use crate::variance::persistence::Persistence;
use crate::variance::plan::ReplicaPlan;
use crate::variance::satterthwaite::WorkingModel;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct ReplicaSums {
    /// The scores, with a row for each term and a column for each replica, or empty while all are
    /// zero. And the change that each replica's weights make in the loss's parameter.
    pub(super) scores: Vec<f64>,
    pub(super) nuisances: Vec<f64>,
    pub(crate) effective: EffectiveRows,
    pub(crate) rows: RowSums,
    pub(crate) joint: Vec<JointNoise>,
    pub(super) clusters: ClusterSums,
    pub(crate) persistence: Option<Persistence>,
}

impl ReplicaSums {
    pub(super) fn new(plan: &ReplicaPlan, frame: &Frame<'_>) -> Self {
        Self {
            scores: Vec::new(),
            nuisances: vec![0.0; plan.nuisance.as_ref().map_or(0, |_| plan.replicas)],
            effective: EffectiveRows::new(frame.units.clone(), plan.grouping.is_grouped()),
            rows: RowSums::new(frame.units.len(), &plan.objective),
            joint: Vec::new(),
            clusters: ClusterSums::default(),
            persistence: None,
        }
    }

    pub(crate) fn absorb(&mut self, other: &Self) -> Result<()> {
        self.scores
            .resize(self.scores.len().max(other.scores.len()), 0.0);
        add_scaled(&mut self.scores, 1.0, &other.scores);
        add_scaled(&mut self.nuisances, 1.0, &other.nuisances);
        self.rows.absorb(&other.rows);
        self.add_joint(&other.joint);
        self.clusters.absorb(&other.clusters);
        self.effective.absorb(&other.effective)
    }

    pub(super) fn add_joint(&mut self, other: &[JointNoise]) {
        if self.joint.is_empty() {
            return self.joint.extend_from_slice(other);
        }
        for (ours, theirs) in self.joint.iter_mut().zip(other) {
            ours.variance += theirs.variance;
            ours.shortfall += theirs.shortfall;
        }
    }

    /// The replicas' distances from the estimate.
    pub(crate) fn deviations(&self, plan: &ReplicaPlan) -> Deviations {
        Deviations::of_scores(plan, &self.scores, &self.nuisances)
    }

    /// For each term, the share of its variance that clusters of full leverage supply.
    pub(crate) fn full_cluster_shares(&self, plan: &ReplicaPlan, scaling: &Scaling) -> Vec<f64> {
        self.clusters
            .full_leverage_shares(&Frame::new(scaling, &plan.inverse))
    }

    /// Works out the corrections. Those for clusters and for joint tests need the `whole` fit's rows.
    pub(crate) fn correct(&mut self, plan: &ReplicaPlan, scaling: &Scaling, whole: bool) {
        if !(whole && plan.sees_every_row()) {
            self.joint.clear();
        }
        if !plan.sees_every_row() {
            return;
        }
        let counts = self.effective.counts();
        let mut scarcities: Vec<f64> = counts.iter().map(|count| count.recip()).collect();
        let mut shortfalls = scarcities.clone();
        if whole && plan.grouping.is_grouped() {
            self.correct_for_clusters(plan, scaling, &mut scarcities, &mut shortfalls);
        }
        let excess = |j: usize| {
            self.rows
                .excess(j, &plan.objective, &plan.inverse, plan.dispersion)
        };
        let excesses: Vec<Excess> = (0..counts.len()).into_par_iter().map(excess).collect();
        for (j, excess) in excesses.iter().enumerate() {
            scarcities[j] += excess.scarcity;
            shortfalls[j] += excess.shortfall * (1.0 - shortfalls[j]);
        }
        self.effective.set(&scarcities, &shortfalls);
        for joint in &mut self.joint {
            for excess in &excesses[joint.columns.clone()] {
                joint.variance += 2.0 * excess.scarcity;
                joint.shortfall +=
                    excess.shortfall * (1.0 - joint.shortfall) / joint.columns.len() as f64;
            }
        }
    }

    fn correct_for_clusters(
        &mut self,
        plan: &ReplicaPlan,
        scaling: &Scaling,
        scarcities: &mut [f64],
        shortfalls: &mut [f64],
    ) {
        let frame = Frame::new(scaling, &plan.inverse);
        let Some(model) = WorkingModel::new(&self.clusters, &plan.hessian, &plan.inverse) else {
            let leverages = self.clusters.mean_leverages(&frame, plan.rows);
            return shortfalls
                .iter_mut()
                .zip(leverages)
                .for_each(|(it, leverage)| *it = it.max(leverage));
        };
        let directions = frame.directions().view().to_owned();
        let terms = scarcities.par_iter_mut().zip(shortfalls).enumerate();
        terms.for_each(|(j, (scarcity, shortfall))| {
            let correction = model.correction(directions.col_as_slice(j));
            (*scarcity, *shortfall) = ((correction.freedom + 1.0).recip(), correction.shortfall);
        });
        let joint = |columns: &std::ops::Range<usize>| {
            let (shortfall, variance) =
                model.joint(directions.subcols(columns.start, columns.len()))?;
            Some(JointNoise {
                columns: columns.clone(),
                variance,
                shortfall,
            })
        };
        self.joint = plan.runs.par_iter().filter_map(joint).collect();
    }
}
