//! Exit statuses and messages.

use crate::support::{Folder, MODEL, csv, rows};

#[test]
fn bad_usage_exits_with_2_before_any_file_is_opened() {
    let folder = Folder::with_rows(0);
    let cases: [(&str, &[&str]); 22] = [
        ("--family poison", &["poison", "logistic", "similar"]),
        ("--power 1.5", &["power", "tweedie"]),
        ("--where 'x >'", &["x >"]),
        ("--baseline g", &["--baseline", "size=M"]),
        ("--level 95", &["level", "95"]),
        ("--level -0.5", &["level", "-0.5"]),
        ("--level NaN", &["level", "NaN"]),
        ("--tau 0.5", &["tau", "quantile"]),
        ("--family quantile --tau 1", &["tau"]),
        ("--replicas 0", &["replicas"]),
        ("--replicas 99999999999", &["replicas"]),
        ("--threads 0", &["threads"]),
        ("--memory lots", &["--memory", "512M"]),
        ("--plain 1,2", &["--plain", "three"]),
        ("--plain -1,2,0.75", &["-1"]),
        ("--cluster g --cluster b --cluster x", &["--cluster", "two"]),
        ("--ratios", &["--ratios", "linear"]),
        ("--every 10", &["--stream"]),
        ("--stream --save-every 1", &["--save"]),
        ("--levels a,b", &["--levels"]),
        ("--encoding klingon", &["klingon"]),
        ("--delimiter ab", &["--delimiter"]),
    ];
    for (flags, words) in cases {
        folder.refuses(
            &format!("fit absent.csv --formula 'y ~ x' {flags}"),
            2,
            words,
        );
    }
    folder.refuses("fit absent.csv --formula 'y ~ x +'", 2, &["y ~ x +"]);
    folder.refuses("fit absent.csv", 2, &["--formula"]);
    folder.refuses("", 2, &["Usage"]);
}

#[test]
fn bad_data_and_failed_fits_exit_with_1() {
    let folder = Folder::with_rows(200);
    folder.refuses(&format!("fit absent.csv {MODEL}"), 1, &["absent.csv"]);
    folder.refuses("fit data.csv --formula 'y ~ xx'", 1, &["xx"]);
    folder.refuses(
        &format!("fit data.csv {MODEL} --plain 1e6,1,0.6"),
        1,
        &["diverged"],
    );
    for (last, words) in [
        ("1,no,12a,b\n", ["202", "12a"]),
        ("1,no\n", ["202", "bad.csv"]),
    ] {
        folder.write("bad.csv", csv(&rows(200, 1)) + last);
        folder.refuses(&format!("fit bad.csv {MODEL}"), 1, &words);
        folder.refuses(&format!("fit bad.csv {MODEL} --stream"), 1, &words);
    }
}

#[test]
fn a_closed_pipe_is_no_error_and_loses_no_state() {
    let folder = Folder::with_rows(300);
    let commands = [
        &format!("fit data.csv {MODEL} --save fit.state"),
        &format!("fit data.csv {MODEL} --stream --every 100 --save stream.state"),
        "summary stream.state --format json",
        "summary fit.state --replicas",
        "predict fit.state data.csv",
        "completions bash",
    ];
    for command in commands {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = folder.command(command).stdout(writer).output().unwrap();
        // Only a stream whose state is left unfinished has anything to say.
        assert_eq!(
            (output.status.code(), output.stderr.is_empty()),
            (Some(0), !command.contains("--every")),
            "{command}"
        );
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_an_error() {
    let folder = Folder::with_rows(300);
    let full = std::fs::File::options()
        .write(true)
        .open("/dev/full")
        .unwrap();
    let output = folder
        .command(&format!("fit data.csv {MODEL}"))
        .stdout(full)
        .output()
        .unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(crate::support::text(&output.stderr).contains("standard output"));
}
