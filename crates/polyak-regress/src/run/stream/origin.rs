//! Notices new rows that are unlike those of the fit that a stream went on from.

use crate::diagnose::{Cause, Finding};
use crate::error::Result;
use crate::fit::Estimate;
use crate::run::merge::agreement::{Departure, Reference, departures};

/// The finished fit that a stream went on from, against which the new rows are judged.
#[derive(Debug, Clone)]
pub(crate) struct Origin {
    pub(crate) rows: u64,
    pub(crate) kept: Vec<usize>,
    pub(crate) reference: Reference,
}

impl Origin {
    /// None for a plain fit, which moves for a long time as it forgets θ₀, and without replicas.
    pub(super) fn of(fit: &Estimate) -> Option<Self> {
        let bootstrap = fit
            .bootstrap()
            .ok()
            .filter(|_| fit.options().plain().is_none())?;
        Some(Self {
            rows: fit.rows(),
            kept: fit.scaling.kept.clone(),
            reference: Reference {
                estimate: bootstrap.estimate().to_vec(),
                replicas: bootstrap.replicas().to_vec(),
            },
        })
    }

    pub(super) fn finding(&self, fit: &Estimate) -> Result<Option<Finding>> {
        // With other terms in the model, these no longer mean the same.
        if fit.scaling.kept != self.kept {
            return Ok(None);
        }
        let departures = departures(fit, &self.reference, 1)?;
        let terms: Vec<String> = departures
            .iter()
            .map(|d| fit.names()[d.term].clone())
            .collect();
        Ok(departures.first().map(|&Departure { distance, .. }| {
            let (rows, term) = (self.rows, terms[0].clone());
            Finding::new(
                Cause::Moved {
                    rows,
                    term,
                    distance,
                },
                terms,
            )
        }))
    }
}
