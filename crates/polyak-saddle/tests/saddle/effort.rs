//! Budgets, progress and pooled samples.

use std::cell::{Cell, RefCell};
use std::convert::Infallible;
use std::time::Duration;

use polyak_saddle::landscape::Separable;
use polyak_saddle::methods::MiniBatch;
use polyak_saddle::oracle::{Draw, Oracle, WithDraw, try_from_fn};
use polyak_saddle::{Diagnoser, Progress, Region, RunError, Stage};

use crate::{assert_near, cosine, noisy, pca};

const SADDLE: [f64; 3] = [0.0, std::f64::consts::SQRT_2, 0.0];

/// Streaming PCA on batches of 4, which counts the calls and the batches in them.
fn counting(counts: &Cell<(u64, u64)>) -> impl Draw<Sample = Vec<Vec<f64>>, Error = Infallible> {
    let problem = || MiniBatch::new(pca(&[4.0, 2.0, 1.0]), 4).unwrap();
    let (inner, source) = (problem(), problem());
    let oracle = try_from_fn(3, move |w, rows: &Vec<Vec<f64>>, out| {
        counts.set((counts.get().0 + 1, counts.get().1 + rows.len() as u64 / 4));
        inner.gradient(w, rows, out)
    });
    WithDraw::new(oracle, move |rng| source.draw(rng).unwrap())
}

#[test]
fn a_budget_is_kept_and_what_it_leaves_open_is_said() {
    for (budget, is_enough) in [(1000, false), (3000, false), (1_000_000, true)] {
        let counts = Cell::default();
        let diagnoser = Diagnoser::builder(0.001).max_gradients(budget).build();
        let found = diagnoser
            .unwrap()
            .diagnose(&counting(&counts), &SADDLE)
            .unwrap();
        assert!(found.gradients() == counts.get().1 && found.gradients() <= budget);
        assert_eq!(found.undecided().is_empty(), is_enough, "{found}");
        assert_eq!(found.to_string().contains("Still undecided"), !is_enough);
        if is_enough {
            let free = Diagnoser::new(0.001)
                .unwrap()
                .diagnose(&counting(&counts), &SADDLE);
            assert_eq!(free.unwrap().to_string(), found.to_string());
        }
    }
}

#[test]
fn only_the_questions_that_are_open_are_listed() {
    // Lanczos's method needs about a hundred steps to find the one negative curvature.
    let stiffness = Vec::from_iter((1..400).map(|j| 0.05 + f64::from(j) / 10.0));
    let landscape = Separable::quadratic(400, 0.1)
        .unwrap()
        .stiffness(&stiffness);
    let (oracle, mut open) = (noisy(landscape.unwrap(), 0.1), 0);
    for budget in [1000, 2000, 4000, 8000, 16_000] {
        let diagnoser = Diagnoser::builder(0.01)
            .tau(0.05)
            .batch(16)
            .max_gradients(budget);
        let found = diagnoser
            .build()
            .unwrap()
            .diagnose(&oracle, &[0.0; 400])
            .unwrap();
        let lists = |words: &str| found.undecided().iter().any(|it| it.contains(words));
        assert_eq!(lists("gradient is large"), found.gradient_margin() == 0.0);
        assert_eq!(lists("that of a saddle"), found.curvature_margin() == 0.0);
        assert!(!(lists("that of a saddle") && lists("how low")), "{found}");
        assert!(found.exit().is_some() || !lists("time to leave"), "{found}");
        open += usize::from(lists("that of a saddle"));
    }
    assert!((1..5).contains(&open));
}

#[test]
fn with_no_time_only_the_least_is_done() {
    let diagnoser = Diagnoser::builder(0.001).max_time(Duration::ZERO).build();
    let found = diagnoser
        .unwrap()
        .diagnose(&counting(&Cell::default()), &SADDLE)
        .unwrap();
    assert!(
        found.gradients() < 200 && !found.undecided().is_empty(),
        "{found}"
    );
}

#[test]
fn pooled_samples_need_few_calls_for_the_same_curvature() {
    let diagnoser = Diagnoser::builder(0.001).runs(0).build().unwrap();
    let [apart, pooled] = [(); 2].map(|()| Cell::default());
    let one_by_one = diagnoser.diagnose(&counting(&apart), &SADDLE).unwrap();
    let (oracle, pool) = (counting(&pooled), |samples: &[Vec<_>]| Ok(samples.concat()));
    let together = diagnoser.examine(&oracle).pool(&pool).at(&SADDLE).unwrap();
    let [expected, found] = [one_by_one, together].map(|it| it.lowest_curvature());
    assert_near(found.estimate, expected.estimate, 1e-6);
    assert_near(found.upper, expected.upper, 0.1);
    assert!(3 * pooled.get().0 < apart.get().0, "{pooled:?} {apart:?}");
}

#[test]
fn progress_names_each_stage_and_can_stop_the_work() {
    let (diagnoser, stages) = (Diagnoser::new(0.01).unwrap(), RefCell::new(Vec::new()));
    let note = |progress: Progress| {
        stages.borrow_mut().push(progress.stage);
        Ok(())
    };
    let oracle = noisy(cosine(), 1.0);
    let found = diagnoser.examine(&oracle).progress(&note).at(&[0.0; 2]);
    assert!(found.unwrap().is_in(Region::StrictSaddle));
    let mut stages = stages.take();
    stages.dedup();
    use Stage::{Confirmation, Gradient, Line, Runs, Search};
    assert_eq!(stages, [Search, Confirmation, Gradient, Line, Runs]);

    let oracle = try_from_fn(1, |_, (): &(), _| Ok(())).with_draw(|_| ());
    let stopped = diagnoser
        .examine(&oracle)
        .progress(&|_| Err("enough"))
        .at(&[0.0]);
    assert_eq!(stopped.unwrap_err(), RunError::Oracle("enough"));
}
