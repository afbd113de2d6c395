//! From a descent to a solution: one Newton step on the summed lines closes the estimate.

use faer::Mat;
use polyak_engine::Block;

use super::descent::Descent;
use crate::Solution;
use crate::common::moved;
use crate::error::{Error, Obstacle, Result};
use crate::linalg::{columns, inverse, largest, ratio, scaled, symmetrised, times};
use crate::warning::Warning;
use crate::widening::Widening;

/// The closing step is exact only to first order, so one of more standard errors is reported.
const GAP_LIMIT: f64 = 3.0;

impl Descent {
    pub(super) fn solution(&self) -> Result<Solution, Error> {
        let (frame, lines, run) = (&self.frame, &self.lines, self.sgd.bootstrap());
        let (dim, samples) = (frame.dim(), self.sgd.steps());
        let (count, replicas) = (samples as f64, run.replica_count());
        let jacobian = &lines.jacobian + &lines.outlying_jacobian;
        let inverse = inverse(&jacobian).ok_or(Error::NoMinimum(Obstacle::Saddle))?;
        let response = &frame.basis * inverse;
        let offset = scaled(-1.0, &times(&response, &lines.intercept));
        let estimate = frame.theta(&offset);

        // What each replica's weights added to the summed pulls, and where that would move θ.
        let deviations = Mat::from_fn(dim, replicas, |j, b| {
            run.estimate()[j] - run.replicas()[b * dim + j]
        });
        let pulls = &lines.jacobian * (frame.dual.transpose() * deviations) + &lines.outlying_pulls;
        let moves = response * &pulls;
        let replica_estimates = columns(&moves).flat_map(|it| moved(&estimate, -1.0, it));
        let replica_estimates = replica_estimates.collect();

        let deciding = self.tally.deciding(count);
        let widening = Widening {
            replica_freedom: replicas as f64 - 1.0,
            block_freedom: match self.settings.dependent {
                true => Block::degrees_of_freedom(1, samples),
                false => f64::INFINITY,
            },
            ..Widening::new(deciding.effective_rows(), count, frame.noisy)
        };
        let mut solution = Solution::new(estimate, replica_estimates, widening)?;
        solution.undetermined.clone_from(&frame.undetermined);

        let closing = moved(&offset, -1.0, run.estimate());
        let errors = closing.iter().zip(solution.std_errors());
        let gap = largest(errors.filter_map(|(&step, error)| Some(ratio(step, error?))));
        let undetermined = frame.undetermined.iter().map(Warning::undetermined);
        let mut warnings = Vec::from_iter(undetermined.map(|it| it.in_pilot(frame.pilot, samples)));
        warnings.extend((gap > GAP_LIMIT).then(|| Warning::far_from_paths(gap, GAP_LIMIT)));
        warnings.extend(Warning::imprecise(frame.imprecise.clone()));
        warnings.extend(deciding.warning(frame.noisy, &solution.withheld()));
        warnings.extend(run.warnings().iter().filter_map(Warning::of_engine));

        let linearisation = (frame.noisy == dim).then(|| {
            let noise = &frame.dual * pulls;
            [
                &frame.dual * (jacobian / count) * frame.dual.transpose(),
                symmetrised(&(&noise * noise.transpose() / (count * replicas as f64))),
            ]
        });
        Ok(Solution {
            gap,
            warnings,
            linearisation,
            ..solution
        })
    }
}
