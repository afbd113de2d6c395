//! What prediction reads besides the terms.

use polyak_table::{Block, Outcome, Reader};

use crate::support::{assert_names, in_order, model, predicted, read, sample, text};

fn outcomes(block: &Block) -> Vec<Option<f64>> {
    block
        .y()
        .iter()
        .map(|&y| (!y.is_nan()).then_some(y))
        .collect()
}

#[test]
fn absorbed_levels_get_their_codes_or_make_a_gap() {
    let spool = in_order(sample(), &model("y ~ x | a + k^b"));
    let new = || {
        Reader::new(text(
            "x,a,k,b\n1,low,2.0,v\n2,new,2,v\n3,Top,,u\n4,Top,10,u\n",
        ))
    };
    let block = predicted(spool.design(), new().with_levels(spool.levels()));
    assert_eq!(
        (block.x(), block.codes(0), block.codes(1)),
        (&[1., 0., 0., 4.][..], &[2, 0, 0, 1][..], &[3, 0, 0, 0][..])
    );
    let gaps: Vec<_> = block
        .gaps()
        .iter()
        .map(|gap| (gap.row(), gap.unseen()))
        .collect();
    assert_eq!(
        gaps,
        [
            (
                1,
                Some("data.csv, line 3, column a: the level \"new\" was not in the fit")
            ),
            (2, None)
        ]
    );
    assert_names(
        spool.design().read_new(&mut new(), &mut Block::default()),
        &["levels"],
    );
}

#[test]
fn an_outcome_that_has_no_value_stops_no_prediction() {
    let design = read(sample(), "log2(y) ~ x").design;
    let block = predicted(
        &design,
        Reader::new(text("y,x\n8,1\n,2\n0,3\n4,\n")).with_outcomes(),
    );
    assert_eq!(outcomes(&block), [Some(3.0), None, None, None]);
    assert_eq!(block.x(), [1., 1., 1., 2., 1., 3., 0., 0.]);
}

#[test]
fn outcomes_are_coded_as_in_the_fit() {
    let data = "y,b,k,x\n4,v,12,1\n,,,1\n0,u,0,1\n";
    for (formula, outcome, expected) in [
        ("b ~ x", Outcome::Binary, [Some(1.0), None, Some(0.0)]),
        (
            "I(y > 3) ~ x",
            Outcome::Binary,
            [Some(1.0), None, Some(0.0)],
        ),
        ("cbind(y, k) ~ x", Outcome::Binary, [Some(0.25), None, None]),
        (
            "scale(y, scale = 2) ~ x",
            Outcome::Real,
            [Some(0.0), None, Some(-2.0)],
        ),
    ] {
        let spool = in_order(sample(), &model(formula).outcome(outcome));
        let block = predicted(spool.design(), Reader::new(text(data)).with_outcomes());
        assert_eq!(
            (outcomes(&block), block.gaps()),
            (expected.into(), &[][..]),
            "{formula}"
        );
    }
}

#[test]
fn carried_cells_stay_as_they_were_written() {
    let design = read(sample(), "y ~ x + a").design;
    let data = "id,x,a\n007,1.50,low\nNA,,low\n\"b, \"\"c\"\"\",2,new\n,3,mid\n";
    let block = predicted(&design, Reader::new(text(data)).carrying(["x", "id"]));
    assert_eq!(
        block.carried(),
        [["1.50", "", "2", "3"], ["007", "NA", "b, \"c\"", ""]]
    );
    assert_eq!(block.gaps().len(), 2);
}
