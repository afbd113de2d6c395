//! What people type in other programs, each answered with the way to do it here.

use crate::message::{Message, Setting, message};

pub(super) const SQUARE_BRACKETS: &str = "square brackets pick no rows and give no slopes here; for a \
    slope of x in each level of g, write g:x among the terms";

pub(super) const SECOND_TILDE: &str = "there can be one ~, after the outcome; instrumental variables \
    are not fitted";

pub(super) const RANDOM_EFFECTS: &str = "random effects such as (1 | g) are not fitted; absorb the \
    levels' effects, as in y ~ x | g, or allow for them in the errors by clustering on g";

/// The advice for a sign of another language at the start of `rest`.
pub(super) fn of_sign(rest: &str) -> Option<&'static str> {
    const SIGNS: [(&str, &str); 7] = [
        ("&&", "write & for and"),
        ("||", "write | for or, or before the absorbed effects"),
        ("<>", "write != for unequal"),
        ("~=", "write != for unequal"),
        ("##", "write a * b for two terms with their interaction"),
        (
            "#",
            "write a:b for an interaction, or put a column's name in `backquotes`",
        ),
        (
            "$",
            "write a column's name without its table's, or put the name in `backquotes`",
        ),
    ];
    let found = SIGNS.iter().find(|(sign, _)| rest.starts_with(sign));
    found.map(|(_, advice)| *advice)
}

/// The advice for a word that stands where an operator should.
pub(super) fn of_word(word: &str) -> Option<&'static str> {
    match word.to_lowercase().as_str() {
        "and" | "or" => {
            Some("write & for and, and | for or; put a name with spaces in `backquotes`")
        }
        "in" => Some("write g %in% c(\"a\", \"b\"); put a name with spaces in `backquotes`"),
        _ => None,
    }
}

/// The advice for a function that formulas lack.
pub(super) fn of_function(name: &str) -> Option<Message> {
    let bare = [
        "np.", "numpy.", "math.", "pd.", "stats::", "base::", "dplyr::",
    ]
    .iter()
    .find_map(|package| name.strip_prefix(package));
    let way = match bare.unwrap_or(name) {
        "relevel" | "fct_relevel" | "Treatment" | "contr.treatment" => return Some(levels(name)),
        "Sum" | "Helmert" | "Diff" | "Poly" | "contr.sum" | "contr.poly" | "ordered"
        | "as.ordered" => {
            "factors have treatment contrasts, so write factor(g), and compare its levels afterwards"
        }
        "i" => {
            let baseline = Setting::Baseline.to_pair("year", "2010");
            return Some(message!(
                "there is no function i(); write factor(year) or factor(year):treated, and set the reference by {}",
                baseline
            ));
        }
        "is.na" | "isna" | "isnull" | "isnan" | "notna" | "notnull" | "complete.cases"
        | "na.omit" | "missing" => {
            "a row that misses a value in use is dropped and counted, so it needs no test"
        }
        "cut" | "qcut" | "findInterval" | "ntile" => {
            "write steps as I(x > 30) + I(x > 50), equal bands as factor(floor(x / 10)), or a curve as ns(x, df = 4)"
        }
        "s" | "te" | "cr" | "cc" | "rcs" | "pspline" | "lo" => {
            "write a smooth curve as ns(x, df = 4) or bs(x, df = 5)"
        }
        "lag" | "lead" | "diff" | "shift" | "l" | "L" | "d" | "cumsum" => {
            "a term is made from its own row alone, so add the shifted column to the table"
        }
        "mean" | "sd" | "std" | "center" | "standardize" | "zscore" => {
            "write scale(x) to standardise a column, or scale(x, scale = FALSE) to centre it"
        }
        "median" | "quantile" | "sum" | "rank" => {
            "a term is made from its own row alone, so type the number, or add a column to the table"
        }
        "min" | "minimum" => "write pmin(x, 10) for each row's smaller value",
        "max" | "maximum" => "write pmax(x, 0) for each row's larger value",
        "clip" => "write pmin(pmax(x, 0), 10)",
        "where" | "if_else" | "fifelse" | "case_when" | "if" => "write ifelse(condition, yes, no)",
        "between" => "write x >= 1 & x <= 9",
        "isin" | "inlist" => "write g %in% c(\"a\", \"b\")",
        "power" | "pow" | "square" => "write a power as I(x^2)",
        "ln" => "write log(x)",
        "arcsinh" => "write asinh(x)",
        "ceil" => "write ceiling(x)",
        "round" => "write floor(x + 0.5)",
        "as.integer" | "int" | "float" | "as.double" => "write as.numeric(x), or floor(x)",
        "as.character" | "str" | "as_factor" | "Categorical" => "write factor(g)",
        "interaction" | "paste" | "paste0" => "write a:b among the terms, or a^b behind the bar",
        "Q" => "put a column's name in `backquotes`",
        "fe" | "absorb" | "strata" => "write absorbed effects behind a bar, as in y ~ x | g",
        "cluster" => {
            return Some(message!(
                "there is no function cluster(); give the column to {}",
                Setting::Cluster
            ));
        }
        "Surv" => "for events in time, fit their counts by Poisson, with offset(log(time))",
        other if bare.is_some() => {
            return Some(format!("write {other}() without its package's name").into());
        }
        _ => return None,
    };
    Some(format!("there is no function {name}(); {way}").into())
}

/// The advice for choosing a factor's levels inside the formula.
pub(super) fn levels(function: &str) -> Message {
    message!(
        "{function}() cannot set levels here; write the column or factor(g), and choose the baseline by {}, \
         or the whole order by {}",
        Setting::Baseline.to_pair("g", "b"),
        Setting::Levels
    )
}
