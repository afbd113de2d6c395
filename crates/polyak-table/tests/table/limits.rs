//! Input past a limit is refused without being read to its end.

use std::io::{self, Cursor, Read};

use polyak_table::{Block, ErrorKind, Formula, Reader, Source, Stream};

use crate::support::{assert_names, csv, model, refused};

/// `start`, and then blank lines for ever.
fn endless(start: String) -> Source {
    Source::reader("pipe", Cursor::new(start).chain(io::repeat(b'\n')))
}

#[track_caller]
fn assert_past_a_limit(start: &str, formula: &str, parts: &[&str]) {
    let error = refused(endless(start.to_owned()), formula, parts);
    assert_eq!(error.kind(), ErrorKind::Limit);
    let mut stream = Stream::new(model(formula), usize::MAX);
    let (mut reader, mut block) = (Reader::new(endless(start.to_owned())), Block::default());
    let mut reads = std::iter::repeat_with(|| stream.read(&mut reader, usize::MAX, &mut block));
    assert_names(reads.find(Result::is_err).unwrap(), parts);
}

#[test]
fn a_dot_for_too_many_columns() {
    for columns in [2000, 10_000] {
        let names: String = (0..columns).map(|column| format!(",c{column}")).collect();
        let start = csv(&format!("y{names}"), 3, |row| {
            format!("{row}{}", ",1".repeat(columns))
        });
        assert_past_a_limit(&start, "y ~ .", &["2000 terms"]);
    }
}

#[test]
fn factors_with_too_many_columns() {
    let start = csv("y,a,b", 2000, |row| {
        format!("{row},a{},{}", row % 50, row % 51)
    });
    for formula in ["y ~ a * factor(b)", "y ~ a:factor(b):log(b + 1)"] {
        assert_past_a_limit(&start, formula, &["2000 terms", "a:factor(b)"]);
    }
}

#[test]
fn long_labels() {
    for (levels, bytes) in [(5, 1 << 20), (500, 10_000)] {
        let start = csv("y,g", 2 * levels, |row| {
            format!("{row},{}{}", "g".repeat(bytes), row / 2)
        });
        assert_past_a_limit(&start, "y ~ g", &["column g", "4 MiB"]);
    }
}

#[test]
fn a_product_of_too_many_variables() {
    for sign in ["/", ":", " %in% "] {
        let variables: Vec<_> = (0..1900).map(|shift| format!("I(x+{shift})")).collect();
        let formula = Formula::parse(&format!("y ~ {}", variables.join(sign)));
        assert_names(formula, &["limit of 50 variables"]);
    }
}
