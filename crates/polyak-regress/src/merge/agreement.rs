//! Whether two estimates of the same terms differ by more than their errors allow.

use polyak_engine::Bootstrap;
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::interval;
use crate::matrix::moved;
use crate::result::Fit;
use crate::term::Withheld;

/// The chance of a false alarm, over all the terms and comparisons together.
const FALSE_ALARM: f64 = 0.005;

/// A difference whose error is below this share of the term's is rounding: both estimates come
/// from the same rows.
const SAME_ROWS: f64 = 1e-3;

/// An estimate and its replicas, one value a term in the columns' own units.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Rival {
    pub(crate) estimate: Vec<f64>,
    pub(crate) replicas: Vec<f64>,
}

/// A term on which a fit and its rival disagree.
pub(crate) struct Departure {
    pub(crate) term: usize,
    /// In standard errors of the difference.
    pub(crate) distance: f64,
}

/// The terms on which `fit` departs from `rival`, the furthest first, in one of `comparisons` such
/// tests.
///
/// The rows or clusters that both saw have the same weights in both, so the replicas' differences
/// have the spread of the estimates' difference. Without replicas the fit's own error stands in,
/// which errs toward agreement if the rival includes the fit's rows.
pub(crate) fn departures(fit: &Fit, rival: &Rival, comparisons: usize) -> Result<Vec<Departure>> {
    let difference = moved(
        &fit.scaling.to_original(&fit.estimate),
        -1.0,
        &rival.estimate,
    );
    let own = fit.std_errors(fit.options.interval)?;
    let (spread, most_rows) = match fit.replica_count() {
        0 => (own.clone(), f64::INFINITY),
        replicas => {
            let differences = moved(fit.bootstrap()?.replicas(), -1.0, &rival.replicas);
            (
                Bootstrap::new(difference.clone(), differences)?.std_errors()?,
                replicas as f64,
            )
        }
    };
    let level = 1.0 - FALSE_ALARM / (comparisons * fit.scaling.dim()) as f64;
    let effective_rows = fit.effective_rows();
    let departure = |term: usize| {
        let measured =
            fit.withheld[term] == Withheld::Nothing && spread[term] > SAME_ROWS * own[term];
        let distance = (difference[term] / spread[term]).abs();
        let limit = interval::multiplier(level, effective_rows[term].min(most_rows));
        (measured && distance > limit).then_some(Departure { term, distance })
    };
    let mut departures: Vec<_> = (0..difference.len()).filter_map(departure).collect();
    departures.sort_by(|a, b| b.distance.total_cmp(&a.distance));
    Ok(departures)
}
