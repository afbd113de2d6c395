//! Prices, percentages, units, dates and lengths of time.

use polyak_table::{DateOrder, Decimal, Source};

use crate::support::{csv, read, refused, text};

fn column(cells: &[&str]) -> Source {
    text(csv("y\tv", cells.len(), |row| {
        format!("{row}\t{}", cells[row])
    }))
}

/// The values of the only term after the intercept.
#[track_caller]
fn values(source: Source, term: &str) -> Vec<f64> {
    let table = read(source, &format!("y ~ {term}"));
    table.assert_quiet();
    assert_eq!(table.design.dim(), 2);
    table.column(&table.design.names()[1])
}

#[test]
fn formatted_numbers() {
    for (cells, numbers) in [
        (["$19.23", " $1,200.50 ", "-$3"], [19.23, 1200.5, -3.0]),
        (["47.4%", "5 %", "-0.5%"], [47.4, 5.0, -0.5]),
        (["(1,234.50)", "$ -", "7-"], [-1234.5, 0.0, -7.0]),
        (["1.200,50 €", "3,25 €", "-7 €"], [1200.5, 3.25, -7.0]),
    ] {
        refused(column(&cells), "y ~ v", &["line 2", "--formatted"]);
        refused(column(&cells), "v ~ y", &["line 2", "--formatted"]);
        assert_eq!(values(column(&cells).formatted(), "v"), numbers);
    }
    let ambiguous = || column(&["$1,200", "$987"]).formatted();
    refused(ambiguous(), "y ~ v", &["line 2", "--decimal"]);
    assert_eq!(
        values(ambiguous().decimal(Decimal::Point), "v"),
        [1200.0, 987.0]
    );
}

#[test]
fn a_unit_is_passed_over_only_when_it_is_named() {
    for (before, after, unit) in [
        ("", " kg", "kg"),
        ("", ".0mm", "mm"),
        ("USD ", "", "USD"),
        ("R$", "", "R$"),
    ] {
        let data = csv("y,v", 60, |row| {
            format!("{row},{before}{}{after}", row % 12)
        });
        read(text(&data), "y ~ v").assert_doubt(&["12 levels", "--units", unit]);
        read(text(&data), "y ~ factor(v)").assert_quiet();
        assert_eq!(
            values(text(&data).units([unit]), "v")[10..13],
            [10.0, 11.0, 0.0]
        );
    }
    let mixed = column(&["1 kg", "2 kg", "500 g"]).units(["kg"]);
    refused(mixed, "y ~ v", &["line 4", "500 g"]);
}

#[test]
fn many_dates_or_times_as_levels_draw_a_notice() {
    for form in [
        "2024-03-#",
        "# March 2024",
        "03/#/2024",
        "#-Mar-24",
        "May 20#",
        "0:#:30",
        "# days",
    ] {
        let cell = |row: usize| form.replace('#', &(10 + row % 15).to_string());
        let data = csv("y,v", 60, |row| format!("{row},{}", cell(row)));
        read(text(&data), "y ~ v").assert_doubt(&["15 levels", "as.numeric()"]);
        let data = csv("y,v", 60, |row| format!("{row},{}", cell(row % 3)));
        read(text(&data), "y ~ v").assert_quiet();
    }
}

#[test]
fn numbers_in_several_wrappings_draw_a_notice() {
    for ends in [["K", "M", "B"], [" kg", " lb", " g"], ["", " e", " p"]] {
        let data = csv("y,v", 300, |row| {
            format!("{row},{}.5{}", row % 10, ends[row % 3])
        });
        read(text(data), "y ~ v").assert_doubt(&["30 levels", "factor(v)"]);
    }
    let classes = csv("y,v", 300, |row| {
        format!("{row},{}{}", row % 5, ["A", "B", "C"][row % 3])
    });
    read(text(classes), "y ~ v").assert_quiet();
}

#[test]
fn bands_and_numbered_names_are_levels() {
    for form in ["#-#9", "(#, #9]", "site#", "#th", "20#Q1"] {
        let data = csv("y\tv", 60, |row| {
            format!("{row}\t{}", form.replace('#', &(10 + row % 15).to_string()))
        });
        read(text(&data), "y ~ v").assert_quiet();
    }
}

#[test]
fn dates_are_days_since_1970() {
    // The numbers are those of R's as.numeric(as.Date()).
    for cells in [
        ["2016-01-01", "2024-02-29", "1969-12-31"],
        ["Jan 2016", "Thu, 29 Feb 2024 00:00:00 GMT", "1969-12-31"],
        ["2016/1/1", "2024/02/29", "1969/12/31"],
        ["1 January 2016", "29-Feb-2024", "31dec1969"],
        ["Jan 1, 2016", "February 29, 2024", "31.12.1969"],
        ["2016-01", "2024-02-29T01:00:00+01:00", "1969-12-31 00:00"],
    ] {
        assert_eq!(
            values(column(&cells), "as.numeric(v)"),
            [16801.0, 19782.0, -1.0]
        );
    }
    let times = || column(&["1970-01-02 06:00:00", "1970-01-02T18:00:00Z"]);
    assert_eq!(values(times(), "as.numeric(v)"), [1.25, 1.75]);
    assert_eq!(values(times(), "as.Date(v)"), [1.0, 1.0]);
    refused(
        column(&["2024-01-31", "2023-02-29"]),
        "y ~ as.Date(v)",
        &["line 3", "not a date"],
    );
}

#[test]
fn the_order_of_day_and_month_is_never_guessed() {
    let dates = || column(&["01/02/1970", "3/1/70"]);
    let term = "as.numeric(v)";
    refused(
        dates(),
        "y ~ as.numeric(v)",
        &["line 2", "--date-order dmy"],
    );
    assert_eq!(
        values(dates().date_order(DateOrder::DayFirst), term),
        [31.0, 2.0]
    );
    assert_eq!(
        values(dates().date_order(DateOrder::MonthFirst), term),
        [1.0, 59.0]
    );
}

#[test]
fn a_column_is_compared_with_a_date() {
    let dates = || column(&["2015-12-31", "1 Jan 2016", "2016-01-02"]);
    for (term, expected) in [
        ("I(v >= \"2016-01-01\")", [0.0, 1.0, 1.0]),
        ("I(as.Date('2016-01-01') > v)", [1.0, 0.0, 0.0]),
        ("I(v == '2016-01-01')", [0.0, 1.0, 0.0]),
        ("I(v > '2015-12-31' & v < '2016-01-02')", [0.0, 1.0, 0.0]),
        ("I(v - '2016-01-01')", [-1.0, 0.0, 1.0]),
    ] {
        assert_eq!(values(dates(), term), expected, "{term}");
    }
    let years = column(&["2015", "2017"]);
    refused(years, "y ~ I(v > '2016-01-01')", &["line 2", "not a date"]);
}

#[test]
fn lengths_of_time_are_seconds() {
    for cells in [
        ["1:02:03", "24:00:00.5"],
        ["0 days 01:02:03", "1 days 00:00:00.500000"],
        ["PT3723S", "1 day, 0:00:00.5"],
    ] {
        assert_eq!(values(column(&cells), "as.numeric(v)"), [3723.0, 86400.5]);
        refused(column(&cells), "v ~ y", &["line 2", "as.numeric()"]);
    }
}
