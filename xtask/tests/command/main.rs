//! `cargo xtask` as it is typed.

mod baselines;

use std::process::{Command, Output};

use serde_json::Value;
use xshell::Shell;

/// A claim that takes a fraction of a second.
const CLAIM: &str = "bootstrap/replicas";

fn xtask(arguments: &[&str]) -> Output {
    Command::new(env!("CARGO_BIN_EXE_xtask"))
        .args(arguments)
        .output()
        .unwrap()
}

fn text(bytes: &[u8]) -> &str {
    str::from_utf8(bytes).unwrap()
}

#[track_caller]
fn assert_refused(arguments: &[&str], status: i32, cause: &str) {
    let output = xtask(arguments);
    assert_eq!(output.status.code(), Some(status));
    assert!(
        text(&output.stderr).contains(cause),
        "{}",
        text(&output.stderr)
    );
}

#[test]
fn a_run_prints_a_line_a_claim_and_writes_its_report_page_and_figures() {
    let shell = Shell::new().unwrap();
    let folder = shell.create_temp_dir().unwrap();
    shell.change_dir(folder.path());
    let verify = |seed| {
        let out = folder.path().to_str().unwrap();
        let output = xtask(&["verify", CLAIM, "--quick", "--seed", seed, "--out", out]);
        assert!(output.status.success(), "{}", text(&output.stderr));
        assert_eq!(text(&output.stdout).lines().count(), 1);
        let report: Value = serde_json::from_str(&shell.read_file("report.json").unwrap()).unwrap();
        report["claims"][0].clone()
    };
    let claim = verify("5");
    assert_eq!(claim["id"], CLAIM);
    assert_eq!(claim["passed"], true);
    assert_eq!(claim["controls"][0]["rejected"], true);
    assert!(claim["expected"].is_string() && claim["std_error"].as_f64().unwrap() > 0.0);
    let figure = shell
        .read_file(claim["figures"][0].as_str().unwrap())
        .unwrap();
    assert!(figure.contains("<svg"));
    assert!(
        shell
            .read_file("index.html")
            .unwrap()
            .contains("--quick --seed 5")
    );
    assert_eq!(verify("5")["measured"], claim["measured"]);
    assert_ne!(verify("6")["measured"], claim["measured"]);
}

#[test]
fn the_list_honours_the_filter_and_the_effort() {
    let ids = |effort: &str| {
        let output = xtask(&["verify", "bootstrap/cov", "--list", effort]);
        let id = |line: &str| line.split(' ').next().unwrap().to_owned();
        text(&output.stdout).lines().map(id).collect::<Vec<_>>()
    };
    assert_eq!(ids("--quick"), ["bootstrap/coverage"]);
    let full = ids("--full");
    assert!(full.len() > 1 && full.iter().all(|id| id.starts_with("bootstrap/coverage")));
}

#[test]
fn a_run_that_would_check_nothing_is_an_error() {
    assert_refused(
        &["verify", "lemma-12"],
        1,
        "no claim's id starts with \"lemma-12\"",
    );
    assert_refused(
        &["verify", "bootstrap/lemma-13", "--quick"],
        1,
        "--quick leaves out",
    );
}

#[test]
fn bad_usage_names_its_cause() {
    assert_refused(&["verify", "--quick", "--full"], 2, "--full");
    assert_refused(&["verify", "--seed", "one"], 2, "--seed");
    assert_refused(&["mutants", "--shard", "3/2"], 2, "K from 1 to N");
    assert_refused(&["semver", "no-such-tag"], 1, "\"no-such-tag\"");
}
