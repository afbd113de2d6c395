//! Families, marginal effects, the fit of the model, and flags that choose rows and levels.
//!
//! The figures for `mdvis ~ lncoins + idp` are statsmodels', with HC0 errors.

use serde_json::{Value, json};

use crate::support::{Folder, MODEL, cells, column, csv, rows, text};

const VISITS: &str = "fit tests/data/randhie.csv --formula 'mdvis ~ lncoins + idp'";

/// Within a twentieth of an error, and errors within 4.5 of the replicas' deviations of 2.2%.
#[track_caller]
fn assert_near(terms: &Value, expected: &[(&str, f64, f64)]) {
    assert_eq!(terms.as_array().unwrap().len(), expected.len());
    for (at, &(name, estimate, error)) in expected.iter().enumerate() {
        let (term, number) = (&terms[at], |field| terms[at][field].as_f64().unwrap());
        assert_eq!(term["name"], name);
        assert!(
            (number("estimate") - estimate).abs() < 0.05 * error,
            "{term}"
        );
        assert!((number("std_error") / error - 1.0).abs() < 0.1, "{term}");
    }
}

#[track_caller]
fn assert_has(output: &str, words: &[&str]) {
    for word in words {
        assert!(output.contains(word), "{output} lacks {word}");
    }
}

#[test]
fn the_families_are_the_librarys_by_any_of_their_names() {
    let folder = Folder::with_randhie();
    let help = folder.stdout("fit --help");
    for family in polyak_regress::Family::ALL {
        assert_has(&help, &[family.as_str()]);
    }
    let fit = "fit tests/data/randhie.csv --formula 'idp ~ lncoins' --interval sandwich";
    for (name, family) in [
        ("binomial", "logistic"),
        ("logit", "logistic"),
        ("gaussian", "linear"),
    ] {
        assert_eq!(
            folder.json(&format!("{fit} --family {name}"))["family"],
            family
        );
    }
    let tweedie = folder.json(&format!(
        "{VISITS} --family tweedie --power 1.3 --interval sandwich"
    ));
    assert_eq!(tweedie["power"], 1.3);
    assert!((column(&tweedie, "estimate")[1] + 0.069142124).abs() < 1e-5);
}

#[test]
fn the_dispersion_follows_the_terms_in_every_format_and_is_never_a_ratio() {
    let folder = Folder::with_randhie();
    let fit = folder.json(&format!("{VISITS} --family negbin --save fit.state"));
    let expected = [
        ("(Intercept)", 1.219823395, 0.016123742),
        ("lncoins", -0.066054139, 0.005824294),
        ("idp", -0.243371292, 0.02686595),
        ("dispersion", 1.441235037, 0.024130448),
    ];
    assert_near(&fit["terms"], &expected);
    let ratios = "summary fit.state --ratios";
    assert_eq!(folder.json(ratios)["ratios"].as_array().unwrap().len(), 3);
    let table = cells(&folder.stdout(&format!("{ratios} --format csv")));
    assert_eq!(table[4][0], "dispersion");
    assert_eq!(table[4][1].parse(), Ok(column(&fit, "estimate")[3]));
    for shown in [
        folder.stdout(&format!("{ratios} --report page.html")),
        text(&folder.read("page.html")),
        folder.stdout("table fit.state --ratios"),
    ] {
        assert_has(&shown, &["dispersion", "1.441"]);
    }
}

#[test]
fn margins_and_statistics_are_saved_and_appear_in_every_format() {
    let folder = Folder::with_randhie();
    let fit = folder.json(&format!(
        "{VISITS} --family poisson --margins --save fit.state"
    ));
    assert_eq!(folder.json("summary fit.state --margins"), fit);
    let expected = [
        ("lncoins", -0.203350683, 0.017140905),
        ("idp", -0.773181626, 0.079133936),
    ];
    assert_near(&fit["margins"], &expected);
    assert!(fit["statistics"]["r_squared"].is_null());
    let table = cells(&folder.stdout("summary fit.state --format csv --statistics"));
    let cell = |part: &str, name: &str| {
        let row = table.iter().find(|row| row[0] == name && row[6] == part);
        row.unwrap()[1].parse::<f64>().unwrap()
    };
    assert_eq!(fit["margins"][1]["estimate"], cell("margin", "idp"));
    assert_eq!(fit["terms"][2]["estimate"], cell("term", "idp"));
    for (name, value) in [
        ("log_likelihood", -65932.308915),
        ("deviance", 90959.678562),
        ("outcome_mean", 2.860426),
    ] {
        assert_eq!(fit["statistics"][name], cell("statistic", name));
        assert!(
            (cell("statistic", name) / value - 1.0).abs() < 1e-6,
            "{name}"
        );
    }
    for shown in [
        folder.stdout("summary fit.state --report page.html"),
        text(&folder.read("page.html")),
        folder.stdout("table fit.state"),
    ] {
        assert_has(
            &shown,
            &["marginal effect", "-0.773", "-65932.3", "90959.7"],
        );
    }

    let linear = folder.json(&format!("{VISITS} --interval sandwich --save linear.state"));
    assert!((linear["statistics"]["r_squared"].as_f64().unwrap() - 0.009814338993).abs() < 1e-9);
    assert!(linear.get("margins").is_none());
    folder.refuses(
        "summary linear.state --margins",
        2,
        &["again with --margins"],
    );
}

#[test]
fn a_condition_and_a_baseline_give_the_fit_of_the_rows_and_levels_they_choose() {
    let folder = Folder::with_rows(600);
    let mut chosen = rows(600, 1);
    chosen.retain(|row| !row.contains(",no,"));
    folder.write("chosen.csv", csv(&chosen));
    let expected = folder.json(&format!("fit chosen.csv {MODEL} --levels g=c,a,b"));
    let fit = format!("fit data.csv {MODEL} --where 'b != \"no\"' --baseline g=c");
    let found = folder.json(&fit);
    assert_eq!(column(&found, "estimate"), column(&expected, "estimate"));
    assert_eq!(found["rows_filtered"], 600 - chosen.len());
    assert_eq!(found["baselines"], json!([{"factor": "g", "level": "c"}]));
    assert_has(
        &folder.stdout(&format!("{fit} --report page.html")),
        &["Baselines: g = c", "Where:"],
    );
    assert_has(
        &text(&folder.read("page.html")),
        &["<dd>g = c</dd>", "<dd>data.csv</dd>"],
    );
}

#[test]
fn a_frequency_counts_its_row_that_many_times() {
    let folder = Folder::with_rows(0);
    folder.write("counts.csv", "y,n\n0,300\n1,100\n");
    let fit = folder.json("fit counts.csv --formula 'y ~ 1' --frequency n --interval sandwich");
    assert_eq!(fit["frequency"], "n");
    assert_near(
        &fit["terms"],
        &[("(Intercept)", 0.25, (0.25_f64 * 0.75 / 400.0).sqrt())],
    );
}

#[test]
fn predict_adds_residuals_and_keeps_columns_as_they_were_written() {
    let folder = Folder::with_rows(300);
    folder.stdout(&format!("fit data.csv {MODEL} --save fit.state"));
    folder.write(
        "new.csv",
        "id,lower,y,x,g\n007,=1,3,-0.50,a\n8,,,1,b\n9,c,1,,b\n",
    );
    let table =
        cells(&folder.stdout("predict fit.state new.csv --residuals --keep id,x --keep lower"));
    assert_eq!(
        table[0].join(","),
        "id,x,input_lower,estimate,std_error,lower,upper,residual"
    );
    assert_eq!(table[1][..3], ["007", "-0.50", "'=1"]);
    assert_eq!(
        table[1][7].parse(),
        Ok(3.0 - table[1][3].parse::<f64>().unwrap())
    );
    assert!(!table[2][3].is_empty() && table[2][7].is_empty());
    assert_eq!(table[3].join(","), "9,,c,,,,,");
    folder.refuses("predict fit.state new.csv --keep name", 1, &["name"]);
    folder.write("bare.csv", "x,g\n1,a\n");
    folder.refuses("predict fit.state bare.csv --residuals", 1, &["y"]);
}
