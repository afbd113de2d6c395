//! Bad settings and bad oracles give typed errors or undecided verdicts, and never a panic.

use polyak_saddle::landscape::{Landscape, Network, Pca, Separable};
use polyak_saddle::oracle::{from_fn, try_from_fn};
use polyak_saddle::{Diagnoser, Doubt, Driver, Error, ExitLaw, GrowthFactor, Guarantees};
use polyak_saddle::{NoiseBound, RunError, SaddleGuarantees, Smoothness, Verdict};
use quickcheck::{Gen, QuickCheck, Testable};

use crate::{cosine, diagonal, noisy};

#[test]
fn a_bad_setting_is_named_with_its_value() {
    let builder = Diagnoser::builder;
    for (settings, message) in [
        (builder(0.0), "step is 0, but must be positive and finite"),
        (
            builder(0.1).tau(f64::NAN),
            "tau is NaN, but must be positive and finite",
        ),
        (
            builder(0.1).level(95.0),
            "level is 95, but must be between 0.8 and 0.999999",
        ),
        (
            builder(0.1).batch(1),
            "batch is 1, but must be between 2 and 10 million",
        ),
        (
            builder(0.1).samples(0),
            "samples is 0, but must be at least 4",
        ),
        (
            builder(0.1).momentum(1.0),
            "momentum is 1, but must be at least 0 and below 1",
        ),
        (
            builder(0.1).max_gradients(10),
            "max_gradients is 10, but must be at least 1000",
        ),
        (
            builder(0.1).lanczos_steps(0),
            "lanczos_steps is 0, but must be between 1 and 2000",
        ),
    ] {
        assert_eq!(settings.build().unwrap_err().to_string(), message);
    }
    assert!(Pca::from_rows(vec![1.0; 5], 2).is_err() && Pca::from_rows(vec![], 2).is_err());
    assert!(Pca::gaussian(diagonal(&[1.0, -1.0]).as_ref()).is_err());
    assert!(Pca::gaussian(diagonal(&[]).as_ref()).is_err());
    assert!(Separable::cosine(0, 1.0, 0.0).is_err());
    assert!(Network::default().risk(&[]).is_nan());
}

#[test]
fn a_bad_point_is_refused() {
    let diagnose = |point: &[f64]| {
        Diagnoser::new(0.1)
            .unwrap()
            .diagnose(&cosine(), point)
            .unwrap_err()
    };
    assert_eq!(
        diagnose(&[0.0]).to_string(),
        "point has size 1, but must have size 2"
    );
    assert_eq!(
        diagnose(&[0.0, f64::NAN]).to_string(),
        "point is NaN, but must be finite in every entry"
    );
}

#[test]
fn a_gradient_that_is_not_finite_is_an_error() {
    let diagnoser = Diagnoser::new(0.1).unwrap();
    for bad in [f64::NAN, f64::INFINITY, 1e200] {
        for one_in in [1, 500] {
            let oracle = from_fn(1, move |w, broken: &bool, out| {
                out[0] = if *broken { bad } else { w[0] }
            })
            .with_draw(move |rng| rng.next_u64() % one_in == 0);
            let failure = diagnoser.diagnose(&oracle, &[0.0]).unwrap_err();
            assert!(
                matches!(failure, RunError::Saddle(Error::NotFinite { .. })),
                "{failure}"
            );
        }
    }
}

#[test]
fn randomness_outside_the_sample_is_named() {
    let calls = std::cell::Cell::new(0.0_f64);
    let oracle = from_fn(1, |w, (): &(), out| {
        out[0] = w[0] + calls.replace(calls.get() + 1.0).sin()
    });
    let failure = Diagnoser::new(0.1)
        .unwrap()
        .diagnose(&oracle.with_draw(|_| ()), &[0.0]);
    assert_eq!(failure.unwrap_err(), RunError::Saddle(Error::NotRepeatable));
}

#[test]
fn the_oracles_own_error_comes_back_unchanged() {
    let oracle = try_from_fn(1, |_, (): &(), _| Err("no data")).with_draw(|_| ());
    let failure = Driver::new(Diagnoser::new(0.1).unwrap())
        .escape(&oracle, &[0.0])
        .unwrap_err();
    assert_eq!(failure, RunError::Oracle("no data"));
}

#[test]
fn each_doubt_has_its_cause_and_its_remedy() {
    let (exact, rough) = (noisy(cosine(), 0.0), noisy(cosine(), 1.0));
    let builder = Diagnoser::builder;
    for (settings, oracle, doubt, remedy) in [
        (
            builder(0.01),
            &exact,
            Doubt::NoNoise,
            "`gradient_threshold`",
        ),
        (
            builder(2.5),
            &rough,
            Doubt::StepTooLarge,
            "lower the step size",
        ),
        (
            builder(0.01).lanczos_steps(1),
            &rough,
            Doubt::NotConverged,
            "`lanczos_steps`",
        ),
        (
            builder(0.01).samples(10),
            &rough,
            Doubt::Gradient,
            "`samples`",
        ),
    ] {
        let found = settings
            .build()
            .unwrap()
            .diagnose(oracle, &[std::f64::consts::PI, 0.0])
            .unwrap();
        assert_eq!(found.verdict(), Verdict::Undecided(doubt));
        assert!(found.next_step().contains(remedy), "{found}");
    }
    let few = builder(0.01)
        .batch(4)
        .build()
        .unwrap()
        .diagnose(&crate::pca(&[4.0, 3.9]), &[2.0, 0.0])
        .unwrap();
    assert_eq!(few.verdict(), Verdict::Undecided(Doubt::Curvature));
}

fn holds_for_any(property: impl Testable) {
    QuickCheck::new()
        .rng(Gen::from_size_and_seed(100, 1))
        .tests(3000)
        .quickcheck(property);
}

#[test]
fn any_constants_give_an_error_or_numbers() {
    fn property(step: f64, delta: f64, relative: f64, variance: f64, tau: f64, dim: u16) -> bool {
        let [step, delta, relative, variance, tau] =
            [step, delta, relative, variance, tau].map(f64::abs);
        let numbers = || {
            let noise = NoiseBound::new(relative.recip(), variance)?;
            let base = Guarantees::new(Smoothness::new(delta, 0.0)?, noise, step.recip(), 0.1)?;
            let saddle = SaddleGuarantees::new(base, dim.into(), tau, 1.0)?;
            Ok::<_, Error>([
                base.gradient_threshold(),
                saddle.sharp_descent(),
                saddle.iteration_bound(1.0)?,
            ])
        };
        let law = ExitLaw::with_slope(step.recip(), tau, variance, delta, relative)
            .map(|law| law.median());
        let growth =
            GrowthFactor::new(step.recip(), delta, tau, dim.into(), relative).map(|it| it.value());
        let mut all = numbers().into_iter().flatten().chain(law).chain(growth);
        all.all(|number| !number.is_nan())
    }
    holds_for_any(property as fn(_, _, _, _, _, _) -> _);
}

#[test]
fn any_linear_oracle_gives_an_error_or_a_text_without_nan() {
    fn property(step: f64, curvatures: (f64, f64), point: (f64, f64), noise: f64) -> bool {
        let oracle = from_fn(2, |w, sign: &f64, out| {
            out.copy_from_slice(&[curvatures.0 * w[0] + sign * noise, curvatures.1 * w[1]]);
        })
        .with_draw(|rng| if rng.next_u32() % 2 == 0 { 1.0 } else { -1.0 });
        let Ok(diagnoser) = Diagnoser::builder(step.abs().recip())
            .batch(2)
            .samples(4)
            .build()
        else {
            return true;
        };
        let found = diagnoser.diagnose(&oracle, &[point.0, point.1]);
        !found.is_ok_and(|found| found.to_string().contains("NaN"))
    }
    holds_for_any(property as fn(_, _, _, _) -> _);
}
