//! New rows for a known design.

use super::encode::Mismatch;
use super::{CodeValues, Design};
use crate::block::Block;
use crate::counts::Counts;
use crate::error::Result;
use crate::rows::{Purpose, Reader};

impl Design {
    /// Reads the next rows for prediction into `block`, and returns false at the end of the input.
    ///
    /// The input needs no outcome, weights or clusters. Every row of it has a row in some block:
    /// one with a missing value or an unseen level is among the block's [`gaps`](Block::gaps).
    /// The block is empty after a tenth of a second of a silent pipe.
    ///
    /// # Errors
    ///
    /// If the input cannot be read or breaks a rule. The rows before the fault come first.
    pub fn read_new(&self, reader: &mut Reader, block: &mut Block) -> Result<bool> {
        block.reset(self.dim(), Some(&self.layout().for_prediction()));
        if !reader.refill(self.model(), Purpose::Predict, || {
            self.plan(Purpose::Predict).map(Some)
        })? {
            return Ok(false);
        }
        match self.fill_new(reader, block) {
            Err(fault) if block.is_empty() => Err(fault),
            _ => Ok(true),
        }
    }

    fn fill_new(&self, reader: &mut Reader, block: &mut Block) -> Result<()> {
        let (layout, mut counts) = (self.layout().for_prediction(), Counts::default());
        while block.rows() < self.most_rows()
            && let Some(compact) = reader.front()?
        {
            if !compact.has_row()? {
                reader.discard_front();
            } else if compact.drop_row(&mut counts) {
                block.push_gap(&layout, None);
            } else {
                match self.take(compact, 1) {
                    Ok(row) => self.write(
                        row,
                        layout.width,
                        &CodeValues::default(),
                        block.extend(row, &layout),
                    ),
                    Err((mismatch @ Mismatch::Unseen(..), place)) => {
                        block.push_gap(
                            &layout,
                            Some(self.explain(mismatch, &place, Purpose::Predict).to_string()),
                        );
                        compact.skip();
                    }
                    Err((mismatch, place)) => {
                        return Err(self.explain(mismatch, &place, Purpose::Predict));
                    }
                }
            }
        }
        Ok(())
    }
}
