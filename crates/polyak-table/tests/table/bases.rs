//! `scale`, `poly`, `bs` and `ns`, and the other functions that choose between values.

use polyak_table::{Block, Design, Formula, Outcome, Reader, Spool, SpoolOptions, Stream, Survey};
use serde_json::json;

use crate::support::{
    assert_close, assert_names, csv, model, predicted, read, refused, resaved, sample, sample_with,
    text, try_read,
};

#[test]
fn fitted_and_new_rows_are_those_of_r() {
    let cases: Vec<_> = include_str!("../data/bases.txt").lines().collect();
    assert!(cases.len() > 150);
    for case in cases.chunks(6) {
        let formula = case[0];
        let numbers = |line: usize| -> Vec<f64> {
            case[line]
                .split('\t')
                .map(|cell| cell.parse().unwrap())
                .collect()
        };
        let table = read(sample(), formula);
        assert_eq!(table.design.names().join("\t"), case[1], "{formula}");
        assert_close(table.rows.y(), &numbers(2), 1e-12, formula);
        assert_close(table.rows.x(), &numbers(3), 1e-12, formula);
        for design in resaved(&table.design) {
            assert_eq!(design, table.design);
            let new = predicted(
                &design,
                Reader::new(sample_with(|x, z| (1.5 * x - 0.25, 2.0 * z + 0.5))),
            );
            assert_close(new.x(), &numbers(4), 1e-11, formula);
        }
    }
}

fn knots(design: &Design) -> Vec<f64> {
    let saved = serde_json::to_value(design).unwrap();
    serde_json::from_value(saved["bases"][1]["Spline"]["knots"].clone()).unwrap()
}

#[test]
fn knots_are_exact_quantiles_of_rows_on_disk() {
    // Each of -10000 / 8, ..., 10000 / 8 comes once, in a scrambled order.
    let data = csv("y,x", 20_001, |row| {
        format!("{row},{}", ((row * 7919 % 20_001) as f64 - 10_000.0) / 8.0)
    });
    let spool = Spool::build(
        text(data),
        &model("y ~ ns(x, df = 3)"),
        &SpoolOptions::new().memory(0),
    )
    .unwrap();
    assert!(spool.is_spilled());
    assert_close(
        &knots(spool.design()),
        &[-1250.0 / 3.0, 1250.0 / 3.0],
        1e-14,
        "knots",
    );
}

#[test]
fn a_knot_at_a_boundary_moves_an_eighth_of_the_way_in() {
    let data = csv("y,x", 9, |row| {
        format!("{row},{}", [0, 0, 0, 0, 8, 9, 16, 17, 20][row])
    });
    assert_eq!(
        knots(&read(text(data), "y ~ ns(x, df = 4)").design),
        [1.0, 8.0, 16.0]
    );
}

#[test]
fn frequencies_give_the_basis_of_the_repeated_rows() {
    let rows = [
        (1, 0.5, 3),
        (2, 2.0, 1),
        (4, 3.5, 5),
        (3, 4.0, 2),
        (7, 9.0, 4),
    ];
    let counted = csv("y,x,n", 5, |row| {
        format!("{},{},{}", rows[row].0, rows[row].1, rows[row].2)
    });
    let repeated = rows
        .map(|(y, x, n)| format!("{y},{x}\n").repeat(n))
        .concat();
    for formula in ["y ~ scale(x)", "y ~ poly(x, 3)", "y ~ ns(x, df = 3)"] {
        let ours = try_read(text(&counted), &model(formula).frequency("n")).unwrap();
        let whole = read(text(format!("y,x\n{repeated}")), formula);
        assert_close(
            ours.rows.x(),
            predicted(&whole.design, Reader::new(text(&counted))).x(),
            1e-13,
            formula,
        );
    }
}

#[test]
fn streams_partitions_and_shards_take_only_bases_that_the_formula_fixes() {
    let stream = |formula| {
        let (mut stream, mut reader, mut block) = (
            Stream::new(model(formula), 9),
            Reader::new(sample()),
            Block::default(),
        );
        while block.is_empty() && stream.read(&mut reader, usize::MAX, &mut block)? {}
        Ok(block)
    };
    let halves = |formula| {
        [sample(), sample_with(|x, z| (2.0 * x, z))].map(|source| read(source, formula).design)
    };
    for (open, remedy, fixed) in [
        (
            "y ~ scale(x)",
            "center = ",
            "y ~ scale(x, center = 4, scale = 2)",
        ),
        (
            "y ~ poly(x, 2)",
            "raw = TRUE",
            "y ~ poly(x, 2, raw = TRUE) * a",
        ),
        (
            "y ~ ns(x, knots = 2)",
            "Boundary.knots",
            "y ~ ns(x, knots = 2, Boundary.knots = c(0, 9))",
        ),
    ] {
        assert_names(stream(open), &["a stream", remedy]);
        assert_names(Survey::of(sample(), &model(open)), &["partitions", remedy]);
        assert_names(
            Design::unite(&halves(open).each_ref()),
            &["its own rows", remedy],
        );

        let table = read(sample(), fixed);
        assert_eq!(stream(fixed).unwrap(), table.rows);
        assert_eq!(
            Survey::design(&[Survey::of(sample(), &model(fixed)).unwrap()]).unwrap(),
            table.design
        );
        let (united, dim) = (
            Design::unite(&halves(fixed).each_ref()).unwrap(),
            table.design.dim(),
        );
        let identity: Vec<_> = (0..dim * dim)
            .map(|at| f64::from(at / dim == at % dim))
            .collect();
        assert_eq!(table.design.embedding(&united).unwrap(), identity);
    }
}

#[test]
fn a_basis_that_the_rows_cannot_carry_is_refused() {
    refused(
        sample(),
        "y ~ poly(k, 3)",
        &["poly(k, 3)", "4 different values", "have 3"],
    );
    refused(sample(), "y ~ scale(0 * x)", &["2 different values"]);
    refused(
        sample(),
        "y ~ bs(x, knots = 7)",
        &["strictly between", "0.25 and 7"],
    );
    refused(sample(), "y ~ ns(pmax(x, 6), df = 3)", &["lower df"]);
    refused(sample(), "y ~ scale(x * 1e300)", &["too large"]);
    refused(
        sample(),
        "y ~ poly(x * 1e200, 2, raw = TRUE)",
        &["line 2", "infinite"],
    );
    refused(sample(), "y ~ poly(a, 2)", &["line 2", "not a number"]);
    assert_names(
        try_read(sample(), &model("scale(y) ~ x").outcome(Outcome::Count)),
        &["scale()", "outcome"],
    );
    for (formula, hint) in [
        ("y ~ bs(x, fd = 4)", "mean \"df\""),
        ("y ~ bs(x, df = 2)", "at least 3"),
        ("y ~ bs(x, df = 9, knots = 1)", "either df or the knots"),
        (
            "y ~ bs(x, knots = 5, Boundary.knots = c(0, 2))",
            "strictly between",
        ),
        ("y ~ poly(x, 21)", "limit is 20"),
        ("y ~ poly(x, z)", "not the name z"),
        ("y ~ ns(x, df = 1500):ns(z, df = 1e9)", "limit is 2000"),
        ("y ~ I(scale(x)^2)", "poly(x, 2)"),
        ("poly(y, 2) ~ x", "only scale()"),
    ] {
        assert_names(Formula::parse(formula), &[hint]);
    }
    refused(
        sample(),
        "y ~ ns(x, df = 1500):ns(z, df = 1500)",
        &["limit of 2000 terms"],
    );
}

#[test]
fn a_damaged_basis_does_not_open() {
    let saved =
        serde_json::to_value(read(sample(), "y ~ bs(x, df = 5) + scale(z)").design).unwrap();
    for (pointer, value) in [
        ("/bases/1/Spline/knots", json!([3, 2])),
        ("/bases/1/Spline/knots", json!([2])),
        ("/bases/1/Spline/degree", json!(1000)),
        ("/bases/2/Scaled/scale", json!(0)),
        ("/bases/2", json!(null)),
        ("/bases", json!([])),
    ] {
        let mut damaged = saved.clone();
        *damaged.pointer_mut(pointer).unwrap() = value;
        assert!(
            serde_json::from_value::<Design>(damaged).is_err(),
            "{pointer}"
        );
    }
}

#[test]
fn ifelse_needs_only_the_value_that_it_chooses() {
    let data = "y,employed,wage\n1,1,8\n2,0,\n3,1,\n4,0,0\n5,,2\n6,1,2\n";
    let table = read(text(data), "y ~ ifelse(employed == 1, log2(wage), 0)");
    assert_eq!(table.rows.y(), [1.0, 2.0, 4.0, 6.0]);
    assert_eq!(table.rows.x(), [1.0, 3.0, 1.0, 0.0, 1.0, 0.0, 1.0, 1.0]);
    assert_eq!(
        table.counts.dropped_by(),
        [("wage".to_owned(), 1), ("employed".to_owned(), 1)]
    );
    assert_eq!(
        read(text(data), "y ~ ifelse(employed == 1, wage, 0) + wage")
            .rows
            .y(),
        [1.0, 4.0, 6.0]
    );
}
