//! Satterthwaite's count of the rows, or clusters, that decide each term: ν = (Σv)²/Σv².
//!
//! A row whose influence on a term is e has v = e², and a cluster has v = (Σ|e|)² over its rows.
//! The count goes on through streams and merges. A pass over the rows can tell more, which is kept
//! as multiples of 1/ν, since those stay about the same as more rows come.

use std::collections::BTreeMap;

use polyak_estimate::common::Powers;
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::linalg::{add_scaled, vectorised};
use crate::variance::correction::Correction;
use crate::variance::distinct::{ClusterCount, DistinctCount};
use crate::variance::influence::Influences;

/// Clusters are kept apart up to this many, and then share this many buckets.
const BUCKETS: usize = 4096;

/// The largest share of a variance that is made up for.
const LARGEST_SHORTFALL: f64 = 0.98;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct EffectiveRows {
    /// Influences are summed as multiples of these, since their fourth powers could overflow.
    pub(crate) units: Vec<f64>,
    pub(crate) sums: Tally,
    /// For each term, ν/(1 + its degrees of freedom) and ν times its shortfall. Both are 1 for
    /// least squares, and 0 where the rows were not all counted.
    pub(crate) scarcities: Vec<f64>,
    pub(crate) shortfalls: Vec<f64>,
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
            true => Tally::Clusters(Clusters::default()),
            false => Tally::Rows(Powers::new(units.len())),
        };
        let usable = |unit: f64| if unit.is_normal() { unit } else { 1.0 };
        Self {
            sums,
            scarcities: vec![0.0; units.len()],
            shortfalls: vec![0.0; units.len()],
            units: units.into_iter().map(usable).collect(),
        }
    }

    /// Adds rows, given their influence on each term and, if clustered, their labels.
    pub(crate) fn add(&mut self, influences: &[f64], labels: &[u64]) {
        let factors: Vec<f64> = self.units.iter().map(|unit| unit.recip()).collect();
        let rows = influences.chunks_exact(factors.len());
        match &mut self.sums {
            Tally::Rows(powers) => vectorised(
                #[inline(always)]
                || {
                    for row in rows {
                        powers.add(products(row, &factors));
                    }
                },
            ),
            Tally::Clusters(clusters) => {
                rows.zip(labels)
                    .for_each(|(row, &label)| clusters.add(label, products(row, &factors)));
            }
        }
        self.count(labels);
    }

    /// Adds the measured rows, whose effects are in these units already. `keys` are all the rows'.
    pub(super) fn add_measured(&mut self, rows: &Influences, keys: &[u64]) {
        match &mut self.sums {
            Tally::Rows(Powers { first, second }) => {
                for (i, count, effects) in rows.each() {
                    for ((first, second), e) in first.iter_mut().zip(&mut *second).zip(effects) {
                        let square = (rows.noises[i] * e).powi(2);
                        *first += count * square;
                        *second += count * square * square;
                    }
                }
            }
            Tally::Clusters(clusters) => {
                let (mut totals, mut each) = (vec![0.0; self.units.len()], rows.each().peekable());
                while let Some((i, count, effects)) = each.next() {
                    let size = count * rows.noises[i];
                    totals
                        .iter_mut()
                        .zip(effects)
                        .for_each(|(total, e)| *total += size * e.abs());
                    if each.peek().is_none_or(|&(next, ..)| keys[next] != keys[i]) {
                        clusters.add(keys[i], totals.iter_mut().map(std::mem::take));
                    }
                }
            }
        }
        self.count(keys);
    }

    /// Sets each term's correction, given 1/(1 + its degrees of freedom) and its shortfall.
    pub(crate) fn set(&mut self, scarcities: &[f64], shortfalls: &[f64]) {
        let counts = self.counts();
        self.scarcities = products(scarcities, &counts).collect();
        self.shortfalls = products(shortfalls, &counts).collect();
    }

    /// Sets each term's correction outright.
    pub(crate) fn set_corrections(&mut self, corrections: &[Correction]) {
        let (scarcities, shortfalls): (Vec<f64>, Vec<f64>) = corrections
            .iter()
            .map(|it| ((it.freedom + 1.0).recip(), it.shortfall))
            .unzip();
        self.set(&scarcities, &shortfalls);
    }

    /// Counts clusters whose influence is not known.
    pub(crate) fn count(&mut self, labels: &[u64]) {
        if let Tally::Clusters(clusters) = &mut self.sums {
            labels
                .chunk_by(u64::eq)
                .for_each(|run| clusters.distinct.add(run[0]));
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
            }
            _ => {
                return Err(Error::state(
                    "cannot join clustered rows to unclustered ones",
                ));
            }
        }
        let ours = self.scarcities.iter_mut().chain(&mut self.shortfalls);
        let theirs = other.scarcities.iter().chain(&other.shortfalls);
        ours.zip(theirs)
            .for_each(|(ours, &theirs)| *ours = ours.max(theirs));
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
            }),
        };
        let units = sources
            .iter()
            .map(|s| s.as_ref().map_or(1.0, unit))
            .collect();
        Self {
            units,
            sums,
            scarcities: pick(&self.scarcities),
            shortfalls: pick(&self.shortfalls),
        }
    }

    /// ν for each term, and at least 2.
    pub(crate) fn counts(&self) -> Vec<f64> {
        match &self.sums {
            Tally::Rows(powers) => powers.effective_rows(),
            Tally::Clusters(clusters) => {
                let mut powers = Powers::new(self.units.len());
                clusters
                    .totals
                    .values()
                    .for_each(|totals| powers.add(totals.iter().copied()));
                powers.effective_rows()
            }
        }
    }

    /// For each term, the largest share of Σv that one cluster has.
    pub(crate) fn largest_shares(&self) -> Vec<f64> {
        let Tally::Clusters(clusters) = &self.sums else {
            return vec![0.0; self.units.len()];
        };
        let of_term = |j: usize| {
            let sizes = clusters.totals.values().map(|it| it[j] * it[j]);
            sizes.clone().fold(0.0, f64::max) / sizes.sum::<f64>()
        };
        (0..self.units.len()).map(of_term).collect()
    }

    pub(crate) fn corrections(&self) -> Vec<Correction> {
        let correction = |(j, count): (usize, f64)| Correction {
            freedom: (count / self.scarcities[j] - 1.0).max(1.0),
            shortfall: (self.shortfalls[j] / count).min(LARGEST_SHORTFALL),
        };
        self.counts()
            .into_iter()
            .enumerate()
            .map(correction)
            .collect()
    }

    pub(crate) fn clusters(&self) -> Option<ClusterCount> {
        match &self.sums {
            Tally::Rows(_) => None,
            Tally::Clusters(clusters) => Some(clusters.distinct.count()),
        }
    }
}
