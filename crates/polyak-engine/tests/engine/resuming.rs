//! Every rule and method keeps its bits through a file, and through a step that fails.

use polyak_engine::schedule::Polynomial;
use polyak_engine::*;

use crate::line::{Line, settings, steps};
use crate::optimizers::{self, Nesterov};

fn every_kind_of_run() -> impl Iterator<Item = Sgd<Line, Polynomial>> {
    optimizers::all().into_iter().flat_map(|optimizer| {
        let common = settings(20)
            .replicas(9)
            .start(&[2.0; 3])
            .optimizer(optimizer)
            .random_scaling();
        [
            common
                .clone()
                .batch_means(Batches::growing(0.3).unwrap())
                .plug_in(),
            common.batch_means(Batches::equal(7).unwrap()).dependent(),
        ]
        .map(|settings| Sgd::new(Line(0.7), settings).unwrap())
    })
}

/// All that a run holds, and all that it answers.
fn everything(sgd: &Sgd<Line, Polynomial>) -> String {
    use IntervalKind::*;
    let result = sgd.bootstrap();
    let kinds = [Normal, Anytime, RandomScaling, BatchMeans, PlugIn];
    let intervals = kinds.map(|kind| result.intervals(0.9, kind));
    format!(
        "{:?} {intervals:?} {:?}",
        sgd.checkpoint(),
        result.warnings()
    )
}

#[test]
fn a_saved_run_goes_on_with_the_bits_of_an_unbroken_one() {
    let file = tempfile::NamedTempFile::new().unwrap();
    for mut whole in every_kind_of_run() {
        let mut broken = whole.clone();
        whole.run_chain(300).unwrap();
        for stretch in [0, 9, 11, 1, 63, 130, 86] {
            broken.run_chain(stretch).unwrap();
            broken.checkpoint().save(&file).unwrap();
            let loaded = Checkpoint::load(&file).unwrap();
            broken = match loaded.clone().with_step_rule(Nesterov) {
                Ok(with_rule) => {
                    let refusal = Sgd::resume(Line(0.7), steps(), loaded).unwrap_err();
                    assert!(refusal.to_string().contains("step rule of your own"));
                    Sgd::resume(Line(0.7), steps(), with_rule).unwrap()
                }
                Err(_) => Sgd::resume(Line(0.7), steps(), loaded).unwrap(),
            };
        }
        assert_eq!(everything(&broken), everything(&whole));
    }
}

#[test]
fn a_failed_step_changes_nothing() {
    for mut whole in every_kind_of_run() {
        whole.run_chain(83).unwrap();
        let mut troubled = whole.clone();
        assert_eq!(troubled.push(&[0.0; 4]), Err(RunError::Oracle("no row")));
        // Under AdaGrad and Adam the second overflows only the state.
        for y in [f64::NAN, 1e200] {
            let failure = troubled.push(&[1.0, 1.0, 1.0, y]);
            assert!(matches!(
                failure,
                Err(RunError::Engine(Error::Diverged { .. }))
            ));
        }
        for sgd in [&mut whole, &mut troubled] {
            sgd.run_chain(5).unwrap();
        }
        assert_eq!(everything(&troubled), everything(&whole));
    }
}

#[test]
fn a_file_lists_only_the_features_that_it_uses() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let opens_knowing = |settings, known: &[&str]| {
        Sgd::new(Line(0.0), settings)
            .unwrap()
            .checkpoint()
            .save(&file)
            .unwrap();
        let bytes = std::fs::read(&file).unwrap();
        let contents = save::Format::new(*b"PLYKSGD\n", "file", 2)
            .open(&bytes)
            .unwrap();
        contents.decode_named::<ciborium::Value>(known).is_ok()
    };
    assert!(opens_knowing(settings(0), &[]));
    for (settings, feature) in [
        (settings(0).dependent(), "dependent"),
        (settings(0).optimizer(Optimizer::adagrad()), "optimizer"),
        (settings(0).plug_in(), "other-intervals"),
    ] {
        assert!(opens_knowing(settings.clone(), &[feature]) && !opens_knowing(settings, &[]));
    }
}
