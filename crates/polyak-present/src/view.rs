//! What is to be shown of a fit, whatever the format.

use std::fmt;

use polyak_regress::{Error, Family, Fit, IntervalKind, JointTest, Notation, Term, Warning};

/// A fit, with the choice of its intervals and the answers to any further questions.
#[derive(Debug, Clone)]
pub struct View<'a> {
    pub(crate) fit: &'a Fit,
    pub(crate) notation: Notation,
    pub(crate) level: f64,
    pub(crate) kind: IntervalKind,
    pub(crate) simultaneous: bool,
    /// What the exponentiated terms are called, if they were asked for.
    pub(crate) ratio_name: Option<&'static str>,
    pub(crate) terms: Vec<Term>,
    pub(crate) dispersion: Option<Term>,
    pub(crate) margins: Vec<Term>,
    pub(crate) estimates: Vec<Term>,
    pub(crate) tests: Vec<(String, JointTest)>,
}

/// Why something cannot be shown as it was asked for. Its `Display` is the whole message.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Refusal(pub(crate) String);

impl fmt::Display for Refusal {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.0)
    }
}

impl std::error::Error for Refusal {}

/// What a family's exponentiated coefficients are called, such as `odds ratio`.
///
/// # Errors
/// If they mean nothing in that family.
pub fn ratio_name(family: Family, notation: Notation) -> Result<&'static str, Refusal> {
    family.ratio_name().ok_or_else(|| {
        let allowed = Family::ALL.iter().filter(|it| it.ratio_name().is_some());
        let allowed: Vec<&str> = allowed.map(|it| it.as_str()).collect();
        Refusal(format!(
            "{} needs one of the families {}, and this fit is {family}",
            spelled(notation, "ratios"),
            allowed.join(", ")
        ))
    })
}

/// A setting's name as a flag or as a keyword.
pub(crate) fn spelled(notation: Notation, setting: &str) -> String {
    match notation {
        Notation::Flags => format!("--{setting}"),
        Notation::Keywords => format!("`{setting}`"),
    }
}

impl<'a> View<'a> {
    /// The fit with its own level and kind of interval. Messages name settings in `notation`.
    pub fn new(fit: &'a Fit, notation: Notation) -> Self {
        Self {
            fit,
            notation,
            level: fit.options().level(),
            kind: fit.options().interval(),
            simultaneous: false,
            ratio_name: None,
            terms: fit.terms(),
            dispersion: fit.dispersion(),
            margins: fit.margins(),
            estimates: Vec::new(),
            tests: Vec::new(),
        }
    }

    /// The fit with another level or kind of interval.
    ///
    /// # Errors
    /// As [`Fit::terms_at`].
    pub fn at(
        fit: &'a Fit,
        notation: Notation,
        level: f64,
        kind: IntervalKind,
    ) -> Result<Self, Error> {
        Ok(Self {
            level,
            kind,
            terms: fit.terms_at(level, kind)?,
            dispersion: fit.dispersion_at(level, kind)?,
            margins: fit.margins_at(level, kind)?,
            ..Self::new(fit, notation)
        })
    }

    /// Shows the terms' exponentials in their place.
    ///
    /// # Errors
    /// As [`ratio_name`].
    pub fn show_ratios(&mut self) -> Result<(), Refusal> {
        self.ratio_name = Some(ratio_name(self.fit.options().family(), self.notation)?);
        Ok(())
    }

    /// Widens the terms' intervals so that they all hold together.
    ///
    /// # Errors
    /// As [`Fit::simultaneous`].
    pub fn make_simultaneous(&mut self) -> Result<(), Error> {
        self.terms = self.fit.simultaneous(self.level)?;
        self.simultaneous = true;
        Ok(())
    }

    /// Adds the estimate of an expression of the terms.
    ///
    /// # Errors
    /// As [`Fit::estimate`].
    pub fn add_estimate(&mut self, expression: &str) -> Result<(), Error> {
        self.estimates
            .push(self.fit.estimate(expression, self.level, self.kind)?);
        Ok(())
    }

    /// Adds the test that these terms are all zero.
    ///
    /// # Errors
    /// As [`Fit::test`].
    pub fn add_test(&mut self, terms: &[String]) -> Result<(), Error> {
        self.tests.push((terms.join(", "), self.fit.test(terms)?));
        Ok(())
    }

    /// The fit.
    pub fn fit(&self) -> &'a Fit {
        self.fit
    }

    /// The level and the kind of the intervals.
    pub fn intervals(&self) -> (f64, IntervalKind) {
        (self.level, self.kind)
    }

    /// Whether the terms' intervals hold all together.
    pub fn is_simultaneous(&self) -> bool {
        self.simultaneous
    }

    /// The terms, never as ratios.
    pub fn terms(&self) -> &[Term] {
        &self.terms
    }

    /// The terms as ratios, if those were asked for.
    pub fn ratios(&self) -> Option<Vec<Term>> {
        self.ratio_name
            .map(|_| self.terms.iter().map(Term::exponentiated).collect())
    }

    /// The terms, as ratios if those were asked for.
    pub fn shown_terms(&self) -> Vec<Term> {
        self.ratios().unwrap_or_else(|| self.terms.clone())
    }

    /// What the [shown terms'](Self::shown_terms) estimates are called.
    pub fn estimate_heading(&self) -> &'static str {
        self.ratio_name.unwrap_or("estimate")
    }

    /// The dispersion, which every format lists after the terms. It is never a ratio.
    pub fn dispersion(&self) -> Option<&Term> {
        self.dispersion.as_ref()
    }

    /// The average marginal effects.
    ///
    /// # Errors
    /// If the fit was made without them.
    pub fn margins(&self) -> Result<&[Term], Refusal> {
        match self.fit.options().margins() {
            true => Ok(&self.margins),
            false => Err(Refusal(format!(
                "this fit has no marginal effects, and they need its rows; fit it again with {}",
                match self.notation {
                    Notation::Flags => "--margins",
                    Notation::Keywords => "`margins=True`",
                }
            ))),
        }
    }

    /// The estimates that were added.
    pub fn estimates(&self) -> &[Term] {
        &self.estimates
    }

    /// The tests that were added, each with its terms as they were named.
    pub fn tests(&self) -> &[(String, JointTest)] {
        &self.tests
    }

    pub(crate) fn warnings(&self) -> Vec<Warning> {
        self.fit.warnings_in(self.notation)
    }
}
