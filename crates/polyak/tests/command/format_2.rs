//! States that release 0.1.1 saved from parts of randhie.csv, with what it printed of them. If a
//! test fails, mend the code: the files are what users have.

use std::collections::BTreeMap;
use std::fs;

use serde_json::Value;

use crate::support::{Folder, cells, repository};

#[track_caller]
fn assert_same(name: &str, printed: &str, recorded: &Value, tolerance: f64) {
    let lines = recorded.as_array().unwrap().iter();
    let recorded = Vec::from_iter(lines.map(|line| line.as_str().unwrap())).join("\n");
    let [printed, recorded] = [printed, &recorded].map(|text| cells(text).concat());
    assert_eq!(printed.len(), recorded.len(), "{name}");
    for (printed, recorded) in printed.iter().zip(&recorded) {
        let is_same = match [printed, recorded].map(|cell| cell.parse::<f64>()) {
            [Ok(now), Ok(then)] => (now - then).abs() <= tolerance * (then.abs() + 1e-3),
            _ => printed == recorded,
        };
        assert!(is_same, "{name}: {printed} was {recorded}");
    }
}

#[test]
fn each_kind_of_state_gives_its_table_and_predictions_and_a_stream_goes_on() {
    let (folder, saved) = (
        Folder::with_randhie(),
        repository().join("tests/data/format-2"),
    );
    let rows = fs::read_to_string(folder.path("tests/data/randhie.csv")).unwrap();
    let rows = Vec::from_iter(rows.lines());
    folder.write("few.csv", rows[..601].join("\n"));
    folder.write("new.csv", [&rows[..4], &rows[20..30]].concat().join("\n"));
    let results = fs::read(saved.join("results.json")).unwrap();
    let results: BTreeMap<String, Value> = serde_json::from_slice(&results).unwrap();
    assert_eq!(results.len(), saved.read_dir().unwrap().count() - 1);
    for (name, then) in results {
        folder.write(
            "state",
            fs::read(saved.join(format!("{name}.state"))).unwrap(),
        );
        let summary = folder.stdout("summary state --format csv --statistics");
        assert_same(&name, &summary, &then["summary"], 1e-8);
        let predictions = folder.stdout("predict state new.csv");
        assert_same(&name, &predictions, &then["predictions"], 1e-8);
        let warnings = &folder.json("summary state")["warnings"];
        let codes = warnings
            .as_array()
            .unwrap()
            .iter()
            .map(|it| it["code"].clone());
        assert_eq!(Value::from_iter(codes), then["warnings"], "{name}");
        if let Some(resumed) = then.get("resumed") {
            // The replicas step in single precision.
            let printed = folder.stdout("fit few.csv --resume state --format csv");
            assert_same(&name, &printed, resumed, 1e-4);
        }
    }
}
