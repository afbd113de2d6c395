//! Property tests and snapshots as checks. They are seeded by the claim and write no files.

use std::path::Path;
use std::{env, fs};

use proptest::strategy::Strategy;
use proptest::test_runner::{Config, RngSeed, TestCaseError, TestRunner};
use quickcheck::{Gen, QuickCheck, Testable};

use super::{Check, Context, Result};

/// Set to 1, this variable makes snapshots accept what they are given.
const BLESS: &str = "POLYAK_BLESS";

/// A property of `cases` values drawn from a strategy. A failure shows the shrunk value.
pub fn proptest<S: Strategy>(
    cx: &Context,
    name: &str,
    cases: u32,
    strategy: S,
    property: impl Fn(S::Value) -> std::result::Result<(), TestCaseError>,
) -> Check {
    let config = Config {
        cases,
        rng_seed: RngSeed::Fixed(cx.seed_for(name)),
        failure_persistence: None,
        // A case may be a whole simulation.
        max_shrink_iters: cases.min(256),
        ..Config::default()
    };
    let result = TestRunner::new(config).run(&strategy, property);
    Check::fact(
        name,
        cases.into(),
        result.err().map(|error| error.to_string()),
    )
}

/// A property of `cases` arbitrary values, among them NaN, infinities and extremes.
pub fn quickcheck(cx: &Context, name: &str, cases: u64, property: impl Testable) -> Check {
    let result = QuickCheck::new()
        .rng(Gen::from_size_and_seed(100, cx.seed_for(name)))
        .tests(cases)
        .max_tests(cases * 100)
        .quicktest(property);
    let failure = match result {
        Ok(passed) if passed == cases => None,
        Ok(passed) => Some(format!("all but {passed} cases were discarded")),
        Err(failure) => Some(format!("{failure:?}")),
    };
    Check::fact(name, cases, failure)
}

/// Text that must equal the insta snapshot `tests/snapshots/NAME.snap`.
pub fn snapshot(name: &str, text: &str) -> Check {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("snapshots/{name}.snap"));
    let blessing = env::var_os(BLESS).is_some_and(|value| value == "1");
    let result = if blessing {
        bless(&path, name, text)
    } else {
        compare(&path, text)
    };
    let explain = |error| format!("{error}\nto accept the new text, run again with {BLESS}=1");
    Check::fact(
        format!("matches the snapshot {name}"),
        1,
        result.err().map(explain),
    )
}

/// Compares text with a snapshot. insta's macros would panic, and leave a pending file beside it.
///
/// # Errors
/// If they differ, or the snapshot cannot be read.
pub fn compare(path: &Path, text: &str) -> Result<()> {
    let unreadable = |error| format!("{}: {error}", path.display());
    let snapshot = insta::Snapshot::from_file(path).map_err(unreadable)?;
    let stored = snapshot
        .as_text()
        .ok_or("the snapshot is not text")?
        .to_string();
    let [old, new] = [&stored, text].map(|text| text.trim().lines().collect::<Vec<_>>());
    let show = |lines: &[&str], i: usize| lines.get(i).copied().unwrap_or("(no line)").to_owned();
    let changes: Vec<_> = (0..old.len().max(new.len()))
        .filter(|&i| old.get(i) != new.get(i))
        .map(|i| format!("- {}\n+ {}", show(&old, i), show(&new, i)))
        .collect();
    if changes.is_empty() {
        return Ok(());
    }
    let first = changes[..changes.len().min(5)].join("\n");
    Err(format!("{} of its lines changed\n{first}", changes.len()).into())
}

/// Makes the text the snapshot.
///
/// # Errors
/// If it cannot be written.
pub fn bless(path: &Path, name: &str, text: &str) -> Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    Ok(fs::write(
        path,
        format!("---\nexpression: {name}\n---\n{}\n", text.trim_end()),
    )?)
}
