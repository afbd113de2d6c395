//! `polyak table`.

use crate::support::{Folder, MODEL, cells, column, csv, rows, text};

fn two_fits() -> Folder {
    let folder = Folder::with_rows(1200);
    folder.stdout("fit data.csv --formula 'y ~ x' --replicas 100 --save short.state");
    folder.stdout(&format!(
        "fit data.csv {MODEL} --cluster x --save long.state"
    ));
    folder
}

/// The cells after the name in the first line that starts with it.
fn line<'a>(table: &'a str, name: &str) -> Vec<&'a str> {
    let rest = table.lines().find_map(|line| line.strip_prefix(name));
    rest.unwrap_or_else(|| panic!("{table} lacks {name}"))
        .split_whitespace()
        .collect()
}

#[test]
fn each_fit_has_its_column_and_csv_keeps_its_digits() {
    let folder = two_fits();
    let table = cells(&folder.stdout("table short.state long.state --format csv"));
    assert_eq!(table[0], ["part", "name", "statistic", "short", "long"]);
    let row = |name: &str, statistic: &str| {
        let found = table.iter().find(|row| row[1..3] == [name, statistic]);
        &found.unwrap()[3..]
    };
    for (at, state) in ["short.state", "long.state"].into_iter().enumerate() {
        let fit = folder.json(&format!("summary {state}"));
        for field in ["estimate", "std_error", "p_value"] {
            assert_eq!(row("x", field)[at].parse(), Ok(column(&fit, field)[1]));
        }
    }
    assert!(row("gb", "estimate")[0].is_empty() && !row("gb", "estimate")[1].is_empty());
    assert_eq!(row("Rows", ""), ["1200", "1200"]);
    assert_eq!(row("Clustered by", ""), ["", "x"]);
}

#[test]
fn terms_can_be_left_out_and_columns_named() {
    let folder = two_fits();
    let table = folder.stdout("table short.state long.state --names A,B --omit g --stars");
    assert_eq!(line(&table, ""), ["A", "B"]);
    assert_eq!(line(&table, "g "), ["no", "yes"]);
    assert!(line(&table, "x ").iter().all(|cell| cell.ends_with("***")));
    assert!(!table.contains("gb"), "{table}");
    let plain = folder.stdout("table short.state long.state");
    assert!(!plain.contains('*') && plain.contains("In long: Baseline: g = a."));

    for (flags, status, word) in [
        ("--omit h", 2, "\"h\""),
        ("--names A,B", 2, "--names"),
        ("--ratios", 2, "linear"),
        ("data.csv", 1, "data.csv"),
    ] {
        folder.refuses(&format!("table long.state {flags}"), status, &[word]);
    }
}

#[test]
fn a_warning_stays_with_its_fit_in_every_format() {
    let folder = two_fits();
    folder.stdout("fit data.csv --formula 'y ~ x + I(-x)' --replicas 100 --save twin.state");
    for (format, mark) in [
        ("table", "-†"),
        ("markdown", "-†"),
        ("latex", r"$-$$^\dagger$"),
        ("csv", "mark,,†"),
    ] {
        let output = folder.run(&format!("table short.state twin.state --format {format}"));
        let table = text(&output.stdout);
        for words in [mark, "In twin: Warning", "(collinear)"] {
            assert!(table.contains(words), "{table} lacks {words}");
        }
        assert!(text(&output.stderr).starts_with("warning [collinear] in twin: "));
    }
}

#[test]
fn names_stay_text_in_every_format() {
    let folder = Folder::with_rows(0);
    folder.write("data.csv", csv(&rows(300, 1)).replace(",c", r",z|\x&<b>"));
    folder.stdout(&format!("fit data.csv {MODEL} --save =1_2"));
    for (format, name, level) in [
        ("markdown", r"=1\_2", r"| gz\|\\x\&\<b\> |"),
        (
            "latex",
            r"=1\_2",
            r"gz\textbar{}\textbackslash{}x\&\textless{}b\textgreater{} &",
        ),
        ("csv", ",'=1_2", r",gz|\x&<b>,"),
    ] {
        let table = folder.stdout(&format!("table =1_2 --format {format}"));
        assert!(table.contains(name) && table.contains(level), "{table}");
    }
}
