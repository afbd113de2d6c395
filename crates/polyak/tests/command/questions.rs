//! `polyak summary` and `polyak predict`.

use crate::support::{Folder, cells, column, text};

fn saved_fit() -> Folder {
    let folder = Folder::with_rows(3000);
    let fit = folder.json("fit data.csv --formula 'y ~ x + g' --save fit.state");
    assert_eq!(folder.json("summary fit.state"), fit);
    folder
}

fn numbers(row: &[String]) -> Vec<f64> {
    row.iter().map(|cell| cell.parse().unwrap()).collect()
}

#[test]
fn the_level_and_simultaneous_intervals_set_the_reach() {
    let folder = saved_fit();
    // Normal quantiles; four simultaneous intervals lie between one and Bonferroni's 2.50.
    for (flags, reach) in [
        ("", 1.95..1.98),
        ("--level 0.99", 2.57..2.60),
        ("--simultaneous", 2.2..2.7),
    ] {
        let result = folder.json(&format!("summary fit.state {flags}"));
        let [estimate, error, upper] =
            ["estimate", "std_error", "upper"].map(|field| column(&result, field)[1]);
        assert!(reach.contains(&((upper - estimate) / error)), "{flags}");
    }
    folder.refuses("summary fit.state --level 2", 2, &["level"]);
}

#[test]
fn expressions_and_tests_appear_in_every_format() {
    let folder = saved_fit();
    let summary = "summary fit.state --estimate '-gc / gb' --test g --test x,gb,gc";
    let result = folder.json(summary);
    let estimates = column(&result, "estimate");
    assert_eq!(
        result["estimates"][0]["estimate"],
        -estimates[3] / estimates[2]
    );
    assert_eq!(
        [
            &result["tests"][0]["degrees_of_freedom"],
            &result["tests"][1]["degrees_of_freedom"]
        ],
        [2, 3]
    );
    let table = cells(&folder.stdout(&format!("{summary} --format csv")));
    assert_eq!(
        [&table[5][0], &table[6][0], &table[7][7]],
        ["'-gc / gb", "g", "3"]
    );
    assert!(folder.stdout(summary).contains("\nx, gb, gc "));
    folder.refuses("summary fit.state --estimate 'x / gd'", 2, &["gd"]);
    folder.refuses("summary fit.state --test h", 2, &["h"]);
}

#[test]
fn the_covariance_is_that_of_the_replicas() {
    let folder = saved_fit();
    let replicas = cells(&folder.stdout("summary fit.state --replicas"));
    let covariance = cells(&folder.stdout("summary fit.state --covariance"));
    assert_eq!(
        (replicas.len(), &replicas[0][..]),
        (1001, &covariance[0][1..])
    );
    let replicas: Vec<_> = replicas[1..].iter().map(|row| numbers(row)).collect();
    let mean = |of: &dyn Fn(&Vec<f64>) -> f64| replicas.iter().map(of).sum::<f64>() / 1000.0;
    let expected =
        (mean(&|row| row[0] * row[2]) - mean(&|row| row[0]) * mean(&|row| row[2])) * 1000.0 / 999.0;
    assert!((numbers(&covariance[1][1..])[2] / expected - 1.0).abs() < 1e-6);
}

#[test]
fn predict_gives_one_line_for_each_row_and_names_an_unseen_level() {
    let folder = saved_fit();
    let estimates = column(&folder.json("summary fit.state"), "estimate");
    let output = folder.pipe(b"g,x\nc,0.5\nb,NA\nzebra,1\na,0\n", "predict fit.state -");
    let table = cells(&text(&output.stdout));
    assert!(output.status.success() && table.len() == 5);
    assert_eq!(table[0], ["estimate", "std_error", "lower", "upper"]);
    assert!(
        (numbers(&table[1])[0] - (estimates[0] + 0.5 * estimates[1] + estimates[3])).abs() < 1e-12
    );
    assert!(table[2..4].concat().iter().all(String::is_empty));
    assert!(text(&output.stderr).contains("line 4") && text(&output.stderr).contains("zebra"));

    folder.write(
        "many.csv",
        format!("g,x\n{}yak,1\n", "zebra,1\n".repeat(100)),
    );
    let warnings = text(&folder.run("predict fit.state many.csv").stderr);
    assert!(
        warnings.lines().count() == 3 && warnings.contains("yak") && warnings.contains("99 more")
    );

    folder.write("other.csv", "x,h\n1,2\n");
    folder.refuses("predict fit.state other.csv", 1, &["other.csv", "g"]);
}
