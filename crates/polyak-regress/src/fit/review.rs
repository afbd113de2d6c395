//! The findings that follow from an estimate as it stands, and so lapse as more rows come.

use crate::diagnose::{Cause, Diagnosis, Finding, WarningCode, Withheld};
use crate::error::Result;
use crate::fit::estimate::Estimate;
use crate::settings::IntervalKind;

/// A standard error under this share of what the other terms' noise would give is rounding error.
const NO_WIDTH: f64 = 1e-7;

/// With fewer degrees of freedom, Student's t no longer describes a quantile's error.
const THIN_TAIL: f64 = 3.0;

/// With fewer, a 95% interval that does not allow for them covers under 90%.
const FEW_DEGREES: f64 = 9.0;

/// Rare events at least double a term's 1/(degrees of freedom).
const RARE_EVENTS: f64 = 2.0;

/// A term that one row or cluster decided gets its interval back once this many decide it.
const ENOUGH_ROWS: f64 = 10.0;

impl Estimate {
    /// Replaces those findings with the ones that hold now.
    pub(super) fn review(&mut self) -> Result<()> {
        self.forget_review();
        if self.options().plain().is_some() {
            return Ok(());
        }
        let (kind, is_quantile) = (self.options().interval(), self.objective.tau().is_some());
        let std_errors = self.std_errors(kind)?;
        let kept = self.scaling.kept.iter().zip(&self.effective.units);
        let noises: Vec<f64> = kept.map(|(&term, unit)| std_errors[term] / unit).collect();
        let freedoms: Vec<f64> = self
            .effective
            .corrections()
            .iter()
            .map(|it| it.freedom)
            .collect();
        let is_rare =
            |&scarcity: &f64| is_quantile || (self.objective.has_link() && scarcity > RARE_EVENTS);
        let rare: Vec<bool> = self.effective.scarcities.iter().map(is_rare).collect();
        let allowed = self.correction_for_clusters().freedom;
        let correlations = self.persistence.as_ref().map(|it| it.excessive());

        // The sandwich interval allows for few clusters, but not for a few among many deciding a term.
        let is_short =
            |j: usize| rare[j] || (kind == IntervalKind::Sandwich && allowed.is_finite());
        let few = if kind == IntervalKind::Sandwich {
            FEW_DEGREES.min(0.5 * allowed)
        } else {
            FEW_DEGREES
        };
        let mut examiner = self.examiner();
        let typical = examiner.largest(&noises);
        examiner.blame(Cause::NoVariation, Withheld::Interval, |j| {
            noises[j] < NO_WIDTH * typical
        });
        let freedom = examiner
            .standing()
            .map(|(j, _)| freedoms[j])
            .fold(f64::INFINITY, f64::min);
        if !kind.is_corrected() {
            examiner.blame(Cause::Uncorrected { freedom }, Withheld::Nothing, |j| {
                is_short(j) && freedoms[j] < few
            });
        } else if is_quantile {
            examiner.blame(Cause::ThinTail { freedom }, Withheld::Nothing, |j| {
                freedoms[j] < THIN_TAIL
            });
        }
        if let Some(correlations) = correlations {
            let correlation = correlations.iter().flatten().copied().fold(0.0, f64::max);
            examiner.blame(Cause::ShortBlocks { correlation }, Withheld::Nothing, |j| {
                correlations[j].is_some()
            });
        }
        Ok(())
    }

    /// Takes them back, before the estimate becomes part of another. A shard's own stay.
    pub(crate) fn forget_review(&mut self) {
        let lapses = |it: &mut Finding| {
            it.lapses() || (it.code() == WarningCode::ShortBlocks && it.shards.is_empty())
        };
        let lapsed: Vec<Finding> = self.diagnosis.findings.extract_if(.., lapses).collect();
        let lapsed = lapsed
            .iter()
            .filter(|it| it.code() == WarningCode::NoVariation);
        let restored: Vec<&String> = lapsed.flat_map(|it| &it.terms).collect();
        for (name, withheld) in self
            .problem
            .design
            .names()
            .iter()
            .zip(&mut self.diagnosis.withheld)
        {
            if restored.contains(&name) {
                *withheld = Withheld::Nothing;
            }
        }
    }

    /// Gives back the intervals that a single row or cluster once decided, where more now do.
    pub(crate) fn restore_intervals(&mut self) {
        let counts = self.scaling.spread(&self.effective.counts(), 0.0);
        let Diagnosis { withheld, findings } = &mut self.diagnosis;
        let is_single = |it: &Finding| {
            matches!(
                it.code(),
                WarningCode::SingleRow | WarningCode::SingleCluster
            )
        };
        for (j, name) in self.problem.design.names().iter().enumerate() {
            let names_it = |it: &&mut Finding| is_single(it) && it.terms.contains(name);
            let naming: Vec<_> = findings.iter_mut().filter(names_it).collect();
            let outgrown = counts[j] >= ENOUGH_ROWS * naming.len() as f64;
            if outgrown && !naming.is_empty() && withheld[j] == Withheld::Interval {
                withheld[j] = Withheld::Nothing;
                naming
                    .into_iter()
                    .for_each(|it| it.terms.retain(|term| term != name));
            }
        }
        findings.retain(|it| !is_single(it) || !it.terms.is_empty());
    }

    /// A step in the standardised coefficients, as each kept term's move in standard errors. Those
    /// from few rows or replicas are widened as their intervals are.
    pub(crate) fn in_errors(&self, mut step: Vec<f64>) -> Result<Vec<f64>> {
        let kind = self.options().interval();
        let (std_errors, corrections) = (self.std_errors(kind)?, self.corrections_for(kind));
        self.scaling.unscale(&mut step);
        for (value, &term) in step.iter_mut().zip(&self.scaling.kept) {
            let error = std_errors[term] * corrections[term].widened(1.0);
            *value = if error > 0.0 {
                value.abs() / error
            } else {
                0.0
            };
        }
        Ok(step)
    }
}
