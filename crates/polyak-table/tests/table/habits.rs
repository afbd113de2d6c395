//! What people bring from other programs works, or is answered with the way to do it here.

use polyak_table::{Formula, Model, limits};
use serde_json::json;

use crate::support::{assert_names, model, read, sample};

#[test]
fn a_habit_is_answered_with_our_way() {
    for (formula, way) in [
        ("y ~ relevel(factor(g), ref = 'b')", "--baseline"),
        ("y ~ C(g, Treatment(reference='b'))", "--baseline"),
        ("y ~ factor(g, levels = c('b', 'a'))", "--levels"),
        (
            "y ~ i(year, treated, ref = 2010) | id",
            "factor(year):treated",
        ),
        ("y ~ np.log(x)", "write log()"),
        ("y ~ x + (1 | g)", "y ~ x | g"),
        ("y ~ x | g[x]", "g:x"),
        ("y ~ x | g | z ~ w", "nstrumental"),
        ("y ~ x | g | 0 | id", "one bar"),
        ("y ~ x | log(g)", "cannot be absorbed"),
        ("y ~ 1 | g", "before the bar"),
        ("y ~ a##b", "a * b"),
        ("y ~ d$x", "without its table"),
        ("y ~ s(x)", "ns(x, df = 4)"),
        ("y ~ cut(x, 4)", "I(x > 30)"),
        ("y ~ I(x > 1 && z > 1)", "write &"),
        ("y ~ I(g = 'a')", "=="),
        ("y ~ log(x, 2)", "log2"),
        ("y ~ ifelse(x > 1, 'hi', 'lo')", "I(x > 1)"),
        ("cbind(a, b, c) ~ x", "cbind(successes, failures)"),
    ] {
        assert_names(Formula::parse(formula), &[way]);
    }
}

#[test]
fn pythons_lists_and_truths_are_those_of_r() {
    let theirs = read(
        sample(),
        "y ~ bs(x, knots=(1, 3)) + ns(z, knots=[2]) + poly(k, 2, raw=True)",
    );
    let ours = read(
        sample(),
        "y ~ bs(x, knots = c(1, 3)) + ns(z, knots = c(2)) + poly(k, 2, raw = TRUE)",
    );
    assert_eq!(theirs, ours);
}

#[test]
fn a_saved_interaction_may_be_longer_than_a_typed_one() {
    let variables: Vec<_> = (0..=limits::FORMULA_DEPTH)
        .map(|index| format!("x{index}"))
        .collect();
    let formula = format!("y ~ {}", variables.join(":"));
    assert_names(Formula::parse(&formula), &["limit of 50 variables"]);
    let mut saved = serde_json::to_value(model("y ~ x")).unwrap();
    saved["formula"] = json!(formula);
    assert_eq!(
        serde_json::from_value::<Model>(saved)
            .unwrap()
            .formula()
            .to_string(),
        formula
    );
}
