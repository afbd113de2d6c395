//! The working types as format 2.

use super::{Driver, KernelState, v2};
use crate::Checkpoint;
use crate::checks::Checks;
use crate::named::Floats;
use crate::optimizer::Rule;
use crate::rivals::{Lengths, Scatter};
use crate::sgd::OracleState;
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
            checks: self.checks.as_ref().map(checks),
            driver: match &self.driver {
                Driver::Oracle(state) => v2::Driver::Oracle(Box::new(oracle(state))),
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
        thinned: state.thinned,
        lap: state.lap.as_ref().map(|it| v2::Lap {
            origin: floats(&it.origin),
            distances: floats(&it.distances.iterates),
            sums: floats(&it.distances.sums),
            weight: it.weight,
        }),
    }
}

fn oracle(state: &OracleState) -> v2::Oracle {
    let rule = match &state.optimizer.0 {
        Rule::Plain => None,
        &Rule::Momentum { beta } => Some(v2::Rule::Momentum { beta }),
        &Rule::AdaGrad { epsilon } => Some(v2::Rule::AdaGrad { epsilon }),
        &Rule::Adam { betas, epsilon } => Some(v2::Rule::Adam { betas, epsilon }),
        Rule::Preconditioned(rows) => Some(v2::Rule::Preconditioned { rows: floats(rows) }),
        Rule::Custom(own) => Some(v2::Rule::Custom {
            name: own.name.clone(),
        }),
    };
    let rivals = &state.rivals;
    v2::Oracle {
        sampler: [state.sampler.state(), state.sampler.stream()],
        chain: state.chain.as_deref().map(floats),
        optimizer: rule.map(|rule| (rule, floats(&state.optimizer_states))),
        dependence: state.dependence.as_ref().map(|it| v2::Dependence {
            anchor: floats(&it.anchor),
            quarters: floats(&it.sums.quarters),
            block_squares: floats(&it.sums.block_squares),
            quarter_squares: floats(&it.sums.quarter_squares),
            shares: it.sums.shares,
        }),
        random_scaling: rivals.random_scaling.as_ref().map(|it| v2::RandomScaling {
            count: it.count,
            mean: floats(&it.mean),
            scatter: scatter(&it.scatter),
        }),
        batch_means: rivals.batch_means.as_ref().map(|it| v2::BatchMeans {
            batches: match it.batches.0 {
                Lengths::Growing { gamma } => v2::Batches::Growing { gamma },
                Lengths::Equal { length } => v2::Batches::Equal { length },
            },
            count: it.count,
            mean: floats(&it.mean),
            finished: it.finished,
            batch_mean: floats(&it.batch_mean),
            scatter: scatter(&it.scatter),
            total_length: it.total_length,
        }),
        plug_in: rivals.plug_in.as_ref().map(|it| v2::PlugIn {
            count: it.count,
            jacobian: floats(&it.jacobian),
            products: floats(&it.products),
        }),
    }
}

fn scatter(scatter: &Scatter) -> v2::Scatter {
    v2::Scatter {
        weight: scatter.weight,
        mean: floats(&scatter.mean),
        squares: floats(&scatter.squares),
    }
}

fn checks(checks: &Checks) -> v2::Checks {
    let milestones = checks.history.milestones.iter().map(|it| v2::Milestone {
        kept: it.kept,
        weight: it.weight,
        estimate: floats(&it.estimate),
        variances: floats(&it.variances),
    });
    let snapshots = checks.history.snapshots.iter().map(|it| v2::Snapshot {
        kept: it.kept,
        weight: it.weight,
        averages: floats(&it.averages),
    });
    v2::Checks {
        start: checks.start.as_deref().map(floats),
        latest_key: checks.keys.latest,
        first_keys: checks.keys.first.clone(),
        adjacent_keys: checks.keys.adjacent,
        recurring_keys: checks.keys.recurring,
        open_stretches: floats(&checks.gradients.open),
        windows: checks.gradients.windows.each_ref().map(|it| v2::Window {
            counts: it.counts,
            new_keys: it.new_keys,
            powers: it.powers.each_ref().map(|sums| floats(sums)),
        }),
        milestones: milestones.collect(),
        snapshots: snapshots.collect(),
    }
}
