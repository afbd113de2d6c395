use statrs::distribution::{ContinuousCDF, StudentsT};

/// A measured number, between two one-sided confidence limits.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Estimate {
    /// The best guess.
    pub estimate: f64,
    /// The lower limit.
    pub lower: f64,
    /// The upper limit.
    pub upper: f64,
}

impl Estimate {
    pub(super) fn around(estimate: f64, margin: f64) -> Self {
        Self {
            estimate,
            lower: estimate - margin,
            upper: estimate + margin,
        }
    }

    pub(super) fn margin(self) -> f64 {
        (self.upper - self.lower) / 2.0
    }

    /// Its image under an increasing function.
    pub(super) fn map(self, function: impl Fn(f64) -> f64) -> Self {
        Self {
            estimate: function(self.estimate),
            lower: function(self.lower),
            upper: function(self.upper),
        }
    }
}

/// A running mean and variance, by Welford's method. Equal values have variance exactly 0.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Tally {
    count: f64,
    mean: f64,
    squares: f64,
}

impl Tally {
    pub(super) fn push(&mut self, value: f64) {
        self.count += 1.0;
        let change = value - self.mean;
        self.mean += change / self.count;
        self.squares += change * (value - self.mean);
    }

    pub(super) fn mean(&self) -> f64 {
        self.mean
    }

    pub(super) fn variance(&self) -> f64 {
        self.squares / (self.count - 1.0)
    }

    /// The one-sided margin, at this level, of a mean of `count` such values.
    pub(super) fn margin_of(&self, count: f64, level: f64) -> f64 {
        critical_value(self.count, level) * (self.variance() / count).sqrt()
    }

    pub(super) fn margin(&self, level: f64) -> f64 {
        self.margin_of(self.count, level)
    }

    pub(super) fn std_error(&self) -> f64 {
        (self.variance() / self.count).sqrt()
    }

    pub(super) fn estimate(&self, level: f64) -> Estimate {
        Estimate::around(self.mean, self.margin(level))
    }
}

impl FromIterator<f64> for Tally {
    fn from_iter<I: IntoIterator<Item = f64>>(values: I) -> Self {
        let mut tally = Self::default();
        values.into_iter().for_each(|value| tally.push(value));
        tally
    }
}

/// Student's quantile for a mean of `count` values.
pub(super) fn critical_value(count: f64, level: f64) -> f64 {
    // The quantile hardly moves past this, and its computation loses accuracy.
    let freedom = (count - 1.0).min(10_000.0);
    StudentsT::new(0.0, 1.0, freedom).map_or(f64::INFINITY, |law| law.inverse_cdf(level))
}
