use polyak_engine::oracle::{Loss, TestProblem};
use polyak_engine::save::{Format, SaveError, write_atomically};
use polyak_engine::schedule::Polynomial;
use polyak_engine::{Checkpoint, LinearSgd, Rows, Settings, Sgd, WeightLaw};

use crate::regression::Data;

const FORMAT: Format = Format::new(*b"TESTFILE", "test file", 3);

fn schedule() -> Polynomial {
    Polynomial::new(0.5, 1.0, 0.6).unwrap()
}

#[test]
fn a_run_saved_after_every_row_has_the_bits_of_an_unbroken_one() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("run");
    let data = Data::new(11, 3, 1);
    let settings = Settings::new(schedule())
        .replicas(21)
        .weights(WeightLaw::shifted_beta(0.5, 2.0).unwrap());
    let mut whole = LinearSgd::new(Loss::Poisson, 3, settings).unwrap().damped();
    whole.checkpoint().unwrap().save(&path).unwrap();
    whole.push(data.with_every_option(0..11)).unwrap();
    let reopen =
        || LinearSgd::resume(Loss::Poisson, schedule(), Checkpoint::load(&path).unwrap()).unwrap();
    for row in 0..11 {
        let mut sgd = reopen();
        sgd.push(data.with_every_option(row..row + 1)).unwrap();
        sgd.checkpoint().unwrap().save(&path).unwrap();
    }
    assert_eq!(reopen().bootstrap(), whole.bootstrap());
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
}

/// The file holds squared loss after the five rows x = 1, y = 1, …, 5, with steps of 1/k.
#[test]
fn a_checkpoint_of_format_1_opens() {
    let path = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/tests/engine/format-1.checkpoint"
    );
    let harmonic = Polynomial::new(1.0, 0.0, 1.0).unwrap();
    let mut fresh = LinearSgd::new(
        Loss::Squared,
        1,
        Settings::new(harmonic).replicas(3).seed(9),
    )
    .unwrap();
    fresh
        .push(Rows::new(&[1.0; 5], &[1.0, 2.0, 3.0, 4.0, 5.0]))
        .unwrap();
    let mut opened =
        LinearSgd::resume(Loss::Squared, harmonic, Checkpoint::load(path).unwrap()).unwrap();
    for sgd in [&mut fresh, &mut opened] {
        sgd.push(Rows::new(&[1.0], &[6.0])).unwrap();
    }
    // Each iterate is the mean of the outcomes so far.
    assert!((opened.average().unwrap()[0] - 13.5 / 7.0).abs() < 1e-15);
    assert!(
        crate::largest_difference(
            opened.bootstrap().unwrap().replicas(),
            fresh.bootstrap().unwrap().replicas()
        ) < 1e-14
    );
}

#[test]
fn every_truncation_and_flipped_bit_is_noticed() {
    let bytes = FORMAT.encode(&[1.5_f64, -2.0]).unwrap();
    assert_eq!(
        FORMAT.open(&bytes).unwrap().decode::<[f64; 2]>().unwrap(),
        [1.5, -2.0]
    );
    for length in 0..bytes.len() {
        assert!(matches!(
            FORMAT.open(&bytes[..length]),
            Err(SaveError::Truncated { .. })
        ));
    }
    for bit in 0..8 * bytes.len() {
        let mut damaged = bytes.clone();
        damaged[bit / 8] ^= 1 << (bit % 8);
        assert!(FORMAT.open(&damaged).is_err());
    }
}

#[test]
fn older_versions_open_and_newer_or_foreign_files_do_not() {
    let written_by = |version| {
        Format::new(*b"TESTFILE", "test file", version)
            .encode(&1_u8)
            .unwrap()
    };
    assert_eq!(FORMAT.open(&written_by(2)).unwrap().version(), 2);
    assert!(matches!(
        FORMAT.open(&written_by(4)),
        Err(SaveError::Newer {
            found: 4,
            known: 3,
            ..
        })
    ));
    assert_eq!(
        FORMAT.open(b"x,y\n1,2\n").unwrap_err().to_string(),
        "this is not a test file"
    );
}

#[test]
fn a_failed_save_leaves_the_earlier_file_whole() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("run");
    write_atomically(&path, b"earlier").unwrap();
    let own_law = Settings::new(schedule()).weights(WeightLaw::custom(0.0, 2.0, |_| 1.0).unwrap());
    assert!(
        Sgd::new(TestProblem::q(1), own_law)
            .unwrap()
            .checkpoint()
            .save(&path)
            .is_err()
    );
    assert!(write_atomically(folder.path(), b"later").is_err());
    assert_eq!(std::fs::read(&path).unwrap(), b"earlier");
}
