//! Escape, then infer: intervals for the minimiser of the basin that SGD finds.

use polyak_engine::{Bootstrap, Interval, IntervalKind, Settings, Sgd};
use polyak_rates::{Band, Estimate};
use polyak_saddle::landscape::Landscape;
use polyak_saddle::{Diagnoser, Driver};
use polyak_schedule::Polynomial;
use rand::Rng;

use super::runs::pca;
use crate::{Check, Claim, Context, Outcome, Result};

const VARIANCES: [f64; 3] = [4.0, 2.0, 1.0];
const MINIMISER: [f64; 3] = [2.0, 0.0, 0.0];
/// The diagonal of H⁻¹RH⁻¹ there: H = diag(8, 2, 3) and R = diag(128, 32, 16).
const SANDWICH: [f64; 3] = [2.0, 8.0, 16.0 / 9.0];
const STEP: f64 = 0.005;
const STEPS: u64 = 5000;
const REPLICAS: usize = 39;
const LEVEL: f64 = 0.9;
/// The normal quantile for that level.
const QUANTILE: f64 = 1.644_853_627;

pub(super) fn claims() -> Vec<Claim> {
    let claim = Claim::new(
        "saddle/coverage",
        "Streaming PCA starts on its second eigenvector. Replicas forked after the escape give 90% \
         intervals for the leading one that cover, and are as wide as the sandwich formula says. \
         This joins the two papers beyond their theorems.",
        coverage,
    );
    vec![claim.slow()]
}

/// The intervals of one run, and the share of its replicas that are in another basin.
struct Run {
    side: f64,
    basic: Vec<Interval>,
    normal: Vec<Interval>,
    strays: f64,
}

impl Run {
    fn new(bootstrap: &Bootstrap, strays: usize) -> Result<Self> {
        Ok(Self {
            side: bootstrap.estimate()[0].signum(),
            basic: bootstrap.intervals(LEVEL, IntervalKind::Basic)?,
            normal: bootstrap.intervals(LEVEL, IntervalKind::Normal)?,
            strays: strays as f64 / REPLICAS as f64,
        })
    }

    /// The share of coordinates that `intervals` cover, when scaled about their centres.
    fn coverage(&self, intervals: &[Interval], scale: f64) -> f64 {
        let covers = |(interval, truth): (&Interval, f64)| {
            let centre = interval.lower.midpoint(interval.upper);
            f64::from((self.side * truth - centre).abs() <= scale * interval.width() / 2.0)
        };
        intervals.iter().zip(MINIMISER).map(covers).sum::<f64>() / 3.0
    }

    fn relative_width(&self) -> f64 {
        let ratio = |(interval, variance): (&Interval, f64)| {
            interval.width() / (2.0 * QUANTILE * (variance / STEPS as f64).sqrt())
        };
        self.normal.iter().zip(SANDWICH).map(ratio).sum::<f64>() / 3.0
    }
}

fn mean(runs: &[Run], statistic: impl Fn(&Run) -> f64) -> Estimate {
    Estimate::mean(&runs.iter().map(statistic).collect::<Vec<_>>())
}

fn coverage(cx: &Context) -> Result<Outcome> {
    let problem = pca(&VARIANCES)?;
    let saddle = problem.stationary_points().swap_remove(1).point;
    let settings = Diagnoser::builder(STEP).batch(128).samples(1000);
    let after = cx
        .replications("after", cx.pick(200, 500, 4000))
        .try_run(|rng| {
            let driver =
                Driver::new(settings.clone().seed(rng.next_u64()).build()?).check_every(500)?;
            let inference = driver.infer(&problem, &saddle, STEPS, REPLICAS)?;
            Run::new(inference.bootstrap(), inference.strays())
        })?;
    let at_saddle = cx.replications("at the saddle", 150).try_run(|rng| {
        // The driver's own steps: μ at first, and decaying after one relaxation time.
        let schedule = Polynomial::new(STEP * 100f64.powf(0.75), 100.0, 0.75)?;
        let settings = Settings::new(schedule).replicas(REPLICAS).start(&saddle);
        let mut sgd = Sgd::new(&problem, settings.seed(rng.next_u64()))?;
        sgd.run(STEPS)?;
        let bootstrap = sgd.bootstrap();
        let side = bootstrap.estimate()[0].signum();
        let opposite = bootstrap
            .replicas()
            .chunks(3)
            .filter(|w| w[0].signum() != side);
        Run::new(&bootstrap, opposite.count())
    })?;
    // With 39 replicas a basic interval has exactly its level, as far as they mimic the estimate.
    // That, and the sandwich, are limits from which 5000 steps still differ.
    let checks = [
        Check::new(
            "coverage of basic intervals",
            mean(&after, |run| run.coverage(&run.basic, 1.0)),
            Band::equal(LEVEL).tolerance(0.015),
        )
        .control(
            "intervals half as wide",
            mean(&after, |run| run.coverage(&run.basic, 0.5)),
        ),
        Check::new(
            "width of normal intervals over the sandwich's",
            mean(&after, Run::relative_width),
            Band::equal(1.0).tolerance(0.1),
        )
        .control(
            "forking at the saddle",
            mean(&at_saddle, Run::relative_width),
        ),
        Check::new(
            "share of replicas that stray",
            mean(&after, |run| run.strays),
            Band::at_most(0.001),
        )
        .control("forking at the saddle", mean(&at_saddle, |run| run.strays)),
    ];
    Ok(checks.into_iter().collect::<Outcome>().note(format!(
        "Forked at the saddle, the intervals still cover with probability {}, at {} times the \
         width. Coverage alone would understate that failure. After the escape, normal intervals \
         cover with probability {}: they ignore the bias of order μ, and the few replicas.",
        mean(&at_saddle, |run| run.coverage(&run.basic, 1.0)),
        mean(&at_saddle, Run::relative_width),
        mean(&after, |run| run.coverage(&run.normal, 1.0))
    )))
}
