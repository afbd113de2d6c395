//! Dates and lengths of time, as numbers.

use chrono::{Datelike, FixedOffset, Month, NaiveDate, NaiveTime};

const DAY: f64 = 86_400.0;

/// Which comes first in a date such as `01/02/2024`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DateOrder {
    /// The first of February.
    DayFirst,
    /// The second of January.
    MonthFirst,
}

/// The days since 1970-01-01 in UTC, with the time of day as a fraction. A month stands for its
/// first day.
///
/// A date that has two readings needs an `order`, and so does a year of two digits, which lies
/// from 1970 to 2069.
pub(crate) fn days(text: &str, order: Option<DateOrder>) -> Option<f64> {
    const UNAMBIGUOUS: [&str; 8] = [
        "%Y-%m-%d",
        "%Y/%m/%d",
        "%d %B %Y",
        "%d-%B-%Y",
        "%d%B%Y",
        "%A, %d %B %Y",
        "%B %d, %Y",
        "%B %d %Y",
    ];
    let ordered: &[&str] = match order {
        None => &["%d.%m.%Y"],
        Some(DateOrder::DayFirst) => &[
            "%d/%m/%Y", "%d-%m-%Y", "%d.%m.%Y", "%d/%m/%y", "%d.%m.%y", "%d-%B-%y",
        ],
        Some(DateOrder::MonthFirst) => &["%m/%d/%Y", "%m-%d-%Y", "%m.%d.%Y", "%m/%d/%y"],
    };
    if text.len() == "2024-01".len() && text.as_bytes()[4] == b'-' {
        return days(&format!("{text}-01"), order);
    }
    if let Some((month, year)) = text.split_once(' ')
        && year.len() == "2024".len()
        && month.parse::<Month>().is_ok()
    {
        return days(&format!("1 {text}"), order);
    }
    UNAMBIGUOUS.iter().chain(ordered).find_map(|format| {
        let (date, rest) = NaiveDate::parse_and_remainder(text, format).ok()?;
        (1000..=9999).contains(&date.year()).then_some(())?;
        Some(f64::from(date.to_epoch_days()) + time_of_day(rest)? / DAY)
    })
}

/// The seconds past midnight in UTC that the text after a date adds to it.
fn time_of_day(text: &str) -> Option<f64> {
    if text.is_empty() {
        return Some(0.0);
    }
    let text = text.strip_prefix(['T', ' '])?;
    let (time, zone) = ["%I:%M:%S %p", "%I:%M %p", "%H:%M:%S%.f", "%H:%M"]
        .iter()
        .find_map(|format| NaiveTime::parse_and_remainder(text, format).ok())?;
    let offset = match zone.trim_start() {
        "" | "Z" | "UTC" | "GMT" => 0,
        // An offset may lack its minutes. What follows a whole one is passed over.
        zone => format!("{zone}00")
            .parse::<FixedOffset>()
            .ok()?
            .local_minus_utc(),
    };
    Some((time - NaiveTime::MIN).as_seconds_f64() - f64::from(offset))
}

/// The seconds in `1:02:03`, in pandas's `2 days 01:02:03`, or in Arrow's `PT3723S`.
pub(crate) fn seconds(text: &str) -> Option<f64> {
    let number = |digits: &str| {
        let is_plain = digits.bytes().all(|byte| b"0123456789.".contains(&byte));
        digits.parse::<f64>().ok().filter(|_| is_plain)
    };
    let (sign, text) = text
        .strip_prefix('-')
        .map_or((1.0, text), |size| (-1.0, size));
    let clock = |text: &str| match *text.split(':').collect::<Vec<_>>() {
        [hours, minutes, seconds] => {
            Some(3600.0 * number(hours)? + 60.0 * number(minutes)? + number(seconds)?)
        }
        _ => None,
    };
    let total = if text == "P0D" {
        0.0
    } else if let Some(rest) = text.strip_prefix("PT") {
        sign * number(rest.strip_suffix('S')?)?
    } else if let Some((days, rest)) = text.split_once(" day") {
        // In `-1 days +23:00:00` the sign belongs to the days alone.
        let rest = rest.trim_start_matches(['s', ',', ' ', '+']);
        sign * DAY * number(days)? + if rest.is_empty() { 0.0 } else { clock(rest)? }
    } else {
        sign * clock(text)?
    };
    Some(total)
}
