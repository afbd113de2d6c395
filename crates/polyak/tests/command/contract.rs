//! What `polyak fit` prints.

use serde_json::json;

use crate::support::{Folder, MODEL, cells, column, csv, rows, text};

const VISITS: &str =
    "fit tests/data/randhie.csv --formula 'mdvis ~ lncoins + idp + disea' --family poisson";
// From statsmodels' Poisson model, with HC0 errors and with errors clustered by person.
const ESTIMATES: [f64; 4] = [0.737024369, -0.073502695, -0.272044688, 0.040884036];
const HC0: [f64; 4] = [0.02349692, 0.00578206, 0.02676018, 0.00143687];
const CLUSTERED: [f64; 4] = [0.03692635, 0.00892227, 0.04091002, 0.00233880];

#[test]
fn a_real_file_gives_the_exact_fit_and_its_robust_errors() {
    let folder = Folder::with_randhie();
    // 1000 replicas leave a standard error uncertain by 2.2%, so 10% is 4.5 deviations.
    for (flags, errors, tolerance) in [
        ("", HC0, 0.1),
        ("--cluster zper", CLUSTERED, 0.1),
        ("--interval sandwich", HC0, 0.005),
    ] {
        let result = folder.json(&format!("{VISITS} {flags}"));
        assert_eq!(
            [
                &result["rows_used"],
                &result["rows_dropped"],
                &result["warnings"]
            ],
            [&json!(20190), &json!(0), &json!([])]
        );
        for (term, (estimate, error)) in column(&result, "estimate")
            .into_iter()
            .zip(column(&result, "std_error"))
            .enumerate()
        {
            assert!(
                (estimate - ESTIMATES[term]).abs() < 0.01 * HC0[term],
                "{flags}: {estimate}"
            );
            assert!(
                (error / errors[term] - 1.0).abs() < tolerance,
                "{flags}: {error}"
            );
        }
    }
}

#[test]
fn a_collinear_term_keeps_its_place_and_the_warning_goes_to_standard_error() {
    let folder = Folder::with_rows(300);
    let fit = "fit data.csv --formula 'y ~ x + I(2 * x) + g'";
    let result = folder.json(fit);
    let names: Vec<_> = result["terms"]
        .as_array()
        .unwrap()
        .iter()
        .map(|term| term["name"].as_str().unwrap())
        .collect();
    assert_eq!(names, ["(Intercept)", "x", "I(2 * x)", "gb", "gc"]);
    assert_eq!(result["replicas"], 1000);
    for field in ["estimate", "std_error", "lower", "upper", "p_value"] {
        assert!(
            result["terms"][2].get(field).unwrap().is_null() && result["terms"][1][field].is_f64()
        );
    }
    assert_eq!(result["warnings"][0]["code"], "collinear");
    assert_eq!(result["warnings"][0]["terms"], json!(["I(2 * x)"]));

    let message = result["warnings"][0]["message"].as_str().unwrap();
    let output = folder.run(fit);
    assert_eq!(
        text(&output.stderr),
        format!("warning [collinear]: {message}\n")
    );
    assert!(
        text(&output.stdout)
            .lines()
            .any(|line| line.starts_with("I(2 * x)") && line.ends_with("collinear"))
    );
}

#[test]
fn the_table_names_the_event_the_clusters_and_the_columns_to_blame() {
    let folder = Folder::with_rows(0);
    folder.write(
        "data.csv",
        csv(&rows(300, 1)) + "1,yes,NA,a\n1,no,,b\n,no,0,c\n",
    );
    let output =
        folder.run("fit data.csv --formula 'b ~ x' --family logistic --cluster g --level 0.9");
    let table = text(&output.stdout);
    for words in [
        "301 used, 2 dropped (2 without x)",
        "b is yes",
        "3 by g",
        "lower 90%",
        "of the exact optimum",
    ] {
        assert!(table.contains(words), "{table} lacks {words}");
    }
    assert_eq!(
        text(&output.stderr),
        "",
        "no progress bar is drawn on a pipe"
    );
}

#[test]
fn csv_has_the_digits_of_json_and_ratios_are_their_exponentials() {
    let folder = Folder::with_rows(300);
    let fit = "fit data.csv --formula 'b ~ x + g' --family logistic";
    let result = folder.json(&format!("{fit} --ratios"));
    let plain = cells(&folder.stdout(&format!("{fit} --format csv")));
    let ratios = cells(&folder.stdout(&format!("{fit} --format csv --ratios")));
    assert_eq!(
        plain[0],
        ["name", "estimate", "std_error", "lower", "upper", "p_value"]
    );
    assert_eq!(ratios[0][1], "odds_ratio");
    let numbers = |table: &[Vec<String>], at: usize| {
        table[1..]
            .iter()
            .map(|row| row[at].parse().unwrap())
            .collect::<Vec<f64>>()
    };
    for (at, field) in [(1, "estimate"), (3, "lower"), (4, "upper")] {
        assert_eq!(numbers(&plain, at), column(&result, field));
        assert_eq!(
            numbers(&ratios, at),
            column(&result, field)
                .into_iter()
                .map(f64::exp)
                .collect::<Vec<_>>()
        );
    }
    assert_eq!(result["ratios"][1]["estimate"], numbers(&ratios, 1)[1]);
}

#[test]
fn the_bits_depend_on_the_seed_and_not_on_the_threads() {
    let folder = Folder::with_rows(25_000);
    for mode in [
        "",
        "--stream",
        "--plain 0.5,10,0.75",
        "--family quantile --tau 0.3",
        "--cluster x --memory 1M",
    ] {
        let fit = |flags: &str| {
            column(
                &folder.json(&format!("fit data.csv {MODEL} {mode} {flags}")),
                "lower",
            )
        };
        let single = fit("--threads 1");
        assert_eq!(fit("--threads 2"), single, "{mode}");
        assert_eq!(fit("--threads 7"), single, "{mode}");
        assert_ne!(fit("--seed 2"), single, "{mode}");
    }
}

#[test]
fn plain_is_the_mean_of_the_iterates() {
    let folder = Folder::with_rows(0);
    folder.write("data.csv", "y,x\n1,1\n3,2\n");
    // With steps 1/(1 + k): θ₀ = 0, θ₁ = 1/2, θ₂ = 1/2 + 2·(3 − 1)/3 = 11/6.
    let result = folder.json("fit data.csv --formula 'y ~ x - 1' --plain 1,1,1");
    assert!((column(&result, "estimate")[0] - 7.0 / 9.0).abs() < 1e-15);
    assert_eq!(
        [&result["interval"], &result["gap"]],
        [&json!("basic"), &json!(null)]
    );
}

#[test]
fn help_has_examples_and_completions_know_the_flags() {
    let folder = Folder::with_rows(0);
    for command in [
        "",
        "fit",
        "summary",
        "predict",
        "table",
        "merge",
        "completions",
    ] {
        assert!(
            folder
                .stdout(&format!("{command} --help"))
                .contains(&format!("\n  polyak {command}"))
        );
    }
    for shell in ["bash", "zsh", "fish"] {
        let script = folder.stdout(&format!("completions {shell}"));
        assert!(script.contains("simultaneous") && script.contains("poisson"));
    }
}
