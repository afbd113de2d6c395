//! Rows that are held, to be added exactly to an earlier fit.
//!
//! SGD needs a start and a Hessian that know every term. A stream lacks them when it goes on from
//! a small fit, or when a term that was collinear so far begins to vary, as a declared level does
//! at its first row. It then collects a new pilot.

use std::ops::Range;

use polyak_table::Block;

use crate::data::{Batch, Raw, Scaling};
use crate::error::Result;
use crate::fit::{Estimate, Problem};
use crate::run::earlier::Earlier;
use crate::run::local::fit_held;

#[derive(Debug, Clone)]
pub(crate) struct LaterPilot {
    pub(crate) earlier: Estimate,
    pub(crate) wanted: usize,
    /// In the columns' own units.
    pub(crate) held: Batch,
}

impl LaterPilot {
    pub(super) fn new(earlier: Estimate, wanted: usize) -> Box<Self> {
        Box::new(Self {
            earlier,
            wanted,
            held: Batch::default(),
        })
    }

    pub(super) fn rows(&self) -> u64 {
        self.earlier.rows() + self.held.rows() as u64
    }

    pub(super) fn is_full(&self) -> bool {
        self.held.rows() >= self.wanted
    }

    /// Takes as many of the rows as are wanted, and counts them.
    pub(super) fn take(&mut self, block: &Block, rows: Range<usize>) -> usize {
        let taken = rows.len().min(self.wanted.saturating_sub(self.held.rows()));
        let (raw, position) = (Scaling::identity(block.dim()), self.rows());
        self.held
            .append(block, rows.start..rows.start + taken, &raw, position);
        taken
    }

    /// The fit of the earlier and the held rows.
    pub(super) fn fit(&self) -> Result<Estimate> {
        if self.held.rows() == 0 {
            return Ok(self.earlier.clone());
        }
        let problem = Problem {
            rows: self.rows(),
            ..self.earlier.problem.clone()
        };
        fit_held(
            problem,
            Some(Earlier::new(self.earlier.clone())),
            Raw::Batch(&self.held),
        )
    }
}
