//! The one place that puts findings into words.

use polyak_table::{Notation, Setting};

use crate::diagnose::finding::{Cause, Finding};
use crate::diagnose::warning::Warning;

const TIES_ADVICE: &str = "The intervals assume a smooth density, and may be far off. For counts \
    use the poisson family; for rounded values, add noise within the rounding.";

/// A way out that names a setting, which each front end writes in its own notation.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Remedy {
    FitWithoutStream,
    Give(Setting),
}

impl Remedy {
    pub(crate) fn worded(self, notation: Notation) -> String {
        match (self, notation) {
            (Self::FitWithoutStream, Notation::Flags) => "without --stream or --resume".into(),
            (Self::FitWithoutStream, _) => "without a stream".into(),
            (Self::Give(setting), _) => format!("give {}", notation.name(setting)),
        }
    }
}

impl Finding {
    pub(crate) fn warning(&self, notation: Notation) -> Warning {
        let places = self
            .shards
            .iter()
            .rev()
            .map(|shard| format!("In {shard}: "));
        let mut message: String = places.chain([self.sentences(notation)]).collect();
        if let Some(rows) = self.first_rows {
            let refit = Remedy::FitWithoutStream.worded(notation);
            message += &format!(
                " This was measured on the stream's first {rows} rows; to use the others too, fit {refit}."
            );
        }
        if let Some(gap) = self.gap {
            message += &format!(
                " By its own estimate it is now {gap:.1} standard errors from the exact fit, so a refit is due."
            );
        }
        Warning {
            code: self.code(),
            terms: self.terms.clone(),
            message,
        }
    }

    fn sentences(&self, notation: Notation) -> String {
        let (terms, refit) = (
            listed(&self.terms),
            Remedy::FitWithoutStream.worded(notation),
        );
        match &self.cause {
            Cause::Collinear => format!(
                "Dropped {terms}: earlier terms explain all but 1e-10 of the variation, so no \
                 separate effect can be estimated. The other terms are fitted as usual. Leave the \
                 term out of the formula, or put it first to drop another in its place."
            ),
            Cause::PerfectFit => "Every residual is zero but for rounding, so there is no noise \
                 to measure and the intervals are withheld. Check that no term was computed from \
                 the outcome."
                .into(),
            Cause::Separation => format!(
                "No finite estimate exists for {terms}: the Newton steps stay as long as ever, \
                 though the loss has stopped falling. Some rows' outcome is predicted perfectly, \
                 as in a level with no events, so the numbers are withheld. Merge that level with \
                 another, or leave out the term or those rows."
            ),
            Cause::SingleRow => format!(
                "A single row decides {terms}: its leverage is over 0.99, as for a level with one \
                 row or a far outlier. The fit follows that row whatever its noise, so the \
                 interval is withheld. Merge the level with another, or check the row."
            ),
            Cause::SingleCluster => format!(
                "A single cluster decides {terms}, as for a level that lies in one cluster, or \
                 one treated unit. The fit follows that cluster whatever its noise, so the \
                 interval is withheld. The other terms' intervals hold. For this one, merge \
                 levels so that each has several clusters."
            ),
            Cause::IllConditioned { jitter } => format!(
                "The Hessian is singular but for rounding, and {jitter:e} of its diagonal was \
                 added to invert it, so some standard errors may be far too small. Look for \
                 extreme values, or fit fewer terms."
            ),
            Cause::Ties { narrowing, ratio } => format!(
                "The outcomes are tied near the fitted quantile: at 1/{narrowing} of the bandwidth \
                 the residuals' density is {ratio:.1} times as high, where smooth data give about \
                 1. {TIES_ADVICE}"
            ),
            Cause::TiedOnFit { rows, expected } => format!(
                "The outcomes are tied at the fitted quantile: {rows} rows lie exactly on the fit, \
                 where smooth data put {expected} there. {TIES_ADVICE}"
            ),
            Cause::TiedLevel { share } => format!(
                "The outcomes that decide {terms} are tied at the fitted quantile: rows exactly on \
                 the fit make up {:.0}% of the density there. {TIES_ADVICE}",
                100.0 * share
            ),
            Cause::FewOutcomes { rows, outcomes } => format!(
                "The outcomes are tied near the fitted quantile: the {rows} rows nearest to the fit \
                 have only {outcomes} distinct outcomes. {TIES_ADVICE}"
            ),
            Cause::SingleBlock => format!(
                "One short stretch of the series decides {terms}, as for a level that comes only \
                 once in time. Its noise cannot be told from its effect, so the interval is \
                 withheld. The other terms' intervals hold."
            ),
            Cause::NoVariation => format!(
                "The rows that decide {terms} are fitted exactly, as in a level whose outcomes are \
                 all equal. They show no noise, so the interval, which would have no width, is \
                 withheld. Merge the level with another, or check its outcomes."
            ),
            Cause::ThinTail { freedom } => format!(
                "Too few rows lie near the quantile, or beyond it, to measure the error of {terms}: \
                 the standard error has as few as {freedom:.1} degrees of freedom. The interval is \
                 widened for that, but may still miss too often. Use more rows, fewer terms or \
                 levels, or a quantile nearer the middle."
            ),
            Cause::Uncorrected { freedom } => format!(
                "The standard error of {terms} has as few as {freedom:.1} degrees of freedom, since \
                 few events, clusters or rows near the quantile decide it. This kind of interval \
                 does not allow for that, and is too short. Use the normal interval, which does."
            ),
            Cause::ShortBlocks { correlation } => format!(
                "The series is short for how long its rows depend on one another: for {terms}, \
                 neighbouring quarters of its blocks have a correlation of up to {correlation:.2}. \
                 The interval is then too short. Use a longer series, or model the persistence, as \
                 with a trend, a lagged outcome or differences."
            ),
            Cause::Lagging => format!(
                "The stream has not kept up with its rows for {terms}, as after a wild outcome, or \
                 where its first rows said little about a term. Fit all the rows {refit}."
            ),
            Cause::Narrow { width } => format!(
                "The stream's standard error of {terms} is only {width:.2} times the sandwich's \
                 along the same path, as when a few extreme rows were damped. The interval is too \
                 short. Check those rows, or fit all the rows {refit}."
            ),
            Cause::SmallShards { shards, bias } => format!(
                "The {shards} shards are small for this model, and each one's bias adds up: the \
                 merged {terms} may be {bias:.1} standard errors from a fit of all the rows. Use \
                 fewer and larger shards, or fit the rows together."
            ),
            Cause::NotConverged { passes, gap, limit } => format!(
                "After {passes} closing passes, the estimate of {terms} is still up to {gap:.2} \
                 standard errors from the exact optimum, where {limit} is allowed; the interval \
                 may be off by as much. Look for levels with few rows, tied outcomes or extreme \
                 values, and see whether another seed gives the same fit."
            ),
            Cause::Drift {
                column,
                rows,
                means,
            } => format!(
                "The rows look sorted or drifting: the mean of {column} was {} over the first {} \
                 rows streamed and {} over the next {}. A stream needs its rows in random order, \
                 and may otherwise end many standard errors from the exact fit. Shuffle them, or \
                 fit them all {refit}.",
                rounded(means[0], 5),
                rows[0],
                rounded(means[1], 5),
                rows[1],
            ),
            Cause::Moved {
                rows,
                term,
                distance,
            } => format!(
                "The new rows differ from the {rows} in the saved fit: they moved {term} by \
                 {distance:.1} times the standard error of such a move. A stream needs its rows in \
                 random order, and may otherwise end many standard errors from the exact fit. Fit \
                 all the rows together, or the new ones alone."
            ),
            Cause::Outlier {
                count,
                limit,
                row,
                leverage,
            } => format!(
                "{count} {} far outside the stream's first rows, with a leverage above {limit} \
                 against them. The furthest is used row {row}, at {leverage:.2}, mostly through \
                 {terms}. One pass may misjudge such rows and their share of the error. Check \
                 them, or fit all the rows {refit}.",
                if *count == 1 { "row lies" } else { "rows lie" },
            ),
            Cause::ShardsDisagree {
                shard,
                term,
                distance,
            } => format!(
                "The shards disagree on {terms}: in {shard}, {term} is {distance:.1} standard \
                 errors from the merged estimate. They are not random parts of one table, or their \
                 rows depend on one another, so the merge may be far from a fit of all the rows. \
                 Fit the rows together, deal them to the shards at random, or {}.",
                Remedy::Give(Setting::Cluster).worded(notation),
            ),
            Cause::Explained => format!(
                "Dropped {terms}: the absorbed effects and earlier terms leave no variation, as for \
                 a column that is constant within each level. The other terms are fitted as \
                 usual. Leave the term out of the formula, or absorb fewer factors."
            ),
            Cause::Overdispersed { ratio } => format!(
                "The rows' counts of successes vary {ratio:.1} times as much as independent trials \
                 would. Either a term is missing, or the trials in a row depend on one another and \
                 the intervals are too short. To allow for that, {} a column that names each row.",
                Remedy::Give(Setting::Cluster).worded(notation),
            ),
            Cause::CountsAsWeights { rows, mean } => format!(
                "The weights of these {rows} rows are whole numbers with a mean of {}, as counts \
                 are. A weighted row is still one observation, so the errors are those of {rows}. \
                 If each row stands for that many, {} instead.",
                rounded(*mean, 3),
                Remedy::Give(Setting::Frequency).worded(notation),
            ),
            Cause::NoMargin { column, reason } => {
                format!("The margins leave out {column}: {reason}.")
            }
            Cause::Recorded { message, .. } => message.clone(),
        }
    }
}

pub(crate) fn rounded(value: f64, digits: usize) -> f64 {
    format!("{value:.0$e}", digits - 1).parse().unwrap_or(value)
}

/// Names for a sentence: the first few, and how many more.
fn listed(names: &[String]) -> String {
    const SHOWN: usize = 6;
    match names {
        [] => String::new(),
        [only] => only.clone(),
        [first @ .., last] if names.len() <= SHOWN => format!("{} and {last}", first.join(", ")),
        _ => format!(
            "{} and {} more",
            names[..SHOWN].join(", "),
            names.len() - SHOWN
        ),
    }
}
