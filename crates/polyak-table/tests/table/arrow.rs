//! Record batches and Parquet give the rows that text gives.

use std::sync::Arc;

use arrow_array::types::{Int8Type, Int32Type};
use arrow_array::{
    ArrayRef, BooleanArray, DictionaryArray, Float64Array, Int8Array, Int64Array, ListArray,
    RecordBatch, RecordBatchIterator, StringArray, StringViewArray, TimestampSecondArray,
};
use parquet::arrow::ArrowWriter;
use parquet::file::properties::WriterProperties;
use polyak_table::{Outcome, Source};

use crate::support::{model, read, refused, text, try_read};

const CSV: &str = "y,x,k,g,t,id\n1,0.1,10,b,true,9007199254740993\n0,,2,a,False,7\n1,NaN,2,a,true,7\n\
                   0,2.5,,c,true,8\n0,-3,2,a,false,9007199254740992\n1,4,10,,false,8\n1,5,3,c,,8\n0,6,3,c,false,7\n";

fn frame() -> RecordBatch {
    let x = [
        Some(0.1),
        None,
        Some(f64::NAN),
        Some(2.5),
        Some(-3.0),
        Some(4.0),
        Some(5.0),
        Some(6.0),
    ];
    let k = [10, 2, 2, 0, 2, 10, 3, 3].map(|k| (k > 0).then_some(k));
    let g = ["b", "a", "a", "c", " a", "", "c", "c"].map(|g| (!g.is_empty()).then_some(g));
    let t = [1, 0, 1, 1, 0, 0, 2, 0].map(|t| (t < 2).then_some(t == 1));
    RecordBatch::try_from_iter([
        (
            "y",
            Arc::new(Int8Array::from(vec![1, 0, 1, 0, 0, 1, 1, 0])) as ArrayRef,
        ),
        ("x", Arc::new(Float64Array::from_iter(x))),
        ("k", Arc::new(Int64Array::from_iter(k))),
        ("g", Arc::new(StringViewArray::from_iter(g))),
        ("t", Arc::new(BooleanArray::from_iter(t))),
        (
            "id",
            Arc::new(Int64Array::from(vec![
                (1 << 53) + 1,
                7,
                7,
                8,
                1 << 53,
                8,
                8,
                7,
            ])),
        ),
    ])
    .unwrap()
}

pub(crate) fn batches(frame: &RecordBatch, size: usize) -> Source {
    let rows = frame.num_rows();
    let slices: Vec<_> = (0..rows)
        .step_by(size)
        .map(|start| Ok(frame.slice(start, size.min(rows - start))))
        .collect();
    Source::arrow("frame", RecordBatchIterator::new(slices, frame.schema()))
}

pub(crate) fn parquet(frame: &RecordBatch) -> Vec<u8> {
    let properties = WriterProperties::builder()
        .set_max_row_group_row_count(Some(3))
        .build();
    let mut writer = ArrowWriter::try_new(Vec::new(), frame.schema(), Some(properties)).unwrap();
    writer.write(frame).unwrap();
    writer.into_inner().unwrap()
}

#[test]
fn every_source_gives_the_same_bits() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, parquet(&frame())).unwrap();
    for formula in [
        "y ~ .",
        "t ~ factor(k) + I(x > 0)",
        "y ~ I(t * k) + I(g == 'a') + factor(x)",
    ] {
        let model = model(formula).outcome(Outcome::Binary).cluster("id");
        let reference = try_read(text(CSV), &model).unwrap();
        for source in [
            batches(&frame(), 8),
            batches(&frame(), 3),
            Source::file(&file),
            text(parquet(&frame())),
        ] {
            assert_eq!(try_read(source, &model).unwrap(), reference, "{formula}");
        }
    }
}

#[test]
fn a_dictionary_keeps_its_order() {
    let keys = Int8Array::from(vec![Some(3), Some(0), None, Some(2)]);
    let dictionary = |levels: ArrayRef| {
        Arc::new(DictionaryArray::<Int8Type>::new(keys.clone(), levels)) as ArrayRef
    };
    let frame = RecordBatch::try_from_iter([
        (
            "y",
            Arc::new(Float64Array::from(vec![1.0, 2.0, 3.0, 4.0])) as ArrayRef,
        ),
        (
            "g",
            dictionary(Arc::new(StringArray::from(vec![
                "low", "unused", "mid", "high",
            ]))),
        ),
        (
            "k",
            dictionary(Arc::new(Int64Array::from(vec![9, 8, 7, 6]))),
        ),
    ])
    .unwrap();
    let table = read(batches(&frame, 1), "y ~ g + k");
    assert_eq!(
        table.design.names(),
        ["(Intercept)", "gmid", "ghigh", "k7", "k6"]
    );
    assert_eq!(table.column("ghigh"), [1.0, 0.0, 0.0]);
}

#[test]
fn errors_name_the_row_and_the_column() {
    refused(
        text(parquet(&frame())),
        "y ~ log(6 - x)",
        &["data.csv, row 8"],
    );
    refused(text(parquet(&frame())), "y ~ idd", &["mean \"id\""]);
    refused(
        text(&parquet(&frame())[..200]),
        "y ~ x",
        &["cannot read data.csv"],
    );
    refused(
        batches(&frame().slice(0, 0), 1),
        "y ~ x",
        &["frame has no rows"],
    );
    let lists = ListArray::from_iter_primitive::<Int32Type, _, _>([Some([Some(1)])]);
    let nested = RecordBatch::try_from_iter([("y", Arc::new(lists) as ArrayRef)]).unwrap();
    refused(batches(&nested, 1), "y ~ 1", &["column y", "List"]);
}

#[test]
fn a_time_in_a_named_zone_is_labelled_in_utc() {
    let times = TimestampSecondArray::from(vec![0, 3600]).with_timezone("Europe/Paris");
    let frame = RecordBatch::try_from_iter([
        (
            "y",
            Arc::new(Float64Array::from(vec![1.0, 2.0])) as ArrayRef,
        ),
        ("t", Arc::new(times)),
    ])
    .unwrap();
    let design = read(batches(&frame, 2), "y ~ t").design;
    assert_eq!(design.names()[1], "t1970-01-01T01:00:00");
}
