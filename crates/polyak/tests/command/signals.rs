//! Ctrl-C and `kill`. The tests wait for output, never for a length of time.

use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command};
use std::thread;

use serde_json::Value;

use crate::support::{Folder, HEADER, MODEL, POLYAK, csv, rows, text};

fn send(signal: &str, child: &Child) {
    let kill = Command::new("sh")
        .args(["-c", &format!("kill -s {signal} {}", child.id())])
        .status();
    assert!(kill.unwrap().success());
}

/// Starts a stream whose input never ends, until the process does.
fn endless(folder: &Folder, flags: &str) -> Child {
    let mut child = folder
        .command(&format!("fit - {MODEL} --stream {flags}"))
        .spawn()
        .unwrap();
    let mut stdin = child.stdin.take().unwrap();
    thread::spawn(move || {
        let body = rows(1000, 1).concat();
        let mut written = stdin.write_all(HEADER.as_bytes());
        while written.is_ok() {
            written = stdin.write_all(body.as_bytes());
        }
    });
    child
}

#[test]
fn a_signal_on_a_quiet_pipe_saves_and_prints_every_row_so_far() {
    for (signal, count, writer_dies) in [
        ("INT", 700, false),
        ("INT", 10_700, true),
        ("TERM", 10_700, false),
    ] {
        let folder = Folder::with_rows(count);
        let fit = format!("fit - {MODEL} --stream --save fit.state --save-every 0 --format json");
        let mut child = folder.command(&fit).spawn().unwrap();
        let mut stdin = child.stdin.take().unwrap();
        // The last line is still being written, so it is no row yet.
        stdin
            .write_all((csv(&rows(count, 1)) + "1,no,0.").as_bytes())
            .unwrap();
        let is_saved = || {
            let saved = serde_json::from_slice::<Value>(
                &folder.run("summary fit.state --format json").stdout,
            );
            saved.is_ok_and(|saved| saved["rows_used"] == count)
        };
        assert!(
            (0..5000).any(|_| is_saved()),
            "the stream does not save as it goes"
        );
        std::fs::remove_file(folder.path("fit.state")).unwrap();

        send(signal, &child);
        if writer_dies {
            drop(stdin);
        }
        let output = child.wait_with_output().unwrap();
        assert_eq!(output.status.code(), Some(0));
        let whole = folder.json(&format!("fit data.csv {MODEL} --stream"));
        assert_eq!(
            serde_json::from_slice::<Value>(&output.stdout).unwrap(),
            whole
        );
        assert_eq!(folder.json("summary fit.state"), whole);
        assert_eq!(folder.names(), ["data.csv", "fit.state"]);
    }
}

#[test]
fn ctrl_c_stops_a_busy_stream_at_the_row_that_it_saves() {
    let folder = Folder::with_rows(0);
    let mut child = endless(&folder, "--save fit.state --every 20000 --format json");
    let mut lines = BufReader::new(child.stdout.take().unwrap())
        .lines()
        .map(Result::unwrap);
    let first = lines.next().unwrap();
    send("INT", &child);
    let last: Value = serde_json::from_str(&lines.last().unwrap_or(first)).unwrap();
    assert!(child.wait().unwrap().success());
    assert_eq!(folder.json("summary fit.state"), last);
}

#[test]
fn the_state_opens_after_a_kill_during_saves() {
    let folder = Folder::with_rows(300);
    folder.stdout(&format!("fit data.csv {MODEL} --save fit.state"));
    for round in 0..12 {
        // One row is read between saves, so that most of the time goes into saving.
        let mut child = endless(
            &folder,
            "--resume fit.state --save fit.state --save-every 0 --every 1",
        );
        let mut stdout = child.stdout.take().unwrap();
        stdout.read_exact(&mut vec![0; 1500 + 400 * round]).unwrap();
        // The kill should land at another point of the save in each round.
        thread::sleep(std::time::Duration::from_micros(150 * round as u64));
        child.kill().unwrap();
        assert_eq!(child.wait().unwrap().signal(), Some(9));
        assert!(
            folder.json("summary fit.state")["rows_used"]
                .as_u64()
                .unwrap()
                > 300 + round as u64
        );
    }
}

#[test]
fn a_signal_leaves_nothing_of_a_fit_that_has_spilled() {
    let folder = Folder::with_rows(0);
    let mut child = folder
        .command(&format!("fit - {MODEL} --memory 1M --save fit.state"))
        .spawn()
        .unwrap();
    let mut stdin = child.stdin.take().unwrap();
    // The write returns only when most of it has been read.
    stdin.write_all(csv(&rows(600_000, 1)).as_bytes()).unwrap();
    send("TERM", &child);
    assert_eq!(child.wait().unwrap().signal(), Some(15));
    assert_eq!(folder.names(), ["data.csv"]);
}

#[test]
fn a_save_with_no_room_keeps_the_earlier_state_and_still_prints_the_result() {
    let folder = Folder::with_rows(300);
    folder.stdout(&format!("fit data.csv {MODEL} --save fit.state"));
    let before = folder.read("fit.state");
    for flags in ["", "--resume fit.state", "--stream --save-every 0"] {
        let fit = format!("ulimit -f 1; exec \"$0\" fit data.csv {MODEL} --save fit.state {flags}");
        let output = Command::new("sh")
            .args(["-c", &fit, POLYAK])
            .current_dir(folder.path(""))
            .output()
            .unwrap();
        assert_eq!(output.status.code(), Some(1), "{flags}");
        assert!(
            text(&output.stderr).contains("fit.state")
                && text(&output.stdout).contains("(Intercept)")
        );
        assert!(folder.read("fit.state") == before);
        assert_eq!(folder.names(), ["data.csv", "fit.state"]);
    }
}
