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

fn plain_instance(steps: [f64; 3]) -> Instance {
    let mut problem = Constants::new(0.5, 2.0);
    (problem.l2, problem.l3, problem.beta) = (3.0, 0.4, 7.0);
    (problem.c1_xi, problem.c2_xi, problem.sigma2, problem.sigma4) = (2.5, 0.3, 1.4, 1.6);
    let instance = Instance::new(2, problem, steps.try_into().unwrap()).unwrap();
    let instance = instance.noise_spectrum(0.5, 1.2).unwrap();
    instance.weight_range(0.25, 3.0).unwrap()
}

#[test]
fn each_condition_prints_its_value_limit_and_margin() {
    // A5 wants c₀ ≤ 1/(3·3²·(2² + 3²)) and k₀ ≥ (1.5/(0.5·0.2·0.25))⁴ = 60⁴.
    let report = plain_instance([0.2, 2592.0, 0.75]).assumptions(1e6);
    let text = report.to_string();
    for line in [
        "A1 holds  mu = 0.5, must be above 0",
        "A1 holds  l1 = 2, must be finite",
        "A5 holds  gamma = 0.75, must be above 0.5 (margin 1.5)",
        "A5 holds  gamma = 0.75, must be below 1 (margin 1.333)",
        "A5 FAILS  c0 = 0.2, must be at most 0.002849 (margin 0.01425)",
        "A5 FAILS  k0 = 2592, must be at least 1.296e7 (margin 0.0002)",
        "A8 holds  c0 = 0.2, must be at most 0.25 (margin 1.25)",
        "A8 holds  k0 = 2592, must be at least 1 (margin 2592)",
    ] {
        assert!(text.lines().any(|it| it == line), "{line}\n{text}");
    }
    assert_eq!(report.conditions()[0].value(), 0.5);
    let limit = |c0| {
        let report = plain_instance([c0, 1.0, 0.75]).assumptions(1e6);
        report.limit(Assumption::A5, "k0").unwrap().value()
    };
    assert_near(limit(0.2), 60_f64.powi(4), 1e-6);
    // With large steps the other limit binds: (μW_min)^(−1/γ) = 8^(4/3).
    assert_near(limit(24.0), 16.0, 1e-12);
}

#[test]
fn gamma_at_either_end_fails_and_leaves_no_admissible_schedule() {
    for gamma in [0.5, 1.0] {
        let instance = plain_instance([1e-3, 1e300, gamma]);
        let failing = failing(&instance, 1e300);
        assert!(failing.contains(&(Assumption::A8, "gamma")), "{gamma}");
        assert_eq!(instance.assumptions(1e6).admissible_schedule(), None);
        assert!(Bounds::new(&instance, Reading::Corrected).is_err());
    }
}

#[test]
fn one_missing_constant_makes_unknown_only_what_needs_it() {
    type Forget = fn(&mut Constants);
    let cases: [(Forget, &[&str]); 5] = [
        (|it| it.l1 = f64::INFINITY, &["l1", "c0", "n", "c0"]),
        (|it| it.l2 = f64::INFINITY, &["l2", "c0", "l2"]),
        (|it| it.c1_xi = f64::INFINITY, &["c1_xi", "n"]),
        (|it| it.c2_xi = f64::INFINITY, &["c2_xi"]),
        (|it| it.sigma4 = f64::INFINITY, &["sigma4"]),
    ];
    for (forget, expected) in cases {
        let mut problem = Constants::new(1.0, 1.0);
        (problem.l2, problem.l3, problem.c1_xi, problem.c2_xi) = (0.0, 0.0, 1.0, 0.0);
        problem.sigma4 = 1.0;
        forget(&mut problem);
        let report = Instance::new(1, problem, [0.01, 1.0, 0.75].try_into().unwrap())
            .and_then(|it| it.noise_spectrum(1.0, 1.0))
            .and_then(|it| it.weight_range(0.5, 2.0))
            .unwrap()
            .assumptions(1e6);
        let unknown = report.conditions().iter().filter(|it| it.is_unknown());
        assert_eq!(Vec::from_iter(unknown.map(Condition::quantity)), expected);
    }
}
