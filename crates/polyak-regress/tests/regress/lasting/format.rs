//! The files: those of format 1 must open in every later release, and damaged ones never.

use std::collections::BTreeMap;

use ciborium::Value;
use polyak_engine::save::Format;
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
    newer[8] = 3;
    for (bytes, cause) in [
        (&newer[..], "format 3, which is newer"),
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

fn records() -> BTreeMap<String, Record> {
    let tables = std::fs::read_to_string(data_path("format-1/tables.json")).unwrap();
    serde_json::from_str(&tables).unwrap()
}

/// The first release wrote these files and their tables. Never write them again.
#[test]
fn the_states_of_format_1_open_to_their_tables_and_go_on() {
    let records = records();
    assert_eq!(records.len(), 10);
    let randhie = Csv::randhie();
    for (state, record) in records {
        let path = data_path(&format!("format-1/{state}.state"));
        record.saved.assert_is(&Fit::load(&path).unwrap(), &state);

        // By way of format 2, which must lose nothing.
        let migrated = Stream::load(&path).unwrap().to_bytes().unwrap();
        let mut stream = Stream::from_bytes(&migrated).unwrap();
        let done = stream.rows_used() as usize;
        stream
            .push(randhie.rows(done..done + 500).source())
            .unwrap();
        record.resumed.assert_is(&stream.result().unwrap(), &state);
    }
}

const FORMAT_2: Format = Format::new(*b"POLYAKST", "polyak state", 2);

/// A small fit's state, with its named fields changed and these features required.
fn edited(required: &[&str], edit: impl Fn(&mut Vec<(Value, Value)>)) -> Vec<u8> {
    let state = small_state();
    let mut saved: Value = FORMAT_2.open(&state).unwrap().decode_named(&[]).unwrap();
    edit(saved.as_map_mut().unwrap()[0].1.as_map_mut().unwrap());
    FORMAT_2.encode_named(&saved, required).unwrap()
}

#[test]
fn an_unknown_field_is_skipped_and_an_unknown_required_feature_is_refused_by_name() {
    let later = |fields: &mut Vec<_>| {
        fields.insert(
            2,
            ("from_a_later_release".into(), vec![Value::from(1.5)].into()),
        )
    };
    let opened = Fit::from_bytes(&edited(&[], later)).unwrap();
    assert_eq!(
        opened.terms(),
        Fit::from_bytes(&small_state()).unwrap().terms()
    );
    assert!(refusal(&edited(&["time-travel"], later)).contains("time-travel"));
}

#[test]
fn an_array_of_the_wrong_length_is_refused_on_loading() {
    for field in ["estimate", "replicas", "hessian", "gram", "sandwich"] {
        let state = edited(&[], |fields| {
            let (_, array) = fields
                .iter_mut()
                .find(|(name, _)| name.as_text() == Some(field))
                .unwrap();
            array.as_bytes_mut().unwrap().extend([0; 8]);
        });
        assert!(refusal(&state).contains("inconsistent"), "{field}");
    }
}

#[test]
fn serde_reads_what_the_first_release_wrote_through_it() {
    let records = records();
    let json = std::fs::read(data_path("format-1/fit.json")).unwrap();
    let (options, fit): (Options, Fit) = serde_json::from_slice(&json).unwrap();
    records["fit"].saved.assert_is(&fit, "JSON");
    assert_eq!(&options, fit.options());

    // After a header of 20 bytes and one for its kind, a state of format 1 is postcard's output.
    let postcard = |name: &str| {
        std::fs::read(data_path(&format!("format-1/{name}.state")))
            .unwrap()
            .split_off(21)
    };
    let fit: Fit = postcard::from_bytes(&postcard("fit")).unwrap();
    records["fit"].saved.assert_is(&fit, "postcard");
    let stream: Stream = postcard::from_bytes(&postcard("stream")).unwrap();
    records["stream"]
        .saved
        .assert_is(&stream.result().unwrap(), "postcard");
}

#[test]
fn serde_gives_back_fits_streams_and_options_in_named_and_unnamed_encodings() {
    let stream = Csv::simulated(10_500, 0, 1).stream(&Options::builder("y ~ x + g").replicas(10));
    let fit = stream.result().unwrap();
    let all = (fit.options(), &fit, &stream);
    let mut cbor = Vec::new();
    ciborium::into_writer(&all, &mut cbor).unwrap();
    let decoded: [(Options, Fit, Stream); 3] = [
        serde_json::from_str(&serde_json::to_string(&all).unwrap()).unwrap(),
        postcard::from_bytes(&postcard::to_stdvec(&all).unwrap()).unwrap(),
        ciborium::from_reader(&cbor[..]).unwrap(),
    ];
    for (options, opened, resumed) in decoded {
        assert_eq!(&options, fit.options());
        assert_eq!(opened.terms(), fit.terms());
        assert_eq!(resumed.result().unwrap().terms(), fit.terms());
    }
}
