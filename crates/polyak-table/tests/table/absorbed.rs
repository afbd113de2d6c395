//! Factors behind the bar, and clusters of several columns.

use polyak_table::{Block, Formula, Levels, Reader, Spool, SpoolOptions, Stream, Survey};
use serde_json::json;

use crate::support::{
    Table, assert_names, csv, in_order, model, read, refused, resaved, sample, text, try_read,
};

fn labels(levels: &Levels) -> Vec<&str> {
    levels.labels().collect()
}

#[test]
fn the_bar_takes_the_intercept_and_factors_still_lose_their_baselines() {
    let formula = Formula::parse("y ~ x | factor(k) + a^b + b:a + k").unwrap();
    assert_eq!(formula.absorbed(), ["k", "a^b"]);
    assert_eq!(
        read(sample(), "y ~ a + x:b | k").design.names(),
        ["alow", "amid", "x:bu", "x:bv"]
    );
    assert_eq!(
        read(sample(), "y ~ . - x - z | a^b + flag").design.names(),
        ["k", "`hours per week`"]
    );
}

#[test]
fn used_rows_number_the_levels() {
    let data = "y,x,id,year\n1,,lost,1\n2,1,10,1\n3,2, é ,2\n4,3,10.0,2\n5,4,,1\n6,5,010,1\n7,6,out,1\n8,7,9,1\n9,8,10,1\n";
    let spool = in_order(
        text(data),
        &model("y ~ x | id + id^year").filter("y != 7").unwrap(),
    );
    let (rows, [ids, pairs]) = (Table::of(&spool).rows, spool.levels()) else {
        panic!()
    };
    assert_eq!(
        (ids.name(), labels(ids)),
        ("id", vec!["10", "é", "010", "9"])
    );
    assert_eq!(rows.codes(0), [0, 1, 0, 2, 3, 0]);
    assert_eq!(
        (pairs.name(), labels(pairs)),
        ("id^year", vec!["10^1", "é^2", "10^2", "010^1", "9^1"])
    );
    assert_eq!(rows.codes(1), [0, 1, 2, 3, 4, 0]);
    assert_eq!(pairs.sorted_codes(), [4, 0, 2, 3, 1]);
    assert_eq!(
        (
            ids.code("010"),
            ids.code("lost"),
            ids.label(1),
            ids.label(4)
        ),
        (Some(2), None, Some("é"), None)
    );
    assert_eq!(resaved(pairs), [(); 3].map(|()| pairs.clone()));
    for lengths in [
        json!([1, 2]),
        json!([2]),
        json!([2, 0, 1]),
        json!([2, u32::MAX]),
    ] {
        assert!(
            serde_json::from_value::<Levels>(
                json!({"name": "g", "text": "éa", "lengths": lengths})
            )
            .is_err()
        );
    }
}

#[test]
fn combinations_never_run_together() {
    let data = "y,x,a,b\n1,1,p^q,r\n2,2,p,q^r\n3,3,1,23\n4,4,12,3\n5,5,p\\,^\n6,6,p^,\\\n7,7,1,23\n8,8,23,1\n";
    let rows = try_read(
        text(data),
        &model("y ~ x | a^b").cluster("a").second_cluster("a ^ b"),
    )
    .unwrap()
    .rows;
    let expected = [0, 1, 2, 3, 4, 5, 2, 6];
    assert_eq!(rows.codes(0), expected);
    let keys = rows.second_clusters().unwrap();
    for (one, other) in (0..8).flat_map(|one| (0..8).map(move |other| (one, other))) {
        assert_eq!(keys[one] == keys[other], expected[one] == expected[other]);
    }
}

#[test]
fn a_cluster_may_be_a_column_with_a_caret_in_its_name() {
    let keys = |name: &str| {
        try_read(
            text(format!("y,x,{name}\n1,2,u\n2,1,v\n")),
            &model("y ~ .").cluster(name),
        )
        .unwrap()
        .rows
    };
    assert_eq!(keys("m^2"), keys("area"));
    assert_names(
        try_read(sample(), &model("y ~ x").cluster("a^flg")),
        &["no column \"flg\"", "mean \"flag\""],
    );
}

/// Row i has y = i. A fifth of the rows are one worker's, and the others are scattered.
fn worker(row: usize) -> usize {
    if row.is_multiple_of(5) {
        77
    } else {
        row * 7919 % 30_011
    }
}

#[test]
fn sorting_is_stable_and_the_same_in_memory_and_on_disk() {
    const ROWS: usize = 200_000;
    let data = csv("y,x,firm,worker", ROWS, |row| {
        format!("{row},{},f{},{}", row % 9, row % 13, worker(row))
    });
    let sorted = |memory| {
        let options = SpoolOptions::new().file_order().memory(memory);
        Spool::build(text(&data), &model("y ~ x | firm + worker"), &options)
            .unwrap()
            .sorted_by(1)
            .unwrap()
    };
    let (spool, spilled) = (sorted(64 << 20), sorted(0));
    assert!(spilled.is_spilled() && !spool.is_spilled());
    let (rows, workers) = (Table::of(&spool).rows, &spool.levels()[1]);
    assert!(Table::of(&spilled).rows == rows && spilled.chunks() == spool.chunks());

    let code = |row: usize| workers.code(&worker(row).to_string()).unwrap();
    let mut expected: Vec<_> = (0..ROWS).collect();
    expected.sort_by_cached_key(|&row| code(row));
    for (at, row) in expected.into_iter().enumerate() {
        assert_eq!((rows.y()[at], rows.x()[at]), (row as f64, (row % 9) as f64));
        assert_eq!(
            (rows.codes(0)[at], rows.codes(1)[at]),
            (row as u32 % 13, code(row))
        );
    }

    assert_eq!(spool.cut_levels(), [code(0)]);
    let (mut end, codes) = (0, rows.codes(1));
    for chunk in spool.chunks() {
        assert!(chunk.start == end && chunk.end - end <= spool.block_rows() as u64);
        let first = end as usize;
        assert!(first == 0 || codes[first - 1] != codes[first] || codes[first] == code(0));
        end = chunk.end;
    }
    assert_eq!(end, ROWS as u64);
    assert_names(spool.sorted_by(2), &["no absorbed factor 2"]);
}

#[test]
fn a_factor_past_a_limit_is_told_to_move_behind_the_bar() {
    let data = csv("y,county,a,b", 6000, |row| {
        format!("{row},c{},a{},b{}", row % 2197, row % 50, row % 51)
    });
    refused(text(&data), "y ~ county", &["2000", "y ~ x | county"]);
    refused(text(&data), "y ~ a * b", &["2000", "y ~ x | a^b"]);
    assert_eq!(
        in_order(text(&data), &model("y ~ a | county")).levels()[0].len(),
        2197
    );
}

#[test]
fn what_cannot_absorb_says_why() {
    let model = model("y ~ x | a");
    assert_names(
        Survey::of(sample(), &model),
        &["partitions", "effects of a", "among the terms"],
    );
    let read = Stream::new(model, 5).read(&mut Reader::new(sample()), 9, &mut Block::default());
    assert_names(read, &["a stream", "effects of a"]);
}

#[test]
fn a_level_that_looks_like_a_missing_value_draws_a_doubt() {
    read(text("y,x,g\n1,2,a\n2,1,NULL\n3,5,a\n"), "y ~ x | g").assert_doubt(&[
        "line 3, column g",
        "\"NULL\"",
        "--na",
    ]);
}

#[cfg(feature = "parquet")]
#[test]
fn typed_columns_give_the_levels_that_text_gives() {
    use std::sync::Arc;

    use arrow_array::types::Int32Type;
    use arrow_array::{ArrayRef, DictionaryArray, Float64Array, Int64Array, RecordBatch};

    let ids = [
        Some((1 << 53) + 1),
        Some(7),
        None,
        Some(1 << 53),
        Some(7),
        Some(8),
    ];
    let frame = RecordBatch::try_from_iter([
        (
            "y",
            Arc::new(Float64Array::from(vec![1.0, 2.0, 3.0, 4.0, 5.0, 6.0])) as ArrayRef,
        ),
        (
            "x",
            Arc::new(Float64Array::from(vec![7.0, 0.5, 1.0, 7.0, 2.0, 1.0])),
        ),
        ("id", Arc::new(Int64Array::from_iter(ids))),
        (
            "g",
            Arc::new(DictionaryArray::<Int32Type>::from_iter([
                Some("c"),
                Some("b"),
                Some("a"),
                Some("d"),
                Some("c"),
                None,
            ])),
        ),
    ])
    .unwrap();
    let data = "y,x,id,g\n1,7.0,9007199254740993,c\n2,0.5,7,b\n3,1,,a\n4,7,9007199254740992,d\n5,2,7,c\n6,1,8,\n";
    let model = model("y ~ x | id + g + g^x").cluster("g^id");
    let expected = in_order(text(data), &model);
    // Batches of two rows are shorter than their dictionary.
    for size in [2, 6] {
        let spool = in_order(crate::arrow::batches(&frame, size), &model);
        assert_eq!(
            (spool.levels(), Table::of(&spool)),
            (expected.levels(), Table::of(&expected))
        );
    }
}
