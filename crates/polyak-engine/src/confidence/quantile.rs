use crate::Error;
use crate::error::require;

/// The share that a confidence set of this level leaves out.
pub(crate) fn share_outside(level: f64) -> Result<f64, Error> {
    require(
        "the level",
        level,
        level > 0.0 && level < 1.0,
        "above 0 and below 1",
    )
    .map(|level| 1.0 - level)
}

/// The fewest replicas B for which the quantile with `tail` beyond it has a rank of at most B.
pub(super) fn replicas_for_tail(tail: f64) -> usize {
    // The slack keeps 1/(1 − 0.95) from rounding up past 20.
    ((tail.recip() * (1.0 - 1e-12)).ceil() as usize)
        .saturating_sub(1)
        .max(2)
}

/// Values in increasing order, of which there is at least one.
pub(super) struct Sorted(Vec<f64>);

impl Sorted {
    pub(super) fn new(values: impl Iterator<Item = f64>) -> Self {
        let mut values: Vec<f64> = values.collect();
        values.sort_unstable_by(f64::total_cmp);
        Self(values)
    }

    /// The value of rank p(B + 1), which a new draw falls below with probability p.
    pub(super) fn quantile(&self, p: f64) -> f64 {
        let count = self.0.len() as f64;
        let place = (p * (count + 1.0)).clamp(1.0, count) - 1.0;
        let (below, above) = (
            self.0[place.floor() as usize],
            self.0[place.ceil() as usize],
        );
        below + place.fract() * (above - below)
    }
}
