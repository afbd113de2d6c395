//! Cells that may not mean what they were read as: markers, codes and totals.

use std::collections::HashSet;

use polyak_table::{Column, Outcome, Source};

use crate::support::{Table, assert_names, csv, model, read, refused, text, try_read};

const MARKERS: [&str; 7] = [".", "#N/A", "NULL", "nan", "n/a", "\\N", ".b"];

/// A column `v` that has `marker` on line 3 and on two more rows in every five.
fn marked(marker: &str, others: [&str; 2]) -> String {
    csv("y,v", 50, |row| {
        let cell = [others[0], marker, marker, others[1], marker][row % 5];
        format!("{row},{cell}")
    })
}

fn clustered(source: Source) -> Table {
    try_read(source, &model("y ~ 1").cluster("v")).unwrap()
}

fn clusters(table: &Table) -> usize {
    HashSet::<_>::from_iter(table.rows.clusters().unwrap()).len()
}

#[test]
fn a_marker_does_not_turn_numbers_into_levels() {
    for marker in MARKERS {
        let data = marked(marker, ["0", "1"]);
        refused(text(&data), "y ~ v", &["line 3", marker, "--na 'NA,NaN,"]);
        let table = read(text(&data).missing([marker]), "y ~ v");
        assert_eq!(table.column("v")[..3], [0.0, 1.0, 0.0]);
    }
    read(text(marked("?", ["0", "1"])), "y ~ v").assert_doubt(&["\"?\"", "--na"]);
    read(text(marked("refused", ["0", "1"])), "y ~ v").assert_doubt(&["\"refused\"", "--na"]);
}

#[test]
fn a_marker_among_levels_clusters_or_compared_texts_draws_a_notice() {
    for marker in MARKERS {
        let (words, codes) = (marked(marker, ["a", "b"]), marked(marker, ["1", "2"]));
        for table in [
            read(text(&words), "y ~ v"),
            read(text(&codes), "y ~ factor(v)"),
            read(text(&words), "y ~ I(v == 'a')"),
            clustered(text(&codes)),
        ] {
            table.assert_doubt(&["line 3, column v", marker, "--na"]);
        }
        read(text(&words).missing([marker]), "y ~ v").assert_quiet();
        read(text(&words).missing([""]), "y ~ v").assert_quiet();
    }
    read(text(marked("None", ["Some", "Many"])), "y ~ v").assert_quiet();
}

#[test]
fn a_usual_marker_that_was_replaced_draws_a_notice() {
    for usual in ["NA", "NaN"] {
        let source = text(marked(usual, ["a", "b"])).missing(["."]);
        read(source, "y ~ v").assert_doubt(&[usual, "--na"]);
    }
}

#[test]
fn codes_that_are_equal_as_numbers_stay_apart() {
    for codes in [
        ["0042", "042", "7"],
        ["345.1", "345.10", "7"],
        ["1E2", "100", "7"],
    ] {
        let data = csv("y,v", 30, |row| format!("{row},{}", codes[row % 3]));
        let table = read(text(&data), "y ~ factor(v) - 1");
        table.assert_doubt(&[codes[0], codes[1], "two levels"]);
        for (row, code) in codes.iter().enumerate() {
            let column = table.column(&format!("factor(v){code}"));
            assert!((0..30).all(|at| column[at] == f64::from(at % 3 == row)));
        }
        assert_eq!(clusters(&clustered(text(&data))), 3);
        assert_eq!(
            read(text(&data), "y ~ factor(as.numeric(v))").design.dim(),
            2
        );

        let typed = || {
            let texts = Column::from(Vec::from(codes.map(str::to_owned)));
            Source::columns([("y", vec![1.0, 2.0, 3.0].into()), ("v", texts)])
        };
        assert_eq!(read(typed(), "y ~ factor(v)").design.dim(), 3);
        assert_eq!(clusters(&clustered(typed())), 3);
    }
}

#[test]
fn codes_that_need_no_telling_apart_are_named_by_their_values() {
    let table = read(text("y,v\n1,01\n2,02\n3,10\n4,10.0\n"), "y ~ factor(v)");
    assert_eq!(table.design.factors()[0].1, ["1", "2", "10"]);
    table.assert_quiet();
}

#[test]
fn clusters_that_lost_their_zeros_in_one_file_draw_a_notice() {
    let folder = tempfile::tempdir().unwrap();
    for (name, data) in [("a.csv", "y,v\n1,042\n2,100\n"), ("b.csv", "y,v\n3,42\n")] {
        std::fs::write(folder.path().join(name), data).unwrap();
    }
    clustered(Source::file(&folder)).assert_doubt(&["a.csv", "b.csv", "leading zeros"]);
}

#[test]
fn case_does_not_choose_the_event() {
    let binary = model("y ~ 1").outcome(Outcome::Binary);
    for (no, yes) in [("no", "Yes"), ("No", "yes"), ("alive", "Dead")] {
        let table = try_read(text(format!("y\n{yes}\n{no}\n")), &binary).unwrap();
        assert_eq!(table.rows.y(), [1.0, 0.0]);
    }
    let marked = try_read(text("y\nno\nyes\nNULL\nNULL\n"), &binary);
    assert_names(marked, &["line 4", "--na 'NA,NaN,NULL'"]);
}

/// Forty shops, whose staff add up to 190 and whose sales to 4780.
fn shops() -> String {
    csv("shop,share,open,staff,sales", 40, |row| {
        let (share, open) = (row % 7, ["no", "yes"][row % 2]);
        format!("s{row},0.{share},{open},{},{}", row % 9 + 1, 100 + row)
    })
}

#[test]
fn a_row_of_totals_draws_a_notice() {
    let below = |row: &str| format!("{}{row}\n", shops());
    for (data, parts) in [
        (below("Total,0.3,yes,190,4780"), ["line 42", "--footer"]),
        (below("All shops,0.3,yes,190,4781"), ["line 42", "sum"]),
        (below("TOTAL:,0.3,yes,250,6000"), ["line 42", "says so"]),
        (
            shops().replacen('\n', "\nWorld,0.3,yes,190,4780\n", 1),
            ["line 2 ", "--label-rows 1"],
        ),
    ] {
        for formula in ["sales ~ staff", "log(sales) ~ 1", "share ~ open + staff"] {
            read(text(&data), formula).assert_doubt(&parts);
        }
    }
    let data = below("Total,0.3,yes,190,4780");
    read(text(data).footer(1), "sales ~ staff").assert_quiet();
    read(text(below("Flagship,0.3,yes,90,9000")), "sales ~ staff").assert_quiet();
    // A row that is dropped does no harm.
    read(text(below("Total,,,190,4780")), "sales ~ share").assert_quiet();
}

#[test]
fn the_dot_leaves_out_an_index() {
    for index in ["", "Unnamed: 0", "__index_level_0__", "__null_dask_index__"] {
        let data = format!("{index},y,x\n0,1,2\n1,2,5\n");
        assert_eq!(
            read(text(data), "y ~ .").design.names(),
            ["(Intercept)", "x"]
        );
    }
}
