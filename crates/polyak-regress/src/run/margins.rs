//! The pass that averages each column's effect on the fitted value.

use polyak_table::{Cases, Change, Entries, Spool};

use crate::data::{Batch, scramble};
use crate::diagnose::{Cause, Finding};
use crate::error::{Error, Result};
use crate::fit::{Estimate, Margin};
use crate::linalg::{add_scaled, dot};
use crate::progress::{Monitor, Stage};
use crate::run::passes::Rows;
use crate::run::stages::Concluded;
use crate::variance::{ReplicaPlan, signed_bucket};

/// The rows, or clusters, share this many buckets. They give the variance of a mean over the rows
/// within about 2%, and that is seldom much of a margin's.
const BUCKETS: usize = 4096;

struct Pass<'a> {
    fit: &'a Estimate,
    plan: &'a ReplicaPlan,
    spool: &'a Spool,
    coefficients: Vec<f64>,
    count: usize,
}

/// Weighted sums of one margin.
#[derive(Clone)]
struct Sums {
    value: f64,
    /// Its gradient has a part along the standardised rows. In the terms' own units, it has one from
    /// the column's changed entries, less one from the entries that those replace.
    along_rows: Vec<f64>,
    of_terms: Vec<f64>,
    of_replaced: Vec<f64>,
    /// One run of buckets for each kind of clusters.
    buckets: Vec<f64>,
    /// The rows' scores in those buckets, where the values share their noise.
    scores: Vec<f64>,
}

/// A batch's rows at the estimate.
#[derive(Default)]
struct Fitted {
    cases: Cases,
    /// Each row's place among the cases, which include any rows that absorbing left out.
    places: Vec<usize>,
    predictors: Vec<f64>,
    means: Vec<[f64; 3]>,
    /// A row, its bucket, and its signed weight there.
    buckets: Vec<(usize, usize, f64)>,
}

pub(super) fn measure(
    done: &mut Concluded,
    rows: Rows<'_>,
    spool: &Spool,
    monitor: &Monitor,
) -> Result<()> {
    let (fit, plan) = (&done.estimate, &done.plan);
    if !fit.options().margins() {
        return Ok(());
    }
    let names: Vec<&String> = spool
        .design()
        .margins()
        .iter()
        .flat_map(|it| it.names())
        .collect();
    let pass = Pass {
        fit,
        plan,
        spool,
        coefficients: fit.coefficients(),
        count: names.len(),
    };
    let (mut totals, mut outcome) = (pass.zeros(), Ok(()));
    monitor.begin(Stage::Closing, Some(fit.rows()));
    rows.with_view(&fit.scaling, monitor, |view| {
        view.fold(
            totals.len() * 2 * (BUCKETS + fit.scaling.terms),
            || Ok((pass.zeros(), Fitted::default())),
            |part: &mut Result<_>, batch| {
                if let Ok((sums, fitted)) = part
                    && let Err(error) = pass.add(sums, fitted, batch)
                {
                    *part = Err(error);
                }
            },
            |part| match part {
                Ok((sums, _)) => totals
                    .iter_mut()
                    .zip(&sums)
                    .for_each(|(ours, theirs)| ours.absorb(theirs)),
                Err(error) => outcome = Err(error),
            },
        )
    })?;
    outcome?;
    done.estimate.margins = pass.conclude(&names, &totals)?;
    for (column, reason) in spool.design().margins_left_out() {
        let cause = Cause::NoMargin {
            column: column.clone(),
            reason: reason.clone(),
        };
        done.estimate
            .diagnosis
            .findings
            .push(Finding::new(cause, Vec::new()));
    }
    Ok(())
}

impl Sums {
    fn absorb(&mut self, other: &Self) {
        self.value += other.value;
        add_scaled(&mut self.along_rows, 1.0, &other.along_rows);
        add_scaled(&mut self.of_terms, 1.0, &other.of_terms);
        add_scaled(&mut self.of_replaced, 1.0, &other.of_replaced);
        add_scaled(&mut self.buckets, 1.0, &other.buckets);
        add_scaled(&mut self.scores, 1.0, &other.scores);
    }

    /// Adds `factor` times the entries of a row to the gradient.
    fn add_entries(&mut self, entries: &Entries, row: usize, factor: f64) {
        row_of(entries, row).for_each(|(term, value)| self.of_terms[term] += factor * value);
    }
}

fn row_of(entries: &Entries, row: usize) -> impl Iterator<Item = (usize, f64)> {
    let places = row * entries.per_row()..(row + 1) * entries.per_row();
    let terms = entries.columns()[places.clone()]
        .iter()
        .map(|&it| it as usize);
    terms.zip(entries.values()[places].iter().copied())
}

impl Pass<'_> {
    /// One for each margin, and a last one whose value in every row is 1.
    fn zeros(&self) -> Vec<Sums> {
        let ways = 1 + usize::from(self.fit.second_way.is_some());
        let zeros = Sums {
            value: 0.0,
            along_rows: vec![0.0; self.fit.scaling.dim()],
            of_terms: vec![0.0; self.fit.scaling.terms],
            of_replaced: vec![0.0; self.fit.scaling.terms],
            buckets: vec![0.0; ways * BUCKETS],
            scores: Vec::new(),
        };
        let mut all = vec![zeros; self.count + 1];
        if self.has_noisy_effects() {
            all[self.count].scores = vec![0.0; ways * BUCKETS * self.fit.scaling.dim()];
        }
        all
    }

    /// Under a log link, absorbed effects make the fitted means add up to the outcomes, noise and all.
    fn has_noisy_effects(&self) -> bool {
        self.fit.objective.has_link() && self.fit.absorption.is_some()
    }

    fn mean(&self, z: f64) -> [f64; 3] {
        self.fit.objective.loss.family.rules().mean(z)
    }

    /// What some entries add to a row's predictor.
    fn predictor(&self, entries: &Entries, row: usize) -> f64 {
        let terms = row_of(entries, row).map(|(term, value)| value * self.coefficients[term]);
        terms.sum::<f64>() + entries.offsets().map_or(0.0, |it| it[row])
    }

    fn read(&self, batch: &Batch, out: &mut Fitted) -> Result<()> {
        let (first, last) = (batch.positions[0], batch.positions[batch.rows() - 1]);
        self.spool.read_cases(first..last + 1, &mut out.cases)?;
        out.places = batch
            .positions
            .iter()
            .map(|it| (it - first) as usize)
            .collect();
        batch.predictors(&self.fit.theta, &mut out.predictors);
        out.means = out.predictors.iter().map(|&z| self.mean(z)).collect();
        let (grouping, mut keys) = (self.plan.grouping, Vec::new());
        grouping.keys(batch, self.plan.fingerprint, &mut keys);
        out.buckets.clear();
        for (way, keys) in [&keys, &batch.second_clusters].into_iter().enumerate() {
            out.buckets.extend(keys.iter().enumerate().map(|(i, &key)| {
                let (bucket, sign) = signed_bucket(scramble(key), BUCKETS as u64);
                let copies = if grouping.is_grouped() {
                    1.0
                } else {
                    batch.frequency(i)
                };
                (
                    i,
                    way * BUCKETS + bucket as usize,
                    sign * batch.weight(i) / copies.sqrt(),
                )
            }));
        }
        Ok(())
    }

    fn add(&self, all: &mut [Sums], rows: &mut Fitted, batch: &Batch) -> Result<()> {
        self.read(batch, rows)?;
        let (mut values, mut factors) = (vec![1.0; batch.rows()], vec![0.0; batch.rows()]);
        all[self.count].value += (0..batch.rows()).map(|i| batch.weight(i)).sum::<f64>();
        rows.buckets
            .iter()
            .for_each(|&(_, bucket, weight)| all[self.count].buckets[bucket] += weight);
        for &(i, bucket, weight) in rows.buckets.iter().filter(|_| self.has_noisy_effects()) {
            batch.add_row(
                &mut all[self.count].scores[bucket * batch.dim..],
                weight * (batch.y[i] - rows.means[i][0]),
                i,
            );
        }
        let ([mut own, mut baseline, mut changed], mut next) = (<[Entries; 3]>::default(), 0);
        for (column, margin) in self.spool.design().margins().iter().enumerate() {
            let sums = &mut all[next..][..margin.names().len()];
            next += sums.len();
            if !margin.is_difference() {
                rows.cases.entries(column, Change::Slope, &mut changed);
                for (i, (&place, &[_, first, second])) in
                    rows.places.iter().zip(&rows.means).enumerate()
                {
                    let (a, slope) = (batch.weight(i), self.predictor(&changed, place));
                    (values[i], factors[i]) = (first * slope, a * second * slope);
                    sums[0].add_entries(&changed, place, a * first);
                }
                self.tally(&mut sums[0], batch, rows, &mut values, &factors);
                continue;
            }
            rows.cases.entries(column, Change::None, &mut own);
            rows.cases.entries(column, Change::Level(0), &mut baseline);
            let pairs = rows.predictors.iter().zip(&rows.places);
            let others: Vec<f64> = pairs
                .map(|(z, &place)| z - self.predictor(&own, place))
                .collect();
            let mean_with = |entries: &Entries, i: usize| {
                self.mean(others[i] + self.predictor(entries, rows.places[i]))
            };
            let at_baseline: Vec<[f64; 3]> =
                (0..batch.rows()).map(|i| mean_with(&baseline, i)).collect();
            for (level, sums) in (1..).zip(sums) {
                rows.cases
                    .entries(column, Change::Level(level), &mut changed);
                for (i, (&place, before)) in rows.places.iter().zip(&at_baseline).enumerate() {
                    let (a, after) = (batch.weight(i), mean_with(&changed, i));
                    (values[i], factors[i]) = (after[0] - before[0], a * (after[1] - before[1]));
                    sums.add_entries(&changed, place, a * after[1]);
                    sums.add_entries(&baseline, place, -a * before[1]);
                    row_of(&own, place)
                        .for_each(|(term, value)| sums.of_replaced[term] += factors[i] * value);
                }
                self.tally(sums, batch, rows, &mut values, &factors);
            }
        }
        Ok(())
    }

    /// Adds each row's value, and its factor times the whole row to the gradient.
    fn tally(
        &self,
        sums: &mut Sums,
        batch: &Batch,
        rows: &Fitted,
        values: &mut [f64],
        factors: &[f64],
    ) {
        sums.value += values
            .iter()
            .enumerate()
            .map(|(i, value)| batch.weight(i) * value)
            .sum::<f64>();
        if self.fit.objective.has_link() {
            batch.add_rows(&mut sums.along_rows, factors);
        }
        if self.has_noisy_effects() {
            for ((value, y), [mean, ..]) in values.iter_mut().zip(&batch.y).zip(&rows.means) {
                *value *= y / mean.max(f64::MIN_POSITIVE);
            }
        }
        rows.buckets
            .iter()
            .for_each(|&(i, bucket, weight)| sums.buckets[bucket] += weight * values[i]);
    }

    fn conclude(&self, names: &[&String], totals: &[Sums]) -> Result<Vec<Margin>> {
        let (scaling, ones) = (&self.fit.scaling, &totals[self.count]);
        let readout = scaling.readout();
        let margin = |(&name, sums): (&&String, &Sums)| {
            let (estimate, mut gradient) = (sums.value / ones.value, sums.along_rows.clone());
            for (j, &term) in scaling.kept.iter().enumerate() {
                add_scaled(
                    &mut gradient,
                    sums.of_terms[term] - sums.of_replaced[term],
                    readout.row(j),
                );
            }
            gradient.iter_mut().for_each(|it| *it /= ones.value);
            let buckets = sums.buckets.iter().zip(&ones.buckets);
            let parts: Vec<f64> = buckets
                .map(|(sum, weight)| (sum - estimate * weight) / ones.value)
                .collect();
            let mut shared = vec![0.0; gradient.len()];
            for (&part, scores) in parts.iter().zip(ones.scores.chunks_exact(gradient.len())) {
                add_scaled(&mut shared, part, scores);
            }
            let covariance = if self.has_noisy_effects() {
                dot(&gradient, &self.plan.inverse.apply(&shared))
            } else {
                0.0
            };
            let row_variance = dot(&parts, &parts) + 2.0 * covariance;
            if !(row_variance + dot(&gradient, &gradient)).is_finite() {
                return Err(Error::data(format!(
                    "the margin of {name} is not finite, as where a term has no slope in some row, \
                     like sqrt at 0; change the term, or leave out those rows"
                )));
            }
            let terms = (0..scaling.terms)
                .filter(|&term| sums.of_terms[term] != 0.0)
                .collect();
            Ok(Margin {
                name: name.clone(),
                estimate,
                gradient,
                row_variance,
                terms,
            })
        };
        names.iter().zip(totals).map(margin).collect()
    }
}
