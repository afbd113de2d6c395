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
                Self::Sparse(limit) => 4 * slots + 3 * limit,
                Self::Streamed => 0,
            }
    }
}

/// The entries (i, j) with j < i.
pub(super) enum Entries {
    /// Row after row.
    Dense(Vec<f64>),
    /// A table for each row keeps a group's entries close in memory. The number is how many more
    /// entries there is room for.
    Sparse(Vec<SparseRow>, isize),
    Unknown,
}

pub(super) type SparseRow = HashMap<u32, f64, BuildHasherDefault<SlotHasher>>;

/// The standard hash would take most of a pass.
#[derive(Default)]
pub(super) struct SlotHasher(u64);

impl Hasher for SlotHasher {
    fn write(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|&byte| self.write_u32(byte.into()));
    }

    fn write_u32(&mut self, slot: u32) {
        self.0 = (self.0 ^ u64::from(slot)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    }

    fn finish(&self) -> u64 {
        self.0 ^ (self.0 >> 32)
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
                Storage::Sparse(limit) => {
                    Entries::Sparse(vec![SparseRow::default(); slots], limit as isize)
                }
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
            if !matches!(self.entries, Entries::Unknown) {
                met.sort_unstable();
            }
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
            (Entries::Sparse(..), Entries::Sparse(other, _)) => {
                for (i, row) in (0..).zip(other) {
                    self.entries.add_to_row(i, row.into_iter());
                }
            }
            _ => self.entries = Entries::Unknown,
        }
    }
}

impl Entries {
    /// Adds to the entry of each pair of rising `slots` the `value` of their positions in that list.
    #[inline]
    fn add_pairs(&mut self, slots: &[u32], value: impl Fn(usize, usize) -> f64) {
        for (a, &i) in slots.iter().enumerate().skip(1) {
            let earlier = slots[..a].iter().enumerate();
            self.add_to_row(i, earlier.map(|(b, &j)| (j, value(a, b))));
        }
    }

    #[inline]
    fn add_to_row(&mut self, i: u32, values: impl Iterator<Item = (u32, f64)>) {
        match self {
            Self::Dense(sums) => {
                let row = &mut sums[row_start(i as usize)..];
                values.for_each(|(j, value)| row[j as usize] += value);
            }
            Self::Sparse(rows, room) => {
                let row = &mut rows[i as usize];
                let before = row.len();
                values.for_each(|(j, value)| *row.entry(j).or_default() += value);
                *room -= (row.len() - before) as isize;
                if *room < 0 {
                    *self = Self::Unknown;
                }
            }
            Self::Unknown => {}
        }
    }
}

pub(super) fn row_start(row: usize) -> usize {
    row * row.saturating_sub(1) / 2
}
