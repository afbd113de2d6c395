//! Absorbed effects and two-way clusters.

use serde_json::json;

use crate::support::{Folder, cells, column, text};

const FIT: &str = "fit panel.csv --formula 'y ~ x | unit'";

/// Forty units of five rows, numbered from -1, and a row alone. y = 2x + 10·unit + noise, and within
/// each unit the noise has mean 0 and no correlation with x.
fn panel() -> Folder {
    let mut lines = String::from("y,x,unit,period\n5,1,alone,0\n");
    for unit in -1..39_i32 {
        for (period, noise) in (0..).zip([2, -1, -2, -1, 2]) {
            let x = period + unit;
            let y = 2 * x + 10 * unit + noise * (unit % 3 + 2) + [1, -2, 0, 2, -1][period as usize];
            lines += &format!("{y},{x},{unit},{period}\n");
        }
    }
    let folder = Folder::with_rows(0);
    folder.write("panel.csv", lines);
    folder
}

#[test]
fn a_fit_names_its_factors_and_writes_their_effects() {
    let folder = panel();
    let fit = folder.json(&format!("{FIT} --effects effects.csv --save fit.state"));
    assert!((column(&fit, "estimate")[0] - 2.0).abs() < 1e-6);
    assert_eq!(fit["rows_used"], 200);
    let absorbed = json!({
        "factors": [{"name": "unit", "levels": 40}],
        "singletons": 1, "without_variation": 0, "bias_corrected": false,
    });
    assert_eq!(fit["absorbed"], absorbed);
    let effects = cells(&text(&folder.read("effects.csv")));
    assert_eq!(effects[0], ["factor", "level", "effect", "component"]);
    assert_eq!(effects.len(), 41);
    for row in &effects[1..] {
        let [level, effect] = [1, 2].map(|at| row[at].parse::<f64>().unwrap());
        assert!(
            row[0] == "unit" && (effect - 10.0 * level).abs() < 1e-4,
            "{row:?}"
        );
    }

    let table = folder.stdout("summary fit.state --effects again.csv --report page.html");
    assert_eq!(folder.read("again.csv"), folder.read("effects.csv"));
    for shown in [table, text(&folder.read("page.html"))] {
        assert!(
            shown.contains("unit (40 levels)") && shown.contains("1 alone"),
            "{shown}"
        );
    }
    folder.stdout("fit panel.csv --formula 'y ~ x' --save pooled.state");
    let table = folder.stdout("table pooled.state fit.state --format csv");
    assert!(table.contains("controls,Absorbed: unit,,no,yes"), "{table}");
}

#[test]
fn an_unseen_level_gets_an_empty_cell_and_a_message() {
    let folder = panel();
    folder.stdout(&format!("{FIT} --save fit.state"));
    let output = folder.pipe(b"x,unit\n1,3\n1,zebra\n1,alone\n", "predict fit.state -");
    let (table, message) = (cells(&text(&output.stdout)), text(&output.stderr));
    assert!((table[1][0].parse::<f64>().unwrap() - 32.0).abs() < 1e-4);
    assert!(table.len() == 4 && table[2..].concat().concat().is_empty());
    assert!(output.status.success() && message.contains("zebra") && message.contains("alone"));
}

#[test]
fn effects_need_a_bar_and_a_file_of_their_own() {
    let folder = panel();
    folder.refuses(
        "fit absent.csv --formula 'y ~ x' --effects e.csv",
        2,
        &["--effects", "bar"],
    );
    for flags in [
        "--effects panel.csv",
        "--effects e --save e",
        "--effects e --report e",
    ] {
        folder.refuses(&format!("{FIT} {flags}"), 2, &["--effects", "overwrite"]);
    }
    assert_eq!(folder.names(), ["data.csv", "panel.csv"]);
}

#[test]
fn a_second_cluster_gives_two_way_errors() {
    let folder = Folder::with_randhie();
    let fit = folder.json(
        "fit tests/data/randhie.csv --formula 'mdvis ~ lncoins + idp + disea' \
         --cluster zper --cluster year --interval sandwich",
    );
    assert_eq!([&fit["clusters"], &fit["second_clusters"]], [5912, 5]);
    assert_eq!(fit["second_cluster"], "year");
    // The largest of fixest's errors by person, by year and by both, each corrected for 5 clusters.
    let expected = [0.1321805285, 0.0278645858, 0.1243459018, 0.0117720021];
    for (error, expected) in column(&fit, "std_error").into_iter().zip(expected) {
        assert!((error / expected - 1.0).abs() < 1e-6, "{error}");
    }
}
