//! Sparse rows, and rows with one column changed.

use polyak_table::{Block, Cases, Change, Entries, Reader, Spool, SpoolOptions};

use crate::support::{
    Table, assert_close, dense, in_order, model, predicted, sample, sample_with, text,
};

#[test]
fn sparse_rows_are_the_dense_ones() {
    let cases = [
        include_str!("../data/model-matrices.txt"),
        include_str!("../data/bases.txt"),
    ];
    for formula in cases.iter().flat_map(|cases| cases.lines().step_by(6)) {
        let spool =
            Spool::build(sample(), &model(formula).weights("k"), &SpoolOptions::new()).unwrap();
        let (design, whole) = (spool.design(), Table::of(&spool).rows);
        let (mut block, mut entries) = (Block::default(), Entries::default());
        spool
            .read_sparse(0..spool.rows(), &mut block, &mut entries)
            .unwrap();
        assert_eq!(entries.per_row(), design.entries_per_row());
        assert_eq!(dense(&entries, design.dim()), whole.x(), "{formula}");
        assert_eq!(
            (block.x(), block.y(), block.weights(), block.offsets()),
            (&[][..], whole.y(), whole.weights(), whole.offsets())
        );
        for (column, is_sparse) in (0..).zip(design.sparse_columns()) {
            assert!(
                is_sparse
                    || entries
                        .columns()
                        .chunks(entries.per_row())
                        .all(|row| row.contains(&column))
            );
        }
    }
    let spool = in_order(sample(), &model("y ~ x + a + poly(z, 2):b"));
    assert_eq!(spool.design().entries_per_row(), 5);
    assert_eq!(
        spool.design().sparse_columns(),
        [false, false, true, true, true, true, true, true]
    );
}

/// The dense rows of the margin called `name` after `change`, and the offsets.
fn changed(spool: &Spool, name: &str, change: Change) -> (Vec<f64>, Option<Vec<f64>>) {
    let (mut cases, mut entries, design) = (Cases::default(), Entries::default(), spool.design());
    spool.read_cases(0..spool.rows(), &mut cases).unwrap();
    assert_eq!(cases.rows() as u64, spool.rows());
    let margin = design
        .margins()
        .iter()
        .position(|margin| margin.names()[0] == name)
        .unwrap();
    cases.entries(margin, change, &mut entries);
    (
        dense(&entries, design.dim()),
        entries.offsets().map(<[_]>::to_vec),
    )
}

#[test]
fn slopes_are_the_central_differences_of_the_rows() {
    const STEP: f64 = 1e-6;
    for formula in [
        "y ~ x * a + z + I(x^2):z + x:log(x)",
        "y ~ log1p(x) + exp(-x) + sqrt(x) + abs(x - 2.5) + log2(x) + log10(x) + expm1(x) + sin(x) + cos(x) + asinh(x)",
        "y ~ I(z / x) + I(x^z) + I(2^x) + I(x %% 0.9) + I(9.1 %% x) + I(x * (x > 2.5)) + I(x * (a == 'low'))",
        "y ~ ifelse(x > 1.2, x^2, z * x) + pmin(x, 2.2) + pmax(x, z - 0.1) + floor(x + 0.1)",
        "y ~ scale(x) + poly(log(x), 3):b + poly(x, 3, raw = TRUE):poly(z, 2)",
        "y ~ bs(x, df = 5) + bs(x, degree = 1, knots = 2.5) + ns(x, df = 3) * a + ns(x, 2, Boundary.knots = c(1, 5))",
        "y ~ x + offset(log(x)) + offset(z * x)",
    ] {
        let spool = in_order(sample(), &model(formula).with_slopes());
        let [above, below] = [STEP, -STEP].map(|step| {
            predicted(
                spool.design(),
                Reader::new(sample_with(|x, z| (x + step, z))),
            )
        });
        let slopes = |above: &[f64], below: &[f64]| -> Vec<_> {
            above
                .iter()
                .zip(below)
                .map(|(up, down)| (up - down) / (2.0 * STEP))
                .collect()
        };
        let (ours, offsets) = changed(&spool, "x", Change::Slope);
        assert_close(&ours, &slopes(above.x(), below.x()), 1e-6, formula);
        let theirs = slopes(
            above.offsets().unwrap_or_default(),
            below.offsets().unwrap_or_default(),
        );
        assert_close(&offsets.unwrap_or_default(), &theirs, 1e-6, formula);
    }
}

#[test]
fn setting_a_level_gives_the_rows_of_a_table_that_has_only_it() {
    let spool = in_order(
        sample(),
        &model("y ~ z + b * poly(x, 2) + b:a").with_slopes(),
    );
    let (own, _) = changed(&spool, "bv", Change::None);
    let whole = Table::of(&spool).rows;
    for (level, (from, to)) in [(",v,", ",u,"), (",u,", ",v,")].into_iter().enumerate() {
        let table = predicted(
            spool.design(),
            Reader::new(text(include_str!("../data/sample.csv").replace(from, to))),
        );
        let (set, _) = changed(&spool, "bv", Change::Level(level));
        let ours: Vec<_> = (0..own.len())
            .map(|at| whole.x()[at] - own[at] + set[at])
            .collect();
        assert_eq!(ours, table.x());
    }
}

#[test]
fn what_has_no_margin_is_named_with_the_reason() {
    for (formula, margins, left_out) in [
        (
            "y ~ a * log(x) + I(z > 2) + offset(k)",
            "alow amid, x, I(z > 2)TRUE",
            &[][..],
        ),
        ("y ~ x + I(x > 2)", "x", &[("I(x > 2)", "apart from x")]),
        ("y ~ floor(x) + z", "z", &[("x", "steps")]),
        (
            "y ~ factor(k) + k:x",
            "x",
            &[("factor(k)", "apart from k"), ("k", "the factor factor(k)")],
        ),
        ("y ~ k:x | k", "x", &[("k", "absorbed")]),
        ("y ~ X + I(x^2)", "", &[("X", "one way"), ("x", "one way")]),
    ] {
        let spool = in_order(sample(), &model(formula).with_slopes());
        let names: Vec<_> = spool
            .design()
            .margins()
            .iter()
            .map(|margin| margin.names().join(" "))
            .collect();
        assert_eq!(names.join(", "), margins);
        let ours = spool.design().margins_left_out();
        let agrees = |(ours, theirs): (&(String, String), &(&str, &str))| {
            ours.0 == theirs.0 && ours.1.contains(theirs.1)
        };
        assert!(
            ours.len() == left_out.len() && ours.iter().zip(left_out).all(agrees),
            "{ours:?}"
        );
    }
    assert!(
        in_order(sample(), &model("y ~ x"))
            .design()
            .margins()
            .is_empty()
    );
}
