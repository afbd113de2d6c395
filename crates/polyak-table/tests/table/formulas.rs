use polyak_table::{ErrorKind, Expression, Formula, limits};

use crate::support::{assert_names, csv, model, read, refused, text, try_read};

const SAMPLE: &str = include_str!("../data/sample.csv");

#[test]
fn model_matrices_are_those_of_r() {
    let cases: Vec<_> = include_str!("../data/model-matrices.txt").lines().collect();
    assert!(cases.len() > 300);
    for case in cases.chunks(6) {
        let formula = case[0];
        let table = read(text(SAMPLE), formula);
        assert_eq!(table.design.names().join("\t"), case[1], "{formula}");
        let offsets = table.rows.offsets().unwrap_or_default();
        for (ours, line) in [table.rows.y(), offsets, table.rows.x()]
            .iter()
            .zip(&case[2..])
        {
            let theirs: Vec<f64> = line
                .split('\t')
                .filter_map(|cell| cell.parse().ok())
                .collect();
            let close =
                |(ours, theirs): (&f64, &f64)| (ours - theirs).abs() <= 1e-13 * theirs.abs();
            assert!(
                ours.len() == theirs.len() && ours.iter().zip(&theirs).all(close),
                "{formula}: {ours:?}"
            );
        }
    }
}

#[test]
fn c_is_a_factor_under_its_own_name() {
    assert_eq!(
        read(text(SAMPLE), "y ~ C(k)").design.names(),
        ["(Intercept)", "C(k)2", "C(k)10"]
    );
}

#[test]
fn groups_give_each_terms_columns() {
    let design = read(text(SAMPLE), "y ~ a * x").design;
    let groups = design.groups();
    let seen: Vec<_> = groups
        .iter()
        .map(|group| (group.label(), group.columns(), group.is_categorical()))
        .collect();
    assert_eq!(
        seen,
        [("a", 1..3, true), ("x", 3..4, false), ("a:x", 4..6, false)]
    );
    assert_eq!(groups[2].variables(), ["a", "x"]);
    assert_eq!(design.factors()[0].1, ["Top", "low", "mid"]);
}

#[test]
fn the_dot_leaves_out_weights_clusters_and_row_numbers() {
    let model = model("log(y) ~ .").weights("w").cluster("id");
    let table = try_read(text(",y,w,x,id\n0,1,2,3,a\n1,2,1,5,b\n"), &model).unwrap();
    assert_eq!(table.design.names(), ["(Intercept)", "x"]);
}

#[test]
fn spacing_does_not_tell_formulas_apart() {
    let formula = Formula::parse(" y~x*`g`+I( x ^ 2 )\n-1").unwrap();
    assert_eq!(formula.to_string(), "y ~ x * g + I(x^2) - 1");
    assert_eq!(formula, formula.to_string().parse().unwrap());
    assert_ne!(formula, "y ~ x".parse().unwrap());
}

#[test]
fn an_error_points_at_its_place() {
    for (formula, caret, hint) in [
        ("y ~ x + * z", "        ^", "expected a name"),
        ("y ~ log(x", "         ^", "expected )"),
        ("y ~ x)", "     ^", "closes nothing"),
        ("y ~ lgo(x)", "    ^", "did you mean \"log\""),
        ("y ~ x^2", "     ^", "I(x^2)"),
        ("y ~ x + 2", "        ^", "I()"),
        ("y ~ x > 2", "      ^", "I()"),
        ("y = x", "  ^", "~"),
        ("~ x", "^", "outcome"),
        ("é ~ `x", "    ^", "never closed"),
        ("y ~ x z", "      ^", "backquotes"),
        ("y ~ y + x", "^", "outcome is also"),
        ("y ~ a:offset(x)", "             ^", "interaction"),
        ("y ~ log(factor(x))", "        ^", "term of its own"),
        ("y ~ I(0 < x < 1)", "            ^", "&"),
    ] {
        let error = assert_names(
            Formula::parse(formula),
            &[hint, &format!("\n  {formula}\n  {caret}")],
        );
        assert_eq!(error.kind(), ErrorKind::Formula);
    }
    assert_names(Formula::parse("y ~ 0"), &["no terms"]);
}

#[test]
fn a_misspelt_column_gets_the_nearest() {
    let data = "wage,tenure,hours-per-week\n1,2,3\n2,3,4\n";
    let error = refused(
        text(data),
        "wage ~ tenrue",
        &["data.csv", "\"tenrue\"", "mean \"tenure\"", "\n         ^"],
    );
    assert_eq!(error.kind(), ErrorKind::Column);
    refused(text(data), "wage ~ . - tenrue", &["mean \"tenure\""]);
    refused(
        text(data),
        "wage ~ hours-per-week",
        &["\"hours-per-week\"", "backquotes"],
    );
    refused(text(data), "wage ~ q", &["columns are", "\"tenure\""]);
    assert_names(
        try_read(text(data), &model("wage ~ 1").cluster("tenur")),
        &["mean \"tenure\""],
    );
}

#[test]
fn formulas_past_a_limit_are_refused() {
    let nested = |depth| format!("y ~ {}x{}", "(".repeat(depth), ")".repeat(depth));
    let joined = |count, sign| {
        (0..count)
            .map(|index| format!("x{index}"))
            .collect::<Vec<_>>()
            .join(sign)
    };
    assert!(Formula::parse(&nested(limits::FORMULA_DEPTH)).is_ok());
    assert!(Formula::parse(&format!("y ~ {}", joined(limits::TERMS - 1, "+"))).is_ok());
    for formula in [
        nested(limits::FORMULA_DEPTH + 1),
        format!("y ~ I({}x)", "-".repeat(10_000)),
        format!("y ~ I(x{})", "^2".repeat(10_000)),
        format!("y ~ {}", joined(60, "*")),
        format!("y ~ ({})^900", joined(900, "+")),
        format!("y ~ x{}", " ".repeat(limits::FORMULA_BYTES)),
    ] {
        assert_eq!(
            assert_names(Formula::parse(&formula), &["limit"]).kind(),
            ErrorKind::Limit
        );
    }
    let data = csv("y,a,b", 200, |row| {
        format!("{row},a{},b{}", row % 50, row % 51)
    });
    refused(
        text(data),
        "y ~ a * b",
        &["2000 terms", "a:b alone has 2450"],
    );
}

#[test]
fn expressions_take_names_as_they_are_printed() {
    let names = [
        "(Intercept)",
        "exp",
        "I(exp^2)",
        "a:b",
        "factor(m)1",
        "factor(m)11",
        "gNot-in",
        "`h w`",
        "log(x)",
    ];
    let values = [2.0, 3.0, 5.0, 7.0, 11.0, 13.0, 17.0, 19.0, 23.0];
    for (text, value) in [
        ("-exp / (2 * I(exp^2))", -0.3),
        ("I( exp ^ 2 ) - `I(exp^2)`", 0.0),
        ("exp(exp)", 3f64.exp()),
        ("exp(Intercept) + exp((Intercept))", 2.0 * 2f64.exp()),
        ("(Intercept)*a:b", 14.0),
        ("factor(m)11-factor(m)1", 2.0),
        ("gNot-in - `h w`", -2.0),
        ("log(x) + log(exp)", 23.0 + 3f64.ln()),
    ] {
        assert_eq!(
            Expression::parse(text, &names).unwrap().evaluate(&values),
            value,
            "{text}"
        );
    }
    assert_eq!(
        Expression::parse("a:b / exp + exp", &names).unwrap().uses(),
        [1, 3]
    );
    assert_names(
        Expression::parse("2 * exq", &names),
        &["mean \"exp\"", "\n      ^"],
    );
}
