//! Whether two estimates of the same terms differ by more than their errors allow.

use polyak_engine::Bootstrap;

use crate::diagnose::Withheld;
use crate::error::Result;
use crate::fit::Estimate;
use crate::linalg::moved;

/// The chance of a false alarm, over all the terms and comparisons together.
const FALSE_ALARM: f64 = 0.005;

/// A difference whose error is below this share of the term's is rounding: both estimates come
/// from the same rows.
const SAME_ROWS: f64 = 1e-3;

/// An estimate and its replicas, one value a term in the columns' own units.
#[derive(Debug, Clone)]
pub(crate) struct Reference {
    pub(crate) estimate: Vec<f64>,
    pub(crate) replicas: Vec<f64>,
}

/// A term on which a fit and its reference disagree.
pub(crate) struct Departure {
    pub(crate) term: usize,
    /// In standard errors of the difference.
    pub(crate) distance: f64,
}

/// The terms on which `fit` departs from `reference`, the furthest first, in one of `comparisons` such
/// tests.
///
/// The rows or clusters that both saw have the same weights in both, so the replicas' differences
/// have the spread of the estimates' difference. Without replicas the fit's own error stands in,
/// which errs toward agreement if the reference includes the fit's rows.
pub(crate) fn departures(
    fit: &Estimate,
    reference: &Reference,
    comparisons: usize,
) -> Result<Vec<Departure>> {
    let difference = moved(&fit.coefficients(), -1.0, &reference.estimate);
    let own = fit.std_errors(fit.options().interval())?;
    let (spread, most_rows) = match fit.options().replicas() {
        0 => (own.clone(), usize::MAX),
        replicas => {
            let differences = moved(fit.bootstrap()?.replicas(), -1.0, &reference.replicas);
            (
                Bootstrap::new(difference.clone(), differences)?.std_errors()?,
                replicas,
            )
        }
    };
    let level = 1.0 - FALSE_ALARM / (comparisons * fit.scaling.dim()) as f64;
    let corrections = fit.corrections();
    let departure = |term: usize| {
        let measured = fit.diagnosis.withheld[term] == Withheld::Nothing
            && spread[term] > SAME_ROWS * own[term];
        let distance = (difference[term] / spread[term]).abs();
        let limit = corrections[term].at_most(most_rows).multiplier(level);
        (measured && distance > limit).then_some(Departure { term, distance })
    };
    let mut departures: Vec<_> = (0..difference.len()).filter_map(departure).collect();
    departures.sort_by(|a, b| b.distance.total_cmp(&a.distance));
    Ok(departures)
}
