//! Text in an unusual layout is refused by its cause, and the setting that is named reads it.

use polyak_table::{ErrorKind, Outcome, Source};

use crate::support::{assert_names, csv, model, read, refused, text, trickle, try_read};

const FORMULA: &str = "y ~ x + g";
const CLEAN: &str = "y,x,g\n1.5,10,a\n-2,2.25,b\n30,3,a\n4,-4,b\n5,5,c\n";

/// `data` is refused by a message that names `parts`, and `set` makes it the clean table, even from
/// a pipe that breaks anywhere.
#[track_caller]
fn assert_through(data: &str, parts: &[&str], set: impl Fn(Source) -> Source) {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    std::io::Write::write_all(&mut file, data.as_bytes()).unwrap();
    refused(Source::file(&file), FORMULA, parts);
    for source in [Source::file(&file), trickle(data, 7)] {
        let table = read(set(source), FORMULA);
        assert_eq!(table.rows.y(), [1.5, -2.0, 30.0, 4.0, 5.0]);
        assert_eq!(table.column("x"), [10.0, 2.25, 3.0, -4.0, 5.0]);
        assert_eq!(table.column("gb"), [0.0, 1.0, 0.0, 1.0, 0.0]);
        table.assert_quiet();
    }
}

/// The clean table, with each line rewritten from its index and its cells.
fn rewritten(line: impl Fn(usize, [&str; 3]) -> String) -> String {
    let cells = |text: &'static str| Vec::from_iter(text.split(',')).try_into().unwrap();
    let lines = CLEAN.lines().enumerate();
    lines
        .map(|(at, text)| line(at, cells(text)) + "\n")
        .collect()
}

/// The clean table with an unused column, which holds `notes` on lines 3 and 5.
fn noted(notes: [&str; 2], delimiter: &str, is_first: bool) -> String {
    rewritten(|at, cells| {
        let note = ["note", "ok", notes[0], "ok", notes[1], "ok"][at];
        let mut cells = cells.to_vec();
        cells.insert(if is_first { 0 } else { 3 }, note);
        cells.join(delimiter)
    })
}

#[test]
fn quotes_that_are_just_text() {
    for notes in [
        ["\"Big wrench", "nail 3\""],
        ["\"", "\""],
        ["\"a", "\"b"],
        ["\"a", "b"],
    ] {
        for (delimiter, is_first) in [(",", false), ("\t", false), (";", true)] {
            let data = noted(notes, delimiter, is_first);
            assert_through(&data, &["line 3", "--quote none"], |it| it.quote(None));
        }
    }
}

#[test]
fn a_cell_of_several_lines_is_one_cell() {
    let prose = noted(["\"one, two\nthree, four\nfive\"", "ok"], ",", false);
    assert_eq!(read(text(prose), FORMULA).counts.used(), 5);
    let like_rows = noted(["\"pasted\n7,8,a,ok\n9,9,b,ok\"", "ok"], ",", false);
    assert_through(&like_rows, &["--quote '\"'"], |it| it.quote(Some(b'"')));
}

#[test]
fn other_quotes_and_escapes() {
    for note in [
        r#""said \"fine\", then left""#,
        r#""pipe 12\"""#,
        r"Smith\, John",
    ] {
        let data = noted([note, "ok"], ",", false);
        assert_through(&data, &["line 3", r"--escape '\'"], |it| it.escape(b'\\'));
    }
    let escaped = text("y,g\n1,a\\,b\n2,\"c\\\"\"\n").escape(b'\\');
    assert_eq!(read(escaped, "y ~ g").design.factors()[0].1, ["a,b", "c\""]);
    let single = noted(["'Smith, John'", "ok"], ",", true);
    assert_through(&single, &["--quote \"'\""], |it| it.quote(Some(b'\'')));
    let clash = refused(text(CLEAN).comment(b'"'), FORMULA, &["--comment"]);
    assert_eq!(clash.kind(), ErrorKind::Setting);
}

#[test]
fn a_carriage_return_in_a_cell_is_named() {
    let data = noted(["two\rparts", "ok"], ",", false);
    refused(text(data), FORMULA, &["carriage return"]);
}

#[test]
fn columns_lined_up_with_spaces() {
    for data in [
        rewritten(|_, [y, x, g]| format!("{y:>8}{x:>8}{g:>3}")),
        rewritten(|_, [y, x, g]| format!("{y:<8}{x:<8}{g:<3}\r")),
        rewritten(|_, [y, x, g]| format!("{y:>4} \"a  b\" {x:>6} {g}")),
    ] {
        assert_through(&data, &["--delimiter whitespace"], Source::whitespace);
    }
}

#[test]
fn row_names_as_r_writes_them() {
    for delimiter in [" ", "\t", ","] {
        let data = rewritten(|at, cells| match at {
            0 => cells.map(|name| format!("\"{name}\"")).join(delimiter),
            _ => format!("\"{at}\"{delimiter}{}", cells.join(delimiter)),
        });
        assert_through(&data, &["line 2", "--row-names"], Source::row_names);
    }
}

#[test]
fn row_names_before_an_empty_last_column_draw_a_notice() {
    for names in [["1", "2", "3"], ["7", "12", "40"]] {
        let data = csv("y,x,note", 3, |row| format!("{},{row}.5,7,", names[row]));
        read(text(&data), "y ~ x").assert_doubt(&["row names", "--row-names"]);
        assert_eq!(
            read(text(&data).row_names(), "y ~ .  - note").rows.y(),
            [0.5, 1.5, 2.5]
        );
    }
}

#[test]
fn a_file_with_no_header() {
    let rows = CLEAN.split_once('\n').unwrap().1;
    for data in [
        rows.to_owned(),
        rows.replace(',', "\t"),
        rows.replace(',', " "),
    ] {
        refused(text(&data), "V1 ~ V2", &["--no-header"]);
        let table = read(text(&data).no_header(), "V1 ~ .");
        assert_eq!(table.design.names(), ["(Intercept)", "V2", "V3b", "V3c"]);
        assert_eq!(table.rows.y(), [1.5, -2.0, 30.0, 4.0, 5.0]);
        read(text(&data), "`1.5` ~ `10`").assert_doubt(&["line 1", "--no-header"]);
    }
    let aligned = rows.replace(',', "  ");
    let parts = ["line 1", "--delimiter whitespace"];
    refused(text(&aligned).no_header(), "V1 ~ V3", &parts);
    let table = read(text(&aligned).no_header().whitespace(), "V1 ~ V2");
    assert_eq!(table.column("V2")[0], 10.0);
    read(text("2019,2020\n1,2\n3,5\n"), "`2020` ~ `2019`").assert_quiet();
}

#[test]
fn rows_of_labels_under_the_header() {
    for labels in [
        &["Your score,Your mood,Which plan?"][..],
        &["kg,m/s,-"],
        &["---,---,---"],
        &["Score,Mood,Plan", r#""{""ImportId"":""QID1""}",id2,id3"#],
    ] {
        let data = CLEAN.replacen('\n', &format!("\n{}\n", labels.join("\n")), 1);
        let flag = format!("--label-rows {}", labels.len());
        assert_through(&data, &["line 2", "header", &flag], |it| {
            it.label_rows(labels.len())
        });
    }
}

#[test]
fn a_row_of_labels_above_words_draws_a_notice() {
    let data = csv("q1,q2", 100, |row| match row {
        0 => "Response,Response".to_owned(),
        _ => format!("{},{}", ["No", "Yes"][row % 2], ["a", "b", "c"][row % 3]),
    });
    let formula = "I(q1 == 'Yes') ~ q2";
    read(text(&data), formula).assert_doubt(&["line 2", "\"Response\"", "--label-rows 1"]);
    read(text(&data).label_rows(1), formula).assert_quiet();
    let data = data.replacen('\n', "\nBuy?,Plan?\n", 1);
    read(text(&data), formula).assert_doubt(&["--label-rows 2"]);
    let binary = model("q1 ~ q2").outcome(Outcome::Binary);
    assert_names(
        try_read(text(&data), &binary),
        &["line 2", "--label-rows 2"],
    );
}

#[test]
fn notes_under_the_table() {
    for (notes, lines) in [
        ("Source: Office of Figures\n", 1),
        ("\n(5 rows)\n\n", 1),
        (
            "\nNotes\n\n\"a, b\"\nReleased in May, 2024, by the office, in part",
            4,
        ),
    ] {
        for end in ["\n", "\r\n"] {
            let data = format!("{CLEAN}{notes}").replace('\n', end);
            let flag = format!("--footer {lines}");
            assert_through(&data, &[&flag], |it| it.footer(lines));
        }
    }
}

#[test]
fn lines_inside_the_table() {
    for (line, mark) in [
        ("# restarted", b'#'),
        ("# at 3, by me, again", b'#'),
        ("% it's \"odd", b'%'),
    ] {
        let data = format!("{line}\n{}", CLEAN.replace("30,", &format!("{line}\n30,")));
        assert_through(&data, &["line 5", "--comment"], |it| it.comment(mark));
    }
    for line in ["Page 2", "7,8"] {
        let data = CLEAN.replace("30,", &format!("{line}\n30,"));
        assert_through(&data, &["line 4", "--drop-short"], Source::drop_short);
        assert_eq!(read(text(data).drop_short(), FORMULA).counts.dropped(), 1);
    }
}
