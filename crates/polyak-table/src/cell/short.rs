//! Short decimal numbers, read eight digits at a time with no branch on their lengths.
//!
//! With at most fifteen digits, the digits and the power of ten are both exact, so one division
//! rounds as a full parser would (Clinger, 1990).

/// The bytes that are looked at: a sign, fifteen digits and the mark, and the rest of a word.
const WINDOW: usize = 18;
const POWERS: [f64; 16] = [
    1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
];
const EACH_BYTE: u64 = 0x0101_0101_0101_0101;

/// The number that `text` starts with, its length, and the byte after it. `None` decides nothing.
#[inline(always)]
pub(crate) fn leading_number(text: &[u8], mark: u8) -> Option<(f64, usize, u8)> {
    let text = text.first_chunk::<WINDOW>()?;
    // Each digit becomes its value.
    let word =
        |at: usize| Some(u64::from_le_bytes(*text[at..].first_chunk()?) ^ (0x30 * EACH_BYTE));
    let sign = usize::from(text[0] == b'-');
    let first = word(sign)?;
    let whole = count_digits(first);
    if !(1..8).contains(&whole) {
        return None;
    }
    let (mut digits, mut count, mut length) = (first, whole, sign + whole);
    if text[length] == mark {
        // The fraction moves up over the mark.
        let before = (1 << (8 * whole)) - 1;
        digits = first & before | word(sign + 1)? & !before;
        count = count_digits(digits);
        length = sign + count + 1;
    }
    let mut size = value(digits, count);
    if text[length].is_ascii_digit() {
        let more = word(sign + 9)?;
        let further = count_digits(more).min(7);
        size = size * POWERS[further] + value(more, further);
        (count, length) = (count + further, length + further);
    }
    let bits = (size / POWERS[(count - whole) % 16]).to_bits() | (sign as u64) << 63;
    Some((f64::from_bits(bits), length, text[length]))
}

/// How many of a word's bytes are under ten, before any other.
#[inline(always)]
fn count_digits(word: u64) -> usize {
    let over_nine = (word.wrapping_add(0x76 * EACH_BYTE) | word) & (0x80 * EACH_BYTE);
    over_nine.trailing_zeros() as usize / 8
}

/// The number that the first `count` bytes spell, which must be from one to eight.
#[inline(always)]
fn value(word: u64, count: usize) -> f64 {
    // Neighbours are joined in pairs, then in fours, then all together.
    let ones = word.wrapping_shl(64 - 8 * count as u32);
    let pairs = ones.wrapping_mul(10 << 8 | 1) >> 8 & 0x00ff_00ff_00ff_00ff;
    let fours = pairs.wrapping_mul(100 << 16 | 1) >> 16 & 0x0000_ffff_0000_ffff;
    (fours.wrapping_mul(10_000 << 32 | 1) >> 32) as i64 as f64
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn a_short_number_has_the_bits_that_the_standard_library_gives_it() {
        let mut rng = rand_pcg::Pcg64Dxsm::seed_from_u64(1);
        for _ in 0..20_000 {
            let whole = rng.random_range(1..8);
            let fraction = rng.random_range(0..=15 - whole);
            let sign = if rng.random() { "-" } else { "" };
            let mut run =
                |length| -> String { (0..length).map(|_| rng.random_range('0'..='9')).collect() };
            let number = format!("{sign}{}.{}", run(whole), run(fraction));
            let number = number.trim_end_matches('.');
            let text = format!("{number},\u{e9}{}", run(WINDOW));
            let (found, length, next) = leading_number(text.as_bytes(), b'.').unwrap();
            assert_eq!(
                (found.to_bits(), length, next),
                (number.parse::<f64>().unwrap().to_bits(), number.len(), b','),
                "{number}"
            );
        }
    }

    #[test]
    fn anything_else_is_left_to_the_full_parser() {
        for cell in [
            "",
            "-",
            "--1",
            "+1",
            ".5",
            "1.2.3",
            "12345678",
            "1e3",
            "0.123456789012345",
            "1:2",
            "1/2",
        ] {
            let text = format!("{cell},{}", " ".repeat(WINDOW));
            let found = leading_number(text.as_bytes(), b'.');
            assert!(found.is_none_or(|(_, _, next)| next != b','), "{cell}");
        }
    }
}
