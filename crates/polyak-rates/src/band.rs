use std::fmt;

use crate::error::require;
use crate::estimate::Rounded;
use crate::{Error, Estimate};

/// Where a true value is claimed to lie. A [`Guard`](crate::Guard) widens it by the measurement's
/// Monte Carlo error.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Band {
    lower: f64,
    upper: f64,
    tolerance: f64,
    pub(crate) resolution: Option<f64>,
    fixed: bool,
}

impl Band {
    /// The true value is `target`.
    pub fn equal(target: f64) -> Self {
        Self::between(target, target)
    }

    /// The true value is `upper` or less: for a slope, "at least this fast".
    pub fn at_most(upper: f64) -> Self {
        Self::between(f64::NEG_INFINITY, upper)
    }

    /// The true value is `lower` or more.
    pub fn at_least(lower: f64) -> Self {
        Self::between(lower, f64::INFINITY)
    }

    /// The true value lies from `lower` to `upper`.
    pub fn between(lower: f64, upper: f64) -> Self {
        Self {
            lower,
            upper,
            tolerance: 0.0,
            resolution: None,
            fixed: false,
        }
    }

    /// Allows a systematic departure of this size, such as rounding or a higher-order term.
    #[must_use]
    pub fn tolerance(self, tolerance: f64) -> Self {
        Self { tolerance, ..self }
    }

    /// The most that Monte Carlo error may widen the band by. With more, a measurement inside the
    /// band is inconclusive.
    #[must_use]
    pub fn resolution(self, resolution: f64) -> Self {
        let resolution = Some(resolution);
        Self { resolution, ..self }
    }

    /// Takes the limits as they stand, because they already allow for Monte Carlo error. A
    /// measurement whose error is too large for their width is inconclusive.
    #[must_use]
    pub fn fixed(self) -> Self {
        Self {
            fixed: true,
            ..self
        }
    }

    /// The stated lower limit, without the tolerance. It may be −∞.
    pub fn lower(&self) -> f64 {
        self.lower
    }

    /// The stated upper limit, without the tolerance. It may be ∞.
    pub fn upper(&self) -> f64 {
        self.upper
    }

    pub(crate) fn validate(&self) -> Result<(), Error> {
        let Self {
            lower,
            upper,
            tolerance,
            ..
        } = *self;
        require(
            lower < f64::INFINITY,
            "the band's lower limit",
            lower,
            "a number below infinity",
        )?;
        let in_order = upper >= lower && upper > f64::NEG_INFINITY;
        require(
            in_order,
            "the band's upper limit",
            upper,
            "a number, at least the lower limit",
        )?;
        let bounded = lower.is_finite() || upper.is_finite();
        require(
            bounded,
            "the band's upper limit",
            upper,
            "finite when the lower one is not",
        )?;
        let usable = (0.0..f64::INFINITY).contains(&tolerance);
        require(usable, "tolerance", tolerance, "finite and at least 0")?;
        self.resolution
            .map_or(Ok(()), |x| require(x > 0.0, "resolution", x, "above 0"))
    }

    /// What a measurement like this one may read if the band is right.
    pub(crate) fn acceptance(&self, estimate: &Estimate, false_alarm: f64) -> Acceptance {
        let (lower, upper) = (self.lower - self.tolerance, self.upper + self.tolerance);
        let (has_lower, has_upper) = (lower.is_finite(), upper.is_finite());
        let tail = false_alarm / if has_lower && has_upper { 2.0 } else { 1.0 };
        let reach = |truth| estimate.is_number().then(|| estimate.reach(truth, tail));
        let below = reach(lower)
            .filter(|_| has_lower)
            .map_or(0.0, |reach| reach.0);
        let above = reach(upper)
            .filter(|_| has_upper)
            .map_or(0.0, |reach| reach.1);
        let widening = if self.fixed { 0.0 } else { 1.0 };
        let too_narrow = self.fixed
            && has_lower
            && has_upper
            && reach(lower.midpoint(upper)).is_some_and(|(down, up)| down + up > upper - lower);
        Acceptance {
            lower: lower - widening * below,
            upper: upper + widening * above,
            margin: below.max(above),
            too_narrow,
        }
    }
}

pub(crate) struct Acceptance {
    pub(crate) lower: f64,
    pub(crate) upper: f64,
    /// The share of a limit that is Monte Carlo error.
    pub(crate) margin: f64,
    /// Whether fixed limits leave no room for that error.
    pub(crate) too_narrow: bool,
}

impl Acceptance {
    pub(crate) fn excludes(&self, value: f64) -> bool {
        value < self.lower || value > self.upper
    }
}

impl fmt::Display for Band {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (lower, upper) = (Rounded(self.lower, 4), Rounded(self.upper, 4));
        match (self.lower.is_finite(), self.upper.is_finite()) {
            (false, _) => write!(f, "at most {upper}")?,
            (_, false) => write!(f, "at least {lower}")?,
            _ if self.lower == self.upper => write!(f, "{lower}")?,
            _ => write!(f, "{lower} to {upper}")?,
        }
        if self.tolerance > 0.0 {
            write!(f, " within {}", Rounded(self.tolerance, 2))?;
        }
        Ok(())
    }
}
