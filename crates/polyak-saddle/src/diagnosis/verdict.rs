use std::fmt;

use super::curvature::Curvature;
use super::exit::Basis;
use super::gradient::Gradient;
use super::optimizer::Recursion;
use super::{Estimate, Exit};
use crate::Region;
use crate::linalg::Eigen;

/// The set in which a point lies, if the evidence settles it. It prints as G, H, M or undecided.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Verdict {
    /// All confidence limits lie on the side of this set.
    Decided(Region),
    /// They do not, for this reason.
    Undecided(Doubt),
}

/// Why a verdict is undecided.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Doubt {
    /// σ = 0, so (21) gives no threshold.
    NoNoise,
    /// The step size breaks (34) for the curvature here.
    StepTooLarge,
    /// The search for the lowest curvature has not converged.
    NotConverged,
    /// The gradient cannot be told from its threshold.
    Gradient,
    /// The lowest curvature cannot be told from −τ.
    Curvature,
    /// The gradient jumps, and the jumps hide the curvature or outweigh it.
    Kinks,
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Decided(region) => region.fmt(f),
            Self::Undecided(_) => f.pad("undecided"),
        }
    }
}

impl fmt::Display for Doubt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::NoNoise => {
                "the gradient has no noise here, so nothing sets the scale of a small one"
            }
            Self::StepTooLarge => "the step size is too large for the curvature here",
            Self::NotConverged => "the search for the lowest curvature has not converged",
            Self::Gradient => "the gradient is too close to its threshold to call",
            Self::Curvature => "the lowest curvature is too close to that of a saddle to call",
            Self::Kinks => "the loss has kinks, which keep its curvature from telling",
        })
    }
}

/// What jumps of the gradient did to the measurement of the curvature.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Kinks {
    NoneSeen,
    /// The curvature is that between them.
    Avoided,
    /// That curvature is negative, but across them the loss was not seen to curve down.
    Outweigh,
    /// No difference fitted between them, so the curvature is not known.
    TooClose,
}

/// Everything that was measured at a point.
#[derive(Debug, Clone)]
pub(super) struct Evidence {
    pub(super) step: f64,
    pub(super) recursion: Recursion,
    pub(super) is_scaled: bool,
    pub(super) is_adam: bool,
    pub(super) tau: f64,
    pub(super) own_threshold: bool,
    pub(super) threshold: Estimate,
    pub(super) gradient: Gradient,
    pub(super) curvature: Curvature,
    pub(super) direction: Vec<f64>,
    pub(super) kinks: Kinks,
    pub(super) exit: Option<Exit>,
    pub(super) gradients: u64,
    pub(super) cut_short: bool,
}

impl Evidence {
    fn verdict(&self) -> Verdict {
        let (gradient, lowest) = (self.gradient.squared, self.curvature.lowest);
        let strain = self.recursion.stability_step() * self.curvature.radius().estimate;
        let is_saddle = lowest.upper <= -self.tau;
        if self.kinks == Kinks::TooClose {
            Verdict::Undecided(Doubt::Kinks)
        } else if strain >= 2.0 || self.threshold.estimate.is_infinite() {
            Verdict::Undecided(Doubt::StepTooLarge)
        } else if self.gradient.is_noiseless() && !self.own_threshold {
            Verdict::Undecided(Doubt::NoNoise)
        } else if gradient.lower >= self.threshold.upper {
            Verdict::Decided(Region::LargeGradient)
        } else if !is_saddle && !self.curvature.converged(self.tau) {
            Verdict::Undecided(Doubt::NotConverged)
        } else if gradient.upper >= self.threshold.lower {
            Verdict::Undecided(Doubt::Gradient)
        } else if lowest.lower > -self.tau {
            Verdict::Decided(Region::SecondOrder)
        } else if self.kinks == Kinks::Outweigh {
            Verdict::Undecided(Doubt::Kinks)
        } else if is_saddle {
            Verdict::Decided(Region::StrictSaddle)
        } else {
            Verdict::Undecided(Doubt::Curvature)
        }
    }

    /// `curvature`, with no limits if kinks kept it from being measured.
    fn if_measured(&self, curvature: Estimate) -> Estimate {
        match self.kinks {
            Kinks::TooClose => Estimate::around(curvature.estimate, f64::INFINITY),
            _ => curvature,
        }
    }
}

/// What a [`Diagnoser`](super::Diagnoser) found at a point. It prints as a few sentences, of
/// which the last is a next step.
#[derive(Debug, Clone)]
pub struct Diagnosis {
    verdict: Verdict,
    pub(super) evidence: Evidence,
}

impl Diagnosis {
    pub(super) fn new(evidence: Evidence) -> Self {
        Self {
            verdict: evidence.verdict(),
            evidence,
        }
    }

    /// G, H, M or undecided.
    pub fn verdict(&self) -> Verdict {
        self.verdict
    }

    /// Whether the verdict is this set.
    pub fn is_in(&self, region: Region) -> bool {
        self.verdict == Verdict::Decided(region)
    }

    /// The way out, where a negative curvature is confirmed. That is so in all of H, and it can
    /// be so under any other verdict.
    pub fn exit(&self) -> Option<&Exit> {
        self.evidence.exit.as_ref()
    }

    /// ‖∇J‖².
    pub fn gradient_squared(&self) -> Estimate {
        self.evidence.gradient.squared
    }

    /// The value of ‖∇J‖² at which G begins: your own, or (21) with the local δ and σ², and β = 0.
    ///
    /// It is infinite where the step size is too large.
    pub fn gradient_threshold(&self) -> Estimate {
        self.evidence.threshold
    }

    /// How far the limits of ‖∇J‖² lie above those of its threshold. It is negative if they lie
    /// below, and zero if they overlap.
    pub fn gradient_margin(&self) -> f64 {
        clearance(self.gradient_squared(), self.gradient_threshold())
    }

    /// The lowest eigenvalue of the Hessian.
    ///
    /// The estimate and the upper limit come from fresh samples, along [`direction`](Self::direction).
    /// The lower limit comes from the batch, less its sampling error and what the search may
    /// have missed. Among [kinks](Self::has_kinks), it is the curvature between them.
    pub fn lowest_curvature(&self) -> Estimate {
        self.evidence.if_measured(self.evidence.curvature.lowest)
    }

    /// The highest eigenvalue of the Hessian. The estimate and the lower limit come from fresh
    /// samples, and the upper limit from the batch.
    pub fn highest_curvature(&self) -> Estimate {
        self.evidence.if_measured(self.evidence.curvature.highest)
    }

    /// The lowest eigenvalue that the search found on its batch, which is biased downwards.
    pub fn batch_curvature(&self) -> f64 {
        self.evidence.curvature.spectrum.lowest[0].value
    }

    /// Whether a sample's gradient was seen to jump near the point, as that of a ReLU does.
    pub fn has_kinks(&self) -> bool {
        self.evidence.kinks != Kinks::NoneSeen
    }

    /// The gradients of single samples that were spent. An exact product counts as two.
    pub fn gradients(&self) -> u64 {
        self.evidence.gradients
    }

    /// What a budget left undecided, in words. It is empty if the budget sufficed.
    pub fn undecided(&self) -> Vec<&'static str> {
        let Evidence { curvature, tau, .. } = &self.evidence;
        let is_rough = |exit: &Exit| match exit.timing.basis {
            Basis::Runs { count, .. } | Basis::Model { count } => count < 9,
            basis => matches!(basis, Basis::UncheckedLaw | Basis::UnmeasuredLaw),
        };
        let is_open = self.curvature_margin() == 0.0;
        let questions = [
            (
                "whether the gradient is large",
                self.gradient_margin() == 0.0,
            ),
            ("whether the curvature is that of a saddle", is_open),
            (
                "how low the curvature goes",
                !is_open && !curvature.converged(*tau),
            ),
            (
                "the range of the time to leave",
                self.exit().is_some_and(is_rough),
            ),
        ];
        let open = questions
            .into_iter()
            .filter(|it| it.1 && self.evidence.cut_short);
        open.map(|it| it.0).collect()
    }

    /// τ: your own, or the default for this point.
    pub fn tau(&self) -> f64 {
        self.evidence.tau
    }

    /// How far the limits of the lowest curvature lie above −τ. It is negative if they lie
    /// below, and zero if they contain it.
    pub fn curvature_margin(&self) -> f64 {
        clearance(self.lowest_curvature(), Estimate::around(-self.tau(), 0.0))
    }

    /// The unit vector of lowest curvature. Its sign means nothing.
    pub fn direction(&self) -> &[f64] {
        &self.evidence.direction
    }

    /// The local δ (10): the largest size of an eigenvalue of the Hessian, on fresh samples.
    pub fn gradient_lipschitz(&self) -> f64 {
        self.evidence.curvature.radius().estimate
    }

    /// The local σ² (17): the total variance of one sample's gradient.
    pub fn noise_variance(&self) -> f64 {
        self.evidence.gradient.variance.estimate
    }

    /// vᵀRv: the variance of the noise along [`direction`](Self::direction). The proof of (53)
    /// needs no more than this to be positive.
    pub fn noise_along_direction(&self) -> f64 {
        self.evidence.gradient.covariance[(0, 0)]
    }

    /// The local σ_ℓ² (31): the least noise variance in the span of the descent directions, of
    /// which the four steepest are examined. There is none without an [`exit`](Self::exit).
    pub fn escape_variance(&self) -> Option<f64> {
        self.exit()?;
        let eigen = Eigen::new(
            "the noise covariance",
            self.evidence.gradient.covariance.as_ref(),
        );
        Some(eigen.ok()?.values[0].max(0.0))
    }
}

fn clearance(measured: Estimate, boundary: Estimate) -> f64 {
    (measured.lower - boundary.upper).max(0.0) + (measured.upper - boundary.lower).min(0.0)
}
