//! What the types and the metadata of Parquet and Arrow columns mean.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use arrow_array::{
    ArrayRef, BinaryArray, BooleanArray, Date32Array, DictionaryArray, DurationSecondArray,
    FixedSizeBinaryArray, Float32Array, Float64Array, Int8Array, Int64Array, RecordBatch,
    StringArray, TimestampMillisecondArray,
};
use arrow_schema::{Field, Schema};
use polyak_table::{Decimal, Outcome, Source, Spool, SpoolOptions};

use crate::arrow::{batches, parquet};
use crate::support::{assert_names, model, read, refused, text, try_read};

/// Three rows of `y` and `v`, where `describe` completes the field of `v`.
fn described(values: ArrayRef, describe: impl Fn(Field) -> Field, pandas: &str) -> RecordBatch {
    let y: ArrayRef = Arc::new(Float64Array::from(vec![1.0, 2.0, 4.0]));
    let field = |name, array: &ArrayRef| Field::new(name, array.data_type().clone(), true);
    let fields = vec![field("y", &y), describe(field("v", &values))];
    let metadata = HashMap::from([("pandas".to_owned(), pandas.to_owned())]);
    let schema = Schema::new_with_metadata(fields, metadata);
    RecordBatch::try_new(Arc::new(schema), vec![y, values]).unwrap()
}

/// The column as a record batch and as a Parquet file.
fn both(values: impl arrow_array::Array + 'static) -> [Source; 2] {
    let frame = described(Arc::new(values), |field| field, "{}");
    [batches(&frame, 2), text(parquet(&frame))]
}

/// A dictionary whose second level is on the second row only.
fn dictionary(levels: ArrayRef) -> ArrayRef {
    Arc::new(DictionaryArray::new(Int8Array::from(vec![0, 1, 0]), levels))
}

#[test]
fn an_order_counts_only_where_parquet_declares_it() {
    let binary = model("v ~ y").outcome(Outcome::Binary);
    let outcomes = |frame| {
        try_read(text(parquet(&frame)), &binary)
            .unwrap()
            .rows
            .y()
            .to_vec()
    };
    let words = dictionary(Arc::new(StringArray::from(vec!["yes", "no"])));
    for values in [
        Arc::clone(&words),
        dictionary(Arc::new(Int64Array::from(vec![1, 0]))),
    ] {
        assert_eq!(
            outcomes(described(values, |field| field, "{}")),
            [1.0, 0.0, 1.0]
        );
    }
    let of_pandas = r#"{"columns": [{"field_name": "v", "pandas_type": "categorical"}]}"#;
    for frame in [
        described(Arc::clone(&words), |it| it.with_dict_is_ordered(true), "{}"),
        described(words, |field| field, of_pandas),
    ] {
        assert_eq!(outcomes(frame), [0.0, 1.0, 0.0]);
    }
}

#[test]
fn categories_of_numbers_and_booleans_are_levels() {
    for (levels, name) in [
        (Arc::new(Int64Array::from(vec![10, 9])) as ArrayRef, "v10"),
        (Arc::new(BooleanArray::from(vec![true, false])), "vTRUE"),
    ] {
        let frame = described(dictionary(levels), |field| field, "{}");
        let table = read(text(parquet(&frame)), "y ~ v");
        assert_eq!(table.column(name), [1.0, 0.0, 1.0]);
    }
}

#[test]
fn the_dot_leaves_out_the_index_of_pandas() {
    let values = Arc::new(Int64Array::from(vec![7, 8, 9]));
    let frame = described(values, |field| field, r#"{"index_columns": ["v"]}"#);
    for source in [|frame| batches(frame, 2), |frame| text(parquet(frame))] {
        assert_eq!(read(source(&frame), "y ~ .").design.dim(), 1);
        assert_eq!(read(source(&frame), "y ~ v").column("v"), [7.0, 8.0, 9.0]);
    }
}

#[test]
fn single_precision_meets_markers_and_thresholds_as_it_prints() {
    let sources = || both(Float32Array::from(vec![0.1, -99.9, 0.3]));
    for source in sources() {
        assert_eq!(
            read(source.missing(["-99.9"]), "y ~ v").rows.y(),
            [1.0, 4.0]
        );
    }
    for source in sources() {
        let table = read(source, "y ~ I(v > 0.1) + I(v == 0.1) + factor(v)");
        assert_eq!(table.column("I(v > 0.1)TRUE"), [0.0, 0.0, 1.0]);
        assert_eq!(table.column("I(v == 0.1)TRUE"), [1.0, 0.0, 0.0]);
        assert_eq!(table.column("factor(v)0.3"), [0.0, 0.0, 1.0]);
    }
}

#[test]
fn strings_follow_the_settings_for_cells() {
    for source in both(StringArray::from(vec!["1.000", "2,5", "3 €"])) {
        let table = read(source.decimal(Decimal::Comma).formatted(), "y ~ v");
        assert_eq!(table.column("v"), [1000.0, 2.5, 3.0]);
    }
    for source in both(StringArray::from(vec!["0117", "117", "117.0"])) {
        assert_eq!(read(source, "y ~ factor(v)").design.dim(), 3);
    }
}

#[test]
fn bytes_name_clusters() {
    let uuids = [[0xff; 16], [0xfe; 16], [0xff; 16]];
    let sources = [
        both(FixedSizeBinaryArray::try_from_iter(uuids.iter()).unwrap()),
        both(BinaryArray::from_vec(vec![b"\x80", b"\x81", b"\x80"])),
    ];
    for source in sources.into_iter().flatten() {
        let table = try_read(source, &model("y ~ 1").cluster("v")).unwrap();
        let keys = table.rows.clusters().unwrap();
        assert_eq!((HashSet::<_>::from_iter(keys).len(), keys[0]), (2, keys[2]));
    }
}

#[test]
fn periods_are_named_as_pandas_prints_them() {
    for (frequency, names) in [
        ("Q-DEC", ["1969Q4", "1970Q1", "2020Q2"]),
        ("M", ["1969-12", "1970-01", "1986-10"]),
    ] {
        let metadata = HashMap::from([
            ("ARROW:extension:name".into(), "pandas.period".to_owned()),
            (
                "ARROW:extension:metadata".into(),
                format!(r#"{{"freq": "{frequency}"}}"#),
            ),
        ]);
        let ordinals = Arc::new(Int64Array::from(vec![-1, 0, 201]));
        let frame = described(ordinals, |it| it.with_metadata(metadata.clone()), "{}");
        assert_eq!(
            read(text(parquet(&frame)), "y ~ v").design.factors()[0].1,
            names
        );
    }
}

#[test]
fn typed_dates_and_durations_are_days_and_seconds() {
    let days = [0, 1, 20_000];
    let instants = days.map(|day| i64::from(day) * 86_400_000);
    let sources = [
        both(Date32Array::from(days.to_vec())),
        both(TimestampMillisecondArray::from(instants.to_vec()).with_timezone("Asia/Tokyo")),
        both(DurationSecondArray::from(days.map(i64::from).to_vec())),
    ];
    for source in sources.into_iter().flatten() {
        let table = read(source, "y ~ as.numeric(v)");
        assert_eq!(table.column("as.numeric(v)"), days.map(f64::from));
    }
}

#[test]
fn piped_parquet_is_copied_to_the_given_folder() {
    let piped = || {
        both(Int64Array::from(vec![1, 2, 3]))
            .into_iter()
            .nth(1)
            .unwrap()
    };
    refused(
        piped().temp_dir("absent-folder"),
        "y ~ v",
        &["absent-folder"],
    );
    let options = SpoolOptions::new().temp_dir("absent-folder");
    assert_names(
        Spool::build(piped(), &model("y ~ v"), &options),
        &["absent-folder"],
    );
}
