//! The stages that a stream goes through, and when it moves between them.

use std::ops::Range;

use polyak_table::{Block, Counts, Design};
use serde::{Deserialize, Serialize};

use super::Stream;
use super::holding::Holding;
use super::plain::PlainRun;
use super::running::Running;
use crate::choice::IntervalKind;
use crate::error::{Error, Result};
use crate::options::Options;
use crate::result::Fit;
use crate::spooled::fit_block;
use crate::warning::WarningCode;

// Saved states hold the variants by position: add new ones before `Failed`.
#[derive(Debug, Serialize, Deserialize)]
pub(super) enum Phase {
    /// The input is collecting the first rows.
    Pilot,
    Running(Box<Running>),
    Holding(Box<Holding>),
    Plain(Box<PlainRun>),
    #[serde(skip)]
    Failed(Error),
}

impl Phase {
    /// Goes on from a fit of `rows` rows. If they are too few to steer SGD, more are held first.
    pub(super) fn after(fit: Fit, rows: u64) -> Result<Self> {
        if fit.options.plain.is_some() {
            return Ok(Self::Plain(Box::new(fit.try_into()?)));
        }
        Ok(match (Stream::PILOT_ROWS as u64).saturating_sub(rows) {
            0 => Self::Running(Box::new(Running::new(fit, rows)?)),
            wanted => Self::Holding(Box::new(Holding::new(fit, rows, wanted as usize))),
        })
    }

    pub(super) fn check(&self, options: &Options) -> Result<()> {
        match self {
            Self::Failed(error) => Err(error.clone()),
            _ if options.plain.is_some() && options.interval == IntervalKind::Sandwich => {
                Err(Error::usage(
                    "the sandwich interval of a plain fit needs a second pass over the rows, \
                     which a stream cannot make; use the basic, percentile or normal interval",
                ))
            }
            _ => Ok(()),
        }
    }

    /// The fit of a whole or a partial pilot.
    pub(super) fn fit_pilot(
        block: &Block,
        options: &Options,
        design: Design,
        counts: Counts,
    ) -> Result<Fit> {
        if options.plain.is_none() {
            return fit_block(options, design, counts, block);
        }
        Self::Plain(Box::new(PlainRun::new(options, design, block)?)).result(options, counts)
    }

    /// Takes the input's next block. After an error the rows are lost, so the phase is `Failed`.
    pub(super) fn take(
        &mut self,
        block: &Block,
        options: &Options,
        design: &Design,
        counts: &Counts,
    ) -> Result<()> {
        let taken = match self {
            Self::Pilot => {
                Self::leave_pilot(block, options, design, counts).map(|next| *self = next)
            }
            _ => self.take_rows(block, 0..block.rows()),
        };
        taken.inspect_err(|error| *self = Self::Failed(error.clone()))
    }

    fn leave_pilot(
        block: &Block,
        options: &Options,
        design: &Design,
        counts: &Counts,
    ) -> Result<Self> {
        if options.plain.is_some() {
            return Ok(Self::Plain(Box::new(PlainRun::new(
                options,
                design.clone(),
                block,
            )?)));
        }
        let rows = block.rows();
        let mut fit = fit_block(options, design.clone(), counts.clone(), block).map_err(|error| {
            error.with_note(format!(
                "a stream starts from its first {rows} rows, so shuffle them or fit without --stream"
            ))
        })?;
        for warning in fit
            .warnings
            .iter_mut()
            .filter(|w| w.code != WarningCode::Collinear)
        {
            warning.message += &format!(
                " This was measured on the stream's first {rows} rows; a fit without --stream \
                 would use them all."
            );
        }
        Self::after(fit, rows as u64)
    }

    fn take_rows(&mut self, block: &Block, mut rows: Range<usize>) -> Result<()> {
        while !rows.is_empty() {
            match self {
                Self::Running(running) => {
                    rows.start += running.take(block, rows.clone())?;
                    if !rows.is_empty() {
                        // The next row tells apart terms that were collinear so far.
                        let holding =
                            Holding::new(running.fit()?, running.rows(), Stream::PILOT_ROWS);
                        *self = Self::Holding(Box::new(holding));
                    }
                }
                Self::Holding(holding) => {
                    rows.start += holding.take(block, rows.clone());
                    if holding.is_full() {
                        *self = Self::after(holding.fit()?, holding.rows())?;
                    }
                }
                Self::Plain(plain) => return plain.take(block),
                Self::Pilot | Self::Failed(_) => return Err(out_of_step()),
            }
        }
        Ok(())
    }

    /// The fit so far, once the pilot is over.
    pub(super) fn result(&self, options: &Options, counts: Counts) -> Result<Fit> {
        let mut fit = match self {
            Self::Running(running) => running.fit()?,
            Self::Holding(holding) => holding.fit()?,
            Self::Plain(plain) => plain.fit()?,
            Self::Pilot | Self::Failed(_) => return Err(out_of_step()),
        };
        let rows = counts.used();
        (fit.counts, fit.options) = (counts, options.clone());
        let mut path = std::mem::take(&mut fit.path);
        path.retain(|point| point.rows < rows);
        let mut fit = fit.finish(&[])?;
        fit.path.splice(..0, path);
        Ok(fit)
    }
}

fn out_of_step() -> Error {
    Error::state("the state is inconsistent: its input has left the pilot, and its fit has not")
}
