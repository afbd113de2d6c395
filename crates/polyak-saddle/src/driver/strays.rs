//! Which replicas have left the estimate's basin.

use polyak_oracle::Draw;

use crate::diagnosis::Probe;
use crate::error::RunError;
use crate::linalg::{add_scaled, dot, moved, project_out};

/// Where the way from the estimate to a replica is examined. Uneven shares cannot all fall on
/// the stationary points of a periodic risk.
const SHARES: [f64; 4] = [0.3, 0.55, 0.8, 1.0];

/// For each of `points`, whether a ridge lies between it and the probe's point.
///
/// Within a basin the risk rises all along the way out. Past a ridge it falls, so the slope drops
/// below its value at the start. All slopes share their samples, which cancels most of the noise.
/// Moves along the `flat` directions are ignored.
pub(super) fn beyond_a_ridge<O: Draw>(
    probe: Probe<'_, O>,
    points: &[f64],
    flat: &[Vec<f64>],
    samples: usize,
) -> Result<Vec<bool>, RunError<O::Error>> {
    let (oracle, centre) = (probe.given.oracle, probe.point);
    let dim = centre.len();
    let mut ways = points.to_vec();
    for way in ways.chunks_mut(dim) {
        add_scaled(way, -1.0, centre);
        project_out(way, flat);
    }
    let mut strayed = vec![false; ways.len() / dim];
    for share in SHARES {
        let mut stations = centre.to_vec();
        stations.extend(ways.chunks(dim).flat_map(|way| moved(centre, share, way)));
        let (mut gradients, mut rises) = (stations.clone(), vec![0.0; strayed.len()]);
        probe.for_each_sample(samples, |sample| {
            oracle.gradients(&stations, sample, &mut gradients)?;
            let (at_centre, elsewhere) = gradients.split_at(dim);
            let pairs = elsewhere.chunks(dim).zip(ways.chunks(dim));
            for (rise, (gradient, way)) in rises.iter_mut().zip(pairs) {
                *rise += dot(gradient, way) - dot(at_centre, way);
            }
            Ok(())
        })?;
        for (strayed, rise) in strayed.iter_mut().zip(rises) {
            *strayed |= rise < 0.0 || rise.is_nan();
        }
    }
    Ok(strayed)
}
