//! Going on from a finished fit, or from a saved stream under new settings.

use polyak_table::Block;
use serde::{Deserialize, Serialize};

use super::Stream;
use super::order::Order;
use super::phase::Phase;
use crate::error::{Error, Result};
use crate::merge::agreement::{Rival, departures};
use crate::options::Options;
use crate::result::Fit;
use crate::warning::{Warning, WarningCode};

/// A finished fit keeps no means of its columns, so the first new rows stand in for them.
const ORDER_BASELINE: usize = 1000;

/// The finished fit that a stream went on from, against which the new rows are judged.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Origin {
    rows: u64,
    kept: Vec<usize>,
    rival: Rival,
}

impl Origin {
    /// None for a plain fit, which moves for a long time as it forgets θ₀, and without replicas.
    fn of(fit: &Fit) -> Option<Self> {
        let bootstrap = fit
            .bootstrap()
            .ok()
            .filter(|_| fit.options.plain.is_none())?;
        Some(Self {
            rows: fit.rows_used(),
            kept: fit.scaling.kept.clone(),
            rival: Rival {
                estimate: bootstrap.estimate().to_vec(),
                replicas: bootstrap.replicas().to_vec(),
            },
        })
    }

    pub(super) fn warning(&self, fit: &Fit) -> Result<Option<Warning>> {
        // With other terms in the model, these no longer mean the same.
        if fit.scaling.kept != self.kept {
            return Ok(None);
        }
        let departures = departures(fit, &self.rival, 1)?;
        let terms: Vec<String> = departures
            .iter()
            .map(|d| fit.names()[d.term].clone())
            .collect();
        let warning = |distance: f64| {
            let message = format!(
                "The new rows differ from the {} in the saved fit: they moved {} by {distance:.1} \
                 times the standard error of such a move. A stream needs its rows in random \
                 order, and may otherwise end many standard errors from the exact fit. Fit all \
                 the rows together, or the new ones alone.",
                self.rows, terms[0],
            );
            Warning::new(WarningCode::RowOrder, terms.clone(), message)
        };
        Ok(departures
            .first()
            .map(|furthest| warning(furthest.distance)))
    }
}

/// Goes on from any fit as a stream. The new rows may have only the levels that the fit knows.
impl TryFrom<Fit> for Stream {
    type Error = Error;

    fn try_from(fit: Fit) -> Result<Self> {
        let rows = fit.rows_used();
        Ok(Self {
            options: fit.options.clone(),
            input: polyak_table::Stream::with_design(fit.design.clone()),
            counts_before: fit.counts.clone(),
            origin: Origin::of(&fit),
            order: Some(Order::new(fit.design.dim(), ORDER_BASELINE)),
            phase: Phase::after(fit, rows)?,
            block: Block::default(),
        })
    }
}

impl Stream {
    /// The same stream with the level, interval and threads of `options`, which must otherwise be
    /// those that it was started with. Declared levels need not be repeated.
    ///
    /// # Errors
    /// Of kind [`State`](crate::ErrorKind::State), naming the difference, for another formula,
    /// family, tau, threshold, cluster, weights, plain schedule, seed, number of replicas or list
    /// of levels.
    pub fn with_options(mut self, options: &Options) -> Result<Self> {
        let difference = self.options.difference(options);
        let difference = difference.map(|found| found.between("the state", "this run"));
        if let Some(difference) = difference.or_else(|| self.other_levels(options)) {
            return Err(Error::state(format!(
                "cannot resume: {difference}; give the state's own setting, or start a new fit"
            )));
        }
        let model = self.options.model;
        self.options = options.clone();
        self.options.model = model;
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
