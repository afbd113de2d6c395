//! Partitioned fits, driven as a cluster would drive them.

use polyak_regress::partition::{Driver, combine, run, run_stashed, stash};
use polyak_regress::{ErrorKind, Family, Fit, OptionsBuilder, WarningCode};

use crate::exact::{Exact, ROWS, WIDTH, on_all_terms, with_offset};
use crate::sample::{Table, assert_names, linear, model};

/// Eight partitions of unequal sizes, of which one is empty and one has three rows.
fn cut(table: &Table) -> Vec<Table> {
    let rows = table.rows();
    let ends = [
        0,
        rows / 10,
        rows / 10,
        rows / 4,
        rows / 4 + 3,
        rows / 2,
        2 * rows / 3,
        9 * rows / 10,
        rows,
    ];
    ends.windows(2)
        .map(|ends| table.select(ends[0]..ends[1]))
        .collect()
}

fn answers(driver: &Driver, parts: &[Table]) -> Vec<Vec<u8>> {
    let task = driver.task().unwrap();
    parts
        .iter()
        .enumerate()
        .map(|(index, part)| run(&task, index, part.source()).unwrap())
        .collect()
}

/// Combines the summaries in groups of `fan_in` on their way to the driver.
fn drive(parts: &[Table], options: OptionsBuilder, fan_in: usize) -> Fit {
    let mut driver = Driver::new(&options.build().unwrap(), parts.len()).unwrap();
    loop {
        let summaries = answers(&driver, parts);
        let groups: Vec<_> = summaries
            .chunks(fan_in)
            .map(|group| combine(group).unwrap())
            .collect();
        if let Some(fit) = driver.advance(&groups).unwrap() {
            assert!(driver.task().is_err());
            return fit;
        }
    }
}

#[test]
fn sorted_partitions_give_the_exact_fit() {
    let table = Table::sample(ROWS);
    for (name, order, options) in [
        ("logistic", "b", on_all_terms(Family::Logistic, "b")),
        ("linear", "g", on_all_terms(Family::Linear, "y")),
        ("linear", "y", on_all_terms(Family::Linear, "y")),
        (
            "linear clustered",
            "x",
            on_all_terms(Family::Linear, "shared").cluster("site"),
        ),
        (
            "poisson weighted",
            "k",
            with_offset(Family::Poisson, "k").weights("w"),
        ),
        (
            "huber",
            "wild",
            on_all_terms(Family::Huber, "wild").threshold(1.5),
        ),
    ] {
        print!("{name} by {order}: ");
        let fit = drive(&cut(&table.sorted_by(order)), options, 1);
        Exact::of(name).compare(&fit, 0.01, WIDTH);
        assert_eq!(fit.rows_used(), 20_000);
        assert_eq!(
            fit.clusters().map(|clusters| clusters.count),
            (order == "x").then_some(300)
        );
    }
}

#[test]
fn a_quantile_fit_of_partitions_sorted_by_the_outcome_is_right() {
    let parts = cut(&Table::sample(ROWS).sorted_by("y"));
    let fit = drive(&parts, on_all_terms(Family::Quantile, "y").tau(0.8), 1);
    Exact::of("quantile").compare(&fit, 0.2, 0.8..=1.25);
}

#[test]
fn partitions_of_outliers_keep_their_share_of_the_variance() {
    let parts = cut(&Table::sample(ROWS).sorted_by("wild"));
    let options = on_all_terms(Family::Huber, "wild").threshold(1.5);
    // Six Monte Carlo errors. SGD through the flat partitions gives a width of 0.88.
    Exact::of("huber").compare(&drive(&parts, options.replicas(4000), 1), 0.01, 0.93..=1.07);
}

#[test]
fn copies_of_one_partition_get_independent_weights() {
    let table = Table::sample(3000);
    let std_error = |copies| {
        drive(&vec![table.clone(); copies], linear("y ~ x"), 1).terms()[1]
            .std_error
            .unwrap()
    };
    assert!(WIDTH.contains(&(2.0 * std_error(4) / std_error(1))));
}

#[test]
fn a_tree_of_summaries_changes_only_the_rounding() {
    let parts = cut(&Table::sample(6000));
    let upper = |fan_in| {
        drive(&parts, model(Family::Logistic, "b ~ x"), fan_in).terms()[1]
            .upper
            .unwrap()
    };
    assert!((upper(1) / upper(3) - 1.0).abs() < 1e-10);
}

#[test]
fn diagnoses_see_across_partitions() {
    let table = Table::sample(6000).with("lone", |i| f64::from(i == 5000));
    let fit = drive(&cut(&table), linear("y ~ x + lone + I(2 * x)"), 1);
    let codes: Vec<_> = fit.warnings().iter().map(|warning| warning.code).collect();
    assert_eq!(codes, [WarningCode::Collinear, WarningCode::SingleRow]);
}

#[test]
fn wrong_summaries_are_refused_and_the_round_can_be_tried_again() {
    let parts = cut(&Table::sample(200));
    let mut driver = Driver::new(&linear("y ~ x").build().unwrap(), parts.len()).unwrap();
    let good = answers(&driver, &parts);
    let (mut swapped, mut damaged) = (good.clone(), good.clone());
    swapped.swap(2, 3);
    damaged[4][30] ^= 1;
    for bad in [&swapped, &damaged, &good[1..], &good[..0]] {
        assert_eq!(driver.advance(bad).unwrap_err().kind(), ErrorKind::State);
    }
    assert!(driver.advance(&good).unwrap().is_none());
    assert_eq!(driver.advance(&good).unwrap_err().kind(), ErrorKind::State);

    let changed = answers(&driver, &cut(&Table::sample(190)));
    assert_names(&driver.advance(&changed).unwrap_err(), &["200 rows", "190"]);
}

#[test]
fn a_plain_fit_cannot_be_partitioned() {
    let options = linear("y ~ x").plain(1.0, 0.0, 0.75).build().unwrap();
    assert!(Driver::new(&options, 2).unwrap_err().is_usage());
}

#[test]
fn a_message_from_another_release_is_refused_by_name() {
    use polyak_engine::save::Format;
    use polyak_regress::{Options, partition};

    let options = Options::builder("y ~ x").build().unwrap();
    for (version, release) in [(1, "0.1.0"), (2, "7.3.1")] {
        let message = |mark| {
            Format::new(mark, "message", version)
                .encode(&(release, 0))
                .unwrap()
        };
        let rows = polyak_regress::Source::reader("rows.csv", &b"y,x\n1,2\n"[..]);
        let by_worker = partition::run(&message(*b"polyakTK"), 0, rows).unwrap_err();
        let by_driver = Driver::new(&options, 1)
            .unwrap()
            .advance(&[message(*b"polyakSM")])
            .unwrap_err();
        for error in [by_worker, by_driver] {
            assert!(
                error
                    .to_string()
                    .contains(&format!("comes from polyak {release}")),
                "{error}"
            );
        }
    }
}

#[test]
fn stashed_partitions_give_the_same_bits() {
    let parts = cut(&Table::sample(5000).sorted_by("g"));
    let options = on_all_terms(Family::Logistic, "b")
        .cluster("site")
        .replicas(50);
    let mut driver = Driver::new(&options.clone().build().unwrap(), parts.len()).unwrap();
    let first = driver.task().unwrap();
    let stashes: Vec<_> = parts
        .iter()
        .map(|it| stash(&first, it.source()).unwrap())
        .collect();
    assert_eq!(
        run_stashed(&first, 0, &stashes[0][..40])
            .unwrap_err()
            .kind(),
        ErrorKind::State
    );
    let fit = loop {
        let task = driver.task().unwrap();
        let summaries: Vec<_> = (0..parts.len())
            .map(|index| run_stashed(&task, index, &stashes[index]).unwrap())
            .collect();
        if let Some(fit) = driver.advance(&summaries).unwrap() {
            break fit;
        }
    };
    assert_eq!(fit.terms(), drive(&parts, options, 1).terms());
}

#[test]
fn partitions_estimate_a_dispersion() {
    let parts = cut(&Table::extended(ROWS).sorted_by("bursts"));
    let fit = drive(&parts, with_offset(Family::NegativeBinomial, "bursts"), 3);
    let rows: Vec<_> = fit.terms().into_iter().chain(fit.dispersion()).collect();
    Exact::of("negbin").compare_rows(&rows, 0.01, WIDTH);
}
