//! The pilot: an exact fit of a sample, which gives SGD its start and its preconditioner.

use polyak_oracle::Loss;

use crate::choice::Family;

use crate::criterion::Criterion;
use crate::error::Result;
use crate::matrix::Square;
use crate::moments::Columns;
use crate::newton::{Penalty, minimise};
use crate::options::Options;
use crate::residuals::{DENSITY_RATE, Residuals, SMOOTHING_RATE};
use crate::sums::{Probe, Sums};
use crate::view::View;

/// A loss that takes a scale from the residuals is refitted until the scale changes by less than
/// this share, or this many times.
const SETTLED: f64 = 0.05;
const MAX_ROUNDS: usize = 20;

/// A quantile pilot that holds every row is refitted this many times, each with a quarter of
/// the smoothing.
const SHARPENINGS: usize = 4;

pub(crate) struct Pilot {
    /// The estimate, and the loss with the scale that suits the pilot's rows.
    pub(crate) probe: Probe,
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
    probe: Probe,
}

impl Pilot {
    pub(crate) fn fit(rows: &View<'_>, columns: &Columns, options: &Options) -> Result<Self> {
        let mut point = vec![0.0; rows.dim()];
        point[0] = columns.intercept.unwrap_or(0.0);
        let criterion = Criterion::new(options.loss()?);
        let mut solver = Solver {
            rows,
            columns,
            options,
            average_row: columns.gram.scaled((columns.rows as f64).recip()),
            probe: Probe::new(criterion, point),
        };
        let sums = match options.family {
            Family::Linear => solver.damped()?,
            Family::Logistic | Family::Poisson => solver.with_ridge()?,
            Family::Quantile | Family::Huber => solver.with_scale()?,
        };
        Ok(Self {
            probe: solver.probe,
            floor: solver.average_row.scaled(sums.mean_curvature()),
            hessian: sums.hessian,
            rows: rows.rows(),
        })
    }

    /// The first closing pass, at `point`. `sample` starts with random rows, whose residuals give
    /// the loss the scale that suits all the rows.
    pub(crate) fn closing_probe(
        &self,
        point: Vec<f64>,
        sample: &View<'_>,
        columns: &Columns,
        options: &Options,
    ) -> Result<Probe> {
        let mut criterion = self.probe.criterion;
        if let Some(tau) = criterion.tau() {
            criterion.bandwidth =
                Residuals::of(sample, &point)?.bandwidth(tau, columns.rows, DENSITY_RATE);
        } else if options.family == Family::Huber && options.threshold.is_none() {
            criterion.loss = Residuals::of(sample, &point)?.huber()?;
        }
        Ok(Probe {
            criterion,
            smoothing: if self.rows == columns.rows {
                self.probe.smoothing
            } else {
                0.0
            },
            point,
            // That of squared loss is XᵀX.
            hessian: criterion.loss != Loss::Squared,
            meat: true,
        })
    }
}

impl Solver<'_> {
    fn damped(&mut self) -> Result<Sums> {
        minimise(
            &mut self.probe,
            self.rows,
            Penalty::Damping(&self.average_row),
        )
    }

    /// A ridge worth one average row, toward the intercept-only fit, keeps the pilot finite when
    /// its few rows happen to be separated.
    fn with_ridge(&mut self) -> Result<Sums> {
        let centre = self.probe.point.clone();
        let matrix = self
            .average_row
            .scaled(self.probe.run(self.rows)?.mean_curvature());
        minimise(
            &mut self.probe,
            self.rows,
            Penalty::Quadratic {
                matrix: &matrix,
                centre: &centre,
            },
        )
    }

    /// Alternates between the residuals' scale and the fit at that scale.
    fn with_scale(&mut self) -> Result<Sums> {
        let mut scale = self.rescale()?;
        let mut sums = self.damped()?;
        for _ in 1..MAX_ROUNDS {
            let earlier = std::mem::replace(&mut scale, self.rescale()?);
            sums = self.damped()?;
            if (scale / earlier - 1.0).abs() < SETTLED {
                break;
            }
        }
        // No SGD follows a pilot that holds every row, so it must undo the smoothing itself.
        if self.options.family == Family::Quantile && self.rows.rows() == self.columns.rows {
            let mut sharp = self.probe.clone();
            for _ in 0..SHARPENINGS {
                sharp.smoothing /= 4.0;
                sharp.criterion.bandwidth = sharp.smoothing;
                minimise(&mut sharp, self.rows, Penalty::Damping(&self.average_row))?;
            }
            (self.probe.point, self.probe.smoothing) = (sharp.point, sharp.smoothing);
        }
        Ok(sums)
    }

    /// Sets the loss's scale from the residuals, and returns a measure of their spread.
    fn rescale(&mut self) -> Result<f64> {
        let residuals = Residuals::of(self.rows, &self.probe.point)?;
        let criterion = &mut self.probe.criterion;
        // Newton needs residuals near zero, where the loss curves.
        if self.columns.intercept.is_some() {
            self.probe.point[0] += residuals.quantile(criterion.tau().unwrap_or(0.5));
        }
        if let Some(tau) = criterion.tau() {
            criterion.bandwidth = residuals.bandwidth(tau, self.rows.rows(), SMOOTHING_RATE);
            self.probe.smoothing = criterion.bandwidth;
            return Ok(criterion.bandwidth);
        }
        if self.options.threshold.is_none() {
            criterion.loss = residuals.huber()?;
        }
        Ok(residuals.quantile(0.75) - residuals.quantile(0.25))
    }
}
