//! Joining the fits of shards.

use polyak_regress::{
    ErrorKind, Family, Fit, IntervalKind, Options, OptionsBuilder, Stream, WarningCode, merge,
};

use super::tables::{
    BY_SITE, Csv, POISSON, POISSON_BY_PERSON, SITES, assert_near_fit, codes, visits,
};

/// Merges the shards to which `deal` sends each row, given its index and cells.
fn merged(
    rows: &Csv,
    options: &OptionsBuilder,
    shards: usize,
    deal: impl Fn(usize, &[&str]) -> usize,
) -> Fit {
    let fit = |shard| {
        (
            format!("shard {shard}"),
            rows.select(|row, cells| deal(row, cells) == shard)
                .fit(options),
        )
    };
    merge(&(0..shards).map(fit).collect::<Vec<_>>()).unwrap()
}

#[test]
fn four_interleaved_shards_of_randhie_merge_to_the_exact_fit() {
    let rows = Csv::randhie();
    for (options, exact, people) in [
        (visits(), POISSON, None),
        (visits().interval(IntervalKind::Sandwich), POISSON, None),
        (visits().cluster("zper"), POISSON_BY_PERSON, Some(5912)),
    ] {
        let fit = merged(&rows, &options, 4, |row, _| row % 4);
        exact.assert_near(&fit, 0.5);
        assert_eq!(
            (fit.rows_used(), fit.gap(), codes(&fit)),
            (20_190, None, vec![])
        );
        assert_eq!(fit.clusters().map(|clusters| clusters.count), people);
    }
}

#[test]
fn least_squares_merges_exactly_whatever_levels_the_shards_have() {
    // Sites 1 and 2, 3 and 4, and 5 and 6: no two shards share a level.
    let by_site = |_, cells: &[&str]| (cells[2].parse::<usize>().unwrap() - 1) / 2;
    let fit = merged(&Csv::randhie(), &Options::builder(SITES), 3, by_site);
    assert_eq!(fit.names()[2..4], ["factor(site)2", "factor(site)3"]);
    BY_SITE.assert_near(&fit, 1e-4);
    assert!(
        fit.terms()
            .iter()
            .all(|term| term.effective_rows.unwrap() > 500.0)
    );
}

#[test]
fn a_column_that_is_constant_in_each_shard_is_estimated_between_them() {
    let (rows, options) = (
        Csv::randhie(),
        Options::builder("mdvis ~ year + disea + I(2 * disea)"),
    );
    let fit = merged(&rows, &options, 5, |_, cells| {
        cells[1].parse::<usize>().unwrap() - 1
    });
    let whole = rows.fit(&options);
    for (ours, exact) in fit.terms().iter().zip(whole.terms()).take(3) {
        assert!((ours.estimate.unwrap() / exact.estimate.unwrap() - 1.0).abs() < 1e-8);
        assert!((0.85..1.2).contains(&(ours.std_error.unwrap() / exact.std_error.unwrap())));
    }
    assert_eq!(fit.warnings(), whole.warnings());
}

#[test]
fn every_family_merges_to_the_fit_of_all_the_rows() {
    let rows = Csv::simulated(9000, 0, 1);
    // The first shard lacks the baseline.
    let deal = |row, cells: &[&str]| {
        if cells[4] == "a" {
            1 + row % 2
        } else {
            row % 3
        }
    };
    for (family, formula) in [
        (Family::Logistic, "event ~ x * g"),
        (Family::Poisson, "count ~ x + g + offset(o)"),
        (Family::Quantile, "y ~ x + g"),
        (Family::Huber, "y ~ x + g - 1"),
    ] {
        let options = Options::builder(formula).family(family).weights("w");
        assert_near_fit(&merged(&rows, &options, 3, deal), &rows.fit(&options), 1.0);
    }
}

#[test]
fn shards_of_different_populations_are_said_to_disagree() {
    let fit = merged(&Csv::randhie(), &visits(), 4, |row, _| row / 5048);
    assert_eq!(codes(&fit), [WarningCode::ShardsDisagree]);
}

#[test]
fn a_shards_warning_is_carried_under_its_name() {
    let (rows, options) = (Csv::randhie(), visits().replicas(50));
    let shards = [
        ("sorted", rows.rows(0..18_000).streamed(&options)),
        ("rest", rows.rows(18_000..20_190).fit(&options)),
    ];
    let fit = merge(&shards).unwrap();
    assert_eq!(fit.warnings()[0].code, WarningCode::RowOrder);
    assert!(fit.warnings()[0].message.starts_with("In sorted: "));
}

#[test]
fn a_level_with_one_row_in_a_shard_has_an_interval_if_another_shard_has_many() {
    let (rows, options) = (Csv::simulated(900, 600, 2), Options::builder("y ~ x + h"));
    let with_one_late_row = |range, y: f64| {
        let mut rows = rows.rows(range);
        rows.lines.push(format!("{y},yes,1,0,a,late,0,1,1"));
        rows.fit(&options)
    };
    let (a, b) = (
        ("a", with_one_late_row(0..300, 1.0)),
        ("b", with_one_late_row(300..600, 2.0)),
    );
    let few = merge(&[a.clone(), b]).unwrap();
    assert_eq!(
        (few.terms()[2].lower, codes(&few)[0]),
        (None, WarningCode::SingleRow)
    );
    let many = merge(&[a, ("c", rows.rows(600..900).fit(&options))]).unwrap();
    assert_eq!(
        (many.terms()[2].lower.is_some(), codes(&many)),
        (true, vec![])
    );
}

#[test]
fn incompatible_and_repeated_shards_are_refused() {
    let (rows, options) = (
        Csv::simulated(900, 0, 3),
        Options::builder("y ~ x").replicas(50),
    );
    let shard = |index: usize, options: &OptionsBuilder| {
        rows.select(|row, _| row % 3 == index).fit(options)
    };
    let (a, b) = (shard(0, &options), shard(1, &options));
    let mut longer = Stream::try_from(a.clone()).unwrap();
    longer.push(rows.rows(0..10).source()).unwrap();
    for (other, expected) in [
        (
            shard(1, &options.clone().seed(9)),
            "seed is 1 in a but 9 in other",
        ),
        (
            shard(1, &options.clone().replicas(60)),
            "replicas is 50 in a but 60 in other",
        ),
        (
            shard(1, &options.clone().family(Family::Huber)),
            "family is linear in a but huber",
        ),
        (shard(1, &Options::builder("y ~ o").replicas(50)), "formula"),
        (shard(0, &options), "a and other hold the same shard"),
        (
            merge(&[("b", b), ("a", a.clone())]).unwrap(),
            "the same shard",
        ),
        (longer.result().unwrap(), "the same shard"),
    ] {
        let error = merge(&[("a", a.clone()), ("other", other)]).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::State);
        assert!(error.to_string().contains(expected), "{error}");
    }
    let plain = options.plain(0.5, 10.0, 0.75);
    let error = merge(&[("a", shard(0, &plain)), ("b", shard(1, &plain))]).unwrap_err();
    assert!(
        error.to_string().contains("plain fit cannot be merged"),
        "{error}"
    );
    assert!(merge(&[] as &[(&str, Fit)]).is_err());
}
