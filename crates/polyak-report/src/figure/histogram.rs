//! Binning values.

use super::axis::extent;
use super::canvas::Point;

/// The corners of the bars, from left to right, scaled to an area of one.
pub(super) fn outline(values: &[f64]) -> Vec<Point> {
    let values: Vec<f64> = values
        .iter()
        .copied()
        .filter(|value| value.is_finite())
        .collect();
    let Some((low, high)) = extent(values.iter().copied()) else {
        return Vec::new();
    };
    let bins = values.len().isqrt().clamp(1, 40);
    let (low, width) = if high > low {
        (low, (high - low) / bins as f64)
    } else {
        let width = if low == 0.0 { 1.0 } else { 0.01 * low.abs() };
        (low - width / 2.0, width)
    };
    let mut densities = vec![0.0; bins];
    for value in &values {
        densities[(((value - low) / width) as usize).min(bins - 1)] +=
            1.0 / (values.len() as f64 * width);
    }
    let edge = |bin: usize| low + width * bin as f64;
    let tops = densities
        .iter()
        .enumerate()
        .flat_map(|(bin, &density)| [(edge(bin), density), (edge(bin + 1), density)]);
    [(low, 0.0)]
        .into_iter()
        .chain(tops)
        .chain([(edge(bins), 0.0)])
        .collect()
}
