//! From many runs of an experiment to checks of standard errors, coverage, width and gap.

use std::sync::Arc;

use polyak_rates::{Band, Estimate};
use polyak_report::{Axis, Color, IntervalPlot};

use super::experiment::{Comparison, Experiment, Miss, Route, Run};
use super::measures::{average, calibration, coverage, intervals, width};
use crate::{Check, Claim, Context, Effort, Outcome, Result, figure};

/// What the sharpest controls multiply a standard error by.
pub(super) const SHRUNK: f64 = 0.9;
const DEFINITIONS: &str = "A table's true standard errors are the sandwich at the true coefficients \
    and the true density. Width is the mean half-width over 1.96 times the root mean square error.";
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

/// An experiment with the demands on it: one claim.
#[derive(Clone)]
pub(super) struct Study {
    name: &'static str,
    setting: &'static str,
    experiment: Experiment,
    demands: Demands,
    slow: bool,
}

impl Study {
    pub(super) fn new(
        name: &'static str,
        setting: &'static str,
        experiment: Experiment,
        demands: Demands,
    ) -> Self {
        Self {
            name,
            setting,
            experiment,
            demands,
            slow: false,
        }
    }

    /// Leaves it out of quick runs.
    pub(super) fn slow(self) -> Self {
        Self { slow: true, ..self }
    }

    pub(super) fn claim(self) -> Claim {
        let (id, setting, slow) = (format!("regress/{}", self.name), self.setting, self.slow);
        let statement =
            format!("95% intervals cover the truth, and have the right width, for {setting}.");
        let claim = Claim::new(id, statement, move |cx| self.judge(cx));
        if slow { claim.slow() } else { claim }
    }

    fn runs(&self, cx: &Context) -> Result<Arc<Vec<Run>>> {
        cx.shared(&format!("regress/{}", self.name), |cx| {
            let [quick, default, full] = self.demands.runs;
            let compared = match (self.experiment.clustered, self.demands.gap) {
                (true, _) => cx.pick(64, 64, 150),
                (false, Some(_)) => cx.pick(32, 32, 100),
                (false, None) => 0,
            };
            cx.replications("runs", cx.pick(quick, default, full))
                .try_run(|rng| self.experiment.run(rng, rng.index() < compared))
        })
    }

    fn judge(&self, cx: &Context) -> Result<Outcome> {
        let (experiment, Demands { slack, gap, .. }) = (&self.experiment, self.demands);
        let runs = self.runs(cx)?;
        let comparisons: Vec<&Comparison> = runs.iter().flat_map(|run| &run.comparison).collect();
        let checks = (experiment
            .score
            .map(|_| calibration_check(slack, &runs))
            .into_iter())
        .chain(interval_checks(cx, experiment, slack, &runs, &comparisons))
        .chain(gap.map(|limit| gap_check(experiment.route, limit, &comparisons)));
        Ok(Outcome::from_iter(checks).note(format!(
            "{} tables of {} rows, with {} intervals each. {DEFINITIONS} Gaps and unclustered fits \
             use {} of the tables.",
            runs.len(),
            experiment.rows,
            experiment.truth.len(),
            comparisons.len(),
        )))
    }
}

/// One study has too few tables to see an interval 10% too short in its errors alone. All together
/// have enough.
pub(super) fn pooled(studies: &[Study]) -> Claim {
    let mut studies = studies.to_vec();
    studies.retain(|study| study.experiment.score.is_some());
    let statement = "Over all the settings whose true standard errors are known, the 95% intervals \
        cover the truth, and their width is the one that the fits' errors call for.";
    let experiment = move |cx: &Context| {
        let runs = studies.iter().map(|study| study.runs(cx));
        let runs = runs.collect::<Result<Vec<_>>>()?;
        let misses: Vec<Vec<&[Miss]>> = runs.iter().map(|runs| intervals(runs)).collect();
        let width = average(misses.iter().map(|runs| width(runs)));
        // The slack of a single study is for one setting's departure, which pooling dilutes.
        let wide = Check::new("width", width, Band::between(0.985, 1.05));
        let all = misses.concat();
        let covered = Check::new("coverage", coverage(&all, 1.0), Band::between(0.945, 0.96));
        let axis = Axis::linear("standard error over the true one");
        let mut plot = IntervalPlot::new("Standard errors in each setting", axis.range(0.88, 1.12));
        for (study, runs) in studies.iter().zip(&runs) {
            plot = figure::row(plot, study.name, calibration(runs)).color(Color::Blue);
        }
        Ok(
            Outcome::from(covered.control("15% too short", coverage(&all, 0.85)))
                .check(wide.control("10% too short", width.scaled(SHRUNK)))
                .figure(figure::with_bars(plot.reference(1.0)))
                .note(format!("{} tables. {DEFINITIONS}", all.len())),
        )
    };
    Claim::new("regress/pooled", statement, experiment).slow().main_result(
        "The intervals cover",
        "With nothing to tune, each family's standard errors are those that the true coefficients \
         give, whether the rows are spooled, streamed, merged or partitioned.",
    )
}

fn calibration_check(slack: Slack, runs: &[Run]) -> Check {
    let (ratio, name) = (calibration(runs), "standard error over the true one");
    Check::new(name, ratio, width_band(slack)).control("10% too small", ratio.scaled(SHRUNK))
}

fn interval_checks(
    cx: &Context,
    experiment: &Experiment,
    slack: Slack,
    runs: &[Run],
    comparisons: &[&Comparison],
) -> [Check; 2] {
    let ours = intervals(runs);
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
        Route::Streamed | Route::Partitioned => ("mean gap", "the pilot alone"),
        Route::Merged => ("mean gap", "one shard alone"),
    };
    Check::new(what, mean(|c| c.gap), Band::at_most(limit))
        .control(control, mean(|c| c.starting_gap))
}
