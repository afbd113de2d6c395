//! What is to be shown of a fit, whatever the format.

use polyak_regress::{Fit, IntervalKind, JointTest, Term};

use crate::args::OutputArgs;
use crate::failure::Result;

pub(crate) struct View<'a> {
    pub(super) fit: &'a Fit,
    pub(super) level: f64,
    pub(super) kind: IntervalKind,
    pub(super) simultaneous: bool,
    /// What the exponentiated terms are called, if they were asked for.
    pub(super) ratio_name: Option<&'static str>,
    pub(super) terms: Vec<Term>,
    pub(super) estimates: Vec<Term>,
    /// Each with the terms as the user named them.
    pub(super) tests: Vec<(String, JointTest)>,
}

impl<'a> View<'a> {
    pub(crate) fn new(fit: &'a Fit, output: &OutputArgs) -> Result<Self> {
        let (level, kind) = output.intervals.or(fit.options());
        Ok(Self {
            fit,
            level,
            kind,
            simultaneous: false,
            ratio_name: output.ratio_name(fit.options().family())?,
            terms: fit.terms_at(level, kind)?,
            estimates: Vec::new(),
            tests: Vec::new(),
        })
    }

    pub(crate) fn make_simultaneous(&mut self) -> Result<()> {
        self.terms = self.fit.simultaneous(self.level)?;
        self.simultaneous = true;
        Ok(())
    }

    pub(crate) fn add_estimate(&mut self, expression: &str) -> Result<()> {
        self.estimates
            .push(self.fit.estimate(expression, self.level, self.kind)?);
        Ok(())
    }

    pub(crate) fn add_test(&mut self, terms: &[String]) -> Result<()> {
        self.tests.push((terms.join(", "), self.fit.test(terms)?));
        Ok(())
    }

    /// The terms, as ratios if those were asked for.
    pub(super) fn shown_terms(&self) -> Vec<Term> {
        let shown = if self.ratio_name.is_some() {
            Term::exponentiated
        } else {
            Term::clone
        };
        self.terms.iter().map(shown).collect()
    }

    pub(super) fn estimate_heading(&self) -> &'static str {
        self.ratio_name.unwrap_or("estimate")
    }

    pub(super) fn facts(&self) -> Vec<(&'static str, String)> {
        let mut facts = self.fit.facts(self.kind);
        if self.simultaneous {
            facts.retain(|(name, _)| *name != "Intervals");
            facts.push((
                "Intervals",
                format!(
                    "simultaneous over all terms, from {} replicas",
                    self.fit.replica_count()
                ),
            ));
        }
        facts
    }
}
