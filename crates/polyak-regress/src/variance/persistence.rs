//! Whether rows in time order depend on one another for longer than their blocks last.
//!
//! If neighbouring blocks' scores have correlation r, the variance is short by a factor 1 + 2r.
//! Quarters of blocks show that sooner and more surely: they are more, and their r is about four
//! times as large.

use serde::{Deserialize, Serialize};

use crate::data::Batch;
use crate::variance::grouping::blocks;

const PARTS: u64 = 4;

/// At this correlation between parts, a 95% interval covers about 93%.
const LARGEST_CORRELATION: f64 = 0.3;

/// It must also exceed what chance gives independent parts, by this many standard deviations for
/// one term, and by more for many.
const DEVIATIONS: f64 = 3.0;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Persistence {
    /// The first position of the part that is being summed, and the number of parts so far.
    pub(crate) part: u64,
    pub(crate) parts: u64,
    pub(crate) terms: Vec<Lagged>,
}

/// One term's scores in this part and the one before, and sums over the finished parts.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Lagged {
    pub(crate) current: f64,
    pub(crate) previous: f64,
    pub(crate) squares: f64,
    pub(crate) products: f64,
}

impl Persistence {
    pub(crate) fn new(dim: usize) -> Self {
        Self {
            part: 0,
            parts: 0,
            terms: vec![Lagged::default(); dim],
        }
    }

    /// Adds the next rows, given their slopes and the influence of a unit slope on each term.
    pub(crate) fn add(&mut self, batch: &Batch, slopes: &[f64], influences: &[f64]) {
        for (i, block) in blocks(batch).enumerate() {
            let length = (block.end() - block.start()).div_ceil(PARTS);
            let part = block.start() + (batch.positions[i] + 1 - block.start()) / length * length;
            if part != self.part {
                (self.part, self.parts) = (part, self.parts + 1);
                for term in &mut self.terms {
                    term.squares += term.current * term.current;
                    term.products += term.current * term.previous;
                    term.previous = std::mem::take(&mut term.current);
                }
            }
            for (term, influence) in self.terms.iter_mut().zip(&influences[i * batch.dim..]) {
                term.current += slopes[i] * influence;
            }
        }
    }

    /// Each term's correlation, where it is too large.
    pub(crate) fn excessive(&self) -> Vec<Option<f64>> {
        let deviations = (DEVIATIONS.powi(2) + 2.0 * (self.terms.len() as f64).ln()).sqrt();
        // A part's length grows as the square of its number, so they count as 5/9 as many.
        let limit = LARGEST_CORRELATION.max(deviations / (self.parts as f64 * 5.0 / 9.0).sqrt());
        let correlations = self.terms.iter().map(|it| it.products / it.squares);
        correlations.map(|it| (it > limit).then_some(it)).collect()
    }
}
