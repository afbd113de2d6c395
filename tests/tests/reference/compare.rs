//! Holds what the libraries computed against a file's expected values.

use std::cell::RefCell;
use std::collections::HashSet;
use std::error::Error;
use std::path::{Path, PathBuf};
use std::{env, fs};

use serde_json::Value;

pub(crate) use crate::node::Node;

pub(crate) type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

/// The error allowed is the greater of `relative`·|expected| and `absolute`.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Tolerance {
    relative: f64,
    absolute: f64,
}

impl Tolerance {
    pub(crate) const EXACT: Self = Self::relative(0.0);

    pub(crate) const fn relative(relative: f64) -> Self {
        let absolute = 0.0;
        Self { relative, absolute }
    }

    pub(crate) const fn absolute(absolute: f64) -> Self {
        Self::EXACT.or_absolute(absolute)
    }

    pub(crate) const fn or_absolute(self, absolute: f64) -> Self {
        Self { absolute, ..self }
    }

    fn around(self, expected: f64) -> f64 {
        self.absolute.max(self.relative * expected.abs())
    }
}

/// A computed value, and where in the file its expected value stands.
pub(crate) struct Expectation {
    pub(crate) pointer: String,
    pub(crate) actual: Value,
    pub(crate) tolerance: Tolerance,
}

impl Expectation {
    /// The error as a share of the tolerance: above 1, it is a mismatch.
    fn strain(&self, file: &Value) -> f64 {
        let Some(expected) = file.pointer(&self.pointer) else {
            return f64::INFINITY;
        };
        match (expected.as_f64(), self.actual.as_f64()) {
            (Some(x), Some(y)) if x == y => 0.0,
            (Some(x), Some(y)) => (x - y).abs() / self.tolerance.around(x),
            _ if *expected == self.actual => 0.0,
            _ => f64::INFINITY,
        }
    }

    fn mismatch(&self, file: &Value) -> Option<String> {
        let Self {
            pointer, actual, ..
        } = self;
        let (strain, expected) = (self.strain(file), file.pointer(pointer).unwrap_or_default());
        (strain > 1.0).then(|| {
            format!("{pointer}: expected {expected}, computed {actual} ({strain:.1e} tolerances)")
        })
    }

    /// Expected values that are wrong, and only just so if they are numbers.
    fn near_misses(&self) -> Vec<Value> {
        match (&self.actual, self.actual.as_f64()) {
            (_, Some(x)) => {
                let beyond = 1.01 * self.tolerance.around(x);
                let misses = [(x - beyond).next_down(), (x + beyond).next_up()];
                vec![misses[0].into(), misses[1].into(), Value::Null]
            }
            (Value::Bool(flag), _) => vec![(!flag).into()],
            (Value::String(text), _) => vec![format!("not {text}").into()],
            _ => vec![0.into()],
        }
    }
}

/// What a check has done with a file.
#[derive(Default)]
pub(crate) struct Record {
    pub(crate) inputs: HashSet<String>,
    pub(crate) expectations: Vec<Expectation>,
}

/// A file, with the libraries' answers to it.
pub(crate) struct Reference {
    file: Value,
    record: Record,
}

impl Reference {
    pub(crate) fn load(name: &str, check: fn(&Node) -> Result<()>) -> Result<Self> {
        let package = Path::new(env!("CARGO_MANIFEST_DIR"));
        // Cargo runs tests in their package, but a relative path is typed at the workspace's root.
        let folder = env::var_os("POLYAK_REFERENCE").unwrap_or_else(|| "tests/data".into());
        let path: PathBuf = package.parent().unwrap_or(package).join(folder).join(name);
        let text = fs::read(&path).map_err(|error| format!("{}: {error}", path.display()))?;
        let (file, record) = (serde_json::from_slice(&text)?, RefCell::default());
        check(&Node::root(&file, &record))?;
        let record = record.into_inner();
        Ok(Self { file, record })
    }

    pub(crate) fn assert_matched(&self) {
        let expectations = &self.record.expectations;
        assert!(!expectations.is_empty(), "the file expects nothing");
        let mismatches = expectations
            .iter()
            .filter_map(|each| each.mismatch(&self.file));
        assert_none("values differ", mismatches.collect());

        let strains = expectations
            .iter()
            .map(|each| (each.strain(&self.file), &each.pointer));
        if let Some((strain, pointer)) = strains.max_by(|a, b| a.0.total_cmp(&b.0)) {
            let count = expectations.len();
            println!("{count} values match; the worst, {pointer}, uses {strain:.1e} tolerances");
        }
    }

    pub(crate) fn assert_wholly_read(&self) {
        let checked = self.record.expectations.iter().map(|each| &each.pointer);
        let used: HashSet<&String> = checked.chain(&self.record.inputs).collect();
        let record = RefCell::default();
        let mut unused = Node::root(&self.file, &record).data();
        unused.retain(|pointer| !used.contains(pointer));
        assert_none("values are neither inputs nor checked", unused);
    }

    /// Edits each expected value of the file in turn, and compares again.
    pub(crate) fn assert_sensitive(&self) {
        let (mut file, mut unnoticed) = (self.file.clone(), Vec::new());
        for expectation in &self.record.expectations {
            let pointer = &expectation.pointer;
            let mut set = |value| {
                *file.pointer_mut(pointer).expect("it was read there") = value;
                expectation.mismatch(&file).is_some()
            };
            for miss in expectation.near_misses() {
                if !set(miss.clone()) {
                    unnoticed.push(format!("{pointer} = {miss}"));
                }
            }
            set(self.file.pointer(pointer).cloned().unwrap_or_default());
        }
        assert_none("wrong values pass", unnoticed);
    }
}

fn assert_none(what: &str, faults: Vec<String>) {
    let first = faults[..faults.len().min(30)].join("\n");
    assert!(faults.is_empty(), "{} {what}:\n{first}", faults.len());
}
