//! Three things that people do to a run: give it few replicas, go over the rows again, and peek.

use polyak_engine::{IntervalKind, Sgd};
use polyak_oracle::Markov;
use polyak_rates::Band;
use rand::Rng;
use rand::seq::SliceRandom;

use super::rows::{LeastSquares, TRUTH};
use super::trial::{LEVEL, Plan, Trial, Trials, Z, nominal, share};
use crate::{Check, Claim, Context, Outcome, Result};

const PROBLEM: LeastSquares = LeastSquares::INDEPENDENT;
const STEPS: [f64; 3] = [0.5, 50.0, 0.6];

pub(super) fn claims() -> Vec<Claim> {
    vec![
        Claim::new(
            "estimate/checks/few-replicas",
            "With Student's t, the normal interval covers 95% from two replicas and from five. \
             Least squares, 2000 steps.",
            few_replicas,
        ),
        Claim::new(
            "estimate/checks/epochs",
            "Ten epochs over 300 rows cover 95% when each row keeps its weights, and seldom warn. \
             With fresh weights in each epoch they do not.",
            epochs,
        )
        .slow(),
        Claim::new(
            "methods/anytime",
            "With a look every 50 steps from step 1000 to 6000, the anytime interval holds at \
             every look in at least 95% of runs. The ordinary interval does not.",
            peeking,
        )
        .slow(),
    ]
}

fn few_replicas(cx: &Context) -> Result<Outcome> {
    let plan = Plan::new(STEPS, 2000)?;
    let checks = [2, 5].map(|replicas| {
        let name = format!("coverage with {replicas} replicas");
        let runs = cx
            .replications(&name, cx.pick(4000, 8000, 30_000))
            .try_run(|rng| {
                let mut sgd = Sgd::new(PROBLEM, plan.settings(replicas).seed(rng.next_u64()))?;
                sgd.run_chain(plan.length)?;
                let result = sgd.bootstrap();
                let with_z = result.estimate()[1].abs() <= Z * result.std_errors()?[1];
                Result::Ok((Trial::of(&result)?, with_z))
            })?;
        let covers = share(&runs, |(trial, _)| trial.intervals[1].contains(0.0));
        let warns = share(&runs, |(trial, _)| trial.warned);
        let quiet = Band::at_most(0.03).resolution(0.02);
        Result::Ok([
            Check::new(name, covers, nominal()).control("z for t", share(&runs, |run| run.1)),
            Check::new(
                format!("runs that warn with {replicas} replicas"),
                warns,
                quiet,
            ),
        ])
    });
    let checks = checks.into_iter().collect::<Result<Vec<_>>>()?;
    Ok(checks.into_iter().flatten().collect())
}

fn epochs(cx: &Context) -> Result<Outcome> {
    const ROWS: usize = 300;
    const EPOCHS: u64 = 10;
    let plan = Plan::new(STEPS, EPOCHS * ROWS as u64)?;
    let trials = |keyed: bool, count| {
        let runs = cx.replications(&format!("{keyed}"), count).try_run(|rng| {
            let mut state = PROBLEM.initial_state(rng)?;
            let rows = (0..ROWS).map(|_| PROBLEM.transition(rng, &mut state));
            let mut rows = rows.collect::<std::result::Result<Vec<_>, _>>()?;
            let mut sgd = Sgd::new(PROBLEM, plan.settings(30).seed(rng.next_u64()))?;
            if keyed {
                sgd.run_epochs(&rows, EPOCHS)?;
            }
            while sgd.steps() < plan.length {
                rows.shuffle(rng);
                rows.iter().try_for_each(|row| sgd.push(row))?;
            }
            Trial::of(&sgd.bootstrap())
        })?;
        let truth = TRUTH.to_vec();
        Result::Ok(Trials { runs, truth })
    };
    let (keyed, fresh) = (
        trials(true, cx.pick(4000, 4000, 16_000))?,
        trials(false, 400)?,
    );
    let quiet = Band::at_most(0.03).resolution(0.02);
    Ok(Outcome::new()
        .check(
            Check::new("coverage", keyed.coverage(1), nominal())
                .control("fresh weights", fresh.coverage(1)),
        )
        .check(Check::new("runs that warn", keyed.warned(), quiet)))
}

fn peeking(cx: &Context) -> Result<Outcome> {
    let plan = Plan::new(STEPS, 6000)?;
    let runs = cx
        .replications("runs", cx.pick(1000, 1000, 8000))
        .try_run(|rng| {
            let mut sgd = Sgd::new(PROBLEM, plan.settings(50).seed(rng.next_u64()))?;
            sgd.run_chain(950)?;
            let mut held = [true; 2];
            while sgd.steps() < plan.length {
                sgd.run_chain(50)?;
                let result = sgd.bootstrap();
                for (held, kind) in held
                    .iter_mut()
                    .zip([IntervalKind::Anytime, IntervalKind::Normal])
                {
                    *held &= result.intervals(LEVEL, kind)?[1].contains(0.0);
                }
            }
            Result::Ok(held)
        })?;
    let held = |kind: usize| share(&runs, |run| run[kind]);
    let check = Check::new(
        "runs in which it held throughout",
        held(0),
        Band::at_least(LEVEL),
    );
    Ok(check.control("the ordinary interval", held(1)).into())
}
