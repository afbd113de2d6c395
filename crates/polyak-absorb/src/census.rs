//! Counts each level's rows, drops the levels that say nothing, and numbers the rest.
//!
//! The factor with the most levels is the *main* one. A level of it whose rows lie in one run is a
//! *group*, and its effect is eliminated exactly. Every other level of any factor gets a *slot* in
//! the reduced system.

use crate::error::{Error, FINITE, NOT_NEGATIVE, check_values};
use crate::family::Family;
use crate::rows::{Chunk, Reading, Rows};

/// In place of a slot, for a level with no rows left.
pub(crate) const DROPPED: u32 = u32::MAX;
/// In place of a slot, for a group.
pub(crate) const GROUP: u32 = u32::MAX - 1;

/// Which rows are used, and where each level's effect is kept.
#[derive(Debug, Clone, Default)]
pub(crate) struct Census {
    pub(crate) main: usize,
    /// Where each factor starts in the lists over all levels, and then their length.
    pub(crate) starts: Vec<usize>,
    /// For all levels: the slot, `GROUP` or `DROPPED`.
    pub(crate) slots: Vec<u32>,
    pub(crate) slot_count: usize,
    /// For all levels: the connected set. Empty if there is only one.
    pub(crate) components: Vec<u32>,
    pub(crate) component_count: usize,
    pub(crate) rows: u64,
    /// The rows, or the sum of their weights if those are counts.
    pub(crate) observations: f64,
    pub(crate) singletons: u64,
    pub(crate) without_variation: u64,
    /// The first row in use, as a chunk and a row of it.
    pub(crate) first: (usize, usize),
    /// At least the number of pairs of slots that meet in a group, summed over the groups.
    pub(crate) pairs: f64,
    pub(crate) passes: usize,
}

// What is known of a level.
const ABOVE: u8 = 1;
const BELOW: u8 = 2;
const SEEN: u8 = 4;
const SCATTERED: u8 = 8;
const GONE: u8 = 16;

/// One count of the rows in use. The lists are over all levels.
struct Tally {
    marks: Vec<u8>,
    rows: Vec<u32>,
    /// For each other factor, the XOR of the rows' levels. A level with one row thus knows it.
    partners: Vec<u32>,
    /// A forest whose trees are the connected sets. A parent is never after its child.
    parents: Vec<u32>,
    /// The sum of y in each main level, for a Poisson fit.
    outcomes: Vec<f64>,
}

impl Census {
    /// The census, and for a Poisson fit the mean outcome of each main level.
    pub(crate) fn take<R: Rows>(
        rows: &R,
        family: Family,
    ) -> Result<(Self, Vec<f64>), Error<R::Error>> {
        let (levels, factors) = (rows.levels(), rows.levels().len());
        let total = levels
            .iter()
            .fold(0, |sum: usize, &n| sum.saturating_add(n));
        let main = (0..factors).rev().max_by_key(|&factor| levels[factor]);
        let Some(main) = main.filter(|_| total < GROUP as usize) else {
            return Err(Error::Factors {
                factors,
                levels: total,
            });
        };
        let mut census = Self {
            main,
            starts: (0..=factors).map(|k| levels[..k].iter().sum()).collect(),
            ..Self::default()
        };
        let mut tally = Tally {
            marks: vec![0; total],
            rows: vec![0; total],
            partners: vec![0; total * (factors - 1)],
            parents: vec![0; if factors > 1 { total } else { 0 }],
            outcomes: vec![
                0.0;
                if family == Family::Poisson {
                    levels[main]
                } else {
                    0
                }
            ],
        };
        let mut given = None;
        loop {
            census.count(rows, family, &mut tally)?;
            let given = *given.get_or_insert(census.rows);
            census.without_variation = given - census.rows - census.singletons;
            let singletons = tally.drop_singletons(factors, &census.starts);
            census.singletons += singletons;
            if !tally.drop_constant_levels() && singletons == 0 {
                break;
            }
        }
        if census.rows == 0 {
            let Self {
                singletons,
                without_variation,
                ..
            } = census;
            return Err(Error::NoRows {
                singletons,
                without_variation,
            });
        }
        let means = census.number(tally);
        Ok((census, means))
    }

    pub(crate) fn factors(&self) -> usize {
        self.starts.len() - 1
    }

    /// A factor's place in the lists over all levels.
    pub(crate) fn span(&self, factor: usize) -> std::ops::Range<usize> {
        self.starts[factor]..self.starts[factor + 1]
    }

    fn count<R: Rows>(
        &mut self,
        rows: &R,
        family: Family,
        tally: &mut Tally,
    ) -> Result<(), Error<R::Error>> {
        tally.reset();
        (self.rows, self.observations, self.pairs) = (0, 0.0, 0.0);
        let (factors, counts) = (self.factors(), rows.weights_are_counts());
        let other_levels = tally.marks.len() - self.span(self.main).len();
        let (mut chunk, mut levels) = (Chunk::default(), vec![0; factors]);
        for index in 0..rows.chunks() {
            chunk.load(rows, index, Reading::Codes)?;
            if self.passes == 0 {
                check_values("an outcome", &chunk.y, family.outcomes())?;
                check_values("a weight", &chunk.weights, NOT_NEGATIVE)?;
                check_values("an offset", &chunk.offsets, FINITE)?;
            }
            for (code, run) in chunk.runs(self.main, factors) {
                let before = self.rows;
                for row in run {
                    let codes = &chunk.codes[row * factors..][..factors];
                    for ((level, code), start) in levels.iter_mut().zip(codes).zip(&self.starts) {
                        *level = start + *code as usize;
                    }
                    if chunk.weight(row) == 0.0
                        || levels.iter().any(|&level| tally.marks[level] & GONE != 0)
                    {
                        continue;
                    }
                    if self.rows == 0 {
                        self.first = (index, row);
                    }
                    self.rows += 1;
                    self.observations += if counts { chunk.weight(row) } else { 1.0 };
                    tally.add(&levels, family.bounds_effect(chunk.y[row]));
                    if let Some(sum) = tally.outcomes.get_mut(code) {
                        *sum += chunk.y[row];
                    }
                }
                if self.rows > before {
                    let marks = &mut tally.marks[self.starts[self.main] + code];
                    *marks |= if *marks & SEEN == 0 { SEEN } else { SCATTERED };
                    let met = ((self.rows - before) as usize * (factors - 1)).min(other_levels);
                    self.pairs += 0.5 * (met as f64).powi(2);
                }
            }
        }
        self.passes += 1;
        Ok(())
    }

    /// Numbers the slots and the connected sets, in the tally's own memory.
    fn number(&mut self, tally: Tally) -> Vec<f64> {
        let Tally {
            marks,
            rows,
            mut parents,
            mut outcomes,
            ..
        } = tally;
        for (sum, &rows) in outcomes.iter_mut().zip(&rows[self.span(self.main)]) {
            *sum /= f64::from(rows);
        }
        self.slots = rows;
        for (slot, marks) in self.slots.iter_mut().zip(marks) {
            *slot = match (*slot, marks & (SEEN | SCATTERED)) {
                (0, _) => DROPPED,
                (_, SEEN) => GROUP,
                _ => {
                    self.slot_count += 1;
                    self.slot_count as u32 - 1
                }
            };
        }
        for level in 0..parents.len() {
            parents[level] = match parents[level] as usize {
                _ if self.slots[level] == DROPPED => DROPPED,
                parent if parent < level => parents[parent],
                _ => {
                    self.component_count += 1;
                    self.component_count as u32 - 1
                }
            };
        }
        self.component_count = self.component_count.max(1);
        if self.component_count > 1 {
            self.components = parents;
        }
        outcomes
    }
}

impl Tally {
    fn reset(&mut self) {
        self.marks.iter_mut().for_each(|marks| *marks &= GONE);
        self.rows.fill(0);
        self.partners.fill(0);
        self.outcomes.fill(0.0);
        self.parents
            .iter_mut()
            .zip(0..)
            .for_each(|(parent, level)| *parent = level);
    }

    fn add(&mut self, levels: &[usize], (above, below): (bool, bool)) {
        for &level in levels {
            self.rows[level] = self.rows[level].saturating_add(1);
            self.marks[level] |= (u8::from(above) * ABOVE) | (u8::from(below) * BELOW);
        }
        self.toggle(levels);
        for &level in &levels[1..] {
            let (a, b) = (self.root(levels[0]), self.root(level));
            self.parents[a.max(b)] = a.min(b) as u32;
        }
    }

    /// Puts a row into its levels' partners, or takes it out.
    fn toggle(&mut self, levels: &[usize]) {
        let others = levels.len() - 1;
        for (factor, &level) in levels.iter().enumerate() {
            for (k, partner) in self.partners[level * others..][..others]
                .iter_mut()
                .enumerate()
            {
                *partner ^= levels[k + usize::from(k >= factor)] as u32;
            }
        }
    }

    fn root(&mut self, mut level: usize) -> usize {
        while self.parents[level] as usize != level {
            self.parents[level] = self.parents[self.parents[level] as usize];
            level = self.parents[level] as usize;
        }
        level
    }

    /// Drops each row that is alone in a level, or is left so by this, and counts them.
    fn drop_singletons(&mut self, factors: usize, starts: &[usize]) -> u64 {
        let (mut dropped, mut waiting, mut row) = (0, Vec::new(), Vec::new());
        for level in 0..self.rows.len() {
            waiting.push(level);
            while let Some(level) = waiting.pop() {
                if self.rows[level] != 1 {
                    continue;
                }
                let partners = &self.partners[level * (factors - 1)..][..factors - 1];
                row.clear();
                row.extend(partners.iter().map(|&partner| partner as usize));
                row.insert(starts.partition_point(|&start| start <= level) - 1, level);
                self.toggle(&row);
                row.iter().for_each(|&level| self.rows[level] -= 1);
                self.marks[level] |= GONE;
                waiting.extend(&row);
                dropped += 1;
            }
        }
        dropped
    }

    /// Drops the levels whose effect is infinite, and says whether there were any.
    fn drop_constant_levels(&mut self) -> bool {
        let mut any = false;
        for (marks, &rows) in self.marks.iter_mut().zip(&self.rows) {
            if rows > 0 && *marks & (ABOVE | BELOW) != ABOVE | BELOW {
                *marks |= GONE;
                any = true;
            }
        }
        any
    }
}
