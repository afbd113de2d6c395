//! Damped Newton steps on rows that are few enough to read many times.

use crate::error::{Error, Result};
use crate::matrix::{Square, add_scaled, dot, moved};
use crate::sums::{Probe, ROUNDING, Sums};
use crate::view::View;

const MAX_PASSES: usize = 100;

/// A step of this many squared standard errors, summed over the terms, is the last.
const LAST_STEP: f64 = 0.01;

/// The shortest share of a step worth trying.
const SHORTEST: f64 = 1e-12;

/// What is added to the rows' loss, or to their Hessian alone.
#[derive(Clone, Copy)]
pub(crate) enum Penalty<'a> {
    /// ½(θ − centre)ᵀ·matrix·(θ − centre).
    Quadratic {
        matrix: &'a Square,
        centre: &'a [f64],
    },
    /// This matrix times the mean curvature. It holds still the directions that the rows do not
    /// see, and moves no optimum.
    Damping(&'a Square),
}

impl Penalty<'_> {
    fn add_to(&self, sums: &mut Sums, point: &[f64]) {
        match *self {
            Self::Quadratic { matrix, centre } => {
                let away = moved(point, -1.0, centre);
                let pull = matrix.apply(&away);
                let value = 0.5 * dot(&away, &pull);
                sums.loss += value;
                sums.loss_size += value;
                add_scaled(&mut sums.gradient, 1.0, &pull);
                sums.hessian.add_scaled(1.0, matrix);
            }
            Self::Damping(matrix) => sums.hessian.add_scaled(sums.mean_curvature(), matrix),
        }
    }
}

/// Moves the probe's point to the minimum of the penalised loss, and returns the sums, penalty
/// included, from just before the last step.
pub(crate) fn minimise(probe: &mut Probe, rows: &View<'_>, penalty: Penalty<'_>) -> Result<Sums> {
    probe.hessian = true;
    let measure = |probe: &Probe| -> Result<Sums> {
        let mut sums = probe.run(rows)?;
        penalty.add_to(&mut sums, &probe.point);
        Ok(sums)
    };
    let mut sums = measure(probe)?;
    if !sums.is_finite() {
        return Err(Error::overflow());
    }
    let mut passes = 1;
    loop {
        let from = probe.point.clone();
        let mut step = sums.newton_step(&sums.hessian.inverse()?);
        let decrement = -dot(&sums.gradient, &step);
        if decrement <= LAST_STEP * sums.dispersion()
            || sums.misfit <= ROUNDING * sums.largest_predictor
        {
            probe.point = moved(&from, 1.0, &step);
            return Ok(sums);
        }
        let mut share = 1.0;
        sums = loop {
            probe.point = moved(&from, 1.0, &step);
            if passes == MAX_PASSES || share < SHORTEST || probe.point == from {
                probe.point = from;
                return Ok(sums);
            }
            passes += 1;
            let trial = measure(probe)?;
            if sums.rise(&step, &trial) < 0.0 {
                break trial;
            }
            let shorter = sums.backtrack(&step, &trial);
            step.iter_mut().for_each(|value| *value *= shorter);
            share *= shorter;
        };
    }
}
