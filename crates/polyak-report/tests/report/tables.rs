use std::io::{self, Write};

use polyak_report::{Cell, Coefficient, CoefficientTable, CsvWriter, SideBySide, Table};

#[test]
fn the_coefficient_table_aligns_rounds_and_marks_what_is_missing() {
    let slope = Coefficient::new("体重", Some(-0.052535))
        .std_error(Some(0.007204))
        .interval(Some(-0.066655), Some(-0.038415))
        .p_value(Some(3e-13));
    let table = CoefficientTable::new("y ~ x", 0.9)
        .term(slope)
        .term(Coefficient::new("twin", None).note("collinear"))
        .fact("Rows", "12")
        .fact("Clusters", "3")
        .warning("few clusters");
    let expected = "\
y ~ x

term  estimate  std. error  lower 90%  upper 90%  p-value
体重  -0.05253     0.00720   -0.06666   -0.03841  <0.0001
twin   -           -          -          -         -       collinear

Rows:     12
Clusters: 3

warning: few clusters
";
    assert_eq!(table.to_text(), expected);
}

#[test]
fn text_cannot_drive_a_terminal_or_a_browser() {
    let text = "<script>\u{1b}[2J\u{202e}\r";
    let table = CoefficientTable::new(text, 0.95)
        .term(Coefficient::new(text, None).note(text))
        .fact(text, text)
        .warning(text);
    for shown in [table.to_text(), table.to_html()] {
        assert!(!shown.contains(['\u{1b}', '\u{202e}', '\r']));
        assert_eq!(shown.matches(r"\u{1b}[2J").count(), 6);
    }
    assert!(!table.to_html().contains("<script"));
}

#[test]
fn csv_disarms_formulas_and_keeps_numbers_whole() {
    let mut table = Table::new(["=name", "value"]);
    for text in ["+1", "-2", " @SUM(A1)", "\tx", "a=b,c"] {
        table.push([Cell::from(text), Cell::number(-0.1 - 0.2, "-0.3".into())]);
    }
    table.push([Cell::from("none"), None.into()]);
    let mut bytes = Vec::new();
    table.write_csv(&mut bytes).unwrap();
    let rows = ["'+1", "'-2", "' @SUM(A1)", "'\tx", "\"a=b,c\""]
        .map(|text| format!("{text},-0.30000000000000004\n"));
    assert_eq!(
        String::from_utf8(bytes).unwrap(),
        format!("'=name,value\n{}none,\n", rows.concat())
    );
}

#[test]
fn a_copied_cell_keeps_its_spelling_unless_it_could_be_a_formula() {
    let mut bytes = Vec::new();
    let cells = ["-0.50", "007", "-1+1", "+49", "-inf"].map(|it| Cell::copied(it.into()));
    CsvWriter::new(&mut bytes).row(cells).unwrap();
    assert_eq!(bytes, b"-0.50,007,'-1+1,'+49,'-inf\n");
}

#[test]
fn a_closed_pipe_keeps_its_kind() {
    struct Closed;
    impl Write for Closed {
        fn write(&mut self, _: &[u8]) -> io::Result<usize> {
            Err(io::ErrorKind::BrokenPipe.into())
        }
        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }
    let error = CsvWriter::new(Closed)
        .row(["x".repeat(100_000)])
        .unwrap_err();
    assert_eq!(error.kind(), io::ErrorKind::BrokenPipe);
}

#[test]
fn decimal_points_line_up() {
    let mut table = Table::new(["x"]);
    [12.5, 0.00125, 1250.0]
        .into_iter()
        .for_each(|value| table.push([value]));
    assert_eq!(table.to_text(), "          x\n  12.50\n   0.001250\n1250\n");
}

#[test]
fn markdown_sets_numbers_to_the_right_and_keeps_text_as_text() {
    let mut table = Table::new(["a|b", "n"]);
    table.push([Cell::from("*x* <b>\n[y](z)"), 1200_u64.into()]);
    let expected = [
        r"| a\|b | n |",
        r"| --- | ---: |",
        r"| \*x\* \<b\>\\n\[y\](z) | 1,200 |",
    ];
    assert_eq!(table.to_markdown(), expected.join("\n") + "\n");
}

fn side_by_side() -> SideBySide {
    let term =
        |name, estimate, error| Coefficient::new(name, Some(estimate)).std_error(Some(error));
    let mut table = SideBySide::new(["a", "b"]);
    table.part("terms", "");
    table.estimate(0, term("[x]", -1.5, 0.25).note("**"));
    table.estimate(1, term("10%--", 1200.0, 300.0));
    table.estimate(1, term("[x]", 2.0, 0.5));
    table.part("nothing", "Unseen");
    table.part("fit", "");
    table.fact(1, "R²", 0.5.into());
    table.note("# of rows");
    table
}

#[test]
fn models_side_by_side_share_their_rows_and_line_up() {
    let expected = [
        "[x]    -1.500**     2.000",
        "       (0.250)     (0.500)",
        "10%--            1200",
        "                 (300)",
        "",
        "R²                  0.5000",
        "",
        "# of rows",
    ];
    let text = side_by_side().to_text();
    let lines: Vec<_> = text.lines().collect();
    assert_eq!(lines[1..], expected);
    assert!(side_by_side().to_markdown().ends_with("\n\n\\# of rows\n"));
}

#[test]
fn latex_keeps_text_as_text() {
    let expected = r"\begin{tabular}{lcc}
\hline
 & a & b \\
\hline
{[}x] & $-$1.500** & 2.000 \\
 & (0.250) & (0.500) \\
10\%-{}- &  & 1200 \\
 &  & (300) \\
\hline
R$^2$ &  & 0.5000 \\
\hline
\end{tabular}

{\footnotesize \# of rows\par}
";
    assert_eq!(side_by_side().to_latex(), expected);
}
