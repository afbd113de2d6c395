//! What many fits say of their intervals.

use polyak_rates::Estimate;

use super::experiment::{LEVEL, Miss, Run};

/// The 0.975 quantile of the normal law.
const NORMAL_MULTIPLIER: f64 = 1.959_963_984_540_054;
const JACKKNIFE_BATCHES: usize = 100;

/// The mean of independent estimates.
pub(super) fn average(estimates: impl ExactSizeIterator<Item = Estimate>) -> Estimate {
    let count = estimates.len() as f64;
    let add = |sum: Estimate, next: Estimate| sum.minus(next.scaled(-1.0));
    estimates
        .fold(Estimate::exact(0.0), add)
        .scaled(count.recip())
}

pub(super) fn intervals(runs: &[Run]) -> Vec<&[Miss]> {
    runs.iter().map(|run| &run.intervals[..]).collect()
}

/// The mean ratio of the standard errors to the true ones.
pub(super) fn calibration(runs: &[Run]) -> Estimate {
    let mean = |run: &Run| run.calibration.iter().sum::<f64>() / run.calibration.len() as f64;
    Estimate::mean(&runs.iter().map(mean).collect::<Vec<_>>())
}

/// The share of intervals that hold the truth once stretched by `factor`.
pub(super) fn coverage(runs: &[&[Miss]], factor: f64) -> Estimate {
    mean_share(runs, |miss| miss.error.abs() <= factor * miss.half_width)
}

/// The share of 95% intervals that cover. Each run counts as one observation, since its intervals
/// are not independent.
pub(super) fn mean_share<T>(runs: &[&[T]], covers: impl Fn(&T) -> bool) -> Estimate {
    let share = |run: &&[T]| run.iter().filter(|it| covers(it)).count() as f64 / run.len() as f64;
    let mean = Estimate::mean(&runs.iter().map(share).collect::<Vec<_>>());
    // A lucky sample with few misses would understate its own error.
    let intervals: usize = runs.iter().map(|run| run.len()).sum();
    let nominal = (LEVEL * (1.0 - LEVEL) / intervals as f64).sqrt();
    match mean.std_error() < nominal {
        true => Estimate::new(mean.value(), nominal),
        false => mean,
    }
}

/// The mean half-width over the one that the errors call for, averaged over the terms.
pub(super) fn width(runs: &[&[Miss]]) -> Estimate {
    let terms = runs.first().map_or(0, |run| run.len());
    let batches: Vec<_> = runs
        .chunks(runs.len().div_ceil(JACKKNIFE_BATCHES))
        .collect();
    Estimate::jackknife(&batches, |subset: &[&&[&[Miss]]]| {
        let ratio = |term: usize| {
            let (mut count, mut widths, mut squares) = (0.0, 0.0, 0.0);
            for miss in subset
                .iter()
                .flat_map(|batch| batch.iter())
                .map(|run| run[term])
            {
                count += 1.0;
                widths += miss.half_width;
                squares += miss.error * miss.error;
            }
            widths / (NORMAL_MULTIPLIER * (squares * count).sqrt())
        };
        (0..terms).map(ratio).sum::<f64>() / terms as f64
    })
}
