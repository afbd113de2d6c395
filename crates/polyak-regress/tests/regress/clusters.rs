//! Exact clustered errors, and two kinds of clusters, against statsmodels.

use polyak_regress::{Family, IntervalKind, Stream, WarningCode, merge};

use crate::exact::{EXACT_WIDTH, Exact, ROWS, on_all_terms};
use crate::sample::{Table, assert_names, codes, linear, reopened, term};

#[test]
fn the_clustered_sandwich_is_cr1_with_students_t() {
    let options = on_all_terms(Family::Linear, "shared")
        .cluster("site")
        .interval(IntervalKind::Sandwich);
    let fit = Table::sample(ROWS).fit(options);
    Exact::of("linear clustered exactly").compare(&fit, 1e-6, 0.999_999..=1.000_001);
    let x = term(&reopened(&fit), "x");
    // SciPy's t.ppf(0.975, 299).
    assert!(
        ((x.upper.unwrap() - x.estimate.unwrap()) / x.std_error.unwrap() - 1.967_929_669).abs()
            < 1e-6
    );
}

#[test]
fn the_clustered_sandwich_warns_where_a_few_of_many_clusters_decide_a_term() {
    let table = Table::sample(6000);
    let table = table.with("treated", |row| f64::from(table.column("site")[row] < 3.0));
    let fit = table.fit(
        linear("shared ~ x + treated")
            .cluster("site")
            .interval(IntervalKind::Sandwich),
    );
    assert_eq!(codes(&fit), [WarningCode::FewRows]);
    assert_eq!(fit.warnings()[0].terms, ["treated"]);
}

#[test]
fn two_way_errors_are_the_largest_of_the_three() {
    let (table, exact) = (Table::extended(ROWS), Exact::of("two-way"));
    let options = on_all_terms(Family::Linear, "crossed")
        .cluster("site")
        .second_cluster("day");
    exact.compare(
        &table.fit(options.clone().interval(IntervalKind::Sandwich)),
        1e-6,
        EXACT_WIDTH,
    );
    let fit = reopened(&table.fit(options));
    exact.compare(&fit, 1e-6, EXACT_WIDTH);
    assert_eq!(
        [fit.clusters(), fit.second_clusters()].map(|it| it.unwrap().count),
        [300, 40]
    );
    assert!(term(&fit, "x").degrees_of_freedom.unwrap() < 40.0);
    // Expressions rest on the replicas, which are never less spread than the table says.
    let covariance = fit.covariance().unwrap();
    for (j, error) in exact.std_error.iter().enumerate() {
        assert!(
            (0.9999..1.25).contains(&(covariance[(j, j)].sqrt() / error)),
            "term {j}"
        );
    }
}

#[test]
fn pairs_in_buckets_give_nearly_the_errors_of_one_way_that_holds_the_other() {
    // Each row is a pair of its own, so the two-way variance is that of the sites.
    let table = Table::sample(300_000).with("id", |row| row as f64);
    let options = linear("shared ~ x")
        .cluster("site")
        .interval(IntervalKind::Sandwich);
    let [one, two] =
        [options.clone(), options.second_cluster("id")].map(|it| table.fit(it).terms());
    assert!((two[0].std_error.unwrap() / one[0].std_error.unwrap() - 1.0).abs() < 1e-3);
}

#[test]
fn what_has_no_pass_over_each_cluster_refuses() {
    let table = Table::extended(2000);
    let options = linear("y ~ x").cluster("site").second_cluster("day");
    let mut stream = Stream::new(&options.clone().build().unwrap());
    assert_names(
        &stream.push(table.source()).unwrap_err(),
        &["a stream", "two-way"],
    );
    assert_names(
        &merge(&[("a", table.fit(options.clone()))]).unwrap_err(),
        &["a merge", "two-way"],
    );
    assert_names(
        &table.with("day", |_| 1.0).try_fit(options).unwrap_err(),
        &["day", "one value"],
    );
}
