//! Numbers as they appear in sentences.

/// Three significant digits, without trailing zeros.
pub(crate) fn rounded(value: f64) -> String {
    let scientific = format!("{value:.2e}");
    match scientific.parse::<f64>() {
        Ok(0.0) => "0".to_owned(),
        Ok(short) if (1e-4..1e6).contains(&short.abs()) => short.to_string(),
        Ok(short) => format!("{short:e}"),
        Err(_) => scientific,
    }
}

/// A predicted number of steps: whole, and to three significant digits.
pub(crate) fn about(steps: f64) -> String {
    rounded(steps.round().max(1.0))
}

/// The same, with its noun.
pub(crate) fn in_steps(steps: f64) -> String {
    match about(steps).as_str() {
        "1" => "1 step".to_owned(),
        count => format!("{count} steps"),
    }
}

/// A count with its noun.
pub(crate) fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
