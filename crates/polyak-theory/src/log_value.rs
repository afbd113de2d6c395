use std::f64::consts::LN_10;
use std::fmt;
use std::ops::{Add, Div, Mul};

/// A number from 0 to ∞, held as its logarithm, since the paper's constants reach e¹⁴⁰⁰⁰.
///
/// Zero is exact, and zero times anything is zero: a term that a problem lacks stays absent
/// however large its other factors are. Infinity means that no bound is known.
///
/// It is shown as `2.500e6164`, with as many decimals as the format asks for.
#[derive(Debug, Clone, Copy, PartialEq, PartialOrd)]
pub struct LogValue(f64);

impl LogValue {
    /// The number 0.
    pub const ZERO: Self = Self(f64::NEG_INFINITY);
    /// No bound.
    pub const INFINITY: Self = Self(f64::INFINITY);

    /// The number `value`. A negative one becomes zero, and NaN becomes infinity.
    pub fn new(value: f64) -> Self {
        if value < 0.0 {
            Self::ZERO
        } else {
            Self::from_ln(value.ln())
        }
    }

    /// The number e^`ln`. NaN becomes infinity.
    pub fn from_ln(ln: f64) -> Self {
        if ln.is_nan() {
            Self::INFINITY
        } else {
            Self(ln)
        }
    }

    /// The natural logarithm.
    pub fn ln(self) -> f64 {
        self.0
    }

    /// The decimal logarithm.
    pub fn log10(self) -> f64 {
        self.0 / LN_10
    }

    /// The number itself, which is infinite beyond e⁷⁰⁹.
    pub fn value(self) -> f64 {
        self.0.exp()
    }

    /// Whether the number is exactly zero.
    pub fn is_zero(self) -> bool {
        self == Self::ZERO
    }

    /// The number to a power.
    #[must_use]
    pub fn powf(self, power: f64) -> Self {
        if power == 0.0 {
            Self(0.0)
        } else {
            Self::from_ln(self.0 * power)
        }
    }

    /// The square root.
    #[must_use]
    pub fn sqrt(self) -> Self {
        self.powf(0.5)
    }

    /// The greater of two numbers.
    #[must_use]
    pub fn max(self, other: Self) -> Self {
        Self(self.0.max(other.0))
    }
}

impl From<f64> for LogValue {
    fn from(value: f64) -> Self {
        Self::new(value)
    }
}

impl<T: Into<Self>> Add<T> for LogValue {
    type Output = Self;

    fn add(self, other: T) -> Self {
        let other = other.into();
        let (low, high) = (self.0.min(other.0), self.0.max(other.0));
        if high.is_infinite() {
            return Self(high);
        }
        Self(high + (low - high).exp().ln_1p())
    }
}

impl<T: Into<Self>> Mul<T> for LogValue {
    type Output = Self;

    fn mul(self, other: T) -> Self {
        let other = other.into();
        if self.is_zero() || other.is_zero() {
            return Self::ZERO;
        }
        Self(self.0 + other.0)
    }
}

impl<T: Into<Self>> Div<T> for LogValue {
    type Output = Self;

    #[expect(clippy::suspicious_arithmetic_impl, reason = "logarithms subtract")]
    fn div(self, other: T) -> Self {
        if self.is_zero() {
            return Self::ZERO;
        }
        Self::from_ln(self.0 - other.into().0)
    }
}

impl fmt::Display for LogValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let decimals = f.precision().unwrap_or(3);
        let text = if self.is_zero() {
            "0".to_owned()
        } else if *self == Self::INFINITY {
            "∞".to_owned()
        } else {
            // Rounding may carry the mantissa over to 10.
            let exponent = self.log10().floor();
            let mantissa = format!("{:.decimals$e}", 10_f64.powf(self.log10() - exponent));
            let (digits, carry) = mantissa.split_once('e').unwrap_or((&mantissa, "0"));
            format!("{digits}e{}", exponent + f64::from(carry == "1"))
        };
        f.pad_integral(true, "", &text)
    }
}
