use std::ops::ControlFlow;

use polyak_engine::oracle::{TestProblem, from_fn, try_from_fn};
use polyak_engine::schedule::{self, Constant, Polynomial};
use polyak_engine::*;

fn settings() -> Settings<Polynomial> {
    Settings::new(Polynomial::new(0.3, 1.0, 0.6).unwrap())
        .replicas(37)
        .seed(4)
}

#[test]
fn two_steps_are_those_worked_out_by_hand() {
    let oracle = from_fn(1, |theta, sample: &f64, out| out[0] = theta[0] - sample);
    let always_two = WeightLaw::custom(1.0, 2.0, |_| 2.0).unwrap();
    let settings = Settings::new(schedule::from_fn(|k| 0.5 / k as f64))
        .start(&[1.0])
        .replicas(1)
        .weights(always_two);
    let mut sgd = Sgd::new(oracle, settings).unwrap();
    sgd.push(&3.0).unwrap();
    sgd.push(&6.0).unwrap();
    // The main path is 1, 2, 3, and the replica 1, 3, 4.5.
    assert_eq!(
        (sgd.iterate(), sgd.replica_iterates()),
        (&[3.0][..], &[4.5][..])
    );
    assert_eq!(
        sgd.bootstrap(),
        Bootstrap::new(vec![2.0], vec![8.5 / 3.0]).unwrap()
    );
}

#[test]
fn a_run_has_the_same_bits_when_it_is_stopped_and_resumed() {
    let mut whole = Sgd::new(TestProblem::n(3), settings()).unwrap();
    whole.run(100).unwrap();

    let mut first = Sgd::new(TestProblem::n(3), settings()).unwrap();
    let stop_at_41 = |sgd: &Sgd<_, _>| {
        if sgd.steps() == 41 {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    };
    assert_eq!(first.run_observed(100, stop_at_41), Ok(41));
    let schedule = Polynomial::new(0.3, 1.0, 0.6).unwrap();
    let mut second = Sgd::resume(TestProblem::n(3), schedule, first.checkpoint()).unwrap();
    second.run(59).unwrap();
    assert_eq!(second.bootstrap(), whole.bootstrap());

    assert!(Sgd::resume(TestProblem::n(2), schedule, first.checkpoint()).is_err());
    assert!(
        Sgd::resume(
            TestProblem::n(3),
            Constant::new(0.3).unwrap(),
            first.checkpoint()
        )
        .is_err()
    );
    assert!(LinearSgd::resume(oracle::Loss::Squared, schedule, first.checkpoint()).is_err());
}

#[cfg(feature = "threads")]
#[test]
fn a_threaded_oracle_gives_the_same_bits() {
    let mut alone = Sgd::new(TestProblem::n(3), settings()).unwrap();
    let mut threaded = Sgd::new(Threaded::new(TestProblem::n(3)), settings()).unwrap();
    alone.run(20).unwrap();
    threaded.run(20).unwrap();
    assert_eq!(alone.bootstrap(), threaded.bootstrap());
}

#[test]
fn a_failed_step_leaves_the_run_as_it_was() {
    let oracle = try_from_fn(1, |_, sample: &Option<f64>, out| {
        sample.map(|value| out[0] = value).ok_or("no sample")
    });
    let mut sgd = Sgd::new(oracle, settings()).unwrap();
    sgd.push(&Some(1.0)).unwrap();
    let before = sgd.bootstrap();
    assert_eq!(sgd.push(&None), Err(RunError::Oracle("no sample")));
    for wild in [f64::NAN, f64::INFINITY, 1e200] {
        assert!(matches!(
            sgd.push(&Some(wild)),
            Err(RunError::Engine(Error::Diverged { step: 2, .. }))
        ));
    }
    assert_eq!(sgd.bootstrap(), before);
}

#[test]
fn bad_settings_name_their_cause() {
    let message = |dim, settings| {
        Sgd::new(TestProblem::q(dim), settings)
            .unwrap_err()
            .to_string()
    };
    assert_eq!(
        message(2, settings().start(&[0.0])),
        "the start has length 1, but must have length 2"
    );
    assert!(message(1, settings().start(&[f64::NAN])).contains("start is NaN"));
    assert!(message(1, settings().replica_starts(&[0.0])).contains("must have length 37"));
    assert!(message(1, settings().replicas(usize::MAX)).contains("at most 1000000"));
    assert!(message(100_000, settings().replicas(100_000)).contains("at most 2^30"));
    assert!(message(0, settings()).contains("the dimension is 0"));

    let mut backwards = Sgd::new(
        TestProblem::q(1),
        Settings::new(schedule::from_fn(|_| -1.0)),
    )
    .unwrap();
    assert!(
        backwards
            .run(1)
            .unwrap_err()
            .to_string()
            .contains("step size is -1")
    );
}
