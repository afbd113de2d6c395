//! A folder to work in, data to put there, and ways to run the command.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Dxsm;
use serde_json::Value;
use tempfile::TempDir;

pub(crate) const POLYAK: &str = env!("CARGO_BIN_EXE_polyak");
pub(crate) const HEADER: &str = "y,b,x,g\n";
/// The model of [`rows`], with few replicas for speed.
pub(crate) const MODEL: &str = "--formula 'y ~ x + g' --replicas 100";

pub(crate) fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// Lines under [`HEADER`]: y = 1 + 2x + (0, 1, 2 for g = a, b, c) + noise, and b is binary.
pub(crate) fn rows(count: usize, seed: u64) -> Vec<String> {
    let mut rng = Pcg64Dxsm::seed_from_u64(seed);
    let row = |_| {
        let (x, g): (f64, usize) = (rng.random_range(-1.0..1.0), rng.random_range(0..3));
        let y = 1.0 + 2.0 * x + g as f64 + rng.random_range(-1.0..1.0);
        let b = if rng.random_bool(0.5 + 0.3 * x) {
            "yes"
        } else {
            "no"
        };
        format!("{y:.4},{b},{x:.4},{}\n", ["a", "b", "c"][g])
    };
    (0..count).map(row).collect()
}

pub(crate) fn csv(rows: &[String]) -> String {
    HEADER.to_owned() + &rows.concat()
}

/// One number from each term of a JSON result.
pub(crate) fn column(result: &Value, field: &str) -> Vec<f64> {
    result["terms"]
        .as_array()
        .unwrap()
        .iter()
        .map(|term| term[field].as_f64().unwrap())
        .collect()
}

/// The cells of CSV text, its header among them.
pub(crate) fn cells(text: &str) -> Vec<Vec<String>> {
    let reader = csv::ReaderBuilder::new()
        .has_headers(false)
        .from_reader(text.as_bytes());
    reader
        .into_records()
        .map(|record| record.unwrap().iter().map(String::from).collect())
        .collect()
}

pub(crate) fn text(bytes: &[u8]) -> String {
    String::from_utf8(bytes.to_vec()).unwrap()
}

/// The commands' working folder, which is also their temporary one.
pub(crate) struct Folder(TempDir);

impl Folder {
    /// Holds `data.csv`, with this many [`rows`].
    pub(crate) fn with_rows(count: usize) -> Self {
        let folder = Self(TempDir::new().unwrap());
        folder.write("data.csv", csv(&rows(count, 1)));
        folder
    }

    /// Holds `tests/data/randhie.csv`, as the repository does.
    pub(crate) fn with_randhie() -> Self {
        let folder = Self(TempDir::new().unwrap());
        fs::create_dir_all(folder.path("tests/data")).unwrap();
        fs::copy(
            repository().join("tests/data/randhie.csv"),
            folder.path("tests/data/randhie.csv"),
        )
        .unwrap();
        folder
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents).unwrap();
    }

    pub(crate) fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub(crate) fn names(&self) -> Vec<String> {
        let entries = fs::read_dir(self.0.path()).unwrap();
        let mut names: Vec<_> = entries
            .map(|entry| entry.unwrap().file_name().into_string().unwrap())
            .collect();
        names.sort();
        names
    }

    /// `polyak` with arguments written as in a shell, and a pipe on each of its three streams.
    pub(crate) fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(POLYAK);
        command
            .args(shlex::split(arguments).unwrap())
            .current_dir(self.0.path())
            .env("TMPDIR", self.0.path());
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }

    pub(crate) fn run(&self, arguments: &str) -> Output {
        self.command(arguments).output().unwrap()
    }

    pub(crate) fn pipe(&self, input: &[u8], arguments: &str) -> Output {
        let mut child = self.command(arguments).spawn().unwrap();
        let mut stdin = child.stdin.take().unwrap();
        std::thread::scope(|scope| {
            scope.spawn(move || stdin.write_all(input));
            child.wait_with_output().unwrap()
        })
    }

    /// The output of a command that must succeed.
    #[track_caller]
    pub(crate) fn stdout(&self, arguments: &str) -> String {
        let output = self.run(arguments);
        assert!(
            output.status.success(),
            "{arguments}: {}",
            text(&output.stderr)
        );
        text(&output.stdout)
    }

    #[track_caller]
    pub(crate) fn json(&self, arguments: &str) -> Value {
        serde_json::from_str(&self.stdout(&format!("{arguments} --format json"))).unwrap()
    }

    /// Checks that a command exits with `status`, prints no result, and names each of `words`.
    #[track_caller]
    pub(crate) fn refuses(&self, arguments: &str, status: i32, words: &[&str]) {
        let output = self.run(arguments);
        let message = text(&output.stderr);
        assert_eq!(output.status.code(), Some(status), "{arguments}: {message}");
        assert_eq!(text(&output.stdout), "", "{arguments}");
        assert!(
            words.iter().all(|word| message.contains(word)),
            "{arguments}: {message} lacks {words:?}"
        );
    }
}
