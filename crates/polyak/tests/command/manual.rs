//! Runs the commands in the manual's `console` blocks, and compares their output.
//!
//! The commands of one page share a folder. A line `...` stands for any number of lines.

use std::env;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::{Folder, POLYAK, repository, text};

/// A command is run if it starts with one of these. Others, such as `cargo test`, are left alone.
const PROGRAMS: [&str; 5] = ["polyak ", "head ", "awk ", "printf ", "cat "];

struct Example {
    command: String,
    output: Vec<String>,
}

fn examples(page: &str) -> Vec<Example> {
    let blocks = page
        .split("```console\n")
        .skip(1)
        .filter_map(|rest| rest.split("```").next());
    let mut examples = Vec::new();
    for block in blocks {
        let block = format!("\n{}", block.replace("\\\n", ""));
        for entry in block.split("\n$ ").skip(1) {
            let mut lines = entry.trim_end().lines().map(String::from);
            let command = lines
                .next()
                .unwrap()
                .replace("cargo run --release -- ", "polyak ");
            examples.push(Example {
                command,
                output: lines.collect(),
            });
        }
    }
    examples.retain(|example| {
        PROGRAMS
            .iter()
            .any(|program| example.command.starts_with(program))
    });
    examples
}

/// Decimals may differ by one in the last printed place, since machines agree only to rounding.
fn same_word(printed: &str, got: &str) -> bool {
    let (Ok(expected), Ok(value), Some((_, decimals))) = (
        printed.parse::<f64>(),
        got.parse::<f64>(),
        printed.split_once('.'),
    ) else {
        return printed == got;
    };
    let (decimals, power) = decimals.split_once('e').unwrap_or((decimals, "0"));
    let last_place = 10f64.powi(power.parse::<i32>().unwrap() - decimals.len() as i32);
    (value - expected).abs() <= (1.5 * last_place).max(1e-7 * expected.abs())
}

fn same_line(printed: &str, got: &str) -> bool {
    let [printed, got] = [printed, got].map(|line| {
        line.split([' ', ','])
            .filter(|word| !word.is_empty())
            .collect::<Vec<_>>()
    });
    printed.len() == got.len()
        && printed
            .iter()
            .zip(got)
            .all(|(printed, got)| same_word(printed, got))
}

fn same_output(printed: &[String], got: &[&str]) -> bool {
    match (printed, got) {
        ([first, rest @ ..], _) if first.trim() == "..." => {
            (0..=got.len()).any(|skipped| same_output(rest, &got[skipped..]))
        }
        ([first, rest @ ..], [line, lines @ ..]) => {
            same_line(first, line) && same_output(rest, lines)
        }
        _ => printed.is_empty() && got.is_empty(),
    }
}

/// Checks one page, and returns how many commands it ran.
fn check(page: &Path) -> usize {
    let folder = Folder::with_randhie();
    for name in ["checkout", "policies", "stores"] {
        let file = format!("tests/data/{name}.csv");
        fs::copy(repository().join(&file), folder.path(&file)).unwrap();
    }
    let path = format!(
        "{}:{}",
        Path::new(POLYAK).parent().unwrap().display(),
        env::var("PATH").unwrap()
    );
    let examples = examples(&fs::read_to_string(page).unwrap());
    for Example { command, output } in &examples {
        let mut shell = Command::new("sh");
        shell
            .args(["-c", &format!("exec 2>&1; {command}")])
            .env("PATH", &path)
            .current_dir(folder.path(""));
        let got = text(&shell.output().unwrap().stdout);
        let lines: Vec<_> = got.trim_end().lines().collect();
        assert!(
            same_output(output, &lines),
            "{} is out of date:\n$ {command}\n{got}",
            page.display()
        );
    }
    examples.len()
}

#[test]
fn the_readmes_print_what_they_show() {
    for page in ["README.md", "crates/polyak/README.md"] {
        assert!(
            check(&repository().join(page)) > 0,
            "{page} shows no command"
        );
    }
}

#[test]
fn the_docs_print_what_they_show() {
    let pages = fs::read_dir(repository().join("docs"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let pages: Vec<PathBuf> = pages
        .filter(|page| page.extension().is_some_and(|extension| extension == "md"))
        .collect();
    assert!(pages.iter().map(|page| check(page)).sum::<usize>() > 0);
}

#[test]
fn the_comparison_allows_rounding_and_nothing_more() {
    let printed = [
        "x  0.0286  1.20e-7".into(),
        "...".into(),
        "Rows: 20190".into(),
    ];
    assert!(same_output(
        &printed,
        &["x 0.0287 1.19e-7", "y", "", "Rows: 20190"]
    ));
    for wrong in [
        ["x 0.0288 1.20e-7", "Rows: 20190"],
        ["x 0.0286 1.22e-7", "Rows: 20190"],
        ["x 0.0286 1.20e-7", "Rows: 20191"],
        ["x 0.0286 1.20e-7", ""],
    ] {
        assert!(!same_output(&printed, &wrong));
    }
}
