use polyak_rates::{Band, Curve, Estimate, Guard, Judgement, Verdict};
use polyak_report::Figure;

use super::Result;
use super::figure::{self, SlopePlot};

/// One thing that must be so for a claim to pass.
pub struct Check {
    name: String,
    kind: Kind,
}

enum Kind {
    Measured(Box<Measurement>),
    /// A fact, property or snapshot: how many cases were tried, and what went wrong if any did.
    Fact {
        cases: u64,
        failure: Option<String>,
    },
}

struct Measurement {
    estimate: Estimate,
    band: Band,
    controls: Vec<(String, Estimate)>,
    plot: Option<SlopePlot>,
    log_level: Option<Estimate>,
}

/// A check, as judged.
#[derive(Debug, Clone)]
pub struct Finding {
    /// What was measured, or what must hold.
    pub name: String,
    /// The verdict.
    pub verdict: Verdict,
    /// What was expected, in words.
    pub expected: String,
    /// The measurement. For a fact, a property or a snapshot, it is the number of failures found.
    pub measured: Estimate,
    /// For a slope, the mean logarithm of its curve. A baseline compares that too.
    pub log_level: Option<Estimate>,
    /// The band and the controls, if something was measured.
    pub judgement: Option<Judgement>,
    /// Why it did not pass.
    pub reason: Option<String>,
    /// What the check draws of itself.
    pub figure: Option<Figure>,
}

impl Check {
    /// A measurement that must lie in `band`.
    pub fn new(name: impl Into<String>, estimate: impl Into<Estimate>, band: Band) -> Self {
        let measurement = Measurement {
            estimate: estimate.into(),
            band,
            controls: Vec::new(),
            plot: None,
            log_level: None,
        };
        Self {
            name: name.into(),
            kind: Kind::Measured(Box::new(measurement)),
        }
    }

    /// A curve whose log-log slope must lie in `band`. The page draws it.
    pub fn slope(name: impl Into<String>, curve: &Curve, band: Band) -> Self {
        Self::new(name, curve.slope(), band)
            .measuring(|it| it.plot = Some(SlopePlot::new(curve)))
            .log_level(curve.log_level())
    }

    /// A limit that no run may pass. It measures the share of runs that do, since their largest
    /// value would change with the seed and has no standard error.
    pub fn never(name: impl Into<String>, share: Estimate) -> Self {
        Self::new(name, share, Band::at_most(0.0))
    }

    /// A plain fact.
    pub fn holds(name: impl Into<String>, holds: bool) -> Self {
        Self::fact(name, 1, (!holds).then(|| "it does not hold".to_owned()))
    }

    pub(super) fn fact(name: impl Into<String>, cases: u64, failure: Option<String>) -> Self {
        Self {
            name: name.into(),
            kind: Kind::Fact { cases, failure },
        }
    }

    /// The same measurement of a deliberately wrong variant, which the band must reject.
    pub fn control(self, name: impl Into<String>, estimate: impl Into<Estimate>) -> Self {
        self.measuring(|it| it.controls.push((name.into(), estimate.into())))
    }

    /// A control given by its curve, which is drawn too.
    pub fn control_curve(self, name: impl Into<String>, curve: &Curve) -> Self {
        let name = name.into();
        self.control(&name, curve.slope())
            .plotting(|plot| plot.controls.push((name, curve.clone())))
    }

    /// Draws an exact prediction through a slope's points.
    pub fn predicted(self, name: impl Into<String>, curve: &Curve) -> Self {
        self.plotting(|plot| plot.predictions.push((name.into(), curve.clone())))
    }

    /// The level that a baseline compares, for a slope whose curve has only relative errors.
    pub fn log_level(self, log_level: Estimate) -> Self {
        self.measuring(|it| it.log_level = Some(log_level))
    }

    /// Names the axes of a slope's figure.
    pub fn axes(self, x: impl Into<String>, y: impl Into<String>) -> Self {
        self.plotting(|plot| plot.axes = (x.into(), y.into()))
    }

    fn measuring(mut self, change: impl FnOnce(&mut Measurement)) -> Self {
        let Kind::Measured(measurement) = &mut self.kind else {
            panic!(
                "\"{}\" is a fact, which has no band to judge a control by",
                self.name
            )
        };
        change(measurement);
        self
    }

    fn plotting(self, change: impl FnOnce(&mut SlopePlot)) -> Self {
        self.measuring(|it| it.plot.as_mut().map_or((), change))
    }

    pub(super) fn is_noisy(&self) -> bool {
        matches!(&self.kind, Kind::Measured(it) if it.estimate.std_error() > 0.0)
    }

    pub(super) fn judge(self, false_alarm: f64) -> Result<Finding> {
        let name = self.name;
        match self.kind {
            Kind::Fact { cases, failure } => Ok(judge_fact(name, cases, failure)),
            Kind::Measured(measurement) => measurement.judge(name, false_alarm),
        }
    }
}

fn judge_fact(name: String, cases: u64, failure: Option<String>) -> Finding {
    Finding {
        name,
        verdict: if failure.is_some() {
            Verdict::Fail
        } else {
            Verdict::Pass
        },
        expected: match cases {
            1 => "no failure".to_owned(),
            _ => format!("no failure in {cases} cases"),
        },
        measured: Estimate::exact(failure.is_some().into()),
        log_level: None,
        judgement: None,
        reason: failure,
        figure: None,
    }
}

impl Measurement {
    fn judge(self, name: String, false_alarm: f64) -> Result<Finding> {
        let guard = Guard::new(self.band).false_alarm(false_alarm);
        let controls = self.controls.into_iter();
        let guard = controls.fold(guard, |guard, (name, control)| guard.control(name, control));
        let judgement = guard
            .judge(self.estimate)
            .map_err(|error| format!("{name}: {error}"))?;
        let figure = match &self.plot {
            Some(plot) => Some(plot.draw(&name, &judgement)),
            None => figure::against_controls(&name, &judgement),
        };
        Ok(Finding {
            name,
            verdict: judgement.verdict(),
            expected: self.band.to_string(),
            measured: self.estimate,
            reason: judgement.reason().map(str::to_owned),
            log_level: self.log_level,
            judgement: Some(judgement),
            figure,
        })
    }
}
