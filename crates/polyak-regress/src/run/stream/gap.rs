//! A stream's estimate of how far it is from the exact fit, and the finding if that is far.

use crate::diagnose::{Cause, Finding, Withheld};
use crate::error::Result;
use crate::fit::{Convergence, Estimate};
use crate::settings::IntervalKind;

/// At this gap a 95% interval still covers 92%. The kinks of a quantile blur its estimate.
const LARGEST_GAP: f64 = 0.5;
const LARGEST_QUANTILE_GAP: f64 = 0.75;

/// The least share of the sandwich's standard error that the replicas' may be, given enough of them.
const LEAST_WIDTH: f64 = 0.7;
const ENOUGH_REPLICAS: usize = 100;

/// Records the gap in `fit`. `disorder` says how its rows are out of random order, if they are,
/// which matters only where it has done harm or the harm is not known.
pub(super) fn examine(fit: &mut Estimate, disorder: Option<Finding>) -> Result<()> {
    let known = fit
        .information
        .as_ref()
        .and_then(|it| Some((&it.hessian, it.gradient.as_ref()?)));
    let Some((hessian, gradient)) = known else {
        fit.convergence = None;
        disorder.into_iter().for_each(|it| fit.diagnosis.note(it));
        return Ok(());
    };
    let gaps = fit.in_errors(hessian.approximate_inverse()?.apply(gradient))?;
    let (widths, pilot_rows) = (widths(fit)?, fit.convergence.map_or(0, |it| it.pilot_rows));
    let limit = fit
        .objective
        .tau()
        .map_or(LARGEST_GAP, |_| LARGEST_QUANTILE_GAP);

    let mut examiner = fit.examiner();
    let gap = examiner.largest(&gaps);
    if gap > limit {
        let lagging = examiner.standing().filter(|&(j, _)| gaps[j] > limit);
        let terms = lagging
            .map(|(_, term)| examiner.names[term].clone())
            .collect();
        let finding = disorder.unwrap_or(Finding::new(Cause::Lagging, terms));
        examiner.diagnosis.findings.push(Finding {
            gap: Some(gap),
            ..finding
        });
    } else if let Some(widths) = widths {
        let width = examiner
            .standing()
            .map(|(j, _)| widths[j])
            .fold(1.0, f64::min);
        examiner.blame(Cause::Narrow { width }, Withheld::Nothing, |j| {
            widths[j] < LEAST_WIDTH
        });
    }
    fit.convergence = Some(Convergence {
        gap,
        gap_before_closing: gap,
        passes: 0,
        pilot_rows,
    });
    Ok(())
}

/// Takes back what [`examine`] found, before a result goes on as a stream that will be examined anew.
pub(super) fn forget(fit: &mut Estimate) {
    let is_own = |it: &Finding| {
        it.shards.is_empty() && (it.gap.is_some() || matches!(it.cause, Cause::Narrow { .. }))
    };
    fit.diagnosis.findings.retain(|it| !is_own(it));
}

/// Each kept term's standard error over the sandwich's, where there are both.
fn widths(fit: &Estimate) -> Result<Option<Vec<f64>>> {
    if fit.sandwich.is_none() || fit.options().replicas() < ENOUGH_REPLICAS {
        return Ok(None);
    }
    let (ours, theirs) = (
        fit.std_errors(IntervalKind::Normal)?,
        fit.std_errors(IntervalKind::Sandwich)?,
    );
    Ok(Some(
        fit.scaling
            .kept
            .iter()
            .map(|&term| ours[term] / theirs[term])
            .collect(),
    ))
}
