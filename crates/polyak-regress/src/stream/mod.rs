//! A fit that reads each row once, in constant memory.

mod holding;
mod order;
mod outliers;
mod phase;
mod plain;
mod products;
mod resume;
mod running;

use polyak_table::{Block, Counts, Design, Reader, Source};
use serde::{Deserialize, Serialize};

use self::order::Order;
use self::phase::Phase;
use self::resume::Origin;
use crate::error::{Error, Result};
use crate::options::Options;
use crate::result::Fit;
use crate::warning::Warning;

/// A regression that is fitted in one pass and in constant memory, over rows that may never end.
///
/// The first [`PILOT_ROWS`](Self::PILOT_ROWS) rows are held and fitted exactly. They fix the
/// factors' levels, unless those were [declared](crate::OptionsBuilder::levels). Every later row
/// takes one step of preconditioned SGD, on the estimate and on each replica. The result has the
/// same bits however the rows were cut into sources, and wherever the stream was saved and loaded.
///
/// Nothing measures how far a stream ends from the exact fit, and it needs its rows in random
/// order. Prefer [`fit`](crate::fit) for rows that can be stored.
#[derive(Debug, Serialize, Deserialize)]
pub struct Stream {
    options: Options,
    input: polyak_table::Stream,
    /// The rows behind the fit that the stream went on from.
    counts_before: Counts,
    origin: Option<Origin>,
    /// Starts once the terms are known.
    order: Option<Order>,
    phase: Phase,
    #[serde(skip)]
    block: Block,
}

impl Stream {
    /// The number of rows in a stream's pilot.
    pub const PILOT_ROWS: usize = 10_000;

    /// A stream that has seen no rows.
    pub fn new(options: &Options) -> Self {
        Self {
            options: options.clone(),
            input: polyak_table::Stream::new(options.model.clone(), Self::PILOT_ROWS),
            counts_before: Counts::default(),
            origin: None,
            order: None,
            phase: Phase::Pilot,
            block: Block::default(),
        }
    }

    /// Takes all the rows of a source.
    ///
    /// # Errors
    /// As [`read`](Self::read).
    pub fn push(&mut self, source: Source) -> Result<()> {
        let mut reader = Reader::new(source);
        while self.read(&mut reader, usize::MAX)? {}
        Ok(())
    }

    /// Takes some more rows, at most `max_rows` besides those that are dropped. It returns false
    /// at the end of the reader's input, and soon returns true if that is a silent pipe.
    ///
    /// # Errors
    /// For a row that cannot be read, or that has a level which the pilot did not see. The rows
    /// before it are kept, and the stream can go on. If the fit itself fails, as when the pilot
    /// cannot support the model, then so does every later call.
    pub fn read(&mut self, reader: &mut Reader, max_rows: usize) -> Result<bool> {
        self.phase.check(&self.options)?;
        self.options.clone().install(|| {
            let more = self.input.read(reader, max_rows, &mut self.block)?;
            if let (Some(design), false) = (self.input.design(), self.block.is_empty()) {
                let new_order = || Order::new(design.dim(), Self::PILOT_ROWS);
                self.order.get_or_insert_with(new_order).add(&self.block);
                self.phase
                    .take(&self.block, &self.options, design, self.input.counts())?;
            }
            Ok(more)
        })?
    }

    /// The fit of the rows so far. Asking for it changes nothing in the stream.
    ///
    /// # Errors
    /// If those rows cannot support the model, or the fit has failed.
    pub fn result(&self) -> Result<Fit> {
        self.phase.check(&self.options)?;
        let mut fit = self.options.install(|| match self.input.design() {
            Some(design) => self.result_after_pilot(design),
            None => {
                let (design, block) = self.input.preview()?;
                Phase::fit_pilot(&block, &self.options, design, self.counts())
            }
        })??;
        fit.options = self.options.clone();
        fit.convergence = None;
        Ok(fit)
    }

    fn result_after_pilot(&self, design: &Design) -> Result<Fit> {
        let mut fit = self.phase.result(&self.options, self.counts())?;
        if let Some(warning) = self.order.as_ref().and_then(|order| order.warning(design)) {
            fit.warn_once(warning);
        }
        if let Some(origin) = &self.origin
            && let Some(warning) = origin.warning(&fit)?
        {
            fit.warn_once(warning);
        }
        Ok(fit)
    }

    /// The stream's settings.
    pub fn options(&self) -> &Options {
        &self.options
    }

    /// The rows taken so far, with those of the fit that the stream went on from.
    pub fn rows_used(&self) -> u64 {
        self.counts_before.used() + self.input.counts().used()
    }

    /// The rows left out so far, for a missing value or a weight of zero.
    pub fn rows_dropped(&self) -> u64 {
        self.counts_before.dropped() + self.input.counts().dropped()
    }

    /// Whether the stream is collecting a pilot, whose rows a saved state would hold.
    pub fn in_pilot(&self) -> bool {
        matches!(self.phase, Phase::Pilot | Phase::Holding(_))
    }

    fn counts(&self) -> Counts {
        let mut counts = self.counts_before.clone();
        counts.add(self.input.counts());
        counts
    }

    /// Fails if the fit has, so that an earlier state is not overwritten.
    pub(crate) fn check_savable(&self) -> Result<(), Error> {
        self.phase.check(&self.options)
    }
}

impl Fit {
    /// What keys the weights of rows that are added to the fit. Their positions are past those of
    /// every shard in it, so any shard's fingerprint will do.
    fn fingerprint(&self) -> u64 {
        self.fingerprints.first().copied().unwrap_or_default()
    }

    /// Adds a warning, unless the rows before already raised its like.
    fn warn_once(&mut self, warning: Warning) {
        if self
            .warnings
            .iter()
            .all(|earlier| earlier.code != warning.code)
        {
            self.warnings.push(warning);
        }
    }
}
