//! From many runs of an experiment to checks of coverage, width and gap.

use polyak_rates::{Band, Estimate};

use super::experiment::{Comparison, Experiment, LEVEL, Miss, Route, Run};
use crate::{Check, Context, Effort, Outcome, Result};

/// The 0.975 quantile of the normal law.
const NORMAL_MULTIPLIER: f64 = 1.959_963_984_540_054;
const JACKKNIFE_BATCHES: usize = 100;
const HALVED: &str = "halved interval";
const UNCLUSTERED: &str = "clusters ignored";

/// How much wider than needed an experiment's intervals may be.
#[derive(Debug, Clone, Copy)]
pub(super) enum Slack {
    None,
    /// A quantile's interval rests on a smoothed density, which errs on the wide side.
    Density,
    /// The correction for few clusters is conservative by design.
    FewClusters,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Demands {
    pub(super) slack: Slack,
    /// The limit on the mean gap. None where the estimate is exact by construction.
    pub(super) gap: Option<f64>,
    /// The runs of the quick, default and full efforts.
    pub(super) runs: [usize; 3],
}

pub(super) fn judge(cx: &Context, experiment: &Experiment, demands: Demands) -> Result<Outcome> {
    let [quick, default, full] = demands.runs;
    let count = cx.pick(quick, default, full);
    let compared = match (experiment.clustered, demands.gap) {
        (true, _) => cx.pick(64, 64, 150),
        (false, Some(_)) => cx.pick(32, 32, 100),
        (false, None) => 0,
    };
    let runs = cx
        .replications("runs", count)
        .try_run(|rng| experiment.run(rng, rng.index() < compared))?;
    let comparisons: Vec<&Comparison> = runs.iter().flat_map(|run| &run.comparison).collect();

    let mut outcome = Outcome::new();
    for check in interval_checks(cx, experiment, demands.slack, &runs, &comparisons) {
        outcome = outcome.check(check);
    }
    if let Some(limit) = demands.gap {
        outcome = outcome.check(gap_check(experiment.route, limit, &comparisons));
    }
    Ok(outcome.note(format!(
        "{count} tables of {} rows, with {} intervals each. Width is the mean half-width over 1.96 \
         times the root mean square error. Gaps and unclustered fits use {} of the tables.",
        experiment.rows,
        experiment.truth.len(),
        comparisons.len(),
    )))
}

fn interval_checks(
    cx: &Context,
    experiment: &Experiment,
    slack: Slack,
    runs: &[Run],
    comparisons: &[&Comparison],
) -> [Check; 2] {
    let ours: Vec<&[Miss]> = runs.iter().map(|run| &run.intervals[..]).collect();
    let covered = Check::new("coverage", coverage(&ours, 1.0), coverage_band(cx, slack));
    let wide = Check::new("width", width(&ours), width_band(slack));
    let mut checks = match slack {
        // Half of a conservative interval is not wrong enough to be rejected reliably.
        Slack::FewClusters => [covered, wide],
        Slack::None | Slack::Density => [
            covered.control(HALVED, coverage(&ours, 0.5)),
            wide.control(HALVED, width(&ours).scaled(0.5)),
        ],
    };
    if experiment.clustered {
        let naive: Vec<&[Miss]> = comparisons.iter().map(|c| &c.unclustered[..]).collect();
        let [covered, wide] = checks;
        checks = [
            covered.control(UNCLUSTERED, coverage(&naive, 1.0)),
            wide.control(UNCLUSTERED, width(&naive)),
        ];
    }
    checks
}

/// The true coverage may be 0.01 from nominal. The full effort has so many runs that the measured
/// coverage itself must be within 0.02.
fn coverage_band(cx: &Context, slack: Slack) -> Band {
    match (cx.effort(), slack) {
        (Effort::Full, Slack::None) => Band::between(0.93, 0.97).fixed(),
        (Effort::Full, Slack::Density) => Band::between(0.93, 0.98).fixed(),
        (Effort::Full, Slack::FewClusters) => Band::at_least(0.93).fixed(),
        (_, Slack::None) => Band::between(0.94, 0.96),
        (_, Slack::Density) => Band::between(0.94, 0.97),
        (_, Slack::FewClusters) => Band::at_least(0.94),
    }
}

/// The widths at which a normal estimate has the coverage allowed above.
fn width_band(slack: Slack) -> Band {
    match slack {
        Slack::None => Band::between(0.96, 1.05),
        Slack::Density => Band::between(0.96, 1.11),
        Slack::FewClusters => Band::at_least(0.96),
    }
}

fn gap_check(route: Route, limit: f64, comparisons: &[&Comparison]) -> Check {
    let mean = |read: fn(&Comparison) -> f64| {
        Estimate::mean(&comparisons.iter().map(|c| read(c)).collect::<Vec<_>>())
    };
    let (what, control) = match route {
        Route::Spooled => ("mean gap before the closing passes", "the pilot alone"),
        Route::Streamed => ("mean gap", "the pilot alone"),
        Route::Merged => ("mean gap", "one shard alone"),
    };
    Check::new(what, mean(|c| c.gap), Band::at_most(limit))
        .control(control, mean(|c| c.starting_gap))
}

/// The share of intervals that hold the truth once stretched by `factor`. Each run counts as one
/// observation, since its intervals are not independent.
fn coverage(runs: &[&[Miss]], factor: f64) -> Estimate {
    let share = |run: &&[Miss]| {
        let covers = |miss: &&Miss| miss.error.abs() <= factor * miss.half_width;
        run.iter().filter(covers).count() as f64 / run.len() as f64
    };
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
fn width(runs: &[&[Miss]]) -> Estimate {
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
