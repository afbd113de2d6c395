//! `cargo xtask mutants`: a seeded sample of cargo-mutants' faults, which can be stopped and resumed.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use polyak_rates::Stream;
use polyak_rates::rand::Rng;
use xshell::{Shell, cmd};

use crate::{Result, root, write};

const SMALL_CRATES: [&str; 8] = [
    "polyak-schedule",
    "polyak-oracle",
    "polyak-engine",
    "polyak-estimate",
    "polyak-theory",
    "polyak-saddle",
    "polyak-rates",
    "polyak-absorb",
];

/// The outcomes, as cargo-mutants names its lists of them.
const CAUGHT: &str = "caught";
const TIMEOUT: &str = "timeout";
const MISSED: &str = "missed";
const UNVIABLE: &str = "unviable";

#[derive(clap::Args)]
pub(crate) struct Options {
    /// A crate to mutate [default: the small crates]
    #[arg(short, long = "package", value_name = "CRATE")]
    packages: Vec<String>,
    /// How many mutants that compile to test, in all shards together
    #[arg(long, value_name = "N", default_value_t = 200)]
    count: usize,
    /// The seed of the sample
    #[arg(long, value_name = "S", default_value_t = 1)]
    seed: u64,
    /// Test only the K-th of N parts of the sample, counting from 1
    #[arg(long, value_name = "K/N", default_value = "1/1", value_parser = shard)]
    shard: (usize, usize),
    /// Test the survivors again, after adding tests
    #[arg(long)]
    retry: bool,
    /// Where outcomes are kept. Delete it to start afresh [default: target/mutants]
    #[arg(long, value_name = "FOLDER")]
    out: Option<PathBuf>,
    /// Further arguments for cargo-mutants
    #[arg(last = true)]
    extra: Vec<String>,
}

fn shard(text: &str) -> std::result::Result<(usize, usize), &'static str> {
    let numbers = text.split_once('/');
    let numbers = numbers.and_then(|(k, n)| Some((k.parse().ok()?, n.parse().ok()?)));
    numbers
        .filter(|(k, n)| (1..=*n).contains(k))
        .ok_or("it must be K/N with K from 1 to N, such as 1/4")
}

/// Each tested mutant's outcome, by its name.
type Outcomes = BTreeMap<String, String>;

pub(crate) fn run(options: &Options) -> Result<()> {
    let shell = Shell::new()?;
    let version = cmd!(shell, "cargo mutants --version").ignore_stderr();
    version.read().map_err(|_| {
        "cargo-mutants is not installed; install it with `cargo install --locked cargo-mutants`"
    })?;
    let folder = options.out.clone();
    let folder = std::path::absolute(folder.unwrap_or_else(|| root().join("target/mutants")))?;
    let all = list(&shell, options)?;
    let mutants = options.shard_of(&all);
    let wanted = options.count.div_ceil(options.shard.1);

    let mut outcomes = collect(&folder)?;
    if options.retry {
        outcomes.retain(|name, outcome| outcome != MISSED || !mutants.contains(name));
        save(&folder, &outcomes)?;
    }
    // How many fail to compile is not known ahead, so each round tests as many as are still lacking.
    loop {
        let sample = sample(&mutants, &outcomes, wanted);
        let mut untested = sample.clone();
        untested.retain(|name| !outcomes.contains_key(*name));
        if untested.is_empty() {
            return Ok(report(&sample, &outcomes)?);
        }
        let skipped: Vec<&str> = all.lines().filter(|it| !untested.contains(it)).collect();
        let status = test(&shell, options, &folder, &skipped);
        outcomes = collect(&folder)?;
        // Its status is a failure whenever a mutant survives, so the outcomes decide.
        if !untested.iter().all(|name| outcomes.contains_key(*name)) {
            status?;
            return Err("cargo-mutants did not test every mutant that it was given".into());
        }
    }
}

impl Options {
    fn package_arguments(&self) -> Vec<String> {
        let flag = |name: &str| format!("--package={name}");
        match &self.packages[..] {
            [] => SMALL_CRATES.map(flag).into(),
            chosen => chosen.iter().map(|name| flag(name)).collect(),
        }
    }

    /// This shard's mutants, in random order. A mutant's place depends on its name and the seed
    /// alone, so an edit to one file leaves the rest of the sample as it was.
    fn shard_of(&self, names: &str) -> Vec<String> {
        let mix = |state, byte: u8| Stream::new(state, byte.into()).next_u64();
        let keyed = names
            .lines()
            .map(|it| (it.bytes().fold(self.seed, mix), it));
        let (shard, shards) = (self.shard.0 as u64, self.shard.1 as u64);
        let mut keyed: Vec<_> = keyed.filter(|(key, _)| key % shards + 1 == shard).collect();
        keyed.sort_unstable();
        keyed.dedup();
        keyed.into_iter().map(|(_, name)| name.to_owned()).collect()
    }
}

fn list(shell: &Shell, options: &Options) -> Result<String> {
    let packages = options.package_arguments();
    let names = cmd!(shell, "cargo mutants --list --colors never {packages...}").read()?;
    match names.is_empty() {
        true => Err("cargo-mutants finds nothing to mutate in those crates".into()),
        false => Ok(names),
    }
}

/// The first `wanted` mutants that are not known to fail to compile.
fn sample<'a>(mutants: &'a [String], outcomes: &Outcomes, wanted: usize) -> Vec<&'a str> {
    let viable = |name: &&str| outcomes.get(*name).is_none_or(|it| it != UNVIABLE);
    let names = mutants.iter().map(String::as_str);
    names.filter(viable).take(wanted).collect()
}

/// Runs each mutant against its own crate's tests, less the doctests, which cost a link each.
///
/// In place and with `polyak-features`, the usual release build is reused, so that a mutant costs
/// one crate's compilation. cargo-mutants first checks that the tests pass unmutated.
fn test(shell: &Shell, options: &Options, folder: &Path, skipped: &[&str]) -> Result<()> {
    // `--re` would let every mutant that deletes a field through. `--iterate` skips by exact name.
    let list = folder.join("mutants.out/previously_caught.txt");
    write(&list, &skipped.join("\n"))?;
    let (packages, extra) = (options.package_arguments(), &options.extra);
    let command = cmd!(
        shell,
        "cargo mutants --in-place --iterate --no-shuffle --caught --unviable --profile release
            --cargo-arg=--package=polyak-features --cargo-arg=--tests
            --output {folder} {packages...} {extra...}"
    );
    Ok(command.env("CARGO_INCREMENTAL", "1").quiet().run()?)
}

/// Moves what cargo-mutants last found, even if it was interrupted, into the list of outcomes.
fn collect(folder: &Path) -> Result<Outcomes> {
    let mut outcomes = Outcomes::new();
    let kept = lines(&folder.join("outcomes.tsv"))?;
    let pairs = kept.iter().filter_map(|line| line.split_once('\t'));
    outcomes.extend(pairs.map(|(outcome, name)| (name.to_owned(), outcome.to_owned())));
    for outcome in [CAUGHT, TIMEOUT, MISSED, UNVIABLE] {
        let path = folder.join(format!("mutants.out/{outcome}.txt"));
        let names = lines(&path)?.into_iter();
        outcomes.extend(names.map(|name| (name, outcome.to_owned())));
        save(folder, &outcomes)?;
        write(&path, "")?;
    }
    Ok(outcomes)
}

fn lines(path: &Path) -> io::Result<Vec<String>> {
    match path.exists() {
        true => Ok(fs::read_to_string(path)?.lines().map(Into::into).collect()),
        false => Ok(Vec::new()),
    }
}

fn save(folder: &Path, outcomes: &Outcomes) -> Result<()> {
    let line = |(name, outcome)| format!("{outcome}\t{name}\n");
    let text: String = outcomes.iter().map(line).collect();
    write(&folder.join("outcomes.tsv"), &text)
}

fn report(sample: &[&str], outcomes: &Outcomes) -> io::Result<()> {
    let with = |outcome: &str| {
        let mut names = sample.to_vec();
        names.retain(|name| outcomes[*name] == outcome);
        names.sort_unstable();
        names
    };
    let mut out = io::stdout().lock();
    for outcome in [TIMEOUT, MISSED] {
        let mut names = with(outcome).into_iter();
        names.try_for_each(|name| writeln!(out, "{outcome:8} {name}"))?;
    }
    let (hung, count) = (with(TIMEOUT).len(), sample.len());
    let caught = with(CAUGHT).len() + hung;
    writeln!(
        out,
        "{caught} of {count} viable mutants were caught, {hung} of them by a time-out."
    )
}

#[cfg(test)]
mod tests {
    use clap::Parser;

    use super::*;
    use crate::Task;

    fn order(arguments: &[&str], names: &str) -> Vec<String> {
        match Task::parse_from([&["xtask", "mutants"], arguments].concat()) {
            Task::Mutants(options) => options.shard_of(names),
            _ => unreachable!(),
        }
    }

    #[test]
    fn shards_divide_the_mutants_and_an_edit_keeps_the_order_of_the_others() {
        let names: String = (0..60).map(|line| format!("a.rs:{line}\n")).collect();
        let whole = order(&[], &names);
        assert_ne!(order(&["--seed", "2"], &names), whole);
        let mut edited = order(&[], &format!("b.rs:1\n{names}"));
        edited.retain(|name| name != "b.rs:1");
        assert_eq!(edited, whole);
        let shards = ["1/3", "2/3", "3/3"].map(|shard| order(&["--shard", shard], &names));
        assert_eq!(shards.concat().len(), 60);
        assert!(whole.iter().all(|name| shards.concat().contains(name)));
    }

    #[test]
    fn an_interrupted_round_is_kept_and_unviable_mutants_are_replaced() {
        let folder = Shell::new().unwrap().create_temp_dir().unwrap();
        let folder = folder.path();
        write(&folder.join("outcomes.tsv"), "caught\ta\n").unwrap();
        write(&folder.join("mutants.out/unviable.txt"), "b\n").unwrap();
        collect(folder).unwrap();
        let outcomes = collect(folder).unwrap();
        assert_eq!(outcomes["a"], CAUGHT);
        let mutants = ["a", "b", "c", "d"].map(String::from);
        assert_eq!(sample(&mutants, &outcomes, 2), ["a", "c"]);
    }
}
