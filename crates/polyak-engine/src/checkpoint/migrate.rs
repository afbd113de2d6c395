//! Format 1 becomes format 2, and is checked as that.

use super::{Driver, v1, v2};
use crate::checks::Checks;
use crate::named::Floats;
use crate::{Checkpoint, Error};

impl TryFrom<v1::Checkpoint> for Checkpoint {
    type Error = Error;

    fn try_from(old: v1::Checkpoint) -> Result<Self, Error> {
        let driver = match old.remainder {
            v1::Remainder::Sampler { state, stream } => v2::Driver::Oracle(Box::new(v2::Oracle {
                sampler: [state, stream],
                ..Default::default()
            })),
            v1::Remainder::Kernel { damped, waiting } => kernel(damped, false, waiting),
            v1::Remainder::SingleKernel { damped, waiting } => kernel(damped, true, waiting),
        };
        let mut checkpoint = Self::try_from(v2::Checkpoint {
            steps: old.time.steps,
            latest_step: old.time.step,
            total_weight: old.time.total_weight,
            averaging: match old.averaging.0 {
                v1::Rule::Equal { burn_in } => v2::Averaging::Equal { burn_in },
                v1::Rule::Efficient { samples_before } => {
                    v2::Averaging::Efficient { samples_before }
                }
            },
            law: match old.law {
                v1::Law::TwoPoint { p_high } => v2::Law::TwoPoint { p_high },
                v1::Law::ShiftedBeta { alpha, beta } => v2::Law::ShiftedBeta { alpha, beta },
            },
            seed: old.seed,
            dim: old.paths.dim,
            iterates: Floats(old.paths.iterates),
            sums: Floats(old.paths.sums),
            checks: None,
            driver,
        })?;
        // A run on an oracle begins to check itself from here. The kernel's may be a regression's,
        // which has checks of its own.
        if let Driver::Oracle(_) = checkpoint.driver {
            checkpoint.checks = Some(Checks::new(checkpoint.dim(), None));
        }
        Ok(checkpoint)
    }
}

fn kernel(damped: bool, single_precision: bool, waiting: v1::Waiting) -> v2::Driver {
    let steps = waiting.steps.iter().map(|step| v2::Step {
        size: step.size,
        averaging_weight: step.averaging_weight,
        y: step.y,
        offset: step.offset,
        prior_weight: step.prior_weight,
        centre: step.centre,
        key: step.key,
        weighted: step.weighted,
    });
    v2::Driver::Kernel(v2::Kernel {
        damped,
        single_precision,
        waiting: steps.collect(),
        x: Floats(waiting.x),
        u: Floats(waiting.u),
        thinned: false,
        lap: None,
    })
}
