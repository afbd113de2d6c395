//! The phases that a stream goes through, and when it moves between them.

use std::ops::Range;

use polyak_table::{Block, Design};

use crate::data::Raw;
use crate::diagnose::{Remedy, WarningCode};
use crate::error::{Error, Result};
use crate::fit::{Estimate, Fit, Problem, widened};
use crate::run::local::fit_held;
use crate::run::plain::Plain;
use crate::run::stream::later_pilot::LaterPilot;
use crate::run::stream::running::Running;
use crate::settings::{IntervalKind, Method, Options};

pub(super) const PILOT_ROWS: usize = 10_000;

#[derive(Debug, Clone)]
pub(crate) enum Phase {
    /// The input is collecting the first rows.
    Pilot,
    Running(Box<Running>),
    LaterPilot(Box<LaterPilot>),
    Plain(Box<Plain>),
    Failed(Error),
}

impl Phase {
    /// Goes on from a fit. If its rows are too few to steer SGD, more are held first.
    pub(crate) fn after(mut fit: Estimate) -> Result<Self> {
        fit.forget_review();
        if fit.options().plain().is_some() {
            return Ok(Self::Plain(Box::new(Plain::resume(fit)?)));
        }
        Ok(match (PILOT_ROWS as u64).saturating_sub(fit.rows()) {
            0 => Self::Running(Box::new(Running::new(fit)?)),
            wanted => Self::LaterPilot(LaterPilot::new(fit, wanted as usize)),
        })
    }

    pub(crate) fn check(&self, options: &Options) -> Result<()> {
        options.check_method(Method::Stream)?;
        match self {
            Self::Failed(error) => Err(error.clone()),
            _ if options.plain().is_some() && options.interval() == IntervalKind::Sandwich => {
                Err(Error::usage(
                    "the sandwich interval of a plain fit needs a second pass over the rows, \
                     which a stream cannot make; use the basic, percentile or normal interval",
                ))
            }
            _ => Ok(()),
        }
    }

    /// The fit of a whole or a partial pilot.
    pub(super) fn fit_pilot(block: &Block, problem: Problem) -> Result<Estimate> {
        if problem.options.plain().is_none() {
            return fit_held(problem, None, Raw::Block(block));
        }
        let mut plain = Plain::new(problem)?;
        plain.push(block)?;
        plain.estimate()
    }

    /// Takes the input's next block. After an error the rows are lost, so the phase is `Failed`.
    pub(super) fn take(&mut self, block: &Block, problem: impl FnOnce() -> Problem) -> Result<()> {
        let taken = match self {
            Self::Pilot => Self::leave_pilot(block, problem()).map(|next| *self = next),
            _ => self.take_rows(block, 0..block.rows()),
        };
        taken.inspect_err(|error| *self = Self::Failed(error.clone()))
    }

    fn leave_pilot(block: &Block, problem: Problem) -> Result<Self> {
        let (rows, is_plain) = (problem.rows, problem.options.plain().is_some());
        let advise = |error: Error| match is_plain {
            true => error,
            false => error.with_note(|notation| {
                let refit = Remedy::FitWithoutStream.worded(notation);
                format!(
                    "a stream starts from its first {rows} rows, so shuffle them or fit {refit}"
                )
            }),
        };
        let mut fit = Self::fit_pilot(block, problem)
            .and_then(Fit::new)
            .map_err(advise)?
            .inner;
        for finding in &mut fit.diagnosis.findings {
            finding.first_rows = (finding.code() != WarningCode::Collinear).then_some(rows);
        }
        Self::after(fit)
    }

    fn take_rows(&mut self, block: &Block, mut rows: Range<usize>) -> Result<()> {
        while !rows.is_empty() {
            match self {
                Self::Running(running) => {
                    rows.start += running.take(block, rows.clone())?;
                    if !rows.is_empty() {
                        // The next row tells apart terms that were collinear so far.
                        *self = Self::LaterPilot(LaterPilot::new(running.fit()?, PILOT_ROWS));
                    }
                }
                Self::LaterPilot(pilot) => {
                    rows.start += pilot.take(block, rows.clone());
                    if pilot.is_full() {
                        *self = Self::after(pilot.fit()?)?;
                    }
                }
                Self::Plain(plain) => return plain.push(block),
                Self::Pilot | Self::Failed(_) => return Err(out_of_step()),
            }
        }
        Ok(())
    }

    /// Goes on in a design that has gained levels, where term j is now at `places[j]`.
    pub(super) fn widen(&mut self, design: &Design, places: &[usize]) {
        match self {
            Self::Running(running) => running.start.widen(design, places),
            Self::LaterPilot(pilot) => {
                pilot.earlier.widen(design, places);
                pilot.held.x = widened(&pilot.held.x, places, design.dim());
                pilot.held.dim = design.dim();
            }
            Self::Pilot | Self::Plain(_) | Self::Failed(_) => {}
        }
    }

    /// The fit so far, once the pilot is over.
    pub(super) fn fit(&self) -> Result<Estimate> {
        match self {
            Self::Running(running) => running.fit(),
            Self::LaterPilot(pilot) => pilot.fit(),
            Self::Plain(plain) => plain.estimate(),
            Self::Pilot | Self::Failed(_) => Err(out_of_step()),
        }
    }
}

fn out_of_step() -> Error {
    Error::state("the state is inconsistent: its input has left the pilot, and its fit has not")
}
