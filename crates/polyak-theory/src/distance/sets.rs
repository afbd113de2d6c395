//! Lower bounds on the convex distance from samples in any dimension.

use std::f64::consts::FRAC_2_PI;

use faer::Mat;

use super::kuiper::{Range, SampleDistance};
use crate::Gaussian;
use crate::error::{Result, require, require_finite};
use crate::matrix::dot;

/// A family of convex sets. Their positions and shapes are fitted to the samples.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Sets {
    /// Half-spaces and slabs, across the line between the means and across the axes on which
    /// both samples are uncorrelated.
    Slabs,
    /// Euclidean balls around either sample's mean.
    Balls,
    /// Ellipsoids with either sample's mean and covariance.
    Ellipsoids,
    /// Boxes around either sample's mean, with sides in proportion to its standard deviations.
    Boxes,
}

/// A function whose sets {score ≤ t} are convex.
type Score<'a> = Box<dyn Fn(&[f64]) -> f64 + 'a>;

/// How much two laws differ on the best of a family of convex sets. Up to sampling error it is a
/// lower bound on their convex distance. Each sample holds its points one after another.
///
/// The set is chosen on the first half of each sample and measured on the second, so the search
/// does not inflate the result.
///
/// # Errors
/// Unless each sample is a whole number of finite points, at least 2(d + 1) of them, whose first
/// half lies in no hyperplane.
pub fn convex_lower_bound(
    first: &[f64],
    second: &[f64],
    dim: usize,
    sets: Sets,
) -> Result<SampleDistance> {
    require("the dimension", dim as f64, dim > 0, "at least 1")?;
    let halves = [halves(first, dim)?, halves(second, dim)?];
    let laws = [fit(halves[0].0, dim)?, fit(halves[1].0, dim)?];
    let scored = |score: &Score, points: &[f64]| points.chunks_exact(dim).map(score).collect();

    let mut best = (f64::NEG_INFINITY, [0.0, 0.0]);
    for score in sets.scores(&laws)? {
        let range = Range::between(scored(&score, halves[0].0), scored(&score, halves[1].0));
        let (gap, [from, to]) = sets.best_interval(range);
        if gap > best.0 {
            let inside = |x: &&f64| from < **x && **x <= to;
            let share = |scores: Vec<f64>| {
                scores.iter().filter(inside).count() as f64 / scores.len() as f64
            };
            best = (gap, halves.map(|(_, rest)| share(scored(&score, rest))));
        }
    }
    let ([p, q], [m, n]) = (best.1, halves.map(|(_, rest)| (rest.len() / dim) as f64));
    let pooled = (p * m + q * n) / (m + n);
    Ok(SampleDistance {
        value: (p - q).abs(),
        noise_floor: (FRAC_2_PI * pooled * (1.0 - pooled) * (m.recip() + n.recip())).sqrt(),
    })
}

impl Sets {
    fn scores(self, laws: &[Gaussian; 2]) -> Result<Vec<Score<'_>>> {
        let size: fn(&Gaussian, &[f64]) -> f64 = match self {
            Self::Slabs => return slab_scores(laws),
            Self::Balls => |law, x| x.iter().zip(law.mean()).map(|(x, m)| (x - m).powi(2)).sum(),
            Self::Ellipsoids => |law, x| law.standardise(x).iter().map(|z| z * z).sum(),
            Self::Boxes => |law, x| {
                let side = |j: usize| (x[j] - law.mean()[j]).powi(2) / law.covariance()[(j, j)];
                (0..x.len()).map(side).fold(0.0, f64::max)
            },
        };
        let around = |law| Box::new(move |x: &[f64]| size(law, x)) as Score;
        Ok(laws.iter().map(around).collect())
    }

    /// The largest gap on an interval of scores that makes a convex set, and that interval.
    fn best_interval(self, Range { low, high }: Range) -> (f64, [f64; 2]) {
        if self == Self::Slabs {
            let ends = [low.at.min(high.at), low.at.max(high.at)];
            return (high.gap - low.gap, ends);
        }
        let extreme = if high.gap >= -low.gap { high } else { low };
        (extreme.gap.abs(), [f64::NEG_INFINITY, extreme.at])
    }
}

fn slab_scores([first, second]: &[Gaussian; 2]) -> Result<Vec<Score<'_>>> {
    let (dim, relative) = (first.dim(), first.relative_to(second)?);
    // The coordinates are affine in x, so their slopes are read off one deviation along each axis.
    let slopes: Vec<Vec<f64>> = (0..dim)
        .map(|j| {
            let (mut x, sd) = (second.mean().to_vec(), second.covariance()[(j, j)].sqrt());
            x[j] += sd;
            let moved = relative.coordinates(second, &x);
            moved.iter().map(|z| z / sd).collect()
        })
        .collect();
    let axes = (0..dim).map(|axis| slopes.iter().map(|slope| slope[axis]).collect());
    let between = slopes.iter().map(|slope| dot(slope, &relative.means));
    let across = |normal: Vec<f64>| Box::new(move |x: &[f64]| dot(&normal, x)) as Score;
    Ok(axes.chain([between.collect()]).map(across).collect())
}

fn halves(sample: &[f64], dim: usize) -> Result<(&[f64], &[f64])> {
    let (length, points) = (sample.len(), sample.len() / dim);
    let (whole, enough) = (length.is_multiple_of(dim), points / 2 > dim);
    require("a sample's length", length as f64, whole, "a multiple of d")?;
    require(
        "a sample's size",
        points as f64,
        enough,
        "at least 2(d + 1)",
    )?;
    require_finite("a value of the sample", sample)?;
    Ok(sample.split_at(points / 2 * dim))
}

/// The Gaussian with a sample's mean and covariance.
fn fit(sample: &[f64], dim: usize) -> Result<Gaussian> {
    let size = sample.len() / dim;
    let column_mean = |j| sample[j..].iter().step_by(dim).sum::<f64>() / size as f64;
    let mean: Vec<f64> = (0..dim).map(column_mean).collect();
    let scale = (size as f64).sqrt();
    let centred = Mat::from_fn(size, dim, |i, j| (sample[i * dim + j] - mean[j]) / scale);
    Gaussian::new(&mean, (centred.transpose() * &centred).as_ref())
}
