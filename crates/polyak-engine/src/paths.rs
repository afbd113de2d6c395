use crate::error::is_bounded;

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

    /// Writes the paths after a `step` against `directions` into `next`, with their present iterates
    /// given `weight` in the sums. Tells whether they stay bounded.
    #[inline]
    pub(crate) fn step_into(
        &self,
        next: &mut Self,
        step: f64,
        weight: f64,
        directions: &[f64],
    ) -> bool {
        // As arguments the slices are known not to overlap, and with no early exit the loop is vectorised.
        #[inline]
        fn write(
            iterates: &mut [f64],
            sums: &mut [f64],
            values: impl Iterator<Item = [f64; 2]>,
        ) -> bool {
            let mut unbounded = 0_u64;
            for ((iterate, sum), values) in iterates.iter_mut().zip(sums).zip(values) {
                [*iterate, *sum] = values;
                unbounded |= u64::from(!is_bounded(*iterate));
            }
            unbounded == 0
        }
        let coordinates = self.iterates.iter().zip(&self.sums).zip(directions);
        let values = coordinates.map(|((iterate, sum), direction)| {
            [iterate - step * direction, sum + weight * iterate]
        });
        write(&mut next.iterates, &mut next.sums, values)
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
