//! The user's optimiser: as a linear recursion near a point, and as it really steps.

use polyak_engine::StepRule;

use crate::error::{self, Error};
use crate::linalg::multiply;

/// Adam's constants, and its state at the point. The default is PyTorch's, before its first step.
#[derive(Debug, Clone, PartialEq)]
#[must_use]
pub struct Adam {
    betas: [f64; 2],
    epsilon: f64,
    steps: u64,
    moments: Option<[Vec<f64>; 2]>,
}

impl Default for Adam {
    fn default() -> Self {
        Self {
            betas: [0.9, 0.999],
            epsilon: 1e-8,
            steps: 0,
            moments: None,
        }
    }
}

impl Adam {
    /// The decay rates of the first and the second moment.
    pub fn betas(mut self, beta1: f64, beta2: f64) -> Self {
        self.betas = [beta1, beta2];
        self
    }

    /// What is added to the root of the second moment.
    pub fn epsilon(mut self, epsilon: f64) -> Self {
        self.epsilon = epsilon;
        self
    }

    /// The running means of the gradient and of its square after `steps` steps, as Adam holds
    /// them: not corrected for their bias.
    pub fn state(mut self, steps: u64, first_moment: &[f64], second_moment: &[f64]) -> Self {
        self.steps = steps;
        self.moments = (steps > 0).then(|| [first_moment.to_vec(), second_moment.to_vec()]);
        self
    }

    /// The mean square of each coordinate's gradient, if Adam has taken a step.
    pub(super) fn mean_squares(&self) -> Option<Vec<f64>> {
        let [_, second] = self.moments.as_ref()?;
        let correction = self.corrections(self.steps)[1];
        Some(second.iter().map(|it| it / correction).collect())
    }

    /// The factor on the step of a coordinate with this mean square.
    pub(super) fn scale(&self, mean_square: f64) -> f64 {
        (mean_square.sqrt() + self.epsilon).recip()
    }

    fn corrections(&self, steps: u64) -> [f64; 2] {
        self.betas.map(|beta| 1.0 - beta.powf(steps as f64))
    }
}

#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Optimizer {
    pub(super) momentum: f64,
    pub(super) nesterov: bool,
    pub(super) adam: Option<Adam>,
    pub(super) step_scales: Option<Vec<f64>>,
}

impl Optimizer {
    pub(super) fn check(&self) -> Result<(), Error> {
        let decay = |name, value: f64| {
            let allowed = "at least 0 and below 1";
            error::require(name, value, (0.0..1.0).contains(&value), allowed)
        };
        decay("momentum", self.momentum)?;
        for &scale in self.step_scales.iter().flatten() {
            error::positive("step_scales", scale)?;
        }
        let Some(adam) = &self.adam else {
            return Ok(());
        };
        let (alone, allowed) = (self.momentum == 0.0, "0 with Adam, which has its own");
        error::require("momentum", self.momentum, alone, allowed)?;
        decay("Adam's first beta", adam.betas[0])?;
        decay("Adam's second beta", adam.betas[1])?;
        error::positive("Adam's epsilon", adam.epsilon)?;
        for &square in adam.moments.iter().flat_map(|[_, second]| second) {
            error::non_negative("Adam's second moment", square)?;
        }
        Ok(())
    }

    pub(super) fn check_dim(&self, dim: usize) -> Result<(), Error> {
        if let Some(scales) = &self.step_scales {
            error::sized("step_scales", scales.len(), dim)?;
        }
        if let Some([first, second]) = self.adam.as_ref().and_then(|it| it.moments.as_ref()) {
            error::vector("Adam's first moment", first, dim)?;
            error::sized("Adam's second moment", second.len(), dim)?;
        }
        Ok(())
    }

    /// Adam, with its scaling held fixed, is momentum β₁ with the step μ(1 − β₁).
    pub(super) fn recursion(&self, step: f64) -> Recursion {
        match &self.adam {
            Some(adam) => Recursion {
                step: step * (1.0 - adam.betas[0]),
                momentum: adam.betas[0],
                lookahead: 0.0,
            },
            None => Recursion {
                step,
                momentum: self.momentum,
                lookahead: if self.nesterov { self.momentum } else { 0.0 },
            },
        }
    }

    pub(crate) fn is_plain(&self) -> bool {
        *self == Self::default()
    }

    pub(super) fn for_the_engine(&self) -> polyak_engine::Optimizer {
        match self.is_plain() {
            true => polyak_engine::Optimizer::plain(),
            false => polyak_engine::Optimizer::custom(self.clone()),
        }
    }
}

/// The engine's own rules begin at rest, and have neither Nesterov's form nor step scales.
impl StepRule for Optimizer {
    fn name(&self) -> &str {
        "the diagnosed optimiser"
    }

    fn initial_state(&self, dim: usize) -> Vec<f64> {
        match self.adam.as_ref().map(|adam| &adam.moments) {
            Some(Some(moments)) => moments.concat(),
            Some(None) => vec![0.0; 2 * dim],
            None => vec![0.0; dim],
        }
    }

    fn direct(&self, step: u64, gradient: &mut [f64], state: &mut [f64]) {
        let (first, second) = state.split_at_mut(gradient.len());
        if let Some(adam) = &self.adam {
            let [beta1, beta2] = adam.betas;
            let [bias1, bias2] = adam.corrections(adam.steps.saturating_add(step));
            for ((g, m), v) in gradient.iter_mut().zip(first).zip(second) {
                *m = beta1 * *m + (1.0 - beta1) * *g;
                *v = beta2 * *v + (1.0 - beta2) * *g * *g;
                *g = *m / bias1 * adam.scale(*v / bias2);
            }
        } else {
            let beta = self.momentum;
            for (g, v) in gradient.iter_mut().zip(first) {
                *v = beta * *v + *g;
                *g = if self.nesterov { *g + beta * *v } else { *v };
            }
        }
        if let Some(scales) = &self.step_scales {
            multiply(gradient, scales);
        }
    }
}

/// v ← βv + g, θ ← θ − μv; or, after Nesterov, θ ← θ − μ(g + βv).
#[derive(Debug, Clone, Copy)]
pub(super) struct Recursion {
    step: f64,
    momentum: f64,
    /// β after Nesterov, and else 0.
    lookahead: f64,
}

impl Recursion {
    /// The step of the plain SGD that it resembles where the curvature is weak.
    pub(super) fn effective_step(self) -> f64 {
        self.step / (1.0 - self.momentum)
    }

    /// The step of the plain SGD that becomes unstable at the same curvature.
    pub(super) fn stability_step(self) -> f64 {
        self.step * (1.0 + 2.0 * self.lookahead) / (1.0 + self.momentum)
    }

    /// The step of the plain SGD that grows as fast along a curvature of −`rate`, and the factor
    /// by which a push carries this recursion further than that SGD.
    pub(super) fn as_plain(self, rate: f64) -> (f64, f64) {
        if self.momentum == 0.0 {
            return (self.step, 1.0);
        }
        // A step multiplies the distance by 1 + e, for the positive root of e² + be − μλ.
        let pull = self.step * rate;
        let b = 1.0 - self.momentum - (1.0 + self.lookahead) * pull;
        let between_roots = b.hypot(2.0 * pull.sqrt());
        let e = match b > 0.0 {
            true => 2.0 * pull / (between_roots + b),
            false => (between_roots - b) / 2.0,
        };
        let carried = pull * (1.0 + (1.0 + self.lookahead) * e) / between_roots;
        (e / rate, carried / e)
    }
}
