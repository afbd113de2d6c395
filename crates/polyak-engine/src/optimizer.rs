use std::fmt;
use std::sync::Arc;

use faer::linalg::matmul::matmul;
use faer::{Accum, MatMut, MatRef, Par};

use crate::Error;
use crate::error::{require, require_bounded, require_length};

/// Your own rule for turning gradients into steps, for [`Optimizer::custom`].
///
/// Each path has a state of its own, which the run keeps, saves, and restores if a step fails.
pub trait StepRule: Send + Sync {
    /// A name, by which a saved run knows its rule again.
    fn name(&self) -> &str;

    /// A path's state before the first step, of any length.
    fn initial_state(&self, dim: usize) -> Vec<f64>;

    /// Replaces one path's `gradient` by its direction, and updates its `state`. The path then
    /// moves by −αₖ times that direction. `step` is k, from 1.
    fn direct(&self, step: u64, gradient: &mut [f64], state: &mut [f64]);

    /// The same for all paths, which lie one after another. Override it when they can share work.
    fn direct_all(&self, step: u64, dim: usize, gradients: &mut [f64], states: &mut [f64]) {
        let length = states.len() / (gradients.len() / dim);
        for (path, gradient) in gradients.chunks_exact_mut(dim).enumerate() {
            self.direct(step, gradient, &mut states[path * length..][..length]);
        }
    }
}

/// How a path's gradient g becomes the direction of its step. The default is g itself.
///
/// A replica keeps its own state, and feeds it the weighted gradient. The paper's theorems cover
/// the default alone.
#[derive(Debug, Clone, Default)]
pub struct Optimizer(pub(crate) Rule);

#[derive(Debug, Clone, Default)]
pub(crate) enum Rule {
    #[default]
    Plain,
    Momentum {
        beta: f64,
    },
    AdaGrad {
        epsilon: f64,
    },
    Adam {
        betas: [f64; 2],
        epsilon: f64,
    },
    /// The matrix, row after row.
    Preconditioned(Arc<[f64]>),
    Custom(Custom),
}

/// A user's rule. A file holds only its name, so after loading there is no `rule` yet.
#[derive(Clone)]
pub(crate) struct Custom {
    pub(crate) name: String,
    pub(crate) rule: Option<Arc<dyn StepRule>>,
}

impl fmt::Debug for Custom {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.name.fmt(formatter)
    }
}

fn require_decay(name: &'static str, value: f64) -> Result<f64, Error> {
    let holds = (0.0..1.0).contains(&value);
    require(name, value, holds, "at least 0 and below 1")
}

impl Optimizer {
    /// The direction g.
    pub fn plain() -> Self {
        Self(Rule::Plain)
    }

    /// The direction m ← β·m + g, from m = 0. The steps act as if they were 1/(1 − β) times longer.
    ///
    /// # Errors
    /// Unless 0 ≤ β < 1.
    pub fn momentum(beta: f64) -> Result<Self, Error> {
        let beta = require_decay("momentum", beta)?;
        Ok(Self(Rule::Momentum { beta }))
    }

    /// The direction g/(√Σg² + 10⁻¹⁰), by coordinate. That already shrinks like k^(−½), so give it
    /// a schedule whose γ is from 0 to about 0.3.
    pub fn adagrad() -> Self {
        Self(Rule::AdaGrad { epsilon: 1e-10 })
    }

    /// Adam, with its correction for the start and ε = 10⁻⁸. The usual β₁ and β₂ are 0.9 and 0.999.
    ///
    /// Under skewed noise its average has a bias of order 1 − β₂, which more steps do not remove.
    ///
    /// # Errors
    /// Unless both are at least 0 and below 1.
    pub fn adam(beta1: f64, beta2: f64) -> Result<Self, Error> {
        let betas = [
            require_decay("Adam's first beta", beta1)?,
            require_decay("Adam's second beta", beta2)?,
        ];
        Ok(Self(Rule::Adam {
            betas,
            epsilon: 1e-8,
        }))
    }

    /// The direction P·g. The best P is the inverse of the mean gradient's Jacobian, which need not
    /// be symmetric.
    ///
    /// # Errors
    /// If P is not square, or not finite.
    pub fn preconditioned(matrix: MatRef<'_, f64>) -> Result<Self, Error> {
        require_length(
            "a row of the preconditioner",
            matrix.ncols(),
            matrix.nrows(),
        )?;
        let entries: Arc<[f64]> = matrix
            .row_iter()
            .flat_map(|row| row.iter().copied())
            .collect();
        require_bounded("an entry of the preconditioner", &entries)?;
        Ok(Self(Rule::Preconditioned(entries)))
    }

    /// Your own rule. To go on from a file, give it again to
    /// [`Checkpoint::with_step_rule`](crate::Checkpoint::with_step_rule).
    pub fn custom(rule: impl StepRule + 'static) -> Self {
        Self(Rule::Custom(Custom {
            name: rule.name().to_owned(),
            rule: Some(Arc::new(rule)),
        }))
    }

    #[inline]
    pub(crate) fn is_plain(&self) -> bool {
        matches!(self.0, Rule::Plain)
    }

    /// β₂, if this is Adam.
    pub(crate) fn adam_decay(&self) -> Option<f64> {
        match self.0 {
            Rule::Adam { betas, .. } => Some(betas[1]),
            _ => None,
        }
    }

    /// One path's state before the first step, if the rule suits this dimension.
    pub(crate) fn initial_state(&self, dim: usize) -> Result<Vec<f64>, Error> {
        Ok(match &self.0 {
            Rule::Plain => Vec::new(),
            Rule::Momentum { .. } | Rule::AdaGrad { .. } => vec![0.0; dim],
            Rule::Adam { .. } => vec![0.0; 2 * dim],
            Rule::Preconditioned(entries) => {
                require_length("a row of the preconditioner", entries.len().isqrt(), dim)?;
                Vec::new()
            }
            Rule::Custom(Custom { rule, .. }) => {
                let absent = "it has a step rule of your own, which must be given again";
                let state = rule
                    .as_ref()
                    .ok_or(Error::Checkpoint(absent))?
                    .initial_state(dim);
                require_bounded("the step rule's initial state", &state)?;
                state
            }
        })
    }

    /// Writes all paths' `directions`, and updates their `states`.
    pub(crate) fn direct(
        &self,
        step: u64,
        dim: usize,
        gradients: &[f64],
        states: &mut [f64],
        directions: &mut [f64],
    ) {
        let entries = gradients.iter().zip(&mut *directions);
        match &self.0 {
            Rule::Plain => directions.copy_from_slice(gradients),
            Rule::Momentum { beta } => {
                for ((gradient, direction), buffer) in entries.zip(states) {
                    *buffer = beta * *buffer + gradient;
                    *direction = *buffer;
                }
            }
            Rule::AdaGrad { epsilon } => {
                for ((gradient, direction), squares) in entries.zip(states) {
                    *squares += gradient * gradient;
                    *direction = gradient / (squares.sqrt() + epsilon);
                }
            }
            &Rule::Adam { betas, epsilon } => {
                let [first, second] = betas.map(|beta| (1.0 - beta.powf(step as f64)).recip());
                for ((gradient, direction), [mean, square]) in entries.zip(states.as_chunks_mut().0)
                {
                    *mean = betas[0] * *mean + (1.0 - betas[0]) * gradient;
                    *square = betas[1] * *square + (1.0 - betas[1]) * gradient * gradient;
                    *direction = first * *mean / ((second * *square).sqrt() + epsilon);
                }
            }
            Rule::Preconditioned(matrix) => {
                // The main path goes apart, so that its bits do not depend on the replicas' number.
                let (main, replicas) = directions.split_at_mut(dim);
                multiply(matrix, dim, &gradients[..dim], main);
                multiply(matrix, dim, &gradients[dim..], replicas);
            }
            Rule::Custom(Custom { rule, .. }) => {
                directions.copy_from_slice(gradients);
                if let Some(rule) = rule {
                    rule.direct_all(step, dim, directions, states);
                }
            }
        }
    }
}

fn multiply(matrix: &[f64], dim: usize, vectors: &[f64], out: &mut [f64]) {
    let count = vectors.len() / dim;
    matmul(
        MatMut::from_column_major_slice_mut(out, dim, count),
        Accum::Replace,
        MatRef::from_row_major_slice(matrix, dim, dim),
        MatRef::from_column_major_slice(vectors, dim, count),
        1.0,
        Par::Seq,
    );
}
