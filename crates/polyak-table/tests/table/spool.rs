use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use polyak_table::{Block, Column, ErrorKind, Source, Spool, SpoolOptions};

use crate::support::{Table, assert_names, csv, model, text, trickle};

/// Rows whose outcome is their number, and whose `columns` follow from it.
fn numbered(rows: usize, columns: usize, options: &SpoolOptions) -> Spool {
    let column =
        |index: usize| Column::from(Vec::from_iter((0..rows).map(|row| (row + index) as f64)));
    let source = Source::columns((0..=columns).map(|index| (format!("x{index}"), column(index))));
    Spool::build(source, &model("x0 ~ ."), options).unwrap()
}

/// The outcomes in the spool's order, having checked that each row is there once and whole.
fn order(spool: &Spool) -> Vec<usize> {
    let (mut block, mut order) = (Block::default(), Vec::new());
    for index in 0..spool.blocks() {
        spool.read(index, &mut block).unwrap();
        assert!(block.rows() == spool.block_rows() || index + 1 == spool.blocks());
        for (x, y) in block.x().chunks(block.dim()).zip(block.y()) {
            assert!(x[0] == 1.0 && (1..x.len()).all(|index| x[index] == y + index as f64));
            order.push(*y as usize);
        }
    }
    let mut sorted = order.clone();
    sorted.sort_unstable();
    assert!(sorted.into_iter().eq(0..spool.rows() as usize));
    order
}

/// Whether both the long-range and the short-range order look random, within five standard
/// deviations of a uniform permutation's: rank correlation 1/√(n − 1), and ascents √((n + 1)/12).
fn is_mixed(order: &[usize]) -> bool {
    let n = order.len() as f64;
    let squares: f64 = order
        .iter()
        .enumerate()
        .map(|(place, &row)| (place.abs_diff(row) as f64).powi(2))
        .sum();
    let correlation = 1.0 - 6.0 * squares / (n * (n * n - 1.0));
    let ascents = order.windows(2).filter(|pair| pair[0] < pair[1]).count() as f64;
    correlation.abs() * (n - 1.0).sqrt() < 5.0
        && (ascents - (n - 1.0) / 2.0).abs() < 5.0 * ((n + 1.0) / 12.0).sqrt()
}

#[test]
fn a_sorted_table_is_well_shuffled_in_memory_and_on_disk() {
    let options = SpoolOptions::new().seed(1);
    let (held, spilled) = (
        numbered(100_000, 2, &options),
        numbered(100_000, 2, &options.clone().memory(200_000)),
    );
    assert_eq!((held.is_spilled(), held.memory_used()), (false, 2_400_000));
    assert_eq!((spilled.is_spilled(), spilled.memory_used()), (true, 0));
    let shuffled = order(&held);
    assert!(is_mixed(&shuffled));
    assert_eq!(order(&spilled), shuffled);
    assert_ne!(order(&numbered(100_000, 2, &options.seed(2))), shuffled);

    // The test rejects a shuffle that stays within what memory holds, and unshuffled buckets.
    let (mut local, mut dealt) = (shuffled.clone(), shuffled);
    local.sort_by_key(|row| row / 10_000);
    dealt.chunks_mut(400).for_each(<[_]>::sort_unstable);
    assert!(!is_mixed(&local) && !is_mixed(&dealt));
}

#[test]
fn buckets_too_large_for_memory_are_shuffled_too() {
    let spool = numbered(22_000, 99, &SpoolOptions::new().memory(0));
    assert!(is_mixed(&order(&spool)));
}

#[test]
fn file_order_survives_the_disk() {
    let spool = numbered(50_000, 2, &SpoolOptions::new().file_order().memory(0));
    assert!(spool.is_spilled() && order(&spool).is_sorted());
    let mut block = Block::default();
    spool.read_rows(2729..2732, &mut block).unwrap();
    assert_eq!(block.y(), [2729.0, 2730.0, 2731.0]);
    assert_names(spool.read_rows(0..50_001, &mut block), &["50000"]);
    assert_names(spool.read(usize::MAX, &mut block), &["no block"]);
}

#[test]
fn threads_and_chunks_change_no_bit() {
    let data = csv("y,x,k,g,w,id", 40_000, |row| {
        let x = if row % 97 == 0 {
            String::new()
        } else {
            (row as f64).sin().to_string()
        };
        format!(
            "{},{x},{},g{},{},{}",
            row % 11,
            row / 200,
            row / 9000,
            row % 5,
            row / 7
        )
    });
    let model = model("y ~ x * g + k + offset(k)")
        .weights("w")
        .cluster("id");
    let build = |threads, source| {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap();
        Table::of(
            &pool
                .install(|| Spool::build(source, &model, &SpoolOptions::new()))
                .unwrap(),
        )
    };
    let reference = build(1, text(&data));
    assert!(build(3, text(&data)) == reference && build(2, trickle(&data, 5000)) == reference);
}

#[test]
fn the_temporary_file_has_no_name() {
    let folder = tempfile::tempdir().unwrap();
    let options = SpoolOptions::new().memory(0).temp_dir(folder.path());
    let spool = numbered(10_000, 1, &options);
    assert!(
        spool.is_spilled() && (cfg!(windows) || folder.path().read_dir().unwrap().next().is_none())
    );

    let data = csv("y", 10_000, |row| row.to_string());
    let nowhere = options.temp_dir(folder.path().join("absent"));
    assert_names(
        Spool::build(text(data), &model("y ~ 1"), &nowhere),
        &["absent", "TMPDIR"],
    );
}

#[test]
fn a_watcher_sees_the_progress() {
    let (file, seen) = (
        tempfile::NamedTempFile::new().unwrap(),
        Arc::new(AtomicU64::new(0)),
    );
    std::fs::write(&file, "y\n1\n2\n3\n").unwrap();
    let rows = Arc::clone(&seen);
    let source = Source::file(&file).watch(move |progress| {
        assert!(
            progress.total_bytes() == Some(8) && (progress.rows() < 3 || progress.bytes() == 8)
        );
        rows.store(progress.rows(), Relaxed);
        ControlFlow::Continue(())
    });
    Spool::build(source, &model("y ~ 1"), &SpoolOptions::new()).unwrap();
    assert_eq!(seen.load(Relaxed), 3);
}

#[test]
fn a_watcher_can_cancel_while_a_pipe_is_silent() {
    let (pipe, _open_end) = std::io::pipe().unwrap();
    let calls = AtomicU64::new(0);
    let source = Source::reader("pipe", pipe).watch(move |_| {
        if calls.fetch_add(1, Relaxed) < 2 {
            ControlFlow::Continue(())
        } else {
            ControlFlow::Break(())
        }
    });
    let error = Spool::build(source, &model("y ~ 1"), &SpoolOptions::new()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Cancelled);
}

#[test]
fn columns_in_memory_are_of_one_length() {
    let source = Source::columns([("y", Column::from(vec![1.0, 2.0])), ("x", vec![1.0].into())]);
    assert_names(
        Spool::build(source, &model("y ~ x"), &SpoolOptions::new()),
        &["\"x\" has 1 rows"],
    );
}
