use std::fmt;

use statrs::distribution::{Binomial, ContinuousCDF, DiscreteCDF, Normal, StudentsT};

use crate::jackknife::{jackknife_factor, leave_one_out, mean_and_scatter, mean_factor};

/// A measured number with its Monte Carlo standard error.
///
/// Too few samples, or a sample that is not a number, give an estimate that is not a number.
/// A [`Guard`](crate::Guard) never passes one.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Estimate {
    value: f64,
    std_error: f64,
    degrees_of_freedom: f64,
    /// Set for a proportion, whose exact law is known.
    trials: Option<u64>,
    /// Why the value cannot be trusted, whatever its standard error says.
    pub(crate) doubt: Option<&'static str>,
}

impl Estimate {
    /// A number computed without randomness.
    pub fn exact(value: f64) -> Self {
        Self::new(value, 0.0)
    }

    /// A normally distributed measurement whose standard error is known.
    pub fn new(value: f64, std_error: f64) -> Self {
        Self::student(value, std_error, f64::INFINITY)
    }

    pub(crate) fn student(value: f64, std_error: f64, degrees_of_freedom: f64) -> Self {
        Self {
            value,
            std_error,
            degrees_of_freedom,
            trials: None,
            doubt: None,
        }
    }

    /// The mean of independent samples.
    pub fn mean(samples: &[f64]) -> Self {
        let count = samples.len();
        let (mean, variance) = mean_and_scatter(samples.as_chunks::<1>().0, 1, mean_factor(count));
        Self::student(mean[0], variance[0].sqrt(), count as f64 - 1.0)
    }

    /// The root mean square of independent samples.
    pub fn rms(samples: &[f64]) -> Self {
        Self::mean(&samples.iter().map(|x| x * x).collect::<Vec<_>>()).powf(0.5)
    }

    /// The share of independent trials that were hits. It is judged by the exact binomial law.
    pub fn proportion(hits: u64, trials: u64) -> Self {
        if trials == 0 || hits > trials {
            return Self::exact(f64::NAN);
        }
        // Two more of each outcome (Agresti and Coull) keep the error above 0 at either end.
        let share = (hits as f64 + 2.0) / (trials as f64 + 4.0);
        let std_error = (share * (1.0 - share) / trials as f64).sqrt();
        Self {
            trials: Some(trials),
            ..Self::new(hits as f64 / trials as f64, std_error)
        }
    }

    /// The `p` quantile of independent samples, for 0 < p < 1.
    ///
    /// The error comes from the order statistics two binomial deviations to either side. If the
    /// sample does not reach that far, the estimate is judged inconclusive.
    pub fn quantile(samples: &[f64], p: f64) -> Self {
        if !(p > 0.0 && p < 1.0) || samples.is_empty() || samples.iter().any(|x| x.is_nan()) {
            return Self::exact(f64::NAN);
        }
        let mut sorted = samples.to_vec();
        sorted.sort_unstable_by(f64::total_cmp);
        let count = sorted.len() as f64;
        let at = |rank: f64| sorted[rank.ceil().clamp(1.0, count) as usize - 1];
        let (rank, reach) = (p * count, 2.0 * (count * p * (1.0 - p)).sqrt());
        let std_error = (at(rank + reach) - at(rank - reach)) / 4.0;
        let too_few = rank - reach <= 0.0 || rank + reach > count;
        Self {
            doubt: too_few.then_some("there are too few samples beyond the quantile"),
            // The error is a sum of 2·reach exponential spacings. Its relative variance is
            // 1/(2·reach), as for a deviation estimated with `reach` degrees of freedom.
            ..Self::student(at(rank), std_error, reach.max(1.0))
        }
    }

    /// Any smooth statistic of independent batches, with its jackknife error.
    ///
    /// The statistic is computed once for each batch, so 32 to 200 batches suit it.
    pub fn jackknife<T>(batches: &[T], statistic: impl Fn(&[&T]) -> f64) -> Self {
        let (value, partial) = leave_one_out(batches, statistic);
        let count = batches.len();
        let (_, variance) =
            mean_and_scatter(partial.as_chunks::<1>().0, 1, jackknife_factor(count));
        let std_error = if count < 2 {
            f64::NAN
        } else {
            variance[0].sqrt()
        };
        Self::student(value, std_error, count as f64 - 1.0)
    }

    /// The measured number.
    pub fn value(&self) -> f64 {
        self.value
    }

    /// Its standard error, 0 if it is exact.
    pub fn std_error(&self) -> f64 {
        self.std_error
    }

    /// The degrees of freedom of the standard error, infinite if that is known.
    pub fn degrees_of_freedom(&self) -> f64 {
        self.degrees_of_freedom
    }

    /// This estimate times an exact `factor`.
    #[must_use]
    pub fn scaled(self, factor: f64) -> Self {
        self.mapped(self.value * factor, factor)
    }

    /// This estimate plus an exact `offset`.
    #[must_use]
    pub fn shifted(self, offset: f64) -> Self {
        self.mapped(self.value + offset, 1.0)
    }

    /// This estimate to a power, with its error to first order.
    #[must_use]
    pub fn powf(self, power: f64) -> Self {
        self.mapped(self.value.powf(power), power * self.value.powf(power - 1.0))
    }

    /// The difference from an independent estimate.
    #[must_use]
    pub fn minus(self, other: Self) -> Self {
        self.combined(self.value - other.value, other)
    }

    /// The ratio to an independent estimate, with its error to first order.
    #[must_use]
    pub fn over(self, other: Self) -> Self {
        let ratio = self.value / other.value;
        self.scaled(1.0 / other.value)
            .combined(ratio, other.scaled(ratio / other.value))
    }

    fn mapped(self, value: f64, derivative: f64) -> Self {
        // An exact number stays exact, even where the derivative is infinite.
        let factor = if self.std_error == 0.0 {
            0.0
        } else {
            derivative.abs()
        };
        Self {
            value,
            std_error: self.std_error * factor,
            trials: None,
            ..self
        }
    }

    fn combined(self, value: f64, other: Self) -> Self {
        let degrees_of_freedom = self.degrees_of_freedom.min(other.degrees_of_freedom);
        Self {
            doubt: self.doubt.or(other.doubt),
            ..Self::student(
                value,
                self.std_error.hypot(other.std_error),
                degrees_of_freedom,
            )
        }
    }

    /// Whether the value and its error are both usable numbers.
    pub(crate) fn is_number(&self) -> bool {
        self.value.is_finite() && self.std_error.is_finite() && self.std_error >= 0.0
    }

    /// How far below and above `truth` such a measurement falls, each with probability `tail`.
    pub(crate) fn reach(&self, truth: f64, tail: f64) -> (f64, f64) {
        if let Some(trials) = self.trials
            && let Ok(law) = Binomial::new(truth, trials)
        {
            // Half a count further, so that rounding cannot put a quantile itself outside.
            let share = |hits: u64, half: f64| (hits as f64 + half) / trials as f64;
            let low = first_count(trials, |hits| law.cdf(hits) > tail);
            let high = first_count(trials, |hits| law.sf(hits) <= tail);
            return (truth - share(low, -0.5), share(high, 0.5) - truth);
        }
        let deviations = match StudentsT::new(0.0, 1.0, self.degrees_of_freedom) {
            Ok(law) if self.degrees_of_freedom < 1e5 => -law.inverse_cdf(tail),
            _ => -Normal::standard().inverse_cdf(tail),
        };
        (deviations * self.std_error, deviations * self.std_error)
    }
}

/// The least count, up to `trials`, from which a monotone condition holds.
fn first_count(trials: u64, holds: impl Fn(u64) -> bool) -> u64 {
    let (mut low, mut high) = (0, trials);
    while low < high {
        let middle = low.midpoint(high);
        if holds(middle) {
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    low
}

impl From<f64> for Estimate {
    fn from(value: f64) -> Self {
        Self::exact(value)
    }
}

impl fmt::Display for Estimate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", Rounded(self.value, 4))?;
        if self.std_error != 0.0 {
            write!(f, " ± {}", Rounded(self.std_error, 2))?;
        }
        Ok(())
    }
}

/// A number shown to at most so many significant digits.
pub(crate) struct Rounded(pub(crate) f64, pub(crate) usize);

impl fmt::Display for Rounded {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let value: f64 = format!("{:.*e}", self.1 - 1, self.0)
            .parse()
            .unwrap_or(self.0);
        if value == 0.0 || (1e-4..1e7).contains(&value.abs()) {
            write!(f, "{value}")
        } else {
            write!(f, "{value:e}")
        }
    }
}
