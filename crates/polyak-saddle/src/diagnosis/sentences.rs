//! A diagnosis in words.

use std::fmt;

use super::exit::Basis;
use super::verdict::Kinks;
use super::{Diagnosis, Doubt, Estimate, Exit, Verdict};
use crate::Region;
use crate::wording::{about, counted, in_steps, rounded};

impl fmt::Display for Diagnosis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lines = [
            Some(self.headline()),
            Some(self.gradient_sentence()),
            self.curvature_sentence(),
            self.scaling_sentence().map(String::from),
            self.kinks_sentence().map(String::from),
            self.exit().map(|exit| self.exit_sentences(exit)),
            self.exit().map(fall_sentence),
            self.budget_sentence(),
        ];
        for line in lines.into_iter().flatten() {
            writeln!(f, "{line}")?;
        }
        write!(f, "Next step: {}", self.next_step())
    }
}

impl Diagnosis {
    /// What to do now, in a sentence or two.
    pub fn next_step(&self) -> String {
        match (self.verdict(), self.exit()) {
            (Verdict::Undecided(Doubt::StepTooLarge), _) => self.remedy(Doubt::StepTooLarge),
            (_, Some(exit)) if exit.is_stuck() => format!(
                "add noise of standard deviation {} to the gradient along the exit direction. \
                 SGD should then leave in about {}.",
                rounded(exit.noise_to_inject()),
                in_steps(exit.injected_law().median()),
            ),
            (Verdict::Undecided(doubt), _) => self.remedy(doubt),
            (Verdict::Decided(Region::LargeGradient), _) => {
                "keep running; each step lowers the risk on average.".to_owned()
            }
            (_, Some(exit)) => wait_or_move(exit),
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

    fn curvature_sentence(&self) -> Option<String> {
        let [lowest, highest] =
            [self.lowest_curvature(), self.highest_curvature()].map(with_limits);
        let confirmed = if self.curvature_margin() < 0.0 {
            ", confirmed on fresh samples"
        } else {
            ""
        };
        (self.evidence.kinks != Kinks::TooClose).then(|| {
            format!(
                "The lowest curvature is {lowest}{confirmed}; -{} or less counts as a saddle. \
                 The highest is {highest}.",
                rounded(self.tau()),
            )
        })
    }

    fn scaling_sentence(&self) -> Option<&str> {
        let sentence = "Gradients and curvatures are scaled as the optimiser scales each step.";
        self.evidence.is_scaled.then_some(sentence)
    }

    fn kinks_sentence(&self) -> Option<&str> {
        Some(match (self.evidence.kinks, self.exit()) {
            (Kinks::NoneSeen, _) => return None,
            (Kinks::Avoided, Some(_)) => {
                "The loss has kinks, as a ReLU's does. These curvatures are those between them, \
                 and along the exit direction it curves down across them too."
            }
            (Kinks::Avoided, None) => {
                "The loss has kinks, as a ReLU's does. These curvatures are those between them, \
                 and leave out what the kinks add."
            }
            (Kinks::Outweigh, _) => {
                "The loss has kinks, as a ReLU's does. It curves down between them, but was not \
                 seen to curve down across them."
            }
            (Kinks::TooClose, _) => {
                "The curvature was not measured: the gradient jumps within every difference. \
                 Either the point lies on kinks, or the gradient is coarsely rounded."
            }
        })
    }

    fn exit_sentences(&self, exit: &Exit) -> String {
        let (radius, times) = (rounded(exit.radius()), exit.times());
        let [early, late] = [0.1, 0.9].map(|p| times.steps_for(p));
        let mut time = format!("{radius} from here in about {}", in_steps(times.median()));
        if late.is_infinite() {
            time += " (though some runs stay)";
        } else if about(early) != about(late) {
            time += &format!(" ({} to {} in 8 runs of 10)", about(early), about(late));
        }
        let by_law = match exit.variance > 0.0 {
            true => format!(
                "Noise acts along the exit direction (variance {}, of {} in all), and should \
                 carry SGD {time}.",
                rounded(exit.variance),
                rounded(self.noise_variance()),
            ),
            false => format!("The slope along the exit direction should carry SGD {time}."),
        };
        match exit.timing.basis {
            Basis::Stuck { steps } => format!(
                "SGD is stuck: no noise or gradient was found along the exit direction, and a \
                 trial run did not move along it in {steps} steps."
            ),
            Basis::Stayed { steps } => format!(
                "A trial run was still within {radius} of here after {steps} steps, long after \
                 the curvature should have carried it off: a basin lies nearer than that."
            ),
            Basis::Runs { .. } | Basis::Model { .. } if times.median().is_infinite() => {
                format!("Most trial runs stayed within {radius} of here: a basin lies nearer.")
            }
            Basis::Runs { count, descended } => {
                let runs = counted(count as u64, "trial run");
                let sentence = format!("Going by {runs}, SGD should move {time}.");
                match descended {
                    true => sentence,
                    false => sentence + " It goes mostly where the loss does not curve down.",
                }
            }
            Basis::Model { count } => format!(
                "Going by {} of the quadratic model, SGD should move {time}.",
                counted(count as u64, "run"),
            ),
            Basis::Law => by_law,
            Basis::UncheckedLaw => {
                by_law + " No trial run checked that, and other directions can be quicker."
            }
            Basis::UnmeasuredLaw => "Any noise or slope along the exit direction is too small to \
                                     measure, and no trial run left, so the time is unknown."
                .to_owned(),
        }
    }

    fn budget_sentence(&self) -> Option<String> {
        let (open, gradients) = (self.undecided().join("; "), self.gradients());
        (!open.is_empty())
            .then(|| format!("The budget paid for {gradients} gradients. Still undecided: {open}."))
    }

    fn remedy(&self, doubt: Doubt) -> String {
        let (gradient, curvature) = (&self.evidence.gradient, &self.evidence.curvature);
        match doubt {
            Doubt::NoNoise => {
                "set `gradient_threshold` to the squared gradient that you count as small.".into()
            }
            Doubt::StepTooLarge => {
                let (step, delta) = (
                    self.evidence.step,
                    self.gradient_lipschitz().max(self.tau()),
                );
                let unstable = 2.0 / delta * (step / self.evidence.recursion.stability_step());
                let [step, safe, unstable] = [step, unstable / 4.0, unstable].map(rounded);
                match self.evidence.is_adam {
                    true => format!(
                        "run on and diagnose again. With its present state, Adam is unstable from \
                         a step size of {unstable}, so at {step} that state will soon change."
                    ),
                    false => format!(
                        "lower the step size from {step} to {safe} or less; SGD is unstable from \
                         {unstable}."
                    ),
                }
            }
            Doubt::Kinks if self.evidence.kinks == Kinks::TooClose => {
                "pass exact Hessian products, or diagnose again after a few more steps. For a \
                 coarsely rounded gradient, raise `difference_step`."
                    .into()
            }
            _ if self.evidence.cut_short => {
                "raise the budget, or run on and diagnose again.".into()
            }
            Doubt::Kinks => {
                "lower the step size or average the iterates, as at a minimum. To look \
                             harder for a way out, raise `samples`."
                    .into()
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

fn fall_sentence(exit: &Exit) -> String {
    let (fall, cost) = (with_limits(exit.fall()), rounded(exit.noise_cost()));
    let (judgement, relation) = match exit.is_worth_taking() {
        true if exit.fall().lower > exit.noise_cost() => ("Leaving is worth it", "more"),
        true => ("Leaving may be worth it", "probably more"),
        false => ("Leaving may gain little", "no more"),
    };
    format!(
        "{judgement}: along the exit direction the loss falls by {fall} within {}, {relation} \
         than the {cost} that noise adds at this step size.",
        rounded(exit.bottom),
    )
}

fn wait_or_move(exit: &Exit) -> String {
    if !exit.is_worth_taking() {
        return "lower the step size or average the iterates, and then diagnose again.".to_owned();
    }
    let wait = match (exit.timing.basis, exit.law()) {
        (Basis::UnmeasuredLaw, _) => f64::INFINITY,
        (Basis::Runs { descended, .. }, Some(law)) if !descended => {
            law.steps_for(0.9).max(exit.times().steps_for(0.9))
        }
        _ => exit.times().steps_for(0.9),
    };
    if wait.is_infinite() {
        return format!("move {} along the exit direction.", rounded(exit.bottom));
    }
    format!(
        "keep running for up to {}, or save time by moving {} along the exit direction.",
        in_steps(wait),
        rounded(exit.radius().min(exit.bottom)),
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
