//! Drives a source through the thread pool, in order.

use std::collections::VecDeque;
use std::fmt;
use std::sync::Arc;

use rayon::prelude::*;

use super::audit::{Audit, Evidence};
use super::compact::CompactRows;
use super::evaluate::evaluate;
use super::plan::{Extras, Plan, Purpose};
use crate::cell::CellRules;
use crate::counts::Counts;
use crate::design::Design;
use crate::error::{ErrorKind, Result};
use crate::levels::Levels;
use crate::model::Model;
use crate::source::{Feed, Piece, Source, Wanted};

/// Takes a source's pieces, and turns them into compact rows on the thread pool.
pub(crate) struct Pipeline {
    feed: Feed,
    model: Model,
    /// It waits for the first header, unless it was given.
    plan: Option<Arc<Plan>>,
    rows: u64,
    audit: Audit,
}

/// Pieces that are ready for the pool.
struct Work {
    pieces: Vec<Result<(Arc<Plan>, Piece)>>,
    rules: Arc<CellRules>,
}

impl Work {
    fn run(self) -> Vec<Result<(CompactRows, Evidence)>> {
        let run = |next: Result<(Arc<Plan>, Piece)>| {
            next.and_then(|(plan, piece)| evaluate(&plan, &piece, &self.rules))
        };
        self.pieces
            .into_par_iter()
            .with_max_len(1)
            .map(run)
            .collect()
    }
}

impl Pipeline {
    pub(crate) fn new(source: Source, model: &Model, plan: Option<Plan>) -> Result<Self> {
        let wanted = match &plan {
            Some(plan) => Wanted {
                names: plan.columns().map(str::to_owned).collect(),
                and_the_rest: false,
            },
            None => Wanted {
                names: model.columns().map(str::to_owned).collect(),
                and_the_rest: model.formula().has_dot(),
            },
        };
        Ok(Self {
            feed: Feed::start(source, wanted)?,
            model: model.clone(),
            plan: plan.map(Arc::new),
            rows: 0,
            audit: Audit::default(),
        })
    }

    /// Gives the rows of every piece to `sink` in order, while the next few are parsed.
    pub(crate) fn drain(
        &mut self,
        mut sink: impl FnMut(CompactRows) -> Result<()> + Send,
    ) -> Result<()> {
        let mut parsed = Vec::new();
        while let Some(work) = self.fetch()? {
            let (sunk, next) = rayon::join(
                || parsed.into_iter().try_for_each(|compact| sink(compact?)),
                || work.run(),
            );
            sunk?;
            parsed = self.account_for(next);
        }
        parsed.into_iter().try_for_each(|compact| sink(compact?))
    }

    /// Tells the source's watcher of the progress, and fails if it says to stop.
    pub(crate) fn report(&self) -> Result<()> {
        self.feed.report(self.rows)
    }

    /// Moves the notices so far to `counts`.
    pub(crate) fn move_notices(&mut self, counts: &mut Counts) {
        for notice in self.audit.notices.drain(..) {
            notice.add_to(&mut counts.notices);
        }
    }

    fn account_for(
        &mut self,
        parsed: Vec<Result<(CompactRows, Evidence)>>,
    ) -> Vec<Result<CompactRows>> {
        let mut account = |(compact, evidence): (CompactRows, Evidence)| {
            self.rows += compact.rows() as u64;
            self.audit.add(evidence);
            compact
        };
        parsed
            .into_iter()
            .map(|piece| piece.map(&mut account))
            .collect()
    }

    fn fetch(&mut self) -> Result<Option<Work>> {
        let pieces = self.feed.next();
        // Asked after the wait: what made the watcher stop may also have cut the last row short.
        self.report()?;
        let Some(pieces) = pieces else {
            self.audit.close_file();
            return Ok(None);
        };
        let pieces = pieces
            .into_iter()
            .map(|piece| piece.and_then(|piece| Ok((self.plan(&piece)?, piece))))
            .collect();
        Ok(Some(Work {
            pieces,
            rules: Arc::clone(&self.feed.rules),
        }))
    }

    fn plan(&mut self, piece: &Piece) -> Result<Arc<Plan>> {
        let plan = match self.plan.take() {
            Some(plan) => plan,
            None => Arc::new(Plan::for_header(&self.model, &piece.header)?),
        };
        Ok(Arc::clone(self.plan.insert(plan)))
    }
}

/// A [`Source`] that is being read bit by bit, by one [`Stream`](crate::Stream) or by one
/// design's [`read_new`](crate::Design::read_new).
pub struct Reader {
    state: State,
    ready: VecDeque<Result<CompactRows>>,
    pub(crate) extras: Extras,
    pub(crate) levels: Vec<Levels>,
}

enum State {
    Idle(Box<Source>),
    Reading(Box<Pipeline>, Purpose),
    Failed,
}

impl Reader {
    /// A reader at the start of `source`.
    pub fn new(source: Source) -> Self {
        Self {
            state: State::Idle(Box::new(source)),
            ready: VecDeque::new(),
            extras: Extras::default(),
            levels: Vec::new(),
        }
    }

    /// Gives prediction the [levels](crate::Spool::levels) of the design's absorbed factors, so that
    /// rows get their [codes](crate::Block::codes).
    #[must_use]
    pub fn with_levels(self, levels: &[Levels]) -> Self {
        Self {
            levels: levels.to_vec(),
            ..self
        }
    }

    /// Has prediction read the [outcomes](crate::Block::y) too. It must come before the first read.
    #[must_use]
    pub fn with_outcomes(mut self) -> Self {
        self.extras.has_outcomes = true;
        self
    }

    /// Has prediction [carry](crate::Block::carried) these columns along. It must come before the
    /// first read.
    #[must_use]
    pub fn carrying(mut self, columns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.extras.carried = columns.into_iter().map(Into::into).collect();
        self
    }

    /// Starts reading, unless that has happened, and parses more if no row is left. Returns
    /// false at the end.
    pub(crate) fn refill(
        &mut self,
        model: &Model,
        purpose: Purpose,
        plan: impl FnOnce() -> Result<Option<Plan>>,
    ) -> Result<bool> {
        self.state = match std::mem::replace(&mut self.state, State::Failed) {
            State::Idle(source) => {
                State::Reading(Box::new(Pipeline::new(*source, model, plan()?)?), purpose)
            }
            state => state,
        };
        let pipeline = match &mut self.state {
            State::Reading(pipeline, own) if *own == purpose && pipeline.model == *model => {
                pipeline
            }
            _ => {
                return Err(ErrorKind::Setting
                    .because("this reader failed to start, or was started for another model"));
            }
        };
        if self.ready.is_empty() {
            let Some(work) = pipeline.fetch()? else {
                return Ok(false);
            };
            self.ready.extend(pipeline.account_for(work.run()));
        }
        Ok(true)
    }

    /// Moves the notices so far to `counts`.
    pub(crate) fn move_notices(&mut self, counts: &mut Counts) {
        if let State::Reading(pipeline, _) = &mut self.state {
            pipeline.move_notices(counts);
        }
    }

    /// Whether the user said that no text marks a missing value.
    pub(crate) fn has_no_markers(&self) -> bool {
        matches!(&self.state, State::Reading(pipeline, _) if pipeline.feed.rules.has_no_markers())
    }

    /// Goes on for `design`, which the rows so far have fixed.
    pub(crate) fn adopt(&mut self, design: &Design) -> Result<()> {
        if let State::Reading(pipeline, purpose) = &mut self.state {
            pipeline.plan = Some(Arc::new(design.plan(*purpose)?));
        }
        self.ready
            .iter_mut()
            .flatten()
            .for_each(|compact| compact.adopt(design.factor_slots()));
        Ok(())
    }

    /// The first piece that has rows left. An error stays in its place, and comes again.
    pub(crate) fn front(&mut self) -> Result<Option<&mut CompactRows>> {
        self.ready
            .front_mut()
            .map(|compact| compact.as_mut().map_err(|fault| fault.clone()))
            .transpose()
    }

    pub(crate) fn discard_front(&mut self) {
        self.ready.pop_front();
    }
}

impl fmt::Debug for Reader {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Reader").finish_non_exhaustive()
    }
}
