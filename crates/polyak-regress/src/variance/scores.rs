//! Each cluster's sum of scores, which gives clustered errors without SGD.

use std::collections::HashMap;

use polyak_engine::{Multipliers, WeightLaw};

use crate::data::{Batch, View, scramble};
use crate::error::Result;
use crate::linalg::{Square, add_scaled};
use crate::variance::deviations::Deviations;
use crate::variance::plan::ReplicaPlan;
use crate::variance::reweighting::Reweighting;

/// The bytes of sums that are held. More clusters take more passes, each over some of them.
const HELD_BYTES: u64 = 64 << 20;
/// What a cluster costs besides its sums: its label, and its place in the table.
const ENTRY_BYTES: u64 = 48;
/// Of more rows, the pairs of two kinds of clusters share buckets, each with a random sign. That
/// leaves their covariance unbiased, and within about 0.6%.
const EXACT_PAIRS: u64 = 1 << 18;
const PAIR_BUCKETS: u64 = 1 << 16;

/// The rows at the estimate. A score is −a·g·x, followed by what the row adds to the loss's
/// parameter if that is estimated.
pub(crate) struct Scores<'a> {
    pub(crate) plan: &'a ReplicaPlan,
    pub(crate) rows: &'a View<'a>,
}

impl Scores<'_> {
    fn width(&self) -> usize {
        self.plan.inverse.dim() + usize::from(self.plan.nuisance.is_some())
    }

    /// The covariance of the estimate, and then of any parameter, given about this many clusters.
    pub(crate) fn covariance(&self, clusters: u64) -> Result<Square> {
        self.covariance_by(clusters, |batch, i| (batch.clusters[i], 1.0))
    }

    /// The same, where the rows that share both their clusters form one.
    pub(crate) fn covariance_of_pairs(&self) -> Result<Square> {
        let pair = |batch: &Batch, i: usize| {
            scramble(scramble(batch.clusters[i]) ^ batch.second_clusters[i])
        };
        if self.plan.rows <= EXACT_PAIRS {
            return self.covariance_by(self.plan.rows, |batch, i| (pair(batch, i), 1.0));
        }
        self.covariance_by(PAIR_BUCKETS, |batch, i| {
            signed_bucket(pair(batch, i), PAIR_BUCKETS)
        })
    }

    /// The linear term of the bootstrap, with each cluster's own weights. Unlike draws from the
    /// covariance, it stays right in a merge of shards that share clusters.
    pub(crate) fn reweighted(&self, clusters: u64, replicas: usize) -> Result<Deviations> {
        let (width, multipliers) = (
            self.width(),
            Multipliers::new(WeightLaw::default(), self.plan.seed),
        );
        let mut sums = vec![0.0; width * replicas];
        self.each_part(
            clusters,
            |batch, i| (batch.clusters[i], 1.0),
            |keys, totals| {
                let chosen = &Vec::from_iter(0..keys.len());
                let reweighting = Reweighting {
                    multipliers: &multipliers,
                    replicas,
                    keys,
                    chosen,
                };
                reweighting.add_to(&mut sums, |i, sum| {
                    add_scaled(sum, 1.0, &totals[i * width..])
                });
            },
        )?;
        let (scores, nuisances) = sums.split_at(self.plan.inverse.dim() * replicas);
        Ok(Deviations::of_scores(self.plan, scores, nuisances))
    }

    fn covariance_by(
        &self,
        clusters: u64,
        label: impl Fn(&Batch, usize) -> (u64, f64) + Sync,
    ) -> Result<Square> {
        let mut meat = Square::zeros(self.width());
        self.each_part(clusters, label, |keys, totals| {
            meat.add_outer(totals, &vec![1.0; keys.len()])
        })?;
        Ok(self.bread().sandwich(&meat))
    }

    /// The matrix that turns a score into a change in the estimate and the parameter.
    fn bread(&self) -> Square {
        let (inverse, dim) = (&self.plan.inverse, self.plan.inverse.dim());
        let Some(nuisance) = &self.plan.nuisance else {
            return inverse.clone();
        };
        let column = |j: usize| {
            let mut change = if j < dim {
                inverse.row(j).to_vec()
            } else {
                vec![0.0; dim]
            };
            let own = nuisance.couple(&mut change, f64::from(j == dim));
            change.push(own);
            change
        };
        let columns: Vec<Vec<f64>> = (0..=dim).map(column).collect();
        Square::from_fn(dim + 1, |i, j| columns[j][i])
    }

    /// Hands over the labels and sums of some clusters at a time. `label` also gives a row's sign.
    fn each_part(
        &self,
        clusters: u64,
        label: impl Fn(&Batch, usize) -> (u64, f64) + Sync,
        mut take: impl FnMut(&[u64], &[f64]),
    ) -> Result<()> {
        let width = self.width();
        let parts = (clusters * (8 * width as u64 + ENTRY_BYTES))
            .div_ceil(HELD_BYTES)
            .max(1);
        for part in 0..parts {
            let expected = (clusters / parts + clusters / parts / 50) as usize;
            let mut places: HashMap<u64, usize> = HashMap::with_capacity(expected);
            let (mut keys, mut totals) = (
                Vec::with_capacity(expected),
                Vec::with_capacity(expected * width),
            );
            let wanted = |batch: &Batch, i: usize| {
                Some(label(batch, i))
                    .filter(|&(key, _)| parts == 1 || scramble(key) % parts == part)
            };
            self.rows.pipeline(
                |batch, runs| self.sum_runs(batch, wanted, runs),
                |_, runs: &Runs| {
                    for (&key, sum) in runs.keys.iter().zip(runs.sums.chunks_exact(width)) {
                        let place = *places.entry(key).or_insert_with(|| {
                            keys.push(key);
                            totals.resize(keys.len() * width, 0.0);
                            keys.len() - 1
                        });
                        add_scaled(&mut totals[place * width..][..width], 1.0, sum);
                    }
                    Ok(())
                },
            )?;
            take(&keys, &totals);
        }
        Ok(())
    }

    fn sum_runs(
        &self,
        batch: &Batch,
        label: impl Fn(&Batch, usize) -> Option<(u64, f64)>,
        out: &mut Runs,
    ) {
        let (plan, width) = (self.plan, self.width());
        let Runs {
            predictors,
            keys,
            sums,
        } = out;
        batch.predictors(&plan.estimate, predictors);
        keys.clear();
        sums.clear();
        for (i, (&z, &y)) in predictors.iter().zip(&batch.y).enumerate() {
            let Some((key, sign)) = label(batch, i) else {
                continue;
            };
            if keys.last() != Some(&key) {
                keys.push(key);
                sums.resize(keys.len() * width, 0.0);
            }
            let (a, x, sum) = (
                batch.weight(i),
                batch.row(i),
                &mut sums[(keys.len() - 1) * width..],
            );
            let slope = plan.objective.at(x, z, y).slope;
            batch.add_row(
                sum,
                -sign
                    * a
                    * plan
                        .objective
                        .noisy_slope(x, y - z, slope, batch.positions[i]),
                i,
            );
            if let Some(nuisance) = &plan.nuisance {
                sum[batch.dim] += sign * nuisance.influence(a, z, y);
            }
        }
    }
}

/// The sums over a piece's runs of neighbouring rows with one label.
#[derive(Default)]
struct Runs {
    predictors: Vec<f64>,
    keys: Vec<u64>,
    sums: Vec<f64>,
}

/// A bucket and a sign from a hash. Sums that share a bucket then add their squares, on average.
pub(crate) fn signed_bucket(hash: u64, buckets: u64) -> (u64, f64) {
    (hash % buckets, if hash >> 63 == 0 { 1.0 } else { -1.0 })
}
