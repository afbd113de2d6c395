//! The covariance under two kinds of clusters that cross, after Cameron, Gelbach and Miller (2011).
//!
//! Their V₁ + V₂ − V₁₂ can be negative, and is too small where either kind has few clusters.

use crate::error::Result;
use crate::linalg::Square;

/// An eigenvalue below this share of the trace is rounding error.
const ROUNDING: f64 = 1e-15;

pub(crate) struct TwoWay {
    /// V₁ and V₂, by each kind alone, and V₁₂, by their pairs.
    pub(crate) ways: [Square; 2],
    pub(crate) pairs: Square,
}

impl TwoWay {
    /// A term's variance is the largest that any of these gives it.
    pub(crate) fn candidates(&self) -> [Square; 3] {
        let [first, second] = self.ways.clone();
        let mut both = first.clone();
        both.add_scaled(1.0, &second);
        both.add_scaled(-1.0, &self.pairs);
        [first, second, both]
    }

    /// V₁₂ plus the parts of V₁ − V₁₂ and V₂ − V₁₂ that are not negative. They are taken where V₁₂
    /// is the identity, so that the columns' units do not matter.
    pub(crate) fn covariance(&self) -> Result<Square> {
        let least = ROUNDING * self.pairs.trace();
        let root = self.pairs.spectral(|it| it.max(least).sqrt())?;
        let whitening = self
            .pairs
            .spectral(|it| if it > least { it.sqrt().recip() } else { 0.0 })?;
        let mut covariance = self.pairs.clone();
        for way in &self.ways {
            let excess = whitening.sandwich(way).spectral(|it| (it - 1.0).max(0.0))?;
            covariance.add_scaled(1.0, &root.sandwich(&excess));
        }
        Ok(covariance)
    }
}
