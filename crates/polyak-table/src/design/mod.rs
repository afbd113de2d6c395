//! A model whose types and levels are fixed.

mod baseline;
mod cases;
mod coding;
mod encode;
mod extend;
mod kind;
mod margins;
mod predict;
mod product;
mod unite;

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

pub use cases::{Cases, Change};
use coding::{Coding, Contrasts, Factor, codings};
pub(crate) use encode::{CodeValues, Mismatch};
use kind::Lookup;
pub(crate) use kind::{Kind, Order, interleave, share_a_dictionary};
pub use margins::Margin;
use product::{Product, Run};
pub(crate) use unite::check_same_model;

use crate::basis::Basis;
use crate::edition::Edition;
use crate::error::{Error, ErrorKind, Result};
use crate::limits::LABEL_BYTES;
use crate::model::{Model, Outcome};
use crate::notice::Notice;
use crate::rows::{Layout, Plan, Purpose, Role, Variable};
use crate::saved::EXACT_CODES;

/// A [`Model`] together with its variables' types and levels, which fix the model matrix.
///
/// Columns are named, ordered and coded as R does it, with treatment contrasts. A design is cheap
/// to clone, and what any release serialised can be read.
#[derive(Clone)]
pub struct Design(Arc<Inner>);

struct Inner {
    plan: Plan,
    kinds: Vec<Kind>,
    lookups: Vec<Lookup>,
    /// The slots that hold levels.
    factors: Vec<usize>,
    codings: Vec<Coding>,
    /// One for each variable.
    bases: Vec<Option<Basis>>,
    /// The length of a widened row.
    wide: usize,
    products: Vec<Product>,
    /// The products again, split for writing dense rows.
    copies: Vec<Run>,
    others: Vec<Product>,
    margins: Vec<Margin>,
    margins_left_out: Vec<(String, String)>,
    names: Vec<String>,
    notices: Vec<Notice>,
}

/// What the rows decide about a design.
pub(crate) struct Findings {
    pub(crate) kinds: Vec<Kind>,
    /// One for each variable, or else none at all if the formula alone fixes them.
    pub(crate) bases: Vec<Option<Basis>>,
    /// Those that were saved, if any were.
    pub(crate) contrasts: Option<Contrasts>,
    pub(crate) notices: Vec<Notice>,
}

/// The columns of one term of a formula, such as all the levels of a factor.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Group {
    label: String,
    columns: Range<usize>,
    variables: Vec<String>,
    is_categorical: bool,
}

impl Group {
    /// The term as R labels it, such as `cut` or `age:sex`.
    pub fn label(&self) -> &str {
        &self.label
    }

    /// Its columns of the model matrix.
    pub fn columns(&self) -> Range<usize> {
        self.columns.clone()
    }

    /// The variables that it multiplies.
    pub fn variables(&self) -> &[String] {
        &self.variables
    }

    /// Whether they are all factors, so that its columns hold only 0 and 1.
    pub fn is_categorical(&self) -> bool {
        self.is_categorical
    }
}

impl Design {
    pub(crate) fn new(
        model: &Model,
        dot: &[String],
        edition: Edition,
        findings: Findings,
    ) -> Result<Self> {
        let Findings {
            mut kinds,
            mut bases,
            contrasts,
            notices,
        } = findings;
        let plan = Plan::new(model, dot, edition, Purpose::Fit, &kinds)?;
        if bases.is_empty() {
            bases = Basis::all_given(&plan, "a table in parts")?;
        }
        let has_basis =
            |(variable, basis): (&Variable, &Option<Basis>)| match (&variable.curve, basis) {
                (Some(curve), Some(basis)) => curve.size() == basis.size(),
                (curve, basis) => curve.is_none() && basis.is_none(),
            };
        let suits = |(slot, kind): (usize, &Kind)| match (plan.variables[slot].role, kind.levels())
        {
            (role, None) => matches!(role, Role::Open | Role::Number | Role::Share),
            (role, Some(levels)) => {
                role != Role::Number
                    && levels.len() >= 2
                    && (slot > 0 || levels.len() == 2)
                    && kind
                        .spellings()
                        .is_none_or(|spelt| spelt.len() == levels.len())
            }
        };
        let sizes = plan.terms.terms.iter().map(Vec::len);
        if kinds.len() != plan.variables.len()
            || !kinds.iter().enumerate().all(suits)
            || bases.len() != kinds.len()
            || !plan.variables.iter().zip(&bases).all(has_basis)
            || contrasts
                .as_ref()
                .is_some_and(|saved| !saved.iter().map(Vec::len).eq(sizes))
        {
            return Err(Error::data(format!(
                "the design's types do not suit its formula, {}",
                model.formula()
            )));
        }
        baseline::put_first(&plan, &mut kinds)?;
        let contrasts = contrasts.unwrap_or_else(|| coding::contrasts(&plan, &kinds));
        let codings = codings(&plan, &kinds, &contrasts)?;
        let names = names(&plan, &kinds, &codings)?;
        let products = product::products(&codings);
        let (copies, others) = product::runs(&products);
        let (margins, margins_left_out) = margins::of(&plan, &kinds, &products);
        let wide = kinds.len() + bases.iter().flatten().map(Basis::size).sum::<usize>();
        let lookups = kinds.iter().map(Lookup::new).collect();
        let factors = (0..kinds.len())
            .filter(|&slot| kinds[slot] != Kind::Number)
            .collect();
        Ok(Self(Arc::new(Inner {
            plan,
            kinds,
            lookups,
            factors,
            codings,
            bases,
            wide,
            products,
            copies,
            others,
            margins,
            margins_left_out,
            names,
            notices,
        })))
    }

    /// Fails if variables of these kinds would make too many columns.
    pub(crate) fn check_size(plan: &Plan, kinds: &[Kind]) -> Result<()> {
        codings(plan, kinds, &coding::contrasts(plan, kinds)).map(drop)
    }

    /// The formula and the other settings.
    pub fn model(&self) -> &Model {
        &self.0.plan.model
    }

    /// The number of columns.
    pub fn dim(&self) -> usize {
        self.0.names.len()
    }

    /// The columns' names, such as `(Intercept)`, `cutGood` and `I(age^2)`.
    pub fn names(&self) -> &[String] {
        &self.0.names
    }

    /// Whether the first column is the intercept.
    pub fn has_intercept(&self) -> bool {
        self.0.plan.terms.intercept
    }

    /// How many of a row's columns may differ from zero: the length of a row of [`Entries`](crate::Entries).
    pub fn entries_per_row(&self) -> usize {
        usize::from(self.has_intercept()) + self.0.products.len()
    }

    /// For each column, whether its term has a factor. Every other column has an entry in every row.
    pub fn sparse_columns(&self) -> Vec<bool> {
        let mut sparse = vec![false; self.dim()];
        for coding in &self.0.codings {
            sparse[coding.columns.clone()]
                .fill(coding.parts.iter().any(|part| part.levels.is_some()));
        }
        sparse
    }

    /// Whether a binary outcome is given as shares, from 0 to 1. It then has no labels.
    pub fn has_shares(&self) -> bool {
        self.model().outcome_kind() == Outcome::Binary && self.0.kinds[0] == Kind::Number
    }

    /// Whether the formula has an `offset()`.
    pub fn has_offset(&self) -> bool {
        self.layout().offset.is_some()
    }

    /// The left-hand side of the formula.
    pub fn outcome_name(&self) -> &str {
        &self.0.plan.variables[0].name
    }

    /// The label that is coded 1, if the outcome is [`Outcome::Binary`].
    pub fn event(&self) -> Option<&str> {
        self.outcome_label(1)
    }

    /// The label that is coded 0, if the outcome is [`Outcome::Binary`].
    pub fn non_event(&self) -> Option<&str> {
        self.outcome_label(0)
    }

    fn outcome_label(&self, level: usize) -> Option<&str> {
        let levels = self.0.kinds[0]
            .levels()
            .filter(|_| self.model().outcome_kind() == Outcome::Binary)?;
        Some(&levels[level])
    }

    /// The formula's terms, in the order of their columns. The intercept is not among them.
    pub fn groups(&self) -> Vec<Group> {
        let plan = &self.0.plan;
        let group = |(coding, term): (&Coding, &Vec<usize>)| Group {
            label: plan.term_name(term),
            columns: coding.columns.clone(),
            variables: term
                .iter()
                .map(|&slot| plan.variables[slot].name.clone())
                .collect(),
            is_categorical: coding.parts.iter().all(|part| part.levels.is_some()),
        };
        self.0
            .codings
            .iter()
            .zip(&plan.terms.terms)
            .map(group)
            .collect()
    }

    /// Each factor of the right-hand side with its levels, baseline first.
    pub fn factors(&self) -> Vec<(&str, &[String])> {
        let variables = self.0.plan.variables.iter().zip(&self.0.kinds).skip(1);
        variables
            .filter_map(|(variable, kind)| Some((variable.name.as_str(), kind.levels()?)))
            .collect()
    }

    /// Doubts about the types and levels, such as a level called `NULL`. Those about rows are the
    /// [counts'](crate::Counts::notices).
    pub fn notices(&self) -> &[Notice] {
        &self.0.notices
    }

    /// What a release must understand to open this design, among `saved::FEATURES`.
    #[doc(hidden)]
    pub fn required_features(&self) -> Vec<&'static str> {
        let is_spelt = self.0.kinds.iter().any(|kind| kind.spellings().is_some());
        let has_codes = self.edition() > Edition::First && self.layout().cluster.is_some();
        Vec::from_iter((is_spelt || has_codes).then_some(EXACT_CODES))
    }

    pub(crate) fn dot(&self) -> &[String] {
        &self.0.plan.dot
    }

    pub(crate) fn edition(&self) -> Edition {
        self.0.plan.edition
    }

    pub(crate) fn kinds(&self) -> &[Kind] {
        &self.0.kinds
    }

    pub(crate) fn bases(&self) -> &[Option<Basis>] {
        &self.0.bases
    }

    pub(crate) fn contrasts(&self) -> Contrasts {
        let loses_baseline =
            |part: &coding::Part| part.levels.as_ref().is_some_and(|kept| kept.start > 0);
        let of_term = |coding: &Coding| coding.parts.iter().map(loses_baseline).collect();
        self.0.codings.iter().map(of_term).collect()
    }

    /// The slots that hold levels.
    pub(crate) fn factor_slots(&self) -> &[usize] {
        &self.0.factors
    }

    pub(crate) fn layout(&self) -> &Layout {
        &self.0.plan.layout
    }

    /// A plan for reading more rows of this design.
    pub(crate) fn plan(&self, purpose: Purpose) -> Result<Plan> {
        Plan::new(
            self.model(),
            self.dot(),
            self.edition(),
            purpose,
            &self.0.kinds,
        )
    }
}

/// The columns' names. An interaction repeats each of its labels many times.
fn names(plan: &Plan, kinds: &[Kind], codings: &[Coding]) -> Result<Vec<String>> {
    let mut names = Vec::from_iter(plan.terms.intercept.then(|| "(Intercept)".to_owned()));
    let mut bytes = 0;
    for coding in codings {
        for index in 0..coding.columns.len() {
            let parts = coding.column(index).map(|(slot, factor)| {
                let Variable { name, curve, .. } = &plan.variables[slot];
                match factor {
                    Factor::Level(level) => {
                        format!("{name}{}", kinds[slot].levels().unwrap_or_default()[level])
                    }
                    Factor::Number(function)
                        if curve.as_ref().is_some_and(|curve| curve.size() > 1) =>
                    {
                        format!("{name}{}", function + 1)
                    }
                    Factor::Number(_) => name.clone(),
                }
            });
            let name = parts.collect::<Vec<_>>().join(":");
            bytes += name.len();
            if bytes > 4 * LABEL_BYTES && plan.edition > Edition::First {
                return Err(ErrorKind::Limit.because(format!(
                    "the names of the terms take more than the limit of {} MiB; shorten the labels",
                    (4 * LABEL_BYTES) >> 20
                )));
            }
            names.push(name);
        }
    }
    Ok(names)
}

impl PartialEq for Design {
    fn eq(&self, other: &Self) -> bool {
        self.model() == other.model()
            && self.0.plan.dot == other.0.plan.dot
            && self.0.kinds == other.0.kinds
            && self.0.bases == other.0.bases
            && self.contrasts() == other.contrasts()
    }
}

impl Eq for Design {}

impl fmt::Debug for Design {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Design")
            .field("model", self.model())
            .field("names", &self.0.names)
            .finish()
    }
}
