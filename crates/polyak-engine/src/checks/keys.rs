//! How a run's samples have shared their weights, which decides what the checks may expect.

/// The keys that are watched for a return. If a fifth of the samples come back, one of these does
/// in 97% of runs.
const WATCHED: usize = 16;

#[derive(Debug, Clone, Default)]
pub(crate) struct Keys {
    pub(crate) latest: Option<u64>,
    /// The first few, without repeats.
    pub(crate) first: Vec<u64>,
    /// Whether two samples in a row had one key, as in a cluster.
    pub(crate) adjacent: bool,
    /// Whether a key came back after others, as in epochs or in scattered clusters.
    pub(crate) recurring: bool,
    /// The greatest of the first keys. Step numbers soon pass it, and then cost two comparisons.
    bound: Option<u64>,
}

impl Keys {
    #[cfg(feature = "serde")]
    pub(crate) fn restored(latest: Option<u64>, first: Vec<u64>, flags: [bool; 2]) -> Self {
        let [adjacent, recurring] = flags;
        Self {
            latest,
            bound: bound_of(&first),
            first,
            adjacent,
            recurring,
        }
    }

    /// Notes the next sample's key, and tells whether it differs from the one before.
    #[inline]
    pub(crate) fn note(&mut self, key: u64) -> bool {
        if self.latest.replace(key) == Some(key) {
            self.adjacent = true;
            return false;
        }
        if self
            .bound
            .is_none_or(|bound| key <= bound && !self.recurring)
        {
            self.look_up(key);
        }
        true
    }

    /// The number of keys, if samples have shared them and they are too few to show a variance.
    pub(super) fn few(&self) -> Option<usize> {
        Some(self.first.len()).filter(|&count| count < WATCHED && (self.adjacent || self.recurring))
    }

    fn look_up(&mut self, key: u64) {
        if self.first.contains(&key) {
            self.recurring = true;
        } else if self.first.len() < WATCHED {
            self.first.push(key);
            self.bound = bound_of(&self.first);
        }
    }
}

/// `None` while keys are still being gathered.
fn bound_of(first: &[u64]) -> Option<u64> {
    let greatest = first.iter().copied().max();
    greatest.filter(|_| first.len() >= WATCHED)
}
