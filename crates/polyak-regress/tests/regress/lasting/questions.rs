//! Later questions, against statsmodels 0.15 with HC0 errors.

use std::sync::LazyLock;

use polyak_regress::IntervalKind::{Basic, Normal, Percentile, Sandwich};
use polyak_regress::{ErrorKind, Family, Fit, IntervalKind, Options, Prediction};

use super::tables::{Csv, SITES, visits};

static BOOTSTRAPPED: LazyLock<Fit> = LazyLock::new(|| Csv::randhie().fit(&visits()));
static SANDWICHED: LazyLock<Fit> =
    LazyLock::new(|| Csv::randhie().fit(&visits().interval(Sandwich)));

#[track_caller]
fn assert_close(value: Option<f64>, expected: f64, relative: f64) {
    assert!(
        (value.unwrap() / expected - 1.0).abs() <= relative,
        "{value:?} is not {expected}"
    );
}

fn predictions(fit: &Fit, header: &str, lines: &[&str], kind: IntervalKind) -> Vec<Prediction> {
    let rows = Csv::new(header, lines.iter().map(|line| line.to_string()));
    fit.predict(rows.source(), 0.95, kind)
        .unwrap()
        .flat_map(Result::unwrap)
        .collect()
}

#[test]
fn a_ratio_has_the_error_of_the_delta_method() {
    for (kind, tolerance) in [(Sandwich, 1e-3), (Normal, 0.1), (Percentile, 0.1)] {
        let ratio = BOOTSTRAPPED.estimate("physlm / disea", 0.95, kind).unwrap();
        assert_close(ratio.estimate, 8.0053676, 1e-4);
        assert_close(ratio.std_error, 1.1373342, tolerance);
        let called =
            BOOTSTRAPPED.estimate_with("physlm / disea", |theta| theta[5] / theta[6], 0.95, kind);
        assert_eq!(called.unwrap(), ratio);
    }
}

#[test]
fn one_coefficient_answers_every_question_as_the_table_does() {
    for kind in [Normal, Basic, Percentile] {
        let row = &BOOTSTRAPPED.terms_at(0.9, kind).unwrap()[8];
        let asked = BOOTSTRAPPED.estimate("hlthf", 0.9, kind).unwrap();
        assert_close(asked.upper, row.upper.unwrap(), 1e-12);
        assert_close(asked.p_value, row.p_value.unwrap(), 1e-9);
    }
    let few = Csv::simulated(25, 0, 1).fit(&Options::builder("y ~ o"));
    assert_close(
        Some(few.test(&["o"]).unwrap().p_value),
        few.terms()[1].p_value.unwrap(),
        1e-9,
    );
}

#[test]
fn a_joint_test_is_walds() {
    let health = ["hlthg", "hlthf", "hlthp"];
    let test = SANDWICHED.test(&health).unwrap();
    assert_close(Some(3.0 * test.statistic), 9.3419365, 1e-3);
    assert_close(Some(test.p_value), 0.025073728, 1e-2);
    assert_close(
        Some(3.0 * BOOTSTRAPPED.test(&health).unwrap().statistic),
        9.3419365,
        0.2,
    );

    let sites = Csv::randhie().fit(&Options::builder(SITES).interval(Sandwich));
    for names in [&["factor(site)"][..], &["site", "factor(site)3"]] {
        let test = sites.test(names).unwrap();
        assert_eq!(
            (test.degrees_of_freedom, &test.terms[..]),
            (5, &sites.names()[2..])
        );
        assert_close(Some(5.0 * test.statistic), 289.395111, 1e-6);
    }
}

#[test]
fn simultaneous_intervals_hold_the_stated_share_of_the_replicas() {
    let (bootstrap, band) = (
        BOOTSTRAPPED.bootstrap().unwrap(),
        BOOTSTRAPPED.simultaneous(0.9).unwrap(),
    );
    let share_within = |terms: &[polyak_regress::Term]| {
        let within = |replica: &&[f64]| {
            terms
                .iter()
                .zip(*replica)
                .all(|(term, &value)| (term.lower..=term.upper).contains(&Some(value)))
        };
        bootstrap.replicas().chunks(10).filter(within).count() as f64 / 1000.0
    };
    assert!(
        (0.9..0.915).contains(&share_within(&band)),
        "{}",
        share_within(&band)
    );
    assert!(share_within(&BOOTSTRAPPED.terms_at(0.9, Normal).unwrap()) < 0.6);
    for term in band {
        assert_eq!(
            term.p_value < Some(0.1),
            term.lower > Some(0.0) || term.upper < Some(0.0)
        );
    }
    // Without replicas, Bonferroni's rule for ten terms: the normal quantile at 1 − 0.05/20.
    let term = &SANDWICHED.simultaneous(0.95).unwrap()[0];
    assert_close(
        term.upper,
        term.estimate.unwrap() + 2.8070338 * term.std_error.unwrap(),
        1e-7,
    );
}

#[test]
fn predictions_are_on_the_outcomes_scale() {
    let header = "lncoins,idp,lpi,fmde,physlm,disea,hlthg,hlthf,hlthp";
    let lines = [
        "4.61512,1,6.907755,0,0,13.73189,1,0,0",
        "3.258096,0,6.907755,8.294049,0,13.8,1,0,0",
    ];
    let expected = [
        [2.4794378, 0.11868965, 2.2573898, 2.7233276],
        [2.5649379, 0.062740179, 2.4448706, 2.6909018],
    ];
    for (kind, tolerance) in [(Sandwich, 1e-3), (Normal, 0.1), (Basic, 0.1)] {
        let rows = predictions(&BOOTSTRAPPED, header, &lines, kind);
        assert_eq!(rows.len(), 2);
        for (row, [estimate, std_error, lower, upper]) in rows.iter().zip(expected) {
            assert_close(row.estimate, estimate, 1e-5);
            assert_close(row.std_error, std_error, tolerance);
            assert_close(row.lower, lower, 0.15 * tolerance);
            assert_close(row.upper, upper, 0.15 * tolerance);
        }
    }
}

#[test]
fn each_row_keeps_its_place_when_it_cannot_be_predicted() {
    let options = Options::builder("count ~ x + g + offset(o)").family(Family::Poisson);
    let fit = Csv::simulated(500, 0, 2).fit(&options.levels("g", ["a", "b", "c", "unused"]));
    let lines = [
        "0,a,0",
        "NA,a,0",
        "0,zebra,0",
        "0,unused,0",
        "1e6,a,0",
        "0,a,1",
    ];
    let rows = predictions(&fit, "x,g,o", &lines, Normal);
    let intercept = &fit.terms()[0];
    assert_close(rows[0].estimate, intercept.estimate.unwrap().exp(), 1e-12);
    assert_close(
        rows[5].estimate,
        (intercept.estimate.unwrap() + 1.0).exp(),
        1e-12,
    );
    assert_eq!(rows[1], Prediction::default());
    for (row, cause) in rows[2..5].iter().zip(["zebra", "gunused", "overflows"]) {
        assert!(
            row.estimate.is_none() && row.problem.as_ref().unwrap().contains(cause),
            "{row:?}"
        );
    }
}

#[test]
fn a_question_that_has_no_answer_says_why() {
    let fit = Csv::simulated(300, 0, 3).fit(&Options::builder("y ~ x + I(2 * x) + o + g"));
    let estimate = |expression| fit.estimate(expression, 0.95, Normal).unwrap_err();
    for (error, kind, cause) in [
        (estimate("x / I(2 * x)"), ErrorKind::Data, "collinear"),
        (
            estimate("log(-x)"),
            ErrorKind::Data,
            "at the estimated coefficients",
        ),
        (
            estimate("log(o + sqrt(o^2) + (o^2 > 0.5))"),
            ErrorKind::Data,
            "log(o",
        ),
        (estimate("x +"), ErrorKind::Usage, "x +"),
        (
            fit.test(&["I(2 * x)"]).unwrap_err(),
            ErrorKind::Data,
            "collinear",
        ),
        (
            fit.test(&["Intercept"]).unwrap_err(),
            ErrorKind::Usage,
            "did you mean (Intercept)?",
        ),
        (
            fit.test(&[] as &[&str]).unwrap_err(),
            ErrorKind::Usage,
            "at least one",
        ),
        (
            fit.simultaneous(95.0).unwrap_err(),
            ErrorKind::Usage,
            "level is 95",
        ),
    ] {
        assert!(
            error.kind() == kind && error.to_string().contains(cause),
            "{error:?}"
        );
    }
}
