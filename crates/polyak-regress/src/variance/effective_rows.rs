//! Satterthwaite's count of the rows, or clusters, that decide each term: ν = (Σv)²/Σv².
//!
//! A row whose influence on a term is e has v = e², and a cluster has v = (Σ|e|)² over its rows.

use std::collections::BTreeMap;

use polyak_estimate::common::Powers;
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::linalg::add_scaled;
use crate::variance::distinct::{ClusterCount, DistinctCount};

/// Clusters are kept apart up to this many, and then share this many buckets.
const BUCKETS: usize = 4096;

/// Clusters of leverage λ leave the standard error short by about λ/2, and the corrected interval
/// grows by about 1.7/ν. So 1/ν must grow by 0.3·λ, and by some more for the lost degrees of
/// freedom: at 0.3, twelve clusters with five terms that vary between them cover only 0.93.
const LEVERAGE_SHARE: f64 = 0.4;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct EffectiveRows {
    /// Influences are summed as multiples of these, since their fourth powers could overflow.
    pub(crate) units: Vec<f64>,
    pub(crate) sums: Tally,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) enum Tally {
    Rows(#[serde(with = "SentPowers")] Powers),
    Clusters(Clusters),
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Powers")]
struct SentPowers {
    first: Vec<f64>,
    second: Vec<f64>,
}

/// Σ|e| for each cluster and term.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Clusters {
    pub(crate) totals: BTreeMap<u64, Vec<f64>>,
    pub(crate) bucketed: bool,
    pub(crate) distinct: DistinctCount,
    /// For each term, the clusters' worth of residuals that the fit uses up, beyond the first.
    pub(crate) used_up: Vec<f64>,
    pub(crate) leverage_share: f64,
}

impl Clusters {
    fn add(&mut self, label: u64, influences: impl ExactSizeIterator<Item = f64>) {
        let key = if self.bucketed {
            label % BUCKETS as u64
        } else {
            label
        };
        let totals = self
            .totals
            .entry(key)
            .or_insert_with(|| vec![0.0; influences.len()]);
        totals
            .iter_mut()
            .zip(influences)
            .for_each(|(total, e)| *total += e.abs());
        if self.totals.len() > BUCKETS {
            self.bucket();
        }
    }

    /// ν before the allowance for leverage.
    fn counted(&self) -> Vec<f64> {
        let mut powers = Powers::new(self.used_up.len());
        for totals in self.totals.values() {
            powers.add(totals.iter().copied());
        }
        powers.effective_rows()
    }

    fn bucket(&mut self) {
        self.bucketed = true;
        for (label, totals) in std::mem::take(&mut self.totals) {
            self.add(label, totals.into_iter());
        }
    }
}

fn products<'a>(a: &'a [f64], b: &'a [f64]) -> impl ExactSizeIterator<Item = f64> {
    a.iter().zip(b).map(|(a, b)| a * b)
}

impl EffectiveRows {
    /// `units` holds a typical size of the influence on each term.
    pub(crate) fn new(units: Vec<f64>, clustered: bool) -> Self {
        let sums = match clustered {
            true => Tally::Clusters(Clusters {
                used_up: vec![0.0; units.len()],
                leverage_share: LEVERAGE_SHARE,
                ..Clusters::default()
            }),
            false => Tally::Rows(Powers::new(units.len())),
        };
        let usable = |unit: f64| if unit.is_normal() { unit } else { 1.0 };
        let units = units.into_iter().map(usable).collect();
        Self { units, sums }
    }

    /// Adds rows, given their influence on each term and, if clustered, their labels.
    pub(crate) fn add(&mut self, influences: &[f64], labels: &[u64]) {
        let factors: Vec<f64> = self.units.iter().map(|unit| unit.recip()).collect();
        let rows = influences.chunks_exact(factors.len());
        match &mut self.sums {
            Tally::Rows(powers) => rows.for_each(|row| powers.add(products(row, &factors))),
            Tally::Clusters(clusters) => {
                rows.zip(labels)
                    .for_each(|(row, &label)| clusters.add(label, products(row, &factors)));
            }
        }
        self.count(labels);
    }

    /// Lowers ν for terms whose clusters have more leverage λ than the 1/ν that it allows for.
    /// The excess is kept as λν − 1, which stays the same as more clusters come.
    pub(crate) fn allow_for(&mut self, leverages: &[f64]) {
        if let Tally::Clusters(clusters) = &mut self.sums {
            clusters.used_up = products(&clusters.counted(), leverages)
                .map(|used_up| (used_up - 1.0).max(0.0))
                .collect();
        }
    }

    /// Counts clusters whose influence is not known.
    pub(crate) fn count(&mut self, labels: &[u64]) {
        if let Tally::Clusters(clusters) = &mut self.sums {
            labels
                .iter()
                .for_each(|&label| clusters.distinct.add(label));
        }
    }

    /// Adds the rows of another part of the same fit.
    pub(crate) fn absorb(&mut self, other: &Self) -> Result<()> {
        let ratios: Vec<f64> = other
            .units
            .iter()
            .zip(&self.units)
            .map(|(a, b)| a / b)
            .collect();
        match (&mut self.sums, &other.sums) {
            (Tally::Rows(ours), Tally::Rows(theirs)) => {
                let squares: Vec<f64> = products(&ratios, &ratios).collect();
                let fourths: Vec<f64> = products(&squares, &squares).collect();
                let first: Vec<f64> = products(&theirs.first, &squares).collect();
                let second: Vec<f64> = products(&theirs.second, &fourths).collect();
                add_scaled(&mut ours.first, 1.0, &first);
                add_scaled(&mut ours.second, 1.0, &second);
            }
            (Tally::Clusters(ours), Tally::Clusters(theirs)) => {
                if theirs.bucketed && !ours.bucketed {
                    ours.bucket();
                }
                for (&label, totals) in &theirs.totals {
                    ours.add(label, products(totals, &ratios));
                }
                ours.distinct.absorb(&theirs.distinct);
                for (ours, theirs) in ours.used_up.iter_mut().zip(&theirs.used_up) {
                    *ours = ours.max(*theirs);
                }
            }
            _ => {
                return Err(Error::state(
                    "cannot join clustered rows to unclustered ones",
                ));
            }
        }
        Ok(())
    }

    /// The counts of new terms, each an old term times a factor, or untouched by these rows.
    pub(crate) fn remap(&self, sources: &[Option<(usize, f64)>]) -> Self {
        let unit = |&(old, factor): &(usize, f64)| (self.units[old] * factor).abs();
        let sources: Vec<_> = sources
            .iter()
            .map(|s| s.filter(|s| unit(s).is_normal()))
            .collect();
        let pick = |values: &Vec<f64>| -> Vec<f64> {
            sources
                .iter()
                .map(|source| source.map_or(0.0, |(old, _)| values[old]))
                .collect()
        };
        let sums = match &self.sums {
            Tally::Rows(powers) => Tally::Rows(Powers {
                first: pick(&powers.first),
                second: pick(&powers.second),
            }),
            Tally::Clusters(clusters) => Tally::Clusters(Clusters {
                totals: clusters
                    .totals
                    .iter()
                    .map(|(&key, totals)| (key, pick(totals)))
                    .collect(),
                bucketed: clusters.bucketed,
                distinct: clusters.distinct.clone(),
                used_up: pick(&clusters.used_up),
                leverage_share: clusters.leverage_share,
            }),
        };
        let units = sources
            .iter()
            .map(|s| s.as_ref().map_or(1.0, unit))
            .collect();
        Self { units, sums }
    }

    /// ν for each term, and at least 2.
    pub(crate) fn effective_rows(&self) -> Vec<f64> {
        match &self.sums {
            Tally::Rows(powers) => powers.effective_rows(),
            Tally::Clusters(clusters) => {
                let counted = clusters.counted().into_iter().zip(&clusters.used_up);
                counted
                    .map(|(count, used_up)| {
                        (count / (1.0 + clusters.leverage_share * used_up)).max(2.0)
                    })
                    .collect()
            }
        }
    }

    pub(crate) fn clusters(&self) -> Option<ClusterCount> {
        match &self.sums {
            Tally::Rows(_) => None,
            Tally::Clusters(clusters) => Some(clusters.distinct.count()),
        }
    }
}
