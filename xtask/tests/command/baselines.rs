//! Runs that are judged against earlier ones, and what they write for CI.

use std::fs;
use std::process::Output;

use serde_json::{Value, json};
use xshell::{Shell, TempDir};

use crate::{assert_refused, text, xtask};

/// A claim with a slope, which takes a fraction of a second.
const CLAIM: &str = "bootstrap/lemma-2";

struct Folder(TempDir);

impl Folder {
    /// Holds `first/report.json` and `saved.json`, from seed 5.
    fn after_a_run() -> Self {
        let folder = Self(Shell::new().unwrap().create_temp_dir().unwrap());
        let save = ["--save-baseline", &folder.path("saved.json")];
        assert!(folder.verify(CLAIM, "5", "first", &save).status.success());
        folder
    }

    fn path(&self, name: &str) -> String {
        self.0.path().join(name).to_str().unwrap().to_owned()
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn json(&self, name: &str) -> Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    fn verify(&self, claim: &str, seed: &str, out: &str, more: &[&str]) -> Output {
        let out = self.path(out);
        xtask(
            &[
                &["verify", claim, "--quick", "--seed", seed, "--out", &out],
                more,
            ]
            .concat(),
        )
    }

    /// Runs seed 6, into `second`, against a copy of a report with some values replaced.
    fn against(&self, report: &str, changes: &[(&str, Value)]) -> Output {
        let mut report = self.json(report);
        for (place, value) in changes {
            *report.pointer_mut(place).unwrap() = value.clone();
        }
        let (baseline, junit) = (self.path("changed"), self.path("junit.xml"));
        fs::write(&baseline, report.to_string()).unwrap();
        self.verify(
            CLAIM,
            "6",
            "second",
            &["--baseline", &baseline, "--junit", &junit],
        )
    }
}

#[test]
fn another_seed_passes_against_a_report_or_a_saved_baseline() {
    let folder = Folder::after_a_run();
    for report in ["first/report.json", "saved.json"] {
        let output = folder.against(report, &[]);
        let errors = text(&output.stderr);
        assert!(output.status.success(), "{errors}");
        assert!(errors.contains("0 of 3 measurements moved"), "{errors}");
    }
    let report = folder.json("second/report.json");
    assert_eq!(report["claims"][0]["baseline"], "same");
    assert_eq!(report["version"], env!("CARGO_PKG_VERSION"));
    assert!(
        folder
            .read("junit.xml")
            .contains(r#"tests="1" failures="0""#)
    );
    assert!(!folder.read("second/summary.md").contains("Failures"));
}

#[test]
fn a_moved_slope_level_or_headline_fails_everywhere() {
    let folder = Folder::after_a_run();
    let first = folder.json("first/report.json");
    for place in [
        "/claims/0/measured",
        "/claims/0/checks/0/measured",
        "/claims/0/checks/0/log_level/measured",
        "/claims/0/checks/1/measured",
    ] {
        let moved = first.pointer(place).unwrap().as_f64().unwrap() - 0.25;
        let output = folder.against("first/report.json", &[(place, json!(moved))]);
        assert_eq!(output.status.code(), Some(1), "{place}");
        assert!(text(&output.stdout).starts_with("FAIL"));
        assert!(text(&output.stderr).contains("--quick --seed 6 --baseline"));
        for file in ["junit.xml", "second/summary.md", "second/index.html"] {
            assert!(folder.read(file).contains("moved from the baseline's"));
        }
        assert!(folder.read("junit.xml").contains(r#"failures="1""#));
        assert_eq!(
            folder.json("second/report.json")["claims"][0]["passed"],
            false
        );
    }
    let page = folder.read("second/index.html");
    assert!(page.find("mark fail").unwrap() < page.find("<details>").unwrap());
}

#[test]
fn what_the_baseline_lacks_or_has_beyond_the_run_is_reported_and_not_failed() {
    let folder = Folder::after_a_run();
    for (place, value, words) in [
        (
            "/claims/0/id",
            json!("saddle/other"),
            "new since the baseline",
        ),
        (
            "/claims/0/id",
            json!(format!("{CLAIM}/old")),
            "no longer run",
        ),
        (
            "/claims/0/checks/1/name",
            json!("old"),
            "no passing record of: the gap",
        ),
        (
            "/claims/0/checks/1/passed",
            json!(false),
            "no passing record of: the gap",
        ),
    ] {
        let output = folder.against("first/report.json", &[(place, value)]);
        assert!(output.status.success());
        assert!(text(&output.stderr).contains(words), "{words}");
        assert!(folder.read("second/summary.md").contains(words));
    }
}

#[test]
fn saving_some_claims_keeps_the_others_and_a_failed_run_saves_nothing() {
    let folder = Folder::after_a_run();
    let (before, saved) = (folder.json("saved.json"), folder.path("saved.json"));
    folder.verify(crate::CLAIM, "6", "second", &["--save-baseline", &saved]);
    let after = folder.json("saved.json");
    assert_eq!(after["claims"][0], before["claims"][0]);
    assert_eq!(after["claims"][1]["id"], crate::CLAIM);

    folder.against("saved.json", &[("/claims/0/checks/0/measured", json!(0))]);
    let both = [
        "--baseline",
        &folder.path("changed"),
        "--save-baseline",
        &saved,
    ];
    let output = folder.verify(CLAIM, "6", "second", &both);
    assert!(text(&output.stderr).contains("no baseline was saved"));
    assert_eq!(folder.json("saved.json"), after);
}

#[test]
fn a_baseline_that_cannot_be_used_is_refused_before_anything_runs() {
    let folder = Folder::after_a_run();
    let refused = |name: &str, effort: &str, cause: &str| {
        assert_refused(
            &["verify", effort, "--baseline", &folder.path(name)],
            1,
            cause,
        );
    };
    refused("absent.json", "--quick", "make one with --save-baseline");
    refused(
        "first/summary.md",
        "--quick",
        "is not a report of the claims",
    );
    refused("saved.json", "--full", "use the same effort");
    let empty = folder.against("saved.json", &[("/claims", json!([]))]);
    assert!(text(&empty.stderr).contains("holds no claims") && empty.stdout.is_empty());
}

#[test]
fn the_history_draws_each_run_in_a_folder() {
    let folder = Folder::after_a_run();
    folder.against("saved.json", &[("/claims/0/checks/0/measured", json!(0))]);
    fs::remove_file(folder.path("saved.json")).unwrap();
    let output = xtask(&[
        "history",
        &folder.path(""),
        "--out",
        &folder.path("history.html"),
    ]);
    assert!(output.status.success(), "{}", text(&output.stderr));
    let page = folder.read("history.html");
    assert!(page.contains("in 2 runs") && page.contains(">failed</text>"));
    // A marker for each run, and one for each verdict in the legend.
    assert_eq!(page.matches("<circle").count(), 4);
    fs::create_dir(folder.path("empty")).unwrap();
    assert_refused(&["history", &folder.path("empty")], 1, "holds no reports");
}
