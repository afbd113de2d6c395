//! The pilot: an exact fit of a sample, which gives SGD its start and its preconditioner.

use crate::data::{Columns, View};
use crate::error::Result;
use crate::family::Shape;
use crate::linalg::Square;
use crate::settings::Options;
use crate::solve::evaluation::{Evaluation, LossSums};
use crate::solve::near_rows::Band;
use crate::solve::newton::{Penalty, minimise};
use crate::solve::residuals::{DENSITY_RATE, Residuals, SMOOTHING_RATE, fit_spread};
use crate::solve::threshold::windows;

/// A loss that takes a scale from the residuals is refitted until the scale changes by less than
/// this share, or this many times.
const SETTLED: f64 = 0.05;
const MAX_ROUNDS: usize = 20;

pub(crate) struct Pilot {
    /// The estimate, and the loss with the scale that suits the pilot's rows.
    pub(crate) evaluation: Evaluation,
    pub(crate) hessian: Square,
    /// The Hessian of one average row, h̄·XᵀX/n.
    pub(crate) floor: Square,
    pub(crate) rows: u64,
}

struct Solver<'a> {
    rows: &'a View<'a>,
    columns: &'a Columns,
    options: &'a Options,
    /// XᵀX/n.
    average_row: Square,
    evaluation: Evaluation,
}

/// The fit with no term but the intercept.
fn start(columns: &Columns) -> Vec<f64> {
    let mut point = vec![0.0; columns.scaling.dim()];
    point[0] = columns.intercept.unwrap_or(0.0);
    point
}

impl Pilot {
    pub(crate) fn fit(rows: &View<'_>, columns: &Columns, options: &Options) -> Result<Self> {
        let objective = options.objective()?;
        let mut solver = Solver {
            rows,
            columns,
            options,
            average_row: columns.gram.scaled((columns.rows as f64).recip()),
            evaluation: Evaluation::new(objective, start(columns)),
        };
        let sums = match options.family().shape() {
            Shape::Quadratic => solver.damped()?,
            Shape::Linked if solver.evaluation.objective.dispersion().is_some() => {
                solver.with_dispersion()?
            }
            Shape::Linked => solver.with_ridge()?,
            Shape::Kinked | Shape::Clipped => solver.with_scale()?,
        };
        Ok(Self {
            evaluation: solver.evaluation,
            floor: solver.average_row.scaled(sums.mean_curvature()),
            hessian: sums.hessian,
            rows: rows.rows(),
        })
    }

    /// The first closing pass, at `point`. `sample` starts with random rows, whose residuals give
    /// the loss the scale that suits all the rows.
    pub(crate) fn first_closing_pass(
        &self,
        point: Vec<f64>,
        sample: &View<'_>,
        columns: &Columns,
        options: &Options,
    ) -> Result<Evaluation> {
        let mut pass = Evaluation::new(self.evaluation.objective.clone(), point).with_matrices();
        let (objective, point) = (&mut pass.objective, &pass.point);
        pass.hessian = objective.shape != Shape::Quadratic;
        if let Some(tau) = objective.tau() {
            fit_spread(
                objective,
                sample,
                point,
                &columns.gram.scaled(columns.mass.recip()),
            )?;
            let residuals = Residuals::of(sample, objective, point)?;
            objective.bandwidth = residuals.bandwidth(tau, columns.rows, DENSITY_RATE);
            objective.kernel_factor = residuals.kernel_factor(tau, objective.bandwidth);
            pass.band = Some(Band::new(columns)?);
        } else if objective.threshold().is_some() && options.threshold().is_none() {
            let residuals = Residuals::of(sample, objective, point)?;
            objective.loss = residuals.huber()?;
            pass.windows = Some(windows(&residuals, columns.rows));
        }
        Ok(pass)
    }
}

impl Solver<'_> {
    fn damped(&mut self) -> Result<LossSums> {
        minimise(
            &mut self.evaluation,
            self.rows,
            Penalty::Damping(&self.average_row),
        )
    }

    /// A ridge worth one average row, toward the intercept-only fit, keeps the pilot finite when
    /// its few rows happen to be separated.
    fn with_ridge(&mut self) -> Result<LossSums> {
        let centre = start(self.columns);
        let at_centre = Evaluation::new(self.evaluation.objective.clone(), centre.clone());
        let matrix = self
            .average_row
            .scaled(at_centre.run(self.rows)?.mean_curvature());
        minimise(
            &mut self.evaluation,
            self.rows,
            Penalty::Quadratic(&matrix, &centre),
        )
    }

    /// Alternates between the fit and a step in the dispersion.
    fn with_dispersion(&mut self) -> Result<LossSums> {
        let mut sums = self.with_ridge()?;
        for _ in 0..MAX_ROUNDS {
            let pass = Evaluation {
                hessian: false,
                meat: true,
                ..self.evaluation.clone()
            };
            let loss = &mut self.evaluation.objective.loss;
            let (earlier, measured) = (loss.parameter, pass.run(self.rows)?.of_dispersion);
            // A sample with no events says nothing of it.
            let next = measured
                .map(|it| it.next(earlier))
                .filter(|it| it.is_normal());
            *loss = loss.with(next.unwrap_or(earlier))?;
            if (loss.parameter / earlier - 1.0).abs() < SETTLED {
                break;
            }
            sums = self.with_ridge()?;
        }
        Ok(sums)
    }

    /// Alternates between the residuals' scale and the fit at that scale.
    fn with_scale(&mut self) -> Result<LossSums> {
        let mut scale = self.rescale()?;
        let mut sums = self.damped()?;
        for _ in 1..MAX_ROUNDS {
            let earlier = std::mem::replace(&mut scale, self.rescale()?);
            sums = self.damped()?;
            if (scale / earlier - 1.0).abs() < SETTLED {
                break;
            }
        }
        Ok(sums)
    }

    /// Sets the loss's scale from the residuals, and returns a measure of their spread.
    fn rescale(&mut self) -> Result<f64> {
        let residuals = Residuals::of(
            self.rows,
            &self.evaluation.objective,
            &self.evaluation.point,
        )?;
        let objective = &mut self.evaluation.objective;
        // Newton needs residuals near zero, where the loss curves.
        if self.columns.intercept.is_some() {
            self.evaluation.point[0] += residuals.quantile(objective.tau().unwrap_or(0.5));
        }
        if let Some(tau) = objective.tau() {
            objective.bandwidth = residuals.bandwidth(tau, self.rows.rows(), SMOOTHING_RATE);
            self.evaluation.smoothing = objective.bandwidth;
            return Ok(objective.bandwidth);
        }
        if self.options.threshold().is_none() {
            objective.loss = residuals.huber()?;
        }
        Ok(residuals.quantile(0.75) - residuals.quantile(0.25))
    }
}
