//! The simulation of Xie and Zhang (NeurIPS 2022), against their table.

use polyak_engine::{Batches, IntervalKind, Settings, Sgd};
use polyak_oracle::from_fn;
use polyak_rates::{Band, Estimate};
use polyak_report::Table;
use polyak_schedule::{Averaging, Constant};
use rand::{Rng, RngExt};
use rand_distr::StandardNormal;

use super::rows::along;
use super::trial::{LEVEL, share};
use crate::{Check, Claim, Context, Outcome, Result};

const TRUTH: [f64; 5] = [0.2, 0.4, 0.6, 0.8, 1.0];
const LENGTH: u64 = 40_000;
const THEIR_RUNS: f64 = 1000.0;
const STEPS: [f64; 3] = [0.01, 0.05, 0.1];
const METHODS: [(&str, IntervalKind); 2] = [
    ("random scaling", IntervalKind::RandomScaling),
    ("batch means", IntervalKind::BatchMeans),
];

/// For each step and method, their coverage and length.
type Published = [[[f64; 2]; 2]; 3];
const LINEAR: Published = [
    [[0.949, 0.0260], [0.867, 0.0151]],
    [[0.960, 0.0283], [0.920, 0.0202]],
    [[0.944, 0.0305], [0.928, 0.0231]],
];
const LOGISTIC: Published = [
    [[0.951, 0.0636], [0.559, 0.0190]],
    [[0.932, 0.0622], [0.813, 0.0351]],
    [[0.863, 0.0654], [0.793, 0.0426]],
];

pub(super) fn claims() -> Vec<Claim> {
    vec![
        Claim::new(
            "methods/xie-zhang",
            "Random scaling and batch means give the twelve coverages and lengths that Xie and \
             Zhang (2022) published, within the Monte Carlo error of both sides. Linear and \
             logistic regression with d = 5, three constant steps, 40 000 samples and 200 batches.",
            reproduce,
        )
        .slow(),
    ]
}

/// The first coordinate's interval for each step and method. They share their samples.
fn simulate(logistic: bool, rng: &mut impl Rng) -> Result<Vec<polyak_engine::Interval>> {
    let mean = |z: f64| {
        if logistic {
            (1.0 + (-z).exp()).recip()
        } else {
            z
        }
    };
    let oracle = from_fn(5, |theta, (x, y): &([f64; 5], f64), out| {
        along(x, theta, out, |z| mean(z) - y);
    });
    let mut runs = Vec::new();
    for step in STEPS {
        let settings = Settings::new(Constant::new(step)?).replicas(0).unchecked();
        let settings = settings.averaging(Averaging::burn_in(1)).random_scaling();
        runs.push(Sgd::new(
            &oracle,
            settings.batch_means(Batches::equal(LENGTH.isqrt())?),
        )?);
    }
    for _ in 0..LENGTH {
        let x: [f64; 5] = std::array::from_fn(|_| rng.sample(StandardNormal));
        let mean = mean((0..5).map(|j| x[j] * TRUTH[j]).sum());
        let y = match logistic {
            true => f64::from(rng.random::<f64>() < mean),
            false => mean + rng.sample::<f64, _>(StandardNormal),
        };
        runs.iter_mut().try_for_each(|sgd| sgd.push(&(x, y)))?;
    }
    let cases = runs
        .iter()
        .flat_map(|sgd| METHODS.map(|(_, kind)| (sgd.bootstrap(), kind)));
    cases
        .map(|(result, kind)| Ok(result.intervals(LEVEL, kind)?[0]))
        .collect()
}

fn reproduce(cx: &Context) -> Result<Outcome> {
    let count = cx.pick(1000, 1000, 4000);
    let mut outcome = Outcome::new();
    let mut table = Table::new(["Setting", "Coverage", "Theirs", "Length", "Theirs"]);
    for (model, published) in [("linear", LINEAR), ("logistic", LOGISTIC)] {
        let replications = cx.replications(model, count);
        let runs = replications.try_run(|rng| simulate(model == "logistic", rng))?;
        // Their lengths' error is not published, so it is taken from the spread of ours.
        let length = |case: usize| {
            let ours =
                Estimate::mean(&runs.iter().map(|run| run[case].width()).collect::<Vec<_>>());
            let both = (1.0 + count as f64 / THEIR_RUNS).sqrt();
            Estimate::new(ours.value(), ours.std_error() * both)
        };
        for (case, &[their_coverage, their_length]) in published.as_flattened().iter().enumerate() {
            let name = format!("{model}, step {}, {}", STEPS[case / 2], METHODS[case % 2].0);
            let ours = share(&runs, |run| run[case].contains(TRUTH[0])).value();
            let variance = their_coverage * (1.0 - their_coverage);
            let both = (variance / count as f64 + variance / THEIR_RUNS).sqrt();
            let band = Band::equal(their_coverage).resolution(0.12);
            outcome = outcome.check(Check::new(
                format!("{name}: coverage"),
                Estimate::new(ours, both),
                band,
            ));
            // They round to four places, and take 6.753 for the critical value 6.747.
            let band = Band::equal(their_length).tolerance(5e-5 + 1e-3 * their_length);
            let check = Check::new(format!("{name}: length"), length(case), band);
            outcome = outcome.check(check.control("the other method", length(case ^ 1)));
            table.push([
                name,
                format!("{ours:.3}"),
                format!("{their_coverage:.3}"),
                format!("{:.4}", length(case).value()),
                format!("{their_length:.4}"),
            ]);
        }
    }
    Ok(outcome.table(table))
}
