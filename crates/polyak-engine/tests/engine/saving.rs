use std::collections::BTreeMap;

use polyak_engine::oracle::{Loss, TestProblem};
use polyak_engine::save::{Floats, Format, SaveError, v1, write_atomically};
use polyak_engine::schedule::Polynomial;
use polyak_engine::{Checkpoint, LinearSgd, Rows, Settings, Sgd, WeightLaw};

use crate::regression::Data;
use crate::released_runs::{KINDS, begun, finished};

const FORMAT: Format = Format::new(*b"TESTFILE", "test file", 3);
const CHECKPOINT: Format = Format::new(*b"PLYKSGD\n", "checkpoint", 2);

fn fixture(name: &str) -> String {
    format!(
        "{}/tests/engine/format-1/{name}",
        env!("CARGO_MANIFEST_DIR")
    )
}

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
    let path = fixture("harmonic.checkpoint");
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

/// If this fails, mend the code: the files are what users have.
#[test]
fn what_the_first_release_saved_or_serialised_goes_on_to_its_result() {
    let text = |name: &str| std::fs::read_to_string(fixture(name)).unwrap();
    let results: BTreeMap<String, Vec<f64>> = serde_json::from_str(&text("finished.json")).unwrap();
    for kind in KINDS {
        let path = fixture(&format!("{kind}.checkpoint"));
        let bytes = std::fs::read(&path).unwrap();
        let contents = CHECKPOINT.open(&bytes).unwrap();
        assert_eq!(contents.version(), 1);
        for checkpoint in [
            Checkpoint::load(&path).unwrap(),
            serde_json::from_str(&text(&format!("{kind}.json"))).unwrap(),
            contents.decode().unwrap(),
            contents
                .decode::<v1::Checkpoint>()
                .unwrap()
                .try_into()
                .unwrap(),
            begun(kind),
        ] {
            let result = finished(kind, checkpoint);
            let found = [result.estimate(), result.replicas()].concat();
            // That release rounded whole iterates to `f32`, and not their distances from an origin.
            let rounding = if kind == "single" { 1e-5 } else { 1e-12 };
            assert!(
                crate::largest_difference(&found, &results[kind]) < rounding,
                "{kind}"
            );
        }
    }
}

#[test]
fn a_checkpoint_keeps_its_bits_inside_any_encoding() {
    for kind in KINDS {
        let among_others = (1_u8, begun(kind), 2_u8);
        let json = serde_json::to_value(&among_others).unwrap();
        let positional = FORMAT.encode(&among_others).unwrap();
        let named = FORMAT.encode_named(&among_others, &[]).unwrap();
        let copies: [(u8, Checkpoint, u8); 3] = [
            serde_json::from_value(json).unwrap(),
            FORMAT.open(&positional).unwrap().decode().unwrap(),
            FORMAT.open(&named).unwrap().decode_named(&[]).unwrap(),
        ];
        for (before, copy, after) in copies {
            assert_eq!((before, after), (1, 2));
            assert_eq!(finished(kind, copy), finished(kind, begun(kind)));
        }
    }
}

/// Saves a checkpoint, lets `edit` change its fields, and loads it again.
fn edited(
    required: &[&str],
    edit: impl FnOnce(&mut BTreeMap<String, ciborium::Value>),
) -> Result<Checkpoint, SaveError> {
    let file = tempfile::NamedTempFile::new().unwrap();
    begun("kernel").save(&file).unwrap();
    let bytes = std::fs::read(&file).unwrap();
    let mut fields = CHECKPOINT.open(&bytes).unwrap().decode_named(&[]).unwrap();
    edit(&mut fields);
    std::fs::write(&file, CHECKPOINT.encode_named(&fields, required).unwrap()).unwrap();
    Checkpoint::load(&file)
}

#[test]
fn an_unknown_field_is_skipped_and_an_unknown_feature_is_refused_by_name() {
    let add = |fields: &mut BTreeMap<_, _>| drop(fields.insert("later".to_owned(), 7.into()));
    assert_eq!(
        finished("kernel", edited(&[], add).unwrap()),
        finished("kernel", begun("kernel"))
    );
    let message = edited(&["time-travel"], add).unwrap_err().to_string();
    assert!(
        message.contains("needs the feature \"time-travel\""),
        "{message}"
    );
}

#[test]
fn wrong_shapes_are_refused_on_loading() {
    for (field, value, cause) in [
        ("dim", 0.into(), "paths are damaged"),
        ("dim", 5.into(), "paths are damaged"),
        ("dim", 3.into(), "waiting rows are damaged"),
        ("sums", vec![0_u8; 8].into(), "paths are damaged"),
        ("sums", vec![0_u8; 7].into(), "8 bytes a float"),
        ("total_weight", f64::NAN.into(), "weight is damaged"),
    ] {
        let refused = edited(&[], |fields| drop(fields.insert(field.to_owned(), value)));
        let message = refused.unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
    let json = std::fs::read_to_string(fixture("oracle.json")).unwrap();
    let refused = serde_json::from_str::<Checkpoint>(&json.replace("\"dim\":2", "\"dim\":5"));
    assert!(
        refused
            .unwrap_err()
            .to_string()
            .contains("paths are damaged")
    );
}

#[test]
fn long_arrays_of_any_floats_keep_their_bits() {
    let odd = [
        f64::from_bits(0x7ff8_0000_0000_1234),
        f64::NEG_INFINITY,
        -0.0,
    ];
    let floats = Floats(odd.repeat(1000));
    let bytes = FORMAT.encode_named(&floats, &[]).unwrap();
    assert!(bytes.len() < 8 * 3000 + 32);
    let json = serde_json::to_string(&floats).unwrap();
    for copy in [
        FORMAT.open(&bytes).unwrap().decode_named(&[]).unwrap(),
        serde_json::from_str::<Floats>(&json).unwrap(),
    ] {
        let bits = |floats: &Floats| floats.0.iter().map(|it| it.to_bits()).collect::<Vec<_>>();
        assert_eq!(bits(&copy), bits(&floats));
    }
}

#[test]
fn a_save_clears_what_a_killed_one_left_but_not_what_a_live_one_holds() {
    let folder = tempfile::tempdir().unwrap();
    let own = format!(".polyak-{:08x}-", crc32fast::hash(b"run"));
    let names = [
        format!("{own}killed"),
        format!("{own}live"),
        ".polyak-00000000-other".to_owned(),
    ];
    let paths = names.map(|name| folder.path().join(name));
    paths
        .iter()
        .for_each(|path| std::fs::write(path, b"part").unwrap());
    let live = std::fs::File::open(&paths[1]).unwrap();
    live.lock().unwrap();
    write_atomically(folder.path().join("run"), b"whole").unwrap();
    assert_eq!(paths.map(|path| path.exists()), [false, true, true]);
}

#[cfg(unix)]
#[test]
fn only_a_published_file_gets_the_usual_permissions() {
    use std::os::unix::fs::PermissionsExt;
    let folder = tempfile::tempdir().unwrap();
    let paths = ["usual", "published", "private"].map(|name| folder.path().join(name));
    std::fs::write(&paths[0], b"").unwrap();
    polyak_engine::save::publish_atomically(&paths[1], b"").unwrap();
    write_atomically(&paths[2], b"").unwrap();
    let [usual, published, private] =
        paths.map(|it| it.metadata().unwrap().permissions().mode() & 0o777);
    assert_eq!((published, private), (usual, 0o600));
}
