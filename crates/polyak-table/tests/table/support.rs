use std::io::{self, Cursor, Read};

use polyak_table::{
    Block, Counts, Design, Entries, Error, Model, Notation, Reader, Source, Spool, SpoolOptions,
};
use serde::Serialize;
use serde::de::DeserializeOwned;

pub(crate) fn model(formula: &str) -> Model {
    Model::new(formula.parse().unwrap())
}

pub(crate) fn text(bytes: impl AsRef<[u8]>) -> Source {
    Source::reader("data.csv", Cursor::new(bytes.as_ref().to_vec()))
}

/// A pipe that yields at most `step` bytes at a time.
pub(crate) fn trickle(bytes: impl AsRef<[u8]>, step: usize) -> Source {
    struct Trickle(Cursor<Vec<u8>>, usize);
    impl Read for Trickle {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            let length = buffer.len().min(self.1);
            self.0.read(&mut buffer[..length])
        }
    }
    Source::reader(
        "data.csv",
        Trickle(Cursor::new(bytes.as_ref().to_vec()), step),
    )
}

/// A header, and `row(i)` on line i + 2.
pub(crate) fn csv(header: &str, rows: usize, row: impl Fn(usize) -> String) -> String {
    (0..rows).fold(format!("{header}\n"), |text, index| {
        text + &row(index) + "\n"
    })
}

/// All that a read gives.
#[derive(Debug, PartialEq)]
pub(crate) struct Table {
    pub(crate) design: Design,
    pub(crate) counts: Counts,
    pub(crate) rows: Block,
}

impl Table {
    pub(crate) fn of(spool: &Spool) -> Self {
        let mut rows = Block::default();
        spool.read_rows(0..spool.rows(), &mut rows).unwrap();
        Self {
            design: spool.design().clone(),
            counts: spool.counts().clone(),
            rows,
        }
    }

    /// The messages of all the doubts.
    pub(crate) fn notices(&self) -> Vec<String> {
        let notices = self.design.notices().iter().chain(self.counts.notices());
        notices
            .map(|notice| notice.worded(Notation::Flags))
            .collect()
    }

    /// Checks that there is one doubt, and that it names each of `parts`.
    #[track_caller]
    pub(crate) fn assert_doubt(&self, parts: &[&str]) {
        let notices = self.notices();
        assert!(
            notices.len() == 1 && parts.iter().all(|part| notices[0].contains(part)),
            "{notices:?} is not one notice that names {parts:?}"
        );
    }

    #[track_caller]
    pub(crate) fn assert_quiet(&self) {
        assert_eq!(self.notices(), [""; 0]);
    }

    pub(crate) fn column(&self, name: &str) -> Vec<f64> {
        let position = self.design.names().iter().position(|known| known == name);
        let position = position.unwrap_or_else(|| panic!("no {name} in {:?}", self.design));
        self.rows
            .x()
            .iter()
            .skip(position)
            .step_by(self.rows.dim())
            .copied()
            .collect()
    }
}

pub(crate) fn try_read(source: Source, model: &Model) -> Result<Table, Error> {
    Spool::build(source, model, &SpoolOptions::new().file_order()).map(|spool| Table::of(&spool))
}

#[track_caller]
pub(crate) fn read(source: Source, formula: &str) -> Table {
    try_read(source, &model(formula)).unwrap()
}

#[track_caller]
pub(crate) fn assert_names<T>(result: Result<T, Error>, parts: &[&str]) -> Error {
    let Err(error) = result else {
        panic!("accepted, where an error should name {parts:?}")
    };
    let message = error.to_string();
    assert!(
        parts.iter().all(|part| message.contains(part)),
        "{message}\ndoes not name {parts:?}"
    );
    error
}

#[track_caller]
pub(crate) fn refused(source: Source, formula: &str, parts: &[&str]) -> Error {
    assert_names(try_read(source, &model(formula)), parts)
}

pub(crate) fn resaved<T: Serialize + DeserializeOwned>(value: &T) -> [T; 3] {
    let mut cbor = Vec::new();
    ciborium::into_writer(value, &mut cbor).unwrap();
    [
        ciborium::from_reader(&cbor[..]).unwrap(),
        postcard::from_bytes(&postcard::to_stdvec(value).unwrap()).unwrap(),
        serde_json::from_str(&serde_json::to_string(value).unwrap()).unwrap(),
    ]
}

#[track_caller]
pub(crate) fn in_order(source: Source, model: &Model) -> Spool {
    Spool::build(source, model, &SpoolOptions::new().file_order()).unwrap()
}

/// The first rows that prediction gives.
#[track_caller]
pub(crate) fn predicted(design: &Design, mut reader: Reader) -> Block {
    let mut block = Block::default();
    while design.read_new(&mut reader, &mut block).unwrap() && block.is_empty() {}
    block
}

/// Sparse rows as dense ones.
pub(crate) fn dense(entries: &Entries, dim: usize) -> Vec<f64> {
    let mut x = Vec::new();
    let rows = entries
        .columns()
        .chunks(entries.per_row())
        .zip(entries.values().chunks(entries.per_row()));
    for (columns, values) in rows {
        assert!(
            columns.is_sorted_by(|one, other| one < other),
            "{columns:?}"
        );
        let start = x.len();
        x.resize(start + dim, 0.0);
        columns
            .iter()
            .zip(values)
            .for_each(|(&column, &value)| x[start + column as usize] = value);
    }
    x
}

#[track_caller]
pub(crate) fn assert_close(ours: &[f64], theirs: &[f64], tolerance: f64, what: &str) {
    let is_close =
        |(ours, theirs): (&f64, &f64)| (ours - theirs).abs() <= tolerance * theirs.abs().max(1.0);
    assert!(
        ours.len() == theirs.len() && ours.iter().zip(theirs).all(is_close),
        "{what}:\n{ours:?}\nis not\n{theirs:?}"
    );
}

/// `sample.csv`, with its columns `x` and `z` changed.
pub(crate) fn sample_with(change: impl Fn(f64, f64) -> (f64, f64)) -> Source {
    let lines: Vec<_> = include_str!("../data/sample.csv").lines().collect();
    text(csv(lines[0], lines.len() - 1, |row| {
        let cells: Vec<_> = lines[row + 1].splitn(4, ',').collect();
        let (x, z) = change(cells[1].parse().unwrap(), cells[2].parse().unwrap());
        format!("{},{x},{z},{}", cells[0], cells[3])
    }))
}

pub(crate) fn sample() -> Source {
    text(include_str!("../data/sample.csv"))
}
