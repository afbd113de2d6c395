use std::fmt;

use polyak_engine::Cause;

use crate::refinement::SETTLED;
use crate::undetermined::{Lack, Undetermined};

/// The most coordinates that a message lists.
const MOST_NAMED: usize = 8;

/// A stream starts from an exact fit, so its drift can only come from samples that change. Noise alone
/// gives a drift of up to √2 standard errors in root mean square, and this is 3.5 times as much.
const LEAST_DRIFT: f64 = 5.0;

const UNLIKE_THE_PILOT: &str = "The later samples are unlike the first: shuffle them, look for \
                                outliers, or fit them as rows that can be read again.";

/// Something about a fit that bears on its numbers. It prints what was measured, what that means,
/// and what to change.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Warning {
    code: String,
    coordinates: Vec<usize>,
    message: String,
}

impl Warning {
    /// The cause: `flat`, `separation`, `single-row`, `perfect-fit`, `not-converged`, `imprecise`,
    /// `few-rows` or `few-clusters`; and for a stream also
    /// [the engine's codes](polyak_engine::Warning::code).
    pub fn code(&self) -> &str {
        &self.code
    }

    /// The coordinates that it concerns, from 0, or none if it concerns all.
    pub fn coordinates(&self) -> &[usize] {
        &self.coordinates
    }

    pub(crate) fn new(code: impl Into<String>, coordinates: Vec<usize>, message: String) -> Self {
        Self {
            code: code.into(),
            coordinates,
            message,
        }
    }

    pub(crate) fn undetermined(undetermined: &Undetermined) -> Self {
        let coordinates = marked(&undetermined.coordinates());
        let (names, count) = (named(&coordinates), undetermined.directions.ncols());
        let directions = format!("{count} direction{}", if count == 1 { "" } else { "s" });
        let (code, message) = match undetermined.lack {
            Lack::Flat => (
                "flat",
                format!(
                    "The loss is flat in {directions}, so the rows do not determine {names}, and what changes \
                 there has no interval. Drop a redundant parameter, centre a column that hardly varies, or \
                 ask for a function that does not change."
                ),
            ),
            Lack::Separation => (
                "separation",
                format!(
                    "The gradients vanish only as θ runs off to infinity in {names}, which therefore has no \
                 finite estimate and no interval. Some rows are separated, or the optimum is on a boundary: \
                 drop the parameter, or add a penalty."
                ),
            ),
            Lack::ExactRows => (
                "single-row",
                format!(
                    "No row has a gradient in {directions}, as when a parameter fits a single row exactly or \
                 the model is degenerate at this point. The noise in {names} cannot be seen, so there is no \
                 interval: merge rare levels, drop the parameter, or try another start."
                ),
            ),
            Lack::PerfectFit => (
                "perfect-fit",
                "Every row's gradient is zero, to rounding. The rows are \
                 fitted exactly and show no noise, so there are no intervals."
                    .to_owned(),
            ),
        };
        Self::new(code, coordinates, message)
    }

    /// The same, where only the first `pilot` of a stream's `samples` were asked.
    pub(crate) fn in_pilot(mut self, pilot: u64, samples: u64) -> Self {
        if samples > pilot {
            self.message += &format!(
                " This was judged on the first {pilot} samples. If later ones differ, shuffle them, \
                 or fit them as rows that can be read again."
            );
        }
        self
    }

    /// What the engine found in a stream, whose user has no steps to change.
    pub(crate) fn of_engine(warning: &polyak_engine::Warning) -> Option<Self> {
        let remedy = match warning.cause {
            // A stream this short is an exact fit, with a warning of its own for too few rows.
            Cause::TooFewSteps => return None,
            Cause::Start if warning.measured < LEAST_DRIFT => return None,
            Cause::Correlation | Cause::LongClusters | Cause::ShortBlocks => warning.remedy(),
            _ => UNLIKE_THE_PILOT,
        };
        let message = format!("{} {remedy}", warning.finding());
        Some(Self::new(warning.code(), vec![warning.coordinate], message))
    }

    /// A stream's closing step was long.
    pub(crate) fn far_from_paths(gap: f64, limit: f64) -> Self {
        let message = format!(
            "The steps ended {gap:.1} standard errors from the samples' optimum, where {limit} is \
             allowed. One Newton step has closed that gap, but the intervals may still be off. \
             {UNLIKE_THE_PILOT}"
        );
        Self::new("not-converged", Vec::new(), message)
    }

    /// Conjugate gradients found no answer for these functions.
    pub(crate) fn unsolved(withheld: &[bool]) -> Self {
        let functions = marked(withheld);
        let message = format!(
            "The functions in {} change along a direction in which the loss is flat, or nearly, or in which \
             no row has a gradient, so they have no interval. Ask for functions that do not, centre the \
             columns, or add a penalty.",
            named(&functions)
        );
        Self::new("flat", functions, message)
    }

    pub(crate) fn not_converged(gap: f64, limit: f64) -> Self {
        let message = format!(
            "The estimate is still {gap:.2} standard errors from the optimum, where {limit:.2} is allowed, and \
             no step comes closer. The intervals may be off by as much: compute in double precision, centre \
             the columns, or smooth the loss."
        );
        Self::new("not-converged", Vec::new(), message)
    }

    /// Rounding decides the standard errors of these coordinates, if there are any.
    pub(crate) fn imprecise(coordinates: Vec<usize>) -> Option<Self> {
        let message = format!(
            "The gradient is in single precision, whose rounding changes the standard error of {} by \
             over {:.0}% from one measurement to the next, so it may be far off. Compute in double \
             precision, or centre and scale the columns.",
            named(&coordinates),
            100.0 * SETTLED
        );
        (!coordinates.is_empty()).then(|| Self::new("imprecise", coordinates, message))
    }

    /// Too few rows for so many parameters.
    pub(crate) fn few_rows(rows: usize, parameters: usize, wanted_each: usize) -> Self {
        let message = format!(
            "There are {rows} rows for {parameters} parameters, where the intervals need at least \
             {wanted_each} for each, so they may be too narrow. Fit fewer parameters, or more rows."
        );
        Self::new("few-rows", Vec::new(), message)
    }

    /// A row or two, or a cluster or two, decide these coordinates.
    pub(crate) fn few_deciding(coordinates: Vec<usize>, clustered: bool) -> Self {
        let (code, units, remedy) = match clustered {
            true => (
                "few-clusters",
                "clusters",
                "drop parameters that belong to one cluster, or get more clusters",
            ),
            false => (
                "few-rows",
                "rows",
                "look for outlying rows, or merge rare levels",
            ),
        };
        let message = format!(
            "One or two {units} supply nearly all the variance of {}, so the standard error may be far too \
             small: {remedy}.",
            named(&coordinates)
        );
        Self::new(code, coordinates, message)
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

pub(crate) fn marked(marks: &[bool]) -> Vec<usize> {
    (0..marks.len()).filter(|&j| marks[j]).collect()
}

pub(crate) fn named(coordinates: &[usize]) -> String {
    let listed =
        Vec::from_iter(coordinates.iter().take(MOST_NAMED).map(usize::to_string)).join(", ");
    match coordinates.len() {
        1 => format!("coordinate {listed}"),
        count if count <= MOST_NAMED => format!("coordinates {listed}"),
        count => format!("coordinates {listed} and {} more", count - MOST_NAMED),
    }
}
