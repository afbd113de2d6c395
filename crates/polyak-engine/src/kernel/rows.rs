use crate::Error;
use crate::error::{require, require_bounded, require_length};

/// A batch of rows for [`LinearSgd`](crate::LinearSgd). Each optional slice has an entry a row.
#[derive(Debug, Clone, Copy)]
#[must_use]
pub struct Rows<'a> {
    pub(super) x: &'a [f64],
    pub(super) y: &'a [f64],
    pub(super) directions: Option<&'a [f64]>,
    pub(super) offsets: Option<&'a [f64]>,
    pub(super) prior_weights: Option<&'a [f64]>,
    pub(super) centres: Option<&'a [f64]>,
    pub(super) keys: Option<&'a [u64]>,
    pub(super) unweighted: Option<&'a [bool]>,
}

impl<'a> Rows<'a> {
    /// The rows of `x`, one after another, and their outcomes.
    pub fn new(x: &'a [f64], y: &'a [f64]) -> Self {
        Self {
            x,
            y,
            directions: None,
            offsets: None,
            prior_weights: None,
            centres: None,
            keys: None,
            unweighted: None,
        }
    }

    /// The directions u in which the rows move θ, laid out like x. With u = Px the steps are
    /// preconditioned by P. The default is x.
    pub fn directions(self, directions: &'a [f64]) -> Self {
        Self {
            directions: Some(directions),
            ..self
        }
    }

    /// The offsets o, added to x·θ. The default is 0.
    pub fn offsets(self, offsets: &'a [f64]) -> Self {
        Self {
            offsets: Some(offsets),
            ..self
        }
    }

    /// The weights a ≥ 0 that multiply the rows' losses. The default is 1.
    pub fn prior_weights(self, prior_weights: &'a [f64]) -> Self {
        Self {
            prior_weights: Some(prior_weights),
            ..self
        }
    }

    /// The centres c, subtracted from the weighted slopes. The default is 0.
    ///
    /// With c = a·g(x·θ̂ + o) and a start at θ̂, the main path stays at θ̂ and only the replicas move.
    pub fn centres(self, centres: &'a [f64]) -> Self {
        Self {
            centres: Some(centres),
            ..self
        }
    }

    /// The keys of the rows' bootstrap weights. Rows with one key, such as those of a cluster, share
    /// their weights, as under [`Sgd::push_keyed`](crate::Sgd::push_keyed). The default is the step's
    /// number.
    pub fn keys(self, keys: &'a [u64]) -> Self {
        Self {
            keys: Some(keys),
            ..self
        }
    }

    /// Marks the rows whose bootstrap weight is 1 in every replica.
    pub fn unweighted(self, unweighted: &'a [bool]) -> Self {
        Self {
            unweighted: Some(unweighted),
            ..self
        }
    }

    pub(super) fn check(&self, dim: usize) -> Result<(), Error> {
        let count = self.y.len();
        let entries = count.saturating_mul(dim);
        let numbers = [
            ("x", Some(self.x), entries),
            ("y", Some(self.y), count),
            ("directions", self.directions, entries),
            ("offsets", self.offsets, count),
            ("prior_weights", self.prior_weights, count),
            ("centres", self.centres, count),
        ];
        for (name, values, length) in numbers {
            if let Some(values) = values {
                require_length(name, values.len(), length)?;
                require_bounded(name, values)?;
            }
        }
        require_length("keys", self.keys.map_or(count, <[u64]>::len), count)?;
        require_length(
            "unweighted",
            self.unweighted.map_or(count, <[bool]>::len),
            count,
        )?;
        let mut prior_weights = self.prior_weights.unwrap_or_default().iter();
        prior_weights.try_for_each(|&weight| {
            require("a prior weight", weight, weight >= 0.0, "at least 0").map(drop)
        })
    }

    /// Row `index` as step number `number`, which has this size and averaging weight.
    #[inline]
    pub(super) fn step(&self, index: usize, number: u64, size: f64, averaging_weight: f64) -> Step {
        Step {
            size,
            averaging_weight,
            y: self.y[index],
            offset: self.offsets.map_or(0.0, |offsets| offsets[index]),
            prior_weight: self.prior_weights.map_or(1.0, |weights| weights[index]),
            centre: self.centres.map_or(0.0, |centres| centres[index]),
            key: self.keys.map_or(number, |keys| keys[index]),
            weighted: !self.unweighted.is_some_and(|unweighted| unweighted[index]),
        }
    }
}

/// All that a step needs beside x and u. The default step changes nothing.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Step {
    pub(crate) size: f64,
    pub(crate) averaging_weight: f64,
    pub(crate) y: f64,
    pub(crate) offset: f64,
    pub(crate) prior_weight: f64,
    pub(crate) centre: f64,
    pub(crate) key: u64,
    pub(crate) weighted: bool,
}

/// Consecutive steps with their rows.
#[derive(Clone, Copy)]
pub(super) struct ScheduledRows<'a> {
    pub(super) dim: usize,
    pub(super) steps: &'a [Step],
    pub(super) x: &'a [f64],
    pub(super) u: &'a [f64],
}

impl ScheduledRows<'_> {
    /// The steps from `start` on, at most `count` of them.
    #[inline]
    pub(super) fn part(&self, start: usize, count: usize) -> Self {
        let end = start.saturating_add(count).min(self.steps.len());
        let entries = start * self.dim..end * self.dim;
        Self {
            dim: self.dim,
            steps: &self.steps[start..end],
            x: &self.x[entries.clone()],
            u: &self.u[entries],
        }
    }
}

/// Rows that the main path has taken and the replicas have not: too few to fill a group.
/// Holding them back makes the bits independent of the batches.
#[derive(Debug, Clone, Default)]
pub(crate) struct WaitingRows {
    pub(crate) steps: Vec<Step>,
    pub(crate) x: Vec<f64>,
    pub(crate) u: Vec<f64>,
}

impl WaitingRows {
    pub(super) fn len(&self) -> usize {
        self.steps.len()
    }

    pub(super) fn extend(&mut self, batch: ScheduledRows<'_>) {
        self.steps.extend(batch.steps);
        self.x.extend(batch.x);
        self.u.extend(batch.u);
    }

    pub(super) fn clear(&mut self) {
        self.steps.clear();
        self.x.clear();
        self.u.clear();
    }

    pub(super) fn batch(&self, dim: usize) -> ScheduledRows<'_> {
        ScheduledRows {
            dim,
            steps: &self.steps,
            x: &self.x,
            u: &self.u,
        }
    }

    /// Whether a run of this dimension could have left these rows waiting. In single precision,
    /// release 0.1 left `thousands`.
    #[cfg(feature = "serde")]
    pub(crate) fn fit(&self, dim: usize, thousands: bool) -> bool {
        (thousands || self.len() < super::slab::GROUP_ROWS)
            && [self.x.len(), self.u.len()] == [self.len() * dim; 2]
    }
}
