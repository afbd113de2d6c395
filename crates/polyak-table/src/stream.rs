//! Rows in file order and constant memory.

use crate::basis::Basis;
use crate::block::Block;
use crate::cell::code_of;
use crate::counts::Counts;
use crate::design::{CodeValues, Design, Mismatch};
use crate::edition::Edition;
use crate::error::{ErrorKind, Result};
use crate::model::Model;
use crate::rows::{Purpose, Reader};
use crate::saved::EXACT_CODES;
use crate::survey::Survey;

const STREAM: &str = "a stream";

/// Turns input that may never end into blocks, in its own order.
///
/// The first used rows, the *pilot*, are held until they fix the types and levels. A later cell
/// that does not fit them is an error. A stream can be serialised after any row and go on with
/// another [`Reader`]; inside the pilot, what is saved includes the rows held.
///
/// ```
/// use polyak_table::{Block, Model, Reader, Source, Stream};
///
/// let mut stream = Stream::new(Model::new("y ~ g".parse()?), 2);
/// let mut reader = Reader::new(Source::reader("log.csv", &b"y,g\n1,b\n2,a\n3,b\n"[..]));
/// let (mut block, mut outcomes) = (Block::default(), Vec::new());
/// while stream.read(&mut reader, usize::MAX, &mut block)? {
///     outcomes.extend_from_slice(block.y());
/// }
/// assert_eq!(outcomes, [1.0, 2.0, 3.0]);
/// # Ok::<(), polyak_table::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Stream {
    pub(crate) stage: Stage,
    admits_levels: bool,
}

#[derive(Clone, Debug)]
pub(crate) enum Stage {
    Pilot(Box<Pilot>),
    Fixed(Design, Counts),
}

#[derive(Clone, Debug)]
pub(crate) struct Pilot {
    pub(crate) size: u64,
    pub(crate) survey: Survey,
    /// The compact rows, with the survey's codes.
    pub(crate) rows: Vec<f64>,
}

impl Stream {
    pub(crate) fn at(stage: Stage) -> Self {
        Self {
            stage,
            admits_levels: false,
        }
    }

    /// A stream whose first `pilot_rows` used rows, or the first one, fix the design.
    pub fn new(model: Model, pilot_rows: usize) -> Self {
        Self::at(Stage::Pilot(Box::new(Pilot {
            size: pilot_rows.max(1) as u64,
            survey: Survey::new(model, ""),
            rows: Vec::new(),
        })))
    }

    /// A stream of more rows for a known design. It has no pilot, and its counts start at zero.
    pub fn with_design(design: Design) -> Self {
        Self::at(Stage::Fixed(design, Counts::default()))
    }

    /// Lets a level that comes after the pilot join its factor, unless the levels were declared.
    /// The baseline stays.
    ///
    /// A [`read`](Self::read) then ends before such a row, and the next one enlarges the
    /// [`design`](Self::design) before it takes rows. [`Design::positions_in`] says where the
    /// old columns went. The choice is not saved.
    #[must_use]
    pub fn admitting_levels(self) -> Self {
        Self {
            admits_levels: true,
            ..self
        }
    }

    /// The formula and the other settings.
    pub fn model(&self) -> &Model {
        match &self.stage {
            Stage::Pilot(pilot) => pilot.survey.model(),
            Stage::Fixed(design, _) => design.model(),
        }
    }

    /// The design, once the pilot is complete.
    pub fn design(&self) -> Option<&Design> {
        match &self.stage {
            Stage::Pilot(_) => None,
            Stage::Fixed(design, _) => Some(design),
        }
    }

    /// The rows used and dropped, up to the last row taken.
    pub fn counts(&self) -> &Counts {
        match &self.stage {
            Stage::Pilot(pilot) => pilot.survey.counts(),
            Stage::Fixed(_, counts) => counts,
        }
    }

    /// What a release must understand to open this stream, among `saved::FEATURES`.
    #[doc(hidden)]
    pub fn required_features(&self) -> Vec<&'static str> {
        match &self.stage {
            Stage::Pilot(pilot) => {
                Vec::from_iter((pilot.survey.edition > Edition::First).then_some(EXACT_CODES))
            }
            Stage::Fixed(design, _) => design.required_features(),
        }
    }

    /// The number of rows held, which is zero after the pilot.
    pub fn held(&self) -> usize {
        if self.design().is_none() {
            self.counts().used() as usize
        } else {
            0
        }
    }

    /// Takes at most `max_rows` more used rows, and returns false at the end of the input.
    ///
    /// `block` is empty while the pilot fills, then once holds exactly the pilot, and from then on
    /// holds the rows taken, at most about 4 MB of them. A pipe's rows are delivered as they
    /// arrive, and after a tenth of a second of silence the block is empty.
    ///
    /// # Errors
    ///
    /// If the input cannot be read or breaks a rule, or if the pilot gives no design. The rows
    /// before a faulty one are taken first, and the stream stays fit to be saved.
    pub fn read(
        &mut self,
        reader: &mut Reader,
        max_rows: usize,
        block: &mut Block,
    ) -> Result<bool> {
        self.model().formula().refuse_absorbed(STREAM)?;
        match &mut self.stage {
            Stage::Pilot(pilot) => {
                block.reset(0, None);
                let goes_on = pilot.fill(reader, max_rows)?;
                if pilot.survey.counts.used < pilot.size {
                    return Ok(goes_on);
                }
                let design = pilot.expand(block).map_err(|fault| {
                    fault.adding("a stream takes its design from its first rows")
                })?;
                reader.adopt(&design)?;
                self.stage = Stage::Fixed(design, pilot.survey.counts.clone());
                Ok(true)
            }
            Stage::Fixed(design, counts) => {
                block.reset(design.dim(), Some(design.layout()));
                let plan = || design.plan(Purpose::Fit).map(Some);
                let goes_on = reader.refill(design.model(), Purpose::Fit, plan)?;
                reader.move_notices(counts);
                let before = design.clone();
                match deliver(design, self.admits_levels, reader, max_rows, counts, block) {
                    Err(fault) if block.is_empty() => {
                        // A faulty row leaves no level behind.
                        if design.dim() != before.dim() {
                            reader.adopt(&before)?;
                            block.reset(before.dim(), Some(before.layout()));
                        }
                        *design = before;
                        Err(fault)
                    }
                    _ => Ok(goes_on),
                }
            }
        }
    }

    /// Inside the pilot, the design and the rows that it would have if it ended now.
    ///
    /// # Errors
    ///
    /// If the rows so far give no design, or if the pilot is over.
    pub fn preview(&self) -> Result<(Design, Block)> {
        let Stage::Pilot(pilot) = &self.stage else {
            return Err(
                ErrorKind::Setting.because("the stream is past its pilot, and holds no rows")
            );
        };
        let mut block = Block::default();
        Ok((pilot.expand(&mut block)?, block))
    }
}

impl Pilot {
    /// Whether the rows are those that the survey counted, with codes that it knows.
    pub(crate) fn is_consistent(&self) -> Result<bool> {
        let Survey {
            tallies, counts, ..
        } = &self.survey;
        let width = self.survey.plan()?.map_or(1, |plan| plan.layout.width);
        let is_known = |(at, value): (usize, &f64)| match code_of(*value) {
            Some(code) => tallies
                .get(at % width)
                .is_some_and(|tally| code < tally.entries.len()),
            None => value.is_finite(),
        };
        Ok(self.size >= counts.used.max(1)
            && counts.used.checked_mul(width as u64) == Some(self.rows.len() as u64)
            && self.rows.iter().enumerate().all(is_known))
    }

    fn fill(&mut self, reader: &mut Reader, max_rows: usize) -> Result<bool> {
        let goes_on = reader.refill(self.survey.model(), Purpose::Fit, || self.survey.plan())?;
        reader.move_notices(&mut self.survey.counts);
        self.survey.has_no_markers |= reader.has_no_markers();
        let until = self
            .size
            .min(self.survey.counts.used.saturating_add(max_rows as u64));
        while self.survey.counts.used < until
            && let Some(compact) = reader.front()?
        {
            Basis::all_given(&compact.plan, STREAM)?;
            self.survey.admit(compact, until, |rows| {
                self.rows.extend_from_slice(rows);
                Ok(())
            })?;
            if self.survey.counts.used < until {
                reader.discard_front();
            }
        }
        Ok(goes_on)
    }

    fn expand(&self, block: &mut Block) -> Result<Design> {
        let (design, code_values) = self
            .survey
            .conclude(|plan| Basis::all_given(plan, STREAM))?;
        block.reset(design.dim(), Some(design.layout()));
        design.expand(&self.rows, &code_values, block);
        Ok(design)
    }
}

fn deliver(
    design: &mut Design,
    admits_levels: bool,
    reader: &mut Reader,
    max_rows: usize,
    counts: &mut Counts,
    block: &mut Block,
) -> Result<()> {
    let resolved = CodeValues::default();
    while let most @ 1.. = max_rows
        .min(design.most_rows())
        .saturating_sub(block.rows())
        && let Some(compact) = reader.front()?
    {
        if !compact.has_used_row(counts)? {
            reader.discard_front();
            continue;
        }
        match design.take(compact, most) {
            Ok(rows) => {
                design.expand(rows, &resolved, block);
                counts.used += (rows.len() / design.layout().width) as u64;
            }
            Err((Mismatch::Unseen(slot, label), place))
                if admits_levels && design.may_grow(slot) && block.is_empty() =>
            {
                *design = design.with_level(slot, &label, &place)?;
                reader.adopt(design)?;
                block.reset(design.dim(), Some(design.layout()));
            }
            Err((mismatch, place)) => return Err(design.explain(mismatch, &place, Purpose::Fit)),
        }
    }
    Ok(())
}
