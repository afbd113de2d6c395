//! Whether the start still pulls the average away from where the later iterates lie.
//!
//! A start that is soon forgotten still biases the average, and the halfway point sees that bias
//! through noise as large as the standard error. An earlier one sees it through much less. So every
//! doubling is tried as the end of a longer burn-in. A start that is forgotten slowly moves the
//! iterates little more than noise does, so its pull is also predicted from the steps' memory.

use polyak_schedule::Schedule;

use super::history::{Milestone, Snapshot, centred_replicas, variance};
use super::{Cause, Evidence, Warning, normal_limit, worst};
use crate::clock::Clock;
use crate::confidence::{combined_freedom, student_multiplier};
use crate::dependent::block_freedom;

/// The chance that noise alone passes the limit, on one side, for one length of burn-in.
const CHANCE: f64 = 0.0025;
/// A measured pull of this many standard errors lowers a coverage of 0.95 to 0.91.
const HARMFUL: f64 = 0.6;
/// A predicted pull is rougher, so it must be larger.
const HARMFUL_IF_PREDICTED: f64 = 0.8;
/// With fewer replicas the steps' memory is too uncertain to predict from.
const FEWEST_TO_PREDICT: usize = 10;

/// What these checks need of the schedule.
#[derive(Debug)]
pub(super) struct StepSizes {
    /// Their sums over the burn-in, and over the steps after it.
    burn_in: f64,
    kept: f64,
    first_kept: f64,
    last: f64,
    /// Halfway to each milestone.
    early: Vec<f64>,
}

impl StepSizes {
    pub(super) fn of<S: Schedule>(clock: &Clock<S>, milestones: &[Milestone]) -> Self {
        let end = clock.now.steps;
        let burn_in = clock.averaging.left_out().min(end);
        let size = |k: u64| clock.schedule.step(k.min(end).max(1));
        // By the midpoint rule, on pieces that grow by a quarter.
        let sum = |mut from: u64, to: u64| {
            let mut total = 0.0;
            while from < to {
                let length = (from / 4 + 1).min(to - from);
                total += length as f64 * size(from + length.div_ceil(2));
                from += length;
            }
            total
        };
        let early = milestones.iter().map(|it| size(burn_in + it.kept / 2));
        Self {
            burn_in: sum(0, burn_in),
            kept: sum(burn_in, end),
            first_kept: size(burn_in + 1),
            last: clock.now.step,
            early: early.collect(),
        }
    }
}

/// The replicas' variances in one coordinate.
struct Variances {
    average: f64,
    iterate: f64,
    /// Of the average's change since halfway.
    change: f64,
}

impl Evidence {
    /// The replicas are taken to understate every variance by the factor `inflation`.
    pub(super) fn remembered_start(&self, inflation: f64) -> Option<Warning> {
        let (half, dim) = (self.halfway()?, self.dim);
        let variances = |j| {
            let [then, now] = [half, &self.now].map(|it| it.centred_replicas(j, dim));
            let change: Vec<f64> = then.iter().zip(&now).map(|(a, b)| a - b).collect();
            Variances {
                average: inflation * variance(&now),
                iterate: inflation * variance(&centred_replicas(&self.iterates, j, dim)),
                change: inflation * variance(&change),
            }
        };
        let variances: Vec<Variances> = (0..dim).map(variances).collect();
        self.measured_pull(half, &variances, inflation)
            .or_else(|| self.predicted_pull(half, &variances))
    }

    fn measured_pull(
        &self,
        half: &Snapshot,
        variances: &[Variances],
        inflation: f64,
    ) -> Option<Warning> {
        let (now, sizes) = (&self.now, &self.step_sizes);
        let milestones = self.checks.history.milestones.iter().zip(&sizes.early);
        let milestones = milestones.filter(|(it, _)| it.kept <= half.kept);
        let warnings = milestones.map(|(early, step_size)| {
            let freedom = self.freedom(early.kept);
            let limit = student_multiplier(normal_limit(CHANCE, self.dim), freedom);
            worst(variances.iter().enumerate().filter_map(|(j, of)| {
                let of_early = inflation * early.variances[j];
                // The sum leaves out a covariance, which could only make the noise smaller.
                let noise = match early.kept == half.kept {
                    true => of.change,
                    false => of_early + of.average,
                };
                // An early offset enters the average through the early iterates' own share, or
                // through the share τ/n that lasts for the steps' memory τ. An average has 2τ/n
                // of the variance of one iterate, and that is proportional to the step size.
                let of_iterate = of_early.max(of.iterate * step_size / sizes.last);
                let own_share = early.weight / (now.weight - early.weight);
                let share = own_share.max(0.5 * of.average / of_iterate);
                let change = (early.estimate[j] - now.averages[j]).abs();
                let pull = share * change / of.average.sqrt();
                let real = change > (limit * noise.sqrt()).max(1e-10 * now.averages[j].abs());
                (real && pull > HARMFUL).then(|| Warning::new(Cause::Start, j, pull, 0))
            }))
        });
        worst(warnings.flatten())
    }

    /// The distance from the start, times the share of it that the average keeps.
    fn predicted_pull(&self, half: &Snapshot, variances: &[Variances]) -> Option<Warning> {
        let (now, sizes, replicas) = (&self.now, &self.step_sizes, self.replica_count());
        let usual = self.dependence.is_none()
            && !self.checks.keys.recurring
            && self.averaging.samples_before().is_none();
        let start = self.checks.start.as_ref();
        let start = start.filter(|_| usual && replicas >= FEWEST_TO_PREDICT)?;
        let mut milestones = self.checks.history.milestones.iter();
        let early = milestones.rfind(|it| it.kept <= now.kept / 16)?;
        let freedom = replicas as f64 - 2.0;
        let deviate = student_multiplier(normal_limit(0.1, self.dim), freedom);
        let mean_size = sizes.kept / now.kept as f64;
        worst(variances.iter().enumerate().filter_map(|(j, of)| {
            // The kept steps shrink an offset by exp(−rate). The persistence is near 2/(rate + 1.6)
            // and the average's variance near 2/rate of an iterate's. Faster directions in the
            // same coordinate raise both estimates, the second most, so they are discounted.
            let (persistence, std_error) = self.halves(half, j).persistence(freedom);
            let least = (persistence - deviate * std_error).max(1e-3);
            let by_variance = 2.0 * of.iterate / of.average * mean_size / sizes.last;
            let rate = (0.7 * (2.0 / least - 1.6)).max(0.3 * by_variance).max(0.05);
            let after_burn_in = (-rate * sizes.burn_in / sizes.kept).exp();
            // The first kept steps are the longest, and do most of the forgetting.
            let head_start = (2.0 * mean_size / sizes.first_kept).min(1.0);
            let share = after_burn_in * head_start * -(-rate).exp_m1() / rate;
            let distance = start[j] - now.averages[j];
            let pull = share / (1.0 - share) * distance.abs() / of.average.sqrt();
            let leaning = distance.signum() * (early.estimate[j] - now.averages[j]);
            let real = leaning > early.variances[j].sqrt().max(1e-10 * now.averages[j].abs());
            (real && pull > HARMFUL_IF_PREDICTED).then(|| Warning::new(Cause::Start, j, pull, 0))
        }))
    }

    /// The degrees of freedom of the replicas' spread after so many `kept` steps.
    fn freedom(&self, kept: u64) -> f64 {
        let blocks = match self.dependence {
            Some(_) => block_freedom(self.averaging, kept),
            None => f64::INFINITY,
        };
        combined_freedom(self.replica_count(), blocks)
    }
}
