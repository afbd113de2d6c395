//! What the rows so far say about types and levels.

mod doubts;
mod tally;

pub(crate) use tally::{Entry, Tally};

use crate::basis::Basis;
use crate::cell::{code_of, is_fraction};
use crate::counts::Counts;
use crate::design::{CodeValues, Design, Findings, Kind, check_same_model};
use crate::edition::Edition;
use crate::error::{Error, ErrorKind, Result, quoted};
use crate::limits::LABEL_BYTES;
use crate::message::{Setting, message};
use crate::model::{Model, Outcome};
use crate::notice::Notice;
use crate::rows::{CompactRows, Pipeline, Plan, Purpose, Role};
use crate::source::Source;

const IN_PARTS: &str = "a table in partitions";

/// The labels and counts of one partition of a table: a small summary, from which the partitions
/// agree on a [`Design`].
///
/// A partition may be empty, lack levels, or have a constant outcome.
///
/// ```
/// use polyak_table::{Model, Source, Spool, SpoolOptions, Survey};
///
/// let model = Model::new("y ~ g".parse()?);
/// let part = |text: &'static str| Source::reader("part.csv", text.as_bytes());
/// let texts = ["y,g\n1,b\n2,b\n", "y,g\n3,a\n"];
///
/// let surveys = [Survey::of(part(texts[0]), &model)?, Survey::of(part(texts[1]), &model)?];
/// let design = Survey::design(&surveys)?;
/// assert_eq!(design.names(), ["(Intercept)", "gb"]);
/// assert_eq!(Spool::with_design(part(texts[0]), &design, &SpoolOptions::new())?.rows(), 2);
/// # Ok::<(), polyak_table::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Survey {
    pub(crate) model: Model,
    pub(crate) edition: Edition,
    /// What messages call the rows.
    pub(crate) source: String,
    /// The columns that `.` stands for, once a header has been read.
    pub(crate) dot: Option<Vec<String>>,
    /// One for each variable.
    pub(crate) tallies: Vec<Tally>,
    /// The least and the greatest outcome that was a number.
    pub(crate) range: Option<(f64, f64)>,
    pub(crate) counts: Counts,
    /// Whether the user said that no text marks a missing value.
    pub(crate) has_no_markers: bool,
}

impl Survey {
    pub(crate) fn new(model: Model, source: &str) -> Self {
        Self {
            model,
            edition: Edition::CURRENT,
            has_no_markers: false,
            source: source.to_owned(),
            dot: None,
            tallies: Vec::new(),
            range: None,
            counts: Counts::default(),
        }
    }

    pub(crate) fn for_source(model: &Model, source: &Source) -> Self {
        Self {
            has_no_markers: source.cells.has_no_markers(),
            ..Self::new(model.clone(), source.name())
        }
    }

    /// Reads `source` in constant memory.
    ///
    /// # Errors
    ///
    /// If it cannot be read, breaks a rule, or is past a [limit](crate::limits); or if the formula
    /// absorbs effects, or has a basis that depends on the rows.
    pub fn of(source: Source, model: &Model) -> Result<Self> {
        Self::keeping(source, model, |_| ())
    }

    /// As [`of`](Self::of), and gives `keep` the used rows, with this survey's codes.
    pub(crate) fn keeping(
        source: Source,
        model: &Model,
        mut keep: impl FnMut(&[f64]) + Send,
    ) -> Result<Self> {
        model.formula().refuse_absorbed(IN_PARTS)?;
        let mut survey = Self::for_source(model, &source);
        let mut pipeline = Pipeline::new(source, model, None)?;
        pipeline.drain(|mut compact| {
            if survey.dot.is_none() {
                Basis::all_given(&compact.plan, IN_PARTS)?;
            }
            survey.admit(&mut compact, u64::MAX, |rows| {
                keep(rows);
                Ok(())
            })
        })?;
        pipeline.move_notices(&mut survey.counts);
        Ok(survey)
    }

    /// The rows used and dropped.
    pub fn counts(&self) -> &Counts {
        &self.counts
    }

    /// The design that one table of all the partitions' rows would have.
    ///
    /// # Errors
    ///
    /// If the surveys are of different models, or as [`Spool::build`](crate::Spool::build) would
    /// for that table.
    pub fn design(surveys: &[Self]) -> Result<Design> {
        let (first, rest) = surveys
            .split_first()
            .ok_or_else(|| ErrorKind::Setting.because("there are no partitions"))?;
        let mut whole = first.clone();
        for survey in rest {
            whole.merge(survey)?;
        }
        for (slot, tally) in whole.tallies.iter_mut().enumerate() {
            tally.reconcile(&Vec::from_iter(
                surveys.iter().filter_map(|survey| survey.tallies.get(slot)),
            ));
        }
        Ok(whole.conclude(|plan| Basis::all_given(plan, IN_PARTS))?.0)
    }

    fn merge(&mut self, other: &Self) -> Result<()> {
        let [ours, theirs] = [&*self, other]
            .map(|survey| (&survey.model, survey.dot.as_deref().unwrap_or_default()));
        check_same_model(ours, theirs)?;
        for (tally, theirs) in self.tallies.iter_mut().zip(&other.tallies) {
            tally.merge(&theirs.entries);
        }
        if let Some((least, greatest)) = other.range {
            self.widen(least);
            self.widen(greatest);
        }
        if self.source != other.source {
            self.source = "the partitions".to_owned();
        }
        self.counts.add(&other.counts);
        Ok(())
    }

    fn widen(&mut self, outcome: f64) {
        let (least, greatest) = self.range.unwrap_or((outcome, outcome));
        self.range = Some((least.min(outcome), greatest.max(outcome)));
    }

    pub(crate) fn model(&self) -> &Model {
        &self.model
    }

    /// The plan for more rows, if a header has fixed it.
    pub(crate) fn plan(&self) -> Result<Option<Plan>> {
        self.dot
            .as_ref()
            .map(|dot| Plan::new(&self.model, dot, self.edition, Purpose::Fit, &[]))
            .transpose()
    }

    /// Takes rows until `until` are used in all, and gives them to `keep`, some at a time, with this survey's codes.
    pub(crate) fn admit(
        &mut self,
        compact: &mut CompactRows,
        until: u64,
        mut keep: impl FnMut(&[f64]) -> Result<()>,
    ) -> Result<()> {
        let plan = compact.plan.clone();
        self.dot.get_or_insert_with(|| plan.dot.clone());
        self.tallies
            .resize_with(plan.variables.len(), Tally::default);
        if self.source.is_empty() {
            self.source = compact.source().to_owned();
        }
        let labelled: Vec<_> = compact.labelled_slots().collect();
        let labels_before = self.labels();
        while self.counts.used < until && compact.has_used_row(&mut self.counts)? {
            let most = (until - self.counts.used).try_into().unwrap_or(usize::MAX);
            let rows = compact.take(most, |seen| {
                Ok::<_, Error>(self.tallies[seen.slot].admit(
                    &plan.variables[seen.slot],
                    seen.label,
                    || seen.place(),
                ))
            })?;
            for row in rows.chunks_exact(plan.layout.width) {
                for &slot in &labelled {
                    if let Some(code) = code_of(row[slot]) {
                        self.tallies[slot].entries[code].rows += 1;
                    }
                }
                if !row[0].is_nan() {
                    self.widen(row[0]);
                }
                self.counts.used += 1;
            }
            keep(rows)?;
        }
        for slot in labelled {
            self.tallies[slot].check_size(&plan, slot, self.counts.used)?;
            if self.tallies[slot].is_numeric() {
                plan.stop_spelling(slot);
            }
        }
        if self.labels() > labels_before {
            self.check_limits(&plan)?;
        }
        Ok(())
    }

    fn labels(&self) -> usize {
        self.tallies.iter().map(|tally| tally.entries.len()).sum()
    }

    fn kind(&self, plan: &Plan, slot: usize) -> Result<Kind> {
        self.tallies[slot].kind(plan, slot, self.counts.used)
    }

    /// Fails if the labels so far are past a limit, since more rows can only add to them.
    fn check_limits(&self, plan: &Plan) -> Result<()> {
        let sizes = self
            .tallies
            .iter()
            .map(|tally| tally.bytes)
            .zip(&plan.variables);
        if sizes.clone().map(|(bytes, _)| bytes).sum::<usize>() > LABEL_BYTES
            && let Some((_, variable)) = sizes.max_by_key(|&(bytes, _)| bytes)
        {
            return Err(ErrorKind::Limit.because(format!(
                "{}, column {}: the labels take more than the limit of {} MiB; \
                 free text cannot be a term, so remove it, or recode it",
                self.source,
                variable.title(),
                LABEL_BYTES >> 20
            )));
        }
        // A variable whose type is not yet settled counts as one column.
        let kinds =
            (0..self.tallies.len()).map(|slot| self.kind(plan, slot).unwrap_or(Kind::Number));
        Design::check_size(plan, &kinds.collect::<Vec<_>>())
    }

    fn notices(&self, plan: &Plan, kinds: &[Kind]) -> Vec<Notice> {
        let mut notices = Vec::new();
        for ((variable, tally), kind) in plan.variables.iter().zip(&self.tallies).zip(kinds) {
            if *kind != Kind::Number && variable.role != Role::Truth && variable.declared.is_none()
            {
                let factor = doubts::Factor { variable, tally };
                let is_spelt = kind.spellings().is_some();
                let own = factor
                    .notices(self.has_no_markers)
                    .chain(is_spelt.then(|| factor.similar_codes()).flatten());
                own.for_each(|notice| notice.add_to(&mut notices));
            }
        }
        notices
    }

    /// The design of the rows so far, and the values of their codes.
    pub(crate) fn conclude(
        &self,
        bases: impl FnOnce(&Plan) -> Result<Vec<Option<Basis>>>,
    ) -> Result<(Design, CodeValues)> {
        let rows = self.counts.used;
        let plan = self
            .plan()?
            .filter(|_| rows > 0)
            .ok_or_else(|| self.no_rows())?;
        let mut kinds = Vec::new();
        for (slot, variable) in plan.variables.iter().enumerate() {
            let kind = self.kind(&plan, slot)?;
            match kind.levels() {
                Some([level]) if slot == 0 => {
                    return Err(self.constant_outcome(variable.title(), &quoted(level)));
                }
                Some([level]) => {
                    let (source, name, level) = (&self.source, variable.title(), quoted(level));
                    return Err(Error::data(message!(
                        "{source}: the factor {name} is {level} in all {rows} used rows; \
                         remove it from the formula, or declare its levels by {}",
                        Setting::Levels
                    )));
                }
                _ => kinds.push(kind),
            }
        }
        let notices = self.notices(&plan, &kinds);
        let findings = Findings {
            kinds,
            bases: bases(&plan)?,
            contrasts: None,
            notices,
        };
        let design = Design::new(&self.model, &plan.dot, self.edition, findings)?;
        let values = self.code_values(&design)?;

        let outcome = plan.variables[0].title();
        // One share of a half still holds both outcomes.
        let is_mixed =
            |share: f64| self.model.outcome_kind() == Outcome::Binary && is_fraction(share);
        match (self.range, self.tallies[0].entries.first()) {
            (Some((least, greatest)), _) if least == greatest && !is_mixed(least) => {
                Err(self.constant_outcome(outcome, &least.to_string()))
            }
            (None, Some(only)) if values.0[0].iter().all(|&level| level == values.0[0][0]) => {
                Err(self.constant_outcome(outcome, &quoted(&only.label.text)))
            }
            _ => Ok((design, values)),
        }
    }

    /// What this survey's codes stand for in `design`.
    pub(crate) fn code_values(&self, design: &Design) -> Result<CodeValues> {
        let values = |(slot, tally): (usize, &Tally)| {
            let value = |entry: &Entry| {
                design
                    .resolve(slot, &entry.label, Purpose::Fit)
                    .map_err(|mismatch| design.explain(mismatch, &entry.place, Purpose::Fit))
            };
            tally.entries.iter().map(value).collect::<Result<Vec<_>>>()
        };
        self.tallies
            .iter()
            .enumerate()
            .map(values)
            .collect::<Result<_>>()
            .map(CodeValues)
    }

    fn constant_outcome(&self, name: &str, value: &str) -> Error {
        let rows = match self.counts.used {
            1 => "the only used row".to_owned(),
            rows => format!("all {rows} used rows"),
        };
        Error::data(format!(
            "{}: the outcome {name} is constant: it is {value} in {rows}",
            self.source
        ))
    }

    fn no_rows(&self) -> Error {
        let source = if self.source.is_empty() {
            "the input"
        } else {
            &self.source
        };
        let mut blamed = self.counts.dropped_by().to_vec();
        blamed.sort_by_key(|&(_, rows)| std::cmp::Reverse(rows));
        let blamed: Vec<_> = blamed
            .iter()
            .take(5)
            .map(|(column, rows)| format!("{column} in {rows}"))
            .collect();
        let condition = self.model.filter_expression().unwrap_or_default();
        Error::data(match (self.counts.dropped, self.counts.filtered) {
            (0, 0) => format!("{source} has no rows"),
            (0, rows) => format!(
                "{source} has no row to use: none of its {rows} meets the condition {condition}"
            ),
            (rows, failed @ 1..) => format!(
                "{source} has no row to use: {failed} fail the condition {condition}, and the other {rows} miss a value ({})",
                blamed.join(", ")
            ),
            (rows, 0) => format!(
                "{source} has no row to use: all {rows} miss a value ({})",
                blamed.join(", ")
            ),
        })
    }
}
