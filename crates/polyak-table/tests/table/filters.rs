//! Conditions on rows, and chosen baselines.

use polyak_table::{Block, Design, Model, Outcome, Reader, Stream, Survey};

use crate::support::{
    Table, assert_names, model, predicted, read, resaved, sample, text, try_read,
};

fn filtered(data: &str, formula: &str, condition: &str) -> Table {
    try_read(text(data), &model(formula).filter(condition).unwrap()).unwrap()
}

const MESSY: &str = "y,x,g,keep\n1,2,b,yes\noops,0,NULL,no\n2,4,c,yes\n,-1,a,no\n3,,c,yes\n4,12a,a,no\n5,8,b,\n6,1,b,yes\n";

#[test]
fn a_removed_row_gives_no_level_breaks_no_rule_and_is_counted_apart() {
    let table = filtered(MESSY, "y ~ log2(x) + g", "keep == 'yes'");
    assert_eq!(table.design.names(), ["(Intercept)", "log2(x)", "gc"]);
    assert_eq!(table.rows.x(), [1., 1., 0., 1., 2., 1., 1., 0., 0.]);
    let counts = &table.counts;
    assert_eq!(
        (counts.used(), counts.filtered(), counts.dropped()),
        (3, 3, 2)
    );
    assert_eq!(
        counts.dropped_by(),
        [("x".to_owned(), 1), ("keep".to_owned(), 1)]
    );
    table.assert_quiet();
    assert_eq!(resaved(counts), [(); 3].map(|()| counts.clone()));
    assert_eq!(
        resaved(&table.design),
        [(); 3].map(|()| table.design.clone())
    );
}

#[test]
fn streams_and_partitions_filter_as_a_spool_does() {
    let model = model("y ~ log2(x) + g").filter("keep == 'yes'").unwrap();
    let table = try_read(text(MESSY), &model).unwrap();
    let survey = Survey::of(text(MESSY), &model).unwrap();
    assert_eq!(survey.counts(), &table.counts);
    assert_eq!(Survey::design(&[survey]).unwrap(), table.design);
    let (mut stream, mut reader, mut block) = (
        Stream::new(model, 2),
        Reader::new(text(MESSY)),
        Block::default(),
    );
    let mut x = Vec::new();
    while stream.read(&mut reader, 1, &mut block).unwrap() {
        x.extend_from_slice(block.x());
        [stream, ..] = resaved(&stream);
    }
    assert_eq!((&x[..], stream.counts()), (table.rows.x(), &table.counts));
}

#[test]
fn a_condition_needs_only_the_cells_that_decide_it() {
    let data = "y,a,b\n1,1,\n2,,1\n3,0,\n4,0,0\n5,text,1\n";
    let table = filtered(data, "y ~ 1", "a > 0 | b > 0");
    assert_eq!(table.rows.y(), [1.0, 2.0, 5.0]);
    assert_eq!((table.counts.filtered(), table.counts.dropped()), (1, 1));
    let undecided = |condition| try_read(text(data), &model("y ~ 1").filter(condition).unwrap());
    assert_names(
        undecided("a > 0 & b > 0"),
        &["line 6", "\"text\" is not a number"],
    );
    assert_names(
        undecided("log(y - 2) > 0"),
        &["line 2", "undefined", "y = 1"],
    );
    assert_names(undecided("y > 9"), &["none of its 5", "y > 9"]);
    assert_names(undecided("a != text"), &["no column \"text\"", "in quotes"]);
    assert_names(undecided("yy > 9"), &["no column \"yy\""]);
}

#[test]
fn conditions_take_lists_dates_and_truths() {
    let data = "y,g,day,ok\n1,a,2024-01-31,true\n2,b,2024-02-01,False\n3,c,2024-03-01,TRUE\n4,a,2023-12-31,false\n";
    for (condition, kept) in [
        ("g %in% c('b', 'c')", [2.0, 3.0]),
        ("!(g %in% ['b', 'c'])", [1.0, 4.0]),
        ("y %in% 3:7", [3.0, 4.0]),
        ("day < '2024-02-01'", [1.0, 4.0]),
        ("ok == TRUE", [1.0, 3.0]),
        ("!ok", [2.0, 4.0]),
    ] {
        assert_eq!(
            filtered(data, "y ~ 1", condition).rows.y(),
            kept,
            "{condition}"
        );
    }
    for (condition, hint) in [
        ("y = 1", "=="),
        ("y + 1", "a condition"),
        ("y > 1 and ok", "&"),
        ("!is.na(y)", "dropped"),
        ("", "expected"),
    ] {
        assert_names(model("y ~ 1").filter(condition), &[hint]);
    }
}

#[test]
fn prediction_takes_every_row_and_needs_no_column_of_the_condition() {
    let design = filtered(MESSY, "y ~ x", "keep == 'yes' & x > 1").design;
    assert_eq!(
        predicted(&design, Reader::new(text("x\n0\n"))).x(),
        [1.0, 0.0]
    );
}

#[test]
fn a_baseline_comes_first_and_the_other_levels_keep_their_order() {
    let chosen = model("y ~ a * factor(k)")
        .baseline("a", "mid")
        .baseline("k", "2.0");
    let declared = model("y ~ a * factor(k)")
        .levels("a", ["mid", "Top", "low"])
        .levels("k", ["2", "1", "10"]);
    let [chosen, declared] = [chosen, declared].map(|model| try_read(sample(), &model).unwrap());
    assert_eq!(chosen.design.names(), declared.design.names());
    assert_eq!(chosen.rows, declared.rows);
    assert_eq!(
        resaved(&chosen.design),
        [(); 3].map(|()| chosen.design.clone())
    );

    let binary = model("b ~ x").outcome(Outcome::Binary).baseline("b", "v");
    assert_eq!(
        try_read(sample(), &binary).unwrap().design.event(),
        Some("u")
    );
}

#[test]
fn united_shards_keep_the_baseline() {
    let model = model("y ~ g").baseline("g", "c");
    let shards = ["y,g\n1,c\n2,d\n", "y,g\n1,a\n2,c\n"]
        .map(|data| try_read(text(data), &model).unwrap().design);
    assert_eq!(
        Design::unite(&shards.each_ref()).unwrap().factors()[0].1,
        ["c", "a", "d"]
    );
    let other = read(text("y,g\n1,c\n2,d\n"), "y ~ g").design;
    assert_names(Design::unite(&[&shards[0], &other]), &["baselines", "g=c"]);
}

#[test]
fn a_baseline_that_is_no_level_is_refused() {
    let refuse = |model: Model, parts| assert_names(try_read(sample(), &model), parts);
    refuse(
        model("y ~ a").baseline("a", "lwo"),
        &["--baseline", "mean \"low\""],
    );
    refuse(model("y ~ k").baseline("k", "2"), &["write factor(k)"]);
    refuse(
        model("y ~ flag").baseline("flg", "TRUE"),
        &["no factor", "mean \"flag\""],
    );
    refuse(model("y ~ x | a").baseline("a", "low"), &["absorbed"]);
}
