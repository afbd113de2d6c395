use super::quantile::{Sorted, replicas_for_tail, share_outside};
use super::{ANYTIME_SAMPLES, anytime_multiplier, normal_multiplier, student_multiplier};
use crate::rivals::Scaled;
use crate::{Bootstrap, Error, RandomScaling};

/// A confidence interval, with both ends included.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Interval {
    /// The lower end.
    pub lower: f64,
    /// The upper end.
    pub upper: f64,
}

impl Interval {
    /// Whether `value` lies in the interval.
    pub fn contains(&self, value: f64) -> bool {
        self.lower <= value && value <= self.upper
    }

    /// The distance between the ends.
    pub fn width(&self) -> f64 {
        self.upper - self.lower
    }
}

/// How a run's result becomes an interval.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum IntervalKind {
    /// The estimate ± Student's t times the replicas' standard deviation.
    Normal,
    /// The replicas' quantiles, reflected about the estimate. This is the one that Theorem 1 covers.
    Basic,
    /// The replicas' quantiles.
    Percentile,
    /// [`Normal`](Self::Normal), widened so that it holds at all looks at once. It is
    /// [`Bootstrap::anytime_intervals`], tightest at [`ANYTIME_SAMPLES`].
    Anytime,
    /// [`RandomScaling`], for a run with [`Settings::random_scaling`](crate::Settings::random_scaling).
    RandomScaling,
    /// [`BatchMeans`](crate::BatchMeans), for a run with
    /// [`Settings::batch_means`](crate::Settings::batch_means).
    BatchMeans,
    /// Chen, Lee, Tong and Zhang's estimate of Σ∞ (2020), for a run with
    /// [`Settings::plug_in`](crate::Settings::plug_in). It ignores the gap from Σ∞ to Σₙ.
    PlugIn,
}

impl IntervalKind {
    /// The fewest replicas that give an interval of this kind at `level`.
    ///
    /// # Errors
    /// Unless 0 < `level` < 1.
    pub fn replicas_needed(self, level: f64) -> Result<usize, Error> {
        let outside = share_outside(level)?;
        Ok(match self {
            Self::Normal | Self::Anytime => 2,
            Self::Basic | Self::Percentile => replicas_for_tail(outside / 2.0),
            Self::RandomScaling | Self::BatchMeans | Self::PlugIn => 0,
        })
    }

    pub(crate) fn unavailable(self, why: &'static str) -> Error {
        let what = match self {
            Self::Normal | Self::Basic | Self::Percentile => "the bootstrap's interval",
            Self::Anytime => "the anytime interval",
            Self::RandomScaling => "the random-scaling interval",
            Self::BatchMeans => "the batch-means interval",
            Self::PlugIn => "the plug-in interval",
        };
        Error::Unavailable { what, why }
    }
}

impl Bootstrap {
    /// An interval for each coordinate, each of which covers with probability `level`.
    ///
    /// # Errors
    /// Unless 0 < `level` < 1; if there are too few replicas for it; or if the run did not follow
    /// this kind, or its samples make it void.
    pub fn intervals(&self, level: f64, kind: IntervalKind) -> Result<Vec<Interval>, Error> {
        self.require_replicas(kind.replicas_needed(level)?)?;
        let z = normal_multiplier(level)?;
        match kind {
            IntervalKind::Normal => {
                self.symmetric(student_multiplier(z, self.degrees_of_freedom()))
            }
            IntervalKind::Anytime => self.anytime_intervals(level, ANYTIME_SAMPLES),
            IntervalKind::Basic | IntervalKind::Percentile => self.ranked(level, kind),
            IntervalKind::BatchMeans | IntervalKind::PlugIn => Ok(self.rival(kind)?.intervals(z)),
            IntervalKind::RandomScaling => Ok(self
                .rival(kind)?
                .intervals(RandomScaling::critical_value(level)?)),
        }
    }

    /// Intervals that hold at every look at once with probability `level`, so that they may decide
    /// when to stop. Choose `tightest_at`, a number of samples, before the first look, and keep it.
    ///
    /// # Errors
    /// As for [`anytime_multiplier`]; with fewer than two replicas; or if no run made this result.
    pub fn anytime_intervals(&self, level: f64, tightest_at: f64) -> Result<Vec<Interval>, Error> {
        let unknown = IntervalKind::Anytime.unavailable("it needs a run's number of samples");
        let z = anytime_multiplier(level, self.samples.ok_or(unknown)?, tightest_at)?;
        self.symmetric(student_multiplier(z, self.degrees_of_freedom()))
    }

    fn rival(&self, kind: IntervalKind) -> Result<&Scaled, Error> {
        match self.rivals.iter().find(|(followed, _)| *followed == kind) {
            Some((_, result)) => result.as_ref().map_err(Clone::clone),
            None => Err(kind.unavailable("the run did not follow it: ask for it in the settings")),
        }
    }

    fn ranked(&self, level: f64, kind: IntervalKind) -> Result<Vec<Interval>, Error> {
        let (tail, extra) = ((1.0 - level) / 2.0, self.widening(level)? - 1.0);
        let interval = |(j, estimate): (usize, &f64)| {
            let sorted = Sorted::new(self.each_replica().map(|replica| replica[j]));
            let ends = [tail, 1.0 - tail].map(|p| sorted.quantile(p));
            let [lower, upper] = ends.map(|end| end + extra * (end - estimate));
            match kind {
                IntervalKind::Basic => Interval {
                    lower: 2.0 * estimate - upper,
                    upper: 2.0 * estimate - lower,
                },
                _ => Interval { lower, upper },
            }
        };
        Ok(self.estimate.iter().enumerate().map(interval).collect())
    }

    /// The interval of any function of θ.
    ///
    /// # Errors
    /// As for [`intervals`](Self::intervals) and [`map`](Self::map).
    pub fn interval_of(
        &self,
        function: impl FnMut(&[f64]) -> f64,
        level: f64,
        kind: IntervalKind,
    ) -> Result<Interval, Error> {
        Ok(self.map(function)?.intervals(level, kind)?[0])
    }

    /// Intervals that cover all coordinates at once with probability `level`.
    ///
    /// # Errors
    /// Unless 0 < `level` < 1, or if there are too few replicas for it.
    pub fn band(&self, level: f64) -> Result<Vec<Interval>, Error> {
        self.symmetric(self.band_multiplier(level)?)
    }

    /// The half-width of the [`band`](Self::band) in standard errors: the `level` quantile of
    /// maxⱼ |θ̄ᵇⱼ − θ̄ⱼ|/seⱼ, over the coordinates that vary.
    ///
    /// # Errors
    /// As for [`band`](Self::band).
    pub fn band_multiplier(&self, level: f64) -> Result<f64, Error> {
        self.require_replicas(replicas_for_tail(share_outside(level)?))?;
        let std_errors = self.std_errors()?;
        let largest = |replica: &[f64]| {
            let varying = (0..self.dim()).filter(|&j| std_errors[j] > 0.0);
            varying
                .map(|j| (replica[j] - self.estimate[j]).abs() / std_errors[j])
                .fold(0.0, f64::max)
        };
        Ok(Sorted::new(self.each_replica().map(largest)).quantile(level) * self.widening(level)?)
    }

    fn symmetric(&self, multiplier: f64) -> Result<Vec<Interval>, Error> {
        let (centres, scales) = (self.estimate.clone(), self.std_errors()?);
        Ok(Scaled { centres, scales }.intervals(multiplier))
    }
}
