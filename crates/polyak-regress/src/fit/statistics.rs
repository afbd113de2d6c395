//! How well the model fits its rows.

use serde::Serialize;

use crate::data::Columns;
use crate::family::Shape;
use crate::fit::estimate::Problem;
use crate::linalg::{dot, moved};
use crate::solve::Optimum;

/// The fit of the model. They take a pass over all the rows at the estimate, so a plain or merged
/// fit has none, nor has a stream past its pilot.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Statistics {
    /// In a linear fit, the share of the outcome's variation that it explains, with any absorbed
    /// effects. Without those or an intercept, that is the variation about zero.
    pub r_squared: Option<f64>,
    /// With all its constants. Analytic weights give none, nor do the quantile, Huber and Tweedie
    /// families.
    pub log_likelihood: Option<f64>,
    /// Twice the loss beyond that of a model which fits every row: in a linear fit, the residual sum
    /// of squares. The quantile and Huber families have none.
    pub deviance: Option<f64>,
    /// The outcome's weighted mean.
    pub outcome_mean: Option<f64>,
}

impl Statistics {
    pub(crate) fn of(optimum: &Optimum, columns: &Columns, problem: &Problem) -> Self {
        let (sums, outcomes, options) = (&optimum.last.sums, &columns.outcomes, &problem.options);
        // The last pass was one short step before the estimate.
        let step = moved(&optimum.estimate, -1.0, &optimum.last.evaluation.point);
        let fall = -dot(
            &step,
            &moved(&sums.hessian.apply(&step), 2.0, &sums.gradient),
        );
        let shape = optimum.objective.shape;
        let deviance = shape
            .is_smooth()
            .then(|| (sums.goodness.deviance - fall).max(0.0));
        let variation = match problem.design.has_intercept() || options.absorbs() {
            true => outcomes.squares,
            false => outcomes.squares + outcomes.weight * outcomes.mean.powi(2),
        };
        let log_likelihood = |deviance| {
            let rules = options.family().rules();
            rules.log_likelihood(sums.goodness.saturated, deviance, outcomes.observations)
        };
        Self {
            r_squared: deviance
                .filter(|_| shape == Shape::Quadratic)
                .map(|it| 1.0 - it / variation),
            log_likelihood: deviance
                .filter(|_| options.weights().is_none())
                .and_then(log_likelihood)
                .filter(|it| it.is_finite()),
            deviance,
            outcome_mean: Some(outcomes.mean),
        }
    }
}
