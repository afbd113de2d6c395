//! Exact quantiles of rows that need not fit in memory, by selecting on a few bits in each pass.

use std::ops::RangeInclusive;

use super::Sample;
use crate::error::Result;

const DIGIT_BITS: u32 = 11;

/// The bits of a number, changed so that they sort as it does.
fn sortable(x: f64) -> u64 {
    if x.is_sign_negative() {
        !x.to_bits()
    } else {
        x.to_bits() | 1 << 63
    }
}

fn number(bits: u64) -> f64 {
    f64::from_bits(if bits >> 63 == 0 {
        !bits
    } else {
        bits & !(1 << 63)
    })
}

/// The values `within` these ends that cut them into `parts` equal shares, as R's `quantile` gives them.
pub(super) fn cut_points(
    sample: &impl Sample,
    within: RangeInclusive<f64>,
    parts: usize,
) -> Result<Vec<f64>> {
    let mut size = 0.0;
    sample.each(|x, count| size += if within.contains(&x) { count } else { 0.0 })?;
    let places: Vec<_> = (1..parts)
        .map(|part| (size - 1.0) * part as f64 / parts as f64)
        .collect();
    let ranks = places
        .iter()
        .flat_map(|place| [place.floor(), place.ceil()]);
    let values = order_statistics(sample, &within, ranks)?;
    let between = |(place, &[low, high]): (&f64, &[f64; 2])| low + place.fract() * (high - low);
    Ok(places
        .iter()
        .zip(values.as_chunks().0)
        .map(between)
        .collect())
}

/// The values that have these ranks, counting from zero.
fn order_statistics(
    sample: &impl Sample,
    within: &RangeInclusive<f64>,
    ranks: impl Iterator<Item = f64>,
) -> Result<Vec<f64>> {
    // Each has the leading bits that are known, and its rank among the values that share them.
    let mut wanted: Vec<(u64, f64)> = ranks.map(|rank| (0, rank)).collect();
    let mut unknown = u64::BITS;
    while unknown > 0 && !wanted.is_empty() {
        let bits = unknown.min(DIGIT_BITS);
        unknown -= bits;
        let mut prefixes: Vec<_> = wanted.iter().map(|&(prefix, _)| prefix).collect();
        prefixes.sort_unstable();
        prefixes.dedup();
        let mut counts = vec![0.0; prefixes.len() << bits];
        sample.each(|x, count| {
            let leading = sortable(x) >> unknown;
            if within.contains(&x)
                && let Ok(at) = prefixes.binary_search(&(leading >> bits))
            {
                counts[at << bits | (leading & ((1 << bits) - 1)) as usize] += count;
            }
        })?;
        for (prefix, rank) in &mut wanted {
            let counts = &counts[prefixes.partition_point(|other| other < prefix) << bits..];
            let mut digit = 0;
            while digit + 1 < 1 << bits && *rank >= counts[digit] {
                *rank -= counts[digit];
                digit += 1;
            }
            *prefix = *prefix << bits | digit as u64;
        }
    }
    Ok(wanted.into_iter().map(|(bits, _)| number(bits)).collect())
}
