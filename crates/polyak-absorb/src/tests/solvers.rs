//! Each way to solve for the effects, and the switches between them.

use super::data::{Data, FAMILIES, factors};
use super::exact::Exact;
use crate::absorbed::fit_by;
use crate::reduced::{Plan, Storage};
use crate::{Family, fit};

/// Each worker is at three neighbouring firms, so the firms form one ring.
fn ring(family: Family, firms: u32, workers: u32, each: u32) -> Data {
    let mut levels = factors(workers * each, each, &[]);
    levels.push(
        (0..workers * each)
            .map(|row| (row / each + row % 3) % firms)
            .collect(),
    );
    let mut data = Data::draw(family, levels, true);
    // The effects explain this column, but only a solve that goes right round the ring finds so.
    let angle = |&firm: &u32| std::f64::consts::TAU * f64::from(firm) / f64::from(firms);
    data.x.push(
        data.factors[1]
            .iter()
            .map(|firm| angle(firm).sin())
            .collect(),
    );
    data
}

#[test]
fn every_mode_and_switch_solves_a_ring() {
    let (roomy, tight) = (Storage::Sparse(10_000), Storage::Sparse(20));
    for family in FAMILIES {
        let data = ring(family, 60, 60, 30);
        let (exact, rows) = (Exact::new(&data, family), data.cut(120));
        let passes = |storage, fallback, fill| {
            let absorbed = fit_by(&rows, family, |_| Plan {
                storage,
                fallback,
                patience: 15,
                fill,
            })
            .unwrap();
            exact.assert_matches(&absorbed, &rows);
            absorbed.passes()
        };
        let (dense, streamed) = (
            passes(Storage::Dense, None, 0),
            passes(Storage::Streamed, None, 0),
        );
        assert_eq!(passes(roomy, None, 10_000), dense);
        assert_eq!(passes(roomy, None, 0), dense);
        assert_eq!(passes(tight, None, 0), streamed);
        // Fifteen iterations, and a pass that assembles the matrix.
        assert_eq!(
            passes(Storage::Streamed, Some(Storage::Dense), 0),
            dense + 16
        );
        assert_eq!(passes(tight, Some(roomy), 10_000), dense + 16);
        assert!(passes(tight, Some(tight), 10_000) > streamed && streamed > dense + 16);
    }
}

#[test]
fn a_long_ring_takes_no_more_passes_than_a_short_one() {
    let passes = |firms| {
        let data = ring(Family::Linear, firms, 2 * firms, 6);
        let absorbed = fit(&data.slices(), Family::Linear).unwrap();
        assert!(absorbed.converged());
        assert_eq!(absorbed.collinear(), [false, false, true]);
        absorbed.passes()
    };
    assert_eq!((passes(50), passes(5000)), (3, 3));
}

#[test]
fn a_group_too_long_for_a_chunk_is_fitted_like_the_others() {
    for family in FAMILIES {
        let mut levels = factors(70_000, 700, &[7]);
        levels[0]
            .iter_mut()
            .for_each(|worker| *worker = worker.saturating_sub(94) * 2);
        let data = Data::draw(family, levels, true);
        let whole = fit(&data.cut(70_000), family).unwrap();
        let cut = fit(&data.slices(), family).unwrap();
        assert_eq!(cut.census.slot_count, whole.census.slot_count + 1);
        for (a, b) in whole.coefficients().iter().zip(cut.coefficients()) {
            assert!((a - b).abs() < 1e-6, "{a} against {b}");
        }
    }
}

#[cfg(feature = "threads")]
#[test]
fn any_number_of_threads_gives_the_same_bits() {
    // The first matrix is dense, and the second too full to keep.
    for (family, firms) in [(Family::Logistic, 40), (Family::Linear, 2000)] {
        let data = Data::draw(family, factors(140_000, 10, &[firms]), true);
        let rows = data.slices();
        let on = |threads| {
            let pool = rayon::ThreadPoolBuilder::new()
                .num_threads(threads)
                .build()
                .unwrap();
            let plan = |census: &_| match firms {
                40 => Plan::new(census),
                _ => Plan {
                    storage: Storage::Sparse(100),
                    ..Plan::new(census)
                },
            };
            format!(
                "{:?}",
                pool.install(|| fit_by(&rows, family, plan).unwrap())
            )
        };
        assert!(on(1) == on(3));
    }
}
