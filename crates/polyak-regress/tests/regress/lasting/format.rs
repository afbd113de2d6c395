//! The files: those of format 1 must open in every later release, and damaged ones never.

use std::collections::BTreeMap;

use polyak_regress::{ErrorKind, Fit, Options, Stream, WarningCode};
use serde::Deserialize;

use super::tables::{Csv, codes, data_path};

fn small_state() -> Vec<u8> {
    let fit = Csv::simulated(50, 0, 1).fit(&Options::builder("y ~ x").replicas(10));
    fit.to_bytes().unwrap()
}

fn refusal(bytes: &[u8]) -> String {
    let error = Fit::from_bytes(bytes).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::State);
    assert_eq!(Stream::from_bytes(bytes).unwrap_err(), error);
    error.to_string()
}

#[test]
fn every_truncation_and_every_flipped_bit_is_refused() {
    let mut state = small_state();
    for length in 0..state.len() {
        assert!(refusal(&state[..length]).contains("truncated"));
    }
    for bit in 0..8 * state.len() {
        state[bit / 8] ^= 1 << (bit % 8);
        let message = refusal(&state);
        assert!(bit < 8 * 20 || message.contains("checksum"), "{message}");
        state[bit / 8] ^= 1 << (bit % 8);
    }
}

#[test]
fn a_newer_or_foreign_file_is_refused_by_name() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("fit.state");
    let mut newer = small_state();
    newer[8] = 2;
    for (bytes, cause) in [
        (&newer[..], "format 2, which is newer"),
        (b"y,x\n1,2\n3,4\n", "not a polyak state"),
    ] {
        std::fs::write(&path, bytes).unwrap();
        let message = Fit::load(&path).unwrap_err().to_string();
        assert!(
            message.contains("fit.state") && message.contains(cause),
            "{message}"
        );
    }
    assert_eq!(
        Fit::load(folder.path().join("absent")).unwrap_err().kind(),
        ErrorKind::Io
    );
}

/// A table as it was printed when the states of format 1 were written.
#[derive(Deserialize)]
struct Recorded {
    rows_used: u64,
    warnings: Vec<WarningCode>,
    name: Vec<String>,
    estimate: Vec<Option<f64>>,
    std_error: Vec<Option<f64>>,
    lower: Vec<Option<f64>>,
    upper: Vec<Option<f64>>,
}

/// The table of a state of randhie's first rows, and that after the next 500.
#[derive(Deserialize)]
struct Record {
    saved: Recorded,
    resumed: Recorded,
}

impl Recorded {
    fn assert_is(&self, fit: &Fit, state: &str) {
        assert_eq!(
            (fit.rows_used(), fit.names(), &codes(fit)),
            (self.rows_used, &self.name[..], &self.warnings),
            "{state}"
        );
        for (j, term) in fit.terms().iter().enumerate() {
            for (found, recorded) in [
                (term.estimate, self.estimate[j]),
                (term.std_error, self.std_error[j]),
                (term.lower, self.lower[j]),
                (term.upper, self.upper[j]),
            ] {
                // Machines agree to rounding, and rows in a pilot are fitted again.
                let near = |(a, b): (f64, f64)| (a - b).abs() <= 1e-6 * (1.0 + b.abs());
                assert!(
                    found == recorded || found.zip(recorded).is_some_and(near),
                    "{state}: {term:?}"
                );
            }
        }
    }
}

/// If this fails, a type inside the state has changed. Do not write the files again: give the new
/// layout a new format, and go on reading this one.
#[test]
fn the_states_of_format_1_open_to_their_tables_and_go_on() {
    let tables = std::fs::read_to_string(data_path("format-1/tables.json")).unwrap();
    let records: BTreeMap<String, Record> = serde_json::from_str(&tables).unwrap();
    assert_eq!(records.len(), 10);
    let randhie = Csv::randhie();
    for (state, record) in records {
        let path = data_path(&format!("format-1/{state}.state"));
        record.saved.assert_is(&Fit::load(&path).unwrap(), &state);

        let mut stream = Stream::load(&path).unwrap();
        let done = stream.rows_used() as usize;
        stream
            .push(randhie.rows(done..done + 500).source())
            .unwrap();
        record.resumed.assert_is(&stream.result().unwrap(), &state);
    }
}
