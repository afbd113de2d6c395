//! Turns what the passes measured into findings, and withholds the numbers that they spoil.

use crate::data::{Columns, Scaling};
use crate::diagnose::finding::{Cause, Finding};
use crate::diagnose::ties::find_ties;
use crate::diagnose::warning::WarningCode;
use crate::settings::Options;
use crate::solve::{CLOSE_ENOUGH, NewtonStep, Optimum};
use crate::variance::Grouping;

/// The gap that quantile loss may keep if its exact step was out of reach: the kinks leave the
/// gradient some slack.
const QUANTILE_GAP: f64 = 0.35;

/// The share of a term's density that may come from tied rows.
const TIED_SHARE: f64 = 0.6;

/// The share of a term's variance that may be hidden in rows of full leverage.
const HIDDEN_SHARE: f64 = 0.2;
/// Weights are taken for counts in a table of at most so many rows, if their mean is this large.
const FEW_CELLS: u64 = 100;
const CELLS_TO_A_TERM: u64 = 20;
const LARGE_COUNT: f64 = 5.0;

/// Which of a term's numbers cannot be trusted.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Withheld {
    Nothing,
    Interval,
    All,
}

#[derive(Debug, Clone)]
pub(crate) struct Diagnosis {
    /// One entry a term.
    pub(crate) withheld: Vec<Withheld>,
    pub(crate) findings: Vec<Finding>,
}

impl Diagnosis {
    /// Knows only which terms are collinear.
    pub(crate) fn new(names: &[String], scaling: &Scaling) -> Self {
        let dropped: Vec<String> = scaling
            .dropped()
            .map(|(term, _)| names[term].clone())
            .collect();
        let collinear = (!dropped.is_empty()).then(|| Finding::new(Cause::Collinear, dropped));
        Self {
            withheld: scaling.spread(&vec![Withheld::Nothing; scaling.dim()], Withheld::All),
            findings: collinear.into_iter().collect(),
        }
    }

    /// Adds a finding, unless the rows before already raised its like.
    pub(crate) fn note(&mut self, finding: Finding) {
        if self.findings.iter().all(|it| it.code() != finding.code()) {
            self.findings.push(finding);
        }
    }

    pub(crate) fn note_jitter(&mut self, jitter: f64) {
        // The Hessian of a separated fit is singular, and its terms are withheld already.
        if jitter > 0.0
            && self
                .findings
                .iter()
                .all(|it| it.code() != WarningCode::Separation)
        {
            self.note(Finding::new(Cause::IllConditioned { jitter }, Vec::new()));
        }
    }
}

/// Adds to a diagnosis. Its measurements have one value for each kept column.
pub(crate) struct Examiner<'a> {
    pub(crate) diagnosis: &'a mut Diagnosis,
    pub(crate) names: &'a [String],
    pub(crate) scaling: &'a Scaling,
}

impl Examiner<'_> {
    /// The place among the kept columns, and among the terms, of each term that is shown in full.
    pub(crate) fn standing(&self) -> impl Iterator<Item = (usize, usize)> {
        let kept = self.scaling.kept.iter().copied().enumerate();
        kept.filter(|&(_, term)| self.diagnosis.withheld[term] == Withheld::Nothing)
    }

    pub(crate) fn largest(&self, gaps: &[f64]) -> f64 {
        self.standing().map(|(j, _)| gaps[j]).fold(0.0, f64::max)
    }

    /// Blames `cause` for the standing terms whose kept column fails, and withholds them.
    pub(crate) fn blame(&mut self, cause: Cause, what: Withheld, fails: impl Fn(usize) -> bool) {
        let terms: Vec<_> = self.standing().filter(|&(j, _)| fails(j)).collect();
        terms
            .iter()
            .for_each(|&(_, term)| self.diagnosis.withheld[term] = what);
        if !terms.is_empty() {
            let names = terms.iter().map(|&(_, term)| self.names[term].clone());
            self.diagnosis
                .findings
                .push(Finding::new(cause, names.collect()));
        }
    }

    /// `rows` and `clusters` are the shares of each term's variance that have full leverage.
    pub(crate) fn examine(
        &mut self,
        last: &NewtonStep,
        columns: &Columns,
        rows: &[f64],
        clusters: &[f64],
        grouping: Grouping,
    ) {
        if last.is_perfect() {
            self.diagnosis
                .withheld
                .iter_mut()
                .for_each(|it| *it = Withheld::Interval.max(*it));
            return self
                .diagnosis
                .note(Finding::new(Cause::PerfectFit, Vec::new()));
        }
        let separated = last.separated(columns);
        self.blame(Cause::Separation, Withheld::All, |j| separated[j]);
        self.blame(Cause::SingleRow, Withheld::Interval, |j| {
            rows[j] > HIDDEN_SHARE
        });
        self.examine_clusters(clusters, grouping);
        self.diagnosis.note_jitter(last.jitter);
    }

    /// `shares` are those of each term's variance that have full leverage.
    pub(crate) fn examine_clusters(&mut self, shares: &[f64], grouping: Grouping) {
        let cause = if grouping == Grouping::Blocks {
            Cause::SingleBlock
        } else {
            Cause::SingleCluster
        };
        self.blame(cause, Withheld::Interval, |j| shares[j] > HIDDEN_SHARE);
    }

    /// Whether rows that stand for many were given as what they are.
    pub(crate) fn examine_counts(
        &mut self,
        last: &NewtonStep,
        columns: &Columns,
        options: &Options,
    ) {
        if Grouping::of(options).is_grouped() {
            return;
        }
        if let Some(ratio) = last.sums.goodness.overdispersion() {
            self.diagnosis
                .note(Finding::new(Cause::Overdispersed { ratio }, Vec::new()));
        }
        let (rows, cells) = (
            columns.rows,
            FEW_CELLS.max(CELLS_TO_A_TERM * self.scaling.dim() as u64),
        );
        let is_table = rows <= cells
            && !options.model.has_frequencies()
            && options.family().shape().is_smooth()
            && !options.absorbs();
        if let Some(mean) = columns
            .outcomes
            .mean_count()
            .filter(|&it| is_table && it >= LARGE_COUNT)
        {
            self.diagnosis.note(Finding::new(
                Cause::CountsAsWeights { rows, mean },
                Vec::new(),
            ));
        }
    }

    /// The checks that need passes over all of a fit's rows. `tied` is each term's share of tied rows.
    pub(crate) fn examine_whole(&mut self, Optimum { last, passes, .. }: &Optimum, tied: &[f64]) {
        let tau = last.evaluation.objective.tau();
        match tau
            .filter(|_| !last.is_perfect())
            .map(|tau| find_ties(tau, last))
        {
            Some(Some(cause)) => self.diagnosis.note(Finding::new(cause, Vec::new())),
            Some(None) => {
                let share = self.largest(tied);
                self.blame(Cause::TiedLevel { share }, Withheld::Nothing, |j| {
                    tied[j] > TIED_SHARE
                });
            }
            None => {}
        }
        if !last.is_still() {
            let limit = if tau.is_some() && last.is_rough {
                QUANTILE_GAP
            } else {
                CLOSE_ENOUGH
            };
            let (passes, gap) = (*passes, self.largest(&last.gaps));
            self.blame(
                Cause::NotConverged { passes, gap, limit },
                Withheld::Nothing,
                |j| last.gaps[j] > limit,
            );
        }
    }
}
