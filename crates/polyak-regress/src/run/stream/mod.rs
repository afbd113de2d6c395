//! A fit that reads each row once, in constant memory.

mod gap;
pub(crate) mod input;
pub(crate) mod later_pilot;
pub(crate) mod order;
pub(crate) mod origin;
pub(crate) mod outliers;
pub(crate) mod phase;
mod products;
pub(crate) mod running;

use polyak_table::{Block, Counts, Reader, Source};

use crate::error::{Error, Result};
use crate::fit::{Estimate, Fit, Problem, Receipt};
use crate::run::stream::order::RowOrder;
use crate::run::stream::origin::Origin;
use crate::run::stream::phase::{PILOT_ROWS, Phase};
use crate::settings::{Method, Options};

/// A finished fit keeps no means of its columns, so the first new rows stand in for them.
const ORDER_BASELINE: usize = 1000;

/// A regression that is fitted in one pass and in constant memory, over rows that may never end.
///
/// The first [`PILOT_ROWS`](Self::PILOT_ROWS) rows are held and fitted exactly. They fix the
/// factors' baselines. Every later row takes one step of preconditioned SGD, on the estimate and on
/// each replica. The result has the same bits however the rows were cut into sources, and wherever
/// the stream was saved and loaded.
///
/// A stream does best with rows in random order. It estimates how far it is from the exact fit, and
/// warns when that is far. Prefer [`fit`](crate::fit) for rows that can be stored.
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
    pub(crate) receipts: Vec<Receipt>,
}

impl Stream {
    /// The number of rows in a stream's pilot.
    pub const PILOT_ROWS: usize = PILOT_ROWS;

    /// A stream that has seen no rows.
    pub fn new(options: &Options) -> Self {
        Self {
            options: options.clone(),
            input: admitting(
                polyak_table::Stream::new(options.model.clone(), Self::PILOT_ROWS),
                options,
            ),
            receipts: Vec::new(),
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
    /// For a row that cannot be read, or that has a level which was not declared, or which a
    /// plain fit's pilot did not see. The rows
    /// before it are kept, and the stream can go on. If the fit itself fails, as when the pilot
    /// cannot support the model, then so does every later call.
    pub fn read(&mut self, reader: &mut Reader, max_rows: usize) -> Result<bool> {
        self.phase.check(&self.options)?;
        self.options.clone().install(|| {
            let before = self.input.design().cloned();
            let more = self.input.read(reader, max_rows, &mut self.block)?;
            if let Some((old, new)) = before
                .zip(self.input.design())
                .filter(|(old, new)| old.dim() != new.dim())
            {
                let places = old.positions_in(new)?;
                self.phase.widen(new, &places);
                self.order
                    .iter_mut()
                    .for_each(|it| it.widen(&places, new.dim()));
                self.origin = None;
            }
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
        fit.receipts.clone_from(&self.receipts);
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
        // A series is in order by its nature.
        let disorder = drift
            .or(moved.flatten())
            .filter(|_| !self.options.dependent());
        gap::examine(&mut fit, disorder)?;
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

/// Lets new levels join their factors. The paper's plain algorithm has a fixed number of terms.
pub(crate) fn admitting(input: polyak_table::Stream, options: &Options) -> polyak_table::Stream {
    match options.plain() {
        Some(_) => input,
        None => input.admitting_levels(),
    }
}

/// Goes on from any fit as a stream.
impl TryFrom<Fit> for Stream {
    type Error = Error;

    fn try_from(Fit { inner: mut fit, .. }: Fit) -> Result<Self> {
        fit.options().check_method(Method::Stream)?;
        gap::forget(&mut fit);
        let input = polyak_table::Stream::with_design(fit.problem.design.clone());
        Ok(Self {
            options: fit.options().clone(),
            input: admitting(input, fit.options()),
            counts_before: fit.problem.counts.clone(),
            origin: Origin::of(&fit),
            order: Some(RowOrder::new(fit.scaling.terms, ORDER_BASELINE)),
            receipts: std::mem::take(&mut fit.receipts),
            phase: Phase::after(fit)?,
            block: Block::default(),
        })
    }
}
