//! The first pass: the columns' means, ranges and cross-products, and the scaling they lead to.

use polyak_table::Design;
use serde::{Deserialize, Serialize};

use crate::data::batch::Batch;
use crate::data::columns::Columns;
use crate::data::outcomes::Outcomes;
use crate::data::rank::Standardised;
use crate::data::scaling::Scaling;
use crate::data::shear::Shears;
use crate::data::sparse;
use crate::data::view::View;
use crate::error::{Error, Result};
use crate::family::{Family, Objective, Totals};
use crate::linalg::{Square, add_scaled, vectorised};

/// Sizes past this, or under its reciprocal, could overflow in the fourth powers that a fit sums.
const LARGEST: f64 = 1e60;

/// A column that varies by less than this share of its size is constant but for rounding.
const ROUNDING: f64 = 4.0 * f64::EPSILON;

/// A sheared column that keeps less than this share of its size is rounding error.
const SHEAR_ROUNDING: f64 = 1e-12;

/// The least and greatest of some values.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
struct Extent(f64, f64);

impl Extent {
    const EMPTY: Self = Self(f64::INFINITY, f64::NEG_INFINITY);

    fn of_columns(batch: &Batch) -> impl Iterator<Item = Self> {
        let (mut lows, mut highs) = (batch.row(0).to_vec(), batch.row(0).to_vec());
        vectorised(
            #[inline(always)]
            || {
                for row in batch.x.chunks_exact(batch.dim) {
                    for ((low, high), &value) in lows.iter_mut().zip(&mut highs).zip(row) {
                        // Unlike `min` and `max`, these comparisons become single vector instructions.
                        *low = if value < *low { value } else { *low };
                        *high = if value > *high { value } else { *high };
                    }
                }
            },
        );
        lows.into_iter()
            .zip(highs)
            .map(|(low, high)| Self(low, high))
    }

    fn cover(&mut self, low: f64, high: f64) {
        *self = Self(self.0.min(low), self.1.max(high));
    }

    fn size(self) -> f64 {
        self.0.abs().max(self.1.abs())
    }

    fn is_constant(self) -> bool {
        self.1 - self.0 <= ROUNDING * self.size()
    }

    fn check(self, what: &str) -> Result<()> {
        let size = self.size();
        if size == 0.0 || (LARGEST.recip()..=LARGEST).contains(&size) {
            return Ok(());
        }
        Err(Error::data(format!(
            "the largest value of {what} has size {size:.1e}, but must be from 1e-60 to 1e60; \
             change its units"
        )))
    }
}

/// Sums over raw rows, joined by Chan's update. Each row is weighted by its prior weight times its exposure.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Moments {
    rows: u64,
    mass: f64,
    /// One of the rows. Means are kept apart from it, so that a large level costs no digits.
    origin: Vec<f64>,
    mean: Vec<f64>,
    /// Cross-products about the mean: the lower triangle.
    products: Square,
    /// The columns', then the outcome's, the prior weights' and the exposures'.
    extents: Vec<Extent>,
    outcomes: Outcomes,
    /// The columns that are not to be centred, if the rows were sparse.
    sparse: Vec<bool>,
    /// The sum of the rows' hashes, which their order does not change.
    fingerprint: u64,
}

impl Moments {
    /// The moments of rows that were not centred or scaled.
    pub(crate) fn of(rows: &View<'_>, objective: &Objective) -> Result<Self> {
        let mut total = Self::default();
        let add = |part: &mut Self, batch: &Batch| part.absorb(Self::of_batch(batch, objective));
        rows.fold(rows.dim().pow(2), Self::default, add, |part| {
            total.absorb(part)
        })?;
        Ok(total)
    }

    /// The same of sparse rows. Their sums are too large to join after each batch.
    pub(crate) fn of_sparse(
        rows: &View<'_>,
        objective: &Objective,
        sparse: &[bool],
    ) -> Result<Self> {
        let mut total = Self::default();
        let add = |part: &mut Self, batch: &Batch| part.add_sparse(batch, objective, sparse);
        rows.fold(rows.dim().pow(2), Self::default, add, |part| {
            total.absorb(part.about_mean())
        })?;
        Ok(total)
    }

    /// Each row's weight, the heaviest row, and the extents that follow the columns'.
    fn weigh(batch: &Batch, objective: &Objective) -> (Vec<f64>, usize, [Extent; 3]) {
        let (mut weights, mut heaviest, mut others) =
            (Vec::with_capacity(batch.rows()), 0, [Extent::EMPTY; 3]);
        for (i, &y) in batch.y.iter().enumerate() {
            let (a, exposure) = (batch.weight(i), objective.exposure(batch.offset(i)));
            weights.push(a * exposure);
            heaviest = if weights[i] > weights[heaviest] {
                i
            } else {
                heaviest
            };
            others
                .iter_mut()
                .zip([y, a, exposure])
                .for_each(|(extent, value)| extent.cover(value, value));
        }
        (weights, heaviest, others)
    }

    /// Leaves `mean` and `products` as plain sums about the origin.
    fn add_sparse(&mut self, batch: &Batch, objective: &Objective, sparse: &[bool]) {
        let (dim, (weights, heaviest, others)) = (batch.dim, Self::weigh(batch, objective));
        if self.rows == 0 {
            let extent = |&is_sparse: &bool| {
                if is_sparse {
                    Extent(0.0, 0.0)
                } else {
                    Extent::EMPTY
                }
            };
            self.extents = sparse.iter().map(extent).chain(others).collect();
            (self.origin, self.mean) = (vec![0.0; dim], vec![0.0; dim]);
            (self.products, self.sparse) = (Square::zeros(dim), sparse.to_vec());
            batch
                .entries(heaviest)
                .filter(|&(j, _)| !sparse[j])
                .for_each(|(j, value)| self.origin[j] = value);
        }
        let mut shifted = Vec::new();
        for (i, &weight) in weights.iter().enumerate() {
            shifted.clear();
            for &(place, value) in batch.sparse.row(i) {
                let j = place as usize;
                self.extents[j].cover(value, value);
                self.mean[j] += weight * (value - self.origin[j]);
                shifted.push((place, value - self.origin[j]));
            }
            sparse::add_lower(&mut self.products, &shifted, weight);
        }
        self.extents[dim..]
            .iter_mut()
            .zip(others)
            .for_each(|(ours, theirs)| ours.cover(theirs.0, theirs.1));
        self.rows += batch.rows() as u64;
        self.mass += weights.iter().sum::<f64>();
        self.outcomes.absorb(&Outcomes::of(batch));
        self.fingerprint = self.fingerprint.wrapping_add(batch.checksum());
    }

    /// Turns plain sums about the origin into the mean, and the cross-products about it.
    fn about_mean(mut self) -> Self {
        self.mass = self.mass.max(f64::MIN_POSITIVE);
        self.mean.iter_mut().for_each(|total| *total /= self.mass);
        self.products.add_lower(&self.mean, &[-self.mass]);
        self
    }

    fn of_batch(batch: &Batch, objective: &Objective) -> Self {
        let (dim, (weights, heaviest, others)) = (batch.dim, Self::weigh(batch, objective));
        // The heaviest row is within √rows standard deviations of the mean, so few digits are lost.
        let origin = batch.row(heaviest).to_vec();
        let (mut mean, mut shifted) = (vec![0.0; dim], batch.x.clone());
        vectorised(
            #[inline(always)]
            || {
                for (row, &weight) in shifted.chunks_exact_mut(dim).zip(&weights) {
                    for ((value, origin), total) in row.iter_mut().zip(&origin).zip(&mut mean) {
                        *value -= origin;
                        *total += weight * *value;
                    }
                }
            },
        );

        let mut products = Square::zeros(dim);
        products.add_lower(&shifted, &weights);
        Self {
            rows: batch.rows() as u64,
            mass: weights.iter().sum(),
            origin,
            mean,
            products,
            extents: Extent::of_columns(batch).chain(others).collect(),
            outcomes: Outcomes::of(batch),
            sparse: Vec::new(),
            fingerprint: batch.checksum(),
        }
        .about_mean()
    }

    pub(crate) fn absorb(&mut self, other: Self) {
        if other.rows == 0 {
            return;
        }
        if self.rows == 0 {
            *self = other;
            return;
        }
        let apart = |j: usize| (other.origin[j] - self.origin[j]) + (other.mean[j] - self.mean[j]);
        let shift: Vec<f64> = (0..self.mean.len()).map(apart).collect();
        let share = other.mass / (self.mass + other.mass);
        self.products.add_scaled(1.0, &other.products);
        self.products.add_lower(&shift, &[self.mass * share]);
        add_scaled(&mut self.mean, share, &shift);
        self.outcomes.absorb(&other.outcomes);
        self.extents
            .iter_mut()
            .zip(other.extents)
            .for_each(|(ours, theirs)| ours.cover(theirs.0, theirs.1));
        self.mass += other.mass;
        self.rows += other.rows;
        self.fingerprint = self.fingerprint.wrapping_add(other.fingerprint);
    }

    /// The columns' means, or zeros without an intercept, and XᵀX about them.
    pub(crate) fn centred(&self, intercept: bool) -> (Vec<f64>, Square) {
        let dim = self.mean.len();
        let centre = |j: usize| {
            if intercept && j > 0 && self.sparse.get(j) != Some(&true) {
                self.origin[j] + self.mean[j]
            } else {
                0.0
            }
        };
        let mean = |j: usize| (self.origin[j] - centre(j)) + self.mean[j];
        let product = |i: usize, j: usize| {
            self.products.get(i.max(j), i.min(j)) + self.mass * mean(i) * mean(j)
        };
        (
            (0..dim).map(centre).collect(),
            Square::from_fn(dim, product),
        )
    }

    fn standardised(&self, intercept: bool) -> Standardised {
        let (dim, (centre, products)) = (self.mean.len(), self.centred(intercept));
        let scale = |j: usize| match intercept && j > 0 && self.extents[j].is_constant() {
            true => 0.0,
            false => (products.get(j, j) / self.mass).sqrt(),
        };
        let scale: Vec<f64> = (0..dim).map(scale).collect();
        let gram = Square::from_fn(dim, |i, j| match scale[i] * scale[j] {
            0.0 => 0.0,
            both => products.get(i, j) / both,
        });
        Standardised {
            centre,
            scale,
            gram,
        }
    }

    /// The shears after which the rows must be measured again, if any.
    pub(crate) fn shears(&self, design: &Design) -> Result<Shears> {
        self.check(design)?;
        let mut computed = vec![false; design.dim()];
        for group in design.groups().iter().filter(|it| !it.is_categorical()) {
            computed[group.columns()]
                .fill(group.variables().len() > 1 || group.label().ends_with(')'));
        }
        Ok(match computed.contains(&true) {
            true => self.standardised(design.has_intercept()).shears(&computed),
            false => Shears::default(),
        })
    }

    /// Centres and scales the columns, and drops the collinear ones. `sheared` holds the moments
    /// after those shears, if there were any.
    pub(crate) fn to_columns(
        &self,
        sheared: Option<(&Self, &Shears)>,
        design: &Design,
        family: Family,
    ) -> Result<Columns> {
        let (intercept, none) = (design.has_intercept(), Shears::default());
        let (moments, shears) = sheared.unwrap_or((self, &none));
        let all = moments.standardised(intercept);
        let noise = |j: usize| self.mass * (SHEAR_ROUNDING * self.extents[j].size()).powi(2);
        let Some(scaling) = all.scaling(shears, noise) else {
            return self.to_columns(None, design, family);
        };
        let Outcomes {
            observations,
            weight,
            mean,
            offset,
            ..
        } = self.outcomes;
        check_rank(observations as u64, scaling.dim(), design)?;
        let totals = Totals {
            weight,
            outcome: weight * mean,
            offset,
            exposure: self.mass,
        };
        Ok(Columns {
            intercept: intercept.then(|| family.rules().intercept(&totals)),
            fingerprint: self.fingerprint,
            ..moments.columns(all.gram.select(&scaling.kept), scaling)
        })
    }

    /// These rows under a given scaling, whose XᵀX may count other rows too.
    pub(crate) fn columns(&self, gram: Square, scaling: Scaling) -> Columns {
        let largest = |(j, &term): (usize, &usize)| {
            let (Extent(low, high), centre) = (self.extents[term], scaling.centre[j]);
            Extent(low - centre, high - centre).size() / scaling.scale[j]
        };
        Columns {
            rows: self.rows,
            outcomes: self.outcomes,
            gram,
            largest: scaling.kept.iter().enumerate().map(largest).collect(),
            mass: self.mass,
            heaviest: self.extents[scaling.terms + 1].1 * self.extents[scaling.terms + 2].1,
            intercept: None,
            fingerprint: self.fingerprint,
            scaling,
        }
    }

    fn check(&self, design: &Design) -> Result<()> {
        let Some((columns, &[outcome, weights, exposures])) = self.extents.split_last_chunk()
        else {
            return Err(Error::data("there are no rows to fit"));
        };
        // Equal shares of several trials still hold both outcomes.
        let are_shares =
            self.outcomes.observations > self.rows as f64 && outcome.0 > 0.0 && outcome.0 < 1.0;
        if outcome.0 == outcome.1 && !are_shares {
            let name = design.outcome_name();
            return Err(Error::data(format!(
                "the outcome {name} has one value in the rows used"
            )));
        }
        if !(LARGEST.recip()..=LARGEST).contains(&exposures.1) {
            return Err(Error::data(
                "the offset is too far from zero: under a log link it is a logarithm, \
                 as in offset(log(exposure)), and its largest value must be within ±138",
            ));
        }
        columns
            .iter()
            .zip(design.names())
            .try_for_each(|(extent, name)| extent.check(name))?;
        outcome.check(design.outcome_name())?;
        weights.check("the weights")
    }
}

fn check_rank(rows: u64, rank: usize, design: &Design) -> Result<()> {
    if rank == 0 {
        return Err(Error::data(
            "every term is zero in the rows used, so there is nothing to fit",
        ));
    }
    if rows <= rank as u64 {
        return Err(Error::data(format!(
            "{rows} rows are too few for {} terms: the fit would pass through every row, and leave \
             none to measure its error; use more rows or fewer terms",
            design.dim()
        )));
    }
    Ok(())
}
