//! Format 2 as the working types. Every shape is checked here, and nowhere later.

use std::sync::Arc;

use faer::MatRef;
use polyak_schedule::Averaging;
use rand_pcg::Pcg64Dxsm;

use super::{Driver, KernelState, v2};
use crate::checks::{Checks, GradientSums, History, Keys, LEVELS, Milestone, Snapshot, Window};
use crate::clock::Time;
use crate::dependent::{BlockSums, Dependence, sample_number};
use crate::error::all_bounded;
use crate::kernel::{OpenLap, Step, WaitingRows};
use crate::named::Floats;
use crate::optimizer::{Custom, Rule};
use crate::paths::Paths;
use crate::rivals::{PlugIn, Rivals, Scatter};
use crate::sgd::OracleState;
use crate::{
    BatchMeans, Batches, Block, Checkpoint, Error, Multipliers, Optimizer, RandomScaling, WeightLaw,
};

fn intact(holds: bool, otherwise: &'static str) -> Result<(), Error> {
    holds.then_some(()).ok_or(Error::Checkpoint(otherwise))
}

fn sized(floats: Floats, length: usize) -> Result<Vec<f64>, Error> {
    intact(floats.0.len() == length, "an array has the wrong length").map(|()| floats.0)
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
        intact(time.steps < 1 << 62, "its number of steps is damaged")?;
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
            v2::Driver::Oracle(saved) => {
                let next_sample = sample_number(averaging, time.steps.saturating_add(1));
                Driver::Oracle(Box::new(oracle(*saved, &paths, next_sample)?))
            }
            v2::Driver::Kernel(saved) => Driver::Kernel(kernel(saved, &paths)?),
        };
        Ok(Self {
            time,
            averaging,
            multipliers: Multipliers::new(law, saved.seed),
            checks: saved.checks.map(|it| checks(it, &paths)).transpose()?,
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

fn kernel(saved: v2::Kernel, all: &Paths) -> Result<KernelState, Error> {
    let dim = all.dim;
    let lap = saved.lap.map(|it| {
        let finite = all_bounded(&it.origin.0) && it.weight.is_finite();
        intact(finite, "its paths are damaged")?;
        Ok::<_, Error>(OpenLap {
            origin: sized(it.origin, dim)?,
            distances: paths(
                dim,
                sized(it.distances, all.iterates.len() - dim)?,
                it.sums.0,
            )?,
            weight: it.weight,
        })
    });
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
    let fit = waiting.fit(dim, saved.single_precision && lap.is_none());
    intact(fit, "its waiting rows are damaged")?;
    Ok(KernelState {
        damped: saved.damped,
        thinned: saved.thinned,
        single_precision: saved.single_precision,
        lap: lap.transpose()?,
        waiting,
    })
}

fn oracle(saved: v2::Oracle, paths: &Paths, next_sample: u64) -> Result<OracleState, Error> {
    let dim = paths.dim;
    let (optimizer, optimizer_states) = match saved.optimizer {
        Some((rule, states)) => optimizer(rule, states, paths)?,
        None => Default::default(),
    };
    let dependence = saved.dependence.map(|it| {
        Ok(Dependence {
            anchor: sized(it.anchor, dim)?,
            block: Block::containing(next_sample),
            sums: BlockSums {
                quarters: sized(it.quarters, 4 * dim)?,
                block_squares: sized(it.block_squares, dim)?,
                quarter_squares: sized(it.quarter_squares, dim)?,
                shares: it.shares,
            },
        })
    });
    let random_scaling = saved.random_scaling.map(|it| {
        Ok(RandomScaling {
            count: it.count,
            mean: sized(it.mean, dim)?,
            scatter: scatter(it.scatter, dim)?,
        })
    });
    let plug_in = saved.plug_in.map(|it| {
        intact(dependence.is_none(), "its settings conflict")?;
        Ok(PlugIn {
            count: it.count,
            jacobian: sized(it.jacobian, dim * dim)?,
            products: sized(it.products, dim * dim)?,
        })
    });
    let [state, stream] = saved.sampler;
    Ok(OracleState {
        sampler: Pcg64Dxsm::from_state(state, stream),
        chain: saved.chain.map(Vec::from),
        optimizer,
        optimizer_states,
        dependence: dependence.transpose()?,
        rivals: Rivals {
            random_scaling: random_scaling.transpose()?,
            batch_means: saved
                .batch_means
                .map(|it| batch_means(it, dim))
                .transpose()?,
            plug_in: plug_in.transpose()?,
        },
    })
}

fn optimizer(
    rule: v2::Rule,
    states: Floats,
    paths: &Paths,
) -> Result<(Optimizer, Vec<f64>), Error> {
    let dim = paths.dim;
    let positive = |epsilon: f64| intact(epsilon > 0.0, "its step rule is damaged");
    let optimizer = match rule {
        v2::Rule::Momentum { beta } => Optimizer::momentum(beta)?,
        v2::Rule::AdaGrad { epsilon } => {
            positive(epsilon)?;
            Optimizer(Rule::AdaGrad { epsilon })
        }
        v2::Rule::Adam { betas, epsilon } => {
            Optimizer::adam(betas[0], betas[1]).and(positive(epsilon))?;
            Optimizer(Rule::Adam { betas, epsilon })
        }
        v2::Rule::Preconditioned { rows } => {
            let rows = sized(rows, dim * dim)?;
            Optimizer::preconditioned(MatRef::from_row_major_slice(&rows, dim, dim))?
        }
        // Only the rule knows its state's length, so that is checked on resuming.
        v2::Rule::Custom { name } => {
            return Ok((
                Optimizer(Rule::Custom(Custom { name, rule: None })),
                states.0,
            ));
        }
    };
    let length = optimizer.initial_state(dim)?.len() * paths.count();
    Ok((optimizer, sized(states, length)?))
}

fn scatter(saved: v2::Scatter, dim: usize) -> Result<Scatter, Error> {
    Ok(Scatter {
        weight: saved.weight,
        mean: sized(saved.mean, dim)?,
        squares: sized(saved.squares, dim)?,
    })
}

fn batch_means(saved: v2::BatchMeans, dim: usize) -> Result<BatchMeans, Error> {
    let batches = match saved.batches {
        v2::Batches::Growing { gamma } => Batches::growing(gamma)?,
        v2::Batches::Equal { length } => Batches::equal(length)?,
    };
    let mut method = BatchMeans::new(dim, batches);
    method.begin_batch(saved.finished);
    (method.count, method.total_length) = (saved.count, saved.total_length);
    method.mean = sized(saved.mean, dim)?;
    method.batch_mean = sized(saved.batch_mean, dim)?;
    method.scatter = scatter(saved.scatter, dim)?;
    Ok(method)
}

fn checks(saved: v2::Checks, paths: &Paths) -> Result<Checks, Error> {
    let dim = paths.dim;
    let [earlier, current] = saved.windows.map(|it| {
        let [sums, squares, cubes, fourths, sixths] =
            it.powers.map(|sums| sized(sums, LEVELS * dim));
        let counted = it
            .counts
            .iter()
            .chain([&it.new_keys])
            .all(|&count| count < 1 << 62);
        intact(counted, "its counts are damaged")?;
        Ok::<_, Error>(Window {
            counts: it.counts,
            new_keys: it.new_keys,
            powers: [sums?, squares?, cubes?, fourths?, sixths?],
        })
    });
    let milestones = saved.milestones.into_iter().map(|it| {
        Ok(Milestone {
            kept: it.kept,
            weight: it.weight,
            estimate: sized(it.estimate, dim)?,
            variances: sized(it.variances, dim)?,
        })
    });
    let snapshots = saved.snapshots.into_iter().map(|it| {
        Ok(Snapshot {
            kept: it.kept,
            weight: it.weight,
            averages: sized(it.averages, paths.iterates.len())?,
        })
    });
    Ok(Checks {
        start: saved.start.map(|it| sized(it, dim)).transpose()?,
        keys: Keys::restored(
            saved.latest_key,
            saved.first_keys,
            [saved.adjacent_keys, saved.recurring_keys],
        ),
        gradients: GradientSums {
            open: sized(saved.open_stretches, LEVELS * dim)?,
            windows: [earlier?, current?],
        },
        history: Arc::new(History {
            milestones: milestones.collect::<Result<_, Error>>()?,
            snapshots: snapshots.collect::<Result<_, Error>>()?,
        }),
    })
}
