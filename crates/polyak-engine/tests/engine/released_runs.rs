//! The runs whose checkpoints lie in `format-1/`. Release 0.1 compiled this file to write them, so
//! it must go on making the same runs.

use polyak_engine::oracle::{Loss, TestProblem};
use polyak_engine::schedule::{Averaging, Polynomial};
use polyak_engine::{Bootstrap, Checkpoint, LinearSgd, Rows, Settings, Sgd, WeightLaw};

pub(crate) const KINDS: [&str; 3] = ["oracle", "kernel", "single"];

fn schedule() -> Polynomial {
    Polynomial::new(0.5, 2.0, 0.6).unwrap()
}

fn push_rows(sgd: &mut LinearSgd<Polynomial>, rows: std::ops::Range<u32>) {
    for i in rows {
        let x = [1.0, f64::from(i % 5) - 2.0];
        let (y, u) = ([f64::from(i % 3 % 2)], [0.5, 0.25 * x[1]]);
        let (key, unweighted) = ([u64::from(i / 2)], [i % 7 == 0]);
        let row = Rows::new(&x, &y).directions(&u).keys(&key);
        let row = row.offsets(&[0.1]).prior_weights(&[1.5]).centres(&[0.05]);
        sgd.push(row.unweighted(&unweighted)).unwrap();
    }
}

/// A run after 23 steps.
pub(crate) fn begun(kind: &str) -> Checkpoint {
    let settings = Settings::new(schedule()).replicas(5).seed(11);
    if kind == "oracle" {
        let law = WeightLaw::shifted_beta(0.5, 2.0).unwrap();
        let settings = settings.weights(law).averaging(Averaging::burn_in(4));
        let mut sgd = Sgd::new(TestProblem::n(2), settings).unwrap();
        sgd.run(23).unwrap();
        return sgd.checkpoint();
    }
    let settings = settings.averaging(Averaging::efficient(6));
    let sgd = LinearSgd::new(Loss::Logistic, 2, settings).unwrap();
    let mut sgd = match kind {
        "single" => sgd.single_precision(),
        _ => sgd.damped(),
    };
    push_rows(&mut sgd, 0..23);
    sgd.checkpoint().unwrap()
}

/// Its result after 6000 more, which in single precision complete a round.
pub(crate) fn finished(kind: &str, checkpoint: Checkpoint) -> Bootstrap {
    if kind == "oracle" {
        let mut sgd = Sgd::resume(TestProblem::n(2), schedule(), checkpoint).unwrap();
        sgd.run(6000).unwrap();
        return sgd.bootstrap();
    }
    let mut sgd = LinearSgd::resume(Loss::Logistic, schedule(), checkpoint).unwrap();
    push_rows(&mut sgd, 23..6023);
    sgd.bootstrap().unwrap()
}
