//! What a label seems to be, and how to have it read as that. These only word messages: no value
//! depends on them.

use super::number::{CURRENCIES, Decimal, unformatted};
use super::rules::USUAL_MISSING;
use super::time::{DateOrder, days, seconds};
use crate::message::{Message, Setting, message};

/// What statistical programs, databases and spreadsheets write for a missing value.
const MARKERS: [&str; 30] = [
    ".", "..", "...", "NA", "N/A", "n/a", "n.a.", "N.A.", "<NA>", "#N/A", "#NA", "NaN", "nan",
    "NAN", "-nan", "NaT", "NULL", "Null", "null", "(null)", "<null>", "[NULL]", "\\N", "#DIV/0!",
    "#VALUE!", "#REF!", "#NUM!", "#NULL!", "#NAME?", "1.#QNAN",
];

/// These mark a missing value among numbers, but among words they are often answers.
const POSSIBLE_MARKERS: [&str; 9] = ["?", "-", "--", "–", ":", "*", "None", "na", "missing"];

pub(crate) fn is_marker(text: &str) -> bool {
    // Stata and SAS have a code for each letter.
    MARKERS.contains(&text) || matches!(text.as_bytes(), [b'.', b'a'..=b'z' | b'A'..=b'Z'])
}

pub(crate) fn may_be_marker(text: &str) -> bool {
    !text.ends_with(|last: char| last.is_ascii_digit())
        && (is_marker(text) || POSSIBLE_MARKERS.contains(&text))
}

/// How to make `text` missing. The example has the usual markers too, since a list replaces them.
pub(crate) fn as_missing(text: &str) -> Message {
    if text.len() > 60 || text.contains(char::is_control) {
        return message!("list it in {}", Setting::Missing);
    }
    let others = USUAL_MISSING.into_iter().filter(|usual| *usual != text);
    let example = Setting::Missing.to_list(&others.chain([text]).collect::<Vec<_>>());
    message!("add it to the markers, as in {}", example)
}

/// Whether `text` is a number with a decimal point, and whether it is one with a decimal comma.
fn readings(text: &str) -> [Option<f64>; 2] {
    [Decimal::Point, Decimal::Comma].map(|decimal| decimal.read(text))
}

pub(crate) fn is_number(text: &str) -> bool {
    readings(text) != [None, None]
}

/// Whether `text` is a number under some setting of the decimal mark and of formatting.
pub(super) fn is_nearly_a_number(text: &str) -> bool {
    is_number(text) || unformatted(text).is_some_and(|bare| is_number(&bare))
}

/// If `text` was not read as a number but looks like one, the cause and the way out.
pub(super) fn as_number(text: &str) -> Option<Message> {
    let [point, comma] = ["point", "comma"].map(|mark| Setting::Decimal.to(mark));
    Some(match readings(text) {
        [Some(_), Some(_)] => message!(
            "is ambiguous, since its mark may separate decimals or thousands; pass {} or {}",
            point,
            comma
        ),
        [Some(_), None] => message!(
            "is not a number where decimals follow a comma; mend it, or pass {}",
            point
        ),
        [None, Some(_)] => message!(
            "is not a number where decimals follow a point; mend it, or pass {}",
            comma
        ),
        [None, None] => {
            let mark = match readings(&unformatted(text)?) {
                [None, None] => return None,
                [Some(one), Some(other)] if one != other => {
                    message!(" (and, if that is not enough, {} or {})", point, comma)
                }
                _ => Message::default(),
            };
            message!(
                "is not a plain number; pass {}{} to read currency signs, percent signs and (5) \
                 for -5, or put the column in factor() to make it levels",
                Setting::Formatted.on(),
                mark
            )
        }
    })
}

/// If `text` is a date whose day and month could be either way round, the settings that read it.
pub(crate) fn date_orders(text: &str) -> Option<Message> {
    let [day_first, month_first] = ["dmy", "mdy"].map(|order| Setting::DateOrder.to(order));
    match [DateOrder::DayFirst, DateOrder::MonthFirst].map(|order| days(text, Some(order))) {
        _ if days(text, None).is_some() => None,
        [Some(_), Some(_)] => Some(message!("{} or {}", day_first, month_first)),
        [Some(_), None] => Some(day_first),
        [None, Some(_)] => Some(month_first),
        [None, None] => None,
    }
}

/// Whether `text` is a date under some order of day and month.
pub(crate) fn is_date(text: &str) -> bool {
    days(text, None).is_some() || date_orders(text).is_some()
}

/// If `text` is a date, a length of time or a number with a unit, how to have the number.
pub(crate) fn as_quantity(text: &str) -> Option<Message> {
    const TREND: &str = "for a trend in days, put the column in as.numeric()";
    if days(text, None).is_some() {
        return Some(TREND.into());
    } else if let Some(orders) = date_orders(text) {
        return Some(message!("{TREND} and pass {}", orders));
    } else if seconds(text).is_some() {
        return Some("for a number of seconds, put the column in as.numeric()".into());
    }
    let shape = shape(text);
    let unit = match shape.split_once('9')? {
        ("", unit) if !unit.contains('9') && unit != "th" => unit,
        (currency, "") if is_currency(currency) => currency,
        _ => return None,
    };
    let unit = Some(unit.trim()).filter(|unit| !unit.is_empty() && unit.len() <= 20)?;
    Some(message!(
        "if the unit is to be passed over, pass {}",
        Setting::Units.to_list(&[unit])
    ))
}

/// Whether `prefix` is such as `USD ` or `R$`.
fn is_currency(prefix: &str) -> bool {
    prefix.contains(|character| CURRENCIES.contains(character))
        || prefix.len() == 4 && prefix.ends_with(' ') && !prefix.contains(char::is_lowercase)
}

/// `text` with each number as `9`, such as `9 kg` for `12.5 kg`.
pub(crate) fn shape(text: &str) -> String {
    let (mut shape, mut characters) = (String::new(), text.chars().peekable());
    while let Some(character) = characters.next() {
        let leads_digits = characters.peek().is_some_and(char::is_ascii_digit);
        match character {
            '0'..='9' if shape.ends_with('9') => {}
            '0'..='9' => shape.push('9'),
            '.' | ',' if leads_digits && shape.ends_with('9') => {}
            '-' if leads_digits && shape.is_empty() => {}
            _ => shape.push(character),
        }
    }
    shape
}

/// Whether labels of this [`shape`] are measurements, as `[9]`, `9:9`, `9/9/9` and `9h 9m` are,
/// unlike the bands `9-9` and `(9, 9]` and the names `g9`, `#9` and `9th`.
pub(crate) fn is_measurement(shape: &str) -> bool {
    let (before, after) = shape.split_once('9').unwrap_or(("none", ""));
    let is_band = after.contains(['-', '–', ',']) || after.contains(" to ");
    !before.contains(|character: char| character.is_alphabetic() || character == '#')
        && match after.matches('9').count() {
            0 => shape != "9" && after != "th",
            1 => !is_band && (after.starts_with(':') || !after.ends_with('9')),
            _ => true,
        }
}
