//! Covariances of vector statistics, row-major.

/// The mean of some rows, and `factor` times the sum of their deviations' outer products.
pub(crate) fn mean_and_scatter(
    rows: &[impl AsRef<[f64]>],
    width: usize,
    factor: f64,
) -> (Vec<f64>, Vec<f64>) {
    let column_mean = |j| rows.iter().map(|row| row.as_ref()[j]).sum::<f64>() / rows.len() as f64;
    let mean: Vec<f64> = (0..width).map(column_mean).collect();
    let mut scatter = vec![0.0; width * width];
    for row in rows.iter().map(AsRef::as_ref) {
        for (cell, sum) in scatter.iter_mut().enumerate() {
            let (i, j) = (cell / width, cell % width);
            *sum += factor * (row[i] - mean[i]) * (row[j] - mean[j]);
        }
    }
    (mean, scatter)
}

/// The factor that makes a scatter the covariance of a mean of `count` rows.
pub(crate) fn mean_factor(count: usize) -> f64 {
    1.0 / (count as f64 * (count as f64 - 1.0))
}

/// The factor that makes the scatter of leave-one-out values the jackknife's covariance.
pub(crate) fn jackknife_factor(count: usize) -> f64 {
    (count as f64 - 1.0) / count as f64
}

/// A statistic of all batches, and of all but one for each batch in turn.
pub(crate) fn leave_one_out<T, S>(batches: &[T], statistic: impl Fn(&[&T]) -> S) -> (S, Vec<S>) {
    let all: Vec<&T> = batches.iter().collect();
    let without = |left: usize| statistic(&[&all[..left], &all[left + 1..]].concat());
    (statistic(&all), (0..all.len()).map(without).collect())
}
