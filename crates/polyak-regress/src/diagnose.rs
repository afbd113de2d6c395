//! Turns what the passes measured into warnings, and withholds the numbers that they spoil.

use crate::closing::{CLOSE_ENOUGH, Closed, Measured};
use crate::moments::Columns;
use crate::term::{Convergence, Withheld};
use crate::ties;
use crate::warning::{Warning, WarningCode, listed};

/// The gap that quantile loss may keep: its kink leaves the gradient some slack.
const QUANTILE_GAP: f64 = 0.35;

/// A runaway step counts against a term if that term alone moves some z this far.
const RUNAWAY_TERM: f64 = 0.01;

/// The share of a term's variance that may be hidden in rows of full leverage.
pub(crate) const LONE_SHARE: f64 = 0.2;

/// For each kept term, the share of its variance that lies in rows, and clusters, of full leverage.
pub(crate) struct Lone<'a> {
    pub(crate) rows: &'a [f64],
    pub(crate) clusters: &'a [f64],
}

pub(crate) struct Diagnosis<'a> {
    names: &'a [String],
    columns: &'a Columns,
    pub(crate) withheld: Vec<Withheld>,
    pub(crate) warnings: Vec<Warning>,
}

impl<'a> Diagnosis<'a> {
    pub(crate) fn new(
        names: &'a [String],
        columns: &'a Columns,
        closed: &Closed,
        lone: Lone<'_>,
    ) -> Self {
        let kept = vec![Withheld::Nothing; columns.scaling.dim()];
        let withheld = columns.scaling.spread(&kept, Withheld::All);
        let mut diagnosis = Self {
            names,
            columns,
            withheld,
            warnings: Vec::new(),
        };
        diagnosis.collinear();
        if closed.last.is_perfect() {
            diagnosis.perfect_fit();
            return diagnosis;
        }
        diagnosis.separation(&closed.last);
        diagnosis.lone(lone.rows, single_rows);
        diagnosis.lone(lone.clusters, single_cluster);
        diagnosis.ties(&closed.last);
        diagnosis.not_converged(closed);
        diagnosis
    }

    pub(crate) fn convergence(&self, closed: &Closed, pilot_rows: u64) -> Convergence {
        Convergence {
            gap: self.largest(&closed.last.gaps),
            gap_before_closing: self.largest(&closed.first_gaps),
            passes: closed.passes,
            pilot_rows,
        }
    }

    /// The place among the kept columns, and among the terms, of each term still in good standing.
    fn standing(&self) -> impl Iterator<Item = (usize, usize)> {
        let kept = self.columns.scaling.kept.iter().copied().enumerate();
        kept.filter(|&(_, term)| self.withheld[term] == Withheld::Nothing)
    }

    fn largest(&self, gaps: &[f64]) -> f64 {
        self.standing().map(|(j, _)| gaps[j]).fold(0.0, f64::max)
    }

    /// Withholds the standing terms whose kept column fails, and names them.
    fn withhold(&mut self, what: Withheld, fails: impl Fn(usize) -> bool) -> Option<Vec<String>> {
        let terms: Vec<usize> = self
            .standing()
            .filter(|&(j, _)| fails(j))
            .map(|(_, term)| term)
            .collect();
        terms.iter().for_each(|&term| self.withheld[term] = what);
        (!terms.is_empty()).then(|| terms.iter().map(|&term| self.names[term].clone()).collect())
    }

    fn collinear(&mut self) {
        let dropped = self
            .names
            .iter()
            .zip(&self.withheld)
            .filter(|(_, w)| **w == Withheld::All);
        let terms: Vec<String> = dropped.map(|(name, _)| name.clone()).collect();
        if !terms.is_empty() {
            self.warnings.push(collinear(terms));
        }
    }

    fn perfect_fit(&mut self) {
        self.withhold(Withheld::Interval, |_| true);
        self.warnings.push(Warning::new(
            WarningCode::PerfectFit,
            Vec::new(),
            "Every residual is zero but for rounding, so there is no noise to measure and the \
             intervals are withheld. Check that no term was computed from the outcome.",
        ));
    }

    fn separation(&mut self, last: &Measured) {
        if !last.is_runaway(self.columns) {
            return;
        }
        let Columns { scaling, reach, .. } = self.columns;
        let mut step = last.step.clone();
        scaling.unscale(&mut step);
        // Far out, the standard errors are lost in rounding, so the step's own length counts too.
        let runs = |j: usize| {
            last.gaps[j] > CLOSE_ENOUGH
                || step[j].abs() * scaling.scale[j] * reach[j] > RUNAWAY_TERM
        };
        let terms = self.withhold(Withheld::All, runs);
        self.warnings.extend(terms.map(separation));
    }

    fn lone(&mut self, shares: &[f64], warn: fn(Vec<String>) -> Warning) {
        let terms = self.withhold(Withheld::Interval, |j| shares[j] > LONE_SHARE);
        self.warnings.extend(terms.map(warn));
    }

    fn ties(&mut self, last: &Measured) {
        if let Some((narrowing, ratio)) = ties::find(last.probe.criterion, &last.sums) {
            let message = format!(
                "The outcomes are tied near the fitted quantile: at 1/{narrowing} of the bandwidth \
                 the residuals' density is {ratio:.1} times as high, where smooth data give about \
                 1. The intervals and the gap assume a smooth density, and may be far off. For \
                 counts use the poisson family; for rounded values, add noise within the rounding."
            );
            self.warnings
                .push(Warning::new(WarningCode::Ties, Vec::new(), message));
        }
    }

    fn not_converged(&mut self, closed: &Closed) {
        let last = &closed.last;
        let limit = last
            .probe
            .criterion
            .tau()
            .map_or(CLOSE_ENOUGH, |_| QUANTILE_GAP);
        if last.is_still() {
            return;
        }
        let Some(terms) = self.withhold(Withheld::Nothing, |j| last.gaps[j] > limit) else {
            return;
        };
        let message = format!(
            "After {} closing passes, the estimate of {} is still up to {:.2} standard errors \
             from the exact optimum, where {limit} is allowed; the interval may be off by as \
             much. Look for levels with few rows, tied outcomes or extreme values, and see \
             whether another seed gives the same fit.",
            closed.passes,
            listed(&terms),
            self.largest(&last.gaps)
        );
        self.warnings
            .push(Warning::new(WarningCode::NotConverged, terms, message));
    }
}

pub(crate) fn collinear(terms: Vec<String>) -> Warning {
    let message = format!(
        "Dropped {}: earlier terms explain all but 1e-10 of the variation, so no separate effect \
         can be estimated. The other terms are fitted as usual. Leave the term out of the \
         formula, or put it first to drop another in its place.",
        listed(&terms)
    );
    Warning::new(WarningCode::Collinear, terms, message)
}

pub(crate) fn single_rows(terms: Vec<String>) -> Warning {
    let message = format!(
        "A single row decides {}: its leverage is over 0.99, as for a level with one row or a \
         far outlier. The fit follows that row whatever its noise, so the interval is \
         withheld. Merge the level with another, or check the row.",
        listed(&terms)
    );
    Warning::new(WarningCode::SingleRow, terms, message)
}

pub(crate) fn single_cluster(terms: Vec<String>) -> Warning {
    let message = format!(
        "A single cluster decides {}: its leverage is over 0.99, as for a level that lies in one \
         cluster. The fit follows that cluster whatever its noise, so the interval is withheld. \
         The other terms' intervals hold. For this one, merge levels so that each has several \
         clusters.",
        listed(&terms)
    );
    Warning::new(WarningCode::SingleCluster, terms, message)
}

pub(crate) fn separation(terms: Vec<String>) -> Warning {
    let message = format!(
        "No finite estimate exists for {}: the Newton steps stay as long as ever, though \
         the loss has stopped falling. Some rows' outcome is predicted perfectly, as in a level \
         with no events, so the numbers are withheld. Merge that level with another, or leave \
         out the term or those rows.",
        listed(&terms)
    );
    Warning::new(WarningCode::Separation, terms, message)
}
