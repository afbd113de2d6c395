//! A softmax under weight decay, in both precisions: what a penalty settles is not withheld.

use polyak_estimate::oracle::from_fn;
use polyak_estimate::{Error, Obstacle, Solution, Stream, StreamSettings};

use crate::models::*;
use crate::{codes, warnings};

/// Three classes, and two features with these means and spreads.
fn classes([first, second]: [(f64, f64); 2]) -> Vec<Case> {
    table(300, |it| {
        let x = vec![1.0, first.0 + first.1 * it.a, second.0 + second.1 * it.b];
        (x, it.count.min(2.0))
    })
}

const START: [f64; 9] = [0.0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8];

fn in_both_precisions(model: Softmax, cases: &[Case]) -> [Result<Solution, Error>; 3] {
    [
        fit(model.gradient(), cases, &START),
        fit(in_single(model.gradient()), cases, &START),
        fit(model.gradient_in_single(), cases, &START),
    ]
}

#[test]
fn a_softmax_is_flat_in_the_columns_that_have_no_decay() {
    let cases = classes([(0.0, 1.0); 2]);
    for (decays, flat) in [
        ([0.0; 3], Vec::from_iter(0..9)),
        ([0.0, 0.01, 0.01], vec![0, 3, 6]),
    ] {
        for solution in in_both_precisions(Softmax(decays), &cases).map(Result::unwrap) {
            assert_eq!(warnings(&solution), [("flat", &flat[..])]);
            let mapped = solution.map(|theta| vec![theta[3] - theta[0], theta[3]]);
            assert_eq!(mapped.unwrap().withheld(), [false, true]);
        }
    }
}

/// The estimates are within this `share` of a standard error, and so are the errors themselves.
fn is_exact(model: Softmax, cases: &[Case], solution: &Solution, share: f64) -> bool {
    let (theta, errors) = model.optimum(cases, solution.theta());
    let close = |(j, error): (usize, Option<f64>)| {
        (solution.theta()[j] - theta[j]).abs() < share * errors[j]
            && error.is_some_and(|error| (error / errors[j] - 1.0).abs() < share)
    };
    solution.std_errors().into_iter().enumerate().all(close)
}

const DECAYED: [Softmax; 2] = [Softmax([1e-2; 3]), Softmax([1e-4; 3])];

#[test]
fn a_decayed_softmax_is_exact_and_quiet_however_little_its_features_vary() {
    for features in [
        [(0.0, 1.0), (0.0, 1.0)],
        [(0.9, 1e-2), (-0.5, 1e-2)],
        [(0.9, 1e-4), (-0.5, 1e-3)],
        [(0.99, 1e-6), (0.0, 1.0)],
        [(0.9, 0.0), (-0.5, 1e-9)],
        [(0.02, 1e-3), (0.5, 1e-2)],
        [(1e-3, 1e-4), (0.0, 1.0)],
        [(0.0, 1e-3), (0.0, 1.0)],
    ] {
        let cases = classes(features);
        for model in DECAYED {
            for solution in in_both_precisions(model, &cases).map(Result::unwrap) {
                assert!(is_exact(model, &cases, &solution, 0.05), "{features:?}");
                assert!(codes(&solution).is_empty(), "{features:?}");
            }
        }
    }
}

#[test]
fn a_decayed_softmax_of_features_on_far_apart_scales_is_exact_or_says_so() {
    // In the last four, two noisy measurements can agree by chance, which leaves up to 10%. Unrefined,
    // their errors are up to hundreds of times too large.
    let mut imprecise = 0;
    for (features, share) in [
        ([(1e-3, 1e-8), (30.0, 1e-2)], 0.05),
        ([(0.0, 1e-3), (5.0, 1.0)], 0.05),
        ([(1e-3, 1e-4), (30.0, 1e-2)], 0.2),
        ([(0.02, 1e-3), (30.0, 1e-2)], 0.2),
        ([(0.0, 1e-3), (30.0, 1e-2)], 0.2),
        ([(0.99, 1e-6), (30.0, 1e-2)], 0.2),
    ] {
        let cases = classes(features);
        for model in DECAYED {
            for solution in in_both_precisions(model, &cases) {
                match solution {
                    Ok(it) if codes(&it).is_empty() => {
                        assert!(is_exact(model, &cases, &it, share), "{features:?}")
                    }
                    Ok(it) => imprecise += usize::from(codes(&it).contains(&"imprecise")),
                    Err(error) => assert_eq!(error, Error::NoMinimum(Obstacle::Stalled)),
                }
            }
        }
    }
    assert!(imprecise > 0);
}

#[test]
fn a_dead_feature_under_decay_draws_no_warning() {
    let cases = classes([(0.0, 0.0), (0.0, 1.0)]);
    for model in DECAYED {
        for solution in in_both_precisions(model, &cases).map(Result::unwrap) {
            assert_eq!(warnings(&solution), []);
            assert!([1, 4, 7].iter().all(|&j| solution.theta()[j].abs() < 1e-6));
        }
    }
}

#[test]
fn a_stream_says_when_single_precision_spoils_its_errors() {
    let oracle = || from_fn(9, DECAYED[0].gradient_in_single());
    for (mean, spread, expected) in [(0.0, 1.0, false), (1e-3, 1e-4, true)] {
        let cases = table(1100, |it| {
            (vec![1.0, mean + spread * it.a, it.b], it.count.min(2.0))
        });
        let mut stream = Stream::new(oracle(), &START, StreamSettings::new().replicas(20)).unwrap();
        cases
            .into_iter()
            .for_each(|case| stream.push(case).unwrap());
        assert!(!stream.is_holding());
        #[cfg(feature = "save")]
        let stream = {
            let file = tempfile::NamedTempFile::new().unwrap();
            stream.save(&file).unwrap();
            Stream::load(&file, oracle()).unwrap()
        };
        assert_eq!(
            codes(&stream.solution().unwrap()).contains(&"imprecise"),
            expected
        );
    }
}
