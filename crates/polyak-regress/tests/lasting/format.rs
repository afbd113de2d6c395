//! The files: those of format 1 must open in every later release, and damaged ones never.

use polyak_regress::{ErrorKind, Fit, Options, Stream};

use super::tables::Csv;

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
