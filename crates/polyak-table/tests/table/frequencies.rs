//! Rows that stand for many, and the values that an outcome may take.

use polyak_table::{Block, Model, Outcome, Reader, Stream, Survey};

use crate::support::{assert_names, csv, model, refused, resaved, text, try_read};

fn binary(formula: &str) -> Model {
    model(formula).outcome(Outcome::Binary)
}

#[test]
fn frequencies_stay_apart_from_weights_and_out_of_the_dot() {
    let model = model("y ~ .").weights("w").frequency("n");
    let table = try_read(text("y,x,w,n\n1,5,0.5,3\n2,6,2,0\n3,7,4,1\n"), &model).unwrap();
    assert_eq!(table.design.names(), ["(Intercept)", "x"]);
    assert_eq!(table.rows.frequencies().unwrap(), [3.0, 1.0]);
    assert_eq!(table.rows.weights().unwrap(), [0.5, 4.0]);
    assert_eq!(table.counts.dropped_by(), [("n".to_owned(), 1)]);
    for count in ["1.5", "-1", "inf", "1e300"] {
        let data = format!("y,x,w,n\n1,5,1,3\n2,6,1,{count}\n");
        assert_names(
            try_read(text(data), &model),
            &["line 3, column n", "whole", "--weights"],
        );
    }
}

#[test]
fn cbind_gives_shares_and_trials() {
    let data = "wins,n,copies\n1,4,2\n0,0,1\n5,5,3\n,2,1\n";
    let table = try_read(text(data), &binary("cbind(wins, n - wins) ~ 1")).unwrap();
    assert!(table.design.has_shares() && table.design.event().is_none());
    assert_eq!(table.rows.y(), [0.25, 1.0]);
    assert_eq!(table.rows.frequencies().unwrap(), [4.0, 5.0]);
    assert_eq!(table.counts.dropped(), 2);
    let copied = try_read(
        text(data),
        &binary("cbind(wins, n - wins) ~ 1").frequency("copies"),
    )
    .unwrap();
    assert_eq!(copied.rows.frequencies().unwrap(), [8.0, 15.0]);

    let counted = |rows: &str| try_read(text(format!("s,f\n{rows}")), &binary("cbind(s, f) ~ 1"));
    assert_eq!(counted("1,3\n").unwrap().rows.y(), [0.25]);
    assert_names(counted("1,3\n4,-1\n"), &["line 3", "-1 failures"]);
    assert_names(counted("1,0.5\n"), &["line 2", "whole"]);
    assert_names(counted("0,3\n0,4\n"), &["constant"]);
    refused(text(data), "cbind(wins, n) ~ 1", &["--family logistic"]);
}

#[test]
fn a_counted_table_may_have_a_row_for_each_level() {
    let data = csv("s,f,g", 30, |row| format!("{row},5,g{row}"));
    assert_eq!(
        try_read(text(data), &binary("cbind(s, f) ~ g"))
            .unwrap()
            .design
            .dim(),
        30
    );
}

#[test]
fn an_outcome_with_trials_is_shares_if_any_value_is_a_fraction() {
    let outcomes = |cells: &[&str], model: &Model| {
        let table = try_read(
            text(csv("y,n", cells.len(), |row| format!("{},10", cells[row]))),
            model,
        )?;
        assert_eq!(resaved(&table.design)[0], table.design);
        Ok((table.design.has_shares(), table.rows.y().to_vec()))
    };
    for model in [binary("y ~ 1").frequency("n"), binary("y ~ 1").weights("n")] {
        assert_eq!(
            outcomes(&["0.3", "0.1"], &model),
            Ok((true, vec![0.3, 0.1]))
        );
        assert_eq!(
            outcomes(&["1", "0.5", "0.0"], &model),
            Ok((true, vec![1.0, 0.5, 0.0]))
        );
        assert_eq!(outcomes(&["2", "1"], &model), Ok((false, vec![1.0, 0.0])));
        assert_eq!(
            outcomes(&["no", "yes"], &model),
            Ok((false, vec![0.0, 1.0]))
        );
        assert_names(
            outcomes(&["0.5", "50"], &model),
            &["line 3", "from 0 to 1", "\"50\""],
        );
    }
    let computed = binary("I(y / n) ~ 1").frequency("n");
    assert_eq!(
        outcomes(&["10", "5", "0"], &computed),
        Ok((true, vec![1.0, 0.5, 0.0]))
    );
    assert_names(
        outcomes(&["0", "0.5", "1"], &binary("y ~ 1")),
        &["--frequency", "cbind"],
    );
}

#[test]
fn shares_may_be_many_and_may_come_in_one_partition_or_after_a_pilot() {
    let model = binary("y ~ 1").frequency("n");
    let data = csv("y,n", 5000, |row| format!("{},9", row as f64 / 4999.0));
    let whole = try_read(text(&data), &model).unwrap();
    let surveys = ["y,n\n0,1\n1,1\n", &data].map(|part| Survey::of(text(part), &model).unwrap());
    assert_eq!(Survey::design(&surveys).unwrap(), whole.design);
    let (mut stream, mut reader) = (Stream::new(model, 10), Reader::new(text(data + "1.5,9\n")));
    let (mut block, mut shares) = (Block::default(), Vec::new());
    let fault = loop {
        match stream.read(&mut reader, usize::MAX, &mut block) {
            Ok(true) => shares.extend_from_slice(block.y()),
            end => break end,
        }
    };
    assert_eq!(shares, whole.rows.y());
    assert_names(fault, &["line 5002", "from 0 to 1"]);
}

#[test]
fn a_positive_outcome_refuses_zero_with_the_ways_out() {
    let model = model("cost ~ 1").outcome(Outcome::Positive);
    let data = "cost,x\n2,1\n0,1\n3,1\n";
    assert_names(
        try_read(text(data), &model),
        &["line 3", "--where 'cost > 0'", "tweedie"],
    );
    assert_eq!(
        try_read(text(data), &model.filter("cost > 0").unwrap())
            .unwrap()
            .rows
            .y(),
        [2.0, 3.0]
    );
}
