//! Settings are checked before any row is read.

use polyak_regress::{Family, IntervalKind, MAX_REPLICAS};

use crate::sample::{Table, assert_names, linear, model};

#[test]
fn a_bad_setting_is_named_with_its_value() {
    let base = || linear("y ~ x");
    let cases = [
        (base().level(95.0), &["level is 95", "below 1"][..]),
        (base().level(f64::NAN), &["level is NaN"]),
        (base().replicas(0), &["replicas is 0", "at least"]),
        (
            base().replicas(MAX_REPLICAS + 1),
            &["replicas is 100001", "100000"],
        ),
        (
            base().replicas(10).interval(IntervalKind::Percentile),
            &["replicas is 10", "percentile"],
        ),
        (base().threads(0), &["threads is 0"]),
        (base().tau(0.9), &["tau", "linear"]),
        (base().threshold(1.0), &["threshold", "huber"]),
        (model(Family::Quantile, "y ~ x").tau(1.0), &["tau is 1"]),
        (
            model(Family::Huber, "y ~ x").threshold(-1.0),
            &["threshold is -1"],
        ),
        (base().second_cluster("site"), &["second cluster", "first"]),
        (base().plain(-1.0, 0.0, 0.75), &["-1"]),
        (
            base().plain(1.0, 0.0, 0.75).weights("w"),
            &["plain", "weights"],
        ),
        (linear("y ~ x +"), &[]),
    ];
    for (options, words) in cases {
        let error = options.build().unwrap_err();
        assert!(error.is_usage(), "{error}");
        assert_names(&error, words);
    }
}

#[test]
fn replicas_that_would_not_fit_in_memory_are_refused() {
    let error = Table::sample(5000)
        .try_fit(linear("y ~ factor(site)").replicas(MAX_REPLICAS))
        .unwrap_err();
    assert!(error.is_usage());
    assert_names(&error, &["300 terms", "66666"]);
}

#[test]
fn names_parse_back() {
    for &family in Family::ALL {
        assert_eq!(family.to_string().parse(), Ok(family));
    }
    for &kind in IntervalKind::ALL {
        assert_eq!(kind.to_string().parse(), Ok(kind));
    }
    assert_names(
        &"cloglog".parse::<Family>().unwrap_err(),
        &["\"cloglog\"", "logistic"],
    );
}

#[test]
fn options_can_be_changed_through_their_builder() {
    let options = model(Family::Quantile, "y ~ x + g")
        .tau(0.9)
        .cluster("site")
        .levels("g", ["b", "a"]);
    let options = options.seed(4).threads(3).build().unwrap();
    assert_eq!(options.to_builder().build().unwrap(), options);
    assert_eq!(
        options
            .to_builder()
            .family(Family::Linear)
            .build()
            .unwrap()
            .tau(),
        None
    );
}
