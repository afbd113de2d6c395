//! Numbers rounded for reading.

/// Powers of ten that are written out in full; others get an exponent.
const PLAIN: std::ops::RangeInclusive<i32> = -4..=8;
/// The same for a standard error. It reaches lower, so that a small row keeps to one notation.
const PLAIN_ERROR: std::ops::RangeInclusive<i32> = -6..=8;
/// Digits of a standard error that are shown.
const ERROR_DIGITS: i32 = 3;

/// `value` to `digits` significant digits, with an exponent if it is very large or very small.
/// Digits before the decimal point are never rounded away.
///
/// ```
/// use polyak_report::number::significant;
/// assert_eq!(significant(0.0123456, 3), "0.0123");
/// assert_eq!(significant(1.23456e-7, 3), "1.23e-7");
/// ```
pub fn significant(value: f64, digits: usize) -> String {
    if value == 0.0 {
        return "0".into();
    }
    if !value.is_finite() {
        return value.to_string();
    }
    let digits = digits.clamp(1, 17);
    let power = leading_power(value, digits);
    if PLAIN.contains(&power) {
        fixed(value, digits as i32 - 1 - power)
    } else {
        format!("{value:.*e}", digits - 1)
    }
}

/// `value` rounded at the third digit of its standard error, so that the numbers of one row end
/// at the same place. Without a positive error it has six significant digits.
pub fn to_error(value: f64, std_error: f64) -> String {
    if !(value.is_finite() && std_error.is_finite() && std_error > 0.0) {
        return significant(value, 6);
    }
    let error_power = leading_power(std_error, ERROR_DIGITS as usize);
    let last = error_power + 1 - ERROR_DIGITS;
    let power = leading_power(value, 17);
    let digits = power + 1 - last;
    let shown = digits.clamp(1, 12) as usize;
    if error_power > *PLAIN_ERROR.end() {
        format!("{value:.*e}", shown - 1)
    } else if PLAIN_ERROR.contains(&error_power) && digits <= 12 {
        fixed(value, -last)
    } else {
        significant(value, shown)
    }
}

/// A p-value to three decimals, or four below 0.01. Under 0.0001 only that bound is given.
pub fn p_value(p: f64) -> String {
    match p {
        ..0.0001 => "<0.0001".into(),
        ..0.01 => fixed(p, 4),
        _ => fixed(p, 3),
    }
}

/// A count with its thousands set apart: `20,190`.
pub fn count(count: u64) -> String {
    match count {
        0..1000 => count.to_string(),
        _ => format!("{},{:03}", self::count(count / 1000), count % 1000),
    }
}

/// A share as a percentage with no needless digits: `95%`, `99.9%`.
pub fn percent(share: f64) -> String {
    format!("{}%", trim_zeros(&fixed(100.0 * share, 8)))
}

/// The power of ten of the first digit, once rounded: 9.996 to three digits has power 1.
fn leading_power(value: f64, digits: usize) -> i32 {
    let text = format!("{value:.*e}", digits - 1);
    text.split_once('e')
        .and_then(|(_, power)| power.parse().ok())
        .unwrap_or(0)
}

pub(crate) fn fixed(value: f64, decimals: i32) -> String {
    let text = format!("{value:.*}", decimals.max(0) as usize);
    let is_zero = text.chars().all(|character| "-0.".contains(character));
    if is_zero { text.replace('-', "") } else { text }
}

pub(crate) fn trim_zeros(text: &str) -> &str {
    if text.contains('.') {
        text.trim_end_matches('0').trim_end_matches('.')
    } else {
        text
    }
}
