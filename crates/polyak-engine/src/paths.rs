/// The main path and then the replicas, one after another.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Paths {
    pub(crate) dim: usize,
    pub(crate) iterates: Vec<f64>,
    /// The weighted sums of the iterates before the latest.
    pub(crate) sums: Vec<f64>,
}

impl Paths {
    pub(crate) fn count(&self) -> usize {
        self.iterates.len() / self.dim
    }

    /// Keeps the main path, and returns the replicas.
    pub(crate) fn split_off_replicas(&mut self) -> Self {
        Self {
            dim: self.dim,
            iterates: self.iterates.split_off(self.dim),
            sums: self.sums.split_off(self.dim),
        }
    }

    pub(crate) fn followed_by(&self, others: &Self) -> Self {
        Self {
            dim: self.dim,
            iterates: [&self.iterates[..], &others.iterates].concat(),
            sums: [&self.sums[..], &others.sums].concat(),
        }
    }
}
