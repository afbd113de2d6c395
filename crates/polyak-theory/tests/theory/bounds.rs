use polyak_theory::oracle::{Constants, TestProblem};
use polyak_theory::schedule::Polynomial;
use polyak_theory::{Assumption, Bounds, Condition, Instance, LogValue, Reading};

use crate::{assert_near, assert_refused};

fn instance(problem: &TestProblem, steps: [f64; 3], [min, max]: [f64; 2]) -> Instance {
    let instance = Instance::of(problem, steps.try_into().unwrap()).unwrap();
    instance.weight_range(min, max).unwrap()
}

fn failing(instance: &Instance, n: f64) -> Vec<(Assumption, &'static str)> {
    let report = instance.assumptions(n);
    let failures = report.conditions().iter().filter(|each| !each.holds());
    failures
        .map(|each| (each.assumption(), each.quantity()))
        .collect()
}

#[test]
fn logarithms_add_multiply_and_print_beyond_a_float() {
    let huge = LogValue::new(2.5e300).powf(2.0);
    assert_eq!((huge + huge * 3.0).to_string(), "2.500e601");
    assert_eq!(format!("{:>8.1}", LogValue::new(9.99e-5)), "  1.0e-4");
    assert_near((huge / 1e300 / 1e300).value(), 6.25, 1e-11);
    assert!((LogValue::ZERO * LogValue::INFINITY).is_zero());
    assert!((LogValue::ZERO + 0.0).is_zero());
}

#[test]
fn the_report_names_what_fails_and_what_would_hold() {
    use Assumption::{A2, A4, A5, A6};
    let s = instance(&TestProblem::s(1), [30.0, 400.0, 0.75], [0.8, 6.0]);
    assert_eq!(failing(&s, 1e30), [(A6, "n")]);
    assert_eq!(failing(&s, 1e31), []);

    // 3·c₀·3²·1² ≤ 1, and then k₀ ≥ (2·0.75·27/0.5)⁴.
    let report = instance(&TestProblem::q(1), [0.5, 1.0, 0.75], [0.5, 3.0]).assumptions(1e6);
    assert!(
        report
            .to_string()
            .contains("A5 FAILS  c0 = 0.5, must be at most 0.03704 (margin 0.07407)\n")
    );
    let schedule = report.admissible_schedule().unwrap();
    assert_near(schedule.c0(), 1.0 / 27.0, 1e-16);
    assert_near(schedule.k0(), 81_f64.powi(4), 1e-5);

    let gaussian = TestProblem::builder(1).gaussian_noise().build().unwrap();
    let unbounded = instance(&gaussian, [0.5, 1.0, 0.75], [0.0, 2.0]);
    let expected = [
        (A2, "c1_xi"),
        (A4, "W_min"),
        (A5, "c0"),
        (A5, "k0"),
        (A6, "n"),
    ];
    assert_eq!(failing(&unbounded, 1e300), expected);
    assert_eq!(unbounded.assumptions(2.0).admissible_schedule(), None);
}

#[test]
fn a_bound_reaches_a_level_where_it_equals_it() {
    let q = instance(&TestProblem::q(2), [0.5, 1.0, 0.75], [0.5, 3.0]);
    let bounds = Bounds::new(&q, Reading::Corrected).unwrap();
    for bound in [bounds.theorem1_bound(), bounds.theorem4_bound()] {
        assert_near(bound.at(bound.reaches(0.05).unwrap()).value(), 0.05, 1e-12);
        assert_eq!(bound.reaches(0.0), None);
    }
}

#[test]
fn what_is_unknown_gives_no_bound() {
    let steps = Polynomial::new(0.5, 1.0, 0.75).unwrap();
    let bare = Instance::new(1, Constants::new(1.0, 1.0), steps).unwrap();
    let bounds = Bounds::new(&bare, Reading::Corrected).unwrap();
    assert!(bounds.lemma3().c_q.value().is_finite());
    assert_eq!(bounds.theorem1().c1, LogValue::INFINITY);
    assert_eq!(bounds.theorem2_bound().reaches(1.0), None);
}

#[test]
fn what_was_never_given_is_unknown_and_does_not_fail() {
    let bare = |c0| {
        Instance::new(
            1,
            Constants::new(1.0, 1.0),
            [c0, 1.0, 0.75].try_into().unwrap(),
        )
    };
    let report = bare(0.5).unwrap().assumptions(1e6);
    let text = report.to_string();
    assert!(
        text.contains("A2 unknown  l2 was not given\n") && !text.contains("FAILS"),
        "{text}"
    );
    assert!(!report.holds(Assumption::A2) && report.holds(Assumption::A8));

    let report = bare(2.0)
        .unwrap()
        .weight_range(0.0, 2.0)
        .unwrap()
        .assumptions(1e6);
    let fails = |each: &&Condition| !each.holds() && !each.is_unknown();
    let failed = Vec::from_iter(
        report
            .conditions()
            .iter()
            .filter(fails)
            .map(Condition::quantity),
    );
    assert_eq!(failed, ["W_min", "k0", "c0"]);

    let gaussian = TestProblem::builder(1).gaussian_noise().build().unwrap();
    let report = instance(&gaussian, [0.5, 1.0, 0.75], [0.5, 2.0]).assumptions(1e6);
    assert!(report.to_string().contains("A2 FAILS  c1_xi"));
}

#[test]
fn formulas_that_mean_nothing_are_refused() {
    let bounds =
        |steps, reading| Bounds::new(&instance(&TestProblem::q(1), steps, [0.5, 3.0]), reading);
    assert_refused(
        bounds([1.0, 1.0, 0.5], Reading::Corrected),
        "gamma is 0.5, but must be between 1/2 and 1, both excluded",
    );
    assert_refused(
        bounds([0.5, 0.0, 0.6], Reading::Corrected),
        "k0 is 0, but must be at least 1",
    );
    assert_refused(
        bounds([0.5, 1.0, 0.6], Reading::Printed),
        "l2 is 0, but must be positive in the printed reading",
    );
}
