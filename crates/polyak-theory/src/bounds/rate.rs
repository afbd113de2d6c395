use std::fmt;

use crate::LogValue;
use crate::special::first_where;

/// A bound of the form Σ C·(ln n)ᵃ·nᵇ, as a function of n.
#[derive(Debug, Clone, PartialEq)]
pub struct RateBound(Vec<Term>);

/// One term C·(ln n)ᵃ·nᵇ of a [`RateBound`].
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Term {
    /// C.
    pub constant: LogValue,
    /// a, the power of ln n.
    pub log_power: f64,
    /// b, the power of n.
    pub power: f64,
}

impl Term {
    fn at(&self, ln_n: f64) -> LogValue {
        let logarithm = LogValue::new(ln_n).powf(self.log_power);
        self.constant * logarithm * LogValue::from_ln(self.power * ln_n)
    }

    /// The most that the term is at this n or any later one.
    fn greatest_from(&self, ln_n: f64) -> LogValue {
        if self.power < 0.0 {
            self.at(ln_n.max(self.log_power / -self.power))
        } else {
            self.constant * LogValue::INFINITY
        }
    }
}

impl RateBound {
    /// From the terms' (C, a, b).
    pub(super) fn new(terms: impl IntoIterator<Item = (LogValue, f64, f64)>) -> Self {
        let terms = terms.into_iter().map(|(constant, log_power, power)| Term {
            constant,
            log_power,
            power,
        });
        Self(terms.collect())
    }

    pub(super) fn plus(mut self, other: Self) -> Self {
        self.0.extend(other.0);
        self
    }

    /// The terms, in the paper's order.
    pub fn terms(&self) -> &[Term] {
        &self.0
    }

    /// The bound at `n`, which is a float or, beyond that range, a [`LogValue`].
    pub fn at(&self, n: impl Into<LogValue>) -> LogValue {
        let ln_n = n.into().ln();
        self.sum(|term| term.at(ln_n))
    }

    /// The n from which the bound stays at or below `level`, or `None` if there is none.
    /// A bound on a distance between laws says nothing until it reaches 1.
    ///
    /// A term that is still rising at that n is counted at its peak.
    pub fn reaches(&self, level: f64) -> Option<LogValue> {
        let ln_n = first_where(|ln_n| self.sum(|term| term.greatest_from(ln_n)).ln() <= level.ln());
        (ln_n.is_finite() && level > 0.0).then(|| LogValue::from_ln(ln_n))
    }

    fn sum(&self, value: impl Fn(&Term) -> LogValue) -> LogValue {
        (self.0.iter()).fold(LogValue::ZERO, |sum, term| sum + value(term))
    }
}

impl fmt::Display for RateBound {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, term) in self.0.iter().enumerate() {
            f.write_str(if index == 0 { "" } else { " + " })?;
            term.constant.fmt(f)?;
            if term.log_power != 0.0 {
                write!(f, "·(ln n)^{}", term.log_power)?;
            }
            write!(f, "·n^{}", (term.power * 1e9).round() / 1e9)?;
        }
        Ok(())
    }
}
