//! From a minimum to a solution: the last Newton steps, and the covariance H⁻¹SH⁻ᵀ/n.

use faer::Mat;

use crate::common::moved;
use crate::curvature::Shape;
use crate::error::Result;
use crate::influence::Influence;
use crate::linalg::{Eigen, largest, ratio, symmetrised};
use crate::refinement;
use crate::search::{Minimum, granularity};
use crate::solution::Solution;
use crate::subset::Subset;
use crate::warning::{Warning, marked};
use crate::widening::Widening;

/// A gap beyond this is reported.
pub(crate) const GAP_LIMIT: f64 = 0.05;
/// A curvature from K crossings of a kink adds this over K to 1/ν. A count of K has a relative
/// variance of 1/K, and a standard error with ν degrees of freedom has one of 1/(2ν).
const CROSSING_COST: f64 = 2.0;

pub(crate) fn solve(
    rows: &Subset,
    mut minimum: Minimum,
    clusters: Option<&[u64]>,
    replicas: usize,
    seed: u64,
) -> Result<Solution> {
    let refined = refinement::is_needed(&minimum);
    let unsettled = match refined {
        true => refinement::refine(rows, &mut minimum)?,
        false => Vec::new(),
    };
    let withheld = minimum.withheld();
    let Minimum {
        whitening,
        curvature,
        undetermined,
        crossings,
        ..
    } = &minimum;
    let (dim, rank) = (rows.dim, whitening.rank());
    let (response, errors) = (minimum.response()?, minimum.errors()?);
    let responses =
        &whitening.basis * Mat::from_fn(rank, dim, |k, j| ratio(response[(j, k)], errors[j]));

    // Without clusters the whitened noise has the covariance I, and needs no measuring.
    let basis = whitening
        .basis
        .subcols(0, if clusters.is_some() { rank } else { 0 });
    let measure = |theta: &[f64]| Influence::measure(rows, theta, basis, &responses, clusters);
    let before = whitening.gap(rows, &minimum.mean);
    let mut theta = moved(
        &minimum.theta,
        f64::from(crossings.is_none()),
        &curvature.newton_step(&minimum.mean),
    );
    let mut influence = measure(&theta)?;
    let mut gap = whitening.gap(rows, &influence.mean);
    let rounding = if refined { 0.2 * GAP_LIMIT } else { 1e-6 };
    if gap.is_nan() || gap > before.max(rounding) {
        (theta, gap) = (minimum.theta.clone(), before);
        influence = measure(&theta)?;
    }

    if refined {
        // Rounding can also hold θ back where only a penalty acts, which the whitening does not see.
        let step = curvature.newton_step(&influence.mean);
        let own_gap = |j: usize| rows.count().sqrt() * ratio(step[j], errors[j]);
        gap = gap.max(largest((0..dim).filter(|&j| !withheld[j]).map(own_gap)));
    }

    let noise_root = match clusters {
        Some(_) => Eigen::new(&influence.noise)?.weighted(|value| value.max(0.0).sqrt()),
        None => Mat::identity(rank, rank),
    };
    let mut effective_rows = influence.deciding.effective_rows();
    if let Some(crossings) = crossings {
        effective_rows
            .iter_mut()
            .for_each(|rows| *rows = (rows.recip() + CROSSING_COST / crossings).recip().max(2.0));
    }

    let mut warnings = Vec::from_iter(undetermined.iter().map(Warning::undetermined));
    let limit = crossings.map_or(GAP_LIMIT, |_| granularity(rows, rank).min(1.0));
    warnings.extend((gap > limit).then(|| Warning::not_converged(gap, limit)));
    warnings.extend(Warning::imprecise(marked(&unsettled)));
    warnings.extend(influence.deciding.warning(rank, &withheld));

    let linearisation = (rank == dim).then(|| {
        let dual = whitening.dual();
        let (jacobian, noise) = (&curvature.products * dual.transpose(), dual * &noise_root);
        let jacobian = if curvature.shape == Shape::Bowl {
            symmetrised(&jacobian)
        } else {
            jacobian
        };
        [jacobian, symmetrised(&(&noise * noise.transpose()))]
    });
    let root = response * noise_root / rows.count().sqrt();
    let widening = Widening::new(effective_rows, rows.count(), rank);
    let solution = Solution::of_sandwich(theta, root, widening, replicas, seed)?;
    Ok(Solution {
        gap,
        warnings,
        undetermined: minimum.undetermined,
        linearisation,
        ..solution
    })
}
