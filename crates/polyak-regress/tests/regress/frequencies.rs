//! Rows that stand for many give the fit of those many.

use std::collections::BTreeMap;

use polyak_regress::{Family, Fit, IntervalKind, Stream, WarningCode};

use crate::exact::ROWS;
use crate::sample::{Table, assert_names, codes, linear, model};

/// One row for each combination of the `keys`, with its rows as `n`, and its events as `wins`.
pub(crate) fn cells(table: &Table, keys: &[&'static str]) -> Table {
    let mut groups: BTreeMap<Vec<u64>, Vec<usize>> = BTreeMap::new();
    for row in 0..table.rows() {
        groups
            .entry(keys.iter().map(|it| table.column(it)[row] as u64).collect())
            .or_default()
            .push(row);
    }
    let groups: Vec<Vec<usize>> = groups.into_values().collect();
    let wins = |cell: usize| {
        groups[cell]
            .iter()
            .map(|&row| table.column("b")[row])
            .sum::<f64>()
    };
    let size = |cell: usize| groups[cell].len() as f64;
    let first = table.select(groups.iter().map(|it| it[0]));
    first
        .with("n", size)
        .with("wins", wins)
        .with("share", |cell| wins(cell) / size(cell))
}

#[track_caller]
fn assert_same(grouped: &Fit, whole: &Fit) {
    assert_eq!(grouped.warnings(), []);
    let rows = |fit: &Fit| [fit.terms(), fit.margins()].concat();
    for (ours, theirs) in rows(grouped).iter().zip(rows(whole)) {
        let error = theirs.std_error.unwrap();
        assert!(
            (ours.estimate.unwrap() - theirs.estimate.unwrap()).abs() < 1e-3 * error,
            "{ours:?} {theirs:?}"
        );
        assert!(
            (ours.std_error.unwrap() / error - 1.0).abs() < 1e-3,
            "{ours:?} {theirs:?}"
        );
    }
}

#[test]
fn counts_shares_and_frequencies_give_the_fit_of_all_the_rows() {
    let table = Table::sample(ROWS);
    for family in [Family::Logistic, Family::Probit] {
        let of = |outcome: &str| model(family, &format!("{outcome} ~ factor(g)")).margins(true);
        let whole = table.fit(of("b").interval(IntervalKind::Sandwich));
        assert_same(
            &cells(&table, &["g", "b"]).fit(of("b").frequency("n")),
            &whole,
        );
        // As many rows as terms, as in the summary of an A/B test.
        let summary = cells(&table, &["g"]);
        assert_same(&summary.fit(of("share").frequency("n")), &whole);
        let counted = summary.fit(of("cbind(wins, n - wins)"));
        assert_same(&counted, &whole);
        assert!(
            counted
                .terms()
                .iter()
                .all(|it| it.degrees_of_freedom.unwrap() > 1000.0)
        );
    }
}

#[test]
fn other_families_and_clusters_take_frequencies() {
    let table = Table::sample(ROWS);
    let grouped = cells(&table, &["site", "g", "k"]);
    for family in [Family::Linear, Family::Poisson, Family::NegativeBinomial] {
        let options = model(family, "k ~ g").interval(IntervalKind::Sandwich);
        for options in [options.clone(), options.cluster("site")] {
            let (ours, whole) = (
                grouped.fit(options.clone().frequency("n")),
                table.fit(options),
            );
            assert_same(&ours, &whole);
            let [ours, whole] = [ours, whole].map(|it| it.statistics().log_likelihood.unwrap());
            assert!((ours - whole).abs() < 1e-4, "{family}: {ours} {whole}");
        }
    }
}

#[test]
fn counts_given_as_weights_warn_and_other_weights_do_not() {
    let table = Table::sample(ROWS);
    let fit = cells(&table, &["g", "b"]).fit(model(Family::Logistic, "b ~ g").weights("n"));
    assert!(codes(&fit).contains(&WarningCode::CountsAsWeights));
    assert!(
        fit.warnings()
            .iter()
            .any(|it| it.message.contains("--frequency"))
    );
    assert_eq!(
        codes(&Table::sample(80).fit(linear("y ~ x").weights("w"))),
        []
    );
    assert_eq!(
        codes(&cells(&table, &["site"]).fit(linear("share ~ x").weights("n"))),
        []
    );
}

#[test]
fn trials_that_depend_on_one_another_warn_unless_they_are_clustered() {
    let table = Table::sample(ROWS);
    let options = || model(Family::Logistic, "cbind(wins, n - wins) ~ 1");
    assert_eq!(codes(&cells(&table, &["site"]).fit(options())), []);
    let shared = table.column("shared");
    let sites = cells(
        &table.with("b", |row| f64::from(shared[row] > 0.0)),
        &["site"],
    );
    assert_eq!(codes(&sites.fit(options())), [WarningCode::Overdispersion]);
    assert_eq!(codes(&sites.fit(options().cluster("site"))), []);
}

#[test]
fn what_takes_no_frequency_says_so() {
    assert_names(
        &model(Family::Quantile, "y ~ x")
            .frequency("n")
            .build()
            .unwrap_err(),
        &["quantile", "frequency"],
    );
    let mut stream = Stream::new(&linear("y ~ x").frequency("k").build().unwrap());
    assert_names(
        &stream.push(Table::sample(50).source()).unwrap_err(),
        &["a stream", "stand for many"],
    );
}
