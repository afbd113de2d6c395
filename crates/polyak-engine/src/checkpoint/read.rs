//! Format 2 as the working types. Every shape is checked here, and nowhere later.

use polyak_schedule::Averaging;

use super::{Driver, KernelState, v2};
use crate::clock::Time;
use crate::error::all_bounded;
use crate::kernel::{Step, WaitingRows};
use crate::paths::Paths;
use crate::{Checkpoint, Error, Multipliers, WeightLaw};

fn intact(holds: bool, otherwise: &'static str) -> Result<(), Error> {
    holds.then_some(()).ok_or(Error::Checkpoint(otherwise))
}

impl TryFrom<v2::Checkpoint> for Checkpoint {
    type Error = Error;

    fn try_from(saved: v2::Checkpoint) -> Result<Self, Error> {
        let time = Time {
            steps: saved.steps,
            step: saved.latest_step,
            total_weight: saved.total_weight,
        };
        let finite = time.step.is_finite() && time.total_weight.is_finite();
        intact(finite, "its step size or averaging weight is damaged")?;
        let averaging = match saved.averaging {
            v2::Averaging::Equal { burn_in } => Averaging::burn_in(burn_in),
            v2::Averaging::Efficient { samples_before } => Averaging::efficient(samples_before),
        };
        let law = match saved.law {
            v2::Law::TwoPoint { p_high } => WeightLaw::two_point(p_high)?,
            v2::Law::ShiftedBeta { alpha, beta } => WeightLaw::shifted_beta(alpha, beta)?,
        };
        let paths = paths(saved.dim, saved.iterates.0, saved.sums.0)?;
        let driver = match saved.driver {
            v2::Driver::Oracle(v2::Oracle {
                sampler: [state, stream],
            }) => Driver::Oracle { state, stream },
            v2::Driver::Kernel(saved) => Driver::Kernel(kernel(saved, paths.dim)?),
        };
        Ok(Self {
            time,
            averaging,
            multipliers: Multipliers::new(law, saved.seed),
            paths,
            driver,
        })
    }
}

fn paths(dim: usize, iterates: Vec<f64>, sums: Vec<f64>) -> Result<Paths, Error> {
    let shaped =
        !iterates.is_empty() && iterates.len().is_multiple_of(dim) && sums.len() == iterates.len();
    let finite = all_bounded(&iterates) && sums.iter().all(|sum| sum.is_finite());
    intact(shaped && finite, "its paths are damaged")?;
    Ok(Paths {
        dim,
        iterates,
        sums,
    })
}

fn kernel(saved: v2::Kernel, dim: usize) -> Result<KernelState, Error> {
    let steps = saved.waiting.iter().map(|step| Step {
        size: step.size,
        averaging_weight: step.averaging_weight,
        y: step.y,
        offset: step.offset,
        prior_weight: step.prior_weight,
        centre: step.centre,
        key: step.key,
        weighted: step.weighted,
    });
    let waiting = WaitingRows {
        steps: steps.collect(),
        x: saved.x.0,
        u: saved.u.0,
    };
    let fit = waiting.fit(dim, saved.single_precision);
    intact(fit, "its waiting rows are damaged")?;
    Ok(KernelState {
        damped: saved.damped,
        single_precision: saved.single_precision,
        waiting,
    })
}
