//! The first pass: the columns' means, ranges and cross-products, and the scaling they lead to.

use polyak_table::Design;
use serde::{Deserialize, Serialize};

use crate::data::batch::Batch;
use crate::data::rank::Standardised;
use crate::data::scaling::Scaling;
use crate::data::shear::Shears;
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
    /// Σa, Σa·y and Σa·offset, for prior weights a.
    totals: [f64; 3],
    /// The sum of the rows' hashes, which their order does not change.
    fingerprint: u64,
}

/// What the first pass tells the later ones.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Columns {
    pub(crate) rows: u64,
    pub(crate) scaling: Scaling,
    /// The standardised XᵀX.
    pub(crate) gram: Square,
    /// The largest size of each standardised column.
    pub(crate) largest: Vec<f64>,
    /// The sum and the largest of the rows' weights in `gram`.
    pub(crate) mass: f64,
    pub(crate) heaviest: f64,
    /// Where the intercept starts, if the design has one: at the fit with no other term.
    pub(crate) intercept: Option<f64>,
    /// A hash of the rows. It keys their bootstrap weights, so that other shards' are independent.
    pub(crate) fingerprint: u64,
}

impl Columns {
    /// A bound on |x·θ| over the rows.
    pub(crate) fn largest_predictor(&self, theta: &[f64]) -> f64 {
        theta
            .iter()
            .zip(&self.largest)
            .map(|(value, largest)| value.abs() * largest)
            .sum()
    }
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

    fn of_batch(batch: &Batch, objective: &Objective) -> Self {
        let dim = batch.dim;
        let (mut others, mut totals) = ([Extent::EMPTY; 3], [0.0; 3]);
        let (mut weights, mut heaviest) = (Vec::with_capacity(batch.rows()), 0);
        for (i, &y) in batch.y.iter().enumerate() {
            let (a, exposure) = (batch.weight(i), objective.exposure(batch.offset(i)));
            weights.push(a * exposure);
            heaviest = if weights[i] > weights[heaviest] {
                i
            } else {
                heaviest
            };
            add_scaled(&mut totals, a, &[1.0, y, batch.offset(i)]);
            others
                .iter_mut()
                .zip([y, a, exposure])
                .for_each(|(extent, value)| extent.cover(value, value));
        }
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
        let mass = weights.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        mean.iter_mut().for_each(|total| *total /= mass);
        let mut products = Square::zeros(dim);
        products.add_lower(&shifted, &weights);
        products.add_lower(&mean, &[-mass]);
        Self {
            rows: batch.rows() as u64,
            mass,
            origin,
            mean,
            products,
            extents: Extent::of_columns(batch).chain(others).collect(),
            totals,
            fingerprint: batch.checksum(),
        }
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
        add_scaled(&mut self.totals, 1.0, &other.totals);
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
            if intercept && j > 0 {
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
        check_rank(self.rows, scaling.dim(), design)?;
        let [weight, outcome, offset] = self.totals;
        let totals = Totals {
            weight,
            outcome,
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
        if outcome.0 == outcome.1 {
            let name = design.outcome_name();
            return Err(Error::data(format!(
                "the outcome {name} has one value in the rows used"
            )));
        }
        if !(LARGEST.recip()..=LARGEST).contains(&exposures.1) {
            return Err(Error::data(
                "the offset is too far from zero: a Poisson offset is a logarithm, \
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
