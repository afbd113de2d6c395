//! Keeping other people's text harmless.

use std::borrow::Cow;

/// Makes control characters visible, so that text cannot move a terminal's cursor, recolour it
/// or reverse the line it stands in. A line break becomes `\n`, an escape `\u{1b}`.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(is_control) {
        return Cow::Borrowed(text);
    }
    let mut shown = String::with_capacity(text.len() + 8);
    for character in text.chars() {
        if is_control(character) {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    Cow::Owned(shown)
}

/// Controls, overrides of the writing direction, and the two characters that XML forbids.
fn is_control(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
}

/// Text that Markdown shows as it stands, within a line.
pub(crate) fn markdown(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in printable(text).chars() {
        if r"\`*_~[]<>&|$".contains(character) {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped
}

/// Text that LaTeX sets as it stands, in a cell or a paragraph, with no package.
pub(crate) fn latex(text: &str) -> String {
    let (text, mut escaped) = (printable(text), String::new());
    let mut characters = text.chars().peekable();
    while let Some(character) = characters.next() {
        match character {
            '\\' => escaped += r"\textbackslash{}",
            '^' => escaped += r"\textasciicircum{}",
            '~' => escaped += r"\textasciitilde{}",
            '<' => escaped += r"\textless{}",
            '>' => escaped += r"\textgreater{}",
            '|' => escaped += r"\textbar{}",
            '`' => escaped += r"\textasciigrave{}",
            '"' => escaped += r#"\texttt{"}"#,
            '²' => escaped += "$^2$",
            '†' => escaped += r"$^\dagger$",
            '{' | '}' | '$' | '&' | '#' | '_' | '%' => escaped.extend(['\\', character]),
            // At the start of a row, these would belong to the `\\` that ends the row above.
            '[' | '*' if escaped.trim().is_empty() => escaped.extend(['{', character, '}']),
            // Two hyphens would join into a dash.
            '-' if characters.peek() == Some(&'-') => escaped += "-{}",
            _ => escaped.push(character),
        }
    }
    escaped
}

/// Cuts the middle out of a label longer than `limit`: names of levels differ at their ends.
pub(crate) fn shorten(text: &str, limit: usize) -> String {
    let length = text.chars().count();
    if length <= limit {
        return text.to_owned();
    }
    let kept = limit.saturating_sub(1) / 2;
    let tail = text.chars().skip(length - kept);
    text.chars().take(kept).chain(['…']).chain(tail).collect()
}

/// Breaks text at spaces into lines of about `limit` characters.
pub(crate) fn wrap(text: &str, limit: usize) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split_whitespace() {
        match lines.last_mut() {
            Some(line) if line.chars().count() + word.chars().count() < limit => {
                line.push(' ');
                line.push_str(word);
            }
            _ => lines.push(shorten(word, limit)),
        }
    }
    lines
}
