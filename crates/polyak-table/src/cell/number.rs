//! Numbers as people write them.

pub(super) const CURRENCIES: &str = "$€£¥₹₩₽₺₪";

/// The mark between a number's whole part and its fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Decimal {
    /// `1234.5`, or `1,234.5`.
    Point,
    /// `1234,5`, or `1.234,5`.
    Comma,
}

/// What is known of a file's decimal mark.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum NumberFormat {
    Known(Decimal),
    /// `1.234` has its usual meaning, and `1,234` is ambiguous.
    LikelyPoint,
    /// Both are ambiguous.
    Unknown,
}

impl NumberFormat {
    /// The quick path, for a number with no grouping. `None` decides nothing.
    #[inline]
    pub(super) fn plain(self, cell: &[u8]) -> Option<f64> {
        match self {
            Self::Known(Decimal::Point) | Self::LikelyPoint => parse(cell),
            _ if cell.contains(&b'.') => None,
            Self::Unknown => parse(cell),
            Self::Known(Decimal::Comma) => {
                let mut buffer = [0; 32];
                let copy = buffer.get_mut(..cell.len())?;
                for (to, &from) in copy.iter_mut().zip(cell) {
                    *to = if from == b',' { b'.' } else { from };
                }
                parse(copy)
            }
        }
    }

    /// The mark that may be taken for the decimal one without a second look. Where that is in doubt
    /// it is a digit, which never ends a run of digits.
    pub(super) fn sure_mark(self) -> u8 {
        match self {
            Self::Known(Decimal::Point) | Self::LikelyPoint => b'.',
            Self::Known(Decimal::Comma) => b',',
            Self::Unknown => b'0',
        }
    }

    /// The one number that `text` can mean.
    pub(super) fn read(self, text: &str) -> Option<f64> {
        self.plain(text.as_bytes()).or_else(|| match self {
            Self::Known(decimal) => decimal.read(text),
            _ => match (Decimal::Point.read(text), Decimal::Comma.read(text)) {
                (Some(point), Some(comma)) => (point == comma).then_some(point),
                (point, comma) => point.or(comma),
            },
        })
    }
}

/// The sign is taken off by arithmetic, since a branch on it is mispredicted every other cell.
#[inline]
fn parse(cell: &[u8]) -> Option<f64> {
    let is_negative = *cell.first()? == b'-';
    let digits = &cell[usize::from(is_negative)..];
    if is_negative & matches!(digits.first(), Some(b'-' | b'+')) {
        return None;
    }
    let size: f64 = fast_float2::parse(digits).ok()?;
    (!size.is_nan()).then_some(f64::from_bits(
        size.to_bits() | u64::from(is_negative) << 63,
    ))
}

impl Decimal {
    fn mark(self) -> char {
        match self {
            Self::Point => '.',
            Self::Comma => ',',
        }
    }

    /// The mark that `text` proves: `2,5` proves a comma, and `2,500` nothing.
    pub(crate) fn shown_by(text: &str) -> Option<Self> {
        match (Self::Point.read(text), Self::Comma.read(text)) {
            (Some(_), None) => Some(Self::Point),
            (None, Some(_)) => Some(Self::Comma),
            _ => None,
        }
        .filter(|decimal| text.contains(decimal.mark()))
    }

    /// Reads a number whose thousands may be grouped and whose minus may be typographic.
    pub(super) fn read(self, text: &str) -> Option<f64> {
        let digits = text.strip_prefix(['-', '−', '+']).unwrap_or(text);
        if !digits.starts_with(|first: char| first.is_ascii_digit() || first == self.mark()) {
            return None;
        }
        let (whole, fraction) = digits.split_once(self.mark()).unwrap_or((digits, ""));
        let is_separator = |character: &char| ".,' \u{a0}\u{2009}\u{202f}’".contains(*character);
        let whole = match whole.chars().find(is_separator) {
            Some(separator) => ungrouped(whole, separator)?,
            None => whole.to_owned(),
        };
        let point = if fraction.is_empty() { "" } else { "." };
        let size = parse(format!("{whole}{point}{fraction}").as_bytes())?;
        Some(if text.starts_with(['-', '−']) {
            -size
        } else {
            size
        })
    }
}

fn ungrouped(whole: &str, separator: char) -> Option<String> {
    let mut groups = whole.split(separator);
    let first = groups.next()?;
    let regular = (1..=3).contains(&first.len())
        && !first.starts_with('0')
        && groups.all(|group| group.len() == 3);
    let digits = whole.replace(separator, "");
    (regular && digits.bytes().all(|byte| byte.is_ascii_digit())).then_some(digits)
}

/// A number as a spreadsheet formats it, without its currency or percent sign, and with `(5)` and
/// `5-` as `-5`. A percentage keeps its size.
pub(super) fn unformatted(text: &str) -> Option<String> {
    let is_symbol = |character: char| {
        character.is_whitespace() || character == '%' || CURRENCIES.contains(character)
    };
    let is_sign = |character: char| "+-−()".contains(character);
    let size = text.trim_matches(|character| is_symbol(character) || is_sign(character));
    let (before, after) = text
        .split_once(size)
        .filter(|_| !size.is_empty())
        .unwrap_or((text, ""));
    let [before, after] = [before, after].map(|side| side.replace(is_symbol, ""));
    match (&*before, size, &*after) {
        // The accounting format writes zero as a dash.
        ("-", "", _) if text.contains(|character| CURRENCIES.contains(character)) => {
            Some("0".into())
        }
        (_, "", _) => None,
        ("" | "+", _, "") => Some(size.to_owned()),
        ("-" | "−", _, "") | ("", _, "-") | ("(", _, ")") => Some(format!("-{size}")),
        _ => None,
    }
}
