use std::fmt;

/// A sign that a run's intervals may not cover. It prints what was measured and what to change.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Warning {
    /// What was found.
    pub cause: Cause,
    /// The coordinate of θ where it shows most, counted from 0.
    pub coordinate: usize,
    /// The measurement, whose meaning the cause gives.
    pub measured: f64,
    /// The span of steps that the measurement speaks of, if it has one.
    steps: u64,
}

/// What a [`Warning`] found.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Cause {
    /// `drifting`: the start still pulls the estimate, by the measured standard errors.
    Start,
    /// `drifting`: the late gradients' mean is the measured standard errors from zero.
    MeanGradient,
    /// `not-mixed`: the measured share of the replicas' errors lasts from one half of the run
    /// through the other.
    SlowDirection,
    /// `not-mixed`: only the measured number of steps came after the burn-in.
    TooFewSteps,
    /// `dependent`: correlation in time multiplies the gradients' variance by the measured factor.
    Correlation,
    /// `dependent`: a cluster of adjacent samples lasts the measured multiple of the steps' memory.
    LongClusters,
    /// `short-blocks`: a block's gradients vary by the measured factor more than its quarters' do.
    ShortBlocks,
    /// `biased`: skewed gradients move Adam's average by the measured standard errors.
    AdamBias,
    /// `few-clusters`: the samples have only the measured number of keys.
    FewClusters,
}

impl Warning {
    pub(crate) fn new(cause: Cause, coordinate: usize, measured: f64, steps: u64) -> Self {
        Self {
            cause,
            coordinate,
            measured,
            steps,
        }
    }

    /// `drifting`, `not-mixed`, `dependent`, `short-blocks`, `biased` or `few-clusters`.
    pub fn code(&self) -> &'static str {
        match self.cause {
            Cause::Start | Cause::MeanGradient => "drifting",
            Cause::SlowDirection | Cause::TooFewSteps => "not-mixed",
            Cause::Correlation | Cause::LongClusters => "dependent",
            Cause::ShortBlocks => "short-blocks",
            Cause::AdamBias => "biased",
            Cause::FewClusters => "few-clusters",
        }
    }

    /// What was measured, and what it means for the intervals.
    pub fn finding(&self) -> String {
        let (j, measured, steps) = (self.coordinate, self.measured, self.steps);
        let percent = 100.0 * measured;
        match self.cause {
            Cause::Start => format!(
                "The estimate is still drifting away from its start, which pulls coordinate {j} by \
                 an estimated {measured:.1} standard errors. The intervals may be off centre."
            ),
            Cause::MeanGradient => format!(
                "The run has not reached a minimum: late in it, the mean gradient of coordinate {j} \
                 is {measured:.1} standard errors from zero. The intervals may be off centre."
            ),
            Cause::SlowDirection => format!(
                "The run does not forget its past: in a direction that involves coordinate {j}, \
                 the replicas' errors in its second half are {percent:.0}% of those in its first, \
                 and of the same sign. The intervals may be much too short."
            ),
            Cause::TooFewSteps => format!(
                "Only {measured} steps came after the burn-in, too few to check the run or to \
                 trust its intervals."
            ),
            Cause::Correlation => format!(
                "The samples depend on their neighbours: summed over {steps} steps, the gradient \
                 of coordinate {j} has {measured:.1} times the variance that independence gives. \
                 The intervals are too short."
            ),
            Cause::LongClusters => format!(
                "The clusters are too long for their weights to work: at about {steps} adjacent \
                 samples, one lasts {measured:.1} times as long as the steps remember coordinate \
                 {j}. The intervals are too short."
            ),
            Cause::ShortBlocks => format!(
                "The dependence outlasts the blocks, of up to {steps} samples: over a block, the \
                 gradient of coordinate {j} has {measured:.1} times the variance of its four \
                 quarters, where 1 is right and 4 the most. The intervals are too short."
            ),
            Cause::FewClusters => format!(
                "The number of independent clusters is only {measured}, too few to show how much \
                 they vary. The intervals may be much too short."
            ),
            Cause::AdamBias => format!(
                "Adam settles away from the minimiser: the gradients of coordinate {j} are skewed \
                 enough to move it by about {measured:.1} standard errors. The intervals are off \
                 centre."
            ),
        }
    }

    /// What to change.
    pub fn remedy(&self) -> &'static str {
        match self.cause {
            Cause::Start => "Lengthen the burn-in, start nearer, or take longer steps.",
            Cause::MeanGradient => "Take longer steps, or more of them.",
            Cause::SlowDirection => {
                "Take longer steps, or let them fall more slowly. If the columns differ in scale \
                 or are nearly collinear, precondition the steps, or let the run tune itself."
            }
            Cause::TooFewSteps => "Give it more samples, or a shorter burn-in.",
            Cause::Correlation => {
                "Shuffle the samples or, if they form a series, turn on the setting `dependent`."
            }
            Cause::LongClusters => {
                "Shuffle the samples with their clusters or, if they form a series, turn on the \
                 setting `dependent` in place of clusters."
            }
            Cause::ShortBlocks => {
                "Use a longer series, or check that it is stationary and not sorted."
            }
            Cause::FewClusters => "Use more clusters, or smaller ones if those are independent.",
            Cause::AdamBias => {
                "Bring Adam's second beta nearer to 1, take larger mini-batches, or use momentum."
            }
        }
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} {}", self.finding(), self.remedy())
    }
}
