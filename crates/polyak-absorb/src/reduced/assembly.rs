//! Adds up the reduced matrix, or its diagonal alone.

use std::collections::HashMap;
use std::hash::{BuildHasherDefault, Hasher};

use crate::frame::{Frame, add_scaled};

/// How the entries off the diagonal are kept.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Storage {
    Dense,
    /// They are given up if there are more than this many.
    Sparse(usize),
    Streamed,
}

impl Storage {
    /// About how many numbers an assembly holds.
    pub(crate) fn size(self, slots: usize) -> usize {
        3 * slots
            + match self {
                Self::Dense => slots * slots / 2,
                Self::Sparse(limit) => 3 * limit,
                Self::Streamed => 0,
            }
    }
}

/// The entries (i, j) with j < i.
pub(super) enum Entries {
    /// Row after row.
    Dense(Vec<f64>),
    /// By i·2³² + j, with the limit on their number.
    Sparse(HashMap<u64, f64, BuildHasherDefault<PairHasher>>, usize),
    Unknown,
}

/// The standard hash would take most of a pass.
#[derive(Default)]
pub(super) struct PairHasher(u64);

impl Hasher for PairHasher {
    fn write(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|&byte| self.write_u64(byte.into()));
    }

    fn write_u64(&mut self, pair: u64) {
        let product = u128::from(self.0 ^ pair) * 0x9e37_79b9_7f4a_7c15;
        self.0 = product as u64 ^ (product >> 64) as u64;
    }

    fn finish(&self) -> u64 {
        self.0
    }
}

pub(crate) struct Assembly {
    /// Σh over each slot's rows.
    pub(super) masses: Vec<f64>,
    pub(super) diagonal: Vec<f64>,
    pub(super) entries: Entries,
    /// Σh over each slot's rows in the group at hand, and otherwise 0.
    in_group: Vec<f64>,
}

impl Assembly {
    pub(crate) fn new(storage: Storage, slots: usize) -> Self {
        Self {
            masses: vec![0.0; slots],
            diagonal: vec![0.0; slots],
            entries: match storage {
                Storage::Dense => Entries::Dense(vec![0.0; row_start(slots)]),
                Storage::Sparse(limit) => Entries::Sparse(HashMap::default(), limit),
                Storage::Streamed => Entries::Unknown,
            },
            in_group: vec![0.0; slots],
        }
    }

    pub(crate) fn add(&mut self, frame: &Frame, curvatures: &[f64]) {
        let (mut met, mut masses) = (Vec::new(), Vec::new());
        for run in &frame.runs {
            met.clear();
            for row in run.rows.clone() {
                let (slots, h) = (frame.slots(row), curvatures[row]);
                for &slot in slots {
                    let mass = &mut self.in_group[slot as usize];
                    if *mass == 0.0 {
                        met.push(slot);
                    }
                    *mass += h;
                }
                if slots.len() > 1 {
                    self.entries.add_pairs(slots, |_, _| h);
                }
            }
            let scale = if run.is_group {
                1.0 / curvatures[run.rows.clone()].iter().sum::<f64>()
            } else {
                0.0
            };
            masses.clear();
            for &slot in &met {
                let mass = std::mem::take(&mut self.in_group[slot as usize]);
                self.masses[slot as usize] += mass;
                self.diagonal[slot as usize] += mass * (1.0 - mass * scale);
                masses.push(mass);
            }
            if run.is_group {
                self.entries
                    .add_pairs(&met, |a, b| -scale * masses[a] * masses[b]);
            }
        }
    }

    pub(crate) fn merge(&mut self, other: Self) {
        add_scaled(&mut self.masses, 1.0, &other.masses);
        add_scaled(&mut self.diagonal, 1.0, &other.diagonal);
        match (&mut self.entries, other.entries) {
            (Entries::Dense(sums), Entries::Dense(other)) => add_scaled(sums, 1.0, &other),
            (Entries::Sparse(sums, limit), Entries::Sparse(other, _)) => {
                for (pair, value) in other {
                    *sums.entry(pair).or_default() += value;
                    if sums.len() > *limit {
                        self.entries = Entries::Unknown;
                        return;
                    }
                }
            }
            _ => self.entries = Entries::Unknown,
        }
    }
}

impl Entries {
    /// Adds to the entry of each pair of `slots` the `value` of their positions in that list.
    #[inline]
    fn add_pairs(&mut self, slots: &[u32], value: impl Fn(usize, usize) -> f64) {
        for (a, &first) in slots.iter().enumerate() {
            let pairs = slots[..a].iter().enumerate();
            let pairs =
                pairs.map(|(b, &second)| (first.max(second), first.min(second), value(a, b)));
            match self {
                Self::Dense(sums) => {
                    pairs.for_each(|(i, j, value)| {
                        sums[row_start(i as usize) + j as usize] += value
                    });
                }
                Self::Sparse(sums, limit) => {
                    for (i, j, value) in pairs {
                        *sums.entry(u64::from(i) << 32 | u64::from(j)).or_default() += value;
                    }
                    if sums.len() > *limit {
                        *self = Self::Unknown;
                    }
                }
                Self::Unknown => return,
            }
        }
    }
}

pub(super) fn row_start(row: usize) -> usize {
    row * row.saturating_sub(1) / 2
}
