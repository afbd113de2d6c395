//! New rows for a known design.

use super::encode::Mismatch;
use super::{CodeValues, Design};
use crate::block::Block;
use crate::counts::Counts;
use crate::error::{Error, ErrorKind, Result, quoted};
use crate::levels::Levels;
use crate::rows::{CompactRows, Layout, Plan, Purpose, Reader};

/// A compact row without labels, or else why it is a gap: a message if it has an unseen level.
type NewRow<'a> = Result<&'a [f64], Option<String>>;

impl Design {
    /// Reads the next rows for prediction into `block`, and returns false at the end of the input.
    ///
    /// The input needs no outcome, weights or clusters, and the model's filter does not apply. Every
    /// row of it has a row in some block: one with a missing value or an unseen level is among the
    /// block's [`gaps`](Block::gaps). The block is empty after a tenth of a second of a silent pipe.
    ///
    /// # Errors
    ///
    /// If the input cannot be read or breaks a rule, or if the reader lacks the
    /// [levels](Reader::with_levels) of an absorbed factor. The rows before a fault come first.
    pub fn read_new(&self, reader: &mut Reader, block: &mut Block) -> Result<bool> {
        let (layout, extras) = (self.layout().for_prediction(), reader.extras.clone());
        block.reset(self.dim(), Some(&layout));
        block.expect_carried(extras.carried.len());
        if !reader
            .levels
            .iter()
            .map(Levels::name)
            .eq(self.model().formula().absorbed())
        {
            return Err(ErrorKind::Setting
                .because("the reader's levels are not those of the formula's absorbed factors"));
        }
        let plan = || {
            Plan::with_extras(
                self.model(),
                self.dot(),
                self.edition(),
                Purpose::Predict,
                self.kinds(),
                &extras,
            )
            .map(Some)
        };
        if !reader.refill(self.model(), Purpose::Predict, plan)? {
            return Ok(false);
        }
        match self.fill_new(reader, &layout, block) {
            Err(fault) if block.is_empty() => Err(fault),
            _ => Ok(true),
        }
    }

    fn fill_new(&self, reader: &mut Reader, layout: &Layout, block: &mut Block) -> Result<()> {
        let (levels, has_outcomes) = (reader.levels.clone(), reader.extras.has_outcomes);
        let (mut buffer, mut counts) = (Vec::new(), Counts::default());
        while block.rows() < self.most_rows()
            && let Some(compact) = reader.front()?
        {
            if !compact.has_row()? {
                reader.discard_front();
                continue;
            }
            let carried = compact.carried();
            let row = if compact.drop_row(&mut counts) {
                Err(None)
            } else {
                self.take_new(compact, &levels, &mut buffer)?
            };
            if has_outcomes {
                let outcome = row.as_ref().map_or(f64::NAN, |row| self.scaled(row[0]));
                block.extend_outcomes([outcome].into_iter());
            }
            match row {
                Ok(row) => {
                    block.extend(row, layout);
                    self.write(row, layout.width, &CodeValues::default(), block.grow_x());
                }
                Err(unseen) => block.push_gap(layout, unseen),
            }
            block.push_carried(carried);
        }
        Ok(())
    }

    /// Takes the next row, which must miss no value.
    fn take_new<'a>(
        &self,
        compact: &mut CompactRows,
        levels: &[Levels],
        row: &'a mut Vec<f64>,
    ) -> Result<NewRow<'a>> {
        let code = |(label, levels): (std::borrow::Cow<str>, &Levels)| {
            levels.code(&label).map(f64::from).ok_or_else(|| {
                let problem = format!("the level {} was not in the fit", quoted(&label));
                Error::cell(&compact.place(), levels.name(), problem)
            })
        };
        let codes: Result<Vec<_>> = compact.absorbed_labels().zip(levels).map(code).collect();
        let slots = compact.plan.layout.codes();
        let unseen = match codes {
            Err(unseen) => unseen,
            Ok(codes) => match self.take(compact, 1) {
                Ok(taken) => {
                    taken.clone_into(row);
                    row[slots].copy_from_slice(&codes);
                    return Ok(Ok(row));
                }
                Err((mismatch @ Mismatch::Unseen(..), place)) => {
                    self.explain(mismatch, &place, Purpose::Predict)
                }
                Err((mismatch, place)) => {
                    return Err(self.explain(mismatch, &place, Purpose::Predict));
                }
            },
        };
        compact.skip();
        Ok(Err(Some(unseen.to_string())))
    }
}
