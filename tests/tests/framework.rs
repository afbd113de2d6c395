//! How claims are run and judged.

use std::cell::Cell;
use std::collections::HashSet;
use std::fs;
use std::path::PathBuf;

use polyak_claims::{Check, Claim, Context, Effort, Outcome, Report, Result, Run, property};
use polyak_rates::{Band, Estimate, Verdict};
use proptest::prop_assert;

fn verify(experiment: impl Fn(&Context) -> Result<Outcome> + 'static) -> Report {
    Claim::new("test", "", experiment).verify(&Run::new(Effort::Quick, 1))
}

fn near_zero(value: f64) -> Check {
    Check::new("the value", Estimate::new(value, 1.0), Band::equal(0.0))
}

#[test]
fn a_claim_passes_only_if_its_band_rejects_a_control() {
    let with = |control: f64| verify(move |_| Ok(near_zero(1.0).control("wrong", control).into()));
    assert_eq!(with(9.0).verdict(), Verdict::Pass);
    assert_eq!(with(2.0).verdict(), Verdict::Inconclusive);
    let uncontrolled = verify(|_| Ok(Check::new("exact", 0.0, Band::equal(0.0)).into()));
    assert_eq!(
        uncontrolled.objections(),
        ["a measured claim needs a control"]
    );
    assert!(!verify(|_| Ok(Outcome::new())).passed());
}

#[test]
fn noisy_checks_share_the_false_alarm_probability() {
    // The two-sided normal quantiles of 5e-5 and 5e-6 are 4.06 and 4.56.
    let claim = |count| {
        verify(move |_| {
            Ok((0..count)
                .map(|_| near_zero(4.3).control("wrong", 9.0))
                .collect())
        })
    };
    assert_eq!(claim(1).verdict(), Verdict::Fail);
    assert_eq!(claim(10).verdict(), Verdict::Pass);
}

#[test]
fn an_error_or_a_panic_fails_the_claim_with_its_message() {
    assert_eq!(
        verify(|_| Err("diverged".into())).objections(),
        ["diverged"]
    );
    assert_eq!(
        verify(|cx| panic!("{:?}", cx.effort())).objections(),
        ["panicked: Quick"]
    );
}

#[test]
fn a_shared_simulation_runs_once_and_ignores_who_asks() {
    let calls = Cell::new(0);
    let ask = |id: &str, run: &Run| {
        let simulate = |cx: &Context| {
            calls.set(calls.get() + 1);
            Ok(cx.seed())
        };
        *run.context(id).shared("key", simulate).unwrap()
    };
    let run = Run::new(Effort::Quick, 1);
    assert_eq!(ask("first", &run), ask("second", &run));
    assert_eq!(calls.get(), 1);
    assert_eq!(
        ask("first", &run),
        ask("third", &Run::new(Effort::Quick, 1))
    );
    assert_ne!(
        ask("first", &run),
        ask("first", &Run::new(Effort::Quick, 2))
    );
    assert_ne!(run.context("first").seed(), run.context("second").seed());
}

#[test]
fn a_false_property_fails_with_a_shrunk_input() {
    let report = verify(|cx| {
        let small = |x| {
            prop_assert!(x < 10);
            Ok(())
        };
        let even: fn(u8) -> bool = |x| x.is_multiple_of(2);
        Ok(
            Outcome::from(property::proptest(cx, "small", 100, 0..100, small))
                .check(property::quickcheck(cx, "even", 100, even)),
        )
    });
    let objections = report.objections();
    assert_eq!(objections.len(), 2);
    assert!(objections[0].ends_with("input: 10"), "{objections:?}");
}

#[test]
fn a_snapshot_fails_on_any_change_and_writes_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("constants.snap");
    assert!(property::compare(&path, "a = 1").is_err());
    assert!(!path.exists());
    property::bless(&path, "constants", "a = 1\nb = 2\n").unwrap();
    property::compare(&path, "a = 1\nb = 2\n").unwrap();
    assert!(property::compare(&path, "a = 1\n").is_err());
    let changed = property::compare(&path, "a = 1\nb = 4\n").unwrap_err();
    assert_eq!(
        changed.to_string(),
        "1 of its lines changed\n- b = 2\n+ b = 4"
    );
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
}

#[test]
fn ids_are_distinct_and_in_a_known_group() {
    let groups = polyak_claims::GROUPS.map(|group| group.name);
    let mut seen = HashSet::new();
    for claim in polyak_claims::claims() {
        let id = claim.id();
        let (group, name) = id.split_once('/').expect(id);
        let plain = |c: char| matches!(c, 'a'..='z' | '0'..='9' | '-' | '/' | '.');
        assert!(groups.contains(&group) && name.chars().all(plain), "{id}");
        // A figure's file is named by the id, with hyphens for slashes.
        assert!(seen.insert(id.replace('/', "-")), "{id}");
    }
}

/// The library is built with no test harness, so a test there would never run.
#[test]
fn no_test_hides_among_the_claims() {
    let mut paths = vec![PathBuf::from("src")];
    while let Some(path) = paths.pop() {
        if path.is_dir() {
            paths.extend(path.read_dir().unwrap().map(|entry| entry.unwrap().path()));
        } else if path.extension().is_some_and(|it| it == "rs") {
            let source = fs::read_to_string(&path).unwrap();
            assert!(
                !source.contains("#[test]"),
                "move the tests out of {path:?}"
            );
        }
    }
}
