//! A job that adds each day's file to a state, and what goes wrong with such jobs.

use std::io::{BufRead, BufReader};

use crate::support::{Folder, MODEL, column, csv, rows, text};

const ADD: &str = "--resume s --save s";

fn started() -> Folder {
    let folder = Folder::with_rows(11_000);
    folder.stdout(&format!("fit data.csv {MODEL} --save s"));
    folder
}

fn rows_in_state(folder: &Folder) -> u64 {
    folder.json("summary s")["rows_used"].as_u64().unwrap()
}

#[test]
fn a_file_counts_once_under_any_name_or_through_a_pipe() {
    let (folder, day) = (started(), csv(&rows(500, 2)));
    folder.write("day.csv", &day);
    folder.write("copy.csv", &day);
    folder.stdout(&format!("fit day.csv {ADD}"));
    let table = folder.stdout("summary s");
    for input in ["day.csv", "copy.csv", "data.csv", "-"] {
        let output = folder.pipe(day.as_bytes(), &format!("fit {input} {ADD} --save-every 0"));
        assert!(
            output.status.success() && text(&output.stderr).contains("already has the rows"),
            "{input}"
        );
        assert_eq!(
            (text(&output.stdout), folder.stdout("summary s")),
            (table.clone(), table.clone())
        );
    }
}

#[test]
fn a_file_that_has_grown_adds_only_its_new_rows() {
    let (folder, log) = (started(), rows(900, 2));
    folder.write("whole.csv", csv(&log));
    let expected = folder.json("fit whole.csv --resume s");
    for length in [300, 900, 300] {
        folder.write("log.csv", csv(&log[..length]));
        folder.stdout(&format!("fit log.csv {ADD}"));
    }
    assert_eq!(folder.json("summary s"), expected);
}

#[test]
fn a_day_with_no_rows_is_not_the_start_of_every_later_file() {
    let folder = Folder::with_rows(300);
    folder.write("empty.csv", csv(&[]));
    folder.write("day.csv", csv(&rows(200, 2)));
    folder.stdout(&format!("fit data.csv empty.csv {MODEL} --save s"));
    folder.stdout(&format!("fit day.csv {ADD}"));
    assert_eq!(rows_in_state(&folder), 500);
}

#[test]
fn a_closed_pipe_says_how_far_the_state_came_and_the_job_can_run_again() {
    let folder = started();
    folder.write("day.csv", csv(&rows(60_000, 2)));
    let expected = folder.json("fit day.csv --resume s");
    let mut job = folder
        .command(&format!("fit day.csv {ADD} --every 50"))
        .spawn()
        .unwrap();
    BufReader::new(job.stdout.take().unwrap())
        .read_line(&mut String::new())
        .unwrap();
    assert!(
        text(&job.wait_with_output().unwrap().stderr)
            .contains("stopped early: s has only the first")
    );
    assert!(rows_in_state(&folder) < 71_000);
    assert_eq!(folder.json(&format!("fit day.csv {ADD}")), expected);
}

#[test]
fn jobs_at_once_take_turns() {
    let folder = started();
    (2..5).for_each(|day| folder.write(&format!("{day}.csv"), csv(&rows(20_000, day))));
    let jobs = [2, 3, 4].map(|day| {
        folder
            .command(&format!("fit {day}.csv {ADD}"))
            .spawn()
            .unwrap()
    });
    assert!(
        jobs.into_iter()
            .all(|job| job.wait_with_output().unwrap().status.success())
    );
    assert_eq!(rows_in_state(&folder), 71_000);
    assert_eq!(folder.names(), ["2.csv", "3.csv", "4.csv", "data.csv", "s"]);
}

#[test]
fn new_levels_join_the_state_and_the_baseline_stays() {
    let folder = started();
    let renamed =
        |seed, level: &str| csv(&rows(3000, seed)).replace(",b\n", &format!(",{level}\n"));
    folder.write("2.csv", renamed(2, "ab"));
    folder.write("3.csv", renamed(3, "d"));
    let model = "--formula 'y ~ x * g' --replicas 100";
    folder.stdout(&format!("fit data.csv {model} --save s"));
    folder.stdout(&format!("fit 2.csv {ADD}"));
    let (daily, whole) = (
        folder.json(&format!("fit 3.csv {ADD}")),
        folder.json(&format!("fit data.csv 2.csv 3.csv {model}")),
    );
    // Both days fall in one later pilot, which adds least squares exactly.
    let [ours, exact] = [&daily, &whole].map(|it| column(it, "estimate"));
    assert!(
        ours.len() == 10
            && ours
                .iter()
                .zip(exact)
                .all(|(ours, exact)| (ours - exact).abs() < 1e-6)
    );
    assert_eq!(daily["warnings"], whole["warnings"]);
}

#[cfg(unix)]
#[test]
fn a_report_keeps_the_permissions_of_the_one_that_it_replaces() {
    use std::os::unix::fs::PermissionsExt;

    let folder = started();
    folder.write("page.html", "");
    std::fs::set_permissions(folder.path("page.html"), PermissionsExt::from_mode(0o600)).unwrap();
    folder.stdout("summary s --report page.html");
    assert_eq!(
        folder
            .path("page.html")
            .metadata()
            .unwrap()
            .permissions()
            .mode()
            & 0o777,
        0o600
    );
}

#[test]
fn a_usage_error_shows_no_escape_codes() {
    let output =
        Folder::with_rows(0).run("fit data.csv --formula y~x --family '\x1b]0;title\x07\x1b[2J\r'");
    assert_eq!(output.status.code(), Some(2));
    assert!(
        text(&output.stderr)
            .chars()
            .all(|it| it == '\n' || !it.is_control())
    );
}
