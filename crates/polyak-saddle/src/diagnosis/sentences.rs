//! A diagnosis in words.

use std::fmt;

use super::{Diagnosis, Doubt, Estimate, Exit, Verdict};
use crate::wording::{about, rounded};
use crate::{ExitLaw, Region};

impl fmt::Display for Diagnosis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", self.headline())?;
        writeln!(f, "{}", self.gradient_sentence())?;
        writeln!(f, "{}", self.curvature_sentence())?;
        if let Some(exit) = self.exit_worth_telling() {
            writeln!(f, "{}", self.exit_sentences(exit))?;
        }
        write!(f, "Next step: {}", self.next_step())
    }
}

impl Diagnosis {
    /// What to do now, in a sentence or two.
    pub fn next_step(&self) -> String {
        match (
            self.verdict(),
            self.exit_worth_telling().map(|exit| (exit, exit.law())),
        ) {
            (Verdict::Undecided(Doubt::StepTooLarge), _) => self.remedy(Doubt::StepTooLarge),
            (_, Some((exit, None))) => format!(
                "add noise of standard deviation {} to the gradient along the exit direction. \
                 SGD should then leave in about {} steps.",
                rounded(exit.noise_to_inject()),
                about(exit.injected_law().median()),
            ),
            (Verdict::Undecided(doubt), _) => self.remedy(doubt),
            (Verdict::Decided(Region::LargeGradient), _) => {
                "keep running; each step lowers the risk on average.".to_owned()
            }
            (_, Some((exit, Some(law)))) => wait_or_move(exit, law),
            _ if self.is_basin() => {
                "lower the step size or average the iterates, to settle closer to the minimum."
                    .to_owned()
            }
            _ => "run on and diagnose again. If the risk does not fall, the point is flat: lower \
                  `tau` to look for weaker curvature."
                .to_owned(),
        }
    }

    fn is_basin(&self) -> bool {
        self.lowest_curvature().lower > self.tau() / 100.0
    }

    /// On a steep slope the exit matters only if SGD will pass it by.
    fn exit_worth_telling(&self) -> Option<&Exit> {
        self.exit()
            .filter(|exit| exit.is_stuck() || !self.is_in(Region::LargeGradient))
    }

    fn headline(&self) -> String {
        let finding = match self.verdict() {
            Verdict::Undecided(doubt) if self.exit().is_some() => {
                return format!("Undecided, though not a minimum: {doubt}.");
            }
            Verdict::Undecided(doubt) => return format!("Undecided: {doubt}."),
            Verdict::Decided(Region::LargeGradient) => "is on a slope, and SGD is still descending",
            Verdict::Decided(Region::StrictSaddle) => "is at a saddle, not a minimum",
            _ if self.is_basin() => {
                "is near a local minimum, with upward curvature in every direction"
            }
            _ if self.exit().is_some() => {
                "is not a minimum, but curves down too weakly to count as a saddle"
            }
            _ => "is no strict saddle, but may be a plateau or a flat minimum",
        };
        format!("This point {finding} ({}).", self.verdict())
    }

    fn gradient_sentence(&self) -> String {
        let size = format!(
            "The squared gradient is {}",
            with_limits(self.gradient_squared())
        );
        let threshold = rounded(self.gradient_threshold().estimate);
        match (self.verdict(), self.evidence.own_threshold) {
            (Verdict::Undecided(Doubt::NoNoise | Doubt::StepTooLarge), _) => format!("{size}."),
            (_, true) => format!("{size}; your threshold is {threshold}."),
            _ => format!("{size}; noise at this step size accounts for up to {threshold}."),
        }
    }

    fn curvature_sentence(&self) -> String {
        let (lowest, tau) = (with_limits(self.lowest_curvature()), rounded(self.tau()));
        let confirmed = if self.curvature_margin() < 0.0 {
            ", confirmed on fresh samples"
        } else {
            ""
        };
        format!("The lowest curvature is {lowest}{confirmed}; -{tau} or less counts as a saddle.")
    }

    fn exit_sentences(&self, exit: &Exit) -> String {
        let Some(law) = exit.law() else {
            return "SGD is stuck: neither noise nor gradient acts along the exit direction."
                .into();
        };
        let radius = rounded(exit.radius());
        if law.median() == 0.0 || law.spread() > exit.radius() / 3.0 {
            return format!(
                "SGD should leave almost at once: the saddle reaches only {radius} from its crest, \
                 which the gradient or the noise alone covers."
            );
        }
        let [early, median, late] = [0.1, 0.5, 0.9].map(|p| about(law.steps_for(p)));
        if exit.variance == 0.0 {
            return format!(
                "No noise acts along the exit direction, but the gradient should carry SGD \
                 {radius} from the crest in about {median} steps."
            );
        }
        let mut sentences = format!(
            "Noise acts along the exit direction (variance {}, of {} in all), and should carry SGD \
             {radius} from the crest in about {median} steps ({early} to {late} in 8 runs of 10).",
            rounded(exit.variance),
            rounded(self.noise_variance()),
        );
        if let Some(fastest) = exit
            .fastest_law
            .filter(|it| it.median() < law.median() / 2.0)
        {
            let steps = about(fastest.median());
            sentences += &format!(" A slope too small to measure could cut that to {steps}.");
        }
        let lowest = self.lowest_curvature();
        if lowest.upper > 0.75 * lowest.estimate {
            sentences += " These times are as rough as the curvature: raise `batch` and `samples`.";
        }
        sentences
    }

    fn remedy(&self, doubt: Doubt) -> String {
        let (gradient, curvature) = (&self.evidence.gradient, &self.evidence.curvature);
        match doubt {
            Doubt::NoNoise => {
                "set `gradient_threshold` to the squared gradient that you count as small.".into()
            }
            Doubt::StepTooLarge => {
                let delta = self.gradient_lipschitz().max(self.tau());
                format!(
                    "lower the step size from {} to {} or less; SGD is unstable from {}.",
                    rounded(self.evidence.step),
                    rounded(0.5 / delta),
                    rounded(2.0 / delta),
                )
            }
            Doubt::NotConverged => format!(
                "raise `lanczos_steps` from {}, or `tau` from {}.",
                curvature.spectrum.steps,
                rounded(self.tau()),
            ),
            Doubt::Gradient => format!(
                "run on and diagnose again, or raise `samples` from {}.",
                gradient.samples,
            ),
            Doubt::Curvature => format!(
                "raise `batch` from {} and `samples` with it, or raise `tau`: above {} this point \
                 is in M.",
                curvature.batch,
                rounded(-curvature.lowest.lower),
            ),
        }
    }
}

fn wait_or_move(exit: &Exit, law: &ExitLaw) -> String {
    format!(
        "keep running for up to {} steps, or save them by moving {} along the exit direction.",
        about(law.steps_for(0.9).max(1.0)),
        rounded(exit.radius()),
    )
}

fn with_limits(number: Estimate) -> String {
    let [estimate, lower, upper] = [number.estimate, number.lower, number.upper].map(rounded);
    if lower == upper {
        estimate
    } else {
        format!("{estimate} ({lower} to {upper})")
    }
}
