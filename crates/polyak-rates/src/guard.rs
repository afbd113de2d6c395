use std::fmt;

use crate::band::Acceptance;
use crate::error::require;
use crate::estimate::Rounded;
use crate::{Band, Error, Estimate};

/// A claim about a measurement, with the wrong variants that it must tell from the right one.
#[derive(Debug, Clone, PartialEq)]
pub struct Guard {
    band: Band,
    false_alarm: f64,
    controls: Vec<(String, Estimate)>,
}

/// What a [`Guard`] makes of a measurement.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Verdict {
    /// It is in the band, and sharp enough for that to mean something.
    Pass,
    /// It is outside the band, or not a number.
    Fail,
    /// The experiment cannot tell.
    Inconclusive,
}

/// A deliberately wrong variant, as judged.
#[derive(Debug, Clone, PartialEq)]
pub struct Control {
    name: String,
    estimate: Estimate,
    rejected: bool,
}

/// A verdict with its grounds. It prints as one line.
#[derive(Debug, Clone, PartialEq)]
#[must_use]
pub struct Judgement {
    verdict: Verdict,
    reason: Option<String>,
    band: Band,
    estimate: Estimate,
    limits: (f64, f64),
    controls: Vec<Control>,
}

pub(crate) fn check_false_alarm(false_alarm: f64) -> Result<(), Error> {
    require(
        (1e-12..=0.5).contains(&false_alarm),
        "the false-alarm probability",
        false_alarm,
        "from 1e-12 to 0.5",
    )
}

impl Guard {
    /// Guards `band`, with a false-alarm probability of 10⁻⁴.
    pub fn new(band: Band) -> Self {
        Self {
            band,
            false_alarm: 1e-4,
            controls: Vec::new(),
        }
    }

    /// The probability that a measurement falls outside the widened band although its true value
    /// is in the stated one.
    #[must_use]
    pub fn false_alarm(self, false_alarm: f64) -> Self {
        Self {
            false_alarm,
            ..self
        }
    }

    /// Adds the same measurement of a deliberately wrong variant. It is rejected if it lies outside
    /// the band that judges the real measurement, and by more than its own error explains.
    #[must_use]
    pub fn control(mut self, name: impl Into<String>, estimate: impl Into<Estimate>) -> Self {
        self.controls.push((name.into(), estimate.into()));
        self
    }

    /// Judges a measurement.
    ///
    /// A noisy measurement can pass only if a control or a [resolution](Band::resolution) shows
    /// that the band is narrow enough to fail.
    ///
    /// # Errors
    /// If the band's limits are out of order or not numbers, its tolerance or resolution is
    /// negative, or the false-alarm probability is not from 10⁻¹² to 0.5.
    pub fn judge(&self, estimate: impl Into<Estimate>) -> Result<Judgement, Error> {
        self.band.validate()?;
        check_false_alarm(self.false_alarm)?;
        let estimate = estimate.into();
        let accepted = self.band.acceptance(&estimate, self.false_alarm);
        let judge_control = |(name, control): &(String, Estimate)| Control {
            name: name.clone(),
            estimate: *control,
            rejected: self.rejects(control, &accepted),
        };
        let controls: Vec<_> = self.controls.iter().map(judge_control).collect();
        let objection = self.objection(&estimate, &accepted, &controls);
        Ok(Judgement {
            verdict: objection
                .as_ref()
                .map_or(Verdict::Pass, |objection| objection.0),
            reason: objection.map(|objection| objection.1),
            band: self.band,
            estimate,
            limits: (accepted.lower, accepted.upper),
            controls,
        })
    }

    fn rejects(&self, control: &Estimate, accepted: &Acceptance) -> bool {
        let own = self.band.acceptance(control, self.false_alarm);
        // A control that blew up is rejected; one that could not be measured is not.
        let measured = control.is_number() || control.value().is_infinite();
        let outside = accepted.excludes(control.value()) && own.excludes(control.value());
        measured && outside && control.doubt.is_none()
    }

    fn objection(
        &self,
        estimate: &Estimate,
        accepted: &Acceptance,
        controls: &[Control],
    ) -> Option<(Verdict, String)> {
        use Verdict::{Fail, Inconclusive};
        let coarse = self
            .band
            .resolution
            .is_some_and(|most| accepted.margin > most);
        let unchecked = controls.is_empty() && self.band.resolution.is_none();
        Some(if let Some(doubt) = estimate.doubt {
            (Inconclusive, doubt.into())
        } else if !estimate.is_number() {
            (
                Fail,
                "the measurement or its error is not a finite number".into(),
            )
        } else if accepted.too_narrow {
            (
                Inconclusive,
                "the error is too large for the fixed limits; run more".into(),
            )
        } else if accepted.excludes(estimate.value()) {
            (Fail, "the measurement is outside the band".into())
        } else if coarse {
            let margin = Rounded(accepted.margin, 2);
            (
                Inconclusive,
                format!("a margin of {margin} exceeds the resolution; run more"),
            )
        } else if let Some(control) = controls.iter().find(|control| !control.rejected) {
            let Control { name, estimate, .. } = control;
            (
                Inconclusive,
                format!("the control \"{name}\", at {estimate}, is not rejected"),
            )
        } else if unchecked && estimate.std_error() > 0.0 {
            (
                Inconclusive,
                "no control or resolution shows that the band can fail".into(),
            )
        } else {
            return None;
        })
    }
}

impl Control {
    /// The name that it was given.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its measurement.
    pub fn estimate(&self) -> Estimate {
        self.estimate
    }

    /// Whether the band rejected it, as it must.
    pub fn rejected(&self) -> bool {
        self.rejected
    }
}

impl Judgement {
    /// The verdict.
    pub fn verdict(&self) -> Verdict {
        self.verdict
    }

    /// Whether the verdict is [`Verdict::Pass`].
    pub fn passed(&self) -> bool {
        self.verdict == Verdict::Pass
    }

    /// Why it did not pass.
    pub fn reason(&self) -> Option<&str> {
        self.reason.as_deref()
    }

    /// The band as stated.
    pub fn band(&self) -> Band {
        self.band
    }

    /// The measurement.
    pub fn estimate(&self) -> Estimate {
        self.estimate
    }

    /// The least and greatest measurement accepted, tolerance and Monte Carlo error included.
    pub fn limits(&self) -> (f64, f64) {
        self.limits
    }

    /// The [limits](Self::limits) as a band, which prints as words.
    pub fn accepted(&self) -> Band {
        Band::between(self.limits.0, self.limits.1).fixed()
    }

    /// The controls, in the order given.
    pub fn controls(&self) -> &[Control] {
        &self.controls
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Pass => "pass",
            Self::Fail => "fail",
            Self::Inconclusive => "inconclusive",
        })
    }
}

impl fmt::Display for Judgement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            verdict,
            estimate,
            band,
            ..
        } = self;
        let accepted = self.accepted();
        write!(
            f,
            "{verdict}: measured {estimate}, expected {band}, accepted {accepted}"
        )?;
        self.reason()
            .map_or(Ok(()), |reason| write!(f, " ({reason})"))
    }
}
