/// The weighted mean and scatter of vectors, by coordinate, in West's update. Raw sums of squares
/// would lose every digit when the vectors lie close together and far from zero.
#[derive(Debug, Clone)]
pub(crate) struct Scatter {
    pub(crate) weight: f64,
    pub(crate) mean: Vec<f64>,
    pub(crate) squares: Vec<f64>,
}

impl Scatter {
    pub(super) fn new(dim: usize) -> Self {
        Self {
            weight: 0.0,
            mean: vec![0.0; dim],
            squares: vec![0.0; dim],
        }
    }

    #[inline]
    pub(super) fn add(&mut self, weight: f64, vector: &[f64]) {
        let before = self.weight;
        self.weight += weight;
        let share = weight / self.weight;
        for ((mean, squares), entry) in self.mean.iter_mut().zip(&mut self.squares).zip(vector) {
            let offset = entry - *mean;
            *mean += share * offset;
            *squares += before * share * offset * offset;
        }
    }

    /// The root of Σ weight·(vector − `centre`)²/`divisor`.
    pub(super) fn root_about(&self, centre: &[f64], divisor: f64) -> Vec<f64> {
        let root = |((mean, squares), centre): ((&f64, &f64), &f64)| {
            ((squares + self.weight * (mean - centre).powi(2)) / divisor).sqrt()
        };
        self.mean
            .iter()
            .zip(&self.squares)
            .zip(centre)
            .map(root)
            .collect()
    }
}

/// Makes `mean`, of `count` − 1 vectors, that of `count`.
#[inline]
pub(super) fn add_to_mean(mean: &mut [f64], count: u64, vector: &[f64]) {
    let share = (count as f64).recip();
    for (mean, entry) in mean.iter_mut().zip(vector) {
        *mean += share * (entry - *mean);
    }
}
