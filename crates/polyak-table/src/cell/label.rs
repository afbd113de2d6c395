//! Cells that are kept as text.

use std::borrow::Cow;
use std::hash::Hasher;

use unicode_normalization::UnicodeNormalization;

use super::advice::{as_missing, as_number, as_quantity, is_nearly_a_number};
use super::number::NumberFormat;
use crate::error::quoted;
use crate::message::{Message, Setting, message};

/// R's names for false and true, in their order as levels.
pub(crate) const TRUTHS: [&str; 2] = ["FALSE", "TRUE"];

/// A cell's trimmed text, and what it says.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Label {
    pub(crate) text: String,
    /// The bits of the number that it spells in its file's format.
    pub(crate) number: Option<u64>,
    /// Its position among categories that have an order.
    pub(crate) rank: Option<u64>,
    pub(crate) origin: Origin,
}

/// What the source says of a label's type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Origin {
    /// Nothing, as in a text file.
    Cell,
    /// Its column is typed as text.
    String,
    /// Its column is typed as categories, and so is a factor.
    Category,
}

impl Label {
    pub(crate) fn new(text: &str, number: Option<f64>, origin: Origin) -> Self {
        Self {
            text: text.to_owned(),
            number: number.map(f64::to_bits),
            rank: None,
            origin,
        }
    }

    pub(crate) fn plain(text: &str) -> Self {
        Self::new(text, NumberFormat::LikelyPoint.read(text), Origin::Cell)
    }

    pub(crate) fn number(&self) -> Option<f64> {
        self.number.map(f64::from_bits)
    }

    pub(crate) fn truth(&self) -> Option<bool> {
        truth(&self.text)
    }

    /// Whether it counts toward a column of mostly numbers.
    pub(crate) fn looks_numeric(&self) -> bool {
        self.number.is_some() || is_nearly_a_number(&self.text)
    }

    pub(crate) fn canonical(&self) -> Cow<'_, str> {
        canonical(&self.text, || self.number())
    }

    pub(crate) fn spelling(&self) -> Cow<'_, str> {
        spelling(&self.text, self.origin, || self.number())
    }

    /// Its value where a finite number is needed, or else the problem, which may end in `advice`.
    pub(crate) fn finite(&self, advice: &Message) -> Result<f64, Message> {
        match self.number() {
            Some(number) if number.is_finite() => Ok(number),
            Some(_) => Err(format!("{} is infinite", quoted(&self.text)).into()),
            None => Err(self.refusal(advice)),
        }
    }

    /// Why it is not a number.
    pub(crate) fn refusal(&self, advice: &Message) -> Message {
        let text = quoted(&self.text);
        if let Some(cause) = as_number(&self.text) {
            return message!("{text} {}", cause);
        }
        let missing = message!("if it marks a missing value, {}", as_missing(&self.text));
        let remedy = if self.text.starts_with("# ") {
            message!(
                "if its line is a comment, pass {}",
                Setting::Comment.to('#')
            )
        } else if let Some(remedy) = as_quantity(&self.text) {
            message!("{}; or, {}", remedy, missing)
        } else {
            message!("mend it or, {}", missing)
        };
        message!("{text} is not a number; {}{}", remedy, advice)
    }
}

pub(super) fn truth(text: &str) -> Option<bool> {
    TRUTHS
        .iter()
        .position(|name| name.eq_ignore_ascii_case(text))
        .map(|position| position == 1)
}

/// Trims `text` and composes its accents, so that labels that look alike are alike.
pub(crate) fn tidy(text: &str) -> Cow<'_, str> {
    let text =
        text.trim_matches(|edge: char| edge.is_whitespace() || matches!(edge, '\0' | '\u{feff}'));
    if text.is_ascii() || unicode_normalization::is_nfc(text) {
        text.into()
    } else {
        text.nfc().collect::<String>().into()
    }
}

/// One spelling for each value: `7`, `07` and `7.0` agree, as do `true` and `TRUE`.
pub(super) fn canonical(text: &str, number: impl FnOnce() -> Option<f64>) -> Cow<'_, str> {
    // Whole numbers stay text, since a long identifier does not survive as a float.
    let whole = text.strip_suffix(".0").unwrap_or(text);
    if !whole.is_empty() && whole.bytes().all(|byte| byte.is_ascii_digit()) {
        let zeros = whole.bytes().take_while(|&byte| byte == b'0').count();
        return whole[zeros.min(whole.len() - 1)..].into();
    }
    if let Some(truth) = truth(text) {
        return TRUTHS[usize::from(truth)].into();
    }
    match number() {
        Some(number) if number.abs() < 2f64.powi(53) => (number + 0.0).to_string().into(),
        _ => text.into(),
    }
}

/// What tells one code from another. `042` is not `42`, nor `345.10` `345.1`. But a file's `7.0`
/// is `7`, which is how a column of whole numbers is written once it has a missing value.
pub(super) fn spelling(
    text: &str,
    origin: Origin,
    number: impl FnOnce() -> Option<f64>,
) -> Cow<'_, str> {
    let is_made_of = |text: &str, others: &[u8]| {
        !text.is_empty()
            && text
                .bytes()
                .all(|byte| byte.is_ascii_digit() || others.contains(&byte))
    };
    match text.strip_suffix(".0") {
        Some(whole) if origin == Origin::Cell && is_made_of(whole, b"") => whole.into(),
        _ if is_made_of(text, b".eE") => text.into(),
        _ if origin == Origin::Cell => canonical(text, number),
        _ => canonical(text, || None),
    }
}

#[inline]
pub(crate) fn hash_of(bytes: &[u8]) -> u64 {
    let mut hasher = FixedHasher::default();
    hasher.write(bytes);
    hasher.finish()
}

/// FNV-1a with SplitMix64's finaliser. Saved fits depend on its values, so it never changes.
pub(super) struct FixedHasher(u64);

impl Default for FixedHasher {
    fn default() -> Self {
        Self(0xcbf2_9ce4_8422_2325)
    }
}

impl Hasher for FixedHasher {
    fn write(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            self.0 = (self.0 ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3);
        }
    }

    /// Skips a slice's length, which a single key does not need.
    fn write_usize(&mut self, _: usize) {}

    fn finish(&self) -> u64 {
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ (mixed >> 31)
    }
}
