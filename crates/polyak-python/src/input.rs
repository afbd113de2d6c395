//! Files, or Arrow batches from Python, as a source of rows.

use std::path::PathBuf;

use arrow_array::ffi_stream::RecordBatchStreamReader;
use arrow_array::{RecordBatch, RecordBatchIterator};
use arrow_schema::ArrowError;
use polyak_table::{DateOrder, Decimal, Source};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyCapsule, PyDict, PyIterator};

use crate::error::{Exception, Result};
use crate::job::{Job, Stop};
use crate::keywords::Keywords;

/// The fields of `polyak._data.Input`.
#[derive(FromPyObject)]
pub(crate) struct Input<'py> {
    name: String,
    paths: Vec<PathBuf>,
    /// Objects that each export one record batch. There are none if there are paths.
    batches: Bound<'py, PyIterator>,
    reading: Bound<'py, PyDict>,
}

impl Input<'_> {
    /// A source for each file, unless the rows come from frames or from standard input.
    pub(crate) fn files(&self) -> Result<Vec<(PathBuf, Source)>> {
        if self.paths.iter().any(|path| path == "-") {
            return Ok(Vec::new());
        }
        let file = |path: &PathBuf| {
            Ok((
                path.clone(),
                configure(Source::file(path), &Keywords(&self.reading))?,
            ))
        };
        self.paths.iter().map(file).collect()
    }

    /// Runs `work` on the rows, with the interpreter released and Ctrl-C answered.
    pub(crate) fn read<T: Send>(
        self,
        work: impl FnOnce(Source, &Stop) -> std::result::Result<T, polyak_regress::Error> + Send,
    ) -> Result<T> {
        let py = self.batches.py();
        let job = Job::new();
        let source = match next_batch(&self.batches)? {
            None => Source::files(&self.paths),
            Some(first) => {
                let schema = first.schema();
                let rest = job.supplies().map(|batch| {
                    batch.map_err(|_| ArrowError::CDataInterface("Python stopped".into()))
                });
                let batches = std::iter::once(Ok(first)).chain(rest);
                Source::arrow(&self.name, RecordBatchIterator::new(batches, schema))
            }
        };
        let source = configure(source, &Keywords(&self.reading))?;
        let batches = self.batches.unbind();
        let supply = |py: Python| next_batch(batches.bind(py));
        Ok(job.run(py, supply, |stop| work(source, stop))??)
    }
}

fn next_batch(batches: &Bound<PyIterator>) -> PyResult<Option<RecordBatch>> {
    let Some(exporter) = batches.clone().next().transpose()? else {
        return Ok(None);
    };
    let capsule = exporter.call_method0("__arrow_c_stream__")?;
    let stream = capsule
        .cast::<PyCapsule>()?
        .pointer_checked(Some(c"arrow_array_stream"))?;
    // SAFETY: by Arrow's PyCapsule interface, a capsule of this name points at a valid
    // ArrowArrayStream. `from_raw` moves it out, and leaves a released one for the capsule to drop.
    #[expect(unsafe_code)]
    let reader = unsafe { RecordBatchStreamReader::from_raw(stream.cast().as_ptr()) };
    let batch = reader.and_then(|mut reader| {
        let empty = RecordBatch::new_empty(arrow_array::RecordBatchReader::schema(&reader));
        reader.next().unwrap_or(Ok(empty))
    });
    batch
        .map(Some)
        .map_err(|error| PyValueError::new_err(format!("cannot read the frame: {error}")))
}

fn configure(mut source: Source, given: &Keywords) -> Result<Source> {
    source = given.apply::<_, Vec<String>>(source, "na", Source::missing)?;
    source = given.apply(source, "skip", Source::skip)?;
    source = given.apply(source, "label_rows", Source::label_rows)?;
    source = given.apply(source, "footer", Source::footer)?;
    source = given.apply::<_, Vec<String>>(source, "units", Source::units)?;
    source = given.apply::<_, PathBuf>(source, "temp_dir", Source::temp_dir)?;
    for (name, turn_on) in [
        ("formatted", Source::formatted as fn(_) -> _),
        ("no_header", Source::no_header),
        ("row_names", Source::row_names),
        ("drop_short", Source::drop_short),
    ] {
        if given.get(name)? == Some(true) {
            source = turn_on(source);
        }
    }
    for name in ["delimiter", "quote", "escape", "comment"] {
        let Some(text) = given.get::<String>(name)? else {
            continue;
        };
        source = match (name, text.as_bytes()) {
            ("delimiter", b"whitespace") => source.whitespace(),
            ("delimiter", b"tab") => source.delimiter(b'\t'),
            ("delimiter", b"space") => source.delimiter(b' '),
            ("delimiter", &[byte]) => source.delimiter(byte),
            ("quote", b"none" | b"") => source.quote(None),
            ("quote", &[byte]) => source.quote(Some(byte)),
            ("escape", &[byte]) => source.escape(byte),
            ("comment", &[byte]) => source.comment(byte),
            _ => {
                return Err(Exception::value(format!(
                    "{name} is {text:?}, but must be one character, in ASCII"
                )));
            }
        };
    }
    if let Some(order) = given.get::<String>("date_order")? {
        source = source.date_order(match order.as_str() {
            "dmy" => DateOrder::DayFirst,
            "mdy" => DateOrder::MonthFirst,
            _ => {
                let message = format!("date_order is {order:?}, but must be \"dmy\" or \"mdy\"");
                return Err(Exception::value(message));
            }
        });
    }
    if let Some(mark) = given.get::<String>("decimal")? {
        source = source.decimal(match mark.as_str() {
            "." | "point" => Decimal::Point,
            "," | "comma" => Decimal::Comma,
            _ => {
                let message = format!("decimal is {mark:?}, but must be \".\" or \",\"");
                return Err(Exception::value(message));
            }
        });
    }
    match given.get::<String>("encoding")? {
        Some(name) => Ok(source.encoding(&name)?),
        None => Ok(source),
    }
}
