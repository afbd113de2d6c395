//! Bootstrap weights for samples that depend on their neighbours in time.
//!
//! A weight held over a block and multiplied into the gradient only rescales the step, and is lost
//! once the block outlasts the steps' memory. So a replica's gradient is not multiplied, but has
//! (w − 1)·g(a, ξ) added to it. The anchor a is a slow average of the main path, which no single
//! block can move far.

mod block;

pub use block::Block;
use polyak_schedule::Averaging;

use crate::checks::{Cause, Warning, exceeds_chance, worst};

/// The ratio of a block's variance to its quarters' at which to warn. Under an autoregression it is
/// reached when the blocks miss about 40% of the variance, and a coverage of 0.95 has become 0.88.
const SHORT_BLOCKS: f64 = 2.5;

#[derive(Debug, Clone)]
pub(crate) struct Dependence {
    pub(crate) anchor: Vec<f64>,
    /// The block of the next sample.
    pub(crate) block: Block,
    pub(crate) sums: BlockSums,
}

/// The anchor's gradients summed over blocks and over their quarters, by coordinate.
#[derive(Debug, Clone)]
pub(crate) struct BlockSums {
    /// The sums in each quarter of the current block.
    pub(crate) quarters: Vec<f64>,
    /// The finished blocks' squared sums, and those of their quarters. A block counts in proportion
    /// to its start, so that the early ones, which hold the transient, fade.
    pub(crate) block_squares: Vec<f64>,
    pub(crate) quarter_squares: Vec<f64>,
    /// The sum of the blocks' expected shares in those, and of the shares' squares.
    pub(crate) shares: [f64; 2],
}

/// The sample that step number `step` takes. An efficient average's earlier samples count too.
pub(crate) fn sample_number(averaging: Averaging, step: u64) -> u64 {
    step.saturating_add(averaging.samples_before().unwrap_or(0))
}

/// The degrees of freedom in the blocks behind an average of so many `kept` steps.
pub(crate) fn block_freedom(averaging: Averaging, kept: u64) -> f64 {
    let burn_in = averaging.left_out();
    let last = sample_number(averaging, burn_in.saturating_add(kept));
    Block::degrees_of_freedom(burn_in.saturating_add(1), last)
}

impl Dependence {
    pub(crate) fn new(start: &[f64], averaging: Averaging) -> Self {
        Self {
            anchor: start.to_vec(),
            block: Block::containing(sample_number(averaging, 1)),
            sums: BlockSums {
                quarters: vec![0.0; 4 * start.len()],
                block_squares: vec![0.0; start.len()],
                quarter_squares: vec![0.0; start.len()],
                shares: [0.0; 2],
            },
        }
    }

    /// Notes that step number `step` gave this `gradient` at the anchor, and led to `iterate`.
    pub(crate) fn advance(
        &mut self,
        averaging: Averaging,
        step: u64,
        gradient: &[f64],
        iterate: &[f64],
    ) {
        let (block, sample) = (self.block, sample_number(averaging, step));
        let pull = 3.0 / (sample as f64 + 2.0);
        for (anchor, iterate) in self.anchor.iter_mut().zip(iterate) {
            *anchor += pull * (iterate - *anchor);
        }
        let length = (block.end() - block.start()).max(1);
        if block.start() > averaging.left_out() {
            let quarter = (4 * (sample - block.start()) / length).min(3) as usize;
            let sums = &mut self.sums.quarters[quarter * gradient.len()..];
            sums.iter_mut()
                .zip(gradient)
                .for_each(|(sum, entry)| *sum += entry);
            if sample == block.end() - 1 {
                self.sums.finish_block(block.start() as f64, length as f64);
            }
        }
        if sample == block.end() - 1 {
            self.block = block.next();
        }
    }

    pub(crate) fn short_blocks(&self) -> Option<Warning> {
        let (sums, dim) = (&self.sums, self.anchor.len());
        let freedom = sums.shares[0].powi(2) / sums.shares[1];
        let length = self.block.end() - self.block.start();
        worst((0..dim).filter_map(|j| {
            let ratio = sums.block_squares[j] / sums.quarter_squares[j];
            // The ratio's two parts are not independent. These two are: between blocks, and within.
            let between_over_within = 3.0 * ratio / (4.0 - ratio).max(f64::EPSILON);
            let found =
                ratio > SHORT_BLOCKS && exceeds_chance(between_over_within, 0.5 * freedom, dim);
            found.then(|| Warning::new(Cause::ShortBlocks, j, ratio, length))
        }))
    }
}

impl BlockSums {
    fn finish_block(&mut self, weight: f64, length: f64) {
        let dim = self.block_squares.len();
        for j in 0..dim {
            let quarters = [0, 1, 2, 3].map(|quarter| self.quarters[quarter * dim + j]);
            self.block_squares[j] += weight * quarters.iter().sum::<f64>().powi(2);
            self.quarter_squares[j] += weight * quarters.iter().map(|it| it * it).sum::<f64>();
        }
        self.quarters.fill(0.0);
        self.shares[0] += weight * length;
        self.shares[1] += (weight * length).powi(2);
    }
}
