use polyak_engine::oracle::{LinearLoss, LinearModel, Loss};
use polyak_engine::schedule::{Averaging, Constant, Polynomial, Schedule};
use polyak_engine::*;
use proptest::prelude::*;

use crate::regression::{Data, losses};
use crate::{largest_difference, seeded};

fn all_paths(bootstrap: &Bootstrap) -> Vec<f64> {
    [bootstrap.estimate(), bootstrap.replicas()].concat()
}

fn laws() -> impl Strategy<Value = WeightLaw> {
    prop_oneof![
        3 => Just(WeightLaw::default()),
        1 => Just(WeightLaw::two_point(0.2).unwrap()),
        1 => Just(WeightLaw::shifted_beta(0.5, 2.0).unwrap()),
    ]
}

fn dims() -> impl Strategy<Value = usize> {
    prop_oneof![Just(1), 2..30_usize, Just(101)]
}

fn replica_counts() -> impl Strategy<Value = usize> {
    prop_oneof![Just(1), 0..140_usize]
}

/// A built-in loss that hides what it is, and so takes the path of a user's own. It has no
/// series for some rows.
#[derive(Clone, Copy)]
struct Own(Loss);

impl LinearLoss for Own {
    fn value(&self, z: f64, y: f64) -> f64 {
        self.0.value(z, y)
    }
    fn slope(&self, z: f64, y: f64) -> f64 {
        self.0.slope(z, y)
    }
    fn curvature(&self, z: f64, y: f64) -> f64 {
        self.0.curvature(z, y)
    }
    fn stiffness(&self, z: f64, y: f64) -> f64 {
        self.0.stiffness(z, y)
    }
    fn slope_series(&self, z: f64, y: f64) -> Option<[f64; 6]> {
        self.0.slope_series(z, y).filter(|_| y < 0.9)
    }
}

/// The damped, preconditioned recursion, one path and one row at a time, with the efficient average
/// after a pilot of three rows. Returns the averages, and the main path's predictors.
fn naive(
    loss: Loss,
    data: &Data,
    schedule: Polynomial,
    multipliers: &Multipliers,
    replicas: usize,
) -> (Vec<f64>, Vec<f64>) {
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    let mut paths = vec![(vec![0.0; data.dim], vec![0.0; data.dim]); replicas + 1];
    let (mut predictors, mut weights, mut inverse_step) =
        (Vec::new(), vec![1.0; replicas + 1], 3.0);
    for (i, (x, u)) in data
        .x
        .chunks(data.dim)
        .zip(data.u.chunks(data.dim))
        .enumerate()
    {
        let step = schedule.step(i as u64 + 1);
        multipliers.fill(data.keys[i], &mut weights[1..]);
        predictors.push(dot(x, &paths[0].0) + data.offsets[i]);
        for ((theta, sum), &weight) in paths.iter_mut().zip(&weights) {
            let weight = data.priors[i] * if data.unweighted[i] { 1.0 } else { weight };
            let z = dot(x, theta) + data.offsets[i];
            let divisor = (step * weight * dot(x, u) * loss.stiffness(z, data.y[i])).max(1.0);
            for j in 0..data.dim {
                sum[j] += (1.0 + inverse_step - 1.0 / step) * theta[j];
                theta[j] -=
                    step * (weight * loss.slope(z, data.y[i]) - data.centres[i]) * u[j] / divisor;
            }
        }
        inverse_step = 1.0 / step;
    }
    let total = 3.0 + data.y.len() as f64;
    let average = |(theta, sum): &(Vec<f64>, Vec<f64>)| -> Vec<f64> {
        theta
            .iter()
            .zip(sum)
            .map(|(theta, sum)| (sum + inverse_step * theta) / total)
            .collect()
    };
    (paths.iter().flat_map(average).collect(), predictors)
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn every_kernel_matches_the_generic_path_in_any_batches(
        dim in dims(), replicas in replica_counts(), count in 0..70_usize, law in laws(),
        burn_in in 0..9_u64, cuts in prop::collection::vec(any::<usize>(), 0..6), seed in any::<u64>(),
    ) {
        let data = Data::new(count, dim, seed);
        let settings = Settings::new(Polynomial::new(0.2, 1.0, 0.6).unwrap())
            .replicas(replicas).seed(seed).weights(law).averaging(Averaging::burn_in(burn_in)).start(&vec![0.1; dim]);
        for loss in losses() {
            let mut generic = Sgd::new(LinearModel::new(loss, dim), settings.clone()).unwrap();
            for (x, &y) in data.x.chunks(dim).zip(&data.y) {
                generic.push(&(x.to_vec(), y)).unwrap();
            }
            let mut whole = LinearSgd::new(loss, dim, settings.clone()).unwrap();
            whole.push(data.plain(0..count)).unwrap();
            let whole = whole.bootstrap().unwrap();
            let difference = largest_difference(&all_paths(&whole), &all_paths(&generic.bootstrap()));
            prop_assert!(difference < 1e-12, "{:?} differs by {}", loss, difference);

            for set in InstructionSet::available() {
                let mut cut = LinearSgd::new(loss, dim, settings.clone()).unwrap().instruction_set(set);
                for batch in data.batches(&cuts) {
                    cut.push(data.plain(batch)).unwrap();
                    cut.bootstrap().unwrap();
                }
                prop_assert_eq!(&cut.bootstrap().unwrap(), &whole, "{:?} on {}", loss, set.name());
            }
        }
    }

    #[test]
    fn the_damped_preconditioned_kernel_matches_a_naive_loop(
        dim in dims(), replicas in replica_counts(), count in 1..40_usize, law in laws(),
        cuts in prop::collection::vec(any::<usize>(), 0..6), seed in any::<u64>(),
    ) {
        let data = Data::new(count, dim, seed);
        // The first steps are long enough to be damped, and the last are not.
        let schedule = Polynomial::new(2.0, 0.0, 0.9).unwrap();
        let multipliers = Multipliers::new(law.clone(), seed);
        let settings = Settings::new(schedule).replicas(replicas).seed(seed).weights(law).averaging(Averaging::efficient(3));
        for loss in losses() {
            let (expected, expected_predictors) = naive(loss, &data, schedule, &multipliers, replicas);
            for set in InstructionSet::available() {
                let mut sgd = LinearSgd::new(loss, dim, settings.clone()).unwrap().damped().instruction_set(set);
                let mut predictors = Vec::new();
                for batch in data.batches(&cuts) {
                    sgd.push(data.with_every_option(batch)).unwrap();
                    predictors.extend(sgd.predictors());
                    sgd = LinearSgd::resume(loss, schedule, sgd.checkpoint().unwrap()).unwrap().instruction_set(set);
                }
                let difference = largest_difference(&all_paths(&sgd.bootstrap().unwrap()), &expected);
                prop_assert!(difference < 1e-12, "{:?} on {} differs by {}", loss, set.name(), difference);
                prop_assert!(largest_difference(&predictors, &expected_predictors) < 1e-12);
            }
            let mut own = LinearSgd::new(Own(loss), dim, settings.clone()).unwrap().damped();
            own.push(data.with_every_option(0..count)).unwrap();
            prop_assert!(largest_difference(&all_paths(&own.bootstrap().unwrap()), &expected) < 1e-12);
        }
    }
}

/// More rows than three of the longest laps in single precision.
const LONG: usize = 6200;

proptest! {
    #![proptest_config(seeded(6))]

    #[test]
    fn single_precision_keeps_four_digits_with_the_same_bits_in_any_batches(
        dim in dims(), replicas in 1..150_usize, law in laws(),
        cuts in prop::collection::vec(any::<usize>(), 0..6), seed in any::<u64>(),
    ) {
        let count = if dim < 10 { LONG } else { LONG / 2 };
        let data = Data::new(count, dim, seed);
        let schedule = Polynomial::new(2.0, 0.0, 0.9).unwrap();
        let multipliers = Multipliers::new(law.clone(), seed);
        let settings = Settings::new(schedule).replicas(replicas).seed(seed).weights(law).averaging(Averaging::efficient(3));
        // At the quantile's kink, rounding may turn a step around.
        for loss in losses().into_iter().filter(|loss| !matches!(loss, Loss::Quantile { .. })) {
            let new = || LinearSgd::new(loss, dim, settings.clone()).unwrap().damped().single_precision();
            let mut whole = new();
            whole.push(data.with_every_option(0..count)).unwrap();
            let found = all_paths(&whole.bootstrap().unwrap());
            let (expected, _) = naive(loss, &data, schedule, &multipliers, replicas);
            let difference = largest_difference(&found, &expected);
            prop_assert!((1e-10..1e-4).contains(&difference), "{:?} differs by {}", loss, difference);
            prop_assert!(largest_difference(&found[..dim], &expected[..dim]) < 1e-10);
            for set in InstructionSet::available() {
                let mut cut = new().instruction_set(set);
                for batch in data.batches(&cuts) {
                    cut.push(data.with_every_option(batch)).unwrap();
                    cut = LinearSgd::resume(loss, schedule, cut.checkpoint().unwrap()).unwrap().instruction_set(set);
                }
                prop_assert_eq!(&all_paths(&cut.bootstrap().unwrap()), &found, "{:?} on {}", loss, set.name());
            }
            let mut own = LinearSgd::new(Own(loss), dim, settings.clone()).unwrap().damped().single_precision();
            own.push(data.with_every_option(0..count)).unwrap();
            let difference = largest_difference(&all_paths(&own.bootstrap().unwrap()), &expected);
            prop_assert!((1e-10..1e-4).contains(&difference), "own {:?} differs by {}", loss, difference);
        }
    }
}

#[test]
fn the_vector_exponential_is_exact_to_rounding_over_its_range() {
    for z in (-1200..=680).map(|step| f64::from(step) * 0.499) {
        // From θ = 0 with y = 0, one unit step lands on −g(z), and the average halfway there.
        for (loss, slope) in [
            (Loss::Poisson, z.exp()),
            (Loss::Logistic, 1.0 / (1.0 + (-z).exp())),
        ] {
            let mut sgd = LinearSgd::new(
                loss,
                1,
                Settings::new(Constant::new(1.0).unwrap()).replicas(1),
            )
            .unwrap();
            sgd.push(Rows::new(&[1.0], &[0.0]).offsets(&[z]).unweighted(&[true]))
                .unwrap();
            let found = -2.0 * sgd.bootstrap().unwrap().replicas()[0];
            assert!(
                (found / slope - 1.0).abs() < 1e-15,
                "{loss:?} at {z}: {found}, not {slope}"
            );
        }
    }
}

/// The slope that a replica meets in single precision, at `distance` from the main path's `z`.
fn single_precision_slope(loss: Loss, z: f64, distance: f64) -> f64 {
    // The row moves only the second coordinate, and the average is of the last iterate.
    let settings = Settings::new(Constant::new(1.0).unwrap())
        .replicas(1)
        .replica_starts(&[distance, 0.0])
        .averaging(Averaging::burn_in(4));
    let mut sgd = LinearSgd::new(loss, 2, settings)
        .unwrap()
        .single_precision();
    let (mut x, mut u) = ([0.0; 8], [0.0; 8]);
    (x[0], u[1]) = (1.0, -1.0);
    let offsets = [z; 4];
    let rows = Rows::new(&x, &[0.0; 4]).directions(&u).offsets(&offsets);
    sgd.push(rows.unweighted(&[true; 4])).unwrap();
    sgd.bootstrap().unwrap().replicas()[1]
}

#[test]
fn the_single_precision_slope_is_exact_to_its_rounding_near_the_main_path_and_far_from_it() {
    let near = (-16..=16).map(|step| f64::from(step) / 32.0);
    for distance in near.chain((-50..=50).map(f64::from)) {
        for z in (-20..=20).map(|step| f64::from(step) * 1.25) {
            let odds = (z + distance).exp();
            for (loss, slope) in [(Loss::Poisson, odds), (Loss::Logistic, odds / (1.0 + odds))] {
                let found = single_precision_slope(loss, z, distance);
                assert!(
                    (found / slope - 1.0).abs() < 1e-6,
                    "{loss:?} at {z} + {distance}: {found}"
                );
            }
        }
    }
}

#[test]
fn single_precision_loses_no_digits_to_a_far_estimate() {
    let mut data = Data::new(LONG, 1, 3);
    data.x.fill(1.0);
    data.y.iter_mut().for_each(|y| *y += 1e7);
    let settings = Settings::new(Polynomial::new(0.2, 1.0, 0.6).unwrap()).replicas(40);
    let sgd = LinearSgd::new(Loss::Squared, 1, settings.start(&[1e7])).unwrap();
    let [double, single] = [sgd.clone(), sgd.single_precision()].map(|mut sgd| {
        sgd.push(data.plain(0..LONG)).unwrap();
        sgd.bootstrap().unwrap()
    });
    // In `f32` the iterates themselves would be whole numbers.
    let difference = largest_difference(single.replicas(), double.replicas());
    assert!(
        difference < 1e-4 * double.std_errors().unwrap()[0],
        "{difference}"
    );
}

#[test]
fn a_row_beyond_single_precision_moves_the_run_to_double_in_any_batches() {
    let mut data = Data::new(3000, 7, 5);
    (data.x[7 * 1234], data.u[7 * 1234]) = (1e40, 1e40);
    let [double, whole, cut] = [(false, 3000), (true, 3000), (true, 617)].map(|(single, batch)| {
        let mut sgd = if single {
            kernel().single_precision()
        } else {
            kernel()
        };
        for start in (0..3000).step_by(batch) {
            sgd.push(data.with_every_option(start..3000.min(start + batch)))
                .unwrap();
            sgd = LinearSgd::resume(Loss::Logistic, schedule(), sgd.checkpoint().unwrap()).unwrap();
        }
        all_paths(&sgd.bootstrap().unwrap())
    });
    assert_eq!(whole, cut);
    assert!((1e-10..1e-4).contains(&largest_difference(&whole, &double)));
}

#[test]
fn an_outcome_or_a_weight_beyond_single_precision_does_too() {
    for (y, weight) in [(1e40, 1.0), (1e-15, 1e40)] {
        let [double, single] = [false, true].map(|single| {
            let settings = Settings::new(Constant::new(0.5).unwrap()).replicas(20);
            let sgd = LinearSgd::new(Loss::Squared, 1, settings).unwrap();
            let mut sgd = if single { sgd.single_precision() } else { sgd };
            let (outcomes, weights) = ([1.0, 2.0, 3.0, y], [1.0, 1.0, 1.0, weight]);
            let rows = Rows::new(&[1.0, 1.0, 1.0, 1e-10], &outcomes);
            sgd.push(rows.prior_weights(&weights)).unwrap();
            sgd.bootstrap().unwrap()
        });
        assert_eq!(single, double);
    }
}

#[test]
fn a_thinned_average_gives_each_group_of_four_its_third_iterate() {
    let (data, schedule) = (Data::new(43, 3, 1), schedule());
    let settings = Settings::new(schedule).replicas(20);
    let mut generic = Sgd::new(LinearModel::new(Loss::Logistic, 3), settings.clone()).unwrap();
    let mut iterates = vec![generic.replica_iterates().to_vec()];
    for (x, &y) in data.x.chunks(3).zip(&data.y) {
        generic.push(&(x.to_vec(), y)).unwrap();
        iterates.push(generic.replica_iterates().to_vec());
    }
    // Those after the last whole group all count.
    let taken = |k: usize| &iterates[if k < 40 { k / 4 * 4 + 2 } else { k }];
    let mean = |j: usize| (0..44).map(|k| taken(k)[j]).sum::<f64>() / 44.0;
    let expected: Vec<f64> = (0..60).map(mean).collect();

    let mut sgd = LinearSgd::new(Loss::Logistic, 3, settings)
        .unwrap()
        .thinned();
    for batch in data.batches(&[5, 6, 22]) {
        sgd.push(data.plain(batch)).unwrap();
        sgd = LinearSgd::resume(Loss::Logistic, schedule, sgd.checkpoint().unwrap()).unwrap();
    }
    let found = sgd.bootstrap().unwrap();
    assert!(largest_difference(found.replicas(), &expected) < 1e-12);
    assert!(largest_difference(found.estimate(), &generic.average()) < 1e-12);
}

fn schedule() -> Polynomial {
    Polynomial::new(0.5, 1.0, 0.6).unwrap()
}

fn kernel() -> LinearSgd<Polynomial> {
    let settings = Settings::new(schedule()).replicas(201);
    LinearSgd::new(Loss::Logistic, 7, settings)
        .unwrap()
        .damped()
}

fn long_run(mut sgd: LinearSgd<Polynomial>, batch: usize) -> Bootstrap {
    let data = Data::new(9001, 7, 5);
    for start in (0..9001).step_by(batch) {
        sgd.push(data.with_every_option(start..9001.min(start + batch)))
            .unwrap();
    }
    sgd.bootstrap().unwrap()
}

#[test]
fn a_batch_of_many_slabs_has_the_bits_of_single_rows() {
    assert_eq!(long_run(kernel(), 9001), long_run(kernel(), 1));
}

#[cfg(feature = "threads")]
#[test]
fn the_bits_do_not_depend_on_the_threads() {
    let on = |threads| {
        rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap()
            .install(|| {
                [kernel(), kernel().single_precision().thinned()].map(|sgd| long_run(sgd, 5000))
            })
    };
    assert!(on(1) == on(2) && on(1) == on(7));
}

#[test]
fn a_bad_batch_is_refused_and_changes_nothing() {
    let mut sgd =
        LinearSgd::new(Loss::Squared, 2, Settings::new(Constant::new(0.1).unwrap())).unwrap();
    let mut message = |rows| sgd.push(rows).unwrap_err().to_string();
    assert_eq!(
        message(Rows::new(&[1.0], &[1.0])),
        "x has length 1, but must have length 2"
    );
    assert!(message(Rows::new(&[1.0, 1.0], &[f64::NAN])).starts_with("y is NaN"));
    assert!(message(Rows::new(&[1.0, 1.0], &[1.0]).keys(&[])).starts_with("keys has length 0"));
    assert!(
        message(Rows::new(&[1.0, 1.0], &[1.0]).prior_weights(&[-1.0]))
            .starts_with("a prior weight is -1")
    );
    assert_eq!(sgd.steps(), 0);
}

#[test]
fn divergence_is_an_error_even_when_only_a_replica_diverges() {
    // The main path contracts by 0.9 a step. One key keeps each replica's weight, so some expand.
    let settings = Settings::new(Constant::new(1.9).unwrap()).replicas(20);
    let mut sgd = LinearSgd::new(Loss::Squared, 1, settings).unwrap();
    let ones = [1.0; 1000];
    assert!(matches!(
        sgd.push(Rows::new(&ones, &ones).keys(&[7; 1000])),
        Err(Error::Diverged { .. })
    ));
    assert!((sgd.iterate()[0] - 1.0).abs() < 1e-9);
    assert!(sgd.bootstrap().is_err() && sgd.average().is_err() && sgd.checkpoint().is_err());
}
