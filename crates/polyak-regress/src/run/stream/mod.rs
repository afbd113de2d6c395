//! A fit that reads each row once, in constant memory.

pub(crate) mod later_pilot;
pub(crate) mod order;
pub(crate) mod origin;
pub(crate) mod outliers;
pub(crate) mod phase;
mod products;
pub(crate) mod running;

use polyak_table::{Block, Counts, Reader, Source};

use crate::error::{Error, Result};
use crate::fit::{Estimate, Fit, Problem};
use crate::run::stream::order::RowOrder;
use crate::run::stream::origin::Origin;
use crate::run::stream::phase::{PILOT_ROWS, Phase};
use crate::settings::Options;

/// A finished fit keeps no means of its columns, so the first new rows stand in for them.
const ORDER_BASELINE: usize = 1000;

/// A regression that is fitted in one pass and in constant memory, over rows that may never end.
///
/// The first [`PILOT_ROWS`](Self::PILOT_ROWS) rows are held and fitted exactly. They fix the
/// factors' levels, unless those were [declared](crate::OptionsBuilder::levels). Every later row
/// takes one step of preconditioned SGD, on the estimate and on each replica. The result has the
/// same bits however the rows were cut into sources, and wherever the stream was saved and loaded.
///
/// Nothing measures how far a stream ends from the exact fit, and it needs its rows in random
/// order. Prefer [`fit`](crate::fit) for rows that can be stored.
#[derive(Debug, Clone)]
pub struct Stream {
    pub(crate) options: Options,
    pub(crate) input: polyak_table::Stream,
    /// The rows behind the fit that the stream went on from.
    pub(crate) counts_before: Counts,
    pub(crate) origin: Option<Origin>,
    /// Starts once the terms are known.
    pub(crate) order: Option<RowOrder>,
    pub(crate) phase: Phase,
    pub(crate) block: Block,
}

impl Stream {
    /// The number of rows in a stream's pilot.
    pub const PILOT_ROWS: usize = PILOT_ROWS;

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
                let new_order = || RowOrder::new(design.dim(), Self::PILOT_ROWS);
                self.order.get_or_insert_with(new_order).add(&self.block);
                let problem = || Problem::new(&self.options, design, self.input.counts());
                self.phase.take(&self.block, problem)?;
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
        let problem = |design: &_| Problem::new(&self.options, design, &self.counts());
        let mut fit = self.options.install(|| match self.input.design() {
            Some(design) => self.fit_after_pilot(problem(design)),
            None => {
                let (design, block) = self.input.preview()?;
                Phase::fit_pilot(&block, problem(&design))
            }
        })??;
        fit.convergence = None;
        fit.extend_path(&[])?;
        Fit::new(fit)
    }

    fn fit_after_pilot(&self, problem: Problem) -> Result<Estimate> {
        let mut fit = Estimate {
            problem,
            ..self.phase.fit()?
        };
        let drift = self
            .order
            .as_ref()
            .and_then(|it| it.finding(&fit.problem.design));
        let moved = self
            .origin
            .as_ref()
            .map(|it| it.finding(&fit))
            .transpose()?;
        if let Some(finding) = drift.or(moved.flatten()) {
            fit.diagnosis.note(finding);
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
        matches!(self.phase, Phase::Pilot | Phase::LaterPilot(_))
    }

    fn counts(&self) -> Counts {
        let mut counts = self.counts_before.clone();
        counts.add(self.input.counts());
        counts
    }

    /// The same stream with the level, interval and threads of `options`, which must otherwise be
    /// those that it was started with. Declared levels need not be repeated.
    ///
    /// # Errors
    /// Of kind [`State`](crate::ErrorKind::State), naming the difference, for another formula,
    /// family, tau, threshold, cluster, weights, plain schedule, seed, number of replicas or list
    /// of levels.
    pub fn with_options(mut self, options: &Options) -> Result<Self> {
        let difference =
            self.options
                .settings
                .difference("the state", &options.settings, "this run");
        if let Some(difference) = difference.or_else(|| self.other_levels(options)) {
            return Err(Error::state(format!(
                "cannot resume: {difference}; give the state's own setting, or start a new fit"
            )));
        }
        self.options.settings = options.settings.clone();
        Ok(self)
    }

    /// A factor that `options` declares with other levels than the stream has.
    fn other_levels(&self, options: &Options) -> Option<String> {
        let found = self
            .input
            .design()
            .map(|design| design.factors())
            .unwrap_or_default();
        let known: Vec<_> = self.options.model.declared_levels().chain(found).collect();
        let mut declared = options.model.declared_levels();
        let (factor, levels) = declared.find(|declared| !known.contains(declared))?;
        let saved = known.iter().find(|(name, _)| *name == factor);
        Some(format!(
            "the levels of {factor} are {} in the state but {} in this run",
            saved.map_or("not declared".into(), |(_, levels)| levels.join(",")),
            levels.join(","),
        ))
    }
}

/// Goes on from any fit as a stream. The new rows may have only the levels that the fit knows.
impl TryFrom<Fit> for Stream {
    type Error = Error;

    fn try_from(Fit { inner: fit, .. }: Fit) -> Result<Self> {
        Ok(Self {
            options: fit.options().clone(),
            input: polyak_table::Stream::with_design(fit.problem.design.clone()),
            counts_before: fit.problem.counts.clone(),
            origin: Origin::of(&fit),
            order: Some(RowOrder::new(fit.scaling.terms, ORDER_BASELINE)),
            phase: Phase::after(fit)?,
            block: Block::default(),
        })
    }
}
