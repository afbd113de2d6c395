//! A refusal names a flag that reads the file, exactly as it is printed.

use crate::support::{Folder, HEADER, MODEL, rows, text};

/// The words of the last flag that `message` tells the user to pass.
fn advice(message: &str) -> &str {
    let (_, advice) = message.split_once("pass --").expect(message);
    let ends = [" to ", " or ", ";", ", ", "\n"].map(|end| advice.find(end));
    &advice[..ends.into_iter().flatten().min().unwrap()]
}

#[test]
fn the_flag_in_a_refusal_gives_the_clean_fit() {
    let (folder, rows) = (Folder::with_rows(60), rows(60, 1));
    let expected = folder.json(&format!("fit data.csv {MODEL}"));
    let body = rows.concat();
    let each = |line: fn(&str) -> String| {
        HEADER.to_owned() + &rows.iter().map(|row| line(row)).collect::<String>()
    };
    let noted = |note: &str| {
        let body = body.replace('\n', ",ok\n").replacen("ok", note, 1);
        format!("y,b,x,g,note\n{body}")
    };
    for data in [
        format!("{HEADER}{body}")
            .replace(',', " ")
            .replace(" -", "  -"),
        noted("\"Big wrench"),
        noted("'Smith, John'"),
        noted(r#""pipe 12\"""#),
        format!("{HEADER}Score,Bought?,Mood,Plan\n{body}"),
        each(|row| format!("r,{row}")),
        each(|row| format!("# next\n{row}")),
        format!("{HEADER}{body}\nSource: us\n"),
        each(|row| row.replacen(',', "%,", 1)),
        each(|row| row.replacen(',', " kg,", 1)),
    ] {
        folder.write("odd.csv", &data);
        let command = format!("fit odd.csv {MODEL}");
        let message = text(&folder.run(&command).stderr);
        let command = format!("{command} --{}", advice(&message));
        assert_eq!(folder.json(&command), expected, "{command}");
    }
}

#[test]
fn the_other_flags_reach_the_reader() {
    let folder = Folder::with_rows(0);
    let rows = (1..=12).map(|day| format!("{},{day:02}/01/2024\nPage\n", 3 * day + day % 2));
    folder.write("odd.csv", rows.collect::<String>());
    let flags = "--no-header --drop-short --date-order dmy --delimiter ,";
    let fit = folder.json(&format!(
        "fit odd.csv --formula 'V1 ~ as.numeric(V2)' {flags}"
    ));
    // The slope of least squares is 3 − 3/143.
    let slope = fit["terms"][1]["estimate"].as_f64().unwrap();
    assert!((slope - 2.979).abs() < 0.005, "{slope}");
    assert_eq!(fit["rows_dropped"], 12);
}

#[test]
fn a_doubt_is_a_warning_that_a_state_keeps() {
    let folder = Folder::with_rows(0);
    let body = rows(60, 1).concat().replace(",c", ",NULL");
    folder.write("odd.csv", format!("{HEADER}{body}"));
    for command in [
        &format!("fit odd.csv {MODEL} --save a.state"),
        &format!("fit odd.csv {MODEL} --stream"),
        "summary a.state",
    ] {
        let warning = &folder.json(command)["warnings"][0];
        assert_eq!(warning["code"], "reading");
        assert!(warning["message"].as_str().unwrap().contains("\"NULL\""));
    }
}

#[test]
fn csv_output_names_an_event_that_is_not_plain() {
    let folder = Folder::with_rows(60);
    let body = rows(60, 1).concat().replace("yes", "left");
    folder.write("odd.csv", HEADER.to_owned() + &body.replace("no", "stayed"));
    let said = |file| {
        let flags = "--formula 'b ~ x' --family logistic --format csv";
        text(&folder.run(&format!("fit {file} {flags}")).stderr)
    };
    assert!(said("odd.csv").contains("the event is \"stayed\""));
    assert!(!said("data.csv").contains("the event is"));
}

#[test]
fn piped_parquet_is_copied_to_the_temporary_folder() {
    for mode in ["", "--stream"] {
        let command = format!("fit - {MODEL} --temp-dir absent {mode}");
        let output = Folder::with_rows(0).pipe(b"PAR1\x15\0\0\0", &command);
        assert!(text(&output.stderr).contains("absent"), "{mode}");
    }
}
