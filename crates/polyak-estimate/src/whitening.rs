//! Coordinates in which the rows' gradients have unit covariance, so that θ's units do not matter.

use faer::Mat;

use crate::common::all_finite;
use crate::error::Result;
use crate::linalg::{
    Eigen, add_outer, as_columns, beside, largest, norm, rescaled, scaled, transposed_times,
};
use crate::subset::{Subset, add_rows};

/// Squaring has cost eigenvalues under this share of the largest half their digits, or more.
const BLURRED: f64 = 1e-8;

/// The arithmetic in which the user's gradient is computed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Precision {
    Double,
    Single,
}

impl Precision {
    /// Single if all the values fit an `f32`, and some need its last bits, as small integers do not.
    pub(crate) fn of(values: &[f64]) -> Self {
        let fits = |&value: &f64| f64::from(value as f32) == value;
        let fills = |&value: &f64| (value as f32).to_bits() & 0b111 != 0;
        match values.iter().all(fits) && values.iter().any(fills) {
            true => Self::Single,
            false => Self::Double,
        }
    }

    pub(crate) fn pick(self, double: f64, single: f64) -> f64 {
        match self {
            Self::Double => double,
            Self::Single => single,
        }
    }

    /// The share of the largest singular value under which a direction has no gradient.
    pub(crate) fn resolution(self) -> f64 {
        self.pick(1e-7, 3e-6)
    }
}

/// The mean ḡ of the rows' gradients, and the mean S of ggᵀ.
pub(crate) struct Moments {
    pub(crate) mean: Vec<f64>,
    pub(crate) second: Mat<f64>,
    pub(crate) precision: Precision,
}

impl Moments {
    /// `None` if they are not finite.
    pub(crate) fn new(rows: &Subset, theta: &[f64]) -> Result<Option<Self>> {
        let dim = rows.dim;
        let (mut sum, mut second, mut precision) = (vec![0.0; dim], Mat::zeros(dim, dim), None);
        rows.pass(theta, |_, gradients| {
            add_rows(&mut sum, gradients);
            add_outer(&mut second, as_columns(gradients, dim));
            precision.get_or_insert_with(|| Precision::of(gradients));
        })?;
        Ok((all_finite(&sum) && second.is_all_finite()).then(|| Self {
            mean: scaled(rows.count().recip(), &sum),
            second: second / rows.count(),
            precision: precision.unwrap_or(Precision::Double),
        }))
    }

    /// The root mean square of each coordinate, or 0 where its square is about to underflow.
    pub(crate) fn sizes(&self) -> Vec<f64> {
        let size = |j| {
            Some(self.second[(j, j)])
                .filter(|&square| square > 1e-280)
                .map_or(0.0, f64::sqrt)
        };
        (0..self.mean.len()).map(size).collect()
    }
}

/// With D the coordinates' sizes, D⁻¹SD⁻¹ = UΛUᵀ.
#[derive(Clone)]
pub(crate) struct Whitening {
    /// D, and 0 for a coordinate that has no gradient.
    pub(crate) sizes: Vec<f64>,
    /// Λ^½, for the directions that have a gradient.
    pub(crate) spreads: Vec<f64>,
    /// W = D⁻¹UΛ^(−½) for those directions, so that WᵀSW = I.
    pub(crate) basis: Mat<f64>,
    /// The directions along which no row has a gradient: columns of D⁻¹U, then axes.
    pub(crate) null: Mat<f64>,
    pub(crate) precision: Precision,
}

impl Whitening {
    /// Coordinates whose `sizes` are 0 are left out.
    pub(crate) fn new(
        rows: &Subset,
        theta: &[f64],
        moments: &Moments,
        sizes: Vec<f64>,
    ) -> Result<Self> {
        let dim = rows.dim;
        let (live, idle): (Vec<usize>, Vec<usize>) = (0..dim).partition(|&j| sizes[j] > 0.0);
        let factors = Vec::from_iter(live.iter().map(|&j| sizes[j].recip()));
        let second = Mat::from_fn(live.len(), live.len(), |a, b| {
            moments.second[(live[a], live[b])]
        });
        let Eigen {
            mut values,
            vectors,
        } = Eigen::new(&rescaled(&second, &factors))?;
        let mut directions = Mat::from_fn(dim, live.len(), |j, k| {
            live.binary_search(&j)
                .map_or(0.0, |a| factors[a] * vectors[(a, k)])
        });

        let top = largest(values.iter().copied());
        let weak = values.partition_point(|&value| value < BLURRED * top);
        if weak > 0 {
            let (block, mut second) = (
                directions.subcols(0, weak).to_owned(),
                Mat::zeros(weak, weak),
            );
            rows.pass(theta, |_, gradients| {
                add_outer(
                    &mut second,
                    (block.transpose() * as_columns(gradients, dim)).as_ref(),
                );
            })?;
            let sharp = Eigen::new(&(second / rows.count()))?;
            values[..weak].copy_from_slice(&sharp.values);
            directions
                .subcols_mut(0, weak)
                .copy_from(block * sharp.vectors);
        }

        let least = moments.precision.resolution().powi(2) * top;
        let flat = values[..weak].partition_point(|&value| value < least);
        let spreads = Vec::from_iter(values[flat..].iter().map(|value| value.sqrt()));
        let axes = Mat::from_fn(dim, idle.len(), |j, k| f64::from(j == idle[k]));
        Ok(Self {
            basis: Mat::from_fn(dim, spreads.len(), |j, k| {
                directions[(j, flat + k)] / spreads[k]
            }),
            null: beside(&directions.subcols(0, flat).to_owned(), &axes),
            sizes,
            spreads,
            precision: moments.precision,
        })
    }

    pub(crate) fn rank(&self) -> usize {
        self.spreads.len()
    }

    /// DUΛ^½, whose transpose gives a direction's coordinates in the basis.
    pub(crate) fn dual(&self) -> Mat<f64> {
        Mat::from_fn(self.sizes.len(), self.rank(), |j, k| {
            let factor = self.sizes[j] * self.spreads[k];
            self.basis[(j, k)] * factor * factor
        })
    }

    /// D, with 1 for the coordinates that have no gradient. Multiplied by it, the null directions
    /// are orthonormal.
    pub(crate) fn units(&self) -> Vec<f64> {
        self.sizes
            .iter()
            .map(|&size| if size > 0.0 { size } else { 1.0 })
            .collect()
    }

    /// √(n·ḡᵀS⁻¹ḡ): the length of the Newton step in the sandwich's metric.
    pub(crate) fn gap(&self, rows: &Subset, mean: &[f64]) -> f64 {
        rows.count().sqrt() * norm(&transposed_times(&self.basis, mean))
    }
}
