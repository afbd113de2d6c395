//! Tables that are folders of files.

use std::fs;

use polyak_table::Source;
use tempfile::TempDir;

use crate::support::{read, refused, text};

fn folder(files: &[(&str, &str)]) -> TempDir {
    let folder = TempDir::new().unwrap();
    for (name, content) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }
    folder
}

#[test]
fn a_folder_is_its_data_files() {
    let files = [
        ("_SUCCESS", ""),
        ("part-0.csv", "y,x\n1,2\n"),
        ("part-2.csv", "y,x\n3,5\n"),
        ("part-1.csv", ""),
        (".part-0.csv.crc", "crc"),
        ("_temporary/part-3.csv", "y,x\n9,9\n"),
    ];
    let (folder, expected) = (folder(&files), read(text("y,x\n1,2\n3,5\n"), "y ~ ."));
    assert_eq!(read(Source::file(&folder), "y ~ ."), expected);
    let listed = files[..3].iter().map(|(name, _)| folder.path().join(name));
    assert_eq!(read(Source::files(listed), "y ~ ."), expected);
}

#[test]
fn folders_names_are_columns() {
    let files = [
        ("run=7/g=New%20York/k=1/0.csv", "y\n1\n2\n"),
        ("run=7/g=__HIVE_DEFAULT_PARTITION__/k=1/0.csv", "y\n3\n"),
        ("run=7/g=a/k=10/0.csv", "y\n4\n"),
    ];
    let folder = folder(&files);
    let same = "y,k,g\n1,1,New York\n2,1,New York\n3,1,\n4,10,a\n";
    for formula in ["y ~ .", "y ~ g + factor(k)", "k ~ y"] {
        let listed = files.map(|(name, _)| folder.path().join(name));
        for source in [Source::file(&folder), Source::files(listed)] {
            assert_eq!(read(source, formula), read(text(same), formula));
        }
    }
}

#[test]
fn a_folder_that_is_no_plain_table_is_refused() {
    for (file, cause) in [
        ("_SUCCESS", "no data files"),
        ("_delta_log/0.json", "Delta Lake"),
        (".hoodie/1.commit", "Hudi"),
    ] {
        refused(
            Source::file(folder(&[(file, "{}")]).path()),
            "y ~ x",
            &[cause],
        );
    }
}
