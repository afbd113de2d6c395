//! A partition that is converted once, and spooled in every round.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Spool, SpoolOptions};
use crate::design::{Design, check_same_model};
use crate::error::{Error, Result};
use crate::model::Model;
use crate::source::Source;
use crate::survey::Survey;

/// A partition's [`Survey`] together with its used rows, which wait in memory for the design.
///
/// It can be serialised to pass between processes of one build, but is no format to keep.
#[derive(Clone, Serialize, Deserialize)]
pub struct Stash {
    survey: Survey,
    /// Compact rows with the survey's codes, as little-endian numbers.
    #[serde(with = "serde_bytes")]
    rows: Vec<u8>,
}

impl Stash {
    /// Reads all of `source`.
    ///
    /// # Errors
    ///
    /// As for [`Survey::of`].
    pub fn of(source: Source, model: &Model) -> Result<Self> {
        let mut rows = Vec::new();
        let survey = Survey::keeping(source, model, |more| {
            rows.extend(more.iter().map(|x| x.to_le_bytes()))
        })?;
        Ok(Self {
            survey,
            rows: rows.into_flattened(),
        })
    }

    /// The labels and counts.
    pub fn survey(&self) -> &Survey {
        &self.survey
    }
}

impl Spool {
    /// What [`with_design`](Self::with_design) gives for the stash's source, where `design` is
    /// [that](Survey::design) of surveys among which is the stash's.
    ///
    /// # Errors
    ///
    /// If the stash does not fit the design, or the disk is full.
    pub fn unstash(stash: &Stash, design: &Design, options: &SpoolOptions) -> Result<Self> {
        let (survey, width) = (&stash.survey, design.layout().width);
        check_same_model(
            (
                survey.model(),
                survey.dot.as_deref().unwrap_or(design.dot()),
            ),
            (design.model(), design.dot()),
        )?;
        let rows = survey.counts.used;
        let has_levels = |&slot: &usize| {
            survey.tallies.get(slot).map_or(0, |tally| {
                tally.entries.iter().map(|entry| entry.rows).sum()
            }) == rows
        };
        if rows.checked_mul((width * size_of::<f64>()) as u64) != Some(stash.rows.len() as u64)
            || !design.factor_slots().iter().all(has_levels)
        {
            return Err(Error::data(format!(
                "the stashed rows of {} do not suit the design",
                survey.source
            )));
        }
        let code_values = survey.code_values(design)?;
        let (mut shuffler, mut numbers) = (options.shuffler(width), Vec::new());
        for some in stash.rows.as_chunks().0.chunks(256 * width) {
            numbers.clear();
            numbers.extend(some.iter().copied().map(f64::from_le_bytes));
            shuffler.extend(&numbers)?;
        }
        let store = shuffler.finish(&|| Ok(()))?;
        Ok(Self::new(
            design.clone(),
            survey.counts.clone(),
            code_values,
            store,
            Vec::new(),
            options,
        ))
    }
}

impl fmt::Debug for Stash {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Stash")
            .field("survey", &self.survey)
            .finish_non_exhaustive()
    }
}
