//! One curve against another, in level and in slope.

use std::fmt;

use crate::error::require;
use crate::estimate::Rounded;
use crate::guard::check_false_alarm;
use crate::{Curve, Error, Estimate};

/// A change counts as visible if it would be missed at most this often.
const MISSED: f64 = 0.05;

/// How a run differs from its [`Baseline`](crate::Baseline).
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Change {
    /// The level or the slope is lower, and neither is higher.
    Better,
    /// The level or the slope is higher, or the curve is not a number.
    Worse,
    /// Neither moved, and the runs are sharp enough for that to mean something.
    Same,
    /// The runs cannot tell.
    Inconclusive,
}

/// How far a curve's slope, or the logarithm of its level, moved from the baseline's.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Shift {
    difference: Estimate,
    limit: f64,
    detectable: f64,
}

/// A run, as judged against its baseline. It prints as a few sentences.
#[derive(Debug, Clone, PartialEq)]
#[must_use]
pub struct Comparison {
    change: Change,
    level: Shift,
    slope: Shift,
    baseline: Curve,
    curve: Curve,
    reason: Option<String>,
    advice: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Criteria {
    pub(super) false_alarm: f64,
    /// The tolerances.
    pub(super) level: f64,
    pub(super) slope: f64,
    pub(super) resolution: f64,
}

impl Default for Criteria {
    fn default() -> Self {
        Self {
            false_alarm: 1e-4,
            level: 1e-9,
            slope: 1e-9,
            resolution: 0.25,
        }
    }
}

/// Why a curve's level and slope cannot be trusted.
pub(super) fn doubt(curve: &Curve) -> Option<&'static str> {
    let slope = curve.slope();
    let broken = (!slope.is_number()).then_some("a point is not a positive number with an error");
    slope.doubt.or(broken)
}

impl Criteria {
    pub(super) fn validate(&self) -> Result<(), Error> {
        check_false_alarm(self.false_alarm)?;
        for (name, tolerance) in [
            ("the level's tolerance", self.level),
            ("the slope's tolerance", self.slope),
        ] {
            let usable = (0.0..f64::INFINITY).contains(&tolerance);
            require(usable, name, tolerance, "finite and at least 0")?;
        }
        require(
            self.resolution > self.level,
            "resolution",
            self.resolution,
            "above the level's tolerance",
        )
    }

    pub(super) fn compare(&self, baseline: &Curve, curve: &Curve) -> Comparison {
        let level = self.shift(curve.log_level(), baseline.log_level(), self.level.ln_1p());
        let slope = self.shift(curve.slope(), baseline.slope(), self.slope);
        // Along a falling grid, a greater slope is a faster fall.
        let onwards = (curve.grid()[1] - curve.grid()[0]).signum();
        let moves = [level.direction(), onwards * slope.direction()];
        let (change, reason) = match (curve.slope().doubt, doubt(curve)) {
            (Some(doubt), _) => (Change::Inconclusive, Some(doubt.to_owned())),
            (None, Some(broken)) => (Change::Worse, Some(broken.to_owned())),
            _ if moves.contains(&1.0) => (Change::Worse, None),
            _ if moves.contains(&-1.0) => (Change::Better, None),
            _ if level.detectable.exp_m1() > self.resolution => {
                let wanted = percent(self.resolution);
                let reason = format!("a rise of {wanted} could go unseen; run more replications");
                (Change::Inconclusive, Some(reason))
            }
            _ => (Change::Same, None),
        };
        Comparison {
            change,
            level,
            slope,
            baseline: baseline.clone(),
            curve: curve.clone(),
            reason,
            advice: None,
        }
    }

    fn shift(&self, new: Estimate, old: Estimate, tolerance: f64) -> Shift {
        let difference = new.minus(old);
        // Level and slope have two tails each.
        let limit = tolerance + difference.reach(0.0, self.false_alarm / 4.0).1;
        Shift {
            difference,
            limit,
            detectable: limit + difference.reach(0.0, MISSED).1,
        }
    }
}

impl Shift {
    /// This run's value less the baseline's, with the Monte Carlo error of both.
    pub fn difference(&self) -> Estimate {
        self.difference
    }

    /// The largest difference, of either sign, that is put down to chance or tolerated.
    pub fn limit(&self) -> f64 {
        self.limit
    }

    /// The least true difference that these runs would catch 19 times in 20.
    pub fn detectable(&self) -> f64 {
        self.detectable
    }

    /// 1 or −1 if the difference is past the limit, and otherwise 0.
    fn direction(&self) -> f64 {
        let value = self.difference.value();
        f64::from(value > self.limit) - f64::from(value < -self.limit)
    }
}

impl Comparison {
    /// The verdict.
    pub fn change(&self) -> Change {
        self.change
    }

    /// Whether the run is the same or better.
    pub fn passed(&self) -> bool {
        matches!(self.change, Change::Same | Change::Better)
    }

    /// The shift in [`Curve::log_level`]. A shift of s multiplies the curve by eˢ.
    pub fn level(&self) -> Shift {
        self.level
    }

    /// The shift in [`Curve::slope`].
    pub fn slope(&self) -> Shift {
        self.slope
    }

    /// The curve on file.
    pub fn baseline(&self) -> &Curve {
        &self.baseline
    }

    /// This run's curve.
    pub fn curve(&self) -> &Curve {
        &self.curve
    }

    pub(super) fn advising(self, advice: String) -> Self {
        let advice = Some(advice);
        Self { advice, ..self }
    }

    /// This run's level over the baseline's.
    pub(crate) fn ratio(&self) -> Estimate {
        let shift = self.level.difference;
        let ratio = shift.value().exp();
        Estimate::new(ratio, ratio * shift.std_error())
    }
}

fn percent(share: f64) -> String {
    format!("{}%", Rounded(100.0 * share, 2))
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Better => "better",
            Self::Worse => "worse",
            Self::Same => "the same",
            Self::Inconclusive => "inconclusive",
        })
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.change)?;
        if let Some(reason) = &self.reason {
            write!(f, " ({reason})")?;
        }
        write!(
            f,
            ": the level is {} times the baseline's, and the slope {} against {}. These runs \
             could see a rise of {} in level, or a change of {} in slope.",
            self.ratio(),
            self.curve.slope(),
            self.baseline.slope(),
            percent(self.level.detectable.exp_m1()),
            Rounded(self.slope.detectable, 2),
        )?;
        self.advice
            .as_ref()
            .map_or(Ok(()), |advice| write!(f, " {advice}"))
    }
}
