//! Checkpoints that release 0.1.1 saved after 300 steps. If a test fails, mend the code: the files
//! are what users have.

use std::ops::Range;

use polyak_engine::oracle::{Loss, TestProblem};
use polyak_engine::schedule::Polynomial;
use polyak_engine::{Batches, Checkpoint, IntervalKind, LinearSgd, Optimizer, Rows, Settings, Sgd};

use crate::largest_difference;

fn saved(name: &str) -> Checkpoint {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/engine/format-2");
    Checkpoint::load(format!("{folder}/{name}.checkpoint")).unwrap()
}

fn schedule() -> Polynomial {
    Polynomial::new(0.2, 2.0, 0.6).unwrap()
}

fn settings() -> Settings<Polynomial> {
    Settings::new(schedule()).replicas(5).seed(11)
}

#[test]
fn each_rule_and_interval_goes_on_as_an_unbroken_run() {
    let adam = settings().optimizer(Optimizer::adam(0.9, 0.999).unwrap());
    let momentum = settings().optimizer(Optimizer::momentum(0.9).unwrap());
    let rivals = momentum
        .random_scaling()
        .plug_in()
        .batch_means(Batches::growing(0.6).unwrap());
    let others = [
        IntervalKind::RandomScaling,
        IntervalKind::BatchMeans,
        IntervalKind::PlugIn,
    ];
    for (name, settings, kinds) in [
        (
            "dependent-adam",
            adam.dependent(),
            &[IntervalKind::Normal][..],
        ),
        ("other-intervals", rivals, &others),
    ] {
        let mut whole = Sgd::new(TestProblem::n(2), settings).unwrap();
        whole.run(1000).unwrap();
        let mut resumed = Sgd::resume(TestProblem::n(2), schedule(), saved(name)).unwrap();
        resumed.run(700).unwrap();
        for &kind in kinds {
            let [whole, resumed] = [&whole, &resumed].map(|run| {
                let intervals = run.bootstrap().intervals(0.95, kind).unwrap();
                Vec::from_iter(intervals.iter().flat_map(|it| [it.lower, it.upper]))
            });
            assert!(largest_difference(&whole, &resumed) < 1e-9, "{name}");
        }
    }
}

#[test]
fn a_thinned_kernel_goes_on_from_within_a_lap() {
    let push = |sgd: &mut LinearSgd<Polynomial>, rows: Range<u32>| {
        for i in rows {
            let (x, y) = ([1.0, f64::from(i % 5) - 2.0], [f64::from(i % 3 % 2)]);
            sgd.push(Rows::new(&x, &y)).unwrap();
        }
    };
    let whole = LinearSgd::new(Loss::Logistic, 2, settings()).unwrap();
    let mut whole = whole.single_precision().thinned();
    push(&mut whole, 0..3000);
    let mut resumed = LinearSgd::resume(Loss::Logistic, schedule(), saved("lap")).unwrap();
    push(&mut resumed, 300..3000);
    let [whole, resumed] = [whole, resumed].map(|run| run.bootstrap().unwrap());
    assert!(largest_difference(whole.replicas(), resumed.replicas()) < 1e-6);
}
