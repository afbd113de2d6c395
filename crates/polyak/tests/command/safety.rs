//! Users' text stays text.

use crate::support::{Folder, cells, csv, rows, text};

#[test]
fn the_report_is_whole_and_shows_a_level_named_script_as_text() {
    let folder = Folder::with_rows(0);
    folder.write("<b>.csv", csv(&rows(6000, 1)).replace(",c", ",<script>"));
    let fit =
        "fit '<b>.csv' --formula 'y ~ x + I(-x) + g' --levels 'g=a,b,<script>' --report fit.html";
    let table = folder.stdout(fit);
    let page = text(&folder.read("fit.html"));
    assert!(!page.contains("<script") && !page.contains("<b>") && !page.contains("src="));
    let section = |id: &str| {
        page.split("<section")
            .find(|part| part.starts_with(&format!(" id=\"{id}\"")))
            .unwrap()
    };
    for (id, figures) in [
        ("coefficients", 0),
        ("plot", 1),
        ("path", 4),
        ("replicas", 4),
    ] {
        assert!(section(id).contains(">g&lt;script&gt;<"), "{id}");
        assert_eq!(section(id).matches("<figure>").count(), figures, "{id}");
    }
    for words in [
        "Warning (collinear)",
        "<dt>Baselines</dt><dd>g = a</dd>",
        "<dt>Files</dt><dd>&lt;b&gt;.csv</dd>",
    ] {
        assert!(section("coefficients").contains(words), "{words}");
    }

    let command = section("command")
        .split_once("<pre>polyak ")
        .unwrap()
        .1
        .split_once("</pre>")
        .unwrap()
        .0;
    assert_eq!(
        folder.stdout(&command.replace("&lt;", "<").replace("&gt;", ">")),
        table
    );
}

#[test]
fn no_csv_cell_can_become_a_formula() {
    let folder = Folder::with_rows(0);
    folder.write(
        "data.csv",
        "y,b,=cmd,@g\n".to_owned() + &rows(300, 1).concat(),
    );
    folder.stdout("fit data.csv --formula 'y ~ .' --save fit.state");
    for flags in [
        "--format csv --estimate -byes",
        "--covariance",
        "--replicas",
    ] {
        let output = folder.stdout(&format!("summary fit.state {flags}"));
        assert!(output.contains("=cmd"));
        for cell in cells(&output).concat() {
            assert!(
                cell.parse::<f64>().is_ok() || !cell.starts_with(['=', '+', '-', '@']),
                "{cell}"
            );
        }
    }
}

#[test]
fn control_characters_reach_neither_the_table_nor_a_message() {
    let folder = Folder::with_rows(0);
    folder.write("level.csv", csv(&rows(300, 1)) + "1,no,0,z\u{1b}[2J\n");
    folder.write("cell.csv", csv(&rows(300, 1)) + "1,no,\u{1b}[2J,a\n");
    for file in ["level.csv", "cell.csv"] {
        let output = folder.run(&format!("fit {file} --formula 'y ~ x + g'"));
        assert!(
            text(&output.stderr).contains("[2J"),
            "{}",
            text(&output.stderr)
        );
        assert!(!output.stdout.contains(&0x1b) && !output.stderr.contains(&0x1b));
    }
}
