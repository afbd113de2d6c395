//! Where rows come from, and where results may go.

use std::io::Write;

use flate2::{Compression, write::GzEncoder};

use crate::support::{Folder, MODEL, csv, rows, text};

#[test]
fn a_pipe_several_files_and_gzip_give_the_same_bits() {
    let (folder, rows) = (Folder::with_rows(3000), rows(3000, 1));
    let expected = folder.stdout(&format!("fit data.csv {MODEL} --format csv"));
    let mut packed = GzEncoder::new(Vec::new(), Compression::fast());
    packed.write_all(csv(&rows[1000..]).as_bytes()).unwrap();
    folder.write("rest.csv.gz", packed.finish().unwrap());
    for (files, input) in [("-", csv(&rows)), ("- rest.csv.gz", csv(&rows[..1000]))] {
        let output = folder.pipe(
            input.as_bytes(),
            &format!("fit {files} {MODEL} --format csv"),
        );
        assert_eq!(text(&output.stdout), expected, "{}", text(&output.stderr));
    }
}

#[test]
fn an_input_given_twice_is_pointed_out() {
    let folder = Folder::with_rows(300);
    let output = folder.run(&format!("fit data.csv ./data.csv {MODEL}"));
    assert!(output.status.success() && text(&output.stderr).contains("./data.csv is given again"));
    folder.refuses(&format!("fit - - {MODEL}"), 2, &["standard input"]);
}

#[test]
fn the_reading_flags_reach_the_reader() {
    let folder = Folder::with_rows(0);
    let body = rows(300, 1).concat().replace(",c", ",NA");
    folder.write("clean.csv", format!("y,b,x,é\n{body}1,no,,a\n"));
    let odd = format!("{body}1,no,-99,a\n")
        .replace(',', "!")
        .replace('.', ",");
    folder.write(
        "odd.csv",
        [&b"1!2!3!4\ny!b!x!\x8e\n"[..], odd.as_bytes()].concat(),
    );
    let clean = folder.json("fit clean.csv --formula 'y ~ x + é' --na ''");
    assert_eq!(clean["rows_used"], 300);
    let flags = "--delimiter ! --decimal comma --encoding macintosh --skip 1 --na -99,?";
    let odd = folder.json(&format!("fit odd.csv --formula 'y ~ x + é' {flags}"));
    assert_eq!(odd["terms"], clean["terms"]);
    assert_eq!(odd["dropped_by"], clean["dropped_by"]);
}

#[test]
fn declared_levels_set_the_baseline() {
    let result = Folder::with_rows(300).json(&format!("fit data.csv {MODEL} --levels g=c,a,b"));
    assert_eq!(
        [&result["terms"][2]["name"], &result["terms"][3]["name"]],
        ["ga", "gb"]
    );
}

#[test]
fn an_output_never_replaces_an_input_or_another_output() {
    let folder = Folder::with_rows(300);
    folder.stdout(&format!("fit data.csv {MODEL} --save a.state"));
    let before = [folder.read("data.csv"), folder.read("a.state")];
    for flags in [
        "--save data.csv",
        "--report ./data.csv",
        "--save new --report ./new",
        "--resume a.state --report a.state",
    ] {
        folder.refuses(&format!("fit data.csv {MODEL} {flags}"), 2, &["overwrite"]);
    }
    folder.refuses("summary a.state --report a.state", 2, &["overwrite"]);
    folder.refuses("merge a.state b.state --save a.state", 2, &["overwrite"]);
    #[cfg(target_os = "linux")]
    {
        std::os::unix::fs::symlink("data.csv", folder.path("link")).unwrap();
        folder.refuses(
            &format!("fit data.csv {MODEL} --save link"),
            2,
            &["overwrite"],
        );
        let data = std::fs::File::open(folder.path("data.csv")).unwrap();
        let redirected = folder
            .command(&format!("fit - {MODEL} --save data.csv"))
            .stdin(data)
            .output();
        assert_eq!(redirected.unwrap().status.code(), Some(2));
    }
    assert!([folder.read("data.csv"), folder.read("a.state")] == before);
}

#[test]
fn an_output_that_cannot_be_written_is_refused_before_the_input_is_opened() {
    let folder = Folder::with_rows(0);
    for flag in ["--save", "--report"] {
        folder.refuses(
            &format!("fit absent.csv {MODEL} {flag} nowhere/out"),
            1,
            &[flag, "no folder nowhere"],
        );
        for path in [".", "-", "new/"] {
            folder.refuses(
                &format!("fit absent.csv {MODEL} {flag} {path}"),
                2,
                &[flag, "ordinary file"],
            );
        }
    }
}

#[test]
fn a_fit_that_spills_leaves_only_what_was_asked_for() {
    let folder = Folder::with_rows(80_000);
    let fit = format!("{MODEL} --memory 1M --save fit.state --report fit.html");
    folder.write("bad.csv", csv(&rows(1, 2)) + "1,no\n");
    folder.refuses(&format!("fit data.csv bad.csv {fit}"), 1, &["bad.csv"]);
    assert_eq!(folder.names(), ["bad.csv", "data.csv"]);
    folder.refuses(
        &format!("fit data.csv {fit} --temp-dir nowhere"),
        1,
        &["nowhere"],
    );
    folder.stdout(&format!("fit data.csv {fit}"));
    assert_eq!(
        folder.names(),
        ["bad.csv", "data.csv", "fit.html", "fit.state"]
    );
}
