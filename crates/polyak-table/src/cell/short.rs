//! Short decimal numbers, read eight digits at a time with no branch on their lengths.
//!
//! With at most fifteen digits, the digits and the power of ten are both exact, so one division
//! rounds as a full parser would (Clinger, 1990).

/// The bytes that are looked at: a sign, seven digits, the mark, eight digits and one more.
const WINDOW: usize = 18;
const POWERS: [f64; 9] = [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8];
const EACH_BYTE: u64 = 0x0101_0101_0101_0101;

/// The number that `text` starts with, its length, and the byte after it, which may be a digit if
/// the number goes on. `None` decides nothing.
#[inline(always)]
pub(super) fn leading_number(text: &[u8], mark: Option<u8>) -> Option<(f64, usize, u8)> {
    let text = text.first_chunk::<WINDOW>()?;
    let sign = usize::from(text[0] == b'-');
    let (count, whole) = digits(text[sign..].first_chunk()?);
    if !(1..8).contains(&count) {
        return None;
    }
    let (mut size, mut length) = (f64::from(whole), sign + count);
    if Some(text[length]) == mark {
        let (count, fraction) = digits(text[length + 1..].first_chunk()?);
        size = (size * POWERS[count] + f64::from(fraction)) / POWERS[count];
        length += 1 + count;
        if count == 0 {
            return None;
        }
    }
    let number = f64::from_bits(size.to_bits() | (sign as u64) << 63);
    Some((number, length, text[length]))
}

/// How many of the bytes are digits before any other, and the number that those spell.
#[inline(always)]
fn digits(bytes: &[u8; 8]) -> (usize, u32) {
    let values = u64::from_le_bytes(*bytes) ^ (0x30 * EACH_BYTE);
    let over_nine = (values.wrapping_add(0x76 * EACH_BYTE) | values) & (0x80 * EACH_BYTE);
    let count = over_nine.trailing_zeros() / 8;
    // Neighbours are joined in pairs, then in fours, then all together.
    let ones = values.unbounded_shl(64 - 8 * count);
    let pairs = (ones * 10 + (ones >> 8)) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs * 100 + (pairs >> 16)) & 0x0000_ffff_0000_ffff;
    (count as usize, fours as u32 * 10_000 + (fours >> 32) as u32)
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn a_short_number_has_the_bits_that_the_standard_library_gives_it() {
        let mut rng = rand_pcg::Pcg64Dxsm::seed_from_u64(1);
        for _ in 0..20_000 {
            let (whole, fraction) = (rng.random_range(1..8), rng.random_range(0..9));
            let sign = if rng.random() { "-" } else { "" };
            let mut run =
                |length| -> String { (0..length).map(|_| rng.random_range('0'..='9')).collect() };
            let number = format!("{sign}{}.{}", run(whole), run(fraction));
            let number = number.trim_end_matches('.');
            let text = format!("{number},\u{e9}{}", run(WINDOW));
            let (found, length, next) = leading_number(text.as_bytes(), Some(b'.')).unwrap();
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
            "5.",
            "12345678",
            "1e3",
            "0.123456789",
            "1:2",
            "1/2",
        ] {
            let text = format!("{cell},{}", " ".repeat(WINDOW));
            let found = leading_number(text.as_bytes(), Some(b'.'));
            assert!(found.is_none_or(|(_, _, next)| next != b','), "{cell}");
        }
    }
}
