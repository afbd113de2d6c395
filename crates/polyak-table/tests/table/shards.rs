//! Designs for several parts of a table.

use polyak_table::{Column, Design, Outcome, Source, Spool, SpoolOptions, Stash, Survey};

use crate::support::{Table, assert_names, csv, model, read, resaved, text, try_read};

/// The rows of a full grid for which `keep(a, k)` holds.
fn part(keep: impl Fn(usize, usize) -> bool) -> String {
    csv("y,x,a,k", 48, |row| {
        let (a, k) = (row % 4, row / 4 % 3);
        if keep(a, k) {
            format!("{row},{},a{a},{}", row * row % 13, [2, 10, 33][k])
        } else {
            String::new()
        }
    })
}

#[test]
fn an_embedding_gives_the_united_rows_from_a_shards() {
    let parts = [
        part(|a, k| a > 0 && k > 0),
        part(|a, k| a != 2 && k != 1),
        part(|a, _| a < 2),
    ];
    for formula in [
        "y ~ x + a",
        "y ~ a + factor(k) - 1",
        "y ~ a * factor(k) * x",
        "y ~ a:factor(k)",
        "y ~ a + a:factor(k) + x:a",
    ] {
        let shards = parts.each_ref().map(|part| read(text(part), formula));
        let united = Design::unite(&shards.each_ref().map(|shard| &shard.design)).unwrap();
        assert_eq!(united, read(text(part(|_, _| true)), formula).design);
        for (shard, part) in shards.iter().zip(&parts) {
            let matrix = shard.design.embedding(&united).unwrap();
            let entry = |x: &[f64], column| {
                x.iter()
                    .zip(matrix.chunks(united.dim()))
                    .map(|(x, row)| x * row[column])
                    .sum::<f64>()
            };
            let rows = shard.rows.x().chunks(shard.rows.dim());
            let product: Vec<_> = rows
                .flat_map(|x| (0..united.dim()).map(move |column| entry(x, column)))
                .collect();
            let direct =
                Spool::with_design(text(part), &united, &SpoolOptions::new().file_order()).unwrap();
            assert_eq!(product, Table::of(&direct).rows.x(), "{formula}");
        }
    }
}

#[test]
fn a_baseline_that_cannot_be_changed_is_an_error() {
    // R drops x:a0 here, although x is not in the model.
    let [shard, whole] =
        [1, 0].map(|least| read(text(part(|a, _| a >= least)), "y ~ x:k + x:a").design);
    assert_names(shard.embedding(&whole), &["x:aa1", "--levels"]);
}

#[test]
fn unlike_designs_are_refused_by_their_difference() {
    let design = |data: &str, formula| read(text(data), formula).design;
    let numbers = design("y,x\n1,1\n2,2\n", "y ~ x");
    assert_names(
        Design::unite(&[&numbers, &design("y,x\n1,a\n2,b\n", "y ~ x")]),
        &["\"x\"", "numbers", "labels"],
    );
    assert_names(
        Design::unite(&[&numbers, &design("y,x\n1,1\n2,2\n", "y ~ log(x)")]),
        &["formula", "log(x)"],
    );
}

#[test]
fn categorical_columns_unite_in_their_own_order() {
    let design = |codes: Vec<u32>| {
        let levels = ["low", "mid", "high", "top"].map(str::to_owned).into();
        read(
            Source::columns([
                ("y", vec![1.0, 2.0].into()),
                ("g", Column::factor(codes, levels)),
            ]),
            "y ~ g",
        )
        .design
    };
    let united = Design::unite(&[
        &design(vec![2, 1]),
        &design(vec![1, 0]),
        &design(vec![3, 2]),
    ])
    .unwrap();
    assert_eq!(united.factors()[0].1, ["low", "mid", "high", "top"]);
}

#[test]
fn surveys_of_partitions_give_the_whole_tables_design() {
    let model = model("I(y > 20) ~ x + a + factor(k)").outcome(Outcome::Binary);
    let parts = [
        part(|_, _| false),
        part(|a, k| a == 3 && k == 2),
        part(|a, k| a < 3 || k < 2),
    ];
    let surveys = parts.each_ref().map(|part| {
        let survey = Survey::of(text(part), &model).unwrap();
        postcard::from_bytes(&postcard::to_stdvec(&survey).unwrap()).unwrap()
    });
    let design = Survey::design(&surveys).unwrap();
    assert_eq!(
        design,
        try_read(text(part(|_, _| true)), &model).unwrap().design
    );
    let rows = parts.map(|part| {
        Spool::with_design(text(part), &design, &SpoolOptions::new())
            .unwrap()
            .rows()
    });
    assert_eq!(rows, [0, 4, 44]);
    assert_names(Survey::design(&surveys[..1]), &["no rows"]);
}

#[test]
fn partitions_with_parts_of_a_dictionary_keep_its_order() {
    let survey = |levels: &[&str]| {
        let (codes, y) = (0..levels.len() as u32)
            .map(|code| (code, f64::from(code)))
            .unzip::<_, _, _, Vec<_>>();
        let levels = levels.iter().map(|&level| level.to_owned()).collect();
        Survey::of(
            Source::columns([("y", y.into()), ("g", Column::factor(codes, levels))]),
            &model("y ~ g"),
        )
        .unwrap()
    };
    let levels = |surveys: &[Survey]| Survey::design(surveys).unwrap().factors()[0].1.join(" ");
    assert_eq!(
        levels(&[
            survey(&["high"]),
            survey(&["mid", "high"]),
            survey(&["low", "mid"])
        ]),
        "low mid high"
    );
    assert_eq!(levels(&[survey(&["c"]), survey(&["a", "b"])]), "a b c");
}

#[test]
fn a_stash_gives_the_rows_that_its_source_gives() {
    let model = model("y ~ x + g").cluster("g").filter("y != 3").unwrap();
    let parts = [
        csv("y,x,g", 3000, |row| {
            format!("{row},{},{}", row % 500, ["c", "b", ""][row % 3])
        }),
        "y,x,g\n".to_owned(),
        "y,x,g\n1,2,a\n".to_owned(),
    ];
    let stashes = parts
        .each_ref()
        .map(|part| Stash::of(text(part), &model).unwrap());
    let design = Survey::design(&stashes.each_ref().map(|stash| stash.survey().clone())).unwrap();
    let options = SpoolOptions::new().seed(5).memory(0);
    for (part, stash) in parts.iter().zip(&stashes) {
        let expected = Table::of(&Spool::with_design(text(part), &design, &options).unwrap());
        for stash in resaved(stash) {
            assert_eq!(
                Table::of(&Spool::unstash(&stash, &design, &options).unwrap()),
                expected
            );
        }
    }
    let other = Survey::design(&[stashes[0].survey().clone()]).unwrap();
    assert_names(
        Spool::unstash(&stashes[2], &other, &options),
        &["line 2", "\"a\""],
    );
}
