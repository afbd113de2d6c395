//! The rules for cells, types and levels.

use polyak_table::{Column, ErrorKind, Notation, Outcome, Source, limits};

use crate::support::{assert_names, csv, model, read, refused, text, try_read};

const FORMULA: &str = "y ~ x + k + g";
/// Enough rows for several chunks.
const ROWS: usize = 30_000;

/// A clean file but for one cell, on line 29002.
fn with_late(column: usize, cell: &str) -> Source {
    text(csv("y,x,k,g,unused", ROWS, |row| {
        let mut cells = [row % 7, row, row % 10]
            .map(|value| value.to_string())
            .to_vec();
        cells.extend([["a", "b", "c"][row % 3].to_owned(), "0".to_owned()]);
        if row == 29_000 {
            cells[column] = cell.to_owned();
        }
        cells.join(",")
    }))
}

#[test]
fn a_late_missing_value_drops_its_row() {
    for cell in ["NA", "", " NaN ", "\"\""] {
        let counts = read(with_late(1, cell), FORMULA).counts;
        assert_eq!((counts.used(), counts.dropped()), (29_999, 1));
        assert_eq!(counts.dropped_by(), [("x".to_owned(), 1)]);
    }
}

#[test]
fn a_column_not_in_use_may_hold_anything() {
    assert_eq!(read(with_late(4, ""), FORMULA).counts.used(), 30_000);
    assert_eq!(read(with_late(1, "NA"), "y ~ . - x").counts.used(), 30_000);
    assert_eq!(read(text("y,n,n\n1,a,b\n2,3,\n"), "y ~ 1").counts.used(), 2);
}

#[test]
fn a_late_fraction_in_an_integer_column_is_a_number() {
    assert_eq!(
        read(with_late(2, "2.1"), FORMULA).column("k")[28_999..29_002],
        [9.0, 2.1, 1.0]
    );
}

#[test]
fn a_late_level_gets_its_place() {
    assert_eq!(
        read(with_late(3, "B"), "y ~ g").design.names(),
        ["(Intercept)", "ga", "gb", "gc"]
    );
}

#[test]
fn stray_text_among_numbers_is_an_error() {
    for (column, name) in ["y", "x", "k"].into_iter().enumerate() {
        refused(
            with_late(column, "12a"),
            FORMULA,
            &[
                "data.csv, line 29002",
                &format!("column {name}"),
                "\"12a\"",
                "--na",
            ],
        );
    }
    for cell in ["--5", "-+5", "-", "-nan"] {
        refused(text(format!("y\n-1\n{cell}\n")), "y ~ 1", &["line 3", cell]);
    }
    refused(
        with_late(1, "nan"),
        "y ~ I(x > 3)",
        &["line 29002", "\"nan\""],
    );
    refused(
        text("y,x\n1,kg\n2,3\n3,4\n4,5\n"),
        "y ~ x",
        &["line 2,", "\"kg\"", "factor(x)"],
    );
}

#[test]
fn the_first_rows_do_not_decide_a_type() {
    let data = csv("y,g", 3 * ROWS, |row| {
        format!(
            "{row},{}",
            if row < ROWS {
                ["007", "7", "1.50"][row % 3]
            } else {
                "x"
            }
        )
    });
    assert_eq!(
        read(text(data), "y ~ g - 1").design.names(),
        ["g007", "g1.50", "g7", "gx"]
    );
}

#[test]
fn many_numbers_among_more_text_are_not_taken_for_levels() {
    let data = csv("y,x", 1000, |row| {
        if row % 3 == 0 {
            format!("{row},{row}.5")
        } else {
            format!("{row},n/a")
        }
    });
    refused(text(&data), "y ~ x", &["line 3,", "\"n/a\"", "--na"]);
    assert_eq!(
        read(text(&data).missing(["n/a"]), "y ~ x").counts.used(),
        334
    );
}

#[test]
fn ornamented_numbers_are_not_taken_for_levels() {
    for [one, other] in [["$5", "$7.50"], ["5%", "7 %"], ["(5)", "7-"]] {
        let data = format!("y,x\n1,{one}\n2,{other}\n3,{one}\n");
        refused(text(&data), "y ~ x", &["line 2,", one, "factor()"]);
        assert_eq!(read(text(&data), "y ~ factor(x)").design.dim(), 2);
    }
    assert_eq!(
        read(
            text("y,g\n1,10-19\n2,2024-01-31\n3,31.01.2024\n4,<=50K\n"),
            "y ~ g"
        )
        .design
        .dim(),
        4
    );
}

#[test]
fn levels_come_from_the_used_rows() {
    let table = read(
        text("y,x,g\n1,,a\n2,1,b\n3,2,c\n,,d\n"),
        "y ~ g + I(x > 0) + log(x)",
    );
    assert_eq!(table.design.factors()[0].1, ["b", "c"]);
    assert_eq!(table.counts.dropped(), 2);
    assert_eq!(
        table.counts.dropped_by(),
        [("x".to_owned(), 2), ("y".to_owned(), 1)]
    );
}

#[test]
fn other_missing_tokens_replace_the_usual_ones() {
    let data = "y,x,g\n1,1,DE\n2,2,NA\n3,-99.0,ZA\n4,4,\n";
    assert_eq!(
        read(text(data).missing([""]), "y ~ g").design.factors()[0].1,
        ["DE", "NA", "ZA"]
    );
    assert_eq!(
        read(text(data).missing(["-99"]), "y ~ x").rows.y(),
        [1.0, 2.0, 4.0]
    );
}

#[test]
fn spellings_of_one_value_are_one_level() {
    let table = read(
        text("y,k,t,c\n1,10,true,Ko\u{308}ln\n2,9.0,False,Köln\n3,9,TRUE,Bonn\n"),
        "y ~ factor(k) + t + c",
    );
    assert_eq!(
        table.design.names(),
        ["(Intercept)", "factor(k)10", "tTRUE", "cKöln"]
    );
    assert_eq!(
        table.rows.x(),
        [1., 1., 1., 1., 1., 0., 0., 1., 1., 0., 1., 0.]
    );
}

#[test]
fn declared_levels_keep_their_order_and_their_places() {
    let data = "y,g,k\n1,a,1\n2,b,2.0\n";
    let declared = model("y ~ g + factor(k)")
        .levels("g", ["z", "b", "a"])
        .levels("k", ["2", "1"]);
    let table = try_read(text(data), &declared).unwrap();
    assert_eq!(
        table.design.names(),
        ["(Intercept)", "gb", "ga", "factor(k)1"]
    );
    assert_eq!(table.rows.x(), [1., 0., 1., 1., 1., 1., 0., 0.]);
    assert_names(
        try_read(text(data), &model("y ~ g").levels("g", ["a", "c"])),
        &["line 3", "\"b\"", "--levels"],
    );
    for faulty in [
        model("y ~ g").levels("h", ["a", "b"]),
        model("y ~ g").levels("g", ["a", "a"]),
    ] {
        assert_eq!(
            assert_names(try_read(text(data), &faulty), &["--levels"]).kind(),
            ErrorKind::Setting
        );
    }
}

#[test]
fn the_later_of_two_outcomes_is_the_event() {
    let binary = model("y ~ 1").outcome(Outcome::Binary);
    for (no, yes, event) in [
        ("0", "1.0", "1"),
        ("-1", "1", "1"),
        ("9", "10", "10"),
        ("no", "yes", "yes"),
        ("false", "True", "TRUE"),
    ] {
        let table = try_read(text(format!("y\n{yes}\n{no}\n{yes}\n")), &binary).unwrap();
        assert_eq!(
            (table.rows.y(), table.design.event()),
            (&[1.0, 0.0, 1.0][..], Some(event))
        );
    }
    let reversed = try_read(
        text("y\nno\nyes\n"),
        &binary.clone().levels("y", ["yes", "no"]),
    )
    .unwrap();
    assert_eq!(
        (reversed.rows.y(), reversed.design.non_event()),
        (&[1.0, 0.0][..], Some("yes"))
    );
    assert_names(
        try_read(text("y\n0\n1\n0\n2\n1\n"), &binary),
        &["line 5", "\"2\"", "two values"],
    );
    refused(
        text("y\nno\nyes\n"),
        "y ~ 1",
        &["line 2", "--family logistic"],
    );
}

#[test]
fn a_negative_count_is_an_error() {
    assert_names(
        try_read(with_late(2, "-3"), &model("k ~ x").outcome(Outcome::Count)),
        &["line 29002", "-3"],
    );
}

#[test]
fn an_infinite_or_undefined_value_is_an_error() {
    refused(
        with_late(1, "-1"),
        "y ~ log1p(x)",
        &["line 29002", "log1p(x) is infinite at x = -1"],
    );
    refused(
        with_late(1, "-1"),
        "y ~ I(sqrt(x) > 1)",
        &["line 29002", "undefined"],
    );
    refused(
        with_late(1, "-1"),
        "y ~ offset(log(x + 1))",
        &["line 29002", "offset(log(x + 1))"],
    );
    refused(
        with_late(1, "1e200"),
        "y ~ x:I(x)",
        &["line 29002", "x:I(x) is infinite"],
    );
    for column in 0..3 {
        refused(
            with_late(column, "Inf"),
            FORMULA,
            &["line 29002", "infinite"],
        );
    }
}

#[test]
fn a_row_of_another_length_is_an_error() {
    refused(
        with_late(4, "1,2"),
        FORMULA,
        &["line 29002", "6 cells", "calls for 5"],
    );
    refused(
        text("y,x,g\n1,2\n2,3,a\n3,4,b\n"),
        "y ~ x",
        &["line 2:", "2 cells"],
    );
    refused(
        text("y,x\r\n\r\n1,\"two\r\nlines\"\r\n\r\n2,3\r\n3\r\n"),
        "y ~ 1",
        &["line 7:", "1 cell,"],
    );
}

#[test]
fn a_stray_quote_swallows_no_rows() {
    refused(with_late(4, "\"open"), FORMULA, &["line 29002", "quote"]);
    refused(
        text("y,note\n1,a\n2,\"b\n3,c\n4,\"d\n5,e\n"),
        "y ~ 1",
        &["line 3:", "quote"],
    );
    assert_eq!(
        read(text("y,g\n1,5\" nail\n2,b\n3,5\" nail\n"), "y ~ g")
            .design
            .factors()[0]
            .1,
        ["5\" nail", "b"]
    );
}

#[test]
fn a_constant_outcome_or_factor_is_an_error() {
    refused(
        text("y,x\n1,2\n1.0,3\n2,\n"),
        "y ~ x",
        &["outcome y is constant"],
    );
    refused(text("y,g\n1,a\n2,a\n"), "y ~ g", &["factor g", "\"a\""]);
    for formula in ["y ~ x", "I(x > 0) ~ 1"] {
        assert_names(
            try_read(
                text("y,x\nTRUE,2\ntrue,3\n"),
                &model(formula).outcome(Outcome::Binary),
            ),
            &["constant"],
        );
    }
}

#[test]
fn a_used_name_heads_one_column() {
    refused(
        text("y,x,x\n1,2,3\n2,3,4\n"),
        "y ~ x",
        &["\"x\"", "column 2 and column 3"],
    );
    refused(text("y,x,x\n1,2,3\n2,3,4\n"), "y ~ .", &["\"x\""]);
    assert_eq!(
        read(text("y,x,X\n1,2,3\n2,3,4\n"), "y ~ X").column("X"),
        [3.0, 4.0]
    );
}

#[test]
fn no_rows_is_an_error_that_names_the_file() {
    refused(text(""), FORMULA, &["data.csv is empty"]);
    refused(text("y,x,k,g\n"), FORMULA, &["data.csv has no rows"]);
    refused(text("y,x\n1,\n2,NA\n"), "y ~ x", &["data.csv", "x in 2"]);
    assert_eq!(
        refused(Source::file("absent.csv"), FORMULA, &["absent.csv"]).kind(),
        ErrorKind::Io
    );
}

#[test]
fn an_identifier_is_refused_as_a_factor_without_reading_on() {
    let start = csv("y,id", 2 * limits::LEVELS, |row| {
        format!("{row},u{}", row / 2 + row % 2)
    });
    let endless = std::io::Read::chain(std::io::Cursor::new(start), std::io::repeat(b'\n'));
    let error = refused(
        Source::reader("ids", endless),
        "y ~ id",
        &["column id", "2000 levels", "identifier"],
    );
    assert_eq!(error.kind(), ErrorKind::Limit);
    refused(
        text(csv("y,id", 50, |row| format!("{row},u{row}"))),
        "y ~ id",
        &["every row", "identifier"],
    );
    refused(with_late(1, "0"), "y ~ factor(x)", &["2000 levels"]);
}

#[test]
fn an_endless_line_is_refused() {
    for start in ["", "y,x\n1,2\n"] {
        let endless = std::io::Read::chain(start.as_bytes(), std::io::repeat(b'7'));
        assert_eq!(
            refused(Source::reader("line", endless), "y ~ x", &["4 MiB"]).kind(),
            ErrorKind::Limit
        );
    }
}

#[test]
fn weights_are_positive() {
    let weighted = model("y ~ 1").weights("w");
    let table = try_read(text("y,w\n1,2.5\n2,0\n3,\n4,1\n"), &weighted).unwrap();
    assert_eq!(table.rows.weights().unwrap(), [2.5, 1.0]);
    assert_eq!(table.counts.dropped_by(), [("w".to_owned(), 2)]);
    assert_names(
        try_read(text("y,w\n1,2\n2,-1\n"), &weighted),
        &["line 3", "column w", "-1"],
    );
}

#[test]
fn a_cluster_has_one_fixed_hash() {
    let clustered = model("y ~ 1").cluster("id");
    let data = "y,id\n1,7\n2, 7.0\n3,7e+00\n4,90071992547409921\n5,90071992547409922\n";
    let table = try_read(text(data), &clustered).unwrap();
    let keys = table.rows.clusters().unwrap();
    // FNV-1a of "7", SplitMix64's finaliser, and bit 62 cleared, worked out in Python.
    assert_eq!(keys[..3], [0x3aed_ddb7_7282_6587; 3]);
    assert_ne!(keys[3], keys[4]);
    let typed = Source::columns([
        ("y", Column::from(vec![1.0, 2.0])),
        ("id", vec![7.0, 8.0].into()),
    ]);
    assert_eq!(
        try_read(typed, &clustered)
            .unwrap()
            .rows
            .clusters()
            .unwrap()[0],
        keys[0]
    );
}

#[test]
fn settings_are_worded_for_python_and_the_users_text_is_not() {
    let error = refused(text("y\na --na\nb\n"), "y ~ 1", &["--family logistic"]);
    assert_eq!(error.worded(Notation::Flags), error.to_string());
    let message = error.worded(Notation::Keywords);
    assert!(
        message.contains("\"a --na\" is not") && message.contains("family=\"logistic\""),
        "{message}"
    );
    assert!(!message.replace("a --na", "").contains("--"), "{message}");
}
