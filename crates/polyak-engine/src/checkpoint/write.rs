//! The working types as format 2.

use super::{Driver, KernelState, v2};
use crate::Checkpoint;
use crate::named::Floats;
use crate::weights::Shape;

impl Checkpoint {
    pub(super) fn to_v2(&self) -> Result<v2::Checkpoint, String> {
        Ok(v2::Checkpoint {
            steps: self.time.steps,
            latest_step: self.time.step,
            total_weight: self.time.total_weight,
            averaging: match self.averaging.samples_before() {
                Some(samples_before) => v2::Averaging::Efficient { samples_before },
                None => v2::Averaging::Equal {
                    burn_in: self.averaging.left_out(),
                },
            },
            law: match self.multipliers.law().shape {
                Shape::TwoPoint { p_high } => v2::Law::TwoPoint { p_high },
                Shape::Beta { alpha, beta, .. } => v2::Law::ShiftedBeta { alpha, beta },
                Shape::Custom(_) => return Err("a custom weight law cannot be saved".to_owned()),
            },
            seed: self.multipliers.seed(),
            dim: self.paths.dim,
            iterates: floats(&self.paths.iterates),
            sums: floats(&self.paths.sums),
            driver: match &self.driver {
                &Driver::Oracle { state, stream } => v2::Driver::Oracle(v2::Oracle {
                    sampler: [state, stream],
                }),
                Driver::Kernel(state) => v2::Driver::Kernel(kernel(state)),
            },
        })
    }
}

fn floats(values: &[f64]) -> Floats {
    values.into()
}

fn kernel(state: &KernelState) -> v2::Kernel {
    let steps = state.waiting.steps.iter().map(|step| v2::Step {
        size: step.size,
        averaging_weight: step.averaging_weight,
        y: step.y,
        offset: step.offset,
        prior_weight: step.prior_weight,
        centre: step.centre,
        key: step.key,
        weighted: step.weighted,
    });
    v2::Kernel {
        damped: state.damped,
        single_precision: state.single_precision,
        waiting: steps.collect(),
        x: floats(&state.waiting.x),
        u: floats(&state.waiting.u),
    }
}
