//! Streams, saving, resuming and merging.

use serde_json::Value;

use crate::support::{Folder, MODEL, cells, column, csv, rows, text};

#[test]
fn a_stream_cut_anywhere_resumes_to_the_same_bits_with_no_flags() {
    let (folder, rows) = (Folder::with_rows(13_000), rows(13_000, 1));
    let stream = format!("{MODEL} --stream --seed 7 --level 0.9");
    let whole = folder.json(&format!("fit data.csv {stream}"));
    assert!(whole["gap"].as_f64().unwrap() < 0.2);
    for cut in [1, 500, 10_000, 12_345] {
        folder.write("head.csv", csv(&rows[..cut]));
        folder.write("tail.csv", csv(&rows[cut..]));
        let head = folder.run(&format!("fit head.csv {stream} --save {cut}.state"));
        assert_eq!(
            head.status.success(),
            cut > 1,
            "one row is saved, but gives no result"
        );
        assert_eq!(
            folder.json(&format!(
                "fit tail.csv --resume {cut}.state --save {cut}.state"
            )),
            whole
        );
        assert_eq!(folder.json(&format!("summary {cut}.state")), whole);
    }
}

#[test]
fn every_prints_a_series_that_ends_with_the_usual_result() {
    let folder = Folder::with_rows(12_000);
    let stream = format!("fit data.csv {MODEL} --stream");
    for (every, counts) in [(5000, [5000, 10_000, 12_000]), (4000, [4000, 8000, 12_000])] {
        let lines = folder.stdout(&format!("{stream} --every {every} --format json"));
        let results: Vec<Value> = lines
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect();
        assert_eq!(
            results
                .iter()
                .map(|result| &result["rows_used"])
                .collect::<Vec<_>>(),
            counts.iter().collect::<Vec<_>>()
        );
        assert_eq!(results[2], folder.json(&stream));
    }
    let table = cells(&folder.stdout(&format!("{stream} --every 6000 --format csv")));
    assert_eq!(table.len(), 9);
    assert_eq!(
        [&table[0][0], &table[4][0], &table[5][0]],
        ["rows_used", "6000", "12000"]
    );
}

#[test]
fn resuming_with_other_settings_names_the_difference() {
    let folder = Folder::with_rows(300);
    folder.stdout(&format!("fit data.csv {MODEL} --save fit.state"));
    for (flags, word) in [
        ("--formula 'y ~ x'", "formula"),
        ("--family huber", "family"),
        ("--seed 9", "seed"),
        ("--replicas 200", "replica"),
    ] {
        folder.refuses(
            &format!("fit data.csv --resume fit.state {flags}"),
            1,
            &[word],
        );
    }
    folder.write("more.csv", csv(&rows(100, 2)));
    assert_eq!(
        folder.json(&format!("fit more.csv {MODEL} --resume fit.state"))["rows_used"],
        400
    );
}

#[test]
fn a_failed_fit_leaves_the_earlier_state_as_it_was() {
    let folder = Folder::with_rows(300);
    folder.stdout(&format!("fit data.csv {MODEL} --save fit.state"));
    let before = folder.read("fit.state");
    folder.write("bad.csv", csv(&rows(100, 2)) + "1,no,oops,a\n");
    folder.write("short.csv", csv(&rows(1, 2)));
    for input in [
        "bad.csv",
        "bad.csv --stream",
        "bad.csv --resume fit.state",
        "short.csv --stream",
    ] {
        folder.refuses(&format!("fit {input} {MODEL} --save fit.state"), 1, &[]);
        assert!(folder.read("fit.state") == before, "{input}");
    }
}

#[test]
fn a_stream_that_fails_after_saving_says_where_to_go_on() {
    let folder = Folder::with_rows(0);
    folder.write("bad.csv", csv(&rows(11_000, 1)) + "1,no,oops,a\n");
    let fit = format!("fit bad.csv {MODEL} --stream --save fit.state --save-every 0");
    folder.refuses(
        &fit,
        1,
        &["oops", "fit.state includes the first 11,000 rows"],
    );
    assert_eq!(folder.json("summary fit.state")["rows_used"], 11_000);
}

#[test]
fn a_damaged_or_newer_state_is_refused_by_every_command() {
    let folder = Folder::with_rows(300);
    folder.stdout(&format!("fit data.csv {MODEL} --save fit.state"));
    let state = folder.read("fit.state");
    let changed =
        |at: usize, bits: u8| [&state[..at], &[state[at] ^ bits], &state[at + 1..]].concat();
    let cases = [
        (state[..state.len() / 2].to_vec(), "truncated"),
        (changed(state.len() / 2, 1), "checksum"),
        (changed(8, 4), "newer"),
        (folder.read("data.csv"), "not a"),
        (Vec::new(), "bad.state"),
    ];
    for (bytes, word) in cases {
        folder.write("bad.state", bytes);
        for command in [
            "summary bad.state",
            "predict bad.state data.csv",
            "merge fit.state bad.state",
            "fit data.csv --resume bad.state",
        ] {
            folder.refuses(command, 1, &["bad.state", word]);
        }
    }
}

#[test]
fn shards_merge_to_the_whole_fit_and_only_once() {
    let (folder, rows) = (Folder::with_rows(3000), rows(3000, 1));
    for (name, shard) in [("a", &rows[..1000]), ("b", &rows[1000..])] {
        let output = folder.pipe(
            csv(shard).as_bytes(),
            &format!("fit - {MODEL} --save {name}.state"),
        );
        assert!(output.status.success(), "{}", text(&output.stderr));
    }
    let merged = folder.json("merge a.state b.state --save all.state");
    assert_eq!(merged, folder.json("summary all.state"));
    assert_eq!(merged["rows_used"], 3000);
    // Least squares merges exactly.
    let whole = column(&folder.json(&format!("fit data.csv {MODEL}")), "estimate");
    assert!(
        column(&merged, "estimate")
            .iter()
            .zip(whole)
            .all(|(merged, whole)| (merged - whole).abs() < 1e-9)
    );

    folder.refuses(
        "merge a.state all.state --save twice.state",
        1,
        &["a.state", "all.state"],
    );
    assert!(!folder.path("twice.state").exists());
}
